//! Stubs and `verify` calls that no longer match the call that the code makes.

use itertools::Itertools;

use super::{
    Told,
    answers::retyped,
    suite::{Suite, former_uses, replaced_use},
};
use crate::{
    diagnose::Problem,
    patch::{Edit, splice},
    repair::edit::{
        Draft,
        statement::{after, own_statement},
    },
    semantic::{
        mocking::{MockCall, Mocker},
        value::{Signature, Slot},
    },
    syntax::{Call, Node},
    update::{
        Outdated,
        supply::member::{Member, call_of, is_used_on},
    },
};

pub fn adapt<'a>(outdated: Outdated<'a>, suite: &Suite<'a>, draft: &mut Draft<'a>) -> Told {
    let of_tests = suite.tests.iter().flat_map(|test| test.mock_calls());
    let all = suite
        .files
        .iter()
        .filter(|_| !suite.compile_errors.is_empty())
        .flat_map(|file| file.calls());
    let is_broken = |call: &MockCall<'a>| {
        let whole = call.answer().unwrap_or(call.outer).node();
        suite
            .errors_in(whole)
            .chain(suite.errors_in(call.expression))
            .next()
            .is_some()
    };
    let calls = of_tests
        .chain(all.flat_map(MockCall::all_of).filter(is_broken))
        .collect_vec();
    let distinct = calls
        .iter()
        .unique_by(|call| (call.outer.node(), call.expression));
    let shifts = distinct.filter_map(|call| Shift::of(outdated, suite, *call));
    shifts
        .filter_map(|shift| shift.follow(suite, &calls, draft))
        .collect()
}

/// How the call that a stub or a `verify` means has changed.
pub struct Shift<'a> {
    pub outdated: Outdated<'a>,
    pub mocker: Mocker,
    pub written: MockCall<'a>,
    pub old: Signature<'a>,
    /// With its uses in the changed files.
    pub new: Member<'a>,
    /// The calls that stood for those uses at the base.
    pub old_calls: Vec<Call<'a>>,
    /// Whether the code has another use for the member that the test names.
    is_still_used: bool,
}

impl<'a> Shift<'a> {
    fn of(outdated: Outdated<'a>, suite: &Suite<'a>, written: MockCall<'a>) -> Option<Self> {
        let (code, base, file) = (outdated.code, outdated.base, written.name.source());
        let owner = match code.double_in(written.receiver) {
            Some(class) => Slot::doubled_by(class).into_iter().next()?,
            None => Slot::new("", code.type_of(written.receiver)?, file),
        };
        let is_own = |used: &Node<'a>| is_used_on(code, *used, &owner);
        let name = written.name.text();
        let uses = suite
            .uses
            .iter()
            .copied()
            .filter(|used| used.text() == name)
            .filter(is_own)
            .collect_vec();
        let successors = suite
            .new_uses
            .iter()
            .filter_map(|new| Some((*new, replaced_use(base, *new)?)));
        let mut successors = successors.filter(|(new, old)| old.text() == name && is_own(new));
        let is_still_used = !uses.is_empty();
        // A `verify` that may still hold is left as it is.
        let is_failing = || {
            suite
                .tests
                .iter()
                .flat_map(|test| test.script.stops())
                .any(|stop| stop.contains(written.outer.node()))
        };
        let (new, old_uses) = match successors
            .next()
            .filter(|_| !is_still_used || written.is_stub() || is_failing())
        {
            Some((new, old)) => (
                Member::named(code, &owner, new.text(), vec![new])?,
                vec![old],
            ),
            None => {
                let changed = uses
                    .into_iter()
                    .filter(|used| outdated.change.change(used.path()).is_some())
                    .collect_vec();
                let old = changed
                    .iter()
                    .flat_map(|used| former_uses(base, *used))
                    .collect();
                (Member::named(code, &owner, name, changed)?, old)
            }
        };
        let (old, mocker) = (Signature::of(base, &owner, name, &[])?, code.mocker(file)?);
        let old_calls = old_uses.into_iter().filter_map(call_of).collect();
        Some(Self {
            outdated,
            mocker,
            written,
            old,
            new,
            old_calls,
            is_still_used,
        })
    }

    pub fn is_replaced(&self) -> bool {
        self.new.name != self.written.name.text()
    }

    fn follow(
        &self,
        suite: &Suite<'a>,
        others: &[MockCall<'a>],
        draft: &mut Draft<'a>,
    ) -> Option<(String, String)> {
        let (written, new) = (self.written, self.new.name);
        let writer = draft.writer(written.name);
        writer.near = self.new.signature.result.file;
        let (mut edits, needed) = self.expression(writer)?;
        let is_mistyped = |answer: &Call<'a>| {
            let mut problems = suite
                .errors_in(answer.argument_list())
                .map(|error| error.problem());
            self.is_replaced()
                || problems
                    .any(|problem| matches!(problem, Problem::WrongType { .. } | Problem::Other))
        };
        let answer = written.answer().filter(is_mistyped);
        edits.extend(answer.and_then(|answer| {
            retyped(self.outdated, writer, answer, &self.old.result, &self.new)
        }));
        if self.is_replaced() && self.is_still_used && written.is_stub() {
            let statement = own_statement(written.expression)
                .filter(|statement| statement.contains(written.outer.node()))?;
            let is_copied = others.iter().any(|other| {
                other.is_stub()
                    && other.name.text() == new
                    && other.receiver.text() == written.receiver.text()
            });
            let start = statement.range().start;
            let shifted = edits.into_iter().map(|edit| {
                Edit::replace(edit.range.start - start..edit.range.end - start, edit.text)
            });
            let copy = splice(statement.text(), shifted)
                .ok()
                .filter(|_| !is_copied)?;
            edits = vec![after(
                statement,
                &[copy.replace(&format!("\n{}", statement.indent()), "\n")],
            )];
        }
        if edits.is_empty() {
            return None;
        }
        draft.edit(written.name, edits.into_iter().chain(needed));
        let (owner, old) = (self.new.owner.type_.name(), written.name.text());
        Some(match self.is_replaced() {
            true => (
                format!("The code now uses {owner}.{new} in place of {old}."),
                format!("Stub and verify {new} in place of {old}"),
            ),
            false => (
                format!(
                    "The call of {owner}.{new} has changed, and the tests' mocks expect the old one."
                ),
                format!("Follow the new call of {owner}.{new}"),
            ),
        })
    }
}
