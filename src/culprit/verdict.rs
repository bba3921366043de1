//! Reading how the tests of a cause fared on another tree.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::search::Verdict;
use crate::{
    diagnose::{Cause, Failure, TestId},
    lab::Known,
    path::RelPath,
    project::Codebase,
    runner::{Stage, Status, SuiteEnding, SuiteResult, TestResult},
};

pub struct Tests<'a> {
    pub cause: &'a Cause,
    /// The results of its suites on the user's files.
    pub today: Known,
    /// Those of its suites that the user has not edited.
    pub unedited: BTreeSet<&'a RelPath>,
}

impl<'a> Tests<'a> {
    /// The failures of the cause that `results` do not have.
    pub fn passing_in(&self, results: &Known) -> Vec<&'a Failure> {
        let passes = |failure: &&Failure| {
            let result = results.get(&failure.test.suite);
            result.is_some_and(|result| self.passes(failure, result))
        };
        self.cause.failures.iter().filter(passes).collect()
    }

    /// Whether none of its tests is among `results`, although their suites ran.
    pub fn are_absent_from(&self, results: &Known) -> bool {
        self.cause.failures.iter().all(|failure| {
            results.get(&failure.test.suite).is_none_or(|result| {
                failure.stage == Stage::Test
                    && result.ran_its_tests()
                    && self.counterparts(&failure.test, result).is_empty()
            })
        })
    }

    /// Whether the tests of `suites` that passed `at_base` do so in `results`. `None` if one has no result.
    pub fn verdict(&self, suites: &[RelPath], results: &Known, at_base: &Known) -> Option<Verdict> {
        let own: Vec<&SuiteResult> = suites
            .iter()
            .map(|suite| Some(&**results.get(suite)?))
            .collect::<Option<_>>()?;
        let mut wanted = self.passing_in(at_base);
        wanted.retain(|failure| suites.contains(&failure.test.suite));
        let is_mended = |failure: &&Failure| {
            let (result, earlier) = (&results[&failure.test.suite], &at_base[&failure.test.suite]);
            // A suite that does not load hides what else the change did to its tests.
            let has_regressed = |test: &TestResult| match test.stage {
                Stage::Test => earlier
                    .names_with(Status::Passed)
                    .contains(test.name.as_str()),
                _ => earlier.failures().all(|old| old.name != test.name),
            };
            self.passes(failure, result)
                && (failure.stage != Stage::Load || !result.failures().any(has_regressed))
        };
        Some(if wanted.iter().all(is_mended) {
            Verdict::Passes
        } else if own.iter().any(|result| self.is_broken(result)) {
            Verdict::Broken
        } else {
            Verdict::Fails
        })
    }

    /// The tests of its suites, as far as `code` and today's results name them, that did not pass `at_base`.
    pub fn failed_before(&self, code: &Codebase, at_base: &Known) -> BTreeSet<TestId> {
        let mut failed: BTreeSet<TestId> = self.cause.tests().cloned().collect();
        for failure in self.passing_in(at_base) {
            failed.remove(&failure.test);
        }
        for suite in self.cause.suites() {
            let id = |name: String| TestId {
                suite: suite.clone(),
                name,
            };
            let earlier = at_base.get(suite).cloned().unwrap_or_default();
            failed.extend(earlier.failures().map(|test| id(test.name.clone())));
            let today = self.today.get(suite).cloned().unwrap_or_default();
            let running = today
                .failures()
                .filter(|test| test.is_real())
                .map(|test| id(test.name.clone()));
            failed.extend(running.filter(|test| self.counterparts(test, &earlier).is_empty()));
            if !today.ran_its_tests() {
                let declared = code.source(suite).map(|source| source.declared_tests());
                let passed = earlier.names_with(Status::Passed).collect();
                failed.extend(
                    declared
                        .unwrap_or_default()
                        .missing_from(passed)
                        .into_iter()
                        .map(id),
                );
            }
        }
        failed
    }

    fn passes(&self, failure: &Failure, result: &SuiteResult) -> bool {
        if failure.stage == Stage::Test {
            let same = self.counterparts(&failure.test, result);
            return !same.is_empty() && same.iter().all(|test| test.status == Status::Passed);
        }
        let is_the_same =
            |test: &TestResult| test.stage == Stage::Load || test.name == failure.test.name;
        result.ending == SuiteEnding::Complete && !result.failures().any(is_the_same)
    }

    /// A name may hold a value that the change has changed. In an unedited suite, the test's place then identifies it.
    fn counterparts<'r>(&self, test: &TestId, result: &'r SuiteResult) -> Vec<&'r TestResult> {
        let namesakes = result
            .tests
            .iter()
            .filter(|other| other.name == test.name)
            .collect_vec();
        let today = self
            .today
            .get(&test.suite)
            .filter(|_| self.unedited.contains(&test.suite));
        let Some(today) = today.filter(|_| namesakes.is_empty()) else {
            return namesakes;
        };
        let named = |name: &str| today.tests.iter().find(|own| own.name == name);
        let place = named(&test.name).and_then(|own| own.declared_at.as_ref());
        let has_place =
            |other: &&TestResult| place.is_some() && other.declared_at.as_ref() == place;
        result
            .tests
            .iter()
            .filter(has_place)
            .filter(|other| named(&other.name).is_none())
            .collect()
    }

    /// Whether the suite has no verdict, or fails to load for another reason than the cause.
    fn is_broken(&self, result: &SuiteResult) -> bool {
        let of_compiler = self
            .cause
            .compile_errors()
            .map(|error| error.message.as_str());
        let own = of_compiler
            .chain(self.cause.exception().message.lines().next())
            .collect_vec();
        let is_new = |test: &TestResult| {
            !test
                .log
                .errors
                .iter()
                .any(|error| own.iter().any(|line| error.contains(line)))
        };
        let mut loading = result
            .failures()
            .filter(|test| test.stage == Stage::Load && !test.is_unfinished());
        result.ending == SuiteEnding::CutShort || loading.any(is_new)
    }
}
