//! The generated files as they stand between one stage and the next.

use std::{collections::BTreeMap, ops::Range, sync::LazyLock};

use itertools::Itertools;
use regex::Regex;

use crate::{
    patch::{Change, Edit, Patch, line_ending, splice},
    path::RelPath,
    project::Codebase,
    repair::edit::import::add_directive,
    semantic::{Symbol, marks},
    syntax::{DirectiveKind, Source, TestBlock, TestBlockKind},
    wiring::Import,
};

/// Each text has `\n` line endings, whatever its file has on disk.
#[derive(Clone)]
pub struct Files<'a> {
    pub original: &'a Codebase,
    pub texts: BTreeMap<RelPath, String>,
}

impl<'a> Files<'a> {
    pub fn new(original: &'a Codebase) -> Self {
        Self {
            original,
            texts: BTreeMap::new(),
        }
    }

    /// Starts from the file on disk, or from `template` if there is none.
    pub fn open(&mut self, path: &RelPath, template: impl FnOnce() -> String) {
        let text = self
            .original
            .text(path)
            .map_or_else(template, |text| text.replace("\r\n", "\n"));
        self.texts.insert(path.clone(), text);
    }

    pub fn source(&self, path: &RelPath) -> Source {
        Source::new(
            path.clone(),
            self.texts.get(path).map_or("", String::as_str),
        )
    }

    pub fn edit(&mut self, path: &RelPath, edits: impl IntoIterator<Item = Edit>) {
        if let Some(text) = self.texts.get_mut(path)
            && let Ok(edited) = splice(text, edits)
        {
            *text = edited;
        }
    }

    pub fn region(&self, path: &RelPath) -> Range<usize> {
        self.texts
            .get(path)
            .and_then(|text| marks::region(text))
            .unwrap_or_default()
    }

    pub fn patch(&self) -> Patch {
        let change = |(path, text): (&RelPath, &String)| {
            let before = self.original.text(path);
            let after = text.replace('\n', line_ending(before.as_deref().unwrap_or_default()));
            (
                path.clone(),
                Change {
                    before,
                    after: Some(after.into()),
                },
            )
        };
        self.texts.iter().map(change).collect()
    }

    pub fn code(&self) -> Codebase {
        self.original.with(&self.patch())
    }

    /// Takes over what `patch` makes of these files.
    pub fn absorb(&mut self, patch: &Patch) {
        for (path, change) in patch.changes() {
            self.texts.extend(
                change
                    .after
                    .as_ref()
                    .map(|text| (path.clone(), text.replace("\r\n", "\n"))),
            );
        }
    }

    /// Adds the imports of those names that the file spells. The project's own names win over a library's.
    pub fn import(&mut self, path: &RelPath, imports: &[(Import, String)]) {
        let file = self.source(path);
        let used = imports
            .iter()
            .filter(|(_, name)| name.is_empty() || file.mentions(name))
            .collect_vec();
        let own = used
            .iter()
            .filter(|(import, _)| matches!(import, Import::File(_)))
            .map(|(_, name)| name)
            .unique();
        for import in used
            .iter()
            .map(|(import, _)| import)
            .unique_by(|it| format!("{it:?}"))
        {
            let (uri, hidden) = match import {
                Import::File(other) => (
                    self.original
                        .package_uri(other)
                        .unwrap_or_else(|| other.relative_to(&path.parent())),
                    String::new(),
                ),
                Import::Uri(uri) => {
                    let mut clashes = own
                        .clone()
                        .filter(|it| self.original.export(path, uri, Symbol::Name(it)).is_some());
                    (uri.clone(), clashes.join(", "))
                }
            };
            let file = self.source(path);
            if !file
                .directives()
                .iter()
                .any(|it| it.uri == uri && it.prefix.is_none() && it.shown.is_empty())
            {
                let clause = if hidden.is_empty() {
                    hidden
                } else {
                    format!(" hide {hidden}")
                };
                self.edit(
                    path,
                    add_directive(&file, DirectiveKind::Import, &uri, &clause),
                );
            }
        }
    }

    /// Removes the generated tests that `keep` refuses, and the groups that this leaves empty.
    pub fn retain_tests(&mut self, path: &RelPath, mut keep: impl FnMut(TestBlock<'_>) -> bool) {
        let file = self.source(path);
        let removals = tests_in(&file)
            .into_iter()
            .filter(|it| !keep(*it))
            .map(|it| Edit::delete(lines_of(it)));
        self.edit(path, removals.collect_vec());
        self.tidy(path);
    }

    pub fn tidy(&mut self, path: &RelPath) {
        static EMPTY_GROUP: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?m)^ *group\(.*, \(\) \{\s*\}\);\n").unwrap());
        static GAPS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\n{3,}").unwrap());
        let region = self.region(path);
        let Some(text) = self.texts.get_mut(path) else {
            return;
        };
        let inside = EMPTY_GROUP.replace_all(&text[region.clone()], "");
        let inside = GAPS
            .replace_all(inside.trim_matches('\n'), "\n\n")
            .replace("\n\n  });", "\n  });");
        text.replace_range(
            region,
            &if inside.is_empty() {
                inside
            } else {
                inside + "\n"
            },
        );
    }
}

/// The tests in a file's region.
pub fn tests_in(file: &Source) -> Vec<TestBlock<'_>> {
    let region = marks::region(file.text()).unwrap_or_default();
    let blocks = file.root().into_iter().flat_map(|root| root.test_blocks());
    blocks
        .filter(|it| {
            it.kind == TestBlockKind::Test && region.contains(&it.call.node().range().start)
        })
        .collect()
}

/// The whole lines of a test.
pub fn lines_of(test: TestBlock<'_>) -> Range<usize> {
    let (text, range) = (test.call.node().source().text(), test.call.node().range());
    let end = text[range.end..]
        .find('\n')
        .map_or(text.len(), |offset| range.end + offset + 1);
    text[..range.start].rfind('\n').map_or(0, |end| end + 1)..end
}
