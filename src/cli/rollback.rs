//! `testmend rollback`.

use anyhow::{Result, bail};
use camino::Utf8PathBuf;
use serde_json::json;

use super::{Context, Exit};
use crate::{
    project::Project,
    report::rollback::{Listed, list, result},
    store::{self, Rollback, Snapshot, SnapshotId, Store},
};

#[derive(clap::Args)]
pub struct Args {
    /// List the snapshots instead
    #[arg(long, conflicts_with_all = ["id", "force"])]
    list: bool,
    /// Undo this snapshot instead of the latest repair
    #[arg(long)]
    id: Option<SnapshotId>,
    /// Overwrite later edits that overlap the repair, saving them in a snapshot first
    #[arg(long)]
    force: bool,
}

pub fn run(context: &Context, args: &Args) -> Result<Exit> {
    let store = Store::existing(&root(context)?)?;
    if let Some(store) = &store {
        context.recover(store)?;
    }
    if args.list {
        let snapshots = store.as_ref().map(listed).transpose()?.unwrap_or_default();
        context.print(&json!({ "snapshots": snapshots }), || list(&snapshots));
        return Ok(Exit::Done);
    }
    let rollback = match (store, args.id) {
        (Some(store), id) => store.roll_back(id, args.force)?,
        (None, Some(id)) => bail!("there is no snapshot {id}: testmend has changed nothing here"),
        (None, None) => Rollback::NothingToUndo,
    };
    context.print(&rollback, || result(&rollback));
    Ok(if matches!(rollback, Rollback::Conflict { .. }) {
        Exit::Failing
    } else {
        Exit::Done
    })
}

/// Undoing must work even when the pubspec has since been broken or the packages rearranged.
fn root(context: &Context) -> Result<Utf8PathBuf> {
    let has_store = |folder: &camino::Utf8Path| folder.join(store::FOLDER).is_dir();
    let project = Project::find(&context.folder);
    let top = project.as_ref().ok().map(|project| &project.repository);
    let mut above = context
        .folder
        .ancestors()
        .take_while(|folder| top.is_none_or(|top| folder.starts_with(top)));
    match above.find(|folder| has_store(folder)) {
        Some(nearest)
            if !project
                .as_ref()
                .is_ok_and(|project| has_store(&project.root)) =>
        {
            Ok(nearest.to_owned())
        }
        _ => Ok(project?.root),
    }
}

fn listed(store: &Store) -> Result<Vec<Listed>> {
    let snapshots = store.snapshots()?;
    let undone = Snapshot::undone_among(
        snapshots
            .iter()
            .filter_map(|(_, snapshot)| snapshot.as_ref().ok()),
    );
    let row = |(id, snapshot): (SnapshotId, Result<Snapshot>)| match snapshot {
        Ok(snapshot) => Listed {
            id,
            state: if undone.contains(&id) {
                "rolled-back"
            } else {
                "applied"
            },
            created: Some(snapshot.created),
            files: snapshot.paths().cloned().collect(),
            summary: snapshot.summary,
        },
        Err(error) => Listed {
            id,
            state: "unreadable",
            created: None,
            summary: format!("{error:#}"),
            files: Vec::new(),
        },
    };
    Ok(snapshots.into_iter().rev().map(row).collect())
}
