//! From failing goal tests to a patch of steps that a clean replay has proven.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, anyhow};
use itertools::Itertools;

use super::{
    live::{Blocked, RunningTest},
    outcome::{GoalEnding, GoalOutcome},
    saved::{self, SavedGoal, saved_for, steps_file},
    seek::seek,
    support,
};
use crate::{
    diagnose::{Failure, TestId},
    event::{Event, Reason},
    guard::{self, Cleared, Intent, Submission},
    lab::{Known, Variant},
    model::Model,
    patch::{Change, Origin, Patch, line_ending},
    project::{Codebase, History, config::Settings},
    runner::Status,
    syntax::Source,
    workspace::Workspace,
};

pub struct Explorer<'a> {
    pub workspace: &'a Workspace,
    pub model: Option<&'a Model>,
    pub mode: Mode,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Explore,
    /// As if no steps were saved.
    ExploreAgain,
    /// Replace steps that used to work, with nobody watching.
    Heal,
}

/// The goals of each test, as far as it got.
pub type GoalOutcomes = BTreeMap<TestId, Vec<GoalOutcome>>;

impl Explorer<'_> {
    /// Explores `tests`. The patch holds the steps of those that then pass, in a plain run of their whole suite.
    pub async fn run(&self, base: &Variant, tests: &[TestId]) -> Result<(GoalOutcomes, Cleared)> {
        let mut outcomes = GoalOutcomes::new();
        for test in tests {
            let saved = match self.mode {
                Mode::ExploreAgain => Vec::new(),
                _ => saved_for(base.code(), &test.suite)?,
            };
            outcomes.insert(test.clone(), self.visit(base, test, &saved, true).await?);
        }
        // Steps that do not replay may rely on what one round left for the next. Their test gets one more visit, with
        // a process for each round. So every pass either uses up such a visit or gives up on a test.
        let mut revisited = BTreeSet::new();
        loop {
            let patch = self.steps_patch(base, &outcomes)?;
            let (variant, cleared) =
                with(self.workspace, base, &self.with_support(base, patch).await)?;
            let solved = solved(&outcomes)
                .map(|(test, _)| test.clone())
                .collect_vec();
            let suites = solved.iter().map(|test| &test.suite).dedup();
            let (lab, suites) = (&self.workspace.lab, suites.cloned().collect_vec());
            let results = lab
                .results(&variant, &suites, Reason::ReplayNewSteps)
                .await?;
            let failure = |test| Some((failure_of(variant.code(), &results, &test)?, test));
            let failed = solved.into_iter().filter_map(failure).collect_vec();
            if failed.is_empty() {
                return Ok((outcomes, cleared));
            }
            for ((error, is_of_goal), test) in failed {
                let goals = outcomes.get_mut(&test).expect("it was explored");
                if is_of_goal && revisited.insert(test.clone()) {
                    let hints = goals.iter().map(GoalOutcome::to_saved).collect_vec();
                    *goals = merged(goals, self.visit(base, &test, &hints, false).await?);
                } else if let Some(last) = goals.last_mut() {
                    last.ending = GoalEnding::NotReplayed;
                    let note = format!("With these steps, a plain run of the test fails: {error}");
                    last.notes.push(note);
                }
            }
        }
    }

    async fn visit(
        &self,
        base: &Variant,
        test: &TestId,
        saved: &[SavedGoal],
        shares_process: bool,
    ) -> Result<Vec<GoalOutcome>> {
        let name = test.name.clone();
        self.workspace.emit(Event::Exploring(name));
        let mut live = RunningTest::new(self.workspace, base, test, shares_process);
        let mut goals = Vec::new();
        let explored = self.seek_each_goal(&mut live, saved, &mut goals).await;
        live.close().await;
        let why = match explored.map_err(anyhow::Error::downcast::<Blocked>) {
            Ok(()) if goals.is_empty() => "It ended before its goal.".to_owned(),
            Ok(()) => return Ok(goals),
            Err(blocked) => blocked?.to_string(),
        };
        goals.push(GoalOutcome::blocked(test, why));
        Ok(goals)
    }

    async fn seek_each_goal(
        &self,
        live: &mut RunningTest<'_>,
        saved: &[SavedGoal],
        goals: &mut Vec<GoalOutcome>,
    ) -> Result<()> {
        let test = live.test;
        while goals.iter().all(GoalOutcome::is_reached)
            && let Some(goal) = live.next_goal().await?
        {
            let text = &goal.text;
            let repeats = goals.iter().filter(|done| done.goal.as_ref() == Some(text));
            let is_same = |old: &&SavedGoal| old.test == test.name && old.goal == *text;
            let old = saved.iter().filter(is_same).nth(repeats.count());
            if self.mode == Mode::Heal && old.is_none() {
                let why =
                    format!("The goal \"{text}\" has never been explored; run `testmend explore`.");
                goals.push(GoalOutcome::blocked(test, why));
                break;
            }
            let mut result = seek(live, &goal, old, self.model, &self.workspace.events).await?;
            if result.ending == GoalEnding::Found && result.steps.is_empty() {
                let warning = "The goal holds before any step, so the test exercises nothing.";
                result = result.noting(warning);
                // A feature that has vanished must not pass for healed.
                if self.mode == Mode::Heal {
                    result.ending = GoalEnding::Blocked;
                }
            }
            let mut outcome = GoalOutcome::new(test, Some(goal.text), result);
            live.settle(&mut outcome);
            goals.push(outcome);
        }
        Ok(())
    }

    /// Replaces the steps of the tests that are solved, and drops those of tests that are gone.
    fn steps_patch(&self, base: &Variant, outcomes: &GoalOutcomes) -> Result<Patch> {
        let (code, lab, mut patch) = (base.code(), &self.workspace.lab, Patch::default());
        for (suite, tests) in &solved(outcomes).chunk_by(|(test, _)| &test.suite) {
            let mut saved = saved_for(code, suite)?;
            let declared = code.source(suite).map(Source::declared_tests);
            let declared = declared.unwrap_or_default();
            let ran = lab.known(base, std::slice::from_ref(suite)).remove(suite);
            let has_run = |name: &str| {
                ran.as_ref()
                    .is_none_or(|ran| ran.tests.iter().any(|test| test.name == name))
            };
            saved.retain(|old| {
                !declared.is_complete || declared.names.contains(&old.test) || has_run(&old.test)
            });
            for (test, goals) in tests {
                saved.retain(|old| old.test != test.name);
                saved.extend(goals.iter().map(GoalOutcome::to_saved));
            }
            saved.sort_by(|one, other| one.test.cmp(&other.test));
            let before = code.text(&steps_file(suite));
            let ending = before.as_deref().map_or("\n", line_ending);
            let after = Some(saved::print(&saved).replace('\n', ending).into());
            patch.extend([(steps_file(suite), Change { before, after })]);
        }
        Ok(patch)
    }

    /// `patch`, with the support files of its packages brought in line with it.
    async fn with_support(&self, base: &Variant, patch: Patch) -> Patch {
        let support = support::refresh_around(&base.code().with(&patch), patch.paths());
        self.workspace.tools.formatted(patch.then(&support)).await
    }
}

/// `base` with a patch of steps and support files, and that patch as the guard has cleared it.
pub fn with(workspace: &Workspace, base: &Variant, patch: &Patch) -> Result<(Variant, Cleared)> {
    let cleared = clear(base.code(), patch, &workspace.history, &workspace.settings)?;
    let variant = base.with(&cleared).expect("the patch was made for it");
    Ok((variant, cleared))
}

/// Has the guard clear a patch of steps and support files.
pub fn clear(
    before: &Codebase,
    patch: &Patch,
    history: &History,
    settings: &Settings,
) -> Result<Cleared> {
    guard::clear(Submission {
        intent: Intent::Repair,
        before,
        patch,
        origin: &Origin::Explore,
        history,
        settings,
    })
    .map_err(|refusals| {
        let mut reasons = refusals
            .iter()
            .map(|one| format!("{}: {}", one.path, one.reason));
        anyhow!("cannot write {}", reasons.join("; "))
    })
}

/// The tests of which every goal is reached.
pub fn solved(outcomes: &GoalOutcomes) -> impl Iterator<Item = (&TestId, &Vec<GoalOutcome>)> {
    let all = outcomes.iter();
    all.filter(|(_, goals)| goals.iter().all(GoalOutcome::is_reached))
}

/// Unless the test passed: its error, and whether that is a goal's.
fn failure_of(code: &Codebase, results: &Known, test: &TestId) -> Option<(String, bool)> {
    let result = results.get(&test.suite).cloned().unwrap_or_default();
    let failures = Failure::all_in(code, &test.suite, &result);
    let own = failures.iter().find(|failure| failure.test == *test);
    let has_passed = result.names_with(Status::Passed).contains(&&*test.name);
    match own.or(failures.first()) {
        _ if has_passed && own.is_none() => None,
        Some(failure) => Some((
            failure.exception.headline(),
            failure.missed_goal().is_some(),
        )),
        None => Some(("it did not run".to_owned(), false)),
    }
}

/// The outcomes of a second visit, which took those of the `first` for its saved steps.
fn merged(first: &[GoalOutcome], mut second: Vec<GoalOutcome>) -> Vec<GoalOutcome> {
    for (first, second) in first.iter().zip(&mut second) {
        second.actions += first.actions;
        second.starts += first.starts;
        if second.ending == GoalEnding::Kept {
            (second.ending, second.found_by) = (first.ending, first.found_by);
        }
    }
    second
}
