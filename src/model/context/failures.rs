//! Failures in a few lines each: the message and the project's frames, without the framework's noise.

use itertools::Itertools;

use crate::{
    diagnose::{CompileError, Failure, Symptom},
    model::{
        message::{fenced, shortened},
        view::{View, masked},
    },
    path::Location,
};

const MAX_DESCRIBED: usize = 4;
const MAX_FRAMES: usize = 6;
const MAX_COMPILE_ERRORS: usize = 6;
const MAX_MESSAGE_BYTES: usize = 1200;
const MAX_PRINTED_BYTES: usize = 400;
const MAX_LINE_BYTES: usize = 200;

/// Whether the lines that failures name can be quoted from the view. After a patch they have moved.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Run {
    Unpatched,
    Patched,
}

pub fn describe(view: &View, failures: &[&Failure], run: Run, limit: usize) -> String {
    let reporter = Reporter { view, run };
    let described = failures
        .iter()
        .take(MAX_DESCRIBED)
        .map(|failure| reporter.failure(failure));
    let mut text = described.unique().join("\n");
    if let Some(others) = failures
        .get(MAX_DESCRIBED..)
        .filter(|others| !others.is_empty())
    {
        let names = others
            .iter()
            .take(MAX_DESCRIBED)
            .map(|it| shortened(&it.test.name, MAX_LINE_BYTES))
            .join("; ");
        text += &format!("\n{} more fail, such as: {names}", others.len());
    }
    fenced("", &shortened(&text, limit))
}

pub fn describe_compile_errors(view: &View, errors: &[CompileError], limit: usize) -> String {
    fenced(
        "",
        &shortened(
            &Reporter {
                view,
                run: Run::Patched,
            }
            .compile_errors(errors),
            limit,
        ),
    )
}

struct Reporter<'a> {
    view: &'a View,
    run: Run,
}

impl Reporter<'_> {
    fn failure(&self, failure: &Failure) -> String {
        if failure.symptom == Symptom::CompileError {
            return self.compile_errors(&failure.compile_errors);
        }
        let exception = &failure.exception;
        let places = exception.locations().chain(
            failure
                .printed_frames
                .iter()
                .filter_map(|it| it.location.as_ref()),
        );
        let places = places.unique_by(|at| (&at.path, at.line)).collect_vec();
        let printed = failure.printed.trim();

        let mut lines = vec![format!("FAILED {}", failure.test)];
        lines.extend(match failure.symptom {
            Symptom::Timeout => Some("It did not finish in time.".to_owned()),
            Symptom::EarlyExit => Some("The process ended before the test did.".to_owned()),
            Symptom::WidgetException => Some(exception.preamble.clone()),
            _ => None,
        });
        lines.push(shortened(&exception.message, MAX_MESSAGE_BYTES));
        lines.extend(
            places
                .iter()
                .take(MAX_FRAMES)
                .map(|at| format!("  at {}", self.place(at))),
        );
        let later = failure
            .later
            .iter()
            .map(|later| shortened(&later.message, MAX_LINE_BYTES));
        lines.extend(
            later
                .unique()
                .take(2)
                .map(|message| format!("Then: {}", message.split_whitespace().join(" "))),
        );
        lines.extend(
            (!printed.is_empty())
                .then(|| format!("Printed: {}", shortened(printed, MAX_PRINTED_BYTES))),
        );
        lines.into_iter().filter(|line| !line.is_empty()).join("\n") + "\n"
    }

    fn compile_errors(&self, errors: &[CompileError]) -> String {
        let line = |error: &CompileError| {
            let place = error
                .location
                .as_ref()
                .map_or_else(|| error.file.clone(), |at| self.place(at));
            // The details quote the line as the compiler saw it, which is the patched one.
            let is_open = error
                .location
                .as_ref()
                .is_some_and(|at| self.view.source(&at.path).is_ok());
            let quoted = error
                .details
                .lines()
                .rev()
                .nth(1)
                .filter(|_| self.run == Run::Patched && is_open);
            let quoted = quoted
                .map(|code| format!(": {}", shortened(code.trim(), MAX_LINE_BYTES)))
                .unwrap_or_default();
            format!(
                "Compile error: {}\n  at {place}{quoted}\n",
                shortened(&error.message, 2 * MAX_LINE_BYTES)
            )
        };
        errors
            .iter()
            .unique_by(|error| &error.message)
            .take(MAX_COMPILE_ERRORS)
            .map(line)
            .join("")
    }

    fn place(&self, at: &Location) -> String {
        let source = self
            .view
            .source(&at.path)
            .ok()
            .filter(|_| self.run == Run::Unpatched);
        let line = source.and_then(|source| {
            Some(
                masked(source.text())
                    .lines()
                    .nth(at.line.checked_sub(1)?)?
                    .to_owned(),
            )
        });
        let quoted = line.map(|line| format!(": {}", shortened(line.trim(), MAX_LINE_BYTES)));
        format!("{}:{}{}", at.path, at.line, quoted.unwrap_or_default())
    }
}
