//! One failing test, with its log taken apart.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{CompileError, Exception, Frame, frame::Locator};
use crate::{
    path::{Location, RelPath},
    project::{Codebase, Package},
    runner::{Stage, Status, SuiteEnding, SuiteResult, TestResult},
};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TestId {
    pub suite: RelPath,
    pub name: String,
}

impl fmt::Display for TestId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.suite, self.name)
    }
}

/// How a test failed, as far as its log alone tells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symptom {
    CompileError,
    Assertion,
    /// Caught by the Flutter framework while building, laying out or handling a gesture.
    WidgetException,
    Exception,
    Timeout,
    EarlyExit,
    /// The runner stopped before running anything.
    NotStarted,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub test: TestId,
    pub stage: Stage,
    pub declared_at: Option<Location>,
    pub symptom: Symptom,
    /// The first thing that went wrong.
    pub exception: Exception,
    /// What went wrong after that, often as a consequence.
    pub later: Vec<Exception>,
    /// Not empty for [`Symptom::CompileError`].
    pub compile_errors: Vec<CompileError>,
    /// Other output, such as the warning about a missed tap or the list of pending timers.
    pub printed: String,
    pub printed_frames: Vec<Frame>,
}

impl Failure {
    pub fn all_in(code: &Codebase, suite: &RelPath, result: &SuiteResult) -> Vec<Self> {
        let locator = Locator { code, suite };
        let mut failures: Vec<Self> = result
            .failures()
            .map(|test| Self::read(test, result.ending, locator))
            .collect();
        let shows_ending = failures
            .iter()
            .any(|failure| matches!(failure.symptom, Symptom::Timeout | Symptom::EarlyExit));
        if matches!(result.ending, SuiteEnding::Exited | SuiteEnding::Hung) && !shows_ending {
            failures.push(Self::read(&TestResult::cut_off(), result.ending, locator));
        }
        failures
    }

    fn read(test: &TestResult, ending: SuiteEnding, locator: Locator<'_>) -> Self {
        let mut exceptions: Vec<Exception> = test
            .log
            .errors
            .iter()
            .map(|text| Exception::parse(text, locator))
            .collect();
        if exceptions.len() > 1 {
            exceptions.retain(|exception| !only_sums_up(exception));
        }
        let mut exceptions = exceptions.into_iter();
        let exception = exceptions.next().unwrap_or_default();
        let is_dart = locator
            .code
            .package_of(locator.suite)
            .is_some_and(Package::is_dart);
        let was_compiling = is_dart && test.stage == Stage::Load;
        let mut compile_errors = if was_compiling {
            CompileError::all_in(&test.log.errors.join("\n"), locator)
        } else {
            Vec::new()
        };
        // A runner that depends on the project is built from it, and fails with it.
        if ending == SuiteEnding::NotStarted {
            compile_errors.retain(|error| error.location.is_some());
        }
        let says = |fragment| exception.message.contains(fragment);
        let is_open = test.status == Status::Unfinished || test.stage == Stage::Load;
        let symptom = match ending {
            _ if !compile_errors.is_empty() => Symptom::CompileError,
            SuiteEnding::NotStarted => Symptom::NotStarted,
            SuiteEnding::Hung if is_open => Symptom::Timeout,
            _ if says("Test timed out after") => Symptom::Timeout,
            _ if test.status == Status::Unfinished || says("Shell subprocess") => {
                Symptom::EarlyExit
            }
            _ if exception.is_assertion() => Symptom::Assertion,
            _ if exception
                .caught_by
                .as_deref()
                .is_some_and(|by| by != "FLUTTER TEST FRAMEWORK") =>
            {
                Symptom::WidgetException
            }
            _ => Symptom::Exception,
        };
        let declared_at = match &test.declared_at {
            Some(reported) => locator
                .declaration(reported, &test.name)
                .or_else(|| Some(reported.clone())),
            None => locator.test_named(&test.name).filter(|_| test.is_real()),
        };
        Self {
            test: TestId {
                suite: locator.suite.clone(),
                name: test.name.clone(),
            },
            stage: test.stage,
            declared_at,
            symptom,
            exception,
            later: exceptions.collect(),
            compile_errors,
            printed_frames: locator.frames(&test.log.printed),
            printed: test.log.printed.clone(),
        }
    }

    /// The most telling place in the project.
    pub fn location(&self) -> Option<&Location> {
        let compiled = self
            .compile_errors
            .iter()
            .filter_map(|error| error.location.as_ref());
        let printed = self
            .printed_frames
            .iter()
            .filter_map(|frame| frame.location.as_ref());
        compiled
            .chain(self.exception.locations())
            .chain(printed)
            .chain(&self.declared_at)
            .next()
    }
}

/// Flutter ends a failed widget test with errors that only point at the boxes before them.
fn only_sums_up(exception: &Exception) -> bool {
    [
        "Test failed. See exception logs above.",
        "Multiple exceptions (",
    ]
    .iter()
    .any(|start| exception.message.starts_with(start))
}
