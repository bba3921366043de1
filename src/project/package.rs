//! What a `pubspec.yaml` says.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;

use super::Tool;
use crate::path::RelPath;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Package {
    pub name: String,
    pub folder: RelPath,
    pub dependencies: BTreeSet<String>,
    pub dev_dependencies: BTreeSet<String>,
    /// The command that runs its tests.
    pub tool: Tool,
    /// Whether the user asked for its tests.
    pub is_selected: bool,
}

impl Package {
    pub(super) fn new(folder: RelPath, pubspec: &Pubspec, is_selected: bool) -> Self {
        let names = |section: &Section| section.iter().flat_map(BTreeMap::keys).cloned().collect();
        let needs_flutter = pubspec.entries().any(|(_, source)| source["sdk"] == "flutter");
        Self {
            name: pubspec.name.clone(),
            folder,
            dependencies: names(&pubspec.dependencies),
            dev_dependencies: names(&pubspec.dev_dependencies),
            tool: if needs_flutter { Tool::Flutter } else { Tool::Dart },
            is_selected,
        }
    }

    /// Reads a package from the text of its pubspec.
    pub fn parse(folder: RelPath, pubspec: &str) -> Result<Self> {
        Ok(Self::new(folder, &Pubspec::parse(pubspec)?, true))
    }

    /// Whether its tests may import `package:name`.
    pub fn depends_on(&self, name: &str) -> bool {
        self.dependencies.contains(name) || self.dev_dependencies.contains(name)
    }

    pub fn lib(&self) -> RelPath {
        self.folder.child("lib")
    }
}

type Section = Option<BTreeMap<String, Value>>;

#[derive(Debug, Deserialize)]
pub(super) struct Pubspec {
    /// Empty in `pubspec_overrides.yaml`.
    #[serde(default)]
    pub name: String,
    dependencies: Section,
    dev_dependencies: Section,
    pub dependency_overrides: Section,
    pub workspace: Option<Vec<String>>,
    pub resolution: Option<String>,
}

impl Pubspec {
    pub fn parse(text: &str) -> Result<Self> {
        Ok(serde_saphyr::from_str(text)?)
    }

    fn entries(&self) -> impl Iterator<Item = (&String, &Value)> {
        [&self.dependencies, &self.dev_dependencies, &self.dependency_overrides].into_iter().flatten().flatten()
    }

    /// The folders of its path dependencies, as written.
    pub fn dependency_folders(&self) -> impl Iterator<Item = &str> {
        self.entries().filter_map(|(_, source)| source["path"].as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flutter_is_known_by_its_sdk_dependency_however_the_file_was_saved() {
        let text = "\u{feff}name: shop\r\ndependencies:\r\ndev_dependencies:\r\n  flutter_test: {sdk: flutter}\r\n  mocktail:\r\n";
        let package = Package::parse(RelPath::root(), text).unwrap();
        assert_eq!((package.name.as_str(), package.tool), ("shop", Tool::Flutter));
        assert!(package.depends_on("mocktail"));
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
