//! The results so far, each under the key of the content that can affect its suite.

use std::{collections::BTreeMap, rc::Rc, time::Duration};

use serde::{Deserialize, Serialize};

use super::impact::{Key, Keys};
use crate::{
    path::RelPath,
    runner::{Results, SuiteEnding, SuiteResult},
};

pub type Known = BTreeMap<RelPath, Rc<SuiteResult>>;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct KnownResults(BTreeMap<RelPath, BTreeMap<Key, Run>>);

#[derive(Clone, Serialize, Deserialize)]
struct Run {
    result: Rc<SuiteResult>,
    /// The project's files that were rewritten while the suite ran, by it or by another in the same process.
    rewritten: Vec<RelPath>,
}

pub(super) fn shared(results: Results) -> Known {
    let share = |(suite, result)| (suite, Rc::new(result));
    results.into_iter().map(share).collect()
}

impl KnownResults {
    pub(super) fn record(&mut self, keys: &Keys, results: &Known, rewritten: &[RelPath]) {
        for (suite, result) in results {
            let (result, rewritten) = (result.clone(), rewritten.to_vec());
            let runs = self.0.entry(suite.clone()).or_default();
            runs.extend(keys.get(suite).map(|key| (*key, Run { result, rewritten })));
        }
    }

    pub(super) fn absorb(&mut self, other: Self) {
        for (suite, runs) in other.0 {
            self.0.entry(suite).or_default().extend(runs);
        }
    }

    /// A failure may have had a cause outside the project, which the user has mended since.
    #[must_use]
    pub fn only_green(mut self) -> Self {
        self.0
            .values_mut()
            .for_each(|runs| runs.retain(|_, run| run.result.is_green()));
        self
    }

    pub fn has_run(&self, suite: &RelPath) -> bool {
        self.0.get(suite).is_some_and(|runs| !runs.is_empty())
    }

    pub(super) fn results(&self, keys: &Keys, suites: &[RelPath]) -> Known {
        suites
            .iter()
            .filter_map(|suite| Some((suite.clone(), self.run(keys, suite)?.result.clone())))
            .collect()
    }

    pub(super) fn rewritten(&self, keys: &Keys, suite: &RelPath) -> &[RelPath] {
        self.run(keys, suite).map_or(&[], |run| &run.rewritten)
    }

    /// The most time that the suite has taken to get through its tests, or to hang.
    pub(super) fn longest_run(&self, suite: &RelPath) -> Option<Duration> {
        let results = self.0.get(suite)?.values().map(|run| &run.result);
        results
            .filter(|result| result.ran_its_tests() || result.ending == SuiteEnding::Hung)
            .map(|result| result.elapsed)
            .max()
    }

    fn run(&self, keys: &Keys, suite: &RelPath) -> Option<&Run> {
        self.0.get(suite)?.get(keys.get(suite)?)
    }
}
