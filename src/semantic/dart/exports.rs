//! Which names a Dart library provides, whether it is the project's, a dependency's or the SDK's.

use std::{
    collections::{HashSet, VecDeque},
    iter,
    rc::Rc,
};

use itertools::Itertools;

use super::{fetched, sdk};
use crate::{
    path::RelPath,
    project::{Codebase, Export},
    semantic::{Symbol, memo::Memo},
    syntax::{
        Declaration,
        DeclarationKind::{Getter, Setter, Variable},
        Directive, DirectiveKind, Source,
    },
};

/// Follows imports and exports, and remembers what it found, so that a barrel is unfolded only once.
pub struct Exports<'a> {
    code: &'a Codebase,
    own_files: Memo<&'a RelPath, Rc<[&'a Source]>>,
    imports: Memo<&'a RelPath, Rc<[Link<'a>]>>,
    passed_on: Memo<&'a RelPath, Rc<[Link<'a>]>>,
    outside: Memo<&'a RelPath, Rc<[Link<'a>]>>,
    provided: Memo<(&'a RelPath, String), Vec<Found<'a>>>,
}

/// One library behind a chain of directives.
#[derive(Clone)]
pub struct Link<'a> {
    /// The file in which `uri` is written.
    pub from: &'a RelPath,
    pub uri: &'a str,
    /// The library and its parts. There are none if it is missing or lies outside the project.
    files: Rc<[&'a Source]>,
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
        self.admits(found.declaration.name()).then(|| Found {
            switch: found
                .switch
                .or(conditional.map(|directive| &*directive.uri)),
            ..found
        })
    }

    /// This link, when it is come to through `earlier`.
    fn after(mut self, earlier: &Self) -> Self {
        let clauses = earlier.clauses.iter().copied().chain(self.clauses);
        self.clauses = clauses
            .unique_by(|directive| std::ptr::from_ref(*directive))
            .collect();
        self
    }
}

impl<'a> Exports<'a> {
    pub fn new(code: &'a Codebase) -> Self {
        Self {
            code,
            own_files: Memo::default(),
            imports: Memo::default(),
            passed_on: Memo::default(),
            outside: Memo::default(),
            provided: Memo::default(),
        }
    }

    /// The file that holds the imports for `source`.
    pub fn library_of(&self, source: &'a Source) -> &'a Source {
        self.own_files(source)[0]
    }

    /// What the library of `source` itself declares for `symbol`.
    pub fn own(&self, source: &'a Source, symbol: Symbol<'_>) -> Vec<Found<'a>> {
        declared_among(&self.own_files(source), symbol).collect()
    }

    /// What the project declares for `symbol` behind those imports of `source` that `fits` selects.
    pub fn imported(
        &self,
        source: &'a Source,
        symbol: Symbol<'_>,
        fits: impl Fn(&Link<'a>) -> bool,
    ) -> Vec<Found<'a>> {
        let imports = self.imports(source);
        let found = imports
            .iter()
            .filter(|import| fits(import))
            .flat_map(|import| {
                let provided = import
                    .files
                    .first()
                    .map(|library| self.provided(library, symbol));
                provided
                    .into_iter()
                    .flatten()
                    .filter_map(|found| import.pass(found))
            });
        candidates(symbol, found)
    }

    /// What the project declares for `symbol` in `library` or behind its exports.
    pub fn provided(&self, library: &'a Source, symbol: Symbol<'_>) -> Vec<Found<'a>> {
        if symbol.name().starts_with('_') {
            return Vec::new();
        }
        // Only a barrel's answers are worth keeping.
        if library.exports().next().is_none() {
            return self.own(library, symbol);
        }
        self.provided.get((library.path(), symbol.key()), || {
            let own = self.own(library, symbol);
            if !own.is_empty() && matches!(symbol, Symbol::Name(_)) {
                return own;
            }
            let links = self.passed_on(library);
            let passed_on = links.iter().flat_map(|link| {
                declared_among(&link.files, symbol).filter_map(|found| link.pass(found))
            });
            candidates(symbol, own.into_iter().chain(passed_on))
        })
    }

    /// A library, its parts and all of the project's files that it exports.
    pub fn provided_files(&self, library: &'a Source) -> Vec<&'a Source> {
        let links = self.passed_on(library);
        let passed_on = links.iter().flat_map(|link| link.files.iter());
        self.own_files(library)
            .iter()
            .chain(passed_on)
            .copied()
            .collect()
    }

    /// What `uri`, written in the file `from`, provides for `symbol`.
    pub fn export(&self, from: &RelPath, uri: &str, symbol: Symbol<'_>) -> Option<Export> {
        let Some(library) = self.code.resolve_source(from, uri) else {
            return self.fetched(from, uri, symbol);
        };
        let mut declared = self
            .provided(library, symbol)
            .into_iter()
            .map(|found| found.declaration);
        let public = declared.find(|found| !found.name().is_empty() && !found.is_private());
        let own = public.map(|found| Export {
            name: found.name().into(),
            origin: self.library_of(found.node().source()).path().clone(),
        });
        own.or_else(|| {
            self.passed_on(library)
                .iter()
                .find_map(|link| self.fetched_through(link, symbol))
        })
    }

    /// What a library outside the project provides for `symbol` through a link.
    pub fn fetched_through(&self, link: &Link<'a>, symbol: Symbol<'_>) -> Option<Export> {
        let export = link
            .files
            .is_empty()
            .then(|| self.fetched(link.from, link.uri, symbol))??;
        link.admits(&export.name).then_some(export)
    }

    /// The libraries that `source` imports, directly or through barrels, and that the project does not hold.
    pub fn outside(&self, source: &'a Source) -> Rc<[Link<'a>]> {
        self.outside.get(source.path(), || {
            let mut links = Vec::new();
            for import in self.imports(source).iter() {
                let Some(library) = import.files.first() else {
                    links.push(import.clone());
                    continue;
                };
                let passed_on = self.passed_on(library);
                let outside = passed_on.iter().filter(|link| link.files.is_empty());
                links.extend(outside.map(|link| link.clone().after(import)));
            }
            links.into()
        })
    }

    fn fetched(&self, from: &RelPath, uri: &str, symbol: Symbol<'_>) -> Option<Export> {
        sdk::export(uri, symbol)
            .or_else(|| fetched::export(self.code.dependencies(from), uri, symbol))
    }

    fn own_files(&self, source: &'a Source) -> Rc<[&'a Source]> {
        self.own_files
            .get(source.path(), || self.code.library_files(source).into())
    }

    fn imports(&self, source: &'a Source) -> Rc<[Link<'a>]> {
        let library = self.library_of(source);
        self.imports.get(library.path(), || {
            self.links(library, DirectiveKind::Import).collect()
        })
    }

    /// Every library that `library` exports, at any depth.
    fn passed_on(&self, library: &'a Source) -> Rc<[Link<'a>]> {
        self.passed_on.get(library.path(), || {
            let (mut links, mut seen) = (Vec::new(), HashSet::new());
            let mut unvisited: VecDeque<_> = self.links(library, DirectiveKind::Export).collect();
            while let Some(link) = unvisited.pop_front() {
                // Another `show` or `hide` on the way lets other names of the same library through.
                let clauses = link
                    .clauses
                    .iter()
                    .map(|directive| std::ptr::from_ref(*directive));
                if let Some(next) = link.files.first() {
                    if !seen.insert((next.path(), clauses.sorted().collect_vec())) {
                        continue;
                    }
                    let further = self.links(next, DirectiveKind::Export);
                    unvisited.extend(further.map(|further| further.after(&link)));
                }
                links.push(link);
            }
            links.into()
        })
    }

    fn links(&self, source: &'a Source, kind: DirectiveKind) -> impl Iterator<Item = Link<'a>> {
        let from = source.path();
        source.directives_of(kind).flat_map(move |directive| {
            directive.uris().map(move |uri| {
                let library = self.code.resolve_source(from, uri);
                Link {
                    from,
                    uri,
                    files: library
                        .map(|library| self.own_files(library))
                        .unwrap_or_default(),
                    clauses: iter::once(directive)
                        .filter(|_| !directive.is_plain())
                        .collect(),
                }
            })
        })
    }
}

fn declared_among<'a>(files: &[&'a Source], symbol: Symbol<'_>) -> impl Iterator<Item = Found<'a>> {
    let declared = files
        .iter()
        .flat_map(move |file| symbol.declarations_in(file));
    declared.map(Found::directly)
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
