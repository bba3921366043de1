//! What `pubspec.yaml` and `package.json` have in common, with the files that list a workspace's members.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
};

use anyhow::{Context, Result, anyhow, ensure};
use camino::Utf8Path;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

use super::Tool;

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
    pub dependencies: Section,
    pub dev_dependencies: Section,
    pub dependency_overrides: Section,
    pub workspace: Option<Vec<String>>,
    pub resolution: Option<String>,
}

impl Pubspec {
    /// The pubspec in `folder`, with the sections that its `pubspec_overrides.yaml` replaces.
    pub fn read(folder: &Utf8Path) -> Result<Self> {
        let mut pubspec: Self = read(&folder.join(PUBSPEC))?;
        ensure!(
            !pubspec.name.is_empty(),
            "{} has no `name`",
            folder.join(PUBSPEC)
        );
        if let Ok(overrides) =
            read::<BTreeMap<String, Value>>(&folder.join("pubspec_overrides.yaml"))
        {
            replace(
                &mut pubspec.dependency_overrides,
                overrides.get("dependency_overrides"),
            );
            replace(&mut pubspec.workspace, overrides.get("workspace"));
            replace(&mut pubspec.resolution, overrides.get("resolution"));
        }
        Ok(pubspec)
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
    /// A list of globs, or for Yarn an object that holds one.
    #[serde(default)]
    workspaces: Value,
}

impl Manifest {
    pub fn read(folder: &Utf8Path, file: &str) -> Result<Self> {
        if file == PACKAGE_JSON {
            return read(&folder.join(file)).map(Self::of_node);
        }
        Pubspec::read(folder).map(Self::of_pub)
    }

    pub fn parse(file: &str, text: &str) -> Result<Self> {
        if file == PACKAGE_JSON {
            parse(file, text).map(Self::of_node)
        } else {
            parse(file, text).map(Self::of_pub)
        }
    }

    fn of_pub(pubspec: Pubspec) -> Self {
        let sections = [
            &pubspec.dependencies,
            &pubspec.dev_dependencies,
            &pubspec.dependency_overrides,
        ];
        Self {
            tool: if sources(&sections).any(|source| source["sdk"] == "flutter") {
                Tool::Flutter
            } else {
                Tool::Dart
            },
            dependencies: names(&pubspec.dependencies),
            dev_dependencies: names(&pubspec.dev_dependencies),
            dependency_folders: sources(&sections)
                .filter_map(|it| it["path"].as_str())
                .map(Into::into)
                .collect(),
            is_pub_workspace: pubspec.workspace.is_some(),
            joins_pub_workspace: pubspec.resolution.as_deref() == Some("workspace"),
            name: pubspec.name,
        }
    }

    fn of_node(json: PackageJson) -> Self {
        let folder = |source: &Value| {
            let (protocol, folder) = source.as_str()?.split_once(':')?;
            matches!(protocol, "file" | "link" | "portal").then(|| folder.to_owned())
        };
        Self {
            tool: Tool::Node,
            dependencies: names(&json.dependencies),
            dev_dependencies: names(&json.dev_dependencies),
            dependency_folders: sources(&[&json.dependencies, &json.dev_dependencies])
                .filter_map(folder)
                .collect(),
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
    let list = folder.join(if file == PACKAGE_JSON {
        PNPM_WORKSPACE
    } else {
        MELOS
    });
    if list.is_file() {
        let Listed { packages, ignore } = read(&list)?;
        return Ok(packages
            .into_iter()
            .chain(ignore.iter().map(|glob| format!("!{glob}")))
            .collect());
    }
    let json = (file == PACKAGE_JSON)
        .then(|| read::<PackageJson>(&folder.join(file)).ok())
        .flatten();
    let globs = json.map(|json| {
        json.workspaces
            .get("packages")
            .unwrap_or(&json.workspaces)
            .clone()
    });
    Ok(globs
        .and_then(|globs| serde_json::from_value(globs).ok())
        .unwrap_or_default())
}

pub(super) fn read<T: DeserializeOwned>(file: &Utf8Path) -> Result<T> {
    let text = fs::read_to_string(file).map_err(Into::into);
    text.and_then(|text| parse(file.as_str(), &text))
        .with_context(|| format!("cannot read {file}"))
}

fn parse<T: DeserializeOwned>(file: &str, text: &str) -> Result<T> {
    let text = text.trim_start_matches('\u{feff}');
    if file.ends_with(".json") || file.ends_with(".fvmrc") {
        return Ok(serde_json::from_str(text)?);
    }
    serde_saphyr::from_str(text).map_err(|error| anyhow!("{}", error.without_snippet()))
}

pub(super) fn entries(section: &Section) -> impl Iterator<Item = (&String, &Value)> {
    section.iter().flatten()
}

fn names(section: &Section) -> BTreeSet<String> {
    section.iter().flat_map(BTreeMap::keys).cloned().collect()
}

fn sources<'a>(sections: &[&'a Section]) -> impl Iterator<Item = &'a Value> {
    sections
        .iter()
        .copied()
        .flatten()
        .flat_map(BTreeMap::values)
}
