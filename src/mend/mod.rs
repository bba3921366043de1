//! The repair loop. It emits events and prints nothing.
//!
//! Suites run a batch at a time, likely failures first. After each batch the loop *settles*: it withdraws any repair
//! that does harm, and searches for repairs of what fails. Later batches run on the repaired code. It ends because
//! every round makes a test pass or closes a cause, and a cause is reopened only a few times.

mod account;
mod bench;
mod chain;
mod changes;
mod check;
mod footprint;
pub mod goals;
mod left_out;
mod meanwhile;
mod outcome;
mod plan;
mod record;
mod revise;
mod round;
mod schedule;
mod search;
mod session;
pub mod toolbox;
mod triage;

use std::collections::{BTreeSet, HashMap, HashSet};

use anyhow::Result;
use itertools::Itertools;

pub use account::{Account, Ending, TestCounts};
pub use chain::Repair;
pub use check::check;
pub use outcome::{ModelUse, Outcome, RepairSummary, State};
pub use plan::{Plan, Planner};
pub use record::{Record, TestVerdict};
pub use session::{Selection, Session, selected_suites};

use crate::{
    cache::Cache,
    diagnose::{self, Cause, Signature, TestId, explain::Explanation},
    event::Event,
    model::{Connection, Conversation},
    patch::Patch,
    path::RelPath,
    trial::{Lab, Variant},
};
use schedule::Schedule;
use toolbox::Toolbox;

/// How often a run may be given up because its suites do not load. After that they all get their turn.
const MAX_STOPS: usize = 3;

struct Mender<'a> {
    session: &'a Session,
    lab: &'a Lab<'a>,
    toolbox: Toolbox,
    /// Made when a cause first needs a model.
    connection: Option<Connection>,
    provider_failed: bool,
    repairs: Vec<Repair>,
    /// The project with all of `repairs`.
    variant: Variant,
    closed: HashMap<Signature, Closure>,
    flaky: BTreeSet<TestId>,
    /// Failures that are known to be neither flaky nor order-dependent.
    confirmed: HashSet<(TestId, Signature)>,
    setbacks: Setbacks,
}

/// Why the loop has given up on a cause.
struct Closure {
    explanation: Explanation,
    note: Option<String>,
}

/// What the loop remembers of repairs that it had to withdraw, and of searches that led nowhere.
#[derive(Default)]
struct Setbacks {
    banned: HashSet<Patch>,
    tripwires: BTreeSet<RelPath>,
    reopened: HashMap<Signature, usize>,
    conversations: HashMap<Signature, Conversation>,
    notes: HashMap<Signature, String>,
    /// Causes on which the rules would only repeat the last round's trials, each with what came of those.
    beyond_rules: HashMap<Signature, Option<String>>,
}

impl<'a> Mender<'a> {
    fn new(session: &'a Session, lab: &'a Lab<'a>) -> Self {
        Self {
            session,
            lab,
            toolbox: session.toolbox(),
            connection: None,
            provider_failed: false,
            repairs: Vec::new(),
            variant: lab.original().clone(),
            closed: HashMap::new(),
            flaky: BTreeSet::new(),
            confirmed: HashSet::new(),
            setbacks: Setbacks::default(),
        }
    }

    async fn run(&mut self, cache: &Cache) -> Result<()> {
        let mut schedule = Schedule::new(self.session, cache);
        let (mut announced, mut stops) = (0, 0);
        loop {
            self.settle().await?;
            let batch = schedule.next(
                self.pending(),
                |suite| self.lab.has_run(suite),
                !self.repairs.is_empty(),
            );
            if batch.is_empty() {
                return Ok(());
            }
            let new = self.repairs.get(announced..).unwrap_or_default();
            for repair in new {
                self.session.emit(Event::Provisional {
                    summary: repair.summary(),
                    patch: repair.patch(),
                });
            }
            // Suites that each needed an edit of their own gain nothing by waiting for one another's repair.
            if stops > 0 && !new.is_empty() && new.iter().all(Repair::edits_only_its_suites) {
                stops = MAX_STOPS;
            }
            announced = self.repairs.len();
            let purpose = if self.repairs.is_empty() {
                "Running the tests"
            } else {
                "Running the other tests on the repair"
            };
            self.lab
                .fill_in(&self.variant, &batch, purpose, stops < MAX_STOPS)
                .await?;
            stops += usize::from(self.lab.known(&self.variant, &batch).len() < batch.len());
        }
    }

    /// The suites that need a result on the current variant and have none.
    fn pending(&self) -> Vec<RelPath> {
        let affected = self.lab.affected(&self.variant, &self.session.fleet.suites);
        let needed = self
            .session
            .selected
            .iter()
            .cloned()
            .merge(affected)
            .dedup()
            .collect_vec();
        let known = self.lab.known(&self.variant, &needed);
        needed
            .into_iter()
            .filter(|suite| !known.contains_key(suite))
            .collect()
    }

    /// Deals with every result at hand.
    async fn settle(&mut self) -> Result<()> {
        loop {
            if self.withdraw_a_bad_repair().await? {
                continue;
            }
            let open = self
                .causes()
                .into_iter()
                .filter_map(|cause| cause.without(&self.flaky));
            let open = open
                .filter(|cause| !self.closed.contains_key(&self.signature(cause)))
                .collect_vec();
            if open.is_empty() {
                return Ok(());
            }
            self.repair(open).await?;
        }
    }

    /// What fails in the selected suites, as far as they have run on the current variant.
    fn causes(&self) -> Vec<Cause> {
        self.causes_on(&self.variant)
    }

    fn causes_on(&self, variant: &Variant) -> Vec<Cause> {
        let known = self.lab.known(variant, &self.session.selected);
        diagnose::causes(
            variant.code(),
            known.iter().map(|(suite, result)| (suite, result.as_ref())),
        )
    }

    fn signature(&self, cause: &Cause) -> Signature {
        cause.first().signature(self.variant.code())
    }

    fn close(&mut self, cause: &Cause, explanation: Explanation, note: Option<String>) {
        self.closed
            .insert(self.signature(cause), Closure { explanation, note });
    }
}
