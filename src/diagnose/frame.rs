//! Stack frames, in the forms of the Dart VM, package:stack_trace and V8.

use std::sync::LazyLock;

use itertools::Itertools;
use percent_encoding::percent_decode_str;
use regex::Regex;

use crate::{
    path::{Location, RelPath},
    project::Codebase,
    semantic::Target,
    syntax::{Binding, Call, Node},
};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    /// Such as `_CartState.build` or `main.<fn>`.
    pub member: String,
    /// As printed: a URI, or a path from the package.
    pub library: String,
    /// Set if the frame is in the project.
    pub location: Option<Location>,
}

/// Finds the project files behind the names in one suite's log.
#[derive(Clone, Copy)]
pub(super) struct Locator<'a> {
    pub code: &'a Codebase,
    pub suite: &'a RelPath,
}

impl Locator<'_> {
    pub fn locate(self, library: &str, line: usize, column: usize) -> Option<Location> {
        let package = self.code.package_of(self.suite)?;
        let spellings = [
            library.replace('\\', "/"),
            percent_decode_str(library).decode_utf8_lossy().into_owned(),
        ];
        let path = match self.code.resolve(self.suite, library) {
            Target::File(path) if library.starts_with("package:") => Some(path),
            _ => spellings
                .iter()
                .filter_map(|spelling| package.folder.join(spelling).ok())
                .find(|path| self.code.exists(path)),
        };
        Some(Location {
            path: path.filter(|path| self.code.exists(path))?,
            line,
            column,
        })
    }

    pub fn frame(self, line: &str) -> Option<Frame> {
        static FORMS: LazyLock<[Regex; 6]> = LazyLock::new(|| {
            [
                r"^#\d+\s+(?<member>.+?) \((?<library>.+?)(?::(?<line>\d+))?(?::(?<column>\d+))?\)$",
                r"^(?<library>(?:dart|package):\S+|\S.*?\.dart)(?: (?<line>\d+)(?::(?<column>\d+))?)? {2,}(?<member>\S.*)$",
                r"^\s+at (?<member>.+?) \((?<library>.+?):(?<line>\d+):(?<column>\d+)\)",
                r"^\s+at (?:async )?(?<library>.+?):(?<line>\d+):(?<column>\d+)",
                // Vitest's own form, and the line that heads Node's report of an uncaught error.
                r"^\s*❯ (?:(?<member>\S+) )?(?<library>.+?):(?<line>\d+):(?<column>\d+)$",
                r"^(?<library>[^\s:][^:]*\.[cm]?[jt]sx?):(?<line>\d+)$",
            ]
            .map(|form| Regex::new(form).unwrap())
        });
        let parts = FORMS.iter().find_map(|form| form.captures(line))?;
        let number = |name| {
            parts
                .name(name)
                .and_then(|digits| digits.as_str().parse().ok())
        };
        Some(Frame {
            member: parts
                .name("member")
                .map_or("", |member| member.as_str())
                .to_owned(),
            location: number("line")
                .and_then(|line| {
                    self.locate(&parts["library"], line, number("column").unwrap_or(1))
                })
                .filter(|location| !self.code.is_goal_support(&location.path)),
            library: parts["library"].to_owned(),
        })
    }

    /// For runners that do not say where a test is declared.
    pub fn test_named(self, name: &str) -> Option<Location> {
        let mut blocks = self.code.source(self.suite)?.root()?.test_blocks();
        Some(
            blocks
                .find(|block| block.full_name().as_deref() == Some(name))?
                .call
                .node()
                .location(),
        )
    }

    /// The runner places a test where the suite calls `test`, which may be in a function that declares many.
    /// This gives the call of that function.
    pub fn declaration(self, reported: &Location, name: &str) -> Option<Location> {
        let source = self.code.source(&reported.path)?;
        let test = source.node_at(reported)?.enclosing_test_blocks().next()?;
        let Binding::Parameter(parameter, function) = test.call.positional(0)?.binding()? else {
            return None;
        };
        let is_its_call = |call: &Call<'_>| {
            let called = call.name_node().and_then(Node::binding);
            let given = call
                .argument_for(parameter.name, &function.parameters())
                .and_then(Node::string_value);
            matches!(called, Some(Binding::Declared(it)) if it.function() == Some(function))
                && given.is_some_and(|it| name == it || name.ends_with(&format!(" {it}")))
        };
        Some(
            source
                .root()?
                .calls()
                .filter(is_its_call)
                .exactly_one()
                .ok()?
                .node()
                .location(),
        )
    }

    pub fn frames(self, text: &str) -> Vec<Frame> {
        text.lines().filter_map(|line| self.frame(line)).collect()
    }
}
