//! One package of the project.

use std::{collections::BTreeSet, sync::Arc};

use anyhow::Result;

use super::{
    Tool,
    manifest::{Manifest, PUBSPEC},
};
use crate::path::RelPath;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Package {
    pub name: String,
    pub folder: RelPath,
    /// The file that makes it a package.
    pub manifest: RelPath,
    pub dependencies: BTreeSet<String>,
    pub dev_dependencies: BTreeSet<String>,
    /// The files and folders that Flutter bundles.
    pub assets: Vec<RelPath>,
    /// The main file that `flutter gen-l10n` writes.
    pub translations: Option<RelPath>,
    /// Whether Flutter registers its Dart code in apps that do not import it.
    pub has_dart_plugin: bool,
    /// The command that runs its tests.
    pub tool: Tool,
    /// Whether the user asked for its tests.
    pub is_selected: bool,
}

/// A name that a library of some package provides.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Export {
    /// The name that `show` and `hide` know it by: for a member, its extension's.
    pub name: Arc<str>,
    /// The file that declares it. For a dependency, that is `PACKAGE/PATH`.
    pub origin: RelPath,
}

impl Package {
    pub(super) fn new(file: RelPath, manifest: &Manifest, is_selected: bool) -> Self {
        let folder = file.parent();
        let assets = manifest.assets.iter().flat_map(|asset| folder.join(asset));
        Self {
            name: manifest.name.clone(),
            assets: assets.collect(),
            translations: manifest
                .translations
                .iter()
                .find_map(|file| folder.join(file).ok()),
            has_dart_plugin: manifest.has_dart_plugin,
            folder,
            manifest: file,
            dependencies: manifest.dependencies.clone(),
            dev_dependencies: manifest.dev_dependencies.clone(),
            tool: manifest.tool,
            is_selected,
        }
    }

    /// Reads a package from the text of its pubspec.
    pub fn parse(folder: RelPath, pubspec: &str) -> Result<Self> {
        Self::from_manifest(folder.child(PUBSPEC), pubspec)
    }

    /// Reads a package from the text of its `pubspec.yaml` or `package.json`.
    pub fn from_manifest(file: RelPath, text: &str) -> Result<Self> {
        let manifest = Manifest::parse(file.file_name(), text)?;
        Ok(Self::new(file, &manifest, true))
    }

    /// A folder that only its testmend configuration marks as a project.
    pub(super) fn of_configuration(name: &str, file: RelPath) -> Self {
        Self {
            name: name.to_owned(),
            folder: file.parent(),
            manifest: file,
            dependencies: BTreeSet::new(),
            dev_dependencies: BTreeSet::new(),
            assets: Vec::new(),
            translations: None,
            has_dart_plugin: false,
            tool: Tool::Other,
            is_selected: true,
        }
    }

    pub fn is_dart(&self) -> bool {
        matches!(self.tool, Tool::Dart | Tool::Flutter)
    }

    /// Whether its tests may import `package:name`.
    pub fn depends_on(&self, name: &str) -> bool {
        self.dependencies.contains(name) || self.dev_dependencies.contains(name)
    }

    /// Whether `path` may be among its assets.
    pub fn bundles(&self, path: &RelPath) -> bool {
        path.ancestors().any(|above| self.assets.contains(&above))
    }

    pub fn lib(&self) -> RelPath {
        self.folder.child("lib")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flutter_is_known_by_its_sdk_dependency_however_the_file_was_saved() {
        let text = "\u{feff}name: shop\r\ndependencies:\r\ndev_dependencies:\r\n  flutter_test: {sdk: flutter}\r\n  mocktail:\r\n";
        let package = Package::parse(RelPath::root(), text).unwrap();
        assert_eq!(
            (package.name.as_str(), package.tool),
            ("shop", Tool::Flutter)
        );
        assert!(package.depends_on("mocktail"));
    }

    #[test]
    fn an_asset_is_known_however_it_is_listed() {
        let path = crate::testing::path;
        for list in [
            "\n    - help/",
            " [help/]",
            "\n    - './help/faq.md'",
            "\n    - path: help/\n      flavors: [free]",
        ] {
            let pubspec = format!("name: shop\n# - notes/\nflutter:\n  assets:{list}\n");
            let package = Package::parse(path("app"), &pubspec).unwrap();
            assert!(package.bundles(&path("app/help/faq.md")), "{list}");
            assert!(!package.bundles(&path("app/notes/faq.md")), "{list}");
        }
    }

    #[test]
    fn a_name_that_only_looks_like_flutter_is_plain_dart() {
        let package = Package::parse(
            RelPath::root(),
            "name: flutter_tools\n# sdk: flutter\ndependencies:\n  flutter_lints: 1.10\n",
        );
        assert_eq!(package.unwrap().tool, Tool::Dart);
    }
}
