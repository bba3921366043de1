//! Which suites the user's changes can affect, for `--changed` and `--from`. In doubt, they can.

use std::{collections::BTreeSet, time::SystemTime};

use anyhow::{Context, Result};
use camino::Utf8Path;

use super::Session;
use crate::{
    path::RelPath,
    platform::Stamp,
    project::{Git, Ignored},
    syntax::Language,
    trial::{Impact, inputs},
};

impl Session {
    /// The selected suites that can have another result now than at the merge base with `revision`.
    pub(super) fn affected_since_revision(&self, revision: &str) -> Result<BTreeSet<RelPath>> {
        let git = self
            .git
            .as_ref()
            .context("`--changed` needs a git repository with a commit")?;
        let base = git.merge_base(revision)?;
        let time = git.commit_time(&base)?;
        // A fresh checkout has new ignored files too, but those follow from files that git does see.
        let ignored = Ignored::below(&self.project.root);
        let is_hand_written = |path: &RelPath| {
            let pubspec = self
                .code
                .package_of(path)
                .and_then(|package| self.code.source(&package.manifest));
            let is_asset = pubspec.is_some_and(|pubspec| pubspec.text().contains(path.file_name()));
            (Language::is_dart(path) && !self.code.is_generated(path)) || is_asset
        };
        let unseen = self
            .saved_after(time)
            .filter(|path| ignored.holds_file(path) && is_hand_written(path));
        let changed = self
            .differing_from(&base)?
            .into_iter()
            .chain(unseen.cloned());
        Ok(self.affected_by(changed, time, &self.selected))
    }

    /// The suites whose results, got at `time` from the commit that was then checked out, may no longer hold.
    pub(super) fn affected_since_run(&self, time: SystemTime) -> Result<BTreeSet<RelPath>> {
        let mut changed: Vec<RelPath> = self.saved_after(time).cloned().collect();
        if let Some(git) = &self.git {
            changed.extend(self.differing_from(&git.last_commit_before(time)?)?);
        }
        Ok(self.affected_by(changed, time, &self.fleet.suites))
    }

    fn saved_after(&self, time: SystemTime) -> impl Iterator<Item = &RelPath> {
        self.code
            .listing()
            .files
            .iter()
            .filter(move |(_, stamp)| is_after(stamp, time))
            .map(|(path, _)| path)
    }

    /// A file of the repository that lies outside the project keeps its path from the top, which no import names.
    fn differing_from(&self, commit: &str) -> Result<Vec<RelPath>> {
        let (top, root) = (&self.project.repository, &self.project.root);
        let paths = Git::open(top)
            .context("cannot read the git repository")?
            .changed_paths(commit, None)?;
        Ok(paths
            .into_iter()
            .map(|path| RelPath::under(root, &path.on_disk(top)).unwrap_or(path))
            .collect())
    }

    /// Suites that open files are always among them, since nothing shows which files those are.
    fn affected_by(
        &self,
        changed: impl IntoIterator<Item = RelPath>,
        since: SystemTime,
        suites: &[RelPath],
    ) -> BTreeSet<RelPath> {
        let is_in_sdk = |root: &Utf8Path| {
            root.ancestors()
                .any(|above| above.join("bin/cache/dart-sdk").exists())
        };
        let by_path = inputs::local_dependencies(&self.code, &self.fleet.resolutions).into_iter();
        let mut their_files = by_path
            .filter(|root| !is_in_sdk(root))
            .flat_map(inputs::stamps_of_package);
        if their_files.any(|(_, stamp)| is_after(&stamp, since)) {
            return suites.iter().cloned().collect();
        }
        let changed = changed
            .into_iter()
            .filter(|path| !Impact::is_litter(&self.code, path));
        let affected =
            changed.flat_map(|path| self.impact().affected(&self.code, &[], &path, suites));
        affected
            .chain(self.impact().opening_files(&self.code, suites))
            .cloned()
            .collect()
    }
}

fn is_after(stamp: &Stamp, time: SystemTime) -> bool {
    stamp.modified.is_none_or(|modified| modified > time)
}
