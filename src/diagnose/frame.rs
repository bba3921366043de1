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
pub(super) struct LogReader<'a> {
    pub code: &'a Codebase,
    pub suite: &'a RelPath,
}

impl LogReader<'_> {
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
        let part = |name| parts.name(name).map_or("", |part| part.as_str());
        let (library, column) = (part("library"), part("column").parse().unwrap_or(1));
        let line = part("line").parse().ok();
        let location = line.and_then(|line| self.locate(library, line, column));
        Some(Frame {
            member: part("member").to_owned(),
            location: location.filter(|at| !self.code.is_goal_support(&at.path)),
            library: library.to_owned(),
        })
    }

    /// For runners that do not say where a test is declared.
    pub fn test_named(self, name: &str) -> Option<Location> {
        let mut blocks = self.code.source(self.suite)?.root()?.test_blocks();
        let test = blocks.find(|block| block.full_name().as_deref() == Some(name))?;
        Some(test.call.node().location())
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
            let given = call.argument_for(parameter.name, &function.parameters());
            let is_own = |given: String| name == given || name.ends_with(&format!(" {given}"));
            let called = || self.code.declaration_of(call.name_node()?)?.function();
            given.and_then(Node::string_value).is_some_and(is_own) && called() == Some(function)
        };
        let call = source.calls().filter(is_its_call).exactly_one().ok()?;
        Some(call.node().location())
    }

    pub fn frames(self, text: &str) -> Vec<Frame> {
        text.lines().filter_map(|line| self.frame(line)).collect()
    }
}
