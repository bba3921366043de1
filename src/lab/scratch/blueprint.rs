//! Deciding what the scratch copy holds, by looking at the user's files.

use std::{
    collections::{BTreeMap, HashSet},
    fs::{self, Metadata},
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{demand::Demand, disk::children};
use crate::{
    platform::Stamp,
    project::{Listing, Project, Tool, is_heavy},
};

/// A larger file is copied only once it is needed, wherever it lies.
const LARGE_FILE_BYTES: u64 = 16_000_000;
/// A folder above the repository with more entries than this is the system's, and its other entries are left out.
const CROWDED_FOLDER: usize = 1_000;
const NODE_MODULES: &str = "node_modules";
/// What Flutter keeps in `build/` from run to run.
const FLUTTER_CACHES: [&str; 3] = ["test_cache", "unit_test_assets", "native_assets"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Entry {
    Folder,
    /// A copy of the user's file, which had this stamp.
    File(Stamp),
    /// A file as a patch leaves it.
    Content(Arc<[u8]>),
    /// A link to the copy of this path.
    Link(PathBuf),
    FilePlaceholder {
        bytes: u64,
    },
    FolderPlaceholder,
    /// A folder that the runner fills and keeps, in place of the user's.
    RunnerCache,
}

impl Entry {
    pub fn is_placeholder(&self) -> bool {
        matches!(self, Self::FilePlaceholder { .. } | Self::FolderPlaceholder)
    }
}

pub(super) struct Blueprint {
    /// By the user's absolute path.
    pub entries: BTreeMap<PathBuf, Entry>,
    /// The files and folders that are copied although the project's listing lacks them.
    pub borrowed: Vec<(PathBuf, Stamp)>,
}

/// How much of a folder is copied before any run asks for it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Extent {
    Nothing,
    /// Its files, and those of its folders that the project lists.
    Listed,
    Everything,
}

struct Survey<'a> {
    repository: &'a Path,
    /// testmend's cache, which must not come to hold itself.
    cache: &'a Path,
    demand: &'a Demand,
    listed: HashSet<PathBuf>,
    /// What is needed whatever the tests do: dependencies, and where links lead.
    required: HashSet<PathBuf>,
    /// The folders above those and above the packages.
    ways: HashSet<PathBuf>,
    blueprint: Blueprint,
}

impl Blueprint {
    pub fn survey(
        project: &Project,
        listing: &Listing,
        dependencies: &[PathBuf],
        demand: &Demand,
        cache: &Path,
    ) -> Self {
        let on_disk = |folder: &crate::path::RelPath| {
            folder
                .on_disk(&project.root)
                .components()
                .collect::<PathBuf>()
        };
        let mut survey = Survey {
            repository: project.repository.as_ref(),
            cache,
            demand,
            listed: listing.folders.iter().map(on_disk).collect(),
            required: HashSet::new(),
            ways: HashSet::new(),
            blueprint: Self {
                entries: BTreeMap::new(),
                borrowed: Vec::new(),
            },
        };
        let mut caches = Vec::new();
        for package in &project.packages {
            let folder = on_disk(&package.folder);
            survey.ways.extend(folder.ancestors().map(Path::to_owned));
            if package.is_dart() {
                caches.push(folder.join(".dart_tool"));
            } else {
                let inside = folder
                    .ancestors()
                    .take_while(|above| above.starts_with(&project.repository));
                survey
                    .required
                    .extend(inside.map(|above| above.join(NODE_MODULES)));
            }
            if package.tool == Tool::Flutter {
                survey.ways.insert(folder.join("build"));
                caches.extend(FLUTTER_CACHES.map(|name| folder.join("build").join(name)));
            }
        }
        for root in dependencies {
            survey.ways.extend(root.ancestors().map(Path::to_owned));
            survey
                .required
                .extend(["pubspec.yaml", "lib", "bin", "hook"].map(|name| root.join(name)));
        }
        survey.run(&caches);
        survey.blueprint
    }
}

impl Survey<'_> {
    /// A link can lead to a place that was already passed, so the walk repeats until links add nothing.
    fn run(&mut self, caches: &[PathBuf]) {
        loop {
            self.blueprint.borrowed.clear();
            self.blueprint.entries = self
                .ways
                .iter()
                .map(|way| (way.clone(), Entry::Folder))
                .collect();
            self.blueprint.entries.extend(
                caches
                    .iter()
                    .map(|cache| (cache.clone(), Entry::RunnerCache)),
            );
            for top in self
                .ways
                .iter()
                .filter(|way| way.parent().is_none())
                .cloned()
                .collect::<Vec<_>>()
            {
                self.enter(&top, Extent::Nothing);
            }
            let is_missing = |target: &Path| {
                self.blueprint
                    .entries
                    .get(target)
                    .is_none_or(Entry::is_placeholder)
            };
            let targets = self
                .blueprint
                .entries
                .values()
                .filter_map(|entry| match entry {
                    Entry::Link(target) if is_missing(target) => {
                        Some(with_its_dependencies(target).to_owned())
                    }
                    _ => None,
                });
            let new: HashSet<PathBuf> = targets
                .filter(|target| !self.required.contains(target))
                .collect();
            if new.is_empty() {
                return;
            }
            let above = new.iter().flat_map(|target| target.ancestors().skip(1));
            self.ways
                .extend(above.filter(|folder| folder.is_dir()).map(Path::to_owned));
            self.required.extend(new);
        }
    }

    fn enter(&mut self, folder: &Path, extent: Extent) {
        let is_system = extent == Extent::Nothing && self.is_system(folder);
        let mut found = if is_system {
            Vec::new()
        } else {
            children(folder)
        };
        if is_system || found.is_empty() {
            // The way goes on even through a folder that cannot be listed.
            let known = self
                .ways
                .union(&self.required)
                .filter(|path| path.parent() == Some(folder));
            found.extend(
                known.filter_map(|path| Some((path.clone(), path.symlink_metadata().ok()?))),
            );
        }
        for (path, metadata) in found {
            let is_own = path == self.cache || path.ends_with(".testmend");
            if is_own || self.blueprint.entries.get(&path) == Some(&Entry::RunnerCache) {
                continue;
            }
            let entry = if metadata.is_dir() {
                self.folder(&path, &metadata, extent)
            } else if metadata.is_symlink() {
                self.link(&path, extent)
            } else {
                self.file(&path, &metadata, extent)
            };
            if let Some(entry) =
                entry.filter(|entry| self.demand.is_observed() || !entry.is_placeholder())
            {
                self.blueprint.entries.entry(path).or_insert(entry);
            }
        }
    }

    fn is_system(&self, folder: &Path) -> bool {
        let is_crowded =
            || fs::read_dir(folder).is_ok_and(|mut entries| entries.nth(CROWDED_FOLDER).is_some());
        folder.parent().is_none()
            || (!folder.starts_with(self.repository) && !self.is_needed(folder) && is_crowded())
    }

    fn is_needed(&self, path: &Path) -> bool {
        self.required.contains(path) || self.demand.asks_for(path, self.repository)
    }

    fn folder(&mut self, path: &Path, metadata: &Metadata, around: Extent) -> Option<Entry> {
        if is_node_cache(path) {
            return Some(Entry::RunnerCache);
        }
        let is_cheap_guess = || {
            let is_near = path.starts_with(self.repository)
                && !self.ways.contains(path)
                && !self.listed.contains(path);
            !self.demand.is_observed() && is_near && !is_heavy(path)
        };
        let is_borrowed = around == Extent::Everything || self.is_needed(path) || is_cheap_guess();
        let extent = if self.listed.contains(path) {
            Extent::Listed
        } else if is_borrowed {
            self.blueprint
                .borrowed
                .push((path.to_owned(), metadata.into()));
            let is_whole =
                around == Extent::Everything || path.ends_with(NODE_MODULES) || !is_heavy(path);
            if is_whole {
                Extent::Everything
            } else {
                Extent::Nothing
            }
        } else if self.ways.contains(path) {
            Extent::Nothing
        } else {
            return Some(Entry::FolderPlaceholder);
        };
        self.enter(path, extent);
        Some(Entry::Folder)
    }

    fn link(&self, path: &Path, around: Extent) -> Option<Entry> {
        if around == Extent::Nothing && !self.is_needed(path) {
            return Some(Entry::FolderPlaceholder);
        }
        Some(Entry::Link(real_path(
            path.parent()?,
            &fs::read_link(path).ok()?,
        )))
    }

    fn file(&mut self, path: &Path, metadata: &Metadata, around: Extent) -> Option<Entry> {
        // Sockets, pipes and devices cannot be copied.
        let folder = path.parent().filter(|_| metadata.is_file())?;
        let is_small = metadata.len() <= LARGE_FILE_BYTES;
        // Where use cannot be observed, a file also counts as needed for the company that it keeps.
        let is_likely = || {
            let is_installed = path.iter().any(|name| name == NODE_MODULES);
            let is_in_named_folder = self.is_needed(folder) && !self.ways.contains(folder);
            is_installed || is_in_named_folder || (is_small && path.starts_with(self.repository))
        };
        let is_copied = (is_small && around > Extent::Nothing)
            || self.is_needed(path)
            || (!self.demand.is_observed() && is_likely());
        if !is_copied {
            return Some(Entry::FilePlaceholder {
                bytes: metadata.len(),
            });
        }
        if around != Extent::Listed {
            self.blueprint
                .borrowed
                .push((path.to_owned(), metadata.into()));
        }
        // In a linked worktree, this file would lead git to the user's own index and branches.
        if path.ends_with(".git")
            && let Some(git_folder) = fs::read_to_string(path).ok()?.strip_prefix("gitdir:")
        {
            return Some(Entry::Link(real_path(folder, git_folder.trim().as_ref())));
        }
        Some(Entry::File(metadata.into()))
    }
}

/// Where `target` leads from `folder`, even if nothing is there yet.
fn real_path(folder: &Path, target: &Path) -> PathBuf {
    let written = folder.join(target);
    let real = written
        .ancestors()
        .find_map(|above| Some((above, dunce::canonicalize(above).ok()?)));
    let Some((above, mut real)) = real else {
        return written;
    };
    for step in written.strip_prefix(above).into_iter().flatten() {
        if step == ".." {
            real.pop();
        } else {
            real.push(step);
        }
    }
    real
}

/// An installed Node package finds what it needs beside itself.
fn with_its_dependencies(target: &Path) -> &Path {
    target
        .ancestors()
        .filter(|above| above.ends_with(NODE_MODULES))
        .last()
        .unwrap_or(target)
}

fn is_node_cache(folder: &Path) -> bool {
    const CACHES: [&str; 6] = [".cache", ".vite", ".vite-temp", ".vitest", ".tmp", ".temp"];
    CACHES.iter().any(|name| folder.ends_with(name))
        && folder
            .parent()
            .is_some_and(|parent| parent.ends_with(NODE_MODULES))
}
