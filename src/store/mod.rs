//! The only code that writes the user's files. Every write is journalled first and can be undone.

mod disk;
mod snapshot;
mod undo;

use std::{fs::File, io::ErrorKind};

use anyhow::{Context, Result, bail};
use camino::Utf8Path;
use itertools::Itertools;

pub use snapshot::{Snapshot, SnapshotId};
pub use undo::Rollback;

use crate::{path::RelPath, trial::Proven};
use disk::Disk;
use snapshot::FileChange;

pub const FOLDER: &str = ".testmend";
const JOURNAL: &str = ".testmend/journal.json";
const SNAPSHOTS: &str = ".testmend/snapshots";

/// Files that no longer hold what testmend read from them.
#[derive(Debug, thiserror::Error)]
#[error("{} changed while testmend was working, so nothing was applied; run it again", .0.iter().take(5).join(", "))]
pub struct Stale(pub Vec<String>);

/// A project's `.testmend` folder, locked against other testmend processes.
pub struct Store {
    disk: Disk,
    _lock: File,
}

impl Store {
    /// Opens the store, creating it if need be. Waits for another process's write, which is brief.
    pub fn open(root: &Utf8Path) -> Result<Self> {
        let disk = Disk::open(root)?;
        let lock = disk.lock(&RelPath::root().child(FOLDER)).with_context(|| format!("cannot use {root}/{FOLDER}"))?;
        let ignore = RelPath::root().child(".testmend/.gitignore");
        if disk.read(&ignore)?.is_none() {
            disk.write(&ignore, Some(b"*\n"))?;
        }
        Ok(Self { disk, _lock: lock })
    }

    /// Opens the store only if the project has one.
    pub fn existing(root: &Utf8Path) -> Result<Option<Self>> {
        root.join(FOLDER).exists().then(|| Self::open(root)).transpose()
    }

    /// Writes a proven patch, all of it or none.
    pub fn apply(&self, proven: &Proven, summary: String) -> Result<SnapshotId> {
        let files = proven.patch().changes().map(|(path, change)| FileChange::of_text(path, change)).collect();
        self.transact(summary, None, files)
    }

    /// Takes back a write that was cut off. Returns what to tell the user about it.
    pub fn recover(&self) -> Result<Option<String>> {
        let Some(journal) = self.disk.read(&journal())? else { return Ok(None) };
        let cut_off =
            Snapshot::parse(&journal).with_context(|| format!("cannot finish an interrupted change from {JOURNAL}"))?;
        let left = self.take_back(&cut_off)?;
        Ok(Some(match left.as_slice() {
            [] => format!("An earlier change was interrupted and has been taken back: {}.", cut_off.summary),
            _ => format!(
                "An earlier change was interrupted. It was taken back, except in {}, edited since; snapshot {} holds the old text.",
                left.iter().join(", "),
                cut_off.id
            ),
        }))
    }

    /// Every snapshot, oldest first, or the reason why it cannot be read.
    pub fn snapshots(&self) -> Result<Vec<(SnapshotId, Result<Snapshot>)>> {
        let read = |id| {
            let bytes = self.disk.read(&snapshot_file(id))?.context("it is gone")?;
            Snapshot::parse(&bytes)
        };
        Ok(self
            .ids()?
            .into_iter()
            .map(|id| (id, read(id).with_context(|| format!("cannot use {}", snapshot_file(id)))))
            .collect())
    }

    fn ids(&self) -> Result<Vec<SnapshotId>> {
        match self.disk.names_in(&RelPath::root().child(SNAPSHOTS)) {
            Ok(names) => {
                Ok(names.iter().filter_map(|name| name.strip_suffix(".json")?.parse().ok()).sorted().collect())
            }
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            Err(error) => Err(error).context(format!("cannot list {SNAPSHOTS}")),
        }
    }

    /// The journal becomes the snapshot by a rename, which is the moment at which the change counts.
    fn transact(&self, summary: String, undoes: Option<SnapshotId>, files: Vec<FileChange>) -> Result<SnapshotId> {
        for file in &files {
            self.verify(file)?;
            if self.disk.is_read_only(&file.path) {
                bail!("{} is read-only, so nothing was changed; make it writable and run testmend again", file.path);
            }
        }
        let id = self.ids()?.last().map_or(1, |last| last + 1);
        let new_folders =
            files.iter().flat_map(|file| file.path.parent().ancestors()).filter(|folder| !self.disk.has_folder(folder));
        let snapshot = Snapshot::new(id, summary, undoes, new_folders.sorted().dedup().collect(), files);
        self.disk
            .write(&journal(), Some(&snapshot.to_bytes()))
            .context("cannot save a snapshot, so nothing was changed")?;

        let write = |file: &FileChange| self.verify(file).and_then(|()| self.disk.write(&file.path, file.after()));
        if let Err(error) =
            snapshot.files.iter().try_for_each(write).and_then(|()| self.disk.rename(&journal(), &snapshot_file(id)))
        {
            self.take_back(&snapshot).with_context(|| {
                format!("{error:#}; the next testmend command will try again to take the change back")
            })?;
            return Err(if error.is::<Stale>() { error } else { error.context("nothing was changed") });
        }
        Ok(id)
    }

    fn verify(&self, file: &FileChange) -> Result<()> {
        if !file.starts_from(self.disk.read(&file.path)?.as_deref()) {
            bail!(Stale(vec![file.path.to_string()]));
        }
        Ok(())
    }

    /// Undoes whatever part of a journalled change was made. Returns the files that later edits keep it from.
    fn take_back(&self, snapshot: &Snapshot) -> Result<Vec<RelPath>> {
        let mut left = Vec::new();
        for file in &snapshot.files {
            self.disk.discard_draft(&file.path);
            match file.undone(self.disk.read(&file.path)?) {
                Ok(undo) if undo.changes_anything() => self.disk.write(&undo.path, undo.after())?,
                Ok(_) => {}
                Err(_) => left.push(file.path.clone()),
            }
        }
        self.disk.remove_empty(&snapshot.new_folders);
        if left.is_empty() {
            self.disk.write(&journal(), None)?
        } else {
            self.disk.rename(&journal(), &snapshot_file(snapshot.id))?
        }
        Ok(left)
    }
}

fn journal() -> RelPath {
    RelPath::root().child(JOURNAL)
}

fn snapshot_file(id: SnapshotId) -> RelPath {
    RelPath::root().child(&format!("{SNAPSHOTS}/{id}.json"))
}

#[cfg(test)]
mod tests;
