//! Rolling a change back. A rollback is a change too, so it has a snapshot and can be rolled back.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use serde::Serialize;

use super::{Snapshot, SnapshotId, Store};
use crate::path::RelPath;

#[derive(Debug, PartialEq, Eq, Serialize)]
#[serde(
    tag = "outcome",
    rename_all = "kebab-case",
    rename_all_fields = "camelCase"
)]
pub enum Rollback {
    RolledBack {
        id: SnapshotId,
        summary: String,
        files: Vec<RelPath>,
        /// Files whose later edits `--force` overwrote.
        overwritten: Vec<RelPath>,
        /// Rolling this back restores the files as they were just now.
        saved_as: SnapshotId,
    },
    /// Later edits overlap the change. Nothing was written.
    Conflict {
        id: SnapshotId,
        files: Vec<RelPath>,
    },
    NothingToUndo,
}

impl Store {
    /// Undoes the change `id`, or the latest repair that still stands.
    pub fn roll_back(&self, id: Option<SnapshotId>, force: bool) -> Result<Rollback> {
        let Some(snapshot) = self.choose(id)? else {
            return Ok(Rollback::NothingToUndo);
        };
        let mut files = Vec::new();
        let mut overlapping = Vec::new();
        for file in &snapshot.files {
            let current = self.disk.read(&file.path)?;
            files.push(file.undone(current.clone()).unwrap_or_else(|_| {
                overlapping.push(file.path.clone());
                file.overwriting(current)
            }));
        }
        if !overlapping.is_empty() && !force {
            return Ok(Rollback::Conflict {
                id: snapshot.id,
                files: overlapping,
            });
        }
        files.retain(|file| file.changes_anything());
        let paths = files.iter().map(|file| file.path.clone()).collect();
        let saved_as =
            self.transact(format!("Roll back {}", snapshot.id), Some(&snapshot), files)?;
        Ok(Rollback::RolledBack {
            id: snapshot.id,
            summary: snapshot.summary,
            files: paths,
            overwritten: overlapping,
            saved_as,
        })
    }

    fn choose(&self, id: Option<SnapshotId>) -> Result<Option<Snapshot>> {
        let snapshots = self.snapshots()?;
        let undone = Snapshot::undone_among(
            snapshots
                .iter()
                .filter_map(|(_, snapshot)| snapshot.as_ref().ok()),
        );
        let mut newest_first = snapshots.into_iter().rev();
        let Some(id) = id else {
            // A damaged snapshot may be the latest repair, and skipping it would undo the wrong one.
            let is_passed_over =
                |snapshot: &Snapshot| snapshot.undoes.is_some() || undone.contains(&snapshot.id);
            return newest_first
                .map(|(_, snapshot)| snapshot)
                .find(|snapshot| !snapshot.as_ref().is_ok_and(is_passed_over))
                .transpose();
        };
        match newest_first.find(|(listed, _)| *listed == id) {
            None => bail!("there is no snapshot {id}; `testmend rollback --list` shows them"),
            Some(_) if undone.contains(&id) => bail!("snapshot {id} is rolled back already"),
            Some((_, snapshot)) => snapshot.map(Some),
        }
    }
}

impl Snapshot {
    /// The changes that are rolled back, given all snapshots oldest first. Undoing a rollback revives its repair.
    pub fn undone_among<'a>(
        snapshots: impl DoubleEndedIterator<Item = &'a Self>,
    ) -> BTreeSet<SnapshotId> {
        let mut undone = BTreeSet::new();
        for snapshot in snapshots.rev() {
            if !undone.contains(&snapshot.id) {
                undone.extend(snapshot.undoes);
            }
        }
        undone
    }
}
