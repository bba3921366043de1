//! A repair: the chain of steps that ended in a pass.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Account, footprint::Footprint};
use crate::{
    diagnose::{Signature, TestId},
    guard::{Cleared, Finding},
    model::Conversation,
    patch::{Origin, Patch},
    path::RelPath,
    project::Codebase,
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
        self.steps
            .iter()
            .map(|step| step.summary.as_str())
            .collect::<Vec<_>>()
            .join("; ")
    }

    /// Takes out a step, and what the causes say on its word.
    pub(super) fn drop_step(&mut self, index: usize) {
        let told = diagnosis(&self.steps);
        self.steps.remove(index);
        let is_outdated =
            |cause: &&mut Account| cause.explanation == told && !self.steps.is_empty();
        self.causes
            .iter_mut()
            .filter(is_outdated)
            .for_each(|cause| cause.explanation = diagnosis(&self.steps));
    }

    /// Restates the steps against `base`. Each holds whole files, so its diff would still show a step that has gone.
    pub(super) fn rebase(&mut self, base: &Codebase) -> Option<()> {
        let mut code = base.clone();
        for step in &mut self.steps {
            step.cleared = step.cleared.rebased(&code)?;
            code = code.with(step.cleared.patch());
        }
        Some(())
    }

    /// Whether all the tests that it made pass do pass in `results`.
    pub fn holds(&self, results: &Known) -> bool {
        self.gained
            .iter()
            .all(|test| passes(results, test) == Some(true))
    }

    /// Whether `results` show all of those tests failing again.
    pub fn has_lapsed(&self, results: &Known) -> bool {
        self.gained
            .iter()
            .all(|test| passes(results, test) == Some(false))
    }

    pub(super) fn edits_only_its_suites(&self) -> bool {
        self.patch()
            .paths()
            .all(|path| self.suites().contains(path))
    }

    pub fn suites(&self) -> impl Iterator<Item = &RelPath> {
        self.gained.iter().map(|test| &test.suite)
    }
}

pub fn patches_of(steps: &[Step]) -> impl Iterator<Item = &Cleared> {
    steps.iter().map(|step| &step.cleared)
}

/// What the authors of `steps` found to be wrong. A model's word is never passed off as testmend's.
pub fn diagnosis(steps: &[Step]) -> String {
    let told = |step: &Step| match step.origin {
        Origin::Model(_) => format!("The model's diagnosis: {}", step.diagnosis),
        _ => step.diagnosis.clone(),
    };
    steps.iter().map(told).unique().join(" ")
}

pub fn combined(steps: &[Step]) -> Patch {
    patches_of(steps).fold(Patch::default(), |patch, step| patch.then(step.patch()))
}

/// `base` with all of `repairs`, unless one of them builds on a repair that is not among them.
pub fn variant_with<'a>(
    base: &Variant,
    repairs: impl IntoIterator<Item = &'a Repair>,
) -> Option<Variant> {
    base.with_all(repairs.into_iter().flat_map(Repair::patches))
}

/// `None` if its suite has no result.
fn passes(results: &Known, test: &TestId) -> Option<bool> {
    Some(
        results
            .get(&test.suite)?
            .names_with(Status::Passed)
            .any(|name| name == test.name),
    )
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::codebase;

    fn step(diagnosis: &str, before: &str, after: &str) -> Step {
        let cleared = json!({ "patch": { "lib/a.dart": { "before": before, "after": after } }, "findings": [] });
        Step {
            origin: Origin::External,
            diagnosis: diagnosis.to_owned(),
            summary: String::new(),
            cleared: serde_json::from_value(cleared).unwrap(),
            is_for_compile_error: true,
        }
    }

    #[test]
    fn a_dropped_step_leaves_no_trace_in_the_diff_or_the_explanation() {
        let texts = ["a\nb\nc\n", "A\nb\nc\n", "A\nB\nc\n", "A\nB\nC\n"];
        let steps = vec![
            step("A.", texts[0], texts[1]),
            step("B.", texts[1], texts[2]),
            step("C.", texts[2], texts[3]),
        ];
        let cause = json!({ "kind": "", "explanation": "A. B. C.", "message": "", "tests": [], "ending": "repaired" });
        let causes = vec![serde_json::from_value(cause).unwrap()];
        let mut repair = Repair {
            steps,
            causes,
            gained: BTreeSet::new(),
            search: SearchState::default(),
        };

        repair.drop_step(1);
        repair
            .rebase(&codebase(&[("lib/a.dart", texts[0])]))
            .unwrap();
        assert_eq!(repair.patch(), combined(&[step("", texts[0], "A\nb\nC\n")]));
        assert_eq!(repair.causes[0].explanation, "A. C.");
    }

    #[test]
    fn a_models_diagnosis_is_marked_wherever_it_comes() {
        let steps = [
            step("A.", "a", "b"),
            Step {
                origin: Origin::Model("m".into()),
                ..step("B.", "b", "c")
            },
        ];
        assert_eq!(diagnosis(&steps), "A. The model's diagnosis: B.");
    }
}
