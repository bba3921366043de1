//! What one test said, kept within a fixed size however much it prints.

use serde::{Deserialize, Serialize};

use crate::words::Names;

const FRAMEWORK_LIBRARIES: Names = Names(
    "package:flutter/ package:flutter_test/ package:test_api/ package:test_core/ \
     package:material_ui/ package:cupertino_ui/ package:stack_trace/ dart:async",
);
const MAX_ERRORS: usize = 4;
const MAX_ERROR_BYTES: usize = 24_000;
const MAX_PRINTED_BYTES: usize = 12_000;
/// Stacks in widget tests run to hundreds of frames, of which only the top ones and the user's tell anything.
const FRAMEWORK_FRAMES_KEPT: usize = 6;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Log {
    /// The first few errors in order: Flutter's exception boxes, and messages followed by their stacks.
    pub errors: Vec<String>,
    /// The end of everything else that it printed.
    pub printed: String,
}

impl Log {
    pub(super) fn print(&mut self, text: &str) {
        if text.contains("╡ EXCEPTION CAUGHT BY") {
            return self.error(text);
        }
        self.printed += &tidy(&text[..text.floor_char_boundary(MAX_ERROR_BYTES)]);
        let excess = self.printed.len().saturating_sub(MAX_PRINTED_BYTES);
        self.printed
            .drain(..self.printed.ceil_char_boundary(excess));
    }

    pub(super) fn error(&mut self, text: &str) {
        if self.errors.len() < MAX_ERRORS {
            self.errors
                .push(without_middle(tidy(text), MAX_ERROR_BYTES));
        }
    }

    pub(super) fn bytes(&self) -> usize {
        self.printed.len() + self.errors.iter().map(String::len).sum::<usize>()
    }

    /// Keeps just enough to tell which cause the failure belongs to.
    pub(super) fn shrink(&mut self) {
        let first = self.errors.drain(..).next();
        self.errors = Vec::from_iter(first.map(|first| without_middle(first, 2000)));
        self.printed = String::new();
    }
}

fn tidy(text: &str) -> String {
    let mut framework_frames = 0;
    let mut tidied = String::new();
    for line in text.lines() {
        let is_framework = FRAMEWORK_LIBRARIES.iter().any(|library| {
            line.starts_with(library)
                || (line.starts_with('#') && line.contains(&format!("({library}")))
        });
        framework_frames += usize::from(is_framework);
        let is_gap = line.starts_with("<asynchronous suspension>")
            || line.starts_with("===== asynchronous gap");
        if !(is_gap || (is_framework && framework_frames > FRAMEWORK_FRAMES_KEPT)) {
            if line.contains('\x1b') {
                tidied.extend(anstream::adapter::strip_str(line));
            } else {
                tidied += line;
            }
            tidied.push('\n');
        }
    }
    tidied
}

/// The message is at the start of an error and the stack at its end.
fn without_middle(text: String, limit: usize) -> String {
    if text.len() <= limit {
        return text;
    }
    let start = &text[..text.floor_char_boundary(limit / 2)];
    let end = &text[text.ceil_char_boundary(text.len() - limit / 2)..];
    format!("{start}\n…\n{end}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_exception_survives_a_flood_of_prints() {
        let mut log = Log::default();
        for text in [
            "é".repeat(50_000),
            "══╡ EXCEPTION CAUGHT BY X ╞══\n\x1b[31mboom\x1b[0m".to_owned(),
            "é".repeat(50_000),
        ] {
            log.print(&text);
        }
        assert_eq!(log.errors, ["══╡ EXCEPTION CAUGHT BY X ╞══\nboom\n"]);
        assert!(log.printed.len() <= MAX_PRINTED_BYTES);
    }
}
