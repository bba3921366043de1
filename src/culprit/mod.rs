//! Finding the part of the user's change that breaks a test.

use anyhow::Result;
use itertools::Itertools;

use crate::{
    diagnose::{Blame, Breakage, Cause, Culprit, TestId},
    event::Reason,
    lab::Lab,
    patch::hunks,
    project::{Codebase, History},
};

/// One answer for each of `causes`, which are those of the project as it is.
pub async fn find(lab: &Lab, history: &History, causes: &[Cause]) -> Result<Vec<Blame>> {
    let change = &history.bases[0].change;
    let suites = causes
        .iter()
        .flat_map(Cause::suites)
        .unique()
        .cloned()
        .collect_vec();
    let tree = lab
        .original()
        .with_users_own(&change.reversed())
        .expect("the change leads to these files");
    let results = lab.results(&tree, &suites, Reason::FindCulprit).await?;
    let failed = results.iter().flat_map(|(suite, result)| {
        result.failures().map(|test| TestId {
            suite: suite.clone(),
            name: test.name.clone(),
        })
    });
    let culprits = change.changes().flat_map(|(path, change)| {
        let [before, after] =
            [&change.before, &change.after].map(|text| text.as_deref().unwrap_or_default());
        hunks(before, after).into_iter().map(|hunk| Culprit {
            path: path.clone(),
            hunk,
        })
    });
    let whole = Breakage {
        base: 0,
        culprits: culprits.collect(),
        without: change.reversed(),
        failed_before: failed.collect(),
    };
    let blame = |cause: &Cause| match cause.first() {
        first if !tree.code().exists(&first.test.suite) => Blame::NewTest,
        first if whole.failed_before.contains(&first.test) => Blame::FailedBefore { base: 0 },
        _ => Blame::Change(whole.clone()),
    };
    Ok(causes.iter().map(blame).collect())
}

/// The culprits that need no run to be sure of.
pub fn evident(_code: &Codebase, _history: &History, _cause: &Cause) -> Vec<Culprit> {
    Vec::new()
}
