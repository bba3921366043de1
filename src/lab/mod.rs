//! Running experiments on other versions of the project, and proving patches with them.
//!
//! Whoever wants something run hands the [`Lab`] an [`Experiment`]. The lab queues it, joins it to others where it can,
//! runs only the suites whose result it does not know, and has an [`Executor`] do that.

mod compare;
mod copies;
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

pub use self::{
    compare::Comparison,
    copies::Trial,
    executor::{Executor, ScratchExecutor},
    experiment::{Experiment, Observation, Sharing},
    footprint::{Footprint, reached, test_nodes},
    impact::{Impact, is_note},
    known::{Known, KnownResults},
    proof::{Harm, Proven, Purpose, gaps, harms, prove, uncounted},
    tree::{Tree, Variant},
};
use self::{executor::Budget, impact::Keys, inputs::Inputs, queue::Queue, tree::Edits};
use crate::{
    event::Reason,
    guard::{self, Cleared, Finding, Intent, Submission},
    patch::{Origin, Patch},
    path::RelPath,
    project::{
        Codebase, History,
        config::{CommandLine, Settings},
    },
    runner::{Results, Runners, SuiteEnding, SuiteResult, process::Workload, side_copy},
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
    ) -> Self {
        let (impact, known, declared, may_lack_files) = Default::default();
        let (original, queue) = (Variant::original(code), Queue::new(executor));
        Self {
            original,
            history,
            settings,
            runners,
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

    /// Has the guard clear one more repair of `before`, or gives the findings that reject it.
    pub fn clear(
        &self,
        before: &Codebase,
        patch: &Patch,
        origin: &Origin,
    ) -> Result<Cleared, Vec<Finding>> {
        self.clear_for(Intent::Repair, before, patch, origin)
    }

    pub fn clear_for(
        &self,
        intent: Intent,
        before: &Codebase,
        patch: &Patch,
        origin: &Origin,
    ) -> Result<Cleared, Vec<Finding>> {
        guard::clear(Submission {
            before,
            patch,
            origin,
            intent,
            history: &self.history,
            settings: &self.settings,
        })
    }

    /// The guard's findings on all that rules and models have done to `variant`, taken as one patch for each intent.
    /// Steps that are harmless one by one can add up to a cheat.
    pub fn inspect_whole<'v>(&self, variant: &'v Variant) -> &'v [Finding] {
        let inspect = |Edits {
                           origin,
                           intent,
                           patch,
                           others,
                       }: Edits<'_>| {
            let (before, patch) = (&self.original.code().with(&others), &patch);
            guard::inspect(Submission {
                before,
                patch,
                origin,
                intent,
                history: &self.history,
                settings: &self.settings,
            })
        };
        variant
            .findings_of_whole
            .get_or_init(|| variant.edits().flat_map(inspect).collect())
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
        let experiment = Experiment::results(tree, suites, reason);
        Ok(self.run(experiment).await?.results)
    }

    /// Drives `searches` side by side. An experiment that can share its run waits a moment for theirs.
    pub async fn side_by_side<T>(
        &self,
        searches: Vec<impl Future<Output = Result<T>>>,
    ) -> Result<Vec<T>> {
        self.queue.side_by_side(searches).await
    }

    /// The results at hand for `suites` on `tree`. One that it has deleted is known to hold no test.
    pub fn known(&self, tree: &Tree, suites: &[RelPath]) -> Known {
        let is_deleted =
            |suite: &&RelPath| !tree.code().exists(suite) && self.original.code().exists(suite);
        let mut known = self.known.borrow().results(self.keys(tree), suites);
        let deleted = SuiteResult::empty().for_each_of(suites.iter().filter(is_deleted));
        known.extend(known::shared(deleted));
        known
    }

    pub fn all_known(&self) -> Ref<'_, KnownResults> {
        self.known.borrow()
    }

    /// Takes on results of an earlier command, which hold wherever the same content comes up again.
    pub fn recall(&self, earlier: KnownResults) {
        self.known.borrow_mut().absorb(earlier);
    }

    /// Takes on whole results that were got elsewhere for the project as it is, and returns their suites.
    pub fn trust(&self, mut results: Results) -> Vec<RelPath> {
        results.retain(|suite, result| proof::has_all_tests(self, suite, result));
        let (keys, results) = (self.keys(&self.original), known::shared(results));
        self.known.borrow_mut().record(keys, &results, &[]);
        results.into_keys().collect()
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
        let touched = self.impact().keys(tree.code(), Some(paths));
        impact::differing(self.keys(tree), &touched, suites)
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

    pub fn generate_command(&self) -> Option<&CommandLine> {
        self.settings.generate_command.as_ref()
    }

    /// A command of the Flutter tool that runs `suite`.
    pub fn flutter_command(&self, suite: &RelPath, command: &str) -> Option<CommandLine> {
        let program = self.runners.flutter_of(suite)?;
        Some(CommandLine(vec![program.to_string(), command.to_owned()]))
    }

    /// Whether a test may have failed for want of a file that the scratch copy could not know it needs.
    pub fn may_lack_files(&self) -> bool {
        self.may_lack_files.get()
    }

    fn impact(&self) -> &Impact {
        self.impact.get_or_init(|| {
            let runners = &self.runners;
            let suites = runners.suites.iter().chain(runners.unrunnable.keys());
            Impact::new(self.original.code(), suites, &runners.resolutions)
        })
    }

    fn keys<'t>(&self, tree: &'t Tree) -> &'t Keys {
        tree.keys.get_or_init(|| {
            let keys = self.impact().keys(tree.code(), None);
            impact::with_binaries(keys, &tree.binaries)
        })
    }

    async fn conduct(
        &self,
        executor: &mut dyn Executor,
        asked: &Experiment,
    ) -> Result<Observation> {
        let (tree, suites) = (&asked.tree, &asked.suites);
        let (mut results, mut written) = (Known::new(), Patch::default());
        for part in self.parts_to_run(asked) {
            tracing::debug!(?part.reason, ?part.suites, "running");
            let run = executor.execute(&part, self.budget(&part));
            let execution = self.queue.timed(run).await?;
            self.may_lack_files.set(execution.may_lack_files);
            if asked.is_remembered() {
                let mut known = self.known.borrow_mut();
                known.record(self.keys(tree), &execution.results, &execution.rewritten);
            }
            (results, written) = (execution.results, execution.written);
        }
        if asked.is_remembered() {
            results = self.known(tree, suites);
        }
        let code = tree.code().clone();
        Ok(Observation {
            results,
            written,
            code,
        })
    }

    /// A suite that hung before runs apart from the others, so that it gets a short deadline.
    fn parts_to_run(&self, asked: &Experiment) -> Vec<Experiment> {
        let mut batches = vec![asked.suites.clone()];
        if asked.is_remembered() {
            let known = self.known(&asked.tree, &asked.suites);
            let mut hung = self.known(&self.original, &asked.suites);
            hung.retain(|_, result| result.ending == SuiteEnding::Hung);
            batches[0].retain(|suite| !known.contains_key(suite));
            let hanging = batches[0]
                .extract_if(.., |suite| hung.contains_key(suite))
                .collect();
            batches.push(hanging);
        }
        batches.retain(|batch| !batch.is_empty() || asked.is_command());
        let part = |suites| Experiment {
            suites,
            ..asked.clone()
        };
        batches.into_iter().map(part).collect()
    }

    /// A patch can loop or allocate for ever, so its run is held to what the same suites took before.
    fn budget(&self, experiment: &Experiment) -> Budget {
        let (known, tree) = (self.known.borrow(), &experiment.tree);
        let originals = experiment.suites.iter().map(side_copy::original_of);
        let earlier = originals.map(|suite| known.longest_run(&suite));
        let (mut timeout, mut workload) = (self.settings.test_timeout, Workload::Unmeasured);
        if tree.code().patch().is_empty() || experiment.is_command() {
            workload = Workload::Unpatched;
        } else if let Some(times) = earlier.collect::<Option<Vec<_>>>()
            && !tree.is_instrumented
        {
            let before = self.runners.expected_time(times.into_iter());
            let allowance = START_ALLOWANCE + before * CANDIDATE_SLOWDOWN;
            timeout = Some(timeout.map_or(allowance, |own| own.min(allowance)));
            workload = Workload::Measured;
        }
        Budget { timeout, workload }
    }
}
