//! Edits to several files, with the imports and fakes that their new code needs.

use indexmap::IndexMap;
use itertools::Itertools;

use super::import::{add_directive, extend_clause, retarget, uri_of};
use crate::{
    diagnose::explain::Situation,
    patch::{Edit, Patch},
    path::RelPath,
    project::Codebase,
    semantic::{Design, Symbol},
    syntax::{DirectiveKind, Node, Source},
    wiring::{Import, Writer},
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

    pub fn of(situation: Situation<'a>) -> Self {
        Self::new(situation.code, situation.cause.suite())
    }

    /// Spells code for the file that holds `node`.
    pub fn writer(&mut self, node: Node<'a>) -> &mut Writer<'a> {
        &mut self.file(node.source()).0
    }

    /// Edits the file that holds `node`. An edit that several tests ask for is made once.
    pub fn edit(&mut self, node: Node<'a>, edits: impl IntoIterator<Item = Edit>) {
        self.edit_file(node.source(), edits);
    }

    pub fn edit_file(&mut self, file: &'a Source, edits: impl IntoIterator<Item = Edit>) {
        let known = &mut self.file(file).1;
        for edit in edits {
            if !known.contains(&edit) {
                known.push(edit);
            }
        }
    }

    /// Empty if the edits overlap.
    pub fn finish(self) -> Patch {
        self.patch().unwrap_or_else(|| {
            tracing::debug!("the rule's edits overlap");
            Patch::default()
        })
    }

    fn file(&mut self, file: &'a Source) -> &mut (Writer<'a>, Vec<Edit>) {
        let writer = || Writer::new(self.code, file).near(self.near.unwrap_or(file));
        let entry = self.files.entry(file.path());
        entry.or_insert_with(|| (writer(), Vec::new()))
    }

    fn patch(&self) -> Option<Patch> {
        let mut patch = Patch::default();
        for (writer, edits) in self.files.values() {
            let file = writer.file;
            let (classes, imports) =
                needed_by(writer, edits.iter().map(|edit| &edit.text).join(" "));
            patch = patch.then(&Patch::editing(file, edits.iter().cloned().chain(classes)).ok()?);
            for (uri, names) in imports {
                let code = self.code.with(&patch);
                let library = code.source(self.code.library_of(file).path())?;
                let edits = importing(&code, library, &uri, &names);
                patch = patch.then(&Patch::editing(library, edits).ok()?);
            }
        }
        Some(patch)
    }
}

/// The imports and classes that `new` code needs in the writer's own file, each as an edit of its own.
/// A part gets no imports, since they belong in another file.
pub fn prerequisites(writer: &Writer<'_>, new: String) -> Vec<Edit> {
    let (code, file) = (writer.code, writer.file);
    let (classes, mut imports) = needed_by(writer, new);
    imports.retain(|_| code.library_of(file).path() == file.path());
    let imports = imports
        .iter()
        .flat_map(|(uri, names)| importing(code, file, uri, names));
    imports.chain(classes).collect()
}

/// The edits that declare the classes which `new` uses, and each URI to import with the names from it.
/// A rule may spell code and then not use it.
fn needed_by<'w>(
    writer: &'w Writer<'_>,
    mut new: String,
) -> (Vec<Edit>, Vec<(String, Vec<&'w str>)>) {
    let (code, file, mut classes) = (writer.code, writer.file, Vec::new());
    // A class is spelled after those that it uses.
    for (name, class) in writer.classes().rev() {
        if new.contains(name) {
            new += class;
            classes.insert(0, Edit::insert(above_main(file), format!("{class}\n\n")));
        }
    }
    let new = Source::new(file.path().clone(), new);
    let used = writer.imports().filter(|(_, name)| new.mentions(name));
    let by_import = used.chunk_by(|(import, _)| import);
    let imports = by_import.into_iter().map(|(import, names)| {
        let uri = match import {
            Import::Uri(uri) => uri.clone(),
            Import::File(path) => uri_of(code, code.library_of(file), path),
        };
        (uri, names.map(|(_, name)| name.as_str()).collect())
    });
    (classes, imports.collect())
}

fn above_main(file: &Source) -> usize {
    let main = file
        .top_level()
        .find_or_first(|found| found.name() == "main");
    let line = main.and_then(|main| file.line_range(main.first_line_with_comment()));
    line.map_or(file.text().len(), |line| line.start)
}

fn importing(code: &Codebase, library: &Source, uri: &str, names: &[&str]) -> Vec<Edit> {
    let unprefixed = || library.imports().filter(|import| import.prefix.is_none());
    let existing = unprefixed().find(|import| import.uri == uri);
    if let Some(narrow) = existing.filter(|import| !import.shown.is_empty()) {
        return vec![extend_clause(library, narrow, "show", names)];
    }
    let widgets = unprefixed().find(|import| import.uri == "package:flutter/widgets.dart");
    let clauses = match widgets {
        _ if clashes(code, library, uri) => format!(" show {}", names.join(", ")),
        // Material and Cupertino export all of `widgets.dart`, which the analyzer would then call unnecessary.
        Some(widgets) if widgets.is_plain() && Design::of_uri(uri).is_some() => {
            return retarget(library, widgets, uri);
        }
        _ => String::new(),
    };
    Vec::from_iter(add_directive(library, DirectiveKind::Import, uri, &clauses))
}

/// Whether importing all of `uri` would make a type that `library` uses ambiguous.
fn clashes(code: &Codebase, library: &Source, uri: &str) -> bool {
    let names = library.identifiers().map(Node::text).unique();
    let types = names.filter(|name| name.starts_with(char::is_uppercase));
    types.map(Symbol::Name).any(|name| {
        let plain = library.imports().filter(|import| import.prefix.is_none());
        let mut old = plain.filter_map(|import| code.export_through(library.path(), import, name));
        let new = code.export(library.path(), uri, name);
        new.is_some_and(|new| old.any(|old| old.origin != new.origin))
    })
}
