//! Which of the things that are costly to copy, or that lie outside the packages, the tests need.

use std::{
    collections::{BTreeSet, HashSet},
    path::{Path, PathBuf},
};

use itertools::Itertools;

use super::blueprint::{Blueprint, Entry};
use crate::{project::Codebase, syntax::Kind};

/// How many more of a folder's entries are fetched for each one that was needed before.
const READ_AHEAD: usize = 4;
/// Read-ahead passes over files that are this many times larger than the one that was used.
const LIKE_SIZE: u64 = 8;
const SMALL_BYTES: u64 = 100_000;

pub(super) enum Demand {
    /// The paths whose placeholders a run has used.
    Observed(BTreeSet<PathBuf>),
    /// The names in the project's strings and manifests, for file systems on which placeholders do not work.
    Named(HashSet<String>),
}

impl Demand {
    pub fn named_in(code: &Codebase) -> Self {
        let roots = code
            .sources_where(|_| true)
            .into_iter()
            .filter_map(|source| source.root());
        let strings = roots
            .flat_map(|root| root.descendants())
            .filter(|node| node.is(Kind::String));
        let manifests = code
            .packages()
            .iter()
            .filter_map(|package| code.source(&package.manifest));
        let texts = strings
            .map(|node| node.text())
            .chain(manifests.map(|manifest| &**manifest.text()));
        let mut names = HashSet::new();
        for text in texts {
            let parts = text.split(['/', '\\', '\'', '"', '`', '\r', '\n']);
            for (before, part) in parts.tuple_windows() {
                names.extend(part.split(' ').chain([before, part]).map(str::to_owned));
                names.extend((before == "..").then(|| format!("../{part}")));
            }
        }
        Self::Named(names)
    }

    pub fn is_observed(&self) -> bool {
        matches!(self, Self::Observed(_))
    }

    pub fn asks_for(&self, path: &Path, repository: &Path) -> bool {
        match self {
            Self::Observed(paths) => paths.contains(path),
            // Above the repository, a name as common as `src` would bring in the user's other projects.
            Self::Named(names) => {
                let way = if path.starts_with(repository) {
                    ""
                } else {
                    "../"
                };
                let name = path.file_name().unwrap_or_default();
                names.contains(&format!("{way}{}", name.display()))
            }
        }
    }
}

/// Adds `used` to `needed`. A test that goes through a large folder stops at each placeholder, so the more of a folder
/// has been needed, the more of it comes along.
pub(super) fn extend(needed: &mut BTreeSet<PathBuf>, used: Vec<PathBuf>, blueprint: &Blueprint) {
    let bytes = |entry: &Entry| match entry {
        Entry::FilePlaceholder { bytes } => *bytes,
        _ => 0,
    };
    let by_folder = used.iter().into_group_map_by(|path| path.parent());
    for (folder, paths) in by_folder {
        if !folder.is_some_and(|folder| folder.ancestors().any(|above| needed.contains(above))) {
            continue;
        }
        let earlier = needed.iter().filter(|path| path.parent() == folder).count();
        let largest = paths
            .iter()
            .map(|path| bytes(&blueprint.entries[*path]))
            .fold(SMALL_BYTES, u64::max);
        let siblings = blueprint.entries.iter().filter(|(path, entry)| {
            entry.is_placeholder() && path.parent() == folder && bytes(entry) <= largest * LIKE_SIZE
        });
        needed.extend(
            siblings
                .take(earlier * READ_AHEAD)
                .map(|(path, _)| path.clone()),
        );
    }
    needed.extend(used);
}
