//! Showing that a patch does no harm. The store takes nothing less.

use std::{collections::BTreeSet, rc::Rc};

use anyhow::{Result, bail};

use super::{Comparison, Known, Lab, Variant, inputs::Stamps};
use crate::{
    diagnose::TestId,
    guard::{self, Cleared, Finding, Submission, Verdict},
    patch::Patch,
    path::RelPath,
    project::Codebase,
    runner::{Status, SuiteResult},
    syntax::{DeclaredTests, Source},
};

/// A patch on which every suite that it can affect has run, with nothing broken or lost.
#[derive(Debug)]
pub struct Proven {
    patch: Patch,
    /// The suites that ran on it.
    pub suites: Vec<RelPath>,
    /// What those runs rest on, beyond the project's listed files.
    pub inputs: Stamps,
}

impl Proven {
    /// A patch that only creates the support file of goal tests needs no run: no test that imports it loaded before.
    pub fn of_new_support_file(code: &Codebase, cleared: &Cleared) -> Option<Self> {
        let is_new = cleared
            .patch()
            .paths()
            .all(|path| code.is_goal_support(path) && !code.exists(path));
        is_new.then(|| Self {
            patch: cleared.patch().clone(),
            suites: Vec::new(),
            inputs: Stamps::new(),
        })
    }

    pub fn patch(&self) -> &Patch {
        &self.patch
    }
}

/// What a patch does to one suite that it must not.
#[derive(Debug)]
pub struct Harm {
    pub suite: RelPath,
    /// Tests that pass only without the patch.
    pub broken: Vec<String>,
    /// Tests that no longer run, or a note that the run rewrote the project's files.
    pub lost: Vec<String>,
}

impl Lab<'_> {
    /// The guard's findings on all that rules and models have done to `variant`, taken as one patch. Steps that are
    /// harmless one by one can add up to a cheat.
    pub fn findings(&self, variant: &Variant) -> Vec<Finding> {
        let Some(origin) = variant.edited.values().next() else {
            return Vec::new();
        };
        let whole = variant.code.patch();
        let part = |is_edited: bool| -> Patch {
            let changes = whole
                .changes()
                .filter(|(path, _)| variant.edited.contains_key(*path) == is_edited);
            changes
                .map(|(path, change)| (path.clone(), change.clone()))
                .collect()
        };
        let (before, patch) = (&self.original.code.with(&part(false)), &part(true));
        guard::inspect(Submission {
            before,
            patch,
            origin,
            history: self.history,
            settings: self.settings,
        })
    }

    /// Runs whatever has yet to run on `variant`. `flaky` tests are not held against it.
    pub async fn prove(
        &self,
        variant: &Variant,
        flaky: &BTreeSet<TestId>,
    ) -> Result<Result<Proven, Vec<Harm>>> {
        if let Some(finding) = self
            .findings(variant)
            .iter()
            .find(|finding| finding.verdict == Verdict::Reject)
        {
            bail!(
                "the guard refuses these repairs together, at {}:{}: {}",
                finding.path,
                finding.line,
                finding.reason
            );
        }
        let suites = self.affected(variant, &self.fleet.suites);
        let results = self.results(variant, &suites, "Checking the patch").await?;
        let harms = self.harms(variant, &results, flaky).await?;
        Ok(if harms.is_empty() {
            Ok(Proven {
                patch: variant.code.patch(),
                suites,
                inputs: self.inputs().await,
            })
        } else {
            Err(harms)
        })
    }

    /// Like [`Self::prove`], for a patch that writes whole suites. Those must be green, whatever they held before.
    pub async fn prove_new_tests(&self, variant: &Variant) -> Result<Result<Proven, Vec<Harm>>> {
        let (patch, mut suites) = (
            variant.code.patch(),
            self.affected(variant, &self.fleet.suites),
        );
        suites.retain(|suite| variant.code.exists(suite));
        let results = self
            .results(variant, &suites, "Checking the other tests")
            .await?;
        let (written, others): (Known, Known) = results
            .into_iter()
            .partition(|it| patch.change(&it.0).is_some());
        let mut harms = self.harms(variant, &others, &BTreeSet::new()).await?;
        harms.extend(
            written
                .into_iter()
                .filter(|(_, result)| !result.is_green())
                .map(|(suite, result)| Harm {
                    suite,
                    broken: result.failures().map(|test| test.name.clone()).collect(),
                    lost: Vec::new(),
                }),
        );
        Ok(if harms.is_empty() {
            Ok(Proven {
                patch,
                suites,
                inputs: self.inputs().await,
            })
        } else {
            Err(harms)
        })
    }

    /// The harm among `results` of `variant`. A suite runs unpatched only if its text cannot vouch for it.
    pub async fn harms(
        &self,
        variant: &Variant,
        results: &Known,
        flaky: &BTreeSet<TestId>,
    ) -> Result<Vec<Harm>> {
        let affected = self.affected(variant, &results.keys().cloned().collect::<Vec<_>>());
        let rewrites = self.rewrites(variant, &affected);
        let unpatched = self.known(&self.original, &affected);
        let is_doubtful = |suite: &&RelPath| {
            !unpatched.contains_key(*suite)
                && (rewrites.contains_key(*suite)
                    || !speaks_for_itself(&results[*suite], &self.declared_in(suite)))
        };
        let doubtful: Vec<RelPath> = affected.iter().filter(is_doubtful).cloned().collect();
        self.results(
            &self.original,
            &doubtful,
            "Comparing with the unpatched code",
        )
        .await?;

        let always_rewritten: BTreeSet<RelPath> = self
            .rewrites(&self.original, &self.fleet.suites)
            .into_values()
            .flatten()
            .collect();
        // What a suite that did not load would have written is unknown. No honest test rewrites code, though.
        let is_all_seen = self
            .known(&self.original, &affected)
            .values()
            .all(|result| result.ran_its_tests());
        let is_patchs_doing = |path: &&RelPath| {
            !always_rewritten.contains(*path) && (is_all_seen || variant.code.is_code(path))
        };
        let mut harms = Vec::new();
        for (suite, before) in self.known(&self.original, &affected) {
            let after = &results[&suite];
            let Comparison {
                mut broken,
                mut lost,
                ..
            } = Comparison::of(&before, after);
            broken.retain(|name| {
                !flaky.contains(&TestId {
                    suite: suite.clone(),
                    name: name.clone(),
                })
            });
            // A suite that did not load has no results to lose, but its text still says what it should hold.
            let is_left_out = self.fleet.has_roster() && after.tests.is_empty();
            if !before.ran_its_tests()
                && after.ran_its_tests()
                && !self.fleet.filters_tests
                && !is_left_out
            {
                lost.extend(missing(after, &self.declared_in(&suite)));
            }
            let rewritten = rewrites
                .get(&suite)
                .into_iter()
                .flatten()
                .filter(is_patchs_doing);
            lost.extend(rewritten.map(|path| format!("(the run rewrites {path})")));
            if !broken.is_empty() || !lost.is_empty() {
                harms.push(Harm {
                    suite,
                    broken,
                    lost,
                });
            }
        }
        Ok(harms)
    }

    /// Those of `suites` whose tests only an unpatched run can count, and that have had none.
    pub fn uncounted(&self, suites: &[RelPath]) -> Vec<RelPath> {
        let counted = self.known(&self.original, suites);
        let is_uncounted = |suite: &&RelPath| {
            !counted.contains_key(*suite) && !self.declared_in(suite).is_complete
        };
        suites.iter().filter(is_uncounted).cloned().collect()
    }

    fn declared_in(&self, suite: &RelPath) -> Rc<DeclaredTests> {
        let read = || {
            Rc::new(
                self.original
                    .code
                    .source(suite)
                    .map(Source::declared_tests)
                    .unwrap_or_default(),
            )
        };
        self.declared
            .borrow_mut()
            .entry(suite.clone())
            .or_insert_with(read)
            .clone()
    }
}

/// Whether a result is green with every test that the suite can register.
fn speaks_for_itself(result: &SuiteResult, declared: &DeclaredTests) -> bool {
    result.is_green() && declared.is_complete && missing(result, declared).is_empty()
}

/// The declared tests that have no result, or are skipped although their text does not say so.
fn missing(result: &SuiteResult, declared: &DeclaredTests) -> Vec<String> {
    let ran = [Status::Passed, Status::Failed]
        .into_iter()
        .flat_map(|status| result.names_with(status));
    declared.missing_from(ran.collect())
}
