//! The proof for single edits of a file, whose other edits need not be set-up.

use super::{addition, ancestor, compare, insertion::Insertion, proof::Proof};
use crate::guard::prelude::*;

pub struct SetUpProof<'a>(Proof<'a>);

impl<'a> SetUpProof<'a> {
    /// `None` unless the file is Dart on both sides.
    pub fn new(diff: &'a CodeDiff<'a>, file: Revision<'a>) -> Option<Self> {
        let (old, new) = (file.old?.valid_root()?, file.new?.valid_root()?);
        require(!new.source().is_javascript())?;
        Some(Self(Proof::new(diff, old, new, compare::nodes)))
    }

    pub fn allows(&self, old: Node<'a>, new: Node<'a>) -> bool {
        self.0.compare(old, new).is_empty()
    }

    /// Whether `new` may follow the first `index` statements of the old `block`.
    pub fn allows_statement(&self, new: Node<'a>, block: Node<'a>, index: usize) -> bool {
        let statements = block.statements();
        matches!(block.kind(), Kind::Block | Kind::FunctionBody)
            && !new.is(Kind::Parameter)
            && addition::statement(&self.0, new, Insertion::new(block, &statements, index))
                .is_empty()
    }

    /// Whether `new` only puts ancestors around `inner`, which the widget `old` became.
    pub fn allows_wrapping(&self, old: Node<'a>, inner: Node<'a>, new: Node<'a>) -> bool {
        let proof = &self.0;
        let mut rest = new;
        while rest != inner {
            let child = rest.as_call().and_then(|call| {
                let slot = ancestor::child_slots(call).find(|slot| slot.value.contains(inner))?;
                require(ancestor::judge(proof, call, slot).is_empty())?;
                require(ancestor::hidden_context(proof, old, call).is_none())?;
                ancestor::content(slot.value)
            });
            let Some(child) = child else { return false };
            rest = child;
        }
        !proof.is_in_assertion(old) && ancestor::provided_twice(proof, old, new).is_none()
    }
}
