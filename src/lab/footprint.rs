//! A rough map of what a patch touches and what a test uses.
//!
//! It decides which patches may share a trial and which may have made another needless. No proof rests on it.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::{
    diagnose::Cause,
    patch::{Patch, hunks},
    path::RelPath,
    project::Codebase,
    syntax::{Declaration, Kind, Node, Source, TestBlockKind},
};

const REFERENCE_DEPTH: usize = 6;
/// A cause with more failures than this uses much the same code in the rest.
const FAILURES_FOLLOWED: usize = 20;

#[derive(Clone, Debug, Default)]
pub struct Footprint(BTreeSet<(RelPath, Part)>);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    /// Known by the text of its description.
    Test(String),
    /// A top-level declaration with all its members. For `main`, all but the tests in it.
    Declaration(String),
}

impl Footprint {
    pub fn of_patch(patch: &Patch) -> Self {
        let mut parts = BTreeSet::new();
        for (path, change) in patch.changes() {
            let [before, after] = [&change.before, &change.after]
                .map(|text| Source::new(path.clone(), text.clone().unwrap_or_default()));
            for hunk in hunks(before.text(), after.text()) {
                let lines = hunk
                    .before
                    .map(|line| (&before, line))
                    .chain(hunk.after.map(|line| (&after, line)));
                parts.extend(
                    lines.filter_map(|(source, line)| part_of(first_node_on(source, line + 1)?)),
                );
            }
        }
        Self(parts)
    }

    pub fn of_causes(code: &Codebase, causes: &[Cause]) -> Self {
        let mut parts = BTreeSet::new();
        for cause in causes {
            parts.extend(cause.failures.iter().map(|failure| {
                (
                    failure.test.suite.clone(),
                    Part::Declaration("main".to_owned()),
                )
            }));
            let starts = cause.failures.iter().filter_map(|failure| {
                let at = failure.declared_at.as_ref()?;
                code.source(&at.path)?.node_at(at)
            });
            parts.extend(
                starts
                    .chain(reached(code, cause).into_iter().map(Declaration::node))
                    .filter_map(part_of),
            );
        }
        Self(parts)
    }

    #[must_use]
    pub fn union(&self, other: &Self) -> Self {
        Self(&self.0 | &other.0)
    }

    pub fn meets(&self, other: &Self) -> bool {
        !self.0.is_disjoint(&other.0)
    }

    /// Whether it holds all of the app's code that `other` does, and that is some.
    pub fn covers_in_app(&self, code: &Codebase, other: &Self) -> bool {
        let mut in_app = other
            .0
            .iter()
            .filter(|(path, _)| !code.lies_among_tests(path))
            .peekable();
        in_app.peek().is_some() && in_app.all(|part| self.0.contains(part))
    }

    pub fn files(&self) -> impl Iterator<Item = &RelPath> {
        self.0.iter().map(|(path, _)| path).dedup()
    }

    pub fn declarations(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|(_, part)| match part {
            Part::Declaration(name) => Some(name.as_str()),
            Part::Test(_) => None,
        })
    }
}

/// The failing tests of a cause, with their set-up.
pub fn test_nodes<'a>(code: &'a Codebase, cause: &Cause) -> Vec<Node<'a>> {
    let places = cause
        .failures
        .iter()
        .take(FAILURES_FOLLOWED)
        .filter_map(|failure| failure.declared_at.as_ref());
    places.flat_map(|at| code.test_nodes(at)).collect()
}

/// The declarations that the failing tests of a cause lead to.
pub fn reached<'a>(code: &'a Codebase, cause: &Cause) -> Vec<Declaration<'a>> {
    code.reach(test_nodes(code, cause), REFERENCE_DEPTH)
        .into_iter()
        .map(|reached| reached.declaration)
        .collect()
}

fn first_node_on(source: &Source, line: usize) -> Option<Node<'_>> {
    let range = source.line_range(line)?;
    let start = range.start + source.indent_at(range.start).len();
    source.root()?.covering(start..start + 1)
}

fn part_of(node: Node<'_>) -> Option<(RelPath, Part)> {
    let test = node
        .enclosing_test_blocks()
        .find(|block| block.kind == TestBlockKind::Test);
    let part = match test {
        Some(test) => Part::Test(test.call.positional(0)?.text().to_owned()),
        None => {
            let top = node
                .ancestors()
                .find(|outer| outer.parent().is_some_and(|parent| parent.is(Kind::File)))?;
            Part::Declaration(top.declared().first()?.name().to_owned())
        }
    };
    Some((node.source().path().clone(), part))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{patch::Edit, testing::dart};

    #[test]
    fn edits_in_different_tests_do_not_meet() {
        let source = dart(
            "import 'a.dart';\nvoid main() {\n  test('a', () {\n    one();\n    two();\n  });\n  test('b', () {\n    three();\n  });\n}\n",
        );
        let at = |word| {
            Footprint::of_patch(
                &Patch::editing(
                    &source,
                    [Edit::insert(source.text().find(word).unwrap(), "x")],
                )
                .unwrap(),
            )
        };
        assert!(at("one").meets(&at("two")));
        assert!(!at("one").meets(&at("three")) && !at("a.dart").meets(&at("a.dart")));
    }
}
