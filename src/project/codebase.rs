//! The project's text, as it is on disk or as a patch would leave it.

use std::{
    collections::BTreeMap,
    fs,
    sync::{Arc, LazyLock, OnceLock},
};

use camino::Utf8PathBuf;
use itertools::Itertools;
use rayon::prelude::*;

use super::{Dependencies, Listing, Package};
use crate::{
    patch::{Change, Conflict, Patch},
    path::RelPath,
    syntax::{Declaration, Language, Source},
};

/// Larger files are data, which nothing reads as text.
const MAX_TEXT_BYTES: u64 = 16_000_000;

/// A view that never changes: each file is read once, and [`Codebase::with`] makes a new view.
/// Clones share everything that was read and parsed.
#[derive(Clone, Debug)]
pub struct Codebase {
    disk: Arc<Disk>,
    overlay: BTreeMap<RelPath, Option<Arc<Source>>>,
}

#[derive(Debug)]
struct Disk {
    root: Utf8PathBuf,
    packages: Vec<Package>,
    listing: Listing,
    sources: BTreeMap<RelPath, OnceLock<Option<Source>>>,
    /// By the folder of the package that has them.
    dependencies: BTreeMap<RelPath, OnceLock<Dependencies>>,
}

impl Codebase {
    pub(super) fn on_disk(root: Utf8PathBuf, packages: Vec<Package>, listing: Listing) -> Self {
        let sources = listing
            .files
            .keys()
            .map(|path| (path.clone(), OnceLock::new()))
            .collect();
        let dependencies = packages
            .iter()
            .map(|package| (package.folder.clone(), OnceLock::new()))
            .collect();
        Self {
            disk: Arc::new(Disk {
                root,
                packages,
                listing,
                sources,
                dependencies,
            }),
            overlay: BTreeMap::new(),
        }
    }

    pub fn in_memory(packages: Vec<Package>, files: impl IntoIterator<Item = Source>) -> Self {
        let sources = files
            .into_iter()
            .map(|source| (source.path().clone(), OnceLock::from(Some(source))))
            .collect();
        let disk = Disk {
            root: Utf8PathBuf::new(),
            packages,
            listing: Listing::default(),
            sources,
            dependencies: BTreeMap::new(),
        };
        Self {
            disk: Arc::new(disk),
            overlay: BTreeMap::new(),
        }
    }

    /// The codebase as `patch` leaves it.
    #[must_use]
    pub fn with(&self, patch: &Patch) -> Self {
        let mut patched = self.clone();
        for (path, change) in patch.changes() {
            let source = change
                .after
                .clone()
                .map(|text| Arc::new(Source::new(path.clone(), text)));
            patched.overlay.insert(path.clone(), source);
        }
        patched
    }

    /// Everything that differs from the disk.
    pub fn patch(&self) -> Patch {
        let change = |path| Change {
            before: self.disk.source(path).map(|source| source.text().clone()),
            after: self.text(path),
        };
        self.overlay
            .keys()
            .map(|path| (path.clone(), change(path)))
            .collect()
    }

    /// `patch`, which was made against another view, carried over to this one.
    pub fn rebase(&self, patch: &Patch) -> Result<Patch, Conflict> {
        patch
            .changes()
            .map(|(path, change)| Ok((path.clone(), change.rebased(self.text(path))?)))
            .collect()
    }

    /// The files on disk when the codebase was opened.
    pub fn listing(&self) -> &Listing {
        &self.disk.listing
    }

    pub fn packages(&self) -> &[Package] {
        &self.disk.packages
    }

    /// The innermost package that holds `path`.
    pub fn package_of(&self, path: &RelPath) -> Option<&Package> {
        let holders = self
            .packages()
            .iter()
            .filter(|package| path.is_under(&package.folder));
        holders.max_by_key(|package| package.folder.as_str().len())
    }

    pub fn package_named(&self, name: &str) -> Option<&Package> {
        self.packages().iter().find(|package| package.name == name)
    }

    /// The packages outside the project that the file at `path` can import.
    pub fn dependencies(&self, path: &RelPath) -> &Dependencies {
        static NONE: LazyLock<Dependencies> = LazyLock::new(Dependencies::default);
        match self
            .package_of(path)
            .and_then(|package| self.disk.dependencies.get_key_value(&package.folder))
        {
            Some((folder, known)) => {
                known.get_or_init(|| Dependencies::of(&folder.on_disk(&self.disk.root)))
            }
            None => &NONE,
        }
    }

    /// Every plain file, in order.
    pub fn paths(&self) -> impl Iterator<Item = &RelPath> {
        self.disk
            .sources
            .keys()
            .merge(self.overlay.keys())
            .dedup()
            .filter(|path| self.exists(path))
    }

    pub fn exists(&self, path: &RelPath) -> bool {
        self.overlay
            .get(path)
            .map_or_else(|| self.disk.sources.contains_key(path), Option::is_some)
    }

    /// Whether `path` may exist unseen: behind a symbolic link, or in a folder that the listing passes over.
    pub fn is_unseen(&self, path: &RelPath) -> bool {
        let Listing {
            links, passed_over, ..
        } = &self.disk.listing;
        links
            .iter()
            .chain(passed_over)
            .any(|unseen| path.is_under(unseen))
    }

    /// A plain file that holds UTF-8 text. Links are never read: they can lead anywhere.
    pub fn source(&self, path: &RelPath) -> Option<&Source> {
        self.overlay
            .get(path)
            .map_or_else(|| self.disk.source(path), Option::as_deref)
    }

    pub fn text(&self, path: &RelPath) -> Option<Arc<str>> {
        Some(self.source(path)?.text().clone())
    }

    /// Whether a file is in its package's language. A Flutter app's scripts, for one, are only assets.
    pub fn is_code(&self, path: &RelPath) -> bool {
        match Language::of(path) {
            Some(Language::JavaScript) => self
                .package_of(path)
                .is_some_and(|package| !package.is_dart()),
            language => language.is_some(),
        }
    }

    /// The files of code for which `keep` holds, read in parallel.
    pub fn sources_where(&self, keep: impl Fn(&Source) -> bool + Sync) -> Vec<&Source> {
        let code = self.paths().filter(|path| self.is_code(path)).collect_vec();
        code.into_par_iter()
            .filter_map(|path| self.source(path))
            .filter(|source| keep(source))
            .collect()
    }

    /// Every top-level declaration and member with this name, anywhere in the project.
    pub fn declarations_named(&self, name: &str) -> Vec<Declaration<'_>> {
        let declaring = self.sources_where(|source| source.declares(name));
        declaring
            .into_iter()
            .flat_map(Source::declarations)
            .filter(|found| found.name() == name)
            .collect()
    }
}

impl Disk {
    fn source(&self, path: &RelPath) -> Option<&Source> {
        let read = || {
            self.listing
                .files
                .get(path)
                .filter(|stamp| stamp.bytes <= MAX_TEXT_BYTES)?;
            Some(Source::new(
                path.clone(),
                fs::read_to_string(path.on_disk(&self.root)).ok()?,
            ))
        };
        self.sources.get(path)?.get_or_init(read).as_ref()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{codebase, path};

    #[test]
    fn a_patched_view_leaves_the_original_alone() {
        let original = codebase(&[("lib/a.dart", "class A {}")]);
        let patch = Patch::creating(path("lib/b.dart"), "class B {}");
        let patched = original.with(&patch);
        assert_eq!(patched.declarations_named("B").len(), 1);
        assert!(original.declarations_named("B").is_empty());
        assert_eq!(patched.patch(), patch);
        assert!(patched.with(&patch.reversed()).paths().eq(original.paths()));
    }
}
