//! What a patch did to one suite.

use std::collections::BTreeMap;

use super::Variant;
use crate::runner::{Status, SuiteEnding, SuiteResult};

/// Test names. One that repeats is counted, so that losing one of two twins shows.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Comparison {
    /// They pass only with the patch.
    pub gained: Vec<String>,
    /// They pass only without it.
    pub broken: Vec<String>,
    /// They ran without the patch, and are skipped or gone with it.
    pub lost: Vec<String>,
}

#[derive(Clone, Copy, Default)]
struct Counts {
    passed: usize,
    ran: usize,
}

impl Comparison {
    pub fn of(before: &SuiteResult, after: &SuiteResult) -> Self {
        let mut counts: BTreeMap<&str, [Counts; 2]> = BTreeMap::new();
        for (side, result) in [before, after].into_iter().enumerate() {
            for status in [Status::Passed, Status::Failed, Status::Unfinished] {
                for name in result.names_with(status) {
                    let counts = &mut counts.entry(name).or_default()[side];
                    counts.ran += 1;
                    counts.passed += usize::from(status == Status::Passed);
                }
            }
        }
        let mut comparison = Self::default();
        for (name, [was, is]) in counts {
            // After a failure to load or set up, tests are absent because they are broken.
            let list = if is.ran < was.ran && after.ran_its_tests() {
                &mut comparison.lost
            } else if is.passed < was.passed {
                &mut comparison.broken
            } else if is.passed > was.passed && after.ending == SuiteEnding::Complete {
                &mut comparison.gained
            } else {
                continue;
            };
            list.push(name.to_owned());
        }
        let is_new = |name: &&str| before.failures().all(|earlier| earlier.name != *name);
        let failed_steps = after
            .failures()
            .filter(|test| !test.is_real())
            .map(|step| step.name.as_str());
        // A suite that did not load has shown none of its failures yet.
        if before.is_green() || before.names_with(Status::Passed).next().is_some() {
            comparison
                .broken
                .extend(failed_steps.filter(is_new).map(str::to_owned));
        }
        if before.is_green() {
            let new_failures = after
                .failures()
                .map(|test| test.name.clone())
                .filter(|name| !comparison.broken.contains(name));
            comparison.broken.extend(new_failures.collect::<Vec<_>>());
        }
        let ends_worse = after.ending == SuiteEnding::CutShort
            || (before.ending == SuiteEnding::Complete && after.ending != SuiteEnding::Complete);
        if ends_worse && !comparison.is_harmful() {
            comparison
                .broken
                .push("(the run does not end properly)".to_owned());
        }
        comparison
    }

    /// Like [`Self::of`], but an update may rename a test, and remove one that fails. The guard has seen which.
    pub fn on(variant: &Variant, before: &SuiteResult, after: &SuiteResult) -> Self {
        let mut comparison = Self::of(before, after);
        let count = |result: &SuiteResult, status| result.names_with(status).count();
        let ran = |result| count(result, Status::Passed) + count(result, Status::Failed);
        let is_whole = ran(after) >= ran(before) || !variant.findings_of_steps.is_empty();
        if variant.has_updates()
            && is_whole
            && count(after, Status::Passed) >= count(before, Status::Passed)
        {
            comparison.lost.clear();
        }
        comparison
    }

    pub fn is_harmful(&self) -> bool {
        !self.broken.is_empty() || !self.lost.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::{Log, Stage, TestResult};

    /// `a+ b- c~`: passed, failed, skipped. A name in parentheses is a step around the tests.
    fn suite(tests: &str) -> SuiteResult {
        let test = |word: &str| {
            let (name, mark) = word.split_at(word.len() - 1);
            let status = [
                ("+", Status::Passed),
                ("-", Status::Failed),
                ("~", Status::Skipped),
            ]
            .iter()
            .find(|(sign, _)| *sign == mark)
            .unwrap()
            .1;
            let stage = if name.starts_with('(') {
                Stage::Load
            } else {
                Stage::Test
            };
            TestResult {
                name: name.to_owned(),
                stage,
                status,
                declared_at: None,
                log: Log::default(),
            }
        };
        SuiteResult {
            tests: tests.split_whitespace().map(test).collect(),
            ending: SuiteEnding::Complete,
            ..SuiteResult::default()
        }
    }

    fn compare(before: &str, after: &str) -> String {
        let Comparison {
            gained,
            broken,
            lost,
        } = Comparison::of(&suite(before), &suite(after));
        [gained, broken, lost]
            .map(|names| names.join(" "))
            .join("|")
    }

    #[test]
    fn tells_gained_broken_and_lost_tests_apart() {
        assert_eq!(compare("a- b+ c-", "a+ b- c-"), "a|b|");
        assert_eq!(compare("a- b-", "a+ b~"), "a||b");
        assert_eq!(compare("a- b-", "a+ c+"), "a c||b");
        assert_eq!(compare("a+ a-", "a+"), "||a");
    }

    #[test]
    fn loading_counts_in_both_directions() {
        assert_eq!(compare("(load)-", "a+ b-"), "a||");
        assert_eq!(compare("a+", "(load)-"), "|a (load)|");
    }

    #[test]
    fn a_green_suite_must_stay_green() {
        assert_eq!(compare("a+", "a+ (tearDownAll)-"), "|(tearDownAll)|");
        assert_eq!(compare("a+", "a+ new-"), "|new|");
        let exited = SuiteResult {
            ending: SuiteEnding::Exited,
            ..suite("a+")
        };
        let comparison = Comparison::of(&suite("a-"), &exited);
        assert!(comparison.gained.is_empty() && comparison.is_harmful());
    }
}
