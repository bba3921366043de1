//! Which files make up the project. Ignored files count: generated code and assets often are.

use std::{
    collections::BTreeMap,
    path::Path,
    sync::{Mutex, PoisonError, mpsc},
};

use anyhow::{Context, Result};
use camino::Utf8Path;
use ignore::{DirEntry, IncrementalIgnore, WalkBuilder};

use super::Project;
use crate::{path::RelPath, platform::Stamp};

/// Folders that tools fill.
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

/// Where a package keeps its code, however much of it there is and whoever wrote it.
const SOURCE_FOLDERS: [&str; 3] = ["lib", "src", "test"];
const HEAVY_ENTRIES: usize = 2_000;
const HEAVY_BYTES: u64 = 32_000_000;

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Listing {
    pub files: BTreeMap<RelPath, Stamp>,
    /// Symbolic links. They are never followed.
    pub links: Vec<RelPath>,
    pub folders: Vec<RelPath>,
    /// Folders that are not looked into: heavy ones that git ignores, and other checkouts.
    pub passed_over: Vec<RelPath>,
}

impl Listing {
    pub fn of(project: &Project) -> Result<Self> {
        let mut listing = Self::default();
        for folder in project.packages.iter().map(|package| &package.folder) {
            let ignored = Ignored::below(&folder.on_disk(&project.root));
            listing.add(&project.root, folder, move |entry| is_bulk(entry, &ignored))?;
        }
        Ok(listing)
    }

    /// Lists all but the tools' folders in `folders`, which are given outer ones first.
    pub fn below<'a>(
        root: &Utf8Path,
        folders: impl IntoIterator<Item = &'a RelPath>,
    ) -> Result<Self> {
        let mut listing = Self::default();
        folders
            .into_iter()
            .try_for_each(|folder| listing.add(root, folder, |_| false))?;
        Ok(listing)
    }

    fn add(
        &mut self,
        root: &Utf8Path,
        folder: &RelPath,
        passes_over: impl Fn(&DirEntry) -> bool + Send + Sync + 'static,
    ) -> Result<()> {
        if self.folders.contains(folder) {
            return Ok(());
        }
        let top = folder.on_disk(root);
        top.read_dir()
            .with_context(|| format!("cannot list the files in {top}"))?;
        let (pass_over, passed_over) = mpsc::channel();
        let mut walk = WalkBuilder::new(&top);
        walk.standard_filters(false).filter_entry(move |entry| {
            if is_tool_folder(entry) {
                return false;
            }
            let is_passed_over = passes_over(entry);
            if is_passed_over {
                let _ = pass_over.send(entry.path().to_owned());
            }
            !is_passed_over
        });
        // A folder that cannot be read is as closed to the tests as it is to testmend.
        for entry in walk.build().flatten() {
            // Dart cannot import a file whose name is not Unicode.
            let Some(path) =
                Utf8Path::from_path(entry.path()).and_then(|path| RelPath::under(root, path))
            else {
                continue;
            };
            // Editors create and delete files all the time.
            let Ok(metadata) = entry.metadata() else {
                continue;
            };
            if metadata.is_symlink() {
                self.links.push(path);
            } else if metadata.is_dir() {
                self.folders.push(path);
            } else if metadata.is_file() {
                self.files.insert(path, Stamp::from(&metadata));
            }
        }
        let relative =
            |folder: std::path::PathBuf| RelPath::under(root, Utf8Path::from_path(&folder)?);
        self.passed_over
            .extend(passed_over.try_iter().filter_map(relative));
        self.passed_over
            .retain(|passed_over| !folder.is_under(passed_over));
        self.links.sort();
        self.folders.sort();
        Ok(())
    }
}

/// What the `.gitignore` files say about the paths below a folder.
pub struct Ignored(Mutex<IncrementalIgnore>);

impl Ignored {
    pub fn below(folder: &Utf8Path) -> Self {
        let mut rules = WalkBuilder::new(folder);
        Self(Mutex::new(
            rules
                .hidden(false)
                .ignore(false)
                .require_git(false)
                .build_matchers()
                .remove(0),
        ))
    }

    pub fn holds_file(&self, path: &RelPath) -> bool {
        self.holds(Path::new(path.as_str()), false)
    }

    fn holds(&self, relative: &Path, is_folder: bool) -> bool {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .matched(relative, is_folder)
            .is_ignore()
    }
}

/// Whether a folder holds too much to be listed or copied on the chance that it matters.
pub fn is_heavy(folder: &Path) -> bool {
    let mut bytes = 0;
    for (count, entry) in WalkBuilder::new(folder)
        .standard_filters(false)
        .build()
        .flatten()
        .enumerate()
    {
        bytes += entry.metadata().map_or(0, |metadata| metadata.len());
        if count > HEAVY_ENTRIES || bytes > HEAVY_BYTES {
            return true;
        }
    }
    false
}

fn is_bulk(entry: &DirEntry, ignored: &Ignored) -> bool {
    if !entry.file_type().is_some_and(|kind| kind.is_dir()) {
        return false;
    }
    let folder = entry.path();
    let top = folder.ancestors().nth(entry.depth()).unwrap_or(folder);
    let relative = folder.strip_prefix(top).unwrap_or(folder);
    // What lies in a light folder is light, so only the outermost ignored one is weighed.
    let is_first_ignored = || {
        ignored.holds(relative, true)
            && !relative
                .parent()
                .is_some_and(|parent| ignored.holds(parent, true))
    };
    !SOURCE_FOLDERS.iter().any(|name| relative.starts_with(name))
        && (folder.join(".git").exists() || (is_first_ignored() && is_heavy(folder)))
}

pub(super) fn is_tool_folder(entry: &DirEntry) -> bool {
    let (path, name) = (entry.path(), entry.file_name().to_str().unwrap_or_default());
    let beside = |marker| path.with_file_name(marker).exists();
    let holds =
        |marker| entry.file_type().is_some_and(|kind| kind.is_dir()) && path.join(marker).exists();
    match name {
        _ if TOOL_FOLDERS.contains(&name) => true,
        "coverage" if beside("package.json") => true,
        "build" | "coverage" => [
            "pubspec.yaml",
            "build.gradle",
            "build.gradle.kts",
            "Podfile",
        ]
        .into_iter()
        .any(beside),
        "ephemeral" => {
            beside("CMakeLists.txt")
                || beside("GeneratedPluginRegistrant.swift")
                || beside("Generated.xcconfig")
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
        assert_eq!(
            listing.files.keys().join(" "),
            ".env .gitignore lib/a.g.dart lib/build/step.dart pubspec.yaml"
        );
    }

    #[test]
    fn passes_over_heavy_ignored_folders_and_other_checkouts_unless_they_are_source() {
        let names = [
            "takes/a.mov",
            "notes/a.txt",
            "assets/a.mov",
            "lib/api/a.mov",
            ".agent/tree/.git",
            "lib/vendor/.git",
        ];
        let folder = Folder::with(&names.map(|name| (name, "")));
        folder.write(".gitignore", "takes\nnotes\nlib/api\n");
        for name in names.iter().filter(|name| name.ends_with(".mov")) {
            std::fs::File::create(folder.path().join(name))
                .unwrap()
                .set_len(HEAVY_BYTES + 1)
                .unwrap();
        }
        folder.write("pubspec.yaml", "name: app");
        let listing = Listing::of(&Project::find(folder.path()).unwrap()).unwrap();
        assert_eq!(
            listing.files.keys().join(" "),
            ".gitignore assets/a.mov lib/api/a.mov notes/a.txt pubspec.yaml"
        );
        assert_eq!(
            listing.passed_over.iter().sorted().join(" "),
            ".agent/tree takes"
        );
    }
}
