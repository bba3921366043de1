//! A real test as an [`App`]. Restarting it means running the test again up to the goal.
//!
//! One process runs many rounds of the test, which makes a restart about as cheap as a step. That is only sound if a
//! round leaves nothing behind. Once there is a sign that it does, every round gets a process of its own.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use futures_util::{
    FutureExt,
    future::{Fuse, FusedFuture, LocalBoxFuture},
};
use tokio::time::{sleep, timeout};

use super::{
    app::{App, Goal, Response, Screen},
    channel::{Channel, Greeting, Order, Round, Tunnel},
    outcome::GoalOutcome,
    step::GoalStep,
    support,
};
use crate::{
    diagnose::{Failure, TestId},
    event::{Event, Reason},
    lab::{Experiment, Known, Variant},
    workspace::Workspace,
};

const ROUNDS_PER_PROCESS: usize = 160;
/// For a run to end by itself, so that it cleans up after itself and leaves no app running on a device.
const GRACE: Duration = Duration::from_secs(20);

/// Why a test cannot be explored. Other tests still can.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Blocked(String);

pub struct RunningTest<'a> {
    workspace: &'a Workspace,
    variant: &'a Variant,
    pub test: &'a TestId,
    shares_process: bool,
    run: Option<Run<'a>>,
    line: Option<Round>,
    /// The steps for the test's earlier goals.
    earlier: Vec<Vec<GoalStep>>,
    /// The first sight of the current goal's start.
    start: Option<Screen>,
    /// Whether the app stands there, untouched.
    is_at_start: bool,
    /// What has really happened to the app for the current goal.
    actions: usize,
    starts: usize,
}

struct Run<'a> {
    channel: Channel,
    tunnel: Option<Tunnel>,
    results: Fuse<LocalBoxFuture<'a, Result<Known>>>,
    rounds: usize,
}

impl<'a> RunningTest<'a> {
    pub fn new(
        workspace: &'a Workspace,
        variant: &'a Variant,
        test: &'a TestId,
        shares_process: bool,
    ) -> Self {
        Self {
            workspace,
            variant,
            test,
            shares_process,
            run: None,
            line: None,
            earlier: Vec::new(),
            start: None,
            is_at_start: false,
            actions: 0,
            starts: 0,
        }
    }

    /// The test's next goal, once the current one has been [settled](Self::settle).
    pub async fn next_goal(&mut self) -> Result<Option<Goal>> {
        let Some(Greeting { goal, screen }) = self.new_round().await? else {
            return Ok(None);
        };
        (self.start, self.is_at_start) = (Some(screen), true);
        Ok(Some(goal))
    }

    /// From now on, every round takes the steps of `outcome` for the current goal. That learns what they have cost.
    pub fn settle(&mut self, outcome: &mut GoalOutcome) {
        self.earlier.push(outcome.steps.clone());
        (outcome.actions, outcome.starts) = (self.actions, self.starts);
        (self.actions, self.starts) = (0, 0);
    }

    pub async fn close(&mut self) {
        // The remaining rounds fail at once when they find the channel closed.
        let Some(run) = self.run.take() else { return };
        drop((run.tunnel, run.channel, self.line.take()));
        if !run.results.is_terminated() {
            let _ = timeout(GRACE, run.results).await;
        }
    }

    /// Runs the test up to the first goal that is not settled. `None` if it ends before one.
    async fn new_round(&mut self) -> Result<Option<Greeting>> {
        self.line = None;
        self.line = Some(self.answer().await?);
        self.starts += 1;
        self.workspace.emit(Event::AppStarted);
        for steps in self.earlier.clone() {
            if self.receive::<Greeting>().await?.is_none() {
                return Ok(None);
            }
            for step in &steps {
                self.take(step).await?;
            }
            self.send(Order::Finish).await;
        }
        let greeting = self.receive::<Greeting>().await?;
        Ok(greeting.map(|Greeting { goal, screen }| Greeting {
            goal,
            screen: screen.without_secret_names(),
        }))
    }

    /// Waits for the next round to call, and starts a run if none is left to.
    async fn answer(&mut self) -> Result<Round> {
        loop {
            let run = match &mut self.run {
                Some(run) if !run.results.is_terminated() => run,
                _ => {
                    self.run = None;
                    let run = self.launch().await?;
                    self.run.insert(run)
                }
            };
            let results = tokio::select! {
                line = run.channel.accept() => {
                    run.rounds += 1;
                    return line;
                }
                results = &mut run.results => results?,
            };
            if run.rounds == 0 && !self.shares_process {
                bail!(self.blocked(&results));
            }
            self.shares_process &= run.rounds > 1;
        }
    }

    async fn launch(&mut self) -> Result<Run<'a>> {
        let (workspace, variant, test) = (self.workspace, self.variant, self.test);
        let (code, suite) = (variant.code(), &test.suite);
        let package = code
            .package_of(suite)
            .context("a suite lies outside every package")?;
        let channel = Channel::open().await?;
        let mut instruments = support::connected(code, package, channel.port, &channel.token);
        let mut name = test.name.clone();
        match support::repeated(code, package, suite, ROUNDS_PER_PROCESS) {
            Some(rounds) if self.shares_process => {
                instruments = instruments.then(&rounds);
                name = format!("{} {name}", support::ROUND);
            }
            _ => self.shares_process = false,
        }
        let (tree, suites) = (variant.instrumented(&instruments), [suite.clone()]);
        let experiment = Experiment::afresh(&tree, &suites, &[&name], Reason::Explore);
        let results = async move { Ok(workspace.lab.run(experiment).await?.results) };
        let device = workspace.selection.device.as_deref();
        let tunnel = device.and_then(|device| Tunnel::open(device, channel.port));
        Ok(Run {
            channel,
            tunnel,
            results: results.boxed_local().fuse(),
            rounds: 0,
        })
    }

    fn blocked(&self, results: &Known) -> Blocked {
        let (code, all) = (self.variant.code(), results.iter());
        let failure = all
            .flat_map(|(suite, result)| Failure::all_in(code, suite, result))
            .next();
        Blocked(match failure.map(|failure| failure.exception.headline()) {
            Some(error) if error.contains("SocketException") => format!(
                "The test cannot connect to testmend on 127.0.0.1 ({error}). An Android device needs `adb` on PATH and \
                 its id after -d, and a macOS app needs the network client entitlement."
            ),
            Some(error) => {
                format!("Run alone, the test fails before it comes to its goal: {error}")
            }
            None => "The runner did not run the test when it was asked for by name.".to_owned(),
        })
    }

    async fn send(&mut self, order: Order<'_>) {
        if let Some(line) = &mut self.line {
            line.send(order).await;
        }
    }

    /// `None` once the round has ended.
    async fn receive<T: serde::de::DeserializeOwned>(&mut self) -> Result<Option<T>> {
        let Some((line, run)) = self.line.as_mut().zip(self.run.as_mut()) else {
            return Ok(None);
        };
        if run.results.is_terminated() {
            return Ok(None);
        }
        tokio::select! {
            biased;
            message = line.receive() => message,
            results = &mut run.results => results.map(|_| None),
        }
    }
}

impl App for RunningTest<'_> {
    async fn restart(&mut self) -> Result<Screen> {
        let start = self.start.clone().context("there is no goal to start on")?;
        if self.is_at_start {
            return Ok(start);
        }
        loop {
            match self.new_round().await?.map(|greeting| greeting.screen) {
                Some(screen) if !self.shares_process || looks_alike(&screen, &start) => {
                    return Ok(screen);
                }
                None if !self.shares_process => bail!(Blocked(
                    "The test does not come to its goal every time.".into()
                )),
                _ => {
                    self.shares_process = false;
                    self.close().await;
                }
            }
        }
    }

    async fn take(&mut self, step: &GoalStep) -> Result<Response> {
        self.is_at_start = false;
        self.actions += 1;
        self.workspace.emit(Event::StepTaken(step.to_string()));
        self.send(Order::Take(step)).await;
        Ok(match self.receive().await? {
            Some(Response::Screen(screen)) => Response::Screen(screen.without_secret_names()),
            Some(effect) => effect,
            None => Response::Crash("an uncaught error or a hang ended the test".to_owned()),
        })
    }

    fn restarts_slowly(&self) -> bool {
        !self.shares_process
    }

    async fn idle<T>(&mut self, wait: impl Future<Output = T>) -> T {
        let mut wait = std::pin::pin!(wait);
        let Some((line, run)) = self.line.as_mut().zip(self.run.as_mut()) else {
            return wait.await;
        };
        loop {
            tokio::select! {
                done = &mut wait => return done,
                // The next step finds that the round has ended.
                _ = &mut run.results => {}
                () = sleep(Duration::from_secs(1)) => line.keep_alive().await,
            }
        }
    }
}

/// Digits may differ, since many a first screen shows the time.
fn looks_alike(one: &Screen, other: &Screen) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let letters = |screen: &Screen| screen.lines.join("\n").replace(is_digit, "");
    one.moves.len() == other.moves.len() && letters(one) == letters(other)
}
