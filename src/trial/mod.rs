//! Running patches in a scratch copy, and comparing the results with the unpatched ones.

mod compare;
mod impact;
pub mod inputs;
mod lab;
mod proof;
mod scratch;

pub use compare::Comparison;
pub use impact::Impact;
pub use lab::{Known, Lab, Ledger};
pub use proof::{Harm, Proven};

use std::collections::BTreeMap;

use crate::{guard::Cleared, patch::Origin, path::RelPath, project::Codebase};

/// The project with patches that the guard has cleared. Nothing else is ever run.
#[derive(Clone, Debug)]
pub struct Variant {
    code: Codebase,
    /// The files that a rule or a model has edited, with the last of those to do so.
    edited: BTreeMap<RelPath, Origin>,
}

impl Variant {
    pub fn code(&self) -> &Codebase {
        &self.code
    }

    /// This variant with one more patch, unless that overlaps what is here.
    pub fn with(&self, cleared: &Cleared) -> Option<Self> {
        let mut edited = self.edited.clone();
        if let origin @ (Origin::Rule(_) | Origin::Model(_)) = cleared.origin() {
            edited.extend(
                cleared
                    .patch()
                    .paths()
                    .map(|path| (path.clone(), origin.clone())),
            );
        }
        Some(Self {
            code: self.code.with(&self.code.rebase(cleared.patch()).ok()?),
            edited,
        })
    }

    pub fn with_all<'a>(&self, patches: impl IntoIterator<Item = &'a Cleared>) -> Option<Self> {
        patches
            .into_iter()
            .try_fold(self.clone(), |variant, cleared| variant.with(cleared))
    }
}
