//! Squaring what a runner chose to run with the suites that testmend knows.
//!
//! The package's manifest stands for the whole command, as one more suite. Asking for it runs everything, and its
//! result holds what belongs to no known suite: tests in other files, and errors outside any test. So a suite that
//! testmend failed to find still counts, and one that the runner leaves out just has no tests.

use std::collections::BTreeSet;

use super::{
    Results, Stage, SuiteEnding, SuiteResult, TestResult, process::Exit, transcript::Transcript,
};
use crate::path::RelPath;

const THE_RUN: &str = "(the test run)";

#[derive(Clone, Debug)]
pub(super) struct ExpectedSuites {
    pub manifest: RelPath,
    pub suites: BTreeSet<RelPath>,
    /// Suites that are excluded, or that another runner has.
    pub ignored: BTreeSet<RelPath>,
    /// Those of them whose failures the user asked not to hear of.
    pub excluded: BTreeSet<RelPath>,
}

/// One result, with the file that it comes from if the runner names one.
pub(super) type Reported = (Option<RelPath>, TestResult);

impl ExpectedSuites {
    /// The suites that a run gives a verdict on.
    pub fn covered(&self, asked: &[RelPath]) -> Vec<RelPath> {
        if asked.contains(&self.manifest) {
            self.all()
        } else {
            asked.to_vec()
        }
    }

    pub fn all(&self) -> Vec<RelPath> {
        let all = std::iter::once(&self.manifest).chain(&self.suites);
        all.cloned().collect()
    }

    /// Every file that is known to be a suite, of this runner or not.
    pub fn known(&self) -> impl Iterator<Item = &RelPath> {
        self.suites.iter().chain(&self.ignored)
    }

    /// The results of a run that reported `entries`. `stray` is an error that it met outside any test.
    pub fn settle(
        &self,
        covered: &[RelPath],
        entries: Vec<Reported>,
        stray: Option<&str>,
        run: &Transcript,
    ) -> Results {
        let is_explained =
            run.exit == Exit::Code(0) || entries.iter().any(|(_, test)| test.is_failure());
        let empty = SuiteResult::new(Vec::new(), SuiteEnding::Complete, run.elapsed);
        let mut results = empty.for_each_of(covered);
        for (file, mut test) in entries {
            let suite = match file {
                Some(file) if self.suites.contains(&file) || self.excluded.contains(&file) => file,
                // It may pass under its own runner, and fail under this one.
                Some(file) if self.ignored.contains(&file) && !test.is_failure() => file,
                other => {
                    let place = other.map(|file| format!("{file}: "));
                    test.name.insert_str(0, &place.unwrap_or_default());
                    self.manifest.clone()
                }
            };
            if let Some(result) = results.get_mut(&suite) {
                result.add(test, SuiteEnding::Exited);
            }
        }
        let error = stray.or((!is_explained).then_some(&run.output));
        if let Some((error, first)) = error.zip(results.get_mut(&covered[0])) {
            let failure = TestResult::failed(THE_RUN, Stage::TearDownAll, error);
            first.tests.push(failure);
        }
        results
    }
}

/// The results of a run that reported nothing, because of something that no suite can be blamed for.
pub(super) fn unreported(covered: &[RelPath], ending: SuiteEnding, run: &Transcript) -> Results {
    let mut results = SuiteResult::default().for_each_of(covered);
    let failure = (ending == SuiteEnding::NotStarted)
        .then(|| TestResult::failed(THE_RUN, Stage::Load, &run.output));
    let first = SuiteResult::new(Vec::from_iter(failure), ending, run.elapsed);
    results.insert(covered[0].clone(), first);
    results
}

/// The results of a run in which one error kept every suite from loading.
pub(super) fn unloaded(covered: &[RelPath], error: &str, run: &Transcript) -> Results {
    let tests = vec![TestResult::unloaded(error)];
    SuiteResult::new(tests, SuiteEnding::Complete, run.elapsed).for_each_of(covered)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use itertools::Itertools;

    use super::*;
    use crate::{runner::Status, testing::path};

    /// Each suite with its tests, of which the failing ones are starred.
    fn settled(entries: &[(&str, Status)], code: i32) -> String {
        let expected = ExpectedSuites {
            manifest: path("package.json"),
            suites: [path("a.js"), path("b.js")].into(),
            ignored: [path("slow.js"), path("core/c.js")].into(),
            excluded: [path("slow.js")].into(),
        };
        let entries = entries
            .iter()
            .map(|(file, status)| (Some(path(file)), TestResult::new("t", *status)))
            .collect();
        let run = Transcript {
            exit: Exit::Code(code),
            elapsed: Duration::ZERO,
            output: String::new(),
        };
        let name = |test: &TestResult| {
            format!("{}{}", test.name, if test.is_failure() { "*" } else { "" })
        };
        let results = expected.settle(&expected.all(), entries, None, &run);
        results
            .iter()
            .map(|(suite, result)| format!("{suite}[{}]", result.tests.iter().map(name).join(",")))
            .join(" ")
    }

    #[test]
    fn a_failure_in_an_unknown_file_still_counts_and_one_in_an_excluded_file_does_not() {
        let entries = [
            ("a.js", Status::Passed),
            ("odd.js", Status::Failed),
            ("slow.js", Status::Failed),
        ];
        assert_eq!(
            settled(&entries, 1),
            "a.js[t] b.js[] package.json[odd.js: t*]"
        );
    }

    #[test]
    fn a_failure_in_another_runners_suite_counts() {
        let entries = [("core/c.js", Status::Passed), ("core/c.js", Status::Failed)];
        assert_eq!(
            settled(&entries, 1),
            "a.js[] b.js[] package.json[core/c.js: t*]"
        );
    }

    #[test]
    fn a_bad_exit_that_no_test_explains_is_a_failure() {
        assert_eq!(
            settled(&[("a.js", Status::Passed)], 1),
            "a.js[t] b.js[] package.json[(the test run)*]"
        );
    }
}
