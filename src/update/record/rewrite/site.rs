//! Whole assertions and finders.

use super::{Change, Changes, Rewriter};
use crate::{
    patch::Edit,
    probe::Value,
    semantic::mocking::is_argument_matcher,
    syntax::{Call, Kind, Node},
    update::record::{
        claim::{Claim, Relation, is_question},
        observation::{Difference, Ending, Seen},
        site::{Site, inner_matcher, verified_call},
        trace::Traced,
        value::{class_of, is_null},
    },
};

impl<'a> Rewriter<'_, 'a> {
    /// The changes that make the assertion at `site` hold for what was `seen`.
    pub fn assertion(
        &mut self,
        at: &Traced<'a>,
        site: Site<'a>,
        seen: &Seen,
    ) -> Option<Changes<'a>> {
        match (site, seen) {
            (Site::Check(call), Seen::Comparison(Some(difference))) => {
                self.check(at, call, difference)
            }
            (Site::Swapped(call), Seen::Comparison(Some(difference))) => {
                self.update(&at.at(call.positional(0)?), difference)
            }
            (Site::Claim(claim), Seen::Comparison(Some(difference))) => {
                self.claim(at, claim, difference)
            }
            (Site::Described(described), Seen::Verification { arguments, .. }) => {
                self.call_with(at, described.expression.as_call()?, arguments, &[])
            }
            (Site::States(argument), Seen::Comparison(Some(difference))) => {
                self.update(&at.at(argument.value), difference)
            }
            (Site::Verify(verify, called), Seen::Verification { arguments, times }) => {
                let mut changes = match called {
                    Some(called) => self.part(&at.at(called.positional(0)?), times.as_ref())?,
                    None => Vec::new(),
                };
                match verified_call(verify) {
                    Some(call) => changes.extend(self.call_with(at, call, arguments, &[])?),
                    None => arguments.values().all(Option::is_none).then_some(())?,
                }
                Some(changes)
            }
            (Site::Verify(verify, _), Seen::Substitute { method, arguments }) => {
                self.other_call(verified_call(verify)?, method, arguments)
            }
            _ => None,
        }
    }

    /// The changes that give a finder another operand.
    pub fn operand(&mut self, at: &Traced<'a>, difference: &Difference) -> Option<Changes<'a>> {
        let mut changes = self.update(at, difference)?;
        // `tester.widget<Old>(find.byType(Old))` names the class twice.
        if let Value::Type(old) = &difference.old {
            let statement = at.node.statement().into_iter();
            let types = statement.flat_map(|statement| statement.descendants_of(Kind::Type));
            let is_about_finder = |written: &Node<'a>| {
                written
                    .ancestors()
                    .take(4)
                    .any(|outer| outer.contains(at.node) && !outer.is(Kind::Block))
            };
            for written in types
                .filter(|written| written.text() == old)
                .filter(is_about_finder)
            {
                let edit = Edit::replace(
                    written.range(),
                    self.speller(written).expression(&difference.new)?.code,
                );
                changes.push(Change {
                    node: written,
                    file: written.source(),
                    edit,
                });
            }
        }
        Some(changes)
    }

    /// An argument of a constructor or of a verified call.
    pub(super) fn argument(
        &mut self,
        at: &Traced<'a>,
        difference: Option<&Difference>,
    ) -> Option<Changes<'a>> {
        match inner_matcher(at.node) {
            Some(matcher) => self.part(&at.at(matcher), difference),
            None if is_argument_matcher(at.node) => Some(Vec::new()),
            None => self.part(at, difference),
        }
    }

    fn claim(
        &mut self,
        at: &Traced<'a>,
        claim: Claim<'a>,
        difference: &Difference,
    ) -> Option<Changes<'a>> {
        match claim.relation {
            Relation::Equals => self.update(&at.at(claim.expected), difference),
            Relation::Is => self.class_test(claim.expected, difference),
            Relation::Method(name) => self.operands(at, name, &[claim.expected], difference),
        }
    }

    fn check(
        &mut self,
        at: &Traced<'a>,
        call: Call<'a>,
        difference: &Difference,
    ) -> Option<Changes<'a>> {
        let (actual, matcher) = (call.positional(0)?, at.at(call.positional(1)?));
        let is_answer =
            class_of(&difference.new) == Some("bool") && is_question(self.context.code, actual);
        if is_answer || actual.has_name("hashCode") {
            return None;
        }
        let name = matcher.settled().node.first_name().map_or("", Node::text);
        match difference.ending {
            Ending::Threw if !name.starts_with("throws") && !name.starts_with("emits") => {
                self.now_throws(call, name == "completion", &difference.new)
            }
            Ending::Returned if name.starts_with("throws") => {
                self.now_returns(actual, matcher.node, &difference.new)
            }
            _ => self.update(&matcher, difference),
        }
    }

    fn now_throws(
        &mut self,
        call: Call<'a>,
        is_future: bool,
        error: &Value,
    ) -> Option<Changes<'a>> {
        let (actual, matcher) = (call.positional(0)?, call.positional(1)?);
        let Value::Object(_, fields) = error else {
            return None;
        };
        let message =
            matches!(fields.get("message"), Some(Value::Text(_))).then_some(("error", "message"));
        let test = self.type_test(matcher, error, message.as_slice())?;
        // Where a value stood, only a `throw` of the change itself shows that an error is meant.
        self.context
            .swaps
            .new_names
            .contains(class_of(error)?)
            .then_some(())?;
        let mut edits = vec![Edit::replace(matcher.range(), format!("throwsA({test})"))];
        if let Some(future) = actual.awaited() {
            edits.push(Edit::delete(actual.range().start..future.range().start));
            edits.push(Edit::replace(call.name_node()?.range(), "expectLater"));
            edits.extend(
                (!call.node().is_child_of(Kind::Await))
                    .then(|| Edit::insert(call.node().range().start, "await ")),
            );
        } else if !is_future {
            edits.push(Edit::insert(actual.range().start, "() => "));
        }
        self.edit(matcher, edits)
    }

    fn now_returns(
        &mut self,
        actual: Node<'a>,
        matcher: Node<'a>,
        value: &Value,
    ) -> Option<Changes<'a>> {
        let result = actual
            .as_function()
            .map_or(Some(actual), |closure| closure.expression())?
            .bare();
        let callees = self
            .context
            .code
            .declarations_named(result.as_call()?.name());
        let returned = callees
            .iter()
            .find_map(|callee| callee.type_())
            .map_or("", Node::text);
        // That a call returns nothing says less than which error it threw.
        if is_null(value) && !returned.trim_end_matches('>').ends_with('?') {
            return None;
        }
        let expected = self.matcher_for(matcher, value)?;
        let is_future = returned.starts_with("Future") || !actual.is(Kind::Closure);
        let expected = if is_future {
            format!("completion({expected})")
        } else {
            expected
        };
        self.edit(
            matcher,
            [
                Edit::replace(actual.range(), result.text()),
                Edit::replace(matcher.range(), expected),
            ],
        )
    }
}
