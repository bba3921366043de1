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
use camino::Utf8Path;
use serde::{Deserialize, Serialize};
use tokio::{
    sync::Mutex,
    time::{Instant, sleep_until},
};

use super::{
    Impact, Variant,
    inputs::{self, Stamps},
    scratch::Scratch,
};
use crate::{
    cache::{Cache, Claim},
    event::{Event, Events},
    patch::{Patch, digest},
    path::RelPath,
    project::{
        Codebase, History, Project,
        config::{CommandLine, Settings},
    },
    runner::{
        Ending, Fleet, Job, Results, Status, SuiteResult,
        process::{self, Exit, Limits, Workload},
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
    pub(super) history: &'a History,
    pub(super) settings: &'a Settings,
    pub(super) original: Variant,
    /// The files of the dependencies that can change, as they were at the start.
    dependencies: Stamps,
    timeout: Option<Duration>,
    events: Events,
    on_test: Box<dyn Fn(Status)>,
    scratch: Mutex<Scratch>,
    pace: Cell<Option<Pace>>,
    /// False on a file system where the scratch copy can go only by the names in the project's code.
    pub copies_what_is_used: bool,
    pub ledger: RefCell<Ledger>,
    pub(super) declared: RefCell<BTreeMap<RelPath, Rc<DeclaredTests>>>,
    _claim: Claim,
}

impl<'a> Lab<'a> {
    #[expect(clippy::too_many_arguments)]
    pub fn open(
        project: &Project,
        code: &Codebase,
        cache: &Cache,
        fleet: &'a Fleet,
        impact: &'a Impact,
        (history, settings): (&'a History, &'a Settings),
        timeout: Option<Duration>,
        events: Events,
    ) -> Result<Self> {
        let claim = cache.claim()?;
        let scratch = Scratch::open(cache, project, code)?;
        let local = inputs::local_dependencies(code, &fleet.resolutions);
        Ok(Self {
            fleet,
            impact,
            history,
            settings,
            original: Variant {
                code: code.clone(),
                edited: BTreeMap::new(),
            },
            dependencies: local
                .into_iter()
                .flat_map(inputs::stamps_of_package)
                .collect(),
            timeout,
            events: events.clone(),
            on_test: Box::new(move |status| events(Event::TestEnded(status))),
            copies_what_is_used: scratch.observes_use(),
            scratch: Mutex::new(scratch),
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
        self.keys(variant, suites)
            .into_iter()
            .filter(|(_, key)| !key.is_empty())
            .map(|(suite, _)| suite)
            .collect()
    }

    /// Whether two variants are the same as far as `suites` can tell.
    pub fn look_alike(&self, one: &Variant, other: &Variant, suites: &[RelPath]) -> bool {
        self.keys(one, suites) == self.keys(other, suites)
    }

    /// The results at hand for `suites` on this variant.
    pub fn known(&self, variant: &Variant, suites: &[RelPath]) -> Known {
        let ledger = self.ledger.borrow();
        let filed = |(suite, key): (RelPath, String)| {
            Some((
                suite.clone(),
                ledger.results.get(&suite)?.get(&key)?.clone(),
            ))
        };
        self.keys(variant, suites)
            .into_iter()
            .filter_map(filed)
            .collect()
    }

    pub fn has_run(&self, suite: &RelPath) -> bool {
        self.ledger.borrow().results.contains_key(suite)
    }

    /// The results of `suites` on this variant, running those that have none.
    pub async fn results(
        &self,
        variant: &Variant,
        suites: &[RelPath],
        purpose: &str,
    ) -> Result<Known> {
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
        let missing = suites
            .iter()
            .filter(|suite| !known.contains_key(*suite))
            .cloned();
        // Apart from the others, a suite that hung before gets a short deadline.
        let (hanging, others): (Vec<_>, Vec<_>) = missing.partition(|suite| self.has_hung(suite));
        for batch in [others, hanging]
            .into_iter()
            .filter(|batch| !batch.is_empty())
        {
            let results = self
                .run(&mut scratch, variant, &batch, &[], stops_if_broken, purpose)
                .await?;
            self.file(variant, results, &scratch.tampered_with(&variant.code));
        }
        Ok(())
    }

    /// What the results rest on, beyond the project's listed files.
    pub(super) async fn inputs(&self) -> Stamps {
        let scratch = self.scratch.lock().await;
        scratch
            .borrowed()
            .iter()
            .chain(&self.dependencies)
            .map(|(path, stamp)| (path.clone(), *stamp))
            .collect()
    }

    /// A digest of all that a run can see, beyond the project's listed files.
    pub async fn surroundings(&self) -> String {
        digest(format!(
            "{} {:?}",
            self.scratch.lock().await.surroundings(),
            self.dependencies
        ))
    }

    /// Has the copy hold `code` and does `work` in its root, again if that turns out to need what was not copied.
    async fn in_scratch<T>(
        &self,
        scratch: &mut Scratch,
        code: &Codebase,
        work: impl AsyncFn(&Utf8Path) -> Result<T>,
    ) -> Result<T> {
        loop {
            scratch
                .sync(code)
                .context("cannot update the scratch copy")?;
            let done = tokio::select! {
                done = work(scratch.root()) => Some(done),
                () = scratch.until_missed() => None,
            };
            let missed = scratch.fetch_missed();
            match (done, missed.first()) {
                (Some(done), None) => return done,
                (_, first) => {
                    let first = first
                        .map(|path| path.display().to_string())
                        .unwrap_or_default();
                    (self.events)(Event::Detail(format!(
                        "The run uses {first}, so it starts again with a copy of that."
                    )));
                }
            }
        }
    }

    async fn run(
        &self,
        scratch: &mut Scratch,
        variant: &Variant,
        suites: &[RelPath],
        only: &[&str],
        stops_if_broken: bool,
        purpose: &str,
    ) -> Result<Results> {
        (self.events)(Event::running(purpose, suites));
        let timeout = [self.timeout, self.allowance(variant, suites)]
            .into_iter()
            .flatten()
            .min();
        let workload = match self.allowance(variant, suites) {
            Some(_) => Workload::Measured,
            None if variant.code.patch().is_empty() => Workload::Unpatched,
            None => Workload::Unmeasured,
        };
        let started = Instant::now();
        let run = async |root: &Utf8Path| {
            let job = Job {
                root,
                patch: &variant.code.patch(),
                only,
                timeout,
                stops_if_broken,
                on_test: &*self.on_test,
            };
            workload.limit(self.fleet.run(suites, job)).await
        };
        let results = self.in_scratch(scratch, &variant.code, run).await;
        let shortest_run = self
            .pace
            .get()
            .map_or(Duration::MAX, |pace| pace.shortest_run)
            .min(started.elapsed());
        self.pace.set(Some(Pace {
            shortest_run,
            last_end: Instant::now(),
        }));
        results
    }

    /// Waits until nothing has run for clearly longer than the runner takes to start. One more start is then likely to pay.
    pub async fn lull(&self) {
        loop {
            drop(self.scratch.lock().await);
            match self
                .pace
                .get()
                .map(|pace| pace.last_end + pace.shortest_run.mul_f32(1.5))
            {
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
    pub async fn rerun(
        &self,
        variant: &Variant,
        suites: &[RelPath],
        only: &[&str],
        purpose: &str,
    ) -> Result<Results> {
        if suites.is_empty() {
            return Ok(Results::new());
        }
        let mut scratch = self.scratch.lock().await;
        self.run(&mut scratch, variant, suites, only, false, purpose)
            .await
    }

    /// Runs the named tests with testmend's own `instruments` added to the variant. The run proves nothing and is not filed.
    pub async fn run_instrumented(
        &self,
        variant: &Variant,
        instruments: &Patch,
        suites: &[RelPath],
        only: &[&str],
    ) -> Result<Results> {
        let mut scratch = self.scratch.lock().await;
        let run = async |root: &Utf8Path| {
            let job = Job {
                root,
                patch: instruments,
                only,
                timeout: self.timeout,
                stops_if_broken: false,
                on_test: &|_| {},
            };
            self.fleet.run(suites, job).await
        };
        self.in_scratch(&mut scratch, &variant.code.with(instruments), run)
            .await
    }

    /// Files results that were got elsewhere, or that replace a spoiled one.
    pub fn file(&self, variant: &Variant, results: Results, rewritten: &[RelPath]) {
        let keys = self.keys(variant, &results.keys().cloned().collect::<Vec<_>>());
        let mut ledger = self.ledger.borrow_mut();
        for (suite, result) in results {
            if !rewritten.is_empty() {
                ledger
                    .rewrites
                    .entry(suite.clone())
                    .or_default()
                    .insert(keys[&suite].clone(), rewritten.to_vec());
            }
            ledger
                .results
                .entry(suite.clone())
                .or_default()
                .insert(keys[&suite].clone(), Rc::new(result));
        }
    }

    /// For each of `suites`, the project files that were rewritten while it ran on this variant.
    pub(super) fn rewrites(
        &self,
        variant: &Variant,
        suites: &[RelPath],
    ) -> BTreeMap<RelPath, Vec<RelPath>> {
        let ledger = self.ledger.borrow();
        let filed = |(suite, key): (RelPath, String)| {
            Some((
                suite.clone(),
                ledger.rewrites.get(&suite)?.get(&key)?.clone(),
            ))
        };
        self.keys(variant, suites)
            .into_iter()
            .filter_map(filed)
            .collect()
    }

    /// Runs the user's code generator in `package` on this variant, and returns what it wrote.
    pub async fn generate(
        &self,
        variant: &Variant,
        package: &RelPath,
        command: &CommandLine,
    ) -> Result<Patch> {
        let mut scratch = self.scratch.lock().await;
        (self.events)(Event::Step("Running the code generator".to_owned()));
        let run = async |root: &Utf8Path| {
            let generator = process::users_command(command, &package.on_disk(root))?;
            let mut said = Vec::new();
            let limits = Limits {
                total: self.timeout,
                silence: GENERATOR_SILENCE,
            };
            let exit = process::run(generator, limits, |_, line| {
                // A stack trace would push out the message above it.
                if !line.trim().is_empty() && !line.starts_with(['#', '<']) {
                    said.push(line.trim().to_owned());
                }
                ControlFlow::Continue(())
            })
            .await?;
            if exit != Exit::Code(0) {
                bail!(
                    "`generateCommand` failed: {}",
                    said[said.len().saturating_sub(GENERATOR_LAST_LINES)..].join(" ")
                );
            }
            Ok(())
        };
        self.in_scratch(&mut scratch, &variant.code, run).await?;
        scratch.changes_from(&variant.code)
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
        let before = self.fleet.expected_time(
            suites
                .iter()
                .map(longest)
                .collect::<Option<Vec<_>>>()?
                .into_iter(),
        );
        (!variant.code.patch().is_empty()).then(|| START_ALLOWANCE + before * CANDIDATE_SLOWDOWN)
    }

    /// For each suite, a digest of the patched files that can affect it. It is empty if none can.
    fn keys(&self, variant: &Variant, suites: &[RelPath]) -> BTreeMap<RelPath, String> {
        let patch = variant.code.patch();
        let patched: Vec<RelPath> = patch.paths().cloned().collect();
        let mut keys: BTreeMap<RelPath, String> = suites
            .iter()
            .map(|suite| (suite.clone(), String::new()))
            .collect();
        for (path, change) in patch.changes() {
            let version = digest(format!("{path}\0{:?}", change.after.as_deref().map(digest)));
            let affected: BTreeSet<&RelPath> =
                self.impact.affected(&variant.code, &patched, path, suites);
            for (_, key) in keys
                .iter_mut()
                .filter(|(suite, _)| affected.contains(suite))
            {
                *key = digest(format!("{key}{version}"));
            }
        }
        keys
    }
}
