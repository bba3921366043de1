//! Spelling names for one file, and remembering what that file must then import and declare.

use std::{collections::BTreeSet, sync::LazyLock};

use indexmap::IndexMap;
use regex::Regex;

use super::MATERIAL;
use crate::{
    patch::{Edit, splice},
    path::RelPath,
    project::Codebase,
    semantic::{Symbol, Target},
    syntax::{Declaration, Directive, Field, Kind, Node, Source},
};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Import {
    Uri(String),
    /// A library of the project.
    File(RelPath),
}

pub struct Writer<'a> {
    pub(super) code: &'a Codebase,
    /// Where the code will stand. A new file can be one that only imports its subject.
    pub(super) file: &'a Source,
    /// The file in whose imports, at any depth, a bare type name is looked for.
    pub(super) near: &'a Source,
    imports: BTreeSet<(Import, String)>,
    /// New top-level classes, by name.
    classes: IndexMap<String, String>,
}

impl<'a> Writer<'a> {
    pub fn new(code: &'a Codebase, file: &'a Source) -> Self {
        Self {
            code,
            file,
            near: file,
            imports: BTreeSet::new(),
            classes: IndexMap::new(),
        }
    }

    /// A writer for a helper, which need not import what the suite `near` does.
    #[must_use]
    pub fn near(self, near: &'a Source) -> Self {
        Self { near, ..self }
    }

    pub fn file(&self) -> &'a Source {
        self.file
    }

    /// Each name that was spelled and cannot be seen yet, with where it comes from.
    pub fn imports(&self) -> impl Iterator<Item = &(Import, String)> {
        self.imports.iter()
    }

    /// The name and code of each fake that was spelled and does not exist yet.
    pub fn classes(&self) -> impl Iterator<Item = (&String, &String)> {
        self.classes.iter()
    }

    pub fn depends_on(&self, package: &str) -> bool {
        self.code
            .package_of(self.file.path())
            .is_some_and(|own| own.depends_on(package))
    }

    /// A name that the library at `uri` exports.
    pub fn name(&mut self, name: &str, uri: &str) -> String {
        let library = self.code.library_of(self.file);
        let origin = |uri: &str| {
            self.code
                .export(library.path(), uri, Symbol::Name(name))
                .map(|it| it.origin)
        };
        let wanted = origin(uri);
        self.spell(name, Import::Uri(uri.to_owned()), |import| {
            import.uri == uri || (wanted.is_some() && origin(&import.uri) == wanted)
        })
    }

    /// One of the project's top-level names, unless it is private to another library.
    pub fn declared(&mut self, declaration: Declaration<'a>) -> Option<String> {
        let (code, name) = (self.code, declaration.name());
        let (home, own) = (
            code.library_of(declaration.node().source()),
            code.library_of(self.file),
        );
        if home.path() == own.path() {
            return Some(name.to_owned());
        }
        let leads_there = |import: &Directive| {
            code.resolve_source(own.path(), &import.uri)
                .and_then(|it| code.exported(it, name))
                == Some(declaration)
        };
        let barrel = || {
            let package = code
                .package_of(home.path())
                .filter(|it| Some(*it) != code.package_of(own.path()))?;
            let barrel = code.source(&package.lib().child(&format!("{}.dart", package.name)))?;
            code.exported(barrel, name).map(|_| barrel)
        };
        let import = Import::File(barrel().unwrap_or(home).path().clone());
        (!declaration.is_private()).then(|| self.spell(name, import, leads_there))
    }

    /// A type as Dart prints it, such as `Repository<User>`.
    pub fn type_(&mut self, printed: &str) -> Option<String> {
        static WORD: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?:\w+\.)?([A-Z_$][\w$]*)").unwrap());
        let respell = |word: regex::Captures<'_>| {
            let spelled = match self.code.type_named(self.near, &word[1]) {
                Some(own) => self.declared(own),
                None => {
                    let users = self.code.sources_where(|file| file.mentions(&word[1]));
                    let is_flutters = self
                        .code
                        .export(self.file.path(), MATERIAL, Symbol::Name(&word[1]))
                        .is_some();
                    let known = [self.file]
                        .into_iter()
                        .chain(users)
                        .find_map(|user| self.as_in(user, &word[1]));
                    known.or_else(|| is_flutters.then(|| self.name(&word[1], MATERIAL)))
                }
            };
            Some(Edit::replace(word.get(0)?.range(), spelled?))
        };
        splice(
            printed,
            WORD.captures_iter(printed)
                .map(respell)
                .collect::<Option<Vec<_>>>()?,
        )
        .ok()
    }

    /// An expression from another file, if it uses only top-level names that are public.
    pub fn copy(&mut self, expression: Node<'a>) -> Option<String> {
        let start = expression.range().start;
        let mut edits = Vec::new();
        for name in expression.identifiers().filter(|name| is_reference(*name)) {
            match name.binding() {
                Some(inner) if expression.contains(inner.node()) => continue,
                Some(outer) if !outer.node().parent()?.is(Kind::File) => return None,
                _ => {}
            }
            let range = name.range().start - start..name.range().end - start;
            edits.push(Edit::replace(
                range,
                self.as_in(expression.source(), name.text())?,
            ));
        }
        let text = splice(expression.text(), edits).ok()?.replace("\r\n", "\n");
        Some(text.replace(&format!("\n{}", expression.indent()), "\n"))
    }

    /// Declares a top-level class, unless the file can see one of that name. Gives the name.
    pub fn class(&mut self, name: &str, code: String) -> String {
        if self.code.definition(self.file, name).is_none() {
            self.classes.insert(name.to_owned(), code);
        }
        name.to_owned()
    }

    /// What `name` means in `other`.
    fn as_in(&mut self, other: &'a Source, name: &str) -> Option<String> {
        if let Some(own) = self.code.definition(other, name) {
            return self.declared(own);
        }
        let library = self.code.library_of(other);
        if self
            .code
            .export(library.path(), "dart:core", Symbol::Name(name))
            .is_some()
        {
            return Some(name.to_owned());
        }
        let provides = |import: &&Directive| {
            self.code
                .export_through(library.path(), import, Symbol::Name(name))
                .is_some()
        };
        let import = library.imports().find(provides)?;
        let uri = match self.code.resolve(library.path(), &import.uri) {
            Target::File(barrel) => self.code.package_uri(&barrel)?,
            _ => import.uri.clone(),
        };
        Some(self.name(name, &uri))
    }

    fn spell(&mut self, name: &str, from: Import, provides: impl Fn(&Directive) -> bool) -> String {
        let existing = self
            .code
            .library_of(self.file)
            .imports()
            .filter(|it| it.admits(name) && provides(it));
        match existing.map(|import| import.prefix.as_deref()).min() {
            Some(Some(prefix)) => return format!("{prefix}.{name}"),
            Some(None) => {}
            None => drop(self.imports.insert((from, name.to_owned()))),
        }
        name.to_owned()
    }
}

/// Whether a name is looked up in its scope: it is no label, no member after a dot and no new parameter.
fn is_reference(name: Node<'_>) -> bool {
    let text = name.source().text();
    let is_new = name.parent().is_some_and(|it| {
        it.is(Kind::Parameter) || it.field(Field::Name) == Some(name) && !it.is(Kind::Type)
    });
    !name.is_argument_label() && !is_new && !text[..name.range().start].ends_with('.')
}
