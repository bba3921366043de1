//! Edits to several files, with the imports and fakes that their new code needs.

use indexmap::IndexMap;
use itertools::Itertools;

use super::import::{add_directive, extend_clause, retarget, uri_of};
use crate::{
    patch::{Edit, Patch},
    path::RelPath,
    project::Codebase,
    semantic::Symbol,
    syntax::{DirectiveKind, Node, Source},
    wiring::{CUPERTINO, Import, MATERIAL, Writer},
};

pub struct Draft<'a> {
    code: &'a Codebase,
    /// The suite whose imports tell what the names in an error message mean.
    near: Option<&'a Source>,
    files: IndexMap<&'a RelPath, (Writer<'a>, Vec<Edit>)>,
}

impl<'a> Draft<'a> {
    pub fn new(code: &'a Codebase, suite: &RelPath) -> Self {
        Self {
            code,
            near: code.source(suite),
            files: IndexMap::new(),
        }
    }

    /// Spells code for the file that holds `node`.
    pub fn writer(&mut self, node: Node<'a>) -> &mut Writer<'a> {
        &mut self.file(node.source()).0
    }

    /// Edits the file that holds `node`. An edit that several tests ask for is made once.
    pub fn edit(&mut self, node: Node<'a>, edits: impl IntoIterator<Item = Edit>) {
        let known = &mut self.file(node.source()).1;
        for edit in edits {
            if !known.contains(&edit) {
                known.push(edit);
            }
        }
    }

    /// Empty if the edits overlap.
    pub fn finish(self) -> Patch {
        self.patch().unwrap_or_default()
    }

    fn file(&mut self, file: &'a Source) -> &mut (Writer<'a>, Vec<Edit>) {
        let writer = || Writer::new(self.code, file).near(self.near.unwrap_or(file));
        self.files
            .entry(file.path())
            .or_insert_with(|| (writer(), Vec::new()))
    }

    fn patch(&self) -> Option<Patch> {
        let mut patch = Patch::default();
        for (writer, edits) in self.files.values() {
            // A rule may spell code and then not use it.
            let mut new = edits.iter().map(|edit| &edit.text).join(" ");
            let classes = writer
                .classes()
                .filter(|(name, _)| new.contains(name.as_str()));
            let classes = classes.map(|(_, code)| format!("{code}\n\n")).join("");
            new += &classes;
            let file = writer.file;
            let declared = (!classes.is_empty()).then(|| Edit::insert(above_main(file), classes));
            patch = patch.then(&Patch::editing(file, edits.iter().cloned().chain(declared)).ok()?);

            let new = Source::new(file.path().clone(), new);
            let used = writer.imports().filter(|(_, name)| new.mentions(name));
            for (import, names) in &used.chunk_by(|(import, _)| import) {
                let code = self.code.with(&patch);
                let library = code.source(self.code.library_of(file).path())?;
                let uri = match import {
                    Import::Uri(uri) => uri.clone(),
                    Import::File(path) => uri_of(&code, library, path),
                };
                let names = names.map(|(_, name)| name.as_str()).collect_vec();
                patch = patch
                    .then(&Patch::editing(library, importing(&code, library, &uri, &names)).ok()?);
            }
        }
        Some(patch)
    }
}

fn above_main(file: &Source) -> usize {
    let main = file.root().and_then(|root| {
        root.declarations()
            .find_or_first(|found| found.name() == "main")
    });
    main.and_then(|main| file.line_range(main.first_line_with_comment()))
        .map_or(file.text().len(), |line| line.start)
}

fn importing(code: &Codebase, library: &Source, uri: &str, names: &[&str]) -> Vec<Edit> {
    let plain = |uri: &str| {
        let mut all = library.directives().iter();
        all.find(|it| it.kind == DirectiveKind::Import && it.uri == uri && it.prefix.is_none())
    };
    if let Some(narrow) = plain(uri).filter(|it| !it.shown.is_empty()) {
        return vec![extend_clause(library, narrow, "show", names)];
    }
    let has_clash = clashes(code, library, uri);
    // Material and Cupertino export all of `widgets.dart`, which the analyzer would then call unnecessary.
    let superseded = plain("package:flutter/widgets.dart")
        .filter(|it| it.shown.is_empty() && it.hidden.is_empty());
    if let Some(widgets) = superseded.filter(|_| [MATERIAL, CUPERTINO].contains(&uri) && !has_clash)
    {
        return retarget(library, widgets, uri);
    }
    let clauses = if has_clash {
        format!(" show {}", names.join(", "))
    } else {
        String::new()
    };
    add_directive(library, DirectiveKind::Import, uri, &clauses)
        .into_iter()
        .collect()
}

/// Whether importing all of `uri` would make a type that `library` uses ambiguous.
fn clashes(code: &Codebase, library: &Source, uri: &str) -> bool {
    let names = library
        .root()
        .into_iter()
        .flat_map(Node::identifiers)
        .map(Node::text);
    names
        .filter(|name| name.starts_with(char::is_uppercase))
        .unique()
        .map(Symbol::Name)
        .any(|name| {
            let Some(new) = code.export(library.path(), uri, name) else {
                return false;
            };
            let plain = library.imports().filter(|it| it.prefix.is_none());
            plain
                .filter_map(|it| code.export_through(library.path(), it, name))
                .any(|old| old.origin != new.origin)
        })
}
