//! The arguments that a stub or a `verify` needs for the call that the code makes now.

use itertools::Itertools;
use regex::Regex;

use super::calls::Shift;
use crate::{
    patch::Edit,
    repair::edit::wrap::unindented,
    semantic::{
        mocking::{Mocker, is_argument_matcher},
        value::{Slot, Writer},
    },
    syntax::{Call, Kind, Node},
    update::supply::{invented::invented, matcher::matcher, member::call_of},
};

impl<'a> Shift<'a> {
    /// The edits of the mock's call, and those that its new matchers need.
    pub fn expression(&self, writer: &mut Writer<'a>) -> Option<(Vec<Edit>, Vec<Edit>)> {
        let (written, mut needed) = (self.written, Vec::new());
        let given = written.expression.as_call();
        let mut arguments = Vec::new();
        for (index, slot) in self.new.signature.parameters.iter().flatten().enumerate() {
            let own = self.own_argument(index, slot);
            let Some(code) = self.argument(writer, index, slot, own, &mut needed) else {
                continue;
            };
            let label = String::from_iter(slot.is_named.then(|| format!("{}: ", slot.name)));
            // Named arguments keep the test's order.
            let rank = slot
                .is_named
                .then(|| own.map_or(usize::MAX, |own| own.range().start));
            arguments.push((rank, label + &code));
        }
        let arguments = arguments
            .into_iter()
            .sorted_by_key(|(rank, _)| *rank)
            .map(|(_, code)| code)
            .collect_vec();
        let before = given.into_iter().flat_map(Call::arguments).map(|old| {
            String::from_iter(old.label.map(|label| format!("{label}: "))) + &unindented(old.value)
        });
        if !self.is_replaced() && before.sorted().eq(arguments.iter().cloned().sorted()) {
            return Some((Vec::new(), Vec::new()));
        }
        let has_comma = given.is_some_and(|call| {
            call.argument_list()
                .tokens()
                .map(Node::text)
                .tail(2)
                .eq([",", ")"])
        });
        let list = format!(
            "({}{})",
            arguments.join(", "),
            if has_comma && !arguments.is_empty() {
                ","
            } else {
                ""
            }
        );
        let types = given.and_then(Call::type_arguments).map_or("", Node::text);
        let call = match self.new.signature.parameters {
            Some(_) => format!("{}{types}{list}", self.new.name),
            None => self.new.name.to_owned(),
        };
        let whole = written.expression.range();
        let is_handed_over = self.mocker == Mocker::Mocktail
            && written.outer.positional(0) == Some(written.expression);
        let delay = is_handed_over.then(|| Edit::insert(whole.start, "() => "));
        Some((
            delay
                .into_iter()
                .chain([Edit::replace(written.name.range().start..whole.end, call)])
                .collect(),
            needed,
        ))
    }

    /// What the test gives for the old parameter that `slot` continues.
    fn own_argument(&self, index: usize, slot: &Slot<'a>) -> Option<Node<'a>> {
        let (own, old) = (
            self.written.expression.as_call()?,
            self.old.parameters.as_ref()?,
        );
        if !self.is_replaced() {
            return argument_of(own, index, slot);
        }
        let passed = self.passed_now(index, slot).next()?;
        let is_passed_on = |(index, old): &(usize, &Slot<'a>)| {
            self.passed_before(*index, old)
                .any(|before| before.spelled_like(passed))
        };
        let is_namesake = |(at, old): &(usize, &Slot<'a>)| {
            old.type_ == slot.type_ && (old.name == slot.name || !old.is_named && *at == index)
        };
        let (index, old) = old
            .iter()
            .enumerate()
            .find(is_passed_on)
            .or_else(|| old.iter().enumerate().find(is_namesake))?;
        argument_of(own, index, old)
    }

    fn passed_now(&self, index: usize, slot: &Slot<'a>) -> impl Iterator<Item = Node<'a>> {
        self.new
            .uses
            .iter()
            .filter_map(move |used| argument_of(call_of(*used)?, index, slot))
    }

    fn passed_before(&self, index: usize, slot: &Slot<'a>) -> impl Iterator<Item = Node<'a>> {
        self.old_calls
            .iter()
            .filter_map(move |call| argument_of(*call, index, slot))
    }

    /// What the test is to give for `slot`, where it gave `own`.
    fn argument(
        &self,
        writer: &mut Writer<'a>,
        index: usize,
        slot: &Slot<'a>,
        own: Option<Node<'a>>,
        needed: &mut Vec<Edit>,
    ) -> Option<String> {
        let (now, before) = (
            self.passed_now(index, slot).collect_vec(),
            self.passed_before(index, slot).collect_vec(),
        );
        let mut any = |writer: &mut Writer<'a>| {
            let (any, edits) = matcher(writer, self.mocker, slot, self.written.expression);
            needed.extend(edits);
            Some(any.code)
        };
        let is_plain_any = |own: Node<'_>| {
            own.as_call()
                .map_or(own.text(), Call::name)
                .starts_with("any")
                && !own.has_name("that")
        };
        match own {
            Some(own) if self.is_replaced() && is_plain_any(own) => any(writer),
            Some(own) if self.is_replaced() || is_argument_matcher(own) => Some(unindented(own)),
            Some(_) if now.is_empty() && !before.is_empty() && !slot.is_required => None,
            Some(own) => {
                let pairs = before
                    .iter()
                    .zip(&now)
                    .filter(|_| self.written.is_stub() && before.len() == now.len());
                let mut changed = pairs.filter(|(old, new)| !old.spelled_like(**new));
                changed
                    .find_map(|(old, new)| translated(writer, own, *old, *new))
                    .or(Some(unindented(own)))
            }
            None if !slot.is_required
                && (now.is_empty() || !self.is_replaced() && !before.is_empty()) =>
            {
                None
            }
            // A check of values stays one. A recording then puts the real value here.
            None if self.is_replaced() && self.checks_values() => {
                let copied = now.first().and_then(|value| writer.copied(*value));
                Some(copied.or_else(|| invented(writer, slot, &[]))?.code)
            }
            None => any(writer),
        }
    }

    fn checks_values(&self) -> bool {
        let mut values = self
            .written
            .expression
            .as_call()
            .into_iter()
            .flat_map(Call::values);
        !self.written.is_stub() && values.any(|value| !is_argument_matcher(value))
    }
}

fn argument_of<'a>(call: Call<'a>, index: usize, slot: &Slot<'_>) -> Option<Node<'a>> {
    if slot.is_named {
        call.named(&slot.name)
    } else {
        call.positional(index)
    }
}

/// The stub's argument `own`, which matched what the code spelled as `old`, for what it spells as `new`.
fn translated<'a>(
    writer: &mut Writer<'a>,
    own: Node<'a>,
    old: Node<'a>,
    new: Node<'a>,
) -> Option<String> {
    if let Some(copy) = own.spelled_like(old).then(|| writer.copied(new)).flatten() {
        return Some(copy.code);
    }
    let strings = |node: Node<'a>| {
        node.descendants_entering(|inner| !inner.is(Kind::String))
            .filter(|inner| inner.is(Kind::String))
            .exactly_one()
            .ok()
    };
    let (own_text, old, new) = (strings(own)?, strings(old)?, strings(new)?);
    let holes = |string: Node<'a>| string.interpolations().map(Node::text).collect_vec();
    let pieces = old
        .text_around(old.interpolations())
        .into_iter()
        .map(regex::escape)
        .join("(.*)");
    let found = Regex::new(&format!("^{pieces}$"))
        .ok()?
        .captures(own_text.text())?;
    let filled = |hole: &str| {
        Some(
            found
                .get(holes(old).iter().position(|known| *known == hole)? + 1)?
                .as_str(),
        )
    };
    let values: Vec<_> = holes(new).into_iter().map(filled).collect::<Option<_>>()?;
    let text = new
        .text_around(new.interpolations())
        .into_iter()
        .interleave(values)
        .join("");
    Some(unindented(own).replacen(own_text.text(), &text, 1))
}
