//! Which names a library provides, whether it is the project's, a dependency's or the SDK's.

mod dependencies;
mod sdk;

use std::{collections::BTreeSet, sync::Arc};

pub use dependencies::Dependencies;

use super::{Codebase, Target};
use crate::{
    path::RelPath,
    syntax::{Declaration, DeclarationKind, Directive, Source},
};

/// Something that only an import can bring into scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Symbol<'a> {
    /// A top-level name.
    Name(&'a str),
    /// A member of an extension.
    Member(&'a str),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Export {
    /// The name that `show` and `hide` know it by: for a member, its extension's.
    pub name: Arc<str>,
    /// Tells two declarations of one name apart.
    pub origin: RelPath,
}

impl<'a> Symbol<'a> {
    pub fn name(self) -> &'a str {
        let (Self::Name(name) | Self::Member(name)) = self;
        name
    }

    /// The top-level declaration in `file` that is this name, or that holds this member.
    pub fn declared_in(self, file: &Source) -> Option<Declaration<'_>> {
        let may_declare = matches!(self, Self::Name(_)) || file.mentions("extension");
        let root = (may_declare && file.declares(self.name())).then(|| file.root())??;
        root.declarations().find(|found| match self {
            Self::Name(name) => found.name() == name,
            Self::Member(name) => {
                found.kind() == DeclarationKind::Extension && found.member(name).is_some()
            }
        })
    }
}

/// The `dart:` libraries whose names are known without the analysis server.
pub fn sdk_libraries() -> impl Iterator<Item = String> {
    sdk::LIBRARIES
        .iter()
        .map(|(library, _)| *library)
        .chain(["ui"])
        .map(|library| format!("dart:{library}"))
}

impl Codebase {
    /// What `uri`, written in the file `from`, provides for `symbol`.
    pub fn export(&self, from: &RelPath, uri: &str, symbol: Symbol<'_>) -> Option<Export> {
        self.export_avoiding(from, uri, symbol, &mut BTreeSet::new())
    }

    /// What an import or export lets through for `symbol`.
    pub fn export_through(
        &self,
        from: &RelPath,
        directive: &Directive,
        symbol: Symbol<'_>,
    ) -> Option<Export> {
        self.export(from, &directive.uri, symbol)
            .filter(|export| directive.admits(&export.name))
    }

    /// Whether code in `source` can use `symbol`, after `prefix` if there is one.
    pub fn can_see(&self, source: &Source, prefix: Option<&str>, symbol: Symbol<'_>) -> bool {
        let library = self.library_of(source);
        let is_own = || {
            self.library_files(library)
                .iter()
                .any(|file| symbol.declared_in(file).is_some())
        };
        let is_core = || matches!(symbol, Symbol::Name(name) if sdk::declares("core", name));
        // An extension applies even when it is imported with a prefix.
        let fits = |import: &&Directive| {
            import.prefix.as_deref() == prefix || matches!(symbol, Symbol::Member(_))
        };
        let mut imports = library.imports().filter(fits);
        (prefix.is_none() && (is_core() || is_own()))
            || imports.any(|import| {
                self.export_through(library.path(), import, symbol)
                    .is_some()
            })
    }

    fn export_avoiding(
        &self,
        from: &RelPath,
        uri: &str,
        symbol: Symbol<'_>,
        visited: &mut BTreeSet<RelPath>,
    ) -> Option<Export> {
        let path = match self.resolve(from, uri) {
            _ if symbol.name().starts_with('_') => return None,
            Target::File(path) => path,
            Target::Sdk(library) if library != "ui" => {
                let is_declared =
                    matches!(symbol, Symbol::Name(name) if sdk::declares(&library, name));
                return is_declared.then(|| Export {
                    name: symbol.name().into(),
                    origin: RelPath::root(),
                });
            }
            _ => return self.dependencies(from).export(uri, symbol),
        };
        let library = self
            .source(&path)
            .filter(|_| visited.insert(path.clone()))?;
        if let Some(found) = self
            .library_files(library)
            .into_iter()
            .find_map(|file| symbol.declared_in(file))
        {
            let is_public = !found.name().is_empty() && !found.is_private();
            return is_public.then(|| Export {
                name: found.name().into(),
                origin: path,
            });
        }
        let exports = library.exports();
        let mut open =
            exports.filter(|it| matches!(symbol, Symbol::Member(_)) || it.admits(symbol.name()));
        open.find_map(|it| {
            self.export_avoiding(&path, &it.uri, symbol, visited)
                .filter(|found| it.admits(&found.name))
        })
    }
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
