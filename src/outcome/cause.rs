//! What became of each cause, as data for reports.

use serde::{Deserialize, Serialize};

use super::Attribution;
use crate::{
    diagnose::{Blame, Cause, Symptom, TestId, explain::Explanation},
    path::Location,
    project::{Codebase, History},
    runner::{Status, SuiteResult},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CauseOutcome {
    pub kind: String,
    /// The cause and what to do about it.
    pub explanation: String,
    /// The start of the error, as the runner gave it.
    pub message: String,
    /// The rest of it, laid out in lines. Empty if there is no more to say.
    #[serde(default)]
    pub details: String,
    #[serde(flatten)]
    pub attribution: Attribution,
    pub location: Option<Location>,
    pub source_line: Option<String>,
    pub tests: Vec<TestId>,
    pub ending: CauseEnding,
    /// Why it ended so.
    pub note: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CauseEnding {
    /// `check` only explains.
    Diagnosed,
    /// A proven repair is part of the patch.
    Repaired,
    /// A repair makes the tests pass, but only a person may apply it.
    NeedsReview,
    /// The user left its repair out.
    Skipped,
    /// Nothing that was tried made the tests pass.
    Unrepaired,
    /// No patch would be right.
    NoPatch,
}

impl CauseOutcome {
    pub fn new(
        code: &Codebase,
        cause: &Cause,
        explanation: Explanation,
        ending: CauseEnding,
    ) -> Self {
        let location = cause.location().cloned();
        let source_line = location
            .as_ref()
            .and_then(|at| code.source(&at.path)?.line_text(at.line));
        // An explanation of a particular kind of error stands in for the library's own advice.
        let has_details = explanation.quotes_the_error() || cause.symptom == Symptom::Assertion;
        Self {
            details: if has_details {
                cause.details()
            } else {
                String::new()
            },
            kind: explanation.kind.to_owned(),
            explanation: explanation.text,
            message: cause.compile_errors().next().map_or_else(
                || cause.exception().headline(),
                |error| error.message.clone(),
            ),
            source_line: source_line.map(str::to_owned),
            attribution: Attribution::default(),
            location,
            tests: cause
                .failures
                .iter()
                .map(|failure| failure.test.clone())
                .collect(),
            ending,
            note: None,
        }
    }

    #[must_use]
    pub fn blaming(self, history: &History, blame: Option<Blame>) -> Self {
        let attribution = blame
            .map(|blame| Attribution::of(history, blame))
            .unwrap_or_default();
        Self {
            attribution,
            ..self
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestCounts {
    pub passed: usize,
    /// A suite that does not load counts as one.
    pub failed: usize,
    pub skipped: usize,
}

impl TestCounts {
    pub fn of<'a>(results: impl IntoIterator<Item = &'a SuiteResult>) -> Self {
        let mut counts = Self::default();
        for test in results.into_iter().flat_map(|result| &result.tests) {
            counts.add(test.status);
        }
        counts
    }

    pub fn add(&mut self, status: Status) {
        *match status {
            Status::Passed => &mut self.passed,
            Status::Skipped => &mut self.skipped,
            Status::Failed | Status::Unfinished => &mut self.failed,
        } += 1;
    }
}
