//! Naming the suites that the user's own command would run and testmend did not.

use super::{Session, outcome::NotRun};
use crate::{path::RelPath, runner::Unrunnable};

impl Session {
    /// The suites of the user's own packages that they asked to leave out, unless they `have_run` all the same.
    pub(super) fn left_out(&self, have_run: &[RelPath]) -> Vec<NotRun> {
        let excluded = self
            .fleet
            .unrunnable
            .iter()
            .filter(|(_, reason)| **reason == Unrunnable::Excluded);
        let excluded = excluded.map(|(suite, reason)| (suite, reason.to_string()));
        let unselected = self
            .unselected
            .iter()
            .map(|(suite, reason)| (suite, (*reason).to_owned()));
        let is_own = |suite: &RelPath| {
            self.code
                .package_of(suite)
                .is_some_and(|package| package.is_selected)
        };
        let left_out = excluded
            .chain(unselected)
            .filter(|(suite, _)| is_own(suite) && !have_run.contains(suite));
        left_out
            .map(|(suite, reason)| NotRun {
                suite: suite.clone(),
                reason,
            })
            .collect()
    }
}
