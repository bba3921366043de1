//! Running suites on variants of the project, each at most once.
//!
//! A result is filed under the patched files that can affect its suite. It therefore answers for every variant that
//! agrees on those files, and "rerun what a patch affects" needs no bookkeeping of its own.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, BTreeSet},
    ops::ControlFlow,
    rc::Rc,
    time::Duration,
};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};
use tokio::{
    sync::Mutex,
    time::{Instant, sleep_until},
};

use super::{Impact, Variant, scratch::Scratch};
use crate::{
    cache::{Cache, Claim},
    event::{Event, Events},
    patch::{Patch, digest},
    path::RelPath,
    project::{Codebase, Project, config::CommandLine},
    runner::{
        Ending, Fleet, Job, Results, Status, SuiteResult,
        process::{self, Exit, Limits},
    },
    syntax::DeclaredTests,
};

/// A candidate gets this many times what its suites took before, on top of [`START_ALLOWANCE`].
const CANDIDATE_SLOWDOWN: u32 = 5;
const START_ALLOWANCE: Duration = Duration::from_secs(20);
const GENERATOR_SILENCE: Duration = Duration::from_secs(300);
const GENERATOR_LAST_LINES: usize = 5;

pub type Known = BTreeMap<RelPath, Rc<SuiteResult>>;

/// Results by suite, then by a digest of the patched files that can affect it.
#[derive(Default, Serialize, Deserialize)]
pub struct Ledger {
    results: BTreeMap<RelPath, BTreeMap<String, Rc<SuiteResult>>>,
    /// The project files that the tests rewrote while a suite ran, under the same digest.
    rewrites: BTreeMap<RelPath, BTreeMap<String, Vec<RelPath>>>,
}

#[derive(Clone, Copy)]
struct Pace {
    /// About what it costs to start the runner.
    shortest_run: Duration,
    last_end: Instant,
}

pub struct Lab<'a> {
    pub(super) fleet: &'a Fleet,
    pub(super) impact: &'a Impact,
    pub(super) original: Variant,
    timeout: Option<Duration>,
    events: Events,
    on_test: Box<dyn Fn(Status)>,
    scratch: Mutex<Scratch>,
    pace: Cell<Option<Pace>>,
    pub ledger: RefCell<Ledger>,
    pub(super) declared: RefCell<BTreeMap<RelPath, Rc<DeclaredTests>>>,
    _claim: Claim,
}

impl<'a> Lab<'a> {
    pub fn open(
        project: &Project,
        code: &Codebase,
        cache: &Cache,
        fleet: &'a Fleet,
        impact: &'a Impact,
        timeout: Option<Duration>,
        events: Events,
    ) -> Result<Self> {
        let claim = cache.claim()?;
        let scratch = Mutex::new(Scratch::open(&cache.folder().join("scratch"), project, code)?);
        Ok(Self {
            fleet,
            impact,
            original: Variant { code: code.clone() },
            timeout,
            events: events.clone(),
            on_test: Box::new(move |status| events(Event::TestEnded(status))),
            scratch,
            pace: Cell::default(),
            ledger: RefCell::default(),
            declared: RefCell::default(),
            _claim: claim,
        })
    }

    pub fn original(&self) -> &Variant {
        &self.original
    }

    /// Those of `suites` that the variant's patch can affect.
    pub fn affected(&self, variant: &Variant, suites: &[RelPath]) -> Vec<RelPath> {
        self.keys(variant, suites).into_iter().filter(|(_, key)| !key.is_empty()).map(|(suite, _)| suite).collect()
    }

    /// Whether two variants are the same as far as `suites` can tell.
    pub fn look_alike(&self, one: &Variant, other: &Variant, suites: &[RelPath]) -> bool {
        self.keys(one, suites) == self.keys(other, suites)
    }

    /// The results at hand for `suites` on this variant.
    pub fn known(&self, variant: &Variant, suites: &[RelPath]) -> Known {
        let ledger = self.ledger.borrow();
        let filed =
            |(suite, key): (RelPath, String)| Some((suite.clone(), ledger.results.get(&suite)?.get(&key)?.clone()));
        self.keys(variant, suites).into_iter().filter_map(filed).collect()
    }

    pub fn has_run(&self, suite: &RelPath) -> bool {
        self.ledger.borrow().results.contains_key(suite)
    }

    /// The results of `suites` on this variant, running those that have none.
    pub async fn results(&self, variant: &Variant, suites: &[RelPath], purpose: &str) -> Result<Known> {
        self.fill_in(variant, suites, purpose, false).await?;
        Ok(self.known(variant, suites))
    }

    /// Runs those of `suites` that have no result. With `stops_if_broken`, some may still have none afterwards.
    pub async fn fill_in(
        &self,
        variant: &Variant,
        suites: &[RelPath],
        purpose: &str,
        stops_if_broken: bool,
    ) -> Result<()> {
        let mut scratch = self.scratch.lock().await;
        let known = self.known(variant, suites);
        let missing = suites.iter().filter(|suite| !known.contains_key(*suite)).cloned();
        // Apart from the others, a suite that hung before gets a short deadline.
        let (hanging, others): (Vec<_>, Vec<_>) = missing.partition(|suite| self.has_hung(suite));
        for batch in [others, hanging].into_iter().filter(|batch| !batch.is_empty()) {
            let job = self.prepare(&mut scratch, variant, &batch, purpose)?;
            let results = self.run(&batch, Job { stops_if_broken, ..job }).await?;
            self.file(variant, results, &scratch.rewritten()?);
        }
        Ok(())
    }

    async fn run(&self, suites: &[RelPath], job: Job<'_>) -> Result<Results> {
        let started = Instant::now();
        let results = self.fleet.run(suites, job).await;
        let shortest_run = self.pace.get().map_or(Duration::MAX, |pace| pace.shortest_run).min(started.elapsed());
        self.pace.set(Some(Pace { shortest_run, last_end: Instant::now() }));
        results
    }

    /// Waits until nothing has run for clearly longer than the runner takes to start. One more start is then likely to pay.
    pub async fn lull(&self) {
        loop {
            drop(self.scratch.lock().await);
            match self.pace.get().map(|pace| pace.last_end + pace.shortest_run.mul_f32(1.5)) {
                Some(due) if due > Instant::now() => sleep_until(due).await,
                _ => return,
            }
        }
    }

    fn has_hung(&self, suite: &RelPath) -> bool {
        self.ledger
            .borrow()
            .results
            .get(suite)
            .and_then(|results| results.get(""))
            .is_some_and(|unpatched| unpatched.ending == Ending::Hung)
    }

    /// Runs `suites` again, or just the named tests, to see whether a result holds. Nothing is filed.
    pub async fn rerun(&self, variant: &Variant, suites: &[RelPath], only: &[&str], purpose: &str) -> Result<Results> {
        if suites.is_empty() {
            return Ok(Results::new());
        }
        let mut scratch = self.scratch.lock().await;
        self.run(suites, Job { only, ..self.prepare(&mut scratch, variant, suites, purpose)? }).await
    }

    /// Runs one test with testmend's own `instruments` added to the variant. The run proves nothing and is not filed.
    pub async fn run_instrumented(
        &self,
        variant: &Variant,
        instruments: &Patch,
        suite: &RelPath,
        test: &str,
    ) -> Result<Results> {
        let mut scratch = self.scratch.lock().await;
        scratch.sync(&variant.code.with(instruments)).context("cannot update the scratch copy")?;
        let job = Job {
            root: scratch.root(),
            only: &[test],
            timeout: self.timeout,
            stops_if_broken: false,
            on_test: &|_| {},
        };
        self.fleet.run(std::slice::from_ref(suite), job).await
    }

    /// Files results that were got elsewhere, or that replace a spoiled one.
    pub fn file(&self, variant: &Variant, results: Results, rewritten: &[RelPath]) {
        let keys = self.keys(variant, &results.keys().cloned().collect::<Vec<_>>());
        let mut ledger = self.ledger.borrow_mut();
        for (suite, result) in results {
            if !rewritten.is_empty() {
                ledger.rewrites.entry(suite.clone()).or_default().insert(keys[&suite].clone(), rewritten.to_vec());
            }
            ledger.results.entry(suite.clone()).or_default().insert(keys[&suite].clone(), Rc::new(result));
        }
    }

    /// For each of `suites`, the project files that were rewritten while it ran on this variant.
    pub(super) fn rewrites(&self, variant: &Variant, suites: &[RelPath]) -> BTreeMap<RelPath, Vec<RelPath>> {
        let ledger = self.ledger.borrow();
        let filed =
            |(suite, key): (RelPath, String)| Some((suite.clone(), ledger.rewrites.get(&suite)?.get(&key)?.clone()));
        self.keys(variant, suites).into_iter().filter_map(filed).collect()
    }

    /// Runs the user's code generator in `package` on this variant, and returns what it wrote.
    pub async fn generate(&self, variant: &Variant, package: &RelPath, command: &CommandLine) -> Result<Patch> {
        let mut scratch = self.scratch.lock().await;
        (self.events)(Event::Step("Running the code generator".to_owned()));
        scratch.sync(&variant.code)?;
        let generator = process::users_command(command, &package.on_disk(scratch.root()))?;
        let mut said = Vec::new();
        let limits = Limits { total: self.timeout, silence: GENERATOR_SILENCE };
        let exit = process::run(generator, limits, |_, line| {
            // A stack trace would push out the message above it.
            if !line.trim().is_empty() && !line.starts_with(['#', '<']) {
                said.push(line.trim().to_owned());
            }
            ControlFlow::Continue(())
        })
        .await?;
        if exit != Exit::Code(0) {
            bail!("`generateCommand` failed: {}", said[said.len().saturating_sub(GENERATOR_LAST_LINES)..].join(" "));
        }
        scratch.changes_from(&variant.code)
    }

    fn prepare<'s>(
        &'s self,
        scratch: &'s mut Scratch,
        variant: &Variant,
        suites: &[RelPath],
        purpose: &str,
    ) -> Result<Job<'s>> {
        (self.events)(Event::running(purpose, suites));
        scratch.sync(&variant.code).context("cannot update the scratch copy")?;
        let timeout = [self.timeout, self.allowance(variant, suites)].into_iter().flatten().min();
        Ok(Job { root: scratch.root(), only: &[], timeout, stops_if_broken: false, on_test: &*self.on_test })
    }

    /// How long a patched run may take, if every suite has been through its tests before.
    fn allowance(&self, variant: &Variant, suites: &[RelPath]) -> Option<Duration> {
        let ledger = self.ledger.borrow();
        let longest = |suite| {
            let whole_runs = ledger
                .results
                .get(suite)?
                .values()
                .filter(|result| result.ran_its_tests() || result.ending == Ending::Hung);
            whole_runs.map(|result| result.elapsed).max()
        };
        let before = self.fleet.expected_time(suites.iter().map(longest).collect::<Option<Vec<_>>>()?.into_iter());
        (!variant.code.patch().is_empty()).then(|| START_ALLOWANCE + before * CANDIDATE_SLOWDOWN)
    }

    /// For each suite, a digest of the patched files that can affect it. It is empty if none can.
    fn keys(&self, variant: &Variant, suites: &[RelPath]) -> BTreeMap<RelPath, String> {
        let patch = variant.code.patch();
        let patched: Vec<RelPath> = patch.paths().cloned().collect();
        let mut keys: BTreeMap<RelPath, String> = suites.iter().map(|suite| (suite.clone(), String::new())).collect();
        for (path, change) in patch.changes() {
            let version = digest(format!("{path}\0{:?}", change.after.as_deref().map(digest)));
            let affected: BTreeSet<&RelPath> = self.impact.affected(&variant.code, &patched, path, suites);
            for (_, key) in keys.iter_mut().filter(|(suite, _)| affected.contains(suite)) {
                *key = digest(format!("{key}{version}"));
            }
        }
        keys
    }
}
