//! What each file imports, and so what it can see and what can affect it.

use std::collections::BTreeSet;

use itertools::Itertools;
use percent_encoding::percent_decode_str;

use super::Codebase;
use crate::{
    path::RelPath,
    syntax::{Declaration, DirectiveKind, Language, Source},
};

/// Where the URI of a directive points.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// A path in the project. The file may be missing.
    File(RelPath),
    /// `dart:NAME`.
    Sdk(String),
    /// A package outside the project.
    Dependency(String),
    /// Anything else, such as a path above the project root.
    Unknown,
}

/// Everything that a file imports, exports or includes, at any depth.
#[derive(Debug, Default)]
pub struct Closure {
    pub files: BTreeSet<RelPath>,
    /// Whether some import could not be followed, so that `files` may lack something.
    pub has_gaps: bool,
}

impl Codebase {
    pub fn resolve(&self, from: &RelPath, uri: &str) -> Target {
        if Language::of(from) == Some(Language::JavaScript) {
            return self.resolve_module(from, uri);
        }
        let uri = percent_decode_str(uri).decode_utf8_lossy();
        let file =
            |folder: RelPath, rest: &str| folder.join(rest).map_or(Target::Unknown, Target::File);
        match uri.split_once(':') {
            Some(("dart", library)) => Target::Sdk(library.to_owned()),
            Some(("package", rest)) => {
                let (name, rest) = rest.split_once('/').unwrap_or((rest, ""));
                let own = self.package_of(from).filter(|package| package.name == name);
                own.or_else(|| self.package_named(name)).map_or_else(
                    || Target::Dependency(name.to_owned()),
                    |package| file(package.lib(), rest),
                )
            }
            Some(_) => Target::Unknown,
            // Inside `lib/` a relative URI is resolved against a `package:` one, which it cannot leave.
            None => match self
                .package_of(from)
                .and_then(|package| Some((package.lib(), from.strip_folder(&package.lib())?)))
            {
                Some((lib, inside)) => file(lib, &within_lib(inside, &uri)),
                None => file(from.parent(), &uri),
            },
        }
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
        Some(format!(
            "package:{}/{}",
            package.name,
            path.strip_folder(&package.lib())?
        ))
    }

    /// Where a run of `suite` starts: the suite, and the nearest `flutter_test_config.dart`.
    /// Those nearer by that do not exist are listed too, since creating one would count.
    pub fn entry_points(&self, suite: &RelPath) -> Vec<RelPath> {
        let package = self
            .package_of(suite)
            .map(|package| package.folder.clone())
            .unwrap_or_default();
        let folders = suite
            .parent()
            .ancestors()
            .take_while(|folder| folder.is_under(&package));
        let configs = folders.map(|folder| folder.child("flutter_test_config.dart"));
        configs
            .take_while_inclusive(|config| !self.exists(config))
            .chain([suite.clone()])
            .collect()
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
                    self.exists(&path) || self.is_linked(&path) || self.package_of(&path).is_none();
                continue;
            };
            for uri in source
                .directives()
                .iter()
                .flat_map(|directive| directive.uris())
            {
                match self.resolve(&path, uri) {
                    Target::File(next) => unvisited.push(next),
                    Target::Unknown => closure.has_gaps = true,
                    Target::Sdk(_) | Target::Dependency(_) => {}
                }
            }
        }
        closure
    }

    /// The file that holds the imports for `source`: its library if it is a part, else itself.
    pub fn library_of<'a>(&'a self, source: &'a Source) -> &'a Source {
        let Some(part_of) = source
            .directives()
            .iter()
            .find(|directive| directive.kind == DirectiveKind::PartOf)
        else {
            return source;
        };
        let includes_it = |library: &Source| {
            self.linked(library, DirectiveKind::Part, "")
                .any(|part| part.path() == source.path())
        };
        let named = self.resolve_source(source.path(), &part_of.uri);
        named
            .or_else(|| self.sources_where(includes_it).pop())
            .unwrap_or(source)
    }

    /// A library and its parts, given any one of them.
    pub fn library_files<'a>(&'a self, source: &'a Source) -> Vec<&'a Source> {
        let library = self.library_of(source);
        std::iter::once(library)
            .chain(self.linked(library, DirectiveKind::Part, ""))
            .collect()
    }

    /// The project's top-level declaration that `name` means in `source`, under any import prefix.
    pub fn definition<'a>(&'a self, source: &'a Source, name: &str) -> Option<Declaration<'a>> {
        if source.language() == Some(Language::JavaScript) {
            return self.module_definition(source, name);
        }
        let library = self.library_of(source);
        let imported = || {
            self.linked(library, DirectiveKind::Import, name)
                .find_map(|import| self.exported(import, name))
        };
        self.declared_in(library, name).or_else(imported)
    }

    /// The top-level declaration that importing `library` provides under `name`, through any barrels.
    pub fn exported<'a>(&'a self, library: &'a Source, name: &str) -> Option<Declaration<'a>> {
        let mut visited = BTreeSet::new();
        let mut unvisited = vec![library];
        while let Some(library) = unvisited.pop().filter(|_| !name.starts_with('_')) {
            if visited.insert(library.path()) {
                if let Some(found) = self.declared_in(library, name) {
                    return Some(found);
                }
                unvisited.extend(self.linked(library, DirectiveKind::Export, name));
            }
        }
        None
    }

    fn declared_in<'a>(&'a self, library: &'a Source, name: &str) -> Option<Declaration<'a>> {
        let mut declaring = self
            .library_files(library)
            .into_iter()
            .filter(|file| file.declares(name));
        declaring.find_map(|file| {
            file.root()?
                .declarations()
                .find(|found| found.name() == name)
        })
    }

    /// The project files behind those directives of one kind that let `name` through.
    fn linked<'a>(
        &'a self,
        source: &'a Source,
        kind: DirectiveKind,
        name: &str,
    ) -> impl Iterator<Item = &'a Source> {
        let directives = source
            .directives()
            .iter()
            .filter(move |directive| directive.kind == kind && directive.admits(name));
        directives.filter_map(|directive| self.resolve_source(source.path(), &directive.uri))
    }
}

/// Follows `uri` from the file `inside` of `lib/`. Steps above `lib/` stay there.
fn within_lib(inside: &str, uri: &str) -> String {
    let mut parts: Vec<&str> = if uri.starts_with('/') {
        Vec::new()
    } else {
        inside.split('/').collect()
    };
    parts.pop();
    for step in uri.split('/').filter(|step| !matches!(*step, "" | ".")) {
        if step == ".." {
            parts.pop();
        } else {
            parts.push(step);
        }
    }
    parts.join("/")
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
