//! Which files make up the project. Ignored files count: generated code and assets often are.

use std::{collections::BTreeMap, fs::Metadata, time::SystemTime};

use anyhow::{Context, Result};
use camino::Utf8Path;
use ignore::{DirEntry, WalkBuilder};

use super::Project;
use crate::path::RelPath;

/// Folders that tools fill and that no test reads.
const TOOL_FOLDERS: &[&str] = &[
    ".git",
    ".hg",
    ".jj",
    ".testmend",
    ".dart_tool",
    ".fvm",
    ".pub-cache",
    ".gradle",
    ".cxx",
    ".idea",
    ".symlinks",
    ".plugin_symlinks",
    "node_modules",
    ".next",
    ".turbo",
    "Pods",
    "DerivedData",
];

/// Enough to tell that a file has changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub bytes: u64,
    pub modified: Option<SystemTime>,
}

impl From<&Metadata> for Stamp {
    fn from(metadata: &Metadata) -> Self {
        Self { bytes: metadata.len(), modified: metadata.modified().ok() }
    }
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Listing {
    pub files: BTreeMap<RelPath, Stamp>,
    /// Symbolic links. They are never followed.
    pub links: Vec<RelPath>,
    pub folders: Vec<RelPath>,
}

impl Listing {
    pub fn of(project: &Project) -> Result<Self> {
        Self::below(&project.root, project.packages.iter().map(|package| &package.folder))
    }

    /// Lists `folders`, which are given outer ones first.
    pub fn below<'a>(root: &Utf8Path, folders: impl IntoIterator<Item = &'a RelPath>) -> Result<Self> {
        let mut listing = Self::default();
        for folder in folders {
            if !listing.folders.contains(folder) {
                listing.add(root, folder)?;
            }
        }
        listing.links.sort();
        listing.folders.sort();
        Ok(listing)
    }

    fn add(&mut self, root: &Utf8Path, folder: &RelPath) -> Result<()> {
        let walk = WalkBuilder::new(folder.on_disk(root))
            .standard_filters(false)
            .filter_entry(|entry| !is_tool_folder(entry))
            .build();
        for entry in walk {
            let entry = entry.context("cannot list the project's files")?;
            // Dart cannot import a file whose name is not Unicode.
            let Some(path) = Utf8Path::from_path(entry.path()).and_then(|path| RelPath::under(root, path)) else {
                continue;
            };
            // Editors create and delete files all the time.
            let Ok(metadata) = entry.metadata() else { continue };
            if metadata.is_symlink() {
                self.links.push(path);
            } else if metadata.is_dir() {
                self.folders.push(path);
            } else if metadata.is_file() {
                self.files.insert(path, Stamp::from(&metadata));
            }
        }
        Ok(())
    }
}

pub(super) fn is_tool_folder(entry: &DirEntry) -> bool {
    let (path, name) = (entry.path(), entry.file_name().to_str().unwrap_or_default());
    let beside = |marker| path.with_file_name(marker).exists();
    let holds = |marker| entry.file_type().is_some_and(|kind| kind.is_dir()) && path.join(marker).exists();
    match name {
        _ if TOOL_FOLDERS.contains(&name) => true,
        "coverage" if beside("package.json") => true,
        "build" | "coverage" => ["pubspec.yaml", "build.gradle", "build.gradle.kts", "Podfile"].into_iter().any(beside),
        "ephemeral" => {
            beside("CMakeLists.txt") || beside("GeneratedPluginRegistrant.swift") || beside("Generated.xcconfig")
        }
        _ => ["CACHEDIR.TAG", "pyvenv.cfg"].into_iter().any(holds),
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::testing::Folder;

    #[test]
    fn lists_ignored_inputs_but_not_what_tools_build() {
        let names = [
            ".env",
            ".git/HEAD",
            "build/a.dill",
            "lib/a.g.dart",
            "lib/build/step.dart",
            "pubspec.yaml",
            "rust/target/CACHEDIR.TAG",
        ];
        let folder = Folder::with(&names.map(|name| (name, "")));
        folder.write(".gitignore", ".env\n*.g.dart\n");
        let listing = Listing::below(folder.path(), [&RelPath::root()]).unwrap();
        assert_eq!(listing.files.keys().join(" "), ".env .gitignore lib/a.g.dart lib/build/step.dart pubspec.yaml");
    }
}
