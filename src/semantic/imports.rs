//! The import graph: which files each file names, and so what can affect it.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Target, room::Room};
use crate::{
    path::RelPath,
    project::Codebase,
    syntax::{Directive, DirectiveKind, Language, Source},
};

/// Everything that a file imports, exports or includes, at any depth.
#[derive(Debug, Default)]
pub struct Closure {
    pub files: BTreeSet<RelPath>,
    /// Whether some import could not be followed, so that `files` may lack something.
    pub has_gaps: bool,
}

impl Codebase {
    pub fn resolve(&self, from: &RelPath, uri: &str) -> Target {
        (Room::of_language(Language::of(from)).resolve)(self, from, uri)
    }

    /// Where Node would look, even for a `from` that is no script.
    pub fn resolve_module(&self, from: &RelPath, specifier: &str) -> Target {
        (Room::of_language(Some(Language::JavaScript)).resolve)(self, from, specifier)
    }

    /// The project file that a URI names, if it exists.
    pub fn resolve_source(&self, from: &RelPath, uri: &str) -> Option<&Source> {
        match self.resolve(from, uri) {
            Target::File(path) => self.source(&path),
            _ => None,
        }
    }

    /// The `package:` URI of a file under some `lib/`.
    pub fn package_uri(&self, path: &RelPath) -> Option<String> {
        let package = self.package_of(path)?;
        let inside = path.strip_folder(&package.lib())?;
        Some(format!("package:{}/{inside}", package.name))
    }

    /// Where a run of `suite` starts: the suite, and the nearest `flutter_test_config.dart`.
    /// Those nearer by that do not exist are listed too, since creating one would count.
    pub fn entry_points(&self, suite: &RelPath) -> Vec<RelPath> {
        let top = self.package_of(suite).map(|package| &package.folder);
        let is_inside = |folder: &RelPath| top.is_none_or(|top| folder.is_under(top));
        let folders = suite.parent().ancestors().take_while(is_inside);
        let configs = folders.map(|folder| folder.child("flutter_test_config.dart"));
        let nearest = configs.take_while_inclusive(|config| !self.exists(config));
        nearest.chain([suite.clone()]).collect()
    }

    /// Each URI that a file names, in any branch of any directive, with where it points.
    pub fn links<'a>(&self, source: &'a Source) -> impl Iterator<Item = (&'a str, Target)> {
        let uris = source.directives().iter().flat_map(Directive::uris);
        uris.map(|uri| (uri, self.resolve(source.path(), uri)))
    }

    pub fn closure(&self, entry_points: impl IntoIterator<Item = RelPath>) -> Closure {
        let mut closure = Closure::default();
        let mut unvisited: Vec<RelPath> = entry_points.into_iter().collect();
        while let Some(path) = unvisited.pop() {
            if !closure.files.insert(path.clone()) {
                continue;
            }
            let Some(source) = self.source(&path) else {
                closure.has_gaps |=
                    self.exists(&path) || self.is_unseen(&path) || self.package_of(&path).is_none();
                continue;
            };
            for (uri, target) in self.links(source) {
                match target {
                    Target::File(next) => unvisited.push(next),
                    Target::Unknown => {
                        tracing::debug!(%path, uri, "an import cannot be followed");
                        closure.has_gaps = true;
                    }
                    Target::Sdk(_) | Target::Dependency(_) => {}
                }
            }
        }
        closure
    }

    /// The project's files that `source` names in directives of one kind.
    pub fn linked<'a>(
        &'a self,
        source: &'a Source,
        kind: DirectiveKind,
    ) -> impl Iterator<Item = &'a Source> {
        let uris = source.directives_of(kind).flat_map(Directive::uris);
        uris.filter_map(|uri| self.resolve_source(source.path(), uri))
    }

    /// The file that holds the imports for `source`: its library if it is a part, else itself.
    pub fn library_of<'a>(&'a self, source: &'a Source) -> &'a Source {
        let Some(part_of) = source.directives_of(DirectiveKind::PartOf).next() else {
            return source;
        };
        let includes_source = |library: &Source| {
            self.linked(library, DirectiveKind::Part)
                .any(|part| part.path() == source.path())
        };
        self.resolve_source(source.path(), &part_of.uri)
            .or_else(|| self.sources_where(includes_source).pop())
            .unwrap_or(source)
    }

    /// A library and its parts, given any one of them.
    pub fn library_files<'a>(&'a self, source: &'a Source) -> Vec<&'a Source> {
        let library = self.library_of(source);
        let mut files = vec![library];
        for part in library.directives_of(DirectiveKind::Part) {
            files.extend(self.resolve_source(library.path(), &part.uri));
        }
        files
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{codebase, path};

    fn shop() -> Codebase {
        codebase(&[
            (
                "test/a_test.dart",
                "import 'package:app/app.dart' hide Hidden; import 'dart:io';",
            ),
            (
                "lib/app.dart",
                "export 'src/caf%C3%A9.dart'; export 'app.dart';",
            ),
            (
                "lib/src/café.dart",
                "import '../../../stub.dart' if (dart.library.io) '/io.dart'; part 'cart.dart'; class Hidden {}",
            ),
            ("lib/src/cart.dart", "part of shop; class Cart {}"),
            ("lib/stub.dart", ""),
            ("lib/io.dart", ""),
            ("lib/unused.dart", "class Cart {}"),
        ])
    }

    #[test]
    fn a_closure_follows_exports_parts_and_every_conditional_branch() {
        let closure = shop().closure([path("test/a_test.dart")]);
        assert_eq!(
            closure.files.iter().join(" "),
            "lib/app.dart lib/io.dart lib/src/café.dart lib/src/cart.dart lib/stub.dart test/a_test.dart"
        );
        assert!(!closure.has_gaps);
    }

    #[test]
    fn an_import_from_outside_the_project_is_a_gap() {
        assert!(
            codebase(&[("test/a_test.dart", "import '../../x.dart';")])
                .closure([path("test/a_test.dart")])
                .has_gaps
        );
    }

    #[test]
    fn a_name_means_what_the_imports_let_through() {
        let code = shop();
        let test = code.source(&path("test/a_test.dart")).unwrap();
        let cart = code.definition(test, "Cart").unwrap().node().source();
        assert_eq!(cart.path().as_str(), "lib/src/cart.dart");
        assert_eq!(code.library_of(cart).path().as_str(), "lib/src/café.dart");
        assert!(code.definition(test, "Hidden").is_none());
    }
}
