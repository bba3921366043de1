//! What a value is for: it is followed through variables, tables and helpers to where it is used.

mod collections;
mod names;

pub use names::default_of;

use self::{
    collections::{Slot, select_element, slot_in_record, view_map},
    names::{declared_by, defaulted_by, scope_of},
};
use super::{
    claim::{Claim, ClaimKind},
    link::chain_around,
    sequence::key_of,
    side::Side,
    words::Purpose,
};
use crate::{guard::prelude::*, path::RelPath};

/// How many names one value is followed through. It also ends a recursion.
const MAX_STEPS: usize = 500;
/// No element after these is picked by its position.
const MAX_CELLS: usize = 32;

/// One place where a value ends up.
#[derive(Clone, Debug)]
pub struct Use<'a> {
    pub purpose: Purpose,
    pub assertion: Option<Claim<'a>>,
    /// Whether it arrives as it is, and not as a part of something.
    pub is_whole: bool,
    /// Whether the check holds for nearly any other value too.
    pub is_negative: bool,
}

/// What has happened to a value on its way.
#[derive(Clone, Default)]
struct Trail<'a> {
    /// The collections around it, the outermost last.
    slots: Vec<Slot>,
    /// What the innermost matcher or finder that it went into makes of it, and whether it did so whole.
    purpose: Option<(Purpose, bool)>,
    is_negative: bool,
    /// Whether it went into a call that is not followed.
    is_passed: bool,
    /// The calls of the helpers that it is in, to which their results go back.
    callers: Vec<Node<'a>>,
}

struct Flow<'s, 'a> {
    side: &'s Side<'a>,
    pending: Vec<(Node<'a>, Trail<'a>)>,
    uses: Vec<Use<'a>>,
    is_null: bool,
}

impl<'a> Side<'a> {
    pub fn uses(&self, value: Node<'a>) -> Vec<Use<'a>> {
        let mut flow = Flow {
            side: self,
            pending: vec![(value, Trail::default())],
            uses: Vec::new(),
            is_null: value.is(Kind::Null),
        };
        for _ in 0..MAX_STEPS {
            let Some((value, trail)) = flow.pending.pop() else {
                return flow.uses;
            };
            flow.climb(value, trail);
        }
        flow.end(&Trail::default(), Purpose::Input, None);
        flow.uses
    }

    /// Where the content of a data file ends up, by the texts in test code that name it.
    pub fn uses_of_file(&self, path: &RelPath) -> Vec<Use<'a>> {
        let (code, name) = (self.code, path.file_name());
        let stem = name.split('.').next().unwrap_or(name);
        let names_file = |text: &Node<'a>| {
            let last = text
                .string_value()
                .and_then(|text| Some(text.rsplit('/').next()?.to_owned()));
            last.is_some_and(|last| last == name || last == stem)
        };
        let readers =
            code.roots_where(|file| file.text().contains(stem) && code.is_test_code(file.path()));
        let mut starts = Vec::new();
        for root in readers {
            for text in root.descendants().filter(names_file) {
                match root
                    .source()
                    .imports()
                    .find(|import| import.uri_range == text.range())
                {
                    Some(import) => {
                        let is_taken = |name: &Node<'a>| {
                            import
                                .prefix
                                .iter()
                                .chain(&import.shown)
                                .any(|own| own == name.text())
                        };
                        starts.extend(
                            root.bare_names()
                                .filter(|name| is_taken(name) && !name.is_declared_here()),
                        );
                    }
                    None => starts.push(text),
                }
            }
        }
        starts
            .into_iter()
            .flat_map(|start| self.uses(start))
            .collect()
    }
}

impl Trail<'_> {
    fn is_whole(&self) -> bool {
        self.slots.is_empty() && !self.is_passed
    }
}

impl<'a> Flow<'_, 'a> {
    /// Notes a use. It gives `None`, with which a climb stops.
    fn end(
        &mut self,
        trail: &Trail<'a>,
        fallback: Purpose,
        assertion: Option<Claim<'a>>,
    ) -> Option<()> {
        let (purpose, is_whole) = trail.purpose.unwrap_or((fallback, trail.is_whole()));
        self.uses.push(Use {
            purpose,
            assertion,
            is_whole,
            is_negative: trail.is_negative,
        });
        None
    }

    fn climb(&mut self, value: Node<'a>, mut trail: Trail<'a>) -> Option<()> {
        if let Some((parameter, body)) = defaulted_by(value) {
            return self.bind_parameter(parameter, body, trail);
        }
        for (part, holder) in value.ancestors().tuple_windows() {
            let is_in = |field| holder.field(field) == Some(part);
            match holder.kind() {
                Kind::Directive => return None,
                Kind::List => trail.slots.push(Slot {
                    index: holder
                        .elements()
                        .take(MAX_CELLS)
                        .position(|own| own == part),
                    ..Slot::default()
                }),
                Kind::MapEntry => trail.slots.push(Slot {
                    name: holder.field(Field::Key).map(key_of),
                    is_key: is_in(Field::Key),
                    index: None,
                }),
                Kind::SetOrMap if !part.is(Kind::MapEntry) => trail.slots.push(Slot {
                    name: Some(key_of(part)),
                    ..Slot::default()
                }),
                Kind::Record => trail.slots.push(slot_in_record(holder, part)),
                Kind::Access if is_in(Field::Object) => self.select_member(holder, &mut trail)?,
                Kind::Index if is_in(Field::Object) => select_element(holder, &mut trail)?,
                Kind::Call => self.enter_call(holder.as_call()?, value, part, &mut trail)?,
                // A helper may check only what it is given.
                Kind::Binary
                    if holder.is_equality_test()
                        && holder.child(Kind::Null).is_some_and(|null| null != part)
                        && holder.is_child_of(Kind::If) =>
                {
                    require(self.is_null && trail.is_whole())?;
                    return self.end(&trail, Purpose::Selector, None);
                }
                Kind::Binary
                    if holder.operator() == "=="
                        && holder.operands().last() == Some(part)
                        && is_asserted(holder) =>
                {
                    trail.purpose = trail
                        .purpose
                        .or(Some((Purpose::Expected, trail.is_whole())));
                }
                Kind::Loop if !is_in(Field::Body) => return self.iterate_loop(holder, trail),
                Kind::Assignment if is_in(Field::Right) => return self.assign(holder, trail),
                Kind::Return => return self.give_back(holder.enclosing_function()?.body(), trail),
                Kind::FunctionBody => return self.give_back(holder, trail),
                Kind::ExpressionStatement | Kind::Block | Kind::File | Kind::Annotation => {
                    return self.end(&trail, Purpose::Input, None);
                }
                _ if let Some(target) = declared_by(holder, part) => {
                    return self.bind(target, scope_of(holder), trail);
                }
                _ => {}
            }
        }
        None
    }

    fn enter_call(
        &mut self,
        call: Call<'a>,
        value: Node<'a>,
        part: Node<'a>,
        trail: &mut Trail<'a>,
    ) -> Option<()> {
        if let Some(claim) = self.side.claim(call.node()).and_then(|_| {
            self.side
                .claim(chain_around(call.node()))
                .or(self.side.claim(call.node()))
        }) {
            return self.enter_claim(claim, value, trail);
        }
        if part != call.argument_list() {
            return Some(());
        }
        let argument = call
            .arguments()
            .find(|argument| argument.node.contains(value));
        let Some(argument) = argument else {
            return Some(());
        };
        if call.as_test_block().is_some() {
            return self.end(trail, purpose_in_test(call, argument), None);
        }
        let helper = call.name_node().and_then(|name| self.side.helper(name));
        let names_or_selects = argument.label.is_some() || argument.value.is(Kind::String);
        if helper.is_none() && names_or_selects && call.as_any_test_block().is_some() {
            return self.end(trail, purpose_in_test(call, argument), None);
        }
        let constructor = helper.map(|found| {
            found
                .member(found.name())
                .or(found.member("constructor"))
                .unwrap_or(found)
        });
        let parameters = constructor.map_or(Vec::new(), Declaration::parameters);
        let parameter = parameters
            .iter()
            .find(|own| call.argument_for(own.name, &parameters) == Some(argument.value));
        match (constructor, parameter) {
            (Some(found), Some(parameter)) if found.is(DeclarationKind::Constructor) => {
                trail.slots.push(Slot {
                    name: Some(parameter.name.to_owned()),
                    ..Slot::default()
                });
            }
            (Some(found), Some(parameter)) if let Some(body) = found.body() => {
                trail.callers.push(call.node());
                return self.bind_parameter(*parameter, body, trail.clone());
            }
            _ => match call.names()[..] {
                ["when"] | [.., "withArgs"] => {
                    return self.end(
                        &Trail {
                            purpose: None,
                            ..trail.clone()
                        },
                        Purpose::Stubbed,
                        None,
                    );
                }
                [.., "each" | "for"] => return self.iterate_tests(call, trail.clone()),
                ["Object", view @ ("entries" | "keys" | "values")] => view_map(view, trail)?,
                _ => (trail.slots, trail.is_passed) = (Vec::new(), true),
            },
        }
        Some(())
    }

    fn enter_claim(
        &mut self,
        claim: Claim<'a>,
        value: Node<'a>,
        trail: &mut Trail<'a>,
    ) -> Option<()> {
        let is_subject = claim.subject.is_some_and(|subject| subject.contains(value));
        let purpose = match claim.kind {
            ClaimKind::Verification
                if is_subject
                    && claim.checks[0].word == "verifyInOrder"
                    && trail.slots.is_empty()
                    && !trail.is_passed =>
            {
                Purpose::Fragment
            }
            ClaimKind::Verification if is_subject => Purpose::Expected,
            _ if is_subject && trail.is_passed => Purpose::Input,
            _ if is_subject => Purpose::Subject,
            _ => claim.purpose_of(value).unwrap_or(Purpose::Expected),
        };
        trail.is_negative |= claim.is_negative();
        if claim.is_assertion() {
            return self.end(trail, purpose, Some(claim));
        }
        trail.purpose = trail.purpose.or(Some((purpose, trail.is_whole())));
        trail.slots.clear();
        Some(())
    }
}

/// Whether a comparison is all or a necessary part of what an assertion or a predicate is given.
fn is_asserted(comparison: Node<'_>) -> bool {
    let is_conjunction = |node: &Node<'_>| {
        node.sides_of(&["&&"]).is_some()
            || matches!(
                node.kind(),
                Kind::Parenthesized | Kind::FunctionBody | Kind::Closure
            )
    };
    let user = comparison
        .ancestors()
        .skip(1)
        .find(|node| !is_conjunction(node));
    let call = user.and_then(|user| user.if_kind(Kind::Arguments)?.parent()?.as_call());
    call.is_some_and(|call| Names("expect assert ok predicate byWidgetPredicate").has(call.name()))
}

fn purpose_in_test(test: Call<'_>, argument: Argument<'_>) -> Purpose {
    match argument.label {
        Some("expect" | "errors") => Purpose::Expected,
        Some("skip" | "solo" | "tags" | "timeout" | "retry" | "testOn" | "onPlatform") => {
            Purpose::Selector
        }
        Some(_) => Purpose::Input,
        None if matches!(argument.value.kind(), Kind::Number | Kind::SetOrMap) => Purpose::Selector,
        None if argument.value.is(Kind::Closure) || test.values().count() == 1 => Purpose::Input,
        None if test.positional(0) == Some(argument.value) => Purpose::Note,
        None if test.positional(1) == Some(argument.value) => Purpose::Input,
        None => Purpose::Selector,
    }
}
