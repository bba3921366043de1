//! Which of the project's suites the user wants green.

use anyhow::{Result, bail};
use camino::Utf8PathBuf;
use globset::GlobSet;
use itertools::Itertools;

use crate::{
    outcome::NotRun,
    path::RelPath,
    project::{Codebase, Project},
    runner::{Runners, Unrunnable},
    words::counted,
};

#[derive(Debug, Default)]
pub struct Selection {
    /// `--test`; empty means all.
    pub globs: GlobSet,
    /// `--changed`: only suites that the changes since this revision affect.
    pub changed_since: Option<String>,
    /// `--since`: where the user's change starts.
    pub since: Option<String>,
    /// `--from`: results that need not be got again.
    pub imported: Vec<Utf8PathBuf>,
    /// `-d`: where the integration tests run. Without it they do not.
    pub device: Option<String>,
}

/// The suites of the packages that the user asked for, as far as `globs` match them. Fails if there is none.
pub fn selected_suites(
    project: &Project,
    code: &Codebase,
    runners: &Runners,
    globs: &GlobSet,
) -> Result<Vec<RelPath>> {
    let is_named = |suite: &&RelPath| globs.is_empty() || globs.is_match(suite.as_str());
    let selected = runners
        .suites
        .iter()
        .filter(|suite| is_own(code, suite))
        .filter(is_named)
        .cloned()
        .collect_vec();
    let folder = project.home.on_disk(&project.root);
    match runners
        .suites
        .iter()
        .chain(runners.unrunnable.keys())
        .filter(|suite| is_own(code, suite))
        .count()
    {
        _ if !selected.is_empty() => Ok(selected),
        0 => bail!(
            "found no tests in {folder}; Dart's are the files under test/ that end in _test.dart"
        ),
        own => {
            bail!(
                "`--test`, `testPatterns` and `exclude` leave nothing of the {} in {folder}",
                counted(own, "suite")
            )
        }
    }
}

/// The other suites of those packages, given those that `--test` has `named` and those that `--changed` has `kept`.
pub(super) fn left_out(
    code: &Codebase,
    runners: &Runners,
    named: &[RelPath],
    kept: &[RelPath],
) -> Vec<NotRun> {
    let excluded = runners
        .unrunnable
        .iter()
        .filter(|(_, reason)| **reason == Unrunnable::Excluded);
    let excluded = excluded.map(|(suite, reason)| (suite, reason.to_string()));
    let unselected = runners
        .suites
        .iter()
        .filter(|suite| kept.binary_search(suite).is_err())
        .map(|suite| {
            let is_named = named.binary_search(suite).is_ok();
            (
                suite,
                if is_named {
                    "your changes cannot affect it"
                } else {
                    "`--test` leaves it out"
                }
                .to_owned(),
            )
        });
    let left_out = excluded
        .chain(unselected)
        .filter(|(suite, _)| is_own(code, suite));
    left_out
        .map(|(suite, reason)| NotRun {
            suite: suite.clone(),
            reason,
        })
        .collect()
}

fn is_own(code: &Codebase, suite: &RelPath) -> bool {
    code.package_of(suite)
        .is_some_and(|package| package.is_selected)
}
