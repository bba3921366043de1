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
    let (first, others) = failures.split_at(failures.len().min(MAX_DESCRIBED));
    let described = first.iter().map(|failure| reporter.failure(failure));
    let mut text = described.unique().join("\n");
    if !others.is_empty() {
        let name = |failure: &&Failure| shortened(&failure.test.name, MAX_LINE_BYTES);
        let names = others.iter().take(MAX_DESCRIBED).map(name).join("; ");
        text += &format!("\n{} more fail, such as: {names}", others.len());
    }
    fenced("", &shortened(&text, limit))
}

pub fn describe_compile_errors(view: &View, errors: &[CompileError], limit: usize) -> String {
    let run = Run::Patched;
    let text = Reporter { view, run }.compile_errors(errors);
    fenced("", &shortened(&text, limit))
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
        let printed = failure.printed_frames.iter().flat_map(|one| &one.location);
        let places = exception.locations().chain(printed);
        let printed = failure.printed.trim();

        let mut lines = vec![format!("FAILED {}", failure.test)];
        lines.extend(match failure.symptom {
            Symptom::Timeout => Some("It did not finish in time.".to_owned()),
            Symptom::EarlyExit => Some("The process ended before the test did.".to_owned()),
            Symptom::WidgetException => Some(exception.preamble.clone()),
            _ => None,
        });
        lines.push(shortened(&exception.message, MAX_MESSAGE_BYTES));
        for at in places.unique_by(|at| (&at.path, at.line)).take(MAX_FRAMES) {
            lines.push(format!("  at {}", self.place(at)));
        }
        let later = failure.later.iter().map(|later| &later.message);
        for message in later
            .map(|text| shortened(text, MAX_LINE_BYTES))
            .unique()
            .take(2)
        {
            lines.push(format!("Then: {}", message.split_whitespace().join(" ")));
        }
        if !printed.is_empty() {
            let printed = shortened(printed, MAX_PRINTED_BYTES);
            lines.push(format!("Printed: {printed}"));
        }
        lines.into_iter().filter(|line| !line.is_empty()).join("\n") + "\n"
    }

    fn compile_errors(&self, errors: &[CompileError]) -> String {
        let line = |error: &CompileError| {
            let at = error.location.as_ref();
            let place = at.map_or_else(|| error.file.clone(), |at| self.place(at));
            // The details quote the line as the compiler saw it, which is the patched one.
            let is_open = at.is_some_and(|at| self.view.source(&at.path).is_ok());
            let line = error.details.lines().nth_back(1);
            let line = quoted(line.filter(|_| self.run == Run::Patched && is_open));
            let message = shortened(&error.message, 2 * MAX_LINE_BYTES);
            format!("Compile error: {message}\n  at {place}{line}\n")
        };
        let distinct = errors.iter().unique_by(|error| &error.message);
        distinct.take(MAX_COMPILE_ERRORS).map(line).join("")
    }

    fn place(&self, at: &Location) -> String {
        let text = match self.view.source(&at.path) {
            Ok(source) if self.run == Run::Unpatched => masked(source.text()),
            _ => String::new(),
        };
        let line = at.line.checked_sub(1).and_then(|at| text.lines().nth(at));
        format!("{}:{}{}", at.path, at.line, quoted(line))
    }
}

fn quoted(line: Option<&str>) -> String {
    let quoted = line.map(|line| format!(": {}", shortened(line.trim(), MAX_LINE_BYTES)));
    quoted.unwrap_or_default()
}
