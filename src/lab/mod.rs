//! Running experiments on other versions of the project, and proving patches with them.
//!
//! Whoever wants something run hands the [`Lab`] an [`Experiment`]. The lab queues it, joins it to others where it can,
//! runs only the suites whose result it does not know, and has an [`Executor`] do that.

mod compare;
mod executor;
mod experiment;
#[cfg(test)]
pub mod fake;
mod footprint;
mod impact;
pub mod inputs;
mod known;
mod proof;
mod queue;
mod scratch;
#[cfg(test)]
mod tests;
mod tree;

use std::{
    cell::{Cell, OnceCell, Ref, RefCell},
    collections::{BTreeSet, HashMap},
    rc::Rc,
    time::Duration,
};

use anyhow::Result;
use itertools::Itertools;

pub use self::{
    compare::Comparison,
    executor::{Executor, ScratchExecutor},
    experiment::{Experiment, Observation, Sharing},
    footprint::{Footprint, reached, test_nodes},
    impact::Impact,
    known::{Known, KnownResults},
    proof::{Harm, Proven, Purpose, gaps, harms, prove, uncounted},
    tree::{Tree, Variant},
};
use self::{
    executor::{Task, Tests},
    experiment::Observe,
    impact::Keys,
    inputs::Inputs,
    queue::Queue,
};
use crate::{
    event::{Event, Events, Reason},
    guard::{self, Cleared, Finding, Submission},
    patch::{Origin, Patch},
    path::RelPath,
    project::{Codebase, History, config::Settings},
    runner::{Results, Runners, SuiteEnding, process::Workload},
    syntax::DeclaredTests,
};

/// A candidate gets this many times what its suites took before, on top of [`START_ALLOWANCE`].
const CANDIDATE_SLOWDOWN: u32 = 5;
const START_ALLOWANCE: Duration = Duration::from_secs(20);

pub struct Lab {
    original: Variant,
    history: Rc<History>,
    settings: Rc<Settings>,
    runners: Rc<Runners>,
    events: Events,
    impact: OnceCell<Impact>,
    queue: Queue,
    known: RefCell<KnownResults>,
    /// The tests that each suite's text declares.
    declared: RefCell<HashMap<RelPath, Rc<DeclaredTests>>>,
    may_lack_files: Cell<bool>,
}

impl Lab {
    /// Reads and copies nothing until the first experiment.
    pub fn new(
        code: &Codebase,
        history: Rc<History>,
        settings: Rc<Settings>,
        runners: Rc<Runners>,
        executor: Box<dyn Executor>,
        events: Events,
    ) -> Self {
        let (impact, known, declared, may_lack_files) = Default::default();
        let (original, queue) = (Variant::original(code), Queue::new(executor));
        Self {
            original,
            history,
            settings,
            runners,
            events,
            impact,
            queue,
            known,
            declared,
            may_lack_files,
        }
    }

    /// The project as it is on disk.
    pub fn original(&self) -> &Variant {
        &self.original
    }

    /// Has the guard clear one more patch of `before`, or gives the findings that reject it.
    pub fn clear(
        &self,
        before: &Codebase,
        patch: &Patch,
        origin: &Origin,
    ) -> Result<Cleared, Vec<Finding>> {
        guard::clear(Submission {
            before,
            patch,
            origin,
            history: &self.history,
            settings: &self.settings,
        })
    }

    /// The guard's findings on all that rules and models have done to `variant`, taken as one patch. Steps that are
    /// harmless one by one can add up to a cheat.
    pub fn inspect_whole<'v>(&self, variant: &'v Variant) -> &'v [Finding] {
        variant.findings_of_whole.get_or_init(|| {
            let Some((origin, edits, others)) = variant.edits_and_others() else {
                return Vec::new();
            };
            let (before, patch) = (&self.original.code().with(&others), &edits);
            guard::inspect(Submission {
                before,
                patch,
                origin,
                history: &self.history,
                settings: &self.settings,
            })
        })
    }

    /// Waits for the experiment's turn, and runs as much of it as is not known.
    pub async fn run(&self, experiment: Experiment) -> Result<Observation> {
        let mut turn = match self.queue.wait_for_turn(experiment).await {
            Ok(turn) => turn,
            Err(observed_with_others) => return Ok(observed_with_others),
        };
        if let Some(shared) = turn.join_others() {
            let observation = self.conduct(turn.executor(), &shared).await?;
            // A suite that did not load or finish may be another's doing. Its experiment then runs alone.
            let share_of = |own: &Experiment| {
                let mut share = observation.clone();
                share.results.retain(|suite, _| own.suites.contains(suite));
                let is_telling = share.results.values().all(|result| result.ran_its_tests())
                    || self.look_alike(&shared.tree, &own.tree, &own.suites);
                is_telling.then_some(share)
            };
            if let Some(own) = turn.hand_out(share_of) {
                return Ok(own);
            }
        }
        let experiment = turn.experiment();
        self.conduct(turn.executor(), &experiment).await
    }

    /// The results of `suites` on `tree`. This is the commonest experiment.
    pub async fn results(&self, tree: &Tree, suites: &[RelPath], reason: Reason) -> Result<Known> {
        Ok(self
            .run(Experiment::results(tree, suites, reason))
            .await?
            .results)
    }

    /// Drives `searches` side by side. An experiment that can share its run waits a moment for theirs.
    pub async fn side_by_side<T>(
        &self,
        searches: Vec<impl Future<Output = Result<T>>>,
    ) -> Result<Vec<T>> {
        self.queue.side_by_side(searches).await
    }

    /// The results at hand for `suites` on `tree`.
    pub fn known(&self, tree: &Tree, suites: &[RelPath]) -> Known {
        self.known.borrow().results(self.keys(tree), suites)
    }

    pub fn all_known(&self) -> Ref<'_, KnownResults> {
        self.known.borrow()
    }

    /// Takes on results of an earlier command, which hold wherever the same content comes up again.
    pub fn recall(&self, earlier: KnownResults) {
        self.known.borrow_mut().absorb(earlier);
    }

    /// Takes on results that were got elsewhere for the project as it is.
    pub fn trust(&self, results: Results) {
        self.known
            .borrow_mut()
            .record(self.keys(&self.original), results, &[]);
    }

    /// Those of `suites` that can tell `tree` from the project as it is.
    pub fn affected(&self, tree: &Tree, suites: &[RelPath]) -> Vec<RelPath> {
        impact::differing(self.keys(&self.original), self.keys(tree), suites)
    }

    /// Those of `suites` that a change to `paths` could affect, together with those that can open any file.
    pub fn affected_by(
        &self,
        tree: &Tree,
        paths: &BTreeSet<RelPath>,
        suites: &[RelPath],
    ) -> Vec<RelPath> {
        impact::differing(
            self.keys(tree),
            &self.impact().keys(tree.code(), Some(paths)),
            suites,
        )
    }

    /// Whether two trees are the same as far as `suites` can tell.
    pub fn look_alike(&self, one: &Tree, other: &Tree, suites: &[RelPath]) -> bool {
        impact::differing(self.keys(one), self.keys(other), suites).is_empty()
    }

    /// A digest of all the project's own files.
    pub fn content_key(&self) -> u64 {
        self.impact().key_of_everything()
    }

    /// What results rest on, beyond the project's own files.
    pub async fn inputs(&self) -> Result<Inputs> {
        self.queue.executor().await.inputs()
    }

    /// Whether a test may have failed for want of a file that the scratch copy could not know it needs.
    pub fn may_lack_files(&self) -> bool {
        self.may_lack_files.get()
    }

    fn impact(&self) -> &Impact {
        self.impact.get_or_init(|| {
            let suites = self
                .runners
                .suites
                .iter()
                .chain(self.runners.unrunnable.keys())
                .cloned()
                .collect();
            Impact::new(self.original.code(), suites, &self.runners.resolutions)
        })
    }

    fn keys<'t>(&self, tree: &'t Tree) -> &'t Keys {
        tree.keys
            .get_or_init(|| self.impact().keys(tree.code(), None))
    }

    async fn conduct(
        &self,
        executor: &mut dyn Executor,
        experiment: &Experiment,
    ) -> Result<Observation> {
        let Experiment {
            tree,
            suites,
            observe,
            ..
        } = experiment;
        let mut observation = Observation {
            results: Known::new(),
            written: Patch::default(),
            code: tree.code().clone(),
        };
        match observe {
            Observe::Results { stops_if_broken } => {
                let (known, unpatched) =
                    (self.known(tree, suites), self.known(&self.original, suites));
                let has_hung = |suite: &RelPath| {
                    unpatched
                        .get(suite)
                        .is_some_and(|result| result.ending == SuiteEnding::Hung)
                };
                // Apart from the others, a suite that hung before gets a short deadline.
                let unknown = suites
                    .iter()
                    .filter(|suite| !known.contains_key(*suite))
                    .cloned();
                let (hanging, others): (Vec<_>, Vec<_>) = unknown.partition(has_hung);
                for batch in [others, hanging].iter().filter(|batch| !batch.is_empty()) {
                    let tests = Tests {
                        stops_if_broken: *stops_if_broken,
                        ..self.tests(tree, batch)
                    };
                    let execution = self
                        .execute(executor, experiment, batch, Task::Tests(tests))
                        .await?;
                    self.known.borrow_mut().record(
                        self.keys(tree),
                        execution.results,
                        &execution.rewritten,
                    );
                }
                observation.results = self.known(tree, suites);
            }
            Observe::Afresh { .. } if suites.is_empty() => {}
            Observe::Afresh { only } => {
                let only = &only.iter().map(String::as_str).collect_vec();
                let task = Task::Tests(Tests {
                    only,
                    ..self.tests(tree, suites)
                });
                let results = self
                    .execute(executor, experiment, suites, task)
                    .await?
                    .results;
                observation.results = results
                    .into_iter()
                    .map(|(suite, result)| (suite, Rc::new(result)))
                    .collect();
            }
            Observe::Output { package, command } => {
                let task = Task::Command {
                    package,
                    command,
                    timeout: self.settings.test_timeout,
                };
                observation.written = self.execute(executor, experiment, &[], task).await?.written;
            }
        }
        Ok(observation)
    }

    async fn execute(
        &self,
        executor: &mut dyn Executor,
        experiment: &Experiment,
        suites: &[RelPath],
        task: Task<'_>,
    ) -> Result<executor::Execution> {
        tracing::debug!(reason = ?experiment.reason, ?suites, "running");
        executor.prepare()?;
        (self.events)(Event::running(experiment.reason, suites));
        let execution = self
            .queue
            .timed(executor.execute(experiment.tree.code(), task))
            .await?;
        self.may_lack_files.set(execution.may_lack_files);
        Ok(execution)
    }

    /// A patch can loop or allocate for ever, so its run is held to what the same suites took before.
    fn tests<'a>(&self, tree: &Tree, suites: &'a [RelPath]) -> Tests<'a> {
        let known = self.known.borrow();
        let times: Option<Vec<Duration>> = suites
            .iter()
            .map(|suite| known.longest_run(suite))
            .collect();
        let (workload, allowance) = match times {
            _ if tree.code().patch().is_empty() => (Workload::Unpatched, None),
            Some(times) if !tree.is_instrumented => {
                let before = self.runners.expected_time(times.into_iter());
                (
                    Workload::Measured,
                    Some(START_ALLOWANCE + before * CANDIDATE_SLOWDOWN),
                )
            }
            _ => (Workload::Unmeasured, None),
        };
        let timeout = self
            .settings
            .test_timeout
            .into_iter()
            .chain(allowance)
            .min();
        Tests {
            suites,
            only: &[],
            timeout,
            stops_if_broken: false,
            workload,
        }
    }
}
