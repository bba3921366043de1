//! Stack frames, in the VM's form and in package:stack_trace's.

use std::sync::LazyLock;

use percent_encoding::percent_decode_str;
use regex::Regex;

use crate::{
    path::{Location, RelPath},
    project::{Codebase, Target},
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
        let spellings = [library.replace('\\', "/"), percent_decode_str(library).decode_utf8_lossy().into_owned()];
        let path = match self.code.resolve(self.suite, library) {
            Target::File(path) if library.starts_with("package:") => Some(path),
            _ => spellings
                .iter()
                .filter_map(|spelling| package.folder.join(spelling).ok())
                .find(|path| self.code.exists(path)),
        };
        Some(Location { path: path.filter(|path| self.code.exists(path))?, line, column })
    }

    pub fn frame(self, line: &str) -> Option<Frame> {
        static FORMS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
            [
                r"^#\d+\s+(?<member>.+?) \((?<library>.+?)(?::(?<line>\d+))?(?::(?<column>\d+))?\)$",
                r"^(?<library>(?:dart|package):\S+|\S.*?\.dart)(?: (?<line>\d+)(?::(?<column>\d+))?)? {2,}(?<member>\S.*)$",
            ]
            .map(|form| Regex::new(form).unwrap())
        });
        let parts = FORMS.iter().find_map(|form| form.captures(line))?;
        let number = |name| parts.name(name).and_then(|digits| digits.as_str().parse().ok());
        Some(Frame {
            member: parts["member"].to_owned(),
            location: number("line")
                .and_then(|line| self.locate(&parts["library"], line, number("column").unwrap_or(1))),
            library: parts["library"].to_owned(),
        })
    }

    pub fn frames(self, text: &str) -> Vec<Frame> {
        text.lines().filter_map(|line| self.frame(line)).collect()
    }
}
