//! The only code that writes the user's files. Every write is journalled first and can be undone.

mod disk;
mod gate;
mod snapshot;
mod undo;

use std::{
    fs::{self, File},
    io::ErrorKind,
};

use anyhow::{Context, Result, bail};
use camino::Utf8Path;
use cap_std::{ambient_authority, fs::Dir};
use itertools::Itertools;

pub use gate::stop_writing;
pub use snapshot::{Snapshot, SnapshotId};
pub use undo::Rollback;

use crate::{lab::Proven, path::RelPath, platform};
use disk::Disk;
use gate::Writing;
use snapshot::FileChange;

pub const FOLDER: &str = ".testmend";
const JOURNAL: &str = ".testmend/journal.json";
const SNAPSHOTS: &str = ".testmend/snapshots";

/// Files that no longer hold what testmend read from them.
#[derive(Debug, thiserror::Error)]
#[error("{} changed while testmend was working, so nothing was applied; run it again", .0.join(", "))]
pub struct Stale(pub Vec<String>);

impl Stale {
    /// How many are worth naming.
    pub const NAMED: usize = 5;
}

/// On whose word a patch is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Approval {
    /// An option or a setting, given before there was a patch.
    Automatic,
    /// Someone who has been shown the diff and its findings.
    ByPerson,
}

/// A project's `.testmend` folder, locked against other testmend processes.
pub struct Store {
    disk: Disk,
    _lock: File,
}

impl Store {
    /// Opens the store, creating it if need be. Waits for another process's write, which is brief.
    pub fn open(root: &Utf8Path) -> Result<Self> {
        let disk = Disk::open(root)?;
        let lock = {
            let _writing = Writing::begin();
            disk.lock_file(&RelPath::root().child(FOLDER))
        };
        let lock = lock.and_then(|lock| lock.lock().map(|()| lock));
        let lock = lock.with_context(|| format!("cannot use {root}/{FOLDER}"))?;
        let ignore = RelPath::root().child(".testmend/.gitignore");
        if disk.read(&ignore)?.is_none() {
            let _writing = Writing::begin();
            disk.write(&ignore, Some(b"*\n"))?;
        }
        Ok(Self { disk, _lock: lock })
    }

    /// Opens the store only if the project has one.
    pub fn existing(root: &Utf8Path) -> Result<Option<Self>> {
        root.join(FOLDER)
            .exists()
            .then(|| Self::open(root))
            .transpose()
    }

    /// Writes a proven patch, all of it or none.
    pub fn apply(&self, proven: &Proven, approval: Approval) -> Result<SnapshotId> {
        if let (Some(finding), Approval::Automatic) = (proven.findings().first(), approval) {
            bail!(
                "nothing was applied, since a person must review {}: {}",
                finding.path,
                finding.reason
            );
        }
        let files = proven
            .patch()
            .changes()
            .map(|(path, change)| FileChange::of_text(path, change))
            .collect();
        self.transact(proven.title().to_owned(), None, files)
    }

    /// Takes back a write that was cut off. Returns what to tell the user about it.
    pub fn recover(&self) -> Result<Option<String>> {
        let Some(journal) = self.disk.read(&journal())? else {
            return Ok(None);
        };
        let cut_off = Snapshot::parse(&journal)
            .with_context(|| format!("cannot finish an interrupted change from {JOURNAL}"))?;
        let mut writing = Writing::begin();
        writing.note("taking back an earlier change that was cut off".to_owned());
        let left = self.take_back(&cut_off)?;
        Ok(Some(match left.as_slice() {
            [] => format!(
                "An earlier change was interrupted and has been taken back: {}.",
                cut_off.summary
            ),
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
            .map(|id| {
                (
                    id,
                    read(id).with_context(|| format!("cannot use {}", snapshot_file(id))),
                )
            })
            .collect())
    }

    fn ids(&self) -> Result<Vec<SnapshotId>> {
        match self.disk.names_in(&RelPath::root().child(SNAPSHOTS)) {
            Ok(names) => Ok(names
                .iter()
                .filter_map(|name| name.strip_suffix(".json")?.parse().ok())
                .sorted()
                .collect()),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
            Err(error) => Err(error).context(format!("cannot list {SNAPSHOTS}")),
        }
    }

    /// The journal becomes the snapshot by a rename, which is the moment at which the change counts.
    fn transact(
        &self,
        summary: String,
        undoes: Option<&Snapshot>,
        mut files: Vec<FileChange>,
    ) -> Result<SnapshotId> {
        for file in &mut files {
            self.verify(file)?;
            if self.disk.is_read_only(&file.path) {
                bail!(
                    "{} is read-only, so nothing was changed; make it writable and run testmend again",
                    file.path
                );
            }
            if file.after().is_none() {
                file.mode = self.disk.mode(&file.path);
            }
        }
        let id = self.ids()?.last().map_or(1, |last| last + 1);
        let new_folders = files
            .iter()
            .flat_map(|file| file.path.parent().ancestors())
            .filter(|folder| !self.disk.has_folder(folder));
        let snapshot = Snapshot::new(
            id,
            summary,
            undoes.map(|undone| undone.id),
            new_folders.sorted().dedup().collect(),
            files,
        );
        let mut writing = Writing::begin();
        self.disk
            .write(&journal(), Some(&snapshot.to_bytes()))
            .context("cannot save a snapshot, so nothing was changed")?;

        let write = |file: &FileChange| self.verify(file).and_then(|()| self.write(file));
        if let Err(error) = snapshot
            .files
            .iter()
            .try_for_each(write)
            .and_then(|()| self.disk.rename(&journal(), &snapshot_file(id)))
        {
            if let Err(stuck) = self.take_back(&snapshot) {
                let outlook = "the next testmend command will try again to take the change back";
                writing.note(format!("a write failed; {outlook}"));
                return Err(stuck.context(format!("{error:#}; {outlook}")));
            }
            return Err(if error.is::<Stale>() {
                error
            } else {
                error.context("nothing was changed")
            });
        }
        self.disk
            .remove_empty(undoes.map_or(&[], |undone| &undone.new_folders));
        writing.note(format!(
            "the whole change was written; `testmend rollback --id {id}` undoes it"
        ));
        Ok(id)
    }

    fn write(&self, file: &FileChange) -> Result<()> {
        self.disk
            .write_with_mode(&file.path, file.after(), file.mode)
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
                Ok(undo) if undo.changes_anything() => self.write(&undo)?,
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

/// Writes a file that the user has named, such as that of `--out`. It may be a link or a pipe, and has no snapshot.
pub fn write_output(file: &Utf8Path, text: &str) -> Result<()> {
    let write = || {
        let existing = file.metadata().ok();
        // A pipe can block for ever, and an interrupt must not wait for that.
        if existing
            .as_ref()
            .is_some_and(|existing| !existing.is_file())
        {
            return fs::write(file, text);
        }
        let (mut writing, is_new) = (Writing::begin(), existing.is_none() && !file.is_symlink());
        fs::write(file, text)?;
        writing.note(format!("{file} was written"));
        match file.parent().zip(file.file_name()).filter(|_| is_new) {
            Some((folder, name)) => {
                platform::hand_over(&Dir::open_ambient_dir(folder, ambient_authority())?, name)
            }
            None => Ok(()),
        }
    };
    write().with_context(|| format!("cannot write {file}"))
}

fn journal() -> RelPath {
    RelPath::root().child(JOURNAL)
}

fn snapshot_file(id: SnapshotId) -> RelPath {
    RelPath::root().child(&format!("{SNAPSHOTS}/{id}.json"))
}

#[cfg(test)]
mod tests;
