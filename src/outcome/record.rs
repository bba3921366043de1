//! The latest run of `check`, `plan` or `fix`, kept for `report`.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{CauseEnding, CauseOutcome, Outcome};
use crate::{
    path::RelPath,
    runner::{Status, SuiteResult},
};

/// The tests that did not fail, by suite. The causes name the others.
pub type Survivors = BTreeMap<RelPath, Vec<(String, Status)>>;

#[derive(Serialize, Deserialize)]
pub struct Record {
    pub finished: Timestamp,
    pub outcome: Outcome,
    survivors: Survivors,
}

pub enum TestVerdict<'a> {
    Passed,
    Skipped,
    Failed(&'a CauseOutcome),
}

impl Record {
    pub fn of(outcome: &Outcome) -> Self {
        Self {
            finished: Timestamp::now(),
            outcome: outcome.clone(),
            survivors: outcome.survivors.clone(),
        }
    }

    /// Every test as it stands in the user's files: one whose repair was not applied still fails.
    pub fn verdicts(&self) -> BTreeMap<&RelPath, Vec<(&str, TestVerdict<'_>)>> {
        let mut suites: BTreeMap<&RelPath, Vec<_>> = BTreeMap::new();
        for (suite, tests) in &self.survivors {
            let verdict = |status| {
                if status == Status::Passed {
                    TestVerdict::Passed
                } else {
                    TestVerdict::Skipped
                }
            };
            suites.insert(
                suite,
                tests
                    .iter()
                    .map(|(name, status)| (name.as_str(), verdict(*status)))
                    .collect(),
            );
        }
        let is_applied = |cause: &&CauseOutcome| {
            self.outcome.applied.is_some() && cause.ending == CauseEnding::Repaired
        };
        for cause in self
            .outcome
            .causes
            .iter()
            .filter(|cause| !is_applied(cause))
        {
            let passes_with_patch = matches!(
                cause.ending,
                CauseEnding::Repaired | CauseEnding::NeedsReview | CauseEnding::Skipped
            );
            for test in &cause.tests {
                let tests = suites.entry(&test.suite).or_default();
                match tests.iter().position(|(name, _)| *name == test.name) {
                    Some(index) if passes_with_patch => _ = tests.remove(index),
                    // Without the patch its suite does not load, so none of the tests that passed would run.
                    None if passes_with_patch => {
                        tests.retain(|(_, verdict)| matches!(verdict, TestVerdict::Failed(_)))
                    }
                    _ => {}
                }
                tests.push((&test.name, TestVerdict::Failed(cause)));
            }
        }
        suites
    }
}

pub(super) fn survivors<'a>(
    results: impl IntoIterator<Item = (&'a RelPath, &'a SuiteResult)>,
) -> Survivors {
    let of_suite = |result: &SuiteResult| {
        result
            .tests
            .iter()
            .filter(|test| !test.is_failure())
            .map(|test| (test.name.clone(), test.status))
            .collect()
    };
    let ran = results
        .into_iter()
        .filter(|(_, result)| result.has_verdict());
    ran.map(|(suite, result)| (suite.clone(), of_suite(result)))
        .collect()
}
