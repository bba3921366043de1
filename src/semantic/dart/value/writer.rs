//! Spelling names for one file, and remembering what that file must then import and declare.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use itertools::Itertools;

use super::AtHand;
use crate::{
    patch::{Edit, splice},
    path::RelPath,
    project::Codebase,
    semantic::library::{self, MATERIAL, Role},
    semantic::{Design, Symbol, Target, dart::sdk},
    syntax::{Declaration, Directive, Field, Kind, Node, Source, Type},
};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Import {
    Uri(String),
    /// A library of the project.
    File(RelPath),
}

pub struct Writer<'a> {
    pub code: &'a Codebase,
    /// Where the code will stand. A new file can be one that only imports its subject.
    pub file: &'a Source,
    /// The file in whose imports, at any depth, a bare type name is looked for.
    pub near: &'a Source,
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

    /// The project's type that a message or a look-up calls `name`.
    pub fn class_named(&self, name: &str) -> Option<Declaration<'a>> {
        let name = Some(name).filter(|name| !name.is_empty())?;
        let visible = self.code.definition(self.file, name);
        visible.or_else(|| self.code.type_named(self.near, name))
    }

    /// The first thing at hand that is a `type_`.
    pub fn find<'h>(&self, type_: &Type, at_hand: &'h [AtHand]) -> Option<&'h AtHand> {
        at_hand.iter().find(|own| self.is_a(&own.type_, type_))
    }

    /// Whether a value of the type `given` can stand for a `wanted`.
    pub fn is_a(&self, given: &Type, wanted: &Type) -> bool {
        if given.name() == wanted.name() {
            return given.is_like(wanted);
        }
        let class = self.class_named(given.name());
        class.is_some_and(|class| self.code.inherits(class, &[wanted.name()]))
    }

    /// The types that the constructor of `type_` must be given.
    pub fn dependencies(&self, type_: &Type) -> Vec<Type> {
        let class = self.class_named(type_.name());
        let first = class.and_then(|class| self.code.constructors(class)?.first().copied());
        first.map_or(Vec::new(), |first| self.code.required_types(first))
    }

    /// Each name that was spelled and cannot be seen yet, with where it comes from.
    pub fn imports(&self) -> impl Iterator<Item = &(Import, String)> {
        self.imports.iter()
    }

    /// The name and code of each fake that was spelled and does not exist yet.
    pub fn classes(&self) -> impl DoubleEndedIterator<Item = (&String, &String)> {
        self.classes.iter()
    }

    pub fn depends_on(&self, package: &str) -> bool {
        let own = self.code.package_of(self.file.path());
        own.is_some_and(|own| own.depends_on(package))
    }

    /// `uri`, or its counterpart in the copy of Material that the file uses.
    fn in_own_design<'u>(&self, uri: &'u str) -> &'u str {
        match Design::has_counterpart(uri) {
            true => self.code.design(self.file, self.near).uri(uri),
            false => uri,
        }
    }

    /// A name that the library at `uri` exports.
    pub fn name(&mut self, name: &str, uri: &str) -> String {
        let uri = self.in_own_design(uri);
        let (code, library) = (self.code, self.code.library_of(self.file).path());
        let origin = |uri: &str| Some(code.export(library, uri, Symbol::Name(name))?.origin);
        let wanted = origin(uri);
        self.spell(name, Import::Uri(uri.to_owned()), |import| {
            import.uri == uri || (wanted.is_some() && origin(&import.uri) == wanted)
        })
    }

    /// A name from the table of libraries, out of one that the package depends on if there is a choice.
    pub fn library_name(&mut self, name: &str) -> String {
        let uris = library::details(name, |role| match role {
            Role::From(uri) => Some(uri),
            _ => None,
        });
        let is_available = |uri: &&str| {
            let package = uri.split([':', '/']).nth(1);
            package.is_some_and(|package| self.depends_on(package))
        };
        let uri = uris.find_or_first(is_available);
        uri.map_or(name.to_owned(), |uri| self.name(name, uri))
    }

    /// One of the project's top-level names, unless it is private to another library.
    pub fn declared(&mut self, declaration: Declaration<'a>) -> Option<String> {
        let (code, name) = (self.code, declaration.name());
        let home = code.library_of(declaration.node().source());
        let own = code.library_of(self.file);
        if home.path() == own.path() {
            return Some(name.to_owned());
        }
        let leads_there = |import: &Directive| {
            let library = code.resolve_source(own.path(), &import.uri);
            library.and_then(|library| code.exported(library, name)) == Some(declaration)
        };
        let barrel = || {
            let package = code.package_of(home.path());
            let package = package.filter(|other| Some(*other) != code.package_of(own.path()))?;
            let barrel = code.source(&package.lib().child(&format!("{}.dart", package.name)))?;
            code.exported(barrel, name).map(|_| barrel)
        };
        let import = Import::File(barrel().unwrap_or(home).path().clone());
        (!declaration.is_private()).then(|| self.spell(name, import, leads_there))
    }

    pub fn type_(&mut self, type_: &Type) -> Option<String> {
        let spelled = type_.replacing(&mut |named| {
            let name = self.type_name(named.name())?;
            Some(Type::generic(&name, named.arguments().to_vec()))
        });
        Some(spelled?.to_string())
    }

    /// The name of a type, wherever that is declared.
    pub fn type_name(&mut self, name: &str) -> Option<String> {
        if name.starts_with(char::is_lowercase) || name == "Function" {
            return Some(name.to_owned());
        }
        if let Some(own) = self.code.type_named(self.near, name) {
            return self.declared(own);
        }
        let users = self.code.sources_where(|file| file.mentions(name));
        let mut files = [self.file].into_iter().chain(users);
        files.find_map(|user| self.as_in(user, name)).or_else(|| {
            let material = self.in_own_design(MATERIAL);
            self.code
                .export(self.file.path(), material, Symbol::Name(name))?;
            Some(self.name(name, MATERIAL))
        })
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
            // The expression may be from an earlier version of its file.
            let files = self.code.source(expression.path()).into_iter();
            let mut files = files.chain([expression.source()]);
            let spelled = files.find_map(|file| self.as_in(file, name.text()))?;
            edits.push(Edit::replace(range, spelled));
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
        if sdk::export(sdk::CORE, Symbol::Name(name)).is_some() {
            return Some(name.to_owned());
        }
        let (import, _) = self.code.import_providing(library, name)?;
        let uri = match self.code.resolve(library.path(), &import.uri) {
            Target::File(barrel) => self.code.package_uri(&barrel)?,
            _ => import.uri.clone(),
        };
        Some(self.name(name, &uri))
    }

    fn spell(&mut self, name: &str, from: Import, provides: impl Fn(&Directive) -> bool) -> String {
        let imports = self.code.library_of(self.file).imports();
        let existing = imports.filter(|import| import.admits(name) && provides(import));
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
    let is_new = name.parent().is_some_and(|parent| {
        parent.is(Kind::Parameter)
            || parent.field(Field::Name) == Some(name) && !parent.is(Kind::Type)
    });
    !name.is_argument_label() && !is_new && !name.is_member_name()
}
