//! Which suites the user's changes can affect, for `--changed` and `--from`. In doubt, they can.

use std::time::SystemTime;

use anyhow::{Context, Result};

use super::Workspace;
use crate::{
    lab::{Impact, inputs},
    path::RelPath,
    platform::Stamp,
    project::{Codebase, Git, Ignored, Project},
    syntax::Language,
};

/// The selected suites that can have another result now than at the merge base with `revision`.
pub(super) fn affected_since_revision(
    workspace: &Workspace,
    revision: &str,
) -> Result<Vec<RelPath>> {
    let Workspace {
        project,
        code,
        selected,
        ..
    } = workspace;
    let git = Git::open(&project.repository)
        .context("`--changed` needs a git repository with a commit")?;
    let base = git.merge_base(revision)?;
    let time = git.commit_time(&base)?;
    // A fresh checkout has new ignored files too, but those follow from files that git does see.
    let ignored = Ignored::below(&project.root);
    let is_hand_written = |path: &RelPath| {
        (Language::is_dart(path) && !code.is_generated(path)) || code.is_asset(path)
    };
    let unseen =
        saved_after(code, time).filter(|path| ignored.holds_file(path) && is_hand_written(path));
    let changed = differing_from(project, &git, &base)?
        .into_iter()
        .chain(unseen);
    Ok(affected(workspace, changed, time, selected))
}

/// The suites whose results, got at `time` from the commit that was then checked out, may no longer hold.
pub(super) fn affected_since_run(workspace: &Workspace, time: SystemTime) -> Result<Vec<RelPath>> {
    let mut changed: Vec<RelPath> = saved_after(&workspace.code, time).collect();
    if let Some(git) = Git::open(&workspace.project.repository) {
        changed.extend(differing_from(
            &workspace.project,
            &git,
            &git.last_commit_before(time)?,
        )?);
    }
    Ok(affected(
        workspace,
        changed,
        time,
        &workspace.runners.suites,
    ))
}

fn saved_after(code: &Codebase, time: SystemTime) -> impl Iterator<Item = RelPath> {
    code.listing()
        .files
        .iter()
        .filter(move |(_, stamp)| is_after(stamp, time))
        .map(|(path, _)| path.clone())
}

/// A file of the repository that lies outside the project keeps its path from the top, which no import names.
fn differing_from(project: &Project, git: &Git, commit: &str) -> Result<Vec<RelPath>> {
    let from_root = |path: RelPath| {
        RelPath::under(&project.root, &path.on_disk(&project.repository)).unwrap_or(path)
    };
    Ok(git
        .changed_paths(commit, None)?
        .into_iter()
        .map(from_root)
        .collect())
}

fn affected(
    Workspace {
        code, runners, lab, ..
    }: &Workspace,
    changed: impl IntoIterator<Item = RelPath>,
    since: SystemTime,
    suites: &[RelPath],
) -> Vec<RelPath> {
    let by_path = inputs::path_dependencies(code, &runners.resolutions).into_iter();
    if by_path
        .flat_map(inputs::stamps_of_package)
        .any(|(_, stamp)| is_after(&stamp, since))
    {
        return suites.to_vec();
    }
    let changed = changed
        .into_iter()
        .filter(|path| !Impact::is_litter(code, path))
        .collect();
    lab.affected_by(lab.original(), &changed, suites)
}

fn is_after(stamp: &Stamp, time: SystemTime) -> bool {
    stamp.modified.is_none_or(|modified| modified > time)
}
