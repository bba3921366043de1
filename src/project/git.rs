//! Reading from git. testmend works without it and never writes to a repository.

use std::{
    fs,
    io::Write,
    process::{Command, Stdio},
    sync::Arc,
    thread,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use anyhow::{Context, Result, bail};
use camino::{Utf8Path, Utf8PathBuf};

use crate::{patch::Patch, path::RelPath};

/// The repository around the project root. Paths are relative to that root.
#[derive(Clone, Debug)]
pub struct Git {
    root: Utf8PathBuf,
}

impl Git {
    /// The repository that holds `root`, if there is one with a commit and git is installed.
    pub fn open(root: &Utf8Path) -> Option<Self> {
        let git = Self { root: root.to_owned() };
        git.commit("HEAD").is_ok().then_some(git)
    }

    /// The id of the commit that `revision` names.
    pub fn commit(&self, revision: &str) -> Result<String> {
        self.line(&["rev-parse", "--verify", "--end-of-options", &format!("{revision}^{{commit}}")])
            .with_context(|| format!("git knows no revision `{revision}`"))
    }

    /// The last commit that `HEAD` shares with `revision`.
    pub fn merge_base(&self, revision: &str) -> Result<String> {
        self.line(&["merge-base", "HEAD", &self.commit(revision)?])
            .with_context(|| format!("HEAD shares no commit with `{revision}`; a shallow clone needs more history"))
    }

    pub fn commit_time(&self, commit: &str) -> Result<SystemTime> {
        let seconds = self.line(&["rev-list", "--max-count=1", "--no-commit-header", "--format=%ct", commit, "--"])?;
        Ok(UNIX_EPOCH + Duration::from_secs(seconds.parse()?))
    }

    /// The commit that `HEAD`'s own line of history had reached at `time`, or else `HEAD`.
    pub fn last_commit_before(&self, time: SystemTime) -> Result<String> {
        let before = format!("--min-age={}", time.duration_since(UNIX_EPOCH)?.as_secs());
        let commit = self.line(&["rev-list", "--max-count=1", "--first-parent", &before, "HEAD", "--"])?;
        if commit.is_empty() { self.commit("HEAD") } else { Ok(commit) }
    }

    /// Where the current branch left the main one.
    pub fn branch_point(&self) -> Option<String> {
        ["origin/HEAD", "origin/main", "origin/master", "main", "master"]
            .into_iter()
            .find_map(|main| self.merge_base(main).ok())
    }

    /// The newest commits that touch the project and have a parent, newest first.
    pub fn recent_commits(&self, count: usize) -> Result<Vec<String>> {
        let listed = self.line(&[
            "rev-list",
            "--min-parents=1",
            "--max-parents=1",
            &format!("--max-count={count}"),
            "HEAD",
            "--",
            ".",
        ])?;
        Ok(listed.lines().map(str::to_owned).collect())
    }

    /// The files that differ between two commits, or between one and the working tree.
    pub fn changed_paths(&self, from: &str, to: Option<&str>) -> Result<Vec<RelPath>> {
        let mut arguments = vec!["diff", "--name-only", "--no-renames", "--relative", "-z", from];
        arguments.extend(to.into_iter().chain(["--"]));
        let mut listed = self.output(&arguments, &[])?;
        if to.is_none() {
            listed.extend(self.output(&["ls-files", "--others", "--exclude-standard", "-z"], &[])?);
        }
        let names = String::from_utf8_lossy(&listed);
        Ok(names.split_terminator('\0').filter_map(|name| RelPath::new(name).ok()).collect())
    }

    /// The diff from `commit` to the files on disk, untracked ones too, whatever the user's settings for diffs are.
    pub fn diff_since(&self, commit: &str) -> Result<Vec<u8>> {
        let options = "--no-color --no-ext-diff --no-textconv --no-renames --relative --unified=3 --submodule=short \
                       --src-prefix=a/ --dst-prefix=b/";
        let arguments: Vec<&str> = ["diff"].into_iter().chain(options.split(' ')).chain([commit, "--"]).collect();
        let mut diff = self.output(&arguments, &[])?;
        let untracked = self.output(&["ls-files", "--others", "--exclude-standard", "-z"], &[])?;
        for path in String::from_utf8_lossy(&untracked).split_terminator('\0').filter_map(|it| RelPath::new(it).ok()) {
            // A link is not read: it is judged by its path.
            let file = Some(path.on_disk(&self.root)).filter(|file| !file.is_symlink());
            let text = file.and_then(|file| fs::read_to_string(file).ok()).unwrap_or_default();
            diff.extend(Patch::creating(path, text).unified_diff().into_bytes());
        }
        Ok(diff)
    }

    /// The text of each path in a commit, or `None` where it is absent or not text.
    pub fn texts(&self, commit: &str, paths: &[RelPath]) -> Result<Vec<Option<Arc<str>>>> {
        let requests: String =
            paths.iter().map(|path| format!("{commit}:./{}\n", path.as_str().replace('\n', " "))).collect();
        let output = self.output(&["cat-file", "--batch=%(objectsize)"], requests.as_bytes())?;
        let mut rest = output.as_slice();
        let mut next = || {
            let (header, after) = rest.split_at(rest.iter().position(|byte| *byte == b'\n')? + 1);
            rest = after;
            let size: usize = str::from_utf8(header).ok()?.trim_end().parse().ok()?;
            let (content, after) = rest.split_at_checked(size + 1)?;
            rest = after;
            Some(str::from_utf8(&content[..size]).ok()?.into())
        };
        Ok(paths.iter().map(|_| next()).collect())
    }

    fn line(&self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.output(arguments, &[])?).trim().to_owned())
    }

    /// Runs git in the project root and returns what it printed.
    pub fn output(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let mut child = Command::new("git")
            .args(arguments)
            .current_dir(&self.root)
            .env("GIT_OPTIONAL_LOCKS", "0")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .context("cannot run git")?;
        let stdin = child.stdin.take();
        let output = thread::scope(|scope| {
            scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input)));
            child.wait_with_output()
        })?;
        if !output.status.success() {
            bail!("{}", String::from_utf8_lossy(&output.stderr).trim());
        }
        Ok(output.stdout)
    }
}
