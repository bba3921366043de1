//! From results to causes. One cause stands for every test that fails for the same reason.

mod compile_error;
mod exception;
pub mod explain;
mod failure;
mod frame;
mod goal;
mod problem;
mod relocate;

use std::{collections::BTreeSet, sync::LazyLock};

use indexmap::IndexMap;
use itertools::Itertools;
use regex::Regex;

pub use compile_error::CompileError;
pub use exception::{Exception, with_class};
pub use failure::{Failure, Symptom, TestId};
pub use frame::Frame;
pub use problem::Problem;
pub use relocate::relocate;

use crate::{
    path::{Location, RelPath},
    project::Codebase,
    runner::SuiteResult,
};

#[derive(Clone, Debug)]
pub struct Cause {
    pub symptom: Symptom,
    /// Never empty. The first one speaks for the cause.
    pub failures: Vec<Failure>,
}

/// What failures of one cause have in common, apart from line numbers that a patch may shift.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    symptom: Symptom,
    words: String,
    /// The file and the text of the line.
    place: Option<(RelPath, String)>,
}

/// Groups failures by their first exception: a failed build also makes every later finder fail.
pub fn causes<'a>(
    code: &Codebase,
    results: impl IntoIterator<Item = (&'a RelPath, &'a SuiteResult)>,
) -> Vec<Cause> {
    let mut causes: IndexMap<Signature, Cause> = IndexMap::new();
    for failure in results
        .into_iter()
        .flat_map(|(suite, result)| Failure::all_in(code, suite, result))
    {
        let cause = causes.entry(failure.signature(code)).or_insert(Cause {
            symptom: failure.symptom,
            failures: Vec::new(),
        });
        cause.failures.push(failure);
    }
    causes.into_values().collect()
}

impl Cause {
    pub fn first(&self) -> &Failure {
        &self.failures[0]
    }

    pub fn exception(&self) -> &Exception {
        &self.first().exception
    }

    /// Whether the first exception holds `fragment`, however Flutter wrapped it.
    pub fn says(&self, fragment: &str) -> bool {
        let says_it = self.exception().flat_message().contains(fragment);
        if !says_it {
            tracing::trace!("the error does not say {fragment:?}");
        }
        says_it
    }

    pub fn location(&self) -> Option<&Location> {
        self.first().location()
    }

    pub fn suites(&self) -> BTreeSet<&RelPath> {
        self.failures
            .iter()
            .map(|failure| &failure.test.suite)
            .collect()
    }

    /// The cause without the failures of `tests`, if any other is left.
    pub fn without(mut self, tests: &BTreeSet<TestId>) -> Option<Self> {
        self.failures
            .retain(|failure| !tests.contains(&failure.test));
        (!self.failures.is_empty()).then_some(self)
    }

    /// The compile errors of all its suites, each once.
    pub fn compile_errors(&self) -> impl Iterator<Item = &CompileError> {
        self.failures
            .iter()
            .flat_map(|failure| &failure.compile_errors)
            .unique()
    }
}

impl Failure {
    pub fn signature(&self, code: &Codebase) -> Signature {
        static VARYING: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"#[0-9a-f]{5}\b|\d+").unwrap());
        let line_at = |location: &Location| {
            let text = code
                .source(&location.path)
                .and_then(|source| source.line_text(location.line));
            (
                location.path.clone(),
                text.unwrap_or_default().trim().to_owned(),
            )
        };
        let (words, place) = match self.symptom {
            Symptom::CompileError => (self.compile_errors[0].message.clone(), self.location()),
            // A helper such as `expectText` fails for as many reasons as it has callers.
            Symptom::Assertion => {
                let caller = self
                    .exception
                    .stack_locations()
                    .filter(|at| at.path == self.test.suite)
                    .last();
                (
                    caller.map(|at| line_at(at).1).unwrap_or_default(),
                    self.location(),
                )
            }
            Symptom::Timeout | Symptom::EarlyExit => (String::new(), self.location()),
            // Where the test called from does not matter, so fifty tests that pump one broken widget share a cause.
            _ => {
                let in_app = self
                    .exception
                    .locations()
                    .find(|location| !code.is_test_code(&location.path));
                let has_bare_message = self.symptom == Symptom::Exception;
                (
                    VARYING
                        .replace_all(&self.exception.headline(), "")
                        .into_owned(),
                    in_app.or(self.location().filter(|_| has_bare_message)),
                )
            }
        };
        Signature {
            symptom: self.symptom,
            words,
            place: place.map(line_at),
        }
    }
}

#[cfg(test)]
mod tests;
