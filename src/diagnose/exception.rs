//! One error of a test: a plain message with its stack, or one of Flutter's boxes.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::frame::{Frame, Locator};
use crate::path::Location;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Exception {
    /// From a box: `WIDGETS LIBRARY`, `FLUTTER TEST FRAMEWORK` and so on.
    pub caught_by: Option<String>,
    /// From a box: "The following assertion was thrown building Cart(dirty):".
    pub preamble: String,
    /// Without the stack, and wrapped as it was printed.
    pub message: String,
    /// Innermost first.
    pub frames: Vec<Frame>,
    /// Those that a matcher quotes in its message, of an error that it did not expect.
    pub quoted_frames: Vec<Frame>,
    /// Where Flutter says that the error-causing widget was created.
    pub widget: Option<Location>,
}

impl Exception {
    pub(super) fn parse(text: &str, locator: Locator<'_>) -> Self {
        static BOX: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?s)EXCEPTION CAUGHT BY (?<by>.*?) ╞[^\n]*\n(?<preamble>The following (?:[^\n]*(?:[^:\n]|(?:dependencies|state):)\n)*[^\n]*:\n)?(?<body>.*?)(?:\n═{20,}\s*)?$").unwrap()
        });
        static WIDGET: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"error-causing widget was:\s+\S[^:]*:(?<library>.+?\.dart):(?<line>\d+):(?<column>\d+)")
                .unwrap()
        });
        const AFTER_MESSAGE: [&str; 3] = [
            "The relevant error-causing widget was:",
            "When the exception was thrown, this was",
            "The test description was:",
        ];

        let boxed = BOX.captures(text);
        let part = |name| Some(boxed.as_ref()?.name(name)?.as_str());
        let body = part("body").unwrap_or(text);
        let is_message = |line: &&str| {
            !AFTER_MESSAGE.iter().any(|start| line.starts_with(start))
                && locator.frame(line).is_none()
        };
        let widget = WIDGET.captures(body).and_then(|at| {
            locator.locate(
                &at["library"],
                at["line"].parse().ok()?,
                at["column"].parse().ok()?,
            )
        });
        Self {
            caught_by: part("by").map(str::to_owned),
            preamble: part("preamble")
                .unwrap_or_default()
                .split_whitespace()
                .join(" "),
            message: without_excerpt(body)
                .lines()
                .take_while(is_message)
                .join("\n")
                .trim()
                .to_owned(),
            frames: locator.frames(body),
            quoted_frames: body
                .lines()
                .filter_map(|line| locator.frame(quoted_frame(line)?))
                .collect(),
            widget,
        }
    }

    /// The message on one line. Flutter wraps at 100 columns, so match against this.
    pub fn flat_message(&self) -> String {
        self.message.split_whitespace().join(" ")
    }

    /// The first sentence, or what an assertion expected and found.
    pub fn headline(&self) -> String {
        const MAX_CHARACTERS: usize = 240;
        let paragraph = self
            .message
            .split("\n\n")
            .next()
            .unwrap_or_default()
            .split_whitespace()
            .join(" ");
        let end = paragraph
            .find(". ")
            .filter(|_| !self.is_assertion())
            .map_or(paragraph.len(), |stop| stop + 1);
        match paragraph[..end].char_indices().nth(MAX_CHARACTERS) {
            Some((cut, _)) => format!("{}…", &paragraph[..cut]),
            None => paragraph[..end].to_owned(),
        }
    }

    pub fn is_assertion(&self) -> bool {
        self.preamble.contains("TestFailure")
            || [
                "Expected: ",
                "AssertionError",
                "Error: expect(",
                "expect(",
                "assert.",
            ]
            .iter()
            .any(|it| self.message.starts_with(it))
            || self
                .frames
                .first()
                .is_some_and(|top| matches!(top.member.as_str(), "expect" | "expectLater" | "fail"))
    }

    /// The places in the project that the stack passes through, innermost first.
    pub fn stack_locations(&self) -> impl Iterator<Item = &Location> {
        self.frames
            .iter()
            .filter_map(|frame| frame.location.as_ref())
    }

    /// The stack's places and the widget's. While building, the stack often has only the test's `pump`.
    pub fn locations(&self) -> impl Iterator<Item = &Location> {
        let is_on_top = self
            .frames
            .iter()
            .take(6)
            .any(|frame| frame.location.is_some());
        let (before, after) = if is_on_top {
            (None, self.widget.as_ref())
        } else {
            (self.widget.as_ref(), None)
        };
        before
            .into_iter()
            .chain(self.stack_locations())
            .chain(after)
    }
}

/// `message` with the class of its error, which Flutter names only in the preamble of its `report`.
/// A fake's `UnimplementedError` says no more than "onChange".
pub fn with_class(report: &str, message: &str) -> String {
    static CLASS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"The following _?(?<class>\w*(?:Error|Exception)) was thrown").unwrap()
    });
    match CLASS
        .captures(report)
        .filter(|found| !message.contains(&found["class"]))
    {
        Some(found) => format!("{}: {message}", &found["class"]),
        None => message.to_owned(),
    }
}

fn quoted_frame(line: &str) -> Option<&str> {
    Some(
        line.strip_prefix("          ")?
            .trim_start()
            .trim_start_matches("stack "),
    )
}

/// Node puts the place and text of the line that threw before the message.
fn without_excerpt(error: &str) -> &str {
    static EXCERPT: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^\s*.*:\d+\n.*\n\s*\^+\n").unwrap());
    &error[EXCERPT.find(error).map_or(0, |excerpt| excerpt.end())..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_gets_the_class_that_only_the_preamble_names() {
        let told = |class: &str, message| {
            with_class(
                &format!("The following {class} was thrown building A:"),
                message,
            )
        };
        assert_eq!(
            told("UnimplementedError", "onChange"),
            "UnimplementedError: onChange"
        );
        assert_eq!(
            told("_Exception", "Exception: offline"),
            "Exception: offline"
        );
        assert_eq!(
            told("assertion", "No Material widget found."),
            "No Material widget found."
        );
    }
}
