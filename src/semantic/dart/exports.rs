//! Which names a Dart library provides, whether it is the project's, a dependency's or the SDK's.

use std::{
    cell::{OnceCell, RefCell},
    collections::{BTreeSet, VecDeque},
    hash::Hash,
    ptr,
    rc::Rc,
};

use itertools::Itertools;

use super::sdk;
use crate::{
    path::RelPath,
    project::{Codebase, Export},
    semantic::{Symbol, memo::Memo},
    syntax::{
        Declaration,
        DeclarationKind::{Extension, Getter, Setter, Variable},
        Directive, DirectiveKind, Node, Source,
    },
};

/// Follows imports and exports, and remembers what it found, so that a barrel is unfolded only once.
pub struct Exports<'a> {
    pub code: &'a Codebase,
    /// The one name that will be asked for, if that is known. No directive that hides it is followed.
    only: Option<String>,
    /// By URI, whether a library stays inside the test.
    pub(super) contained: Memo<&'a str, bool>,
    own_files: Memo<&'a RelPath, Rc<[&'a Source]>>,
    links: Memo<(&'a RelPath, DirectiveKind), Rc<RefCell<Links<'a>>>>,
    outside: Memo<&'a RelPath, Rc<[Link<'a>]>>,
    provided: Memo<(&'a RelPath, String), Vec<Found<'a>>>,
    extended: Memo<(&'a RelPath, &'a str), Vec<Declaration<'a>>>,
    all_extension_members: OnceCell<Vec<Declaration<'a>>>,
}

/// The imports or the exports of a library, resolved only as far as a search has read them.
#[derive(Default)]
struct Links<'a> {
    resolved: Vec<Rc<Link<'a>>>,
    unresolved: VecDeque<Link<'a>>,
    /// Each library with the clauses on the way to it. Another `show` or `hide` lets other names through.
    seen: BTreeSet<(*const Source, BTreeSet<*const Directive>)>,
}

/// One library behind a chain of directives.
#[derive(Clone)]
pub struct Link<'a> {
    /// The file in which `uri` is written.
    pub from: &'a RelPath,
    pub uri: &'a str,
    /// The library and its parts. There are none if it is missing or lies outside the project.
    files: Vec<&'a Source>,
    /// Those directives of the chain that have a prefix, a `show`, a `hide` or branches.
    clauses: Vec<&'a Directive>,
}

/// A top-level declaration that is a symbol, or that holds it.
#[derive(Clone, Copy)]
pub struct Found<'a> {
    pub declaration: Declaration<'a>,
    /// The default URI of a conditional directive that it comes through.
    pub switch: Option<&'a str>,
}

impl<'a> Found<'a> {
    pub fn directly(declaration: Declaration<'a>) -> Self {
        Self {
            declaration,
            switch: None,
        }
    }
}

impl<'a> Link<'a> {
    pub fn prefix(&self) -> Option<&'a str> {
        self.clauses.first()?.prefix.as_deref()
    }

    fn admits(&self, name: &str) -> bool {
        self.clauses.iter().all(|directive| directive.admits(name))
    }

    /// `found` as it arrives through this link, if it does.
    fn pass(&self, found: Found<'a>) -> Option<Found<'a>> {
        let mut clauses = self.clauses.iter();
        let conditional = clauses.find(|directive| !directive.conditional_uris.is_empty());
        let switch = found.switch.or(conditional.map(|clause| &*clause.uri));
        let is_admitted = self.admits(found.declaration.name());
        is_admitted.then_some(Found { switch, ..found })
    }

    /// This link, when it is come to through `earlier`.
    fn after(mut self, earlier: &Self) -> Self {
        self.clauses.splice(..0, earlier.clauses.iter().copied());
        self
    }
}

impl<'a> Exports<'a> {
    pub fn new(code: &'a Codebase) -> Self {
        Self {
            code,
            only: None,
            contained: Memo::default(),
            own_files: Memo::default(),
            links: Memo::default(),
            outside: Memo::default(),
            provided: Memo::default(),
            extended: Memo::default(),
            all_extension_members: OnceCell::new(),
        }
    }

    /// For a single question about a top-level name.
    pub fn of_name(code: &'a Codebase, name: &str) -> Self {
        let mut exports = Self::new(code);
        exports.only = Some(name.to_owned());
        exports
    }

    /// The file that holds the imports for `source`.
    pub fn library_of(&self, source: &'a Source) -> &'a Source {
        match source.directives_of(DirectiveKind::PartOf).next() {
            Some(_) => self.own_files(source)[0],
            None => source,
        }
    }

    /// What the library of `source` itself declares for `symbol`.
    pub fn own(&self, source: &'a Source, symbol: Symbol<'_>) -> Vec<Found<'a>> {
        declared_among(&self.own_files(source), symbol)
    }

    /// The top-level declarations of a name under the prefixes that `fits` selects. The library's own have none.
    pub fn top_level(&self, source: &'a Source, name: &str, fits: Prefixes<'_>) -> Vec<Found<'a>> {
        let symbol = Symbol::Name(name);
        let own = fits(None).then(|| self.own(source, symbol));
        let own = own.filter(|own| !own.is_empty());
        own.unwrap_or_else(|| self.imported(source, symbol, fits))
    }

    /// The members so named of the project's extensions that `source` can see.
    pub fn extension_members(&self, source: &'a Source, name: &'a str) -> Vec<Declaration<'a>> {
        self.extended.get((source.path(), name), || {
            let mut extensions = self.own(source, Symbol::Member(name));
            extensions.extend(self.imported(source, Symbol::Member(name), &|_| true));
            let extensions = extensions.iter().map(|found| found.declaration);
            let members = extensions.flat_map(Declaration::members);
            members.filter(|member| member.name() == name).collect()
        })
    }

    pub fn all_extension_members(&self) -> &[Declaration<'a>] {
        self.all_extension_members.get_or_init(|| {
            let may_extend = |file: &Source| file.mentions("extension") && file.mentions("on");
            let declared = self
                .code
                .roots_where(may_extend)
                .flat_map(Node::declarations);
            let extensions = declared.filter(|found| found.kind() == Extension);
            extensions.flat_map(Declaration::members).collect()
        })
    }

    /// What the project declares for `symbol` behind the imports of `source`.
    fn imported(&self, source: &'a Source, symbol: Symbol<'_>, fits: Prefixes) -> Vec<Found<'a>> {
        let provide = |import: Rc<Link<'a>>| {
            let provided = self.provided_by(&import.files, symbol)?;
            Some(
                provided
                    .into_iter()
                    .filter_map(move |found| import.pass(found)),
            )
        };
        let fitting = self.imports(source).filter(|import| fits(import.prefix()));
        candidates(symbol, fitting.filter_map(provide).flatten())
    }

    /// What the project declares for `symbol` in `library` or behind its exports.
    pub fn provided(&self, library: &'a Source, symbol: Symbol<'_>) -> Vec<Found<'a>> {
        let files = self.code.library_files(library);
        self.provided_by(&files, symbol).unwrap_or_default()
    }

    /// The same, given the library and its parts. `None` for a private name, or a library that the project lacks.
    fn provided_by(&self, files: &[&'a Source], symbol: Symbol<'_>) -> Option<Vec<Found<'a>>> {
        let library = *files.first().filter(|_| !symbol.name().starts_with('_'))?;
        let own = declared_among(files, symbol);
        // Only a barrel's answers are worth keeping.
        if library.exports().next().is_none() {
            return Some(own);
        }
        let search = || {
            let passed_on = self.passed_on(library).flat_map(|link| {
                let declared = declared_among(&link.files, symbol).into_iter();
                declared.filter_map(move |found| link.pass(found))
            });
            candidates(symbol, own.iter().copied().chain(passed_on))
        };
        Some(match symbol {
            Symbol::Name(_) if !own.is_empty() => own,
            _ => self.keep(&self.provided, (library.path(), symbol.key()), search),
        })
    }

    /// A library, its parts and all of the project's files that it exports.
    pub fn provided_files(&self, library: &'a Source) -> Vec<&'a Source> {
        let passed_on = self.passed_on(library).flat_map(|link| link.files.clone());
        let own = self.own_files(library);
        own.iter().copied().chain(passed_on).collect()
    }

    /// What `uri`, written in the file `from`, provides for `symbol`.
    pub fn export(&self, from: &RelPath, uri: &str, symbol: Symbol<'_>) -> Option<Export> {
        let Some(library) = self.code.resolve_source(from, uri) else {
            return self.fetched(from, uri, symbol);
        };
        let provided = self.provided(library, symbol);
        let mut declared = provided.into_iter().map(|found| found.declaration);
        let public = declared.find(|found| !found.name().is_empty() && !found.is_private());
        let own = public.map(|found| Export {
            name: found.name().into(),
            origin: self.library_of(found.node().source()).path().clone(),
        });
        let fetched = |link: Rc<Link<'a>>| self.fetched_through(&link, symbol);
        own.or_else(|| self.passed_on(library).find_map(fetched))
    }

    /// The libraries outside the project that give `source` a symbol, each by its URI. Unlike
    /// `Semantics::meaning`, this reads the dependencies, and knows nothing of those that were not fetched.
    pub fn libraries(
        &self,
        source: &'a Source,
        prefix: Option<&str>,
        symbol: Symbol<'_>,
    ) -> Vec<(&'a str, Export)> {
        let fits = |link: &&Link<'a>| symbol.fits(prefix, link.prefix());
        let provide = |link: &Link<'a>| Some((link.uri, self.fetched_through(link, symbol)?));
        let core = sdk::export(sdk::CORE, symbol).filter(|_| prefix.is_none());
        let (links, core) = (self.outside(source), core.map(|core| (sdk::CORE, core)));
        let fetched = links.iter().filter(fits).filter_map(provide);
        fetched.chain(core).collect()
    }

    /// What a library outside the project provides for `symbol` through a link.
    fn fetched_through(&self, link: &Link<'a>, symbol: Symbol<'_>) -> Option<Export> {
        let is_outside = link.files.is_empty();
        let export = is_outside.then(|| self.fetched(link.from, link.uri, symbol))??;
        link.admits(&export.name).then_some(export)
    }

    /// The libraries that `source` imports, directly or through barrels, and that the project does not hold.
    pub fn outside(&self, source: &'a Source) -> Rc<[Link<'a>]> {
        self.outside.get(source.path(), || {
            let mut links = Vec::new();
            for import in self.imports(source) {
                let Some(library) = import.files.first() else {
                    links.push(Link::clone(&import));
                    continue;
                };
                let outside = self.passed_on(library).filter(|link| link.files.is_empty());
                links.extend(outside.map(|link| Link::clone(&link).after(&import)));
            }
            links.into()
        })
    }

    fn fetched(&self, from: &RelPath, uri: &str, symbol: Symbol<'_>) -> Option<Export> {
        sdk::export(uri, symbol).or_else(|| self.code.dependencies(from).export(uri, symbol))
    }

    /// A single question would not repay the keeping.
    fn keep<K: Eq + Hash, V: Clone>(&self, memo: &Memo<K, V>, key: K, find: impl Fn() -> V) -> V {
        match self.only {
            Some(_) => find(),
            None => memo.get(key, find),
        }
    }

    fn own_files(&self, source: &'a Source) -> Rc<[&'a Source]> {
        let find = || self.code.library_files(source).into();
        self.keep(&self.own_files, source.path(), find)
    }

    fn imports(&self, source: &'a Source) -> impl Iterator<Item = Rc<Link<'a>>> {
        self.links(self.library_of(source), DirectiveKind::Import)
    }

    /// Every library that `library` exports, nearest first.
    fn passed_on(&self, library: &'a Source) -> impl Iterator<Item = Rc<Link<'a>>> {
        self.links(library, DirectiveKind::Export)
    }

    fn links(&self, from: &'a Source, kind: DirectiveKind) -> impl Iterator<Item = Rc<Link<'a>>> {
        let links = self.keep(&self.links, (from.path(), kind), || {
            let mut links = Links::default();
            self.queue(from, kind, &[], &mut links);
            Rc::new(links.into())
        });
        (0..).map_while(move |index| self.link_at(index, &mut links.borrow_mut(), kind))
    }

    /// Adds the links that `source` writes, which is reached through the `earlier` clauses.
    fn queue(
        &self,
        source: &'a Source,
        kind: DirectiveKind,
        earlier: &[&'a Directive],
        all: &mut Links<'a>,
    ) {
        for directive in source.directives_of(kind) {
            if self
                .only
                .as_ref()
                .is_some_and(|only| !directive.admits(only))
            {
                continue;
            }
            let is_new =
                !directive.is_plain() && !earlier.iter().any(|one| ptr::eq(*one, directive));
            for uri in directive.uris() {
                all.unresolved.push_back(Link {
                    from: source.path(),
                    uri,
                    files: Vec::new(),
                    clauses: [earlier, is_new.then_some(directive).as_slice()].concat(),
                });
            }
        }
    }

    fn link_at(&self, at: usize, all: &mut Links<'a>, kind: DirectiveKind) -> Option<Rc<Link<'a>>> {
        while all.resolved.len() <= at {
            let mut link = all.unresolved.pop_front()?;
            if let Some(library) = self.code.resolve_source(link.from, link.uri) {
                link.files = self.code.library_files(library);
            }
            if let (Some(&next), DirectiveKind::Export) = (link.files.first(), kind) {
                let clauses = link.clauses.iter().copied().map(ptr::from_ref);
                if !all.seen.insert((next, clauses.collect())) {
                    continue;
                }
                self.queue(next, kind, &link.clauses, all);
            }
            all.resolved.push(link.into());
        }
        Some(all.resolved[at].clone())
    }
}

/// Selects import prefixes. `None` stands for a name without one.
pub type Prefixes<'f> = &'f dyn Fn(Option<&str>) -> bool;

fn declared_among<'a>(files: &[&'a Source], symbol: Symbol<'_>) -> Vec<Found<'a>> {
    let mut found = Vec::new();
    // Nearly every file is ruled out by its names.
    for file in files.iter().filter(|file| file.declares(symbol.name())) {
        found.extend(symbol.declarations_in(file).map(Found::directly));
    }
    found
}

/// Ends the search as soon as it can. It goes on for a member of many extensions, a name of many platforms, and
/// a value, whose setter may follow.
fn candidates<'a>(symbol: Symbol<'_>, found: impl Iterator<Item = Found<'a>>) -> Vec<Found<'a>> {
    let may_have_more = |found: &Found<'a>| {
        matches!(symbol, Symbol::Member(_))
            || found.switch.is_some()
            || matches!(found.declaration.kind(), Getter | Setter | Variable)
    };
    found.take_while_inclusive(may_have_more).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{path, resolved};

    #[test]
    fn names_pass_through_the_barrels_of_the_project_and_its_dependencies() {
        let (_folder, code) = resolved(
            &[
                (
                    "lib/app.dart",
                    "export 'package:kit/kit.dart' hide Hidden; export 'app.dart';",
                ),
                (
                    "test/a_test.dart",
                    "import 'package:app/app.dart'; import 'dart:math' as math;",
                ),
            ],
            &[
                (
                    "kit/kit.dart",
                    "export 'src/a.dart';\nexport 'package:core/core.dart' show Shown;\n",
                ),
                (
                    "kit/src/a.dart",
                    "export '../kit.dart';\npart 'b.dart';\nclass Hidden {}\n",
                ),
                (
                    "kit/src/b.dart",
                    "extension Sums on List {\n  int get sum => 1;\n}\n",
                ),
                ("core/core.dart", "class Shown {}\nclass Unshown {}\n"),
            ],
        );
        let test = code.source(&path("test/a_test.dart")).unwrap();
        let sees = |name| code.can_see(test, None, Symbol::Name(name));
        assert!(sees("Shown") && sees("Sums") && sees("Duration"));
        assert!(!sees("Hidden") && !sees("Unshown") && !sees("sum") && !sees("pi"));
        assert!(code.can_see(test, None, Symbol::Member("sum")));
        assert!(code.can_see(test, Some("math"), Symbol::Name("pi")));
    }
}
