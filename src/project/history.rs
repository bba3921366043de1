//! What the user changed lately, as evidence for rules and for the guard.

use std::{iter::zip, sync::Arc};

use anyhow::Result;

use super::{Codebase, Git};
use crate::{
    patch::{Change, Patch, line_ending},
    path::RelPath,
};

const RECENT_COMMITS: usize = 5;
/// A commit that touches more files is a reformat or an import, and says little.
const MAX_FILES_PER_COMMIT: usize = 300;

/// Changes to code, each from older text to newer. All are empty without git.
#[derive(Clone, Debug, Default)]
pub struct History {
    /// From the last commit to the files on disk.
    pub uncommitted: Patch,
    /// From where the branch left the main one to the files on disk.
    pub branch: Patch,
    /// The last few commits, newest first.
    pub commits: Vec<Patch>,
    /// Where the user's change may start, the nearest first. None has an empty change.
    pub bases: Vec<Base>,
}

#[derive(Clone, Debug)]
pub struct Base {
    /// The commit as the user would call it.
    pub name: String,
    /// From there to the files on disk, in every text file.
    pub change: Patch,
}

impl History {
    pub fn read(git: Option<&Git>, code: &Codebase) -> Result<Self> {
        let mut history = Self::uncommitted(git, code)?;
        let Some(git) = git else { return Ok(history) };
        history.branch = match git.branch_point() {
            Some(base) => since(git, code, &base)?,
            None => history.uncommitted.clone(),
        };
        for commit in git.recent_commits(RECENT_COMMITS)? {
            history.commits.push(made_by(git, code, &commit)?);
        }
        Ok(history)
    }

    /// Adds the bases: `since`, or else the last commit and the point where the branch left the main one.
    pub fn with_bases(mut self, git: &Git, code: &Codebase, since: Option<&str>) -> Result<Self> {
        let head = git.commit("HEAD")?;
        let starts = match since {
            Some(revision) => vec![(revision, git.commit(revision)?)],
            None => {
                let fork = git.branch_point().filter(|fork| *fork != head);
                [("HEAD", head)]
                    .into_iter()
                    .chain(fork.map(|fork| ("the start of the branch", fork)))
                    .collect()
            }
        };
        for (name, commit) in starts {
            let change = changes_to(git, code, &commit, git.changed_paths(&commit, None)?)?;
            self.bases.extend((!change.is_empty()).then(|| Base {
                name: name.to_owned(),
                change,
            }));
        }
        Ok(self)
    }

    /// Only the changes since the last commit, which are quick to read.
    pub fn uncommitted(git: Option<&Git>, code: &Codebase) -> Result<Self> {
        let changes = git.map(|git| since(git, code, "HEAD")).transpose()?;
        Ok(Self {
            uncommitted: changes.unwrap_or_default(),
            ..Self::default()
        })
    }

    /// Every known change, the freshest first.
    pub fn patches(&self) -> impl Iterator<Item = &Patch> {
        itertools::chain!([&self.uncommitted], &self.commits, [&self.branch])
    }
}

fn code_paths(git: &Git, code: &Codebase, from: &str, to: Option<&str>) -> Result<Vec<RelPath>> {
    let mut paths = git.changed_paths(from, to)?;
    paths.retain(|path| code.is_code(path));
    Ok(paths)
}

fn since(git: &Git, code: &Codebase, commit: &str) -> Result<Patch> {
    changes_to(git, code, commit, code_paths(git, code, commit, None)?)
}

fn changes_to(git: &Git, code: &Codebase, commit: &str, paths: Vec<RelPath>) -> Result<Patch> {
    let texts = git.texts(commit, &paths)?;
    let change = |(path, before): (RelPath, Option<Arc<str>>)| {
        let after = code.text(&path);
        // With `core.autocrlf`, git stores LF for a file that has CRLF on disk.
        let ending = after.as_deref().map_or("\n", line_ending);
        let before = before.map(|text| {
            if line_ending(&text) == ending {
                text
            } else {
                text.replace("\r\n", "\n").replace('\n', ending).into()
            }
        });
        (path, Change { before, after })
    };
    Ok(paths.into_iter().zip(texts).map(change).collect())
}

fn made_by(git: &Git, code: &Codebase, commit: &str) -> Result<Patch> {
    let parent = format!("{commit}^");
    let paths = code_paths(git, code, &parent, Some(commit))?;
    if paths.len() > MAX_FILES_PER_COMMIT {
        return Ok(Patch::default());
    }
    let (before, after) = (git.texts(&parent, &paths)?, git.texts(commit, &paths)?);
    let changes = zip(before, after).map(|(before, after)| Change { before, after });
    Ok(zip(paths, changes).collect())
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::{
        project::Project,
        testing::{Folder, path},
    };

    #[test]
    fn separates_uncommitted_branch_and_recent_changes_in_a_subfolder() {
        let folder = Folder::with(&[
            ("app/pubspec.yaml", "name: app"),
            ("app/lib/a.dart", "var a = 1;\n"),
        ]);
        folder.commit();
        folder.git(&["checkout", "-qb", "feature"]);
        folder.write("app/lib/a.dart", "var a = 2;\n");
        folder.commit();
        folder.write("app/lib/é b.dart", "var b;\n");

        let project = Project::find(&folder.path().join("app")).unwrap();
        let history = History::read(
            Git::open(&project.root).as_ref(),
            &project.codebase().unwrap(),
        )
        .unwrap();
        assert_eq!(history.uncommitted.paths().join(" "), "lib/é b.dart");
        assert_eq!(history.branch.paths().join(" "), "lib/a.dart lib/é b.dart");
        let [commit] = history.commits.as_slice() else {
            panic!()
        };
        assert_eq!(
            commit
                .change(&path("lib/a.dart"))
                .unwrap()
                .before
                .as_deref(),
            Some("var a = 1;\n")
        );
    }
}
