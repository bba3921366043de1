//! What the user changed lately, as evidence for rules and for the guard.

use std::{collections::BTreeMap, iter::zip, sync::Arc};

use anyhow::Result;
use rayon::prelude::*;
use serde_json::Value;

use super::{Codebase, Git, document};
use crate::{
    mask::is_secret_file,
    patch::{Change, Patch, line_ending},
    path::RelPath,
    words::Names,
};

const LOCK_FILES: Names =
    Names("pubspec.lock package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock");
const MANIFESTS: Names = Names("pubspec.yaml pubspec_overrides.yaml package.json");
const DEPENDENCY_SECTIONS: Names = Names("*dependencies *Dependencies *overrides resolutions");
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

#[derive(Clone, Debug, Default)]
pub struct Base {
    /// The commit as the user would call it.
    pub name: String,
    /// From there to the files on disk, in every text file but the secret ones.
    pub change: Patch,
    /// The other files that differ. Their content is never shown, and is read only for a run.
    pub unread: Vec<RelPath>,
    pub commit: Option<(Git, String)>,
}

/// The content of files, as bytes. `None` means that one does not exist.
pub type Binaries = BTreeMap<RelPath, Option<Arc<[u8]>>>;

impl Base {
    fn read(git: &Git, code: &Codebase, name: &str, commit: String) -> Result<Self> {
        let mut paths = git.changed_paths(&commit, None)?;
        // Links, and files that the project's listing passes over, would look deleted.
        paths.retain(|path| code.exists(path) || !git.is_on_disk(path));
        let is_text = |path: &RelPath| {
            let is_deleted_code = !code.exists(path) && code.is_code(path);
            !is_secret_file(path) && (is_deleted_code || code.source(path).is_some())
        };
        let (texts, unread): (Vec<_>, Vec<_>) = paths.into_par_iter().partition(is_text);
        Ok(Self {
            name: name.to_owned(),
            change: changes_to(git, code, &commit, texts)?,
            unread,
            commit: Some((git.clone(), commit)),
        })
    }

    /// Those of `paths` that its commit does not hold.
    pub fn lacking(&self, paths: Vec<RelPath>) -> Result<Vec<RelPath>> {
        let absent = self
            .binaries(paths)?
            .into_iter()
            .filter(|(_, bytes)| bytes.is_none());
        Ok(absent.map(|(path, _)| path).collect())
    }

    pub fn changes_dependencies(&self) -> bool {
        let differs = |(path, change): (&RelPath, &Change)| {
            let sections = |text: &str| {
                let manifest: Value = document::parse(path.as_str(), text).unwrap_or_default();
                let listed =
                    document::members_of(&manifest).filter(|(key, _)| DEPENDENCY_SECTIONS.has(key));
                BTreeMap::from_iter(listed.map(|(key, section)| (key.clone(), section.clone())))
            };
            let [before, after] = change.texts();
            is_lock_file(path)
                || MANIFESTS.has(path.file_name()) && sections(before) != sections(after)
        };
        self.change.changes().any(differs)
    }

    /// What some of the unread files held.
    pub fn binaries(&self, paths: Vec<RelPath>) -> Result<Binaries> {
        let Some((git, commit)) = self.commit.as_ref().filter(|_| !paths.is_empty()) else {
            return Ok(Binaries::new());
        };
        let contents = git.contents(commit, &paths)?.into_iter();
        Ok(zip(paths, contents.map(|bytes| bytes.map(Into::into))).collect())
    }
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
            let base = Base::read(git, code, name, commit)?;
            if !(base.change.is_empty() && base.unread.is_empty()) {
                self.bases.push(base);
            }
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

pub fn is_lock_file(path: &RelPath) -> bool {
    LOCK_FILES.has(path.file_name())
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

    #[test]
    fn a_base_holds_every_text_and_leaves_binary_and_secret_files_unread() {
        let folder = Folder::with(&[
            ("pubspec.yaml", "name: app"),
            ("assets/menu.json", "[\n1\n]\n"),
            ("assets/logo.png", "old"),
            (".env", "A=1\n"),
            (".idea/misc.xml", "<a/>"),
        ]);
        folder.commit();
        folder.write("assets/menu.json", "[\r\n2\r\n]\r\n");
        std::fs::write(folder.path().join("assets/logo.png"), b"\xff").unwrap();
        folder.write(".env", "A=2\n");
        folder.write(".idea/misc.xml", "<b/>");

        let code = Project::find(folder.path()).unwrap().codebase().unwrap();
        let git = Git::open(folder.path()).unwrap();
        let history = History::default().with_bases(&git, &code, None).unwrap();
        let [base] = history.bases.as_slice() else {
            panic!()
        };
        let texts = base.change.changes().map(|(_, change)| change.texts());
        assert_eq!(
            texts.collect_vec(),
            [["[\r\n1\r\n]\r\n", "[\r\n2\r\n]\r\n"]]
        );
        assert_eq!(base.unread.iter().join(" "), ".env assets/logo.png");
        let binaries = base.binaries(base.unread.clone()).unwrap();
        assert_eq!(binaries["assets/logo.png"].as_deref(), Some(&b"old"[..]));
    }
}
