//! The project's text, as it is on disk or as a patch would leave it.

use std::{
    any::Any,
    collections::BTreeMap,
    fs,
    sync::{Arc, OnceLock},
};

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use rayon::prelude::*;
use serde_json::Value;

use super::{Listing, Package};
use crate::{
    patch::{Change, Conflict, Patch},
    path::RelPath,
    syntax::{Declaration, Language, Node, Source},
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

#[derive(Debug, Default)]
struct Disk {
    root: Utf8PathBuf,
    packages: Vec<Package>,
    listing: Listing,
    sources: BTreeMap<RelPath, OnceLock<Option<Source>>>,
    /// What [`Codebase::of_package`] keeps, by the folder of the package.
    kept: BTreeMap<RelPath, OnceLock<Box<dyn Any + Send + Sync>>>,
}

impl Codebase {
    pub(super) fn on_disk(root: Utf8PathBuf, packages: Vec<Package>, listing: Listing) -> Self {
        let folders = packages.iter().map(|package| package.folder.clone());
        let paths = listing.files.keys().cloned();
        Self::of(Disk {
            sources: paths.map(|path| (path, OnceLock::new())).collect(),
            kept: folders.map(|folder| (folder, OnceLock::new())).collect(),
            root,
            packages,
            listing,
        })
    }

    pub fn in_memory(packages: Vec<Package>, files: impl IntoIterator<Item = Source>) -> Self {
        let entry = |source: Source| (source.path().clone(), OnceLock::from(Some(source)));
        Self::of(Disk {
            packages,
            sources: files.into_iter().map(entry).collect(),
            ..Disk::default()
        })
    }

    fn of(disk: Disk) -> Self {
        let (disk, overlay) = (Arc::new(disk), BTreeMap::new());
        Self { disk, overlay }
    }

    /// The codebase as `patch` leaves it.
    #[must_use]
    pub fn with(&self, patch: &Patch) -> Self {
        let mut patched = self.clone();
        for (path, change) in patch.changes() {
            let source = |text| Arc::new(Source::new(path.clone(), text));
            let after = change.after.clone().map(source);
            patched.overlay.insert(path.clone(), after);
        }
        patched
    }

    /// Everything that differs from the disk.
    pub fn patch(&self) -> Patch {
        let before = |path: &RelPath| Some(self.disk.source(path)?.text().clone());
        let change = |path: &RelPath| (path.clone(), Change::new(before(path), self.text(path)));
        self.overlay.keys().map(change).collect()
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
        let holds = |package: &&Package| path.is_under(&package.folder);
        let holders = self.packages().iter().filter(holds);
        holders.max_by_key(|package| package.folder.as_str().len())
    }

    pub fn package_named(&self, name: &str) -> Option<&Package> {
        self.packages().iter().find(|package| package.name == name)
    }

    /// What the semantic model reads from the folder of the package that holds `path`. No patch changes it, so it is
    /// read once for all views. A package keeps one such value.
    pub fn of_package<T: Any + Send + Sync>(
        &self,
        path: &RelPath,
        read: fn(&Utf8Path) -> T,
    ) -> Option<&T> {
        let folder = &self.package_of(path)?.folder;
        let read = || Box::new(read(&folder.on_disk(&self.disk.root))) as _;
        self.disk.kept.get(folder)?.get_or_init(read).downcast_ref()
    }

    /// Every plain file, in order.
    pub fn paths(&self) -> impl Iterator<Item = &RelPath> {
        let all = self.disk.sources.keys().merge(self.overlay.keys());
        all.dedup().filter(|path| self.exists(path))
    }

    pub fn exists(&self, path: &RelPath) -> bool {
        self.overlay
            .get(path)
            .map_or_else(|| self.disk.sources.contains_key(path), Option::is_some)
    }

    /// Whether `path` may exist unseen: behind a symbolic link, or in a folder that the listing passes over.
    pub fn is_unseen(&self, path: &RelPath) -> bool {
        let listing = self.listing();
        let mut unseen = listing.links.iter().chain(&listing.passed_over);
        unseen.any(|unseen| path.is_under(unseen))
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

    /// A JSON file, with comments or without. It is null if it is missing or damaged.
    pub fn json(&self, path: &RelPath) -> Value {
        let text = self.text(path).unwrap_or_default();
        let text = text.trim_start_matches('\u{feff}');
        jsonc_parser::parse_to_serde_value(text, &Default::default()).unwrap_or_default()
    }

    /// Whether the pubspec of some package lists a file, or a folder above it, among its assets.
    pub fn is_asset(&self, path: &RelPath) -> bool {
        self.packages().iter().any(|package| package.bundles(path))
    }

    /// Whether a file is in its package's language. A Flutter app's scripts, for one, are only assets.
    pub fn is_code(&self, path: &RelPath) -> bool {
        let is_node = |package: &Package| !package.is_dart();
        match Language::of(path) {
            Some(Language::JavaScript) => self.package_of(path).is_some_and(is_node),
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

    /// The syntax trees of those files.
    pub fn roots_where<Keep: Fn(&Source) -> bool + Sync>(
        &self,
        keep: Keep,
    ) -> impl Iterator<Item = Node<'_>> + use<'_, Keep> {
        let files = self.sources_where(keep);
        files.into_iter().filter_map(Source::root)
    }

    /// Every top-level declaration and member with this name, anywhere in the project.
    pub fn declarations_named(&self, name: &str) -> Vec<Declaration<'_>> {
        let declaring = self.sources_where(|source| source.declares(name));
        let declared = declaring.into_iter().flat_map(Source::declarations);
        declared.filter(|found| found.name() == name).collect()
    }
}

impl Disk {
    fn source(&self, path: &RelPath) -> Option<&Source> {
        let read = || {
            let stamp = self.listing.files.get(path);
            stamp.filter(|stamp| stamp.bytes <= MAX_TEXT_BYTES)?;
            let text = fs::read_to_string(path.on_disk(&self.root)).ok()?;
            Some(Source::new(path.clone(), text))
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
