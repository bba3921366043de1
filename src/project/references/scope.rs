//! Name look-up for one walk. It remembers what each file can see, so that a barrel is unfolded only once.

use std::{
    collections::{HashMap, HashSet},
    rc::Rc,
};

use itertools::Itertools;
use rayon::prelude::*;

use crate::{
    path::RelPath,
    project::{Codebase, types::lineage},
    syntax::{Declaration, DeclarationKind, DirectiveKind, Kind, Language, Node, Source},
};

/// By name.
pub(super) type Members<'a> = HashMap<&'a str, Vec<Declaration<'a>>>;

pub(super) struct Scope<'a> {
    code: &'a Codebase,
    /// Every file that the starting ones import, at any depth.
    files: Vec<&'a Source>,
    declaring: HashMap<&'a str, Rc<[&'a Source]>>,
    provided: HashMap<&'a RelPath, HashSet<&'a RelPath>>,
    libraries: HashMap<&'a RelPath, &'a Source>,
    definitions: HashMap<(&'a RelPath, &'a str), Option<Declaration<'a>>>,
    extensions: HashMap<&'a RelPath, Vec<Declaration<'a>>>,
    members: HashMap<Declaration<'a>, Rc<Members<'a>>>,
}

impl<'a> Scope<'a> {
    pub fn around(code: &'a Codebase, starts: impl Iterator<Item = &'a Source>) -> Self {
        let libraries = starts
            .unique_by(|start| start.path())
            .map(|start| code.library_of(start).path().clone());
        let files = code
            .closure(libraries)
            .files
            .iter()
            .filter_map(|path| code.source(path))
            .collect_vec();
        files.par_iter().for_each(|file| _ = file.declared_names());
        Self {
            code,
            files,
            declaring: HashMap::new(),
            provided: HashMap::new(),
            libraries: HashMap::new(),
            definitions: HashMap::new(),
            extensions: HashMap::new(),
            members: HashMap::new(),
        }
    }

    /// The top-level declaration that `name` means in `source`.
    pub fn definition(&mut self, source: &'a Source, name: &'a str) -> Option<Declaration<'a>> {
        if let Some(known) = self.definitions.get(&(source.path(), name)) {
            return *known;
        }
        let found = if source.language() == Some(Language::JavaScript) {
            self.code.definition(source, name)
        } else {
            match self.visible_files_declaring(source, name).as_slice() {
                [] => None,
                [file] => file
                    .root()?
                    .declarations()
                    .find(|found| found.name() == name),
                _ => self.code.definition(source, name),
            }
        };
        self.definitions.insert((source.path(), name), found);
        found
    }

    /// What stands for an imported declaration on other platforms, through a conditional import or export.
    pub fn variants(&mut self, source: &'a Source, found: Declaration<'a>) -> Vec<Declaration<'a>> {
        let home = found.node().source();
        if !Language::is_dart(source.path())
            || self.library_of(home).path() == self.library_of(source).path()
        {
            return Vec::new();
        }
        // Two imports that offer one name in any other way would not compile.
        let others = self
            .visible_files_declaring(source, found.name())
            .into_iter()
            .filter(|it| it.path() != home.path());
        others
            .filter_map(|file| {
                file.root()?
                    .declarations()
                    .find(|it| it.name() == found.name())
            })
            .collect()
    }

    /// The members so named of the extensions that `source` can see.
    pub fn extension_members(&mut self, source: &'a Source, name: &'a str) -> Vec<Declaration<'a>> {
        if source.language() == Some(Language::JavaScript) {
            // What is assigned to a prototype or an object is a member of no declared type.
            let declared = self
                .files
                .iter()
                .filter(|file| file.declares(name))
                .flat_map(|file| file.declarations());
            return declared
                .filter(|it| it.name() == name && it.node().is(Kind::ExpressionStatement))
                .collect();
        }
        let mut found = Vec::new();
        for file in self.visible_files_declaring(source, name) {
            let members = self.extensions.entry(file.path()).or_insert_with(|| {
                let declared = file
                    .mentions("extension")
                    .then(|| file.root())
                    .into_iter()
                    .flatten();
                let extensions = declared
                    .flat_map(Node::declarations)
                    .filter(|it| it.kind() == DeclarationKind::Extension);
                extensions.flat_map(Declaration::members).collect()
            });
            found.extend(members.iter().filter(|member| member.name() == name));
        }
        found
    }

    /// The members of a type, then those of its supertypes as far as the project declares them.
    pub fn members_of(&mut self, heir: Declaration<'a>) -> Rc<Members<'a>> {
        if let Some(known) = self.members.get(&heir) {
            return known.clone();
        }
        let lineage = lineage(heir, |source, name| self.definition(source, name));
        let members = lineage
            .into_iter()
            .flat_map(Declaration::members)
            .into_group_map_by(|member| member.name());
        self.members.entry(heir).or_insert(members.into()).clone()
    }

    pub fn is_prefix(&mut self, source: &'a Source, word: &str) -> bool {
        self.library_of(source)
            .directives()
            .iter()
            .any(|import| import.prefix.as_deref() == Some(word))
    }

    fn library_of(&mut self, source: &'a Source) -> &'a Source {
        self.libraries
            .entry(source.path())
            .or_insert_with(|| self.code.library_of(source))
    }

    fn visible_files_declaring(&mut self, source: &'a Source, name: &'a str) -> Vec<&'a Source> {
        let search = || {
            self.files
                .iter()
                .copied()
                .filter(|file| file.declared_names().contains(name))
                .collect()
        };
        let declaring = self.declaring.entry(name).or_insert_with(search).clone();
        if declaring.is_empty() {
            return Vec::new();
        }
        let library = self.library_of(source);
        let mut visible = declaring.to_vec();
        visible.retain(|file| self.library_of(file).path() == library.path());
        let imports = library.imports().filter(|it| it.admits(name));
        for uri in imports
            .filter(|_| !name.starts_with('_'))
            .flat_map(|import| import.uris())
        {
            if let Some(imported) = self.code.resolve_source(library.path(), uri) {
                let provided = self
                    .provided
                    .entry(imported.path())
                    .or_insert_with(|| provided_by(self.code, imported));
                visible.extend(
                    declaring
                        .iter()
                        .filter(|file| provided.contains(file.path())),
                );
            }
        }
        visible.into_iter().unique_by(|file| file.path()).collect()
    }
}

/// A library, its parts and all that it exports.
fn provided_by<'a>(code: &'a Codebase, library: &'a Source) -> HashSet<&'a RelPath> {
    let mut provided = HashSet::new();
    let mut unvisited = vec![library];
    while let Some(file) = unvisited.pop() {
        if provided.insert(file.path()) {
            let passed_on = file
                .directives()
                .iter()
                .filter(|it| matches!(it.kind, DirectiveKind::Export | DirectiveKind::Part));
            unvisited.extend(
                passed_on
                    .flat_map(|it| it.uris())
                    .filter_map(|uri| code.resolve_source(file.path(), uri)),
            );
        }
    }
    provided
}
