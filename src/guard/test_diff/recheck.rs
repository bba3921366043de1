//! Laying an old claim beside a new one, check by check.

use super::{
    Edit, Purpose, TestDiff,
    align::{is_handed_back, sole_expression},
    claim::{Check, Claim, ClaimKind},
    link::Link,
    shift::Checks,
    wrapping::spelled_out,
};
use crate::guard::prelude::*;

impl<'a> TestDiff<'a> {
    /// Both nodes as claims of one sort. Beside a matcher, a value is one too.
    pub(super) fn claims(&self, old: Node<'a>, new: Node<'a>) -> Option<(Claim<'a>, Claim<'a>)> {
        let is_matcher = |claim: &Option<Claim<'a>>| {
            claim
                .as_ref()
                .is_some_and(|claim| claim.kind == ClaimKind::Matcher)
        };
        let (was, is) = (self.before.claim(old), self.after.claim(new));
        if is_matcher(&was) || is_matcher(&is) {
            return Some((self.before.as_matcher(old), self.after.as_matcher(new)));
        }
        was.zip(is)
            .filter(|(was, is)| was.is_assertion() == is.is_assertion())
    }

    pub(super) fn align_claims(&mut self, old: Claim<'a>, new: Claim<'a>) {
        // Only a function that is expected to throw is called by its assertion.
        let subject = |claim: &Claim<'a>| {
            let is_called =
                claim.kind == ClaimKind::Verification || claim.checks.iter().any(Check::is_throw);
            let function = claim.subject?.as_function().filter(|_| is_called);
            function
                .and_then(sole_expression)
                .map(Node::bare)
                .or(claim.subject)
        };
        match (subject(&old), subject(&new)) {
            (Some(was), Some(is)) if new.throws() => self.align(was.bare(), is.bare()),
            (Some(was), Some(is))
                if old.kind == ClaimKind::Verification
                    && spelled_out(was, new.subject.unwrap_or(is)).is_some() =>
            {
                self.align(was, new.subject.unwrap_or(is))
            }
            (Some(was), Some(is)) => self.align(was, is),
            (None, None) => {}
            _ => self.edits.push(Edit::Reshaped {
                old: old.node,
                new: new.node,
            }),
        }
        if is_deferred(new.node) && !is_deferred(old.node) && !is_handed_back(new.node) {
            self.edits.push(Edit::Unawaited {
                old: old.node,
                new: new.node,
            });
        }
        let options = |claim: &Claim<'a>| {
            (
                claim.node,
                Vec::from_iter(claim.options.iter().map(|option| option.argument.node)),
            )
        };
        self.align_arguments(options(&old), options(&new));

        let checks = Checks::of(&old, &new);
        let operands = |claim: &Claim<'a>, checks: &[&Check<'a>]| {
            let operands = checks.iter().flat_map(|check| &check.operands);
            (
                claim.node,
                operands.map(|operand| operand.argument.node).collect_vec(),
            )
        };
        for (was, is) in &checks.kept {
            self.align_arguments(operands(&old, &[was]), operands(&new, &[is]));
        }
        // What other checks are given does not correspond, but for the value that they start with.
        let (gone, come) = (
            operands(&old, &checks.gone).1,
            operands(&new, &checks.come).1,
        );
        let starts = gone
            .first()
            .zip(come.first())
            .filter(|(was, is)| (**was, **is) != (old.node, new.node));
        if let Some((was, is)) = starts {
            self.align(*was, *is);
        }
        let fresh = come.iter().skip(usize::from(starts.is_some()));
        let fresh = fresh.filter(|operand| new.purpose_of(**operand) != Some(Purpose::Input));
        self.edits.extend(fresh.map(|&new| Edit::Added {
            new,
            place: Some((old.node, 0)),
        }));
        if let Some(shift) = checks.shift() {
            self.edits.push(Edit::Rechecked { old, new, shift });
        }
    }
}

/// Whether a JavaScript assertion gives a promise, which must be waited for.
fn is_deferred(assertion: Node<'_>) -> bool {
    let deferring = Names("resolves rejects eventually rejected rejectedWith fulfilled");
    Link::chain(assertion)
        .iter()
        .any(|link| deferring.has(link.word()))
}
