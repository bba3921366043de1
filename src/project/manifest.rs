//! What `pubspec.yaml` and `package.json` have in common, with the files that list a workspace's members.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use camino::Utf8Path;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use super::{
    document::{items_of, members_of, parse, read_document, strings_in},
    tool::Tool,
    translations,
};

pub const PUBSPEC: &str = "pubspec.yaml";
pub const PACKAGE_JSON: &str = "package.json";
pub const MELOS: &str = "melos.yaml";
const PNPM_WORKSPACE: &str = "pnpm-workspace.yaml";

#[derive(Debug)]
pub struct Manifest {
    pub name: String,
    pub tool: Tool,
    pub dependencies: BTreeSet<String>,
    pub dev_dependencies: BTreeSet<String>,
    /// The folders of its path dependencies, as written.
    pub dependency_folders: Vec<String>,
    /// The files and folders that Flutter bundles, as written.
    pub assets: Vec<String>,
    /// The main file that `flutter gen-l10n` writes.
    pub translations: Option<String>,
    pub has_dart_plugin: bool,
    pub is_pub_workspace: bool,
    pub joins_pub_workspace: bool,
}

type Section = Option<BTreeMap<String, Value>>;

#[derive(Deserialize)]
pub(super) struct Pubspec {
    /// Empty in `pubspec_overrides.yaml`.
    #[serde(default)]
    pub name: String,
    #[serde(default)]
    pub version: Value,
    #[serde(default)]
    pub environment: Value,
    #[serde(default)]
    pub flutter: Value,
    pub dependencies: Section,
    pub dev_dependencies: Section,
    pub dependency_overrides: Section,
    pub workspace: Option<Vec<String>>,
    pub resolution: Option<String>,
}

impl Pubspec {
    /// The pubspec in `folder`, with the sections that its `pubspec_overrides.yaml` replaces.
    pub fn read(folder: &Utf8Path) -> Result<Self> {
        let file = folder.join(PUBSPEC);
        let mut pubspec: Self = read_document(&file)?;
        ensure!(!pubspec.name.is_empty(), "{file} has no `name`");
        if let Ok(overrides) = read_document::<Value>(&folder.join("pubspec_overrides.yaml")) {
            let dependencies = overrides.get("dependency_overrides");
            replace(&mut pubspec.dependency_overrides, dependencies);
            replace(&mut pubspec.workspace, overrides.get("workspace"));
            replace(&mut pubspec.resolution, overrides.get("resolution"));
        }
        Ok(pubspec)
    }

    /// Whether any of its sections names a package.
    pub fn names(&self, package: &str) -> bool {
        self.named_packages().any(|(name, _)| name == package)
    }

    fn named_packages(&self) -> impl Iterator<Item = (&String, &Value)> {
        let declared = entries(&self.dependencies).chain(entries(&self.dev_dependencies));
        declared.chain(entries(&self.dependency_overrides))
    }
}

/// A key with no value still replaces the section.
fn replace<T: DeserializeOwned>(section: &mut Option<T>, replacement: Option<&Value>) {
    if let Some(replacement) = replacement {
        *section = T::deserialize(replacement).ok();
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PackageJson {
    #[serde(default)]
    name: String,
    dependencies: Section,
    dev_dependencies: Section,
}

impl Manifest {
    pub fn read(folder: &Utf8Path, file: &str) -> Result<Self> {
        if file == PACKAGE_JSON {
            return read_document(&folder.join(file)).map(Self::of_node);
        }
        Ok(Self {
            translations: translations::output_in(folder),
            ..Self::of_pub(Pubspec::read(folder)?)
        })
    }

    pub fn parse(file: &str, text: &str) -> Result<Self> {
        if file == PACKAGE_JSON {
            parse(file, text).map(Self::of_node)
        } else {
            parse(file, text).map(Self::of_pub)
        }
    }

    fn of_pub(pubspec: Pubspec) -> Self {
        let sources = || pubspec.named_packages().map(|(_, source)| source);
        let flutter = sources().find(|source| source["sdk"] == "flutter");
        let folders = sources().filter_map(|source| source["path"].as_str());
        let section = &pubspec.flutter;
        let listed = items_of(&section["assets"]).map(|entry| entry.get("path").unwrap_or(entry));
        let fonts = items_of(&section["fonts"]).flat_map(|family| items_of(&family["fonts"]));
        let assets = listed
            .chain(fonts.map(|font| &font["asset"]))
            .filter_map(Value::as_str);
        let mut platforms = members_of(&section["plugin"]["platforms"]);
        Self {
            assets: assets.map(Into::into).collect(),
            translations: None,
            has_dart_plugin: platforms.any(|(_, platform)| platform["dartPluginClass"].is_string()),
            tool: flutter.map_or(Tool::Dart, |_| Tool::Flutter),
            dependencies: names(&pubspec.dependencies),
            dev_dependencies: names(&pubspec.dev_dependencies),
            dependency_folders: folders.map(Into::into).collect(),
            is_pub_workspace: pubspec.workspace.is_some(),
            joins_pub_workspace: pubspec.resolution.as_deref() == Some("workspace"),
            name: pubspec.name,
        }
    }

    fn of_node(json: PackageJson) -> Self {
        let sources = entries(&json.dependencies).chain(entries(&json.dev_dependencies));
        let folder = |(_, source): (_, &Value)| {
            let (protocol, folder) = source.as_str()?.split_once(':')?;
            matches!(protocol, "file" | "link" | "portal").then(|| folder.to_owned())
        };
        Self {
            tool: Tool::Node,
            dependencies: names(&json.dependencies),
            dev_dependencies: names(&json.dev_dependencies),
            dependency_folders: sources.filter_map(folder).collect(),
            assets: Vec::new(),
            translations: None,
            has_dart_plugin: false,
            is_pub_workspace: false,
            joins_pub_workspace: false,
            name: json.name,
        }
    }
}

/// The globs for the members of the melos, npm, Yarn or pnpm workspace in `folder`. A `!` starts an exception.
pub fn member_globs(folder: &Utf8Path, file: &str) -> Result<Vec<String>> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Listed {
        packages: Vec<String>,
        ignore: Vec<String>,
    }
    let is_node = file == PACKAGE_JSON;
    let list = folder.join(if is_node { PNPM_WORKSPACE } else { MELOS });
    if list.is_file() {
        let Listed { packages, ignore } = read_document(&list)?;
        let exceptions = ignore.iter().map(|glob| format!("!{glob}"));
        return Ok(packages.into_iter().chain(exceptions).collect());
    }
    let json = is_node.then(|| read_document(&folder.join(file)).ok());
    let json = json.flatten().unwrap_or_default();
    Ok(listed_workspaces(&json).map(str::to_owned).collect())
}

/// The globs under `workspaces` in a `package.json`, which for Yarn may be an object that holds them.
pub fn listed_workspaces(manifest: &Value) -> impl Iterator<Item = &str> {
    let workspaces = &manifest["workspaces"];
    strings_in(workspaces.get("packages").unwrap_or(workspaces))
}

pub(super) fn entries(section: &Section) -> impl Iterator<Item = (&String, &Value)> {
    section.iter().flatten()
}

fn names(section: &Section) -> BTreeSet<String> {
    section.iter().flat_map(BTreeMap::keys).cloned().collect()
}
