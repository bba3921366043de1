//! The state of the search for one cause, or for a few related ones.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::{
    diagnose::{Cause, Failure, TestId},
    mend::{chain::Step, footprint::Footprint},
    model::Conversation,
    path::RelPath,
    runner::Stage,
    trial::Variant,
};

const MAX_RULE_TRIALS: usize = 16;

pub struct Track {
    /// Where it started.
    pub(super) base: Variant,
    pub causes: Vec<Cause>,
    pub(super) suites: Vec<RelPath>,
    pub uses: Footprint,
    /// The best position at which some test passes.
    pub best: Option<Position>,
    /// The end of the longest chain that has only changed the error so far.
    pub furthest: Position,
    pub(super) rule_trials: usize,
    /// Whether the best position is as good as it can get.
    pub(super) is_settled: bool,
    pub conversation: Option<Conversation>,
    pub provider_failed: bool,
    /// Why the last thing that was tried did not work.
    pub note: Option<String>,
}

/// A variant that some steps led to, and how the track's tests fare on it.
#[derive(Clone)]
pub struct Position {
    pub variant: Variant,
    pub steps: Vec<Step>,
    /// What still fails.
    pub causes: Vec<Cause>,
    pub gained: BTreeSet<TestId>,
    /// Whether a step may hide a fault of the app, as any other repair of the test's set-up then would.
    pub(super) is_in_doubt: bool,
}

impl Track {
    pub fn new(base: &Variant, causes: Vec<Cause>) -> Self {
        Self {
            base: base.clone(),
            suites: causes
                .iter()
                .flat_map(Cause::suites)
                .sorted()
                .dedup()
                .cloned()
                .collect(),
            uses: Footprint::of_causes(base.code(), &causes),
            best: None,
            furthest: Position {
                variant: base.clone(),
                steps: Vec::new(),
                causes: causes.clone(),
                gained: BTreeSet::new(),
                is_in_doubt: false,
            },
            causes,
            rule_trials: 0,
            is_settled: false,
            conversation: None,
            provider_failed: false,
            note: None,
        }
    }

    /// A new track for just the tests that the best position makes pass, if it leaves others failing.
    pub(super) fn without_stragglers(&self) -> Option<Self> {
        let tests = |causes: &[Cause]| -> BTreeSet<TestId> {
            causes
                .iter()
                .flat_map(|cause| &cause.failures)
                .map(|failure| failure.test.clone())
                .collect()
        };
        let stragglers = &tests(&self.best.as_ref()?.causes) & &tests(&self.causes);
        let causes = self
            .causes
            .iter()
            .filter_map(|cause| cause.clone().without(&stragglers))
            .collect_vec();
        (!stragglers.is_empty() && !causes.is_empty()).then(|| Self::new(&self.base, causes))
    }

    /// Whether the track is after this test. A suite that does not load or set up is wanted whole.
    pub(super) fn aims_at(&self, test: &TestId) -> bool {
        let covers = |failure: &Failure| {
            failure.test == *test
                || (failure.stage != Stage::Test && failure.test.suite == test.suite)
        };
        self.causes
            .iter()
            .flat_map(|cause| &cause.failures)
            .any(covers)
    }

    pub(super) fn is_done(&self) -> bool {
        self.is_settled
            || self
                .best
                .as_ref()
                .is_some_and(|best| best.is_accepted() && best.causes.is_empty())
    }

    pub(super) fn wants_rules(&self) -> bool {
        let is_only_in_doubt = self
            .best
            .as_ref()
            .is_some_and(|best| best.is_in_doubt && best.causes.is_empty());
        !self.is_done() && !is_only_in_doubt && self.rule_trials < MAX_RULE_TRIALS
    }

    pub(super) fn consider(&mut self, position: &Position) {
        if position.gained.is_empty() {
            if position.steps.len() > self.furthest.steps.len() {
                self.furthest = position.clone();
            }
        } else if self
            .best
            .as_ref()
            .is_none_or(|best| position.merit() > best.merit())
        {
            self.best = Some(position.clone());
        }
    }
}

impl Position {
    fn is_accepted(&self) -> bool {
        self.steps
            .iter()
            .all(|step| step.cleared.findings().is_empty())
    }

    fn merit(&self) -> (bool, bool, usize) {
        (
            self.is_accepted(),
            self.causes.is_empty(),
            self.gained.len(),
        )
    }
}
