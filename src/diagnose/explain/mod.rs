//! Saying what a cause is and what to do about it.

use super::{Cause, Symptom};
use crate::project::{Codebase, History};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Explanation {
    /// A stable name for scripts, such as `compile-error`.
    pub kind: &'static str,
    /// The cause and the next step, in plain words.
    pub text: String,
    /// False if no patch would be right, so that neither rules nor a model are asked.
    pub is_patchable: bool,
}

/// All that an explanation may draw on.
#[derive(Clone, Copy)]
pub struct Situation<'a> {
    pub code: &'a Codebase,
    pub history: &'a History,
    pub cause: &'a Cause,
}

pub fn explain(situation: Situation<'_>) -> Explanation {
    by_symptom(situation.cause)
}

fn by_symptom(cause: &Cause) -> Explanation {
    let at = cause.location().map(|location| format!(" at {location}")).unwrap_or_default();
    let (test, headline) = (&cause.first().test.name, cause.exception().headline());
    let (kind, is_patchable, text) = match cause.symptom {
        Symptom::CompileError => {
            let first = &cause.first().compile_errors[0].message;
            (
                "compile-error",
                true,
                format!("The code does not compile{at}: {first} No test of the suite can run until that is corrected."),
            )
        }
        Symptom::Assertion => (
            "assertion",
            true,
            format!(
                "An expectation fails{at}. {headline} Correct the code, or update the test if the new behaviour is intended."
            ),
        ),
        Symptom::WidgetException => (
            "widget-exception",
            true,
            format!(
                "Flutter caught an error{at}: {headline} Correct the widget, or give it in the test what it has in the app."
            ),
        ),
        Symptom::Exception => (
            "exception",
            true,
            format!("An error is thrown{at}: {headline} Correct the code there, or the set-up that leads to it."),
        ),
        Symptom::Timeout => (
            "hang",
            false,
            format!(
                "\"{test}\" did not finish in time. Look for an endless loop, a future that never completes, \
                 or real I/O under a widget test's fake clock, which needs `tester.runAsync`."
            ),
        ),
        Symptom::EarlyExit => (
            "early-exit",
            false,
            format!(
                "The process ended during \"{test}\", before the tests finished. Look for a call to `exit()` or a crash in the code that it runs."
            ),
        ),
        Symptom::NotStarted => (
            "not-started",
            false,
            format!("The test runner stopped before it ran any test: {}", cause.exception().flat_message()),
        ),
    };
    Explanation { kind, text, is_patchable }
}

/// Whether generated code is missing or stale.
pub fn needs_generator(situation: Situation<'_>) -> bool {
    situation
        .cause
        .compile_errors()
        .any(|error| error.message.contains("Error when reading") && error.message.contains(".g.dart"))
}
