//! Which files make up the project. Ignored files count: generated code and assets often are.

use std::{
    collections::BTreeMap,
    path::Path,
    sync::{Mutex, PoisonError, mpsc},
};

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use ignore::{DirEntry, IncrementalIgnore, WalkBuilder};

use super::Project;
use crate::{path::RelPath, platform::Stamp, words::Names};

/// Folders that tools fill.
const TOOL_FOLDERS: Names = Names(
    ".git .hg .jj .testmend .dart_tool .fvm .pub-cache .gradle .cxx .idea .symlinks \
     .plugin_symlinks node_modules .next .turbo Pods DerivedData",
);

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
        for folder in folders {
            listing.add(root, folder, |_| false)?;
        }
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
        let relative = |path: &Path| RelPath::under(root, Utf8Path::from_path(path)?);
        let (pass_over, passed_over) = mpsc::channel();
        let mut walk = unfiltered_walk(&top);
        walk.filter_entry(move |entry| {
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
            // Dart cannot import a file whose name is not Unicode, and editors delete files all the time.
            let (Some(path), Ok(metadata)) = (relative(entry.path()), entry.metadata()) else {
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
        let unseen = &mut self.passed_over;
        unseen.extend(passed_over.try_iter().filter_map(|path| relative(&path)));
        unseen.retain(|unseen| !folder.is_under(unseen));
        self.links.sort();
        self.folders.sort();
        Ok(())
    }
}

/// A walk that heeds no ignore file, and takes in hidden files.
pub fn unfiltered_walk(top: impl AsRef<Path>) -> WalkBuilder {
    let mut walk = WalkBuilder::new(top);
    walk.standard_filters(false);
    walk
}

/// All that `walk` can read and name in Unicode.
pub fn paths_in(walk: &WalkBuilder) -> impl Iterator<Item = Utf8PathBuf> + use<> {
    let entries = walk.build().flatten();
    entries.filter_map(|entry| entry.into_path().try_into().ok())
}

/// The top of the git checkout that holds `folder`.
pub(super) fn git_top(folder: &Utf8Path) -> Option<&Utf8Path> {
    folder.ancestors().find(|above| above.join(".git").exists())
}

/// What the `.gitignore` files say about the paths below a folder.
pub struct Ignored(Mutex<IncrementalIgnore>);

impl Ignored {
    pub fn below(folder: &Utf8Path) -> Self {
        Self::new(folder, false)
    }

    /// Like [`Self::below`], but as for git, no file above the top of a checkout counts.
    pub(super) fn in_checkout(folder: &Utf8Path) -> Self {
        Self::new(folder, git_top(folder).is_some())
    }

    fn new(folder: &Utf8Path, ends_at_top: bool) -> Self {
        let mut rules = WalkBuilder::new(folder);
        rules.hidden(false).ignore(false).require_git(ends_at_top);
        Self(Mutex::new(rules.build_matchers().remove(0)))
    }

    pub fn holds_file(&self, path: &RelPath) -> bool {
        self.holds(Path::new(path.as_str()), false)
    }

    fn holds(&self, relative: &Path, is_folder: bool) -> bool {
        let mut rules = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        rules.matched(relative, is_folder).is_ignore()
    }
}

/// Whether a folder holds too much to be listed or copied on the chance that it matters.
pub fn is_heavy(folder: &Path) -> bool {
    let mut bytes = 0;
    for (count, entry) in unfiltered_walk(folder).build().flatten().enumerate() {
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
    let is_ignored = |folder| ignored.holds(folder, true);
    let is_first_ignored = || is_ignored(relative) && !relative.parent().is_some_and(is_ignored);
    !SOURCE_FOLDERS.iter().any(|name| relative.starts_with(name))
        && (folder.join(".git").exists() || (is_first_ignored() && is_heavy(folder)))
}

pub(super) fn is_tool_folder(entry: &DirEntry) -> bool {
    let (path, name) = (entry.path(), entry.file_name().to_str().unwrap_or_default());
    let beside = |markers| {
        Names(markers)
            .iter()
            .any(|one| path.with_file_name(one).exists())
    };
    let holds =
        |marker| entry.file_type().is_some_and(|kind| kind.is_dir()) && path.join(marker).exists();
    match name {
        _ if TOOL_FOLDERS.has(name) => true,
        "coverage" if beside("package.json") => true,
        "build" | "coverage" => beside("pubspec.yaml build.gradle build.gradle.kts Podfile"),
        "ephemeral" => beside("CMakeLists.txt GeneratedPluginRegistrant.swift Generated.xcconfig"),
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
    fn only_the_ignore_files_of_a_checkout_speak_for_it() {
        let folder = Folder::with(&[
            (".gitignore", "*.dart"),
            ("repo/.git/HEAD", ""),
            ("repo/.gitignore", "keys/\n*.json"),
            ("repo/app/.gitignore", "!open.json"),
        ]);
        let ignored = Ignored::in_checkout(&folder.path().join("repo/app"));
        let names = ["lib/a.dart", "keys/a.txt", "local.json", "open.json"];
        let verdicts = names.map(|name| ignored.holds_file(&RelPath::root().child(name)));
        assert_eq!(verdicts, [false, true, true, false]);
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
