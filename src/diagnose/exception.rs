//! One error of a test: a plain message with its stack, or one of Flutter's boxes.

use std::{borrow::Cow, sync::LazyLock};

use itertools::Itertools;
use regex::Regex;

use super::frame::{Frame, LogReader};
use crate::{path::Location, project::Codebase, semantic::names_assertion};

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
    pub(super) fn parse(text: &str, reader: LogReader<'_>) -> Self {
        static BOX: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?s)EXCEPTION CAUGHT BY (?<by>.*?) ╞[^\n]*\n(?<body>.*?)(?:\n═{20,}\s*)?$")
                .unwrap()
        });
        static WIDGET: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"error-causing widget was:\s+\S[^:]*:(?<library>.+?\.dart):(?<line>\d+):(?<column>\d+)")
                .unwrap()
        });
        const AFTER_MESSAGE: [&str; 4] = [
            "The stack trace of the exception:",
            "The relevant error-causing widget was:",
            "When the exception was thrown, this was",
            "The test description was:",
        ];

        let boxed = BOX.captures(text);
        let part = |name| Some(boxed.as_ref()?.name(name)?.as_str());
        let (preamble, body) = part("body").map_or(("", text), split_preamble);
        let body = &*unwrapped(body);
        let is_message = |line: &&str| {
            !AFTER_MESSAGE.iter().any(|start| line.starts_with(start))
                && reader.frame(line).is_none()
        };
        let widget = WIDGET.captures(body).and_then(|at| {
            let (line, column) = (at["line"].parse().ok()?, at["column"].parse().ok()?);
            reader.locate(&at["library"], line, column)
        });
        let mut message = without_excerpt(body).lines().take_while(is_message);
        let quoted = body.lines().filter_map(quoted_frame);
        Self {
            caught_by: part("by").map(str::to_owned),
            preamble: preamble.split_whitespace().join(" "),
            message: message.join("\n").trim().to_owned(),
            frames: reader.frames(body),
            quoted_frames: quoted.filter_map(|line| reader.frame(line)).collect(),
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
        let paragraph = self.message.split("\n\n").next().unwrap_or_default();
        let paragraph = paragraph.split_whitespace().join(" ");
        let stop = paragraph.find(". ").filter(|_| !self.is_assertion());
        let end = stop.map_or(paragraph.len(), |stop| stop + 1);
        match paragraph[..end].char_indices().nth(MAX_CHARACTERS) {
            Some((cut, _)) => format!("{}…", &paragraph[..cut]),
            None => paragraph[..end].to_owned(),
        }
    }

    /// What a failed `expect` printed as expected and as actual, and its lines after those.
    pub fn compared(&self) -> Option<(&str, &str, &str)> {
        let (expected, rest) = self
            .message
            .strip_prefix("Expected: ")?
            .split_once("\n  Actual: ")?;
        let end = ["\n   Which: ", "\n\n"]
            .iter()
            .filter_map(|mark| rest.find(mark))
            .min();
        let (actual, remarks) = rest.split_at(end.unwrap_or(rest.len()));
        Some((expected.trim(), actual.trim(), remarks))
    }

    pub fn is_assertion(&self) -> bool {
        let starts = [
            "Expected: ",
            "AssertionError",
            "Error: expect(",
            "expect(",
            "assert.",
        ];
        // The project's own `expectRow` may throw for any reason.
        let is_check = |top: &Frame| top.location.is_none() && names_assertion(&top.member);
        self.preamble.contains("TestFailure")
            || starts.iter().any(|start| self.message.starts_with(start))
            || self.frames.first().is_some_and(is_check)
    }

    /// The places in the project that the stack passes through, innermost first.
    pub fn stack_locations(&self) -> impl Iterator<Item = &Location> {
        self.frames.iter().flat_map(|frame| &frame.location)
    }

    /// The stack's places and the widget's. While building, the stack often has only the test's `pump`.
    pub fn locations(&self) -> impl Iterator<Item = &Location> {
        let mut top = self.frames.iter().take(6);
        let is_on_top = top.any(|frame| frame.location.is_some());
        let before = self.widget.iter().filter(move |_| !is_on_top);
        let after = self.widget.iter().filter(move |_| is_on_top);
        before.chain(self.stack_locations()).chain(after)
    }

    /// The first of [`Self::locations`] outside test code.
    pub fn place_in_app(&self, code: &Codebase) -> Option<&Location> {
        self.locations().find(|at| !code.is_test_code(&at.path))
    }
}

/// `message` with the class of its error, which Flutter names only in the preamble of its `report`.
/// A fake's `UnimplementedError` says no more than "onChange".
pub fn with_class(report: &str, message: &str) -> String {
    static CLASS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"The following _?(?<class>\w*(?:Error|Exception)) was thrown").unwrap()
    });
    match CLASS.captures(report) {
        Some(found)
            if !message.contains(&found["class"]) && &found["class"] != "ProviderException" =>
        {
            format!("{}: {message}", &found["class"])
        }
        _ => message.to_owned(),
    }
}

/// Flutter wraps "The following … was thrown building Widget(label: …):", so an inner colon can end a line too.
fn split_preamble(report: &str) -> (&str, &str) {
    let paragraph = report
        .split_inclusive("\n\n")
        .next()
        .filter(|first| first.starts_with("The following "));
    let mut ends = paragraph
        .unwrap_or_default()
        .match_indices(":\n")
        .map(|(at, _)| at + ":\n".len());
    let is_closed =
        |end: &usize| report[..*end].matches('(').count() <= report[..*end].matches(')').count();
    report.split_at(ends.clone().find(is_closed).or(ends.next()).unwrap_or(0))
}

/// Riverpod 3 puts the same words before whatever a provider threw.
fn unwrapped(error: &str) -> Cow<'_, str> {
    static WRAPPER: LazyLock<Regex> = LazyLock::new(|| {
        let wrapper = "^(?:ProviderException: )?Tried to use a provider that is in error state[.] \
                        A provider threw the following exception: ";
        Regex::new(&wrapper.replace(' ', r"\s+")).unwrap()
    });
    WRAPPER.replace(error, "")
}

fn quoted_frame(line: &str) -> Option<&str> {
    let quoted = line.strip_prefix("          ")?.trim_start();
    Some(quoted.trim_start_matches("stack "))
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
    fn a_preamble_ends_outside_the_widgets_description() {
        for preamble in [
            "The following Error was thrown running a test:\n",
            "The following Error was thrown building Style(label:\n(a).merge(b), overflow:\nclip):\n",
            "The following Error was thrown building Text(\":(\"):\n",
            "",
        ] {
            let report = format!("{preamble}No provider\n\nTry this:\nmore");
            assert_eq!(split_preamble(&report).0, preamble);
        }
    }

    #[test]
    fn riverpods_wrapper_gives_way_to_what_was_thrown() {
        let (code, suite) = (crate::testing::codebase(&[]), crate::testing::path("a"));
        let reader = LogReader {
            code: &code,
            suite: &suite,
        };
        let error = "ProviderException: Tried to use a provider that is in error state.\n\n\
                     A provider threw the following exception:\nBad state: No host\n\n\
                     The stack trace of the exception:\n#0      host (package:app/a.dart:1:2)";
        assert_eq!(
            Exception::parse(error, reader).message,
            "Bad state: No host"
        );
    }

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
