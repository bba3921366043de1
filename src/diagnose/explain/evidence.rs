//! Facts about a cause that several explanations look at.

use super::Situation;
use crate::{
    path::Location,
    syntax::{Node, Source},
};

/// How many references away from a test its causes are looked for.
const REACH: usize = 8;

/// ` at lib/a.dart:3`, or nothing.
pub fn at(location: Option<&Location>) -> String {
    location
        .map(|location| format!(" at {location}"))
        .unwrap_or_default()
}

/// The first group of a pattern in a text. The pattern is compiled once.
macro_rules! captured {
    ($pattern:expr, $text:expr) => {{
        static PATTERN: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).unwrap());
        PATTERN
            .captures($text)
            .and_then(|groups| groups.iter().skip(1).flatten().next())
            .map(|group| group.as_str().to_owned())
            .or_else(|| {
                tracing::trace!("the error does not match {:?}", $pattern);
                None
            })
    }};
}
pub(crate) use captured;

impl<'a> Situation<'a> {
    /// The files that the first failing suite imports, at any depth.
    pub(super) fn imported_files(self) -> Vec<&'a Source> {
        let closure = self.code.closure([self.cause.first().test.suite.clone()]);
        closure
            .files
            .iter()
            .filter_map(|path| self.code.source(path))
            .collect()
    }

    /// Those of them that are not test code.
    pub(super) fn app_files(self) -> Vec<&'a Source> {
        self.imported_files()
            .into_iter()
            .filter(|file| !self.code.is_test_code(file.path()))
            .collect()
    }

    /// The first failing test, then its hooks and the variables that it uses.
    pub(super) fn own_nodes(self) -> Vec<Node<'a>> {
        self.cause
            .first()
            .declared_at
            .as_ref()
            .map(|at| self.code.test_nodes(at))
            .unwrap_or_default()
    }

    /// The same, then the functions and members that they lead to, nearest first.
    pub(super) fn reached_nodes(self) -> Vec<Node<'a>> {
        let own = self.own_nodes();
        let reached = self
            .code
            .reach(own.iter().copied(), REACH)
            .into_iter()
            .map(|found| found.declaration);
        own.into_iter()
            .chain(
                reached
                    .filter(|found| !found.is_type())
                    .map(|found| found.node()),
            )
            .collect()
    }

    /// What a failed `expect` printed as expected and as actual.
    pub(super) fn expected_and_actual(self) -> Option<(&'a str, &'a str)> {
        let (expected, rest) = self
            .cause
            .exception()
            .message
            .strip_prefix("Expected: ")?
            .split_once("\n  Actual: ")?;
        Some((expected.trim(), rest.split("\n   Which: ").next()?.trim()))
    }

    /// The text for which a finder found no widget.
    pub(super) fn unfound_text(self) -> Option<String> {
        let message = self.cause.exception().flat_message();
        captured!(
            r#"(?:Found 0|zero) widgets with text (?:"(.*?)"(?::| \(| that|>|\))|containing (.*?):)"#,
            &message
        )
    }
}
