//! The results of `rollback` as text.

use itertools::Itertools;
use jiff::{Timestamp, tz::TimeZone};
use serde::Serialize;

use super::{BAD, DIM, GOOD, paragraph, safe_line};
use crate::{
    path::RelPath,
    store::{Rollback, SnapshotId},
};

/// One row of `rollback --list`.
#[derive(Serialize)]
pub struct Listed {
    pub id: SnapshotId,
    pub state: &'static str,
    pub created: Option<Timestamp>,
    pub summary: String,
    pub files: Vec<RelPath>,
}

pub fn list(snapshots: &[Listed]) -> String {
    if snapshots.is_empty() {
        return "testmend has changed nothing here.\n".to_owned();
    }
    let row = |row: &Listed| {
        let time = row
            .created
            .map(|time| {
                time.to_zoned_datetime(TimeZone::system())
                    .strftime("%F %R")
                    .to_string()
            })
            .unwrap_or_default();
        format!(
            "{:>3}  {DIM}{time:16}{DIM:#}  {:11}  {}\n",
            row.id,
            row.state,
            safe_line(&row.summary)
        )
    };
    snapshots.iter().map(row).collect()
}

pub fn result(rollback: &Rollback) -> String {
    match rollback {
        Rollback::NothingToUndo => "There is no repair to roll back.\n".to_owned(),
        Rollback::Conflict { id, files } => {
            let advice = format!(
                "Later edits overlap it in {}. Nothing was changed. \
                 `testmend rollback --id {id} --force` restores the old text and saves yours in a snapshot.",
                files.iter().join(", ")
            );
            format!(
                "{BAD}Cannot roll back change {id}.{BAD:#}\n{}",
                paragraph(0, &advice)
            )
        }
        Rollback::RolledBack {
            id,
            summary,
            files,
            overwritten,
            saved_as,
        } => {
            let mut text = format!(
                "{GOOD}Rolled back change {id}:{GOOD:#} {}\n",
                safe_line(summary)
            );
            text.extend(
                files
                    .iter()
                    .map(|file| format!("  {}\n", safe_line(file.as_str()))),
            );
            if !overwritten.is_empty() {
                let files = overwritten.iter().join(", ");
                text += &paragraph(
                    0,
                    &format!(
                        "Later edits in {files} were overwritten; `testmend rollback --id {saved_as}` brings them back."
                    ),
                );
            }
            text
        }
    }
}
