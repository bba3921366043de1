//! One failing test, with its log taken apart.

use std::{fmt, sync::LazyLock};

use itertools::Itertools;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::{CompileError, Exception, Frame, frame::LogReader, goal::MissedGoal};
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

/// What failures of one cause have in common, apart from line numbers that a patch may shift.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    symptom: Symptom,
    words: String,
    /// The file and the text of the line.
    place: Option<(RelPath, String)>,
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
        let reader = LogReader { code, suite };
        let read = |test| Self::read(test, result.ending, reader);
        let mut failures = result.failures().map(read).collect_vec();
        let is_ending =
            |failure: &Self| matches!(failure.symptom, Symptom::Timeout | Symptom::EarlyExit);
        let shows_ending = failures.iter().any(is_ending);
        if matches!(result.ending, SuiteEnding::Exited | SuiteEnding::Hung) && !shows_ending {
            failures.push(Self::read(&TestResult::cut_off(), result.ending, reader));
        }
        failures
    }

    fn read(test: &TestResult, ending: SuiteEnding, reader: LogReader<'_>) -> Self {
        let parse = |text: &String| Exception::parse(text, reader);
        let mut exceptions = test.log.errors.iter().map(parse).collect_vec();
        if exceptions.len() > 1 {
            exceptions.retain(|exception| !only_sums_up(exception));
        }
        let mut exceptions = exceptions.into_iter();
        let exception = exceptions.next().unwrap_or_default();
        let package = reader.code.package_of(reader.suite);
        let mut compile_errors = Vec::new();
        if package.is_some_and(Package::is_dart) && test.stage == Stage::Load {
            compile_errors = CompileError::all_in(&test.log.errors.join("\n"), reader);
        }
        // A runner that depends on the project is built from it, and fails with it.
        if ending == SuiteEnding::NotStarted {
            compile_errors.retain(|error| error.location.is_some());
        }
        let says = |fragment| exception.message.contains(fragment);
        let is_open = test.status == Status::Unfinished || test.stage == Stage::Load;
        let caught_by = exception.caught_by.as_deref();
        let symptom = match ending {
            _ if !compile_errors.is_empty() => Symptom::CompileError,
            SuiteEnding::NotStarted => Symptom::NotStarted,
            SuiteEnding::Hung if is_open => Symptom::Timeout,
            _ if says("Test timed out after") => Symptom::Timeout,
            _ if test.status == Status::Unfinished || says("Shell subprocess") => {
                Symptom::EarlyExit
            }
            _ if exception.is_assertion() => Symptom::Assertion,
            _ if caught_by.is_some_and(|by| by != "FLUTTER TEST FRAMEWORK") => {
                Symptom::WidgetException
            }
            _ => Symptom::Exception,
        };
        let declared_at = match &test.declared_at {
            Some(reported) => reader
                .declaration(reported, &test.name)
                .or_else(|| Some(reported.clone())),
            None => reader.test_named(&test.name).filter(|_| test.is_real()),
        };
        Self {
            test: TestId {
                suite: reader.suite.clone(),
                name: test.name.clone(),
            },
            stage: test.stage,
            declared_at,
            symptom,
            exception,
            later: exceptions.collect(),
            compile_errors,
            printed_frames: reader.frames(&test.log.printed),
            printed: test.log.printed.clone(),
        }
    }

    /// The most telling place in the project.
    pub fn location(&self) -> Option<&Location> {
        let compiled = self.compile_errors.iter().flat_map(|error| &error.location);
        let printed = self.printed_frames.iter().flat_map(|frame| &frame.location);
        let thrown = compiled.chain(self.exception.locations());
        thrown.chain(printed).chain(&self.declared_at).next()
    }

    pub fn missed_goal(&self) -> Option<MissedGoal> {
        MissedGoal::reported_by(&self.exception)
    }

    pub fn signature(&self, code: &Codebase) -> Signature {
        static VARYING: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"#[0-9a-f]{5}\b|\d+").unwrap());
        let line_at = |at: &Location| {
            let text = code
                .source(&at.path)
                .and_then(|file| file.line_text(at.line));
            (at.path.clone(), text.unwrap_or_default().trim().to_owned())
        };
        let (exception, mut place) = (&self.exception, self.location());
        let words = match self.symptom {
            Symptom::CompileError => self.compile_errors[0].message.clone(),
            // A helper such as `expectText` fails for as many reasons as it has callers.
            Symptom::Assertion => {
                let stack = exception.stack_locations();
                let caller = stack.filter(|at| at.path == self.test.suite).last();
                caller.map(|at| line_at(at).1).unwrap_or_default()
            }
            Symptom::Timeout | Symptom::EarlyExit => String::new(),
            // Where the test called from does not matter, so fifty tests that pump one broken widget share a cause.
            _ => {
                let has_bare_message = self.symptom == Symptom::Exception;
                place = exception
                    .place_in_app(code)
                    .or(place.filter(|_| has_bare_message));
                VARYING.replace_all(&exception.headline(), "").into_owned()
            }
        };
        Signature {
            symptom: self.symptom,
            words,
            place: place.map(line_at),
        }
    }
}

/// Flutter ends a failed widget test with errors that only point at the boxes before them.
fn only_sums_up(exception: &Exception) -> bool {
    let starts = |start| exception.message.starts_with(start);
    starts("Test failed. See exception logs above.") || starts("Multiple exceptions (")
}
