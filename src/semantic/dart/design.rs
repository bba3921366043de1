//! Which copy of Material and Cupertino code uses: the SDK's, or the packages that succeed it. Their types differ.

use itertools::Itertools;

use super::library::{CUPERTINO, MATERIAL};
use crate::{project::Codebase, syntax::Source};

const MATERIAL_UI: &str = "package:material_ui/material_ui.dart";
const CUPERTINO_UI: &str = "package:cupertino_ui/cupertino_ui.dart";
const LOCALIZATIONS: &str = "package:flutter_localizations/flutter_localizations.dart";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Design {
    Sdk,
    Packages,
}

impl Design {
    /// The copy that `uri` belongs to, be it a public library or a file behind one.
    pub fn of_uri(uri: &str) -> Option<Self> {
        let (package, path) = uri.strip_prefix("package:")?.split_once('/')?;
        let part = path.trim_start_matches("src/").split(['/', '.']).next()?;
        match (package, part) {
            ("flutter", "material" | "cupertino") => Some(Self::Sdk),
            ("material_ui" | "cupertino_ui", _) => Some(Self::Packages),
            _ => None,
        }
    }

    /// The copy that a library imports. One with a prefix is there only for the odd widget.
    pub fn of_library(library: &Source) -> Option<Self> {
        let imports = library.imports();
        let copies =
            imports.filter_map(|one| Some((one.prefix.is_some(), Self::of_uri(&one.uri)?)));
        Some(copies.min_by_key(|(has_prefix, _)| *has_prefix)?.1)
    }

    /// This copy's counterpart of one of the SDK's libraries. Any other URI stays.
    pub fn uri(self, of_sdk: &str) -> &str {
        match (self, of_sdk) {
            (Self::Packages, MATERIAL | LOCALIZATIONS) => MATERIAL_UI,
            (Self::Packages, CUPERTINO) => CUPERTINO_UI,
            _ => of_sdk,
        }
    }

    pub fn has_counterpart(of_sdk: &str) -> bool {
        Self::Packages.uri(of_sdk) != of_sdk
    }
}

impl Codebase {
    /// The copy for new code in `file`: its own, else that of most files which `near` leads to, else its package's.
    pub fn design(&self, file: &Source, near: &Source) -> Design {
        let package = self.package_of(file.path());
        let has = |name| package.is_some_and(|package| package.depends_on(name));
        if !has("material_ui") && !has("cupertino_ui") {
            return Design::Sdk;
        }
        let of_most = || {
            let files = self.imported_files(near.path()).into_iter();
            let counts = files.filter_map(Design::of_library).counts();
            let is_sdk = counts.get(&Design::Sdk) > counts.get(&Design::Packages);
            if is_sdk {
                Design::Sdk
            } else {
                Design::Packages
            }
        };
        Design::of_library(self.library_of(file)).unwrap_or_else(of_most)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{codebase, path};

    #[test]
    fn new_code_follows_its_file_then_what_it_tests_then_the_pubspec() {
        let import = |uri: &str| format!("import '{uri}';\n");
        let (old, new) = (import(MATERIAL), import(MATERIAL_UI));
        for (dependency, test, widget, design) in [
            ("material_ui", "", "", Design::Packages),
            ("material_ui", "", new.as_str(), Design::Packages),
            ("material_ui", "", &old, Design::Sdk),
            ("material_ui", &old, &new, Design::Sdk),
            (
                "cupertino_ui",
                &import(CUPERTINO_UI),
                &old,
                Design::Packages,
            ),
            ("meta", "", "", Design::Sdk),
        ] {
            let code = codebase(&[
                (
                    "pubspec.yaml",
                    &format!("name: app\ndependencies:\n  {dependency}: any"),
                ),
                ("lib/a.dart", widget),
                ("test/a_test.dart", &(import("package:app/a.dart") + test)),
            ]);
            let suite = code.source(&path("test/a_test.dart")).unwrap();
            assert_eq!(
                code.design(suite, suite),
                design,
                "{dependency} {test} {widget}"
            );
        }
    }
}
