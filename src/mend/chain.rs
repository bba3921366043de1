//! A repair: the chain of steps that ended in a pass.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Account, footprint::Footprint};
use crate::{
    diagnose::{Signature, TestId},
    guard::{Cleared, Finding},
    model::Conversation,
    patch::{Origin, Patch},
    path::RelPath,
    runner::Status,
    trial::{Known, Variant},
};

#[derive(Clone, Serialize, Deserialize)]
pub struct Step {
    pub origin: Origin,
    pub diagnosis: String,
    pub summary: String,
    pub cleared: Cleared,
    /// Only another step of this sort can make it needless.
    pub is_for_compile_error: bool,
}

#[derive(Serialize, Deserialize)]
pub struct Repair {
    pub steps: Vec<Step>,
    pub causes: Vec<Account>,
    /// The tests that it makes pass.
    pub gained: BTreeSet<TestId>,
    #[serde(skip)]
    pub(super) search: SearchState,
}

/// What the loop needs to reconsider a repair.
#[derive(Default)]
pub(super) struct SearchState {
    pub signatures: Vec<Signature>,
    pub uses: Footprint,
    /// Kept so that the model can be told if the repair turns out to break something.
    pub conversation: Option<Conversation>,
}

impl Repair {
    pub fn patches(&self) -> impl Iterator<Item = &Cleared> {
        patches_of(&self.steps)
    }

    pub fn patch(&self) -> Patch {
        combined(&self.steps)
    }

    /// Why only a person may apply it.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.patches().flat_map(Cleared::findings)
    }

    pub fn summary(&self) -> String {
        self.steps.iter().map(|step| step.summary.as_str()).collect::<Vec<_>>().join("; ")
    }

    /// Whether all the tests that it made pass do pass in `results`.
    pub fn holds(&self, results: &Known) -> bool {
        self.gained.iter().all(|test| passes(results, test) == Some(true))
    }

    /// Whether `results` show all of those tests failing again.
    pub fn has_lapsed(&self, results: &Known) -> bool {
        self.gained.iter().all(|test| passes(results, test) == Some(false))
    }

    pub fn suites(&self) -> impl Iterator<Item = &RelPath> {
        self.gained.iter().map(|test| &test.suite)
    }
}

pub fn patches_of(steps: &[Step]) -> impl Iterator<Item = &Cleared> {
    steps.iter().map(|step| &step.cleared)
}

pub fn combined(steps: &[Step]) -> Patch {
    patches_of(steps).fold(Patch::default(), |patch, step| patch.then(step.patch()))
}

/// `base` with all of `repairs`, unless one of them builds on a repair that is not among them.
pub fn variant_with<'a>(base: &Variant, repairs: impl IntoIterator<Item = &'a Repair>) -> Option<Variant> {
    base.with_all(repairs.into_iter().flat_map(Repair::patches))
}

/// `None` if its suite has no result.
fn passes(results: &Known, test: &TestId) -> Option<bool> {
    Some(results.get(&test.suite)?.names_with(Status::Passed).any(|name| name == test.name))
}
