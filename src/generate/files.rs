//! The generated files as they stand between one stage and the next.

use std::{collections::BTreeMap, ops::Range, sync::LazyLock};

use itertools::Itertools;
use regex::Regex;

use crate::{
    patch::{Change, Edit, Patch, line_ending, splice},
    path::RelPath,
    project::Codebase,
    repair::edit::import::add_directive,
    semantic::{Symbol, marks, value::Import},
    syntax::{Directive, DirectiveKind, Node, Source, TestBlock, TestBlockKind},
};

/// Each text has `\n` line endings, whatever its file has on disk.
#[derive(Clone)]
pub struct Files<'a> {
    pub original: &'a Codebase,
    pub texts: BTreeMap<RelPath, String>,
}

impl<'a> Files<'a> {
    pub fn new(original: &'a Codebase) -> Self {
        let texts = BTreeMap::new();
        Self { original, texts }
    }

    /// Starts from the file on disk, or from `template` if there is none.
    pub fn open(&mut self, path: &RelPath, template: &str) {
        let text = self.original.text(path).unwrap_or(template.into());
        self.texts.insert(path.clone(), text.replace("\r\n", "\n"));
    }

    fn text(&self, path: &RelPath) -> &str {
        self.texts.get(path).map_or("", String::as_str)
    }

    pub fn source(&self, path: &RelPath) -> Source {
        Source::new(path.clone(), self.text(path))
    }

    pub fn edit(&mut self, path: &RelPath, edits: impl IntoIterator<Item = Edit>) {
        if let Some(text) = self.texts.get_mut(path)
            && let Ok(edited) = splice(text, edits)
        {
            *text = edited;
        }
    }

    pub fn region(&self, path: &RelPath) -> Range<usize> {
        marks::region(self.text(path)).unwrap_or_default()
    }

    pub fn patch(&self) -> Patch {
        let change = |(path, text): (&RelPath, &String)| {
            let before = self.original.text(path);
            let ending = line_ending(before.as_deref().unwrap_or_default());
            let after = Some(text.replace('\n', ending).into());
            (path.clone(), Change { before, after })
        };
        self.texts.iter().map(change).collect()
    }

    pub fn code(&self) -> Codebase {
        self.original.with(&self.patch())
    }

    /// Takes over what `patch` makes of these files.
    pub fn absorb(&mut self, patch: &Patch) {
        for (path, change) in patch.changes() {
            if let Some(text) = &change.after {
                self.texts.insert(path.clone(), text.replace("\r\n", "\n"));
            }
        }
    }

    /// Adds the imports of those names that the file spells. The project's own names win over a library's.
    pub fn import<'i>(
        &mut self,
        path: &RelPath,
        all: impl IntoIterator<Item = &'i (Import, String)>,
    ) {
        let (code, file, mut used) = (self.original, self.source(path), Vec::from_iter(all));
        used.retain(|(_, name)| name.is_empty() || file.mentions(name));
        let own = used
            .iter()
            .filter(|(from, _)| matches!(from, Import::File(_)));
        let own = own.map(|(_, name)| name).unique().collect_vec();
        for (import, _) in used.iter().dedup_by(|one, next| one.0 == next.0) {
            let (uri, hidden) = match import {
                Import::File(other) => {
                    let relative = other.relative_to(&path.parent());
                    (code.package_uri(other).unwrap_or(relative), String::new())
                }
                Import::Uri(uri) => {
                    let clashes =
                        |name: &&&String| code.export(path, uri, Symbol::Name(name)).is_some();
                    (uri.clone(), own.iter().filter(clashes).join(", "))
                }
            };
            let file = self.source(path);
            let is_whole = |old: &Directive| old.prefix.is_none() && old.shown.is_empty();
            if !file.imports().any(|old| old.uri == uri && is_whole(old)) {
                let clause = if hidden.is_empty() { "" } else { " hide " }.to_owned() + &hidden;
                let edits = add_directive(&file, DirectiveKind::Import, &uri, &clause);
                self.edit(path, edits);
            }
        }
    }

    /// Removes the generated tests that `keep` refuses, and the groups that this leaves empty. Counts those left.
    pub fn retain_tests(
        &mut self,
        path: &RelPath,
        mut keep: impl FnMut(TestBlock<'_>) -> bool,
    ) -> usize {
        let (file, mut dropped, mut kept) = (self.source(path), Vec::new(), 0);
        for test in blocks_in(&file, TestBlockKind::Test) {
            if keep(test) {
                kept += 1;
            } else {
                dropped.push(test.call.node());
            }
        }
        for group in blocks_in(&file, TestBlockKind::Group) {
            let body = group.callback().and_then(|callback| callback.block());
            let mut inside = body.into_iter().flat_map(Node::children);
            if inside.all(|statement| dropped.contains(&statement.without_semicolon())) {
                dropped.retain(|test| !group.call.node().contains(*test));
                dropped.push(group.call.node());
            }
        }
        self.edit(path, dropped.into_iter().map(lines_of).map(Edit::delete));
        self.tidy(path);
        kept
    }

    /// Closes the gaps that removals have left in a file's region.
    pub fn tidy(&mut self, path: &RelPath) {
        static GAPS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\n{3,}").unwrap());
        let region = self.region(path);
        let inside = self.text(path)[region.clone()].trim_matches('\n');
        let ending = if inside.is_empty() { "" } else { "\n" };
        let inside = GAPS.replace_all(inside, "\n\n");
        let tidy = inside.replace("\n\n  });", "\n  });") + ending;
        self.edit(path, [Edit::replace(region, tidy)]);
    }
}

/// The tests or the groups in a file's region.
pub fn blocks_in(file: &Source, kind: TestBlockKind) -> Vec<TestBlock<'_>> {
    let region = marks::region(file.text()).unwrap_or_default();
    let mut blocks = Vec::from_iter(file.root().into_iter().flat_map(Node::test_blocks));
    blocks.retain(|block| block.kind == kind && region.contains(&block.call.node().range().start));
    blocks
}

/// The whole lines of a node.
pub fn lines_of(node: Node<'_>) -> Range<usize> {
    let (text, Range { start, end }) = (node.source().text(), node.range());
    let end = text[end..].find('\n').map_or(text.len(), |at| end + at + 1);
    text[..start].rfind('\n').map_or(0, |at| at + 1)..end
}
