//! From failing goal tests to a patch of steps that a clean replay has proven.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, anyhow};
use itertools::Itertools;

use super::{
    GoalEnding, GoalOutcome, SavedGoal,
    live::{Blocked, Live},
    saved::{self, saved_for, steps_file},
    seek::{Sought, seek},
    support,
};
use crate::{
    diagnose::{Failure, TestId},
    event::{Event, Reason},
    guard::{self, Cleared, Submission},
    lab::{Known, Variant},
    model::Model,
    patch::{Change, Origin, Patch, line_ending},
    project::{Codebase, History, config::Settings},
    runner::Status,
    workspace::Workspace,
};

pub struct Expedition<'a> {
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
pub type Findings = BTreeMap<TestId, Vec<GoalOutcome>>;

impl Expedition<'_> {
    /// Explores `tests`. The patch holds the steps of those that then pass, in a plain run of their whole suite.
    pub async fn run(&self, base: &Variant, tests: &[TestId]) -> Result<(Findings, Cleared)> {
        let mut findings = Findings::new();
        for test in tests {
            let saved = if self.mode == Mode::ExploreAgain {
                Vec::new()
            } else {
                saved_for(base.code(), &test.suite)?
            };
            findings.insert(test.clone(), self.visit(base, test, &saved, true).await?);
        }
        // Steps that do not replay may rely on what one round left for the next. Their test gets one more visit, with
        // a process for each round. So every pass either uses up such a visit or gives up on a test.
        let mut revisited = BTreeSet::new();
        loop {
            let cleared = self
                .clear(base, &self.steps_patch(base, &findings)?)
                .await?;
            let variant = base
                .with(&cleared)
                .expect("the patch was made for this variant");
            let solved = solved(&findings)
                .map(|(test, _)| test.clone())
                .collect_vec();
            let suites = solved
                .iter()
                .map(|test| test.suite.clone())
                .dedup()
                .collect_vec();
            let results = self
                .workspace
                .lab
                .results(&variant, &suites, Reason::ReplayNewSteps)
                .await?;
            let failed = solved
                .into_iter()
                .filter_map(|test| Some((failure_of(variant.code(), &results, &test)?, test)));
            let failed = failed.collect_vec();
            if failed.is_empty() {
                return Ok((findings, cleared));
            }
            for ((error, is_of_goal), test) in failed {
                let goals = findings.get_mut(&test).expect("it was explored");
                if is_of_goal && revisited.insert(test.clone()) {
                    let hints = goals.iter().map(GoalOutcome::to_saved).collect_vec();
                    *goals = merged(goals, self.visit(base, &test, &hints, false).await?);
                } else if let Some(last) = goals.last_mut() {
                    last.ending = GoalEnding::NotReplayed;
                    last.notes.push(format!(
                        "With these steps, a plain run of the test fails: {error}"
                    ));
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
        self.workspace.emit(Event::Exploring(test.name.clone()));
        let mut live = Live::new(self.workspace, base, test, shares_process);
        let mut goals = Vec::new();
        let explored = self
            .seek_each_goal(&mut live, test, saved, &mut goals)
            .await;
        live.close().await;
        match explored.map_err(anyhow::Error::downcast::<Blocked>) {
            Ok(()) if goals.is_empty() => goals.push(GoalOutcome::blocked(
                test.clone(),
                "It ended before its goal.".to_owned(),
            )),
            Ok(()) => {}
            Err(blocked) => goals.push(GoalOutcome::blocked(test.clone(), blocked?.to_string())),
        }
        Ok(goals)
    }

    async fn seek_each_goal(
        &self,
        live: &mut Live<'_>,
        test: &TestId,
        saved: &[SavedGoal],
        goals: &mut Vec<GoalOutcome>,
    ) -> Result<()> {
        while let Some(goal) = live.next_goal().await? {
            let repeats = goals
                .iter()
                .filter(|earlier| earlier.goal.as_ref() == Some(&goal.text))
                .count();
            let old = saved
                .iter()
                .filter(|old| old.test == test.name && old.goal == goal.text)
                .nth(repeats);
            if self.mode == Mode::Heal && old.is_none() {
                let why = format!(
                    "The goal \"{}\" has never been explored; run `testmend explore`.",
                    goal.text
                );
                goals.push(GoalOutcome::blocked(test.clone(), why));
                break;
            }
            let Sought {
                mut trail,
                finder,
                evidence,
            } = seek(live, &goal, old, self.model, &self.workspace.events).await?;
            if trail.ending == GoalEnding::Found && trail.steps.is_empty() {
                trail.notes.push(
                    "The goal holds before any step, so the test exercises nothing.".to_owned(),
                );
                // A feature that has vanished must not pass for healed.
                if self.mode == Mode::Heal {
                    trail.ending = GoalEnding::Blocked;
                }
            }
            let tally = std::mem::take(&mut live.tally);
            live.settle(trail.steps.clone());
            goals.push(GoalOutcome {
                test: test.clone(),
                goal: Some(goal.text),
                ending: trail.ending,
                steps: trail.steps,
                found_by: finder,
                evidence: Some(evidence).filter(|evidence| !evidence.is_empty()),
                actions: tally.actions,
                starts: tally.starts,
                notes: trail.notes,
            });
            if !goals.iter().all(GoalOutcome::is_reached) {
                break;
            }
        }
        Ok(())
    }

    /// Replaces the steps of the tests that are solved, and drops those of tests that are gone.
    fn steps_patch(&self, base: &Variant, findings: &Findings) -> Result<Patch> {
        let mut changes = Vec::new();
        for (suite, tests) in &solved(findings).chunk_by(|(test, _)| &test.suite) {
            let mut saved = saved_for(base.code(), suite)?;
            let declared = base
                .code()
                .source(suite)
                .map(|source| source.declared_tests())
                .unwrap_or_default();
            let ran = self
                .workspace
                .lab
                .known(base, std::slice::from_ref(suite))
                .remove(suite);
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
            let before = base.code().text(&steps_file(suite));
            let after =
                saved::print(&saved).replace('\n', before.as_deref().map_or("\n", line_ending));
            changes.push((
                steps_file(suite),
                Change {
                    before,
                    after: Some(after.into()),
                },
            ));
        }
        Ok(changes.into_iter().collect())
    }

    /// `patch`, with the support files of its packages brought in line with it, as the guard clears it.
    async fn clear(&self, base: &Variant, patch: &Patch) -> Result<Cleared> {
        let after = base.code().with(patch);
        let packages = patch
            .paths()
            .filter_map(|path| after.package_of(path))
            .dedup();
        let patch = packages.fold(patch.clone(), |patch, package| {
            patch.then(&support::refresh(&after, package))
        });
        let Workspace {
            tools,
            history,
            settings,
            ..
        } = self.workspace;
        clear(
            base.code(),
            &tools.formatted(patch).await,
            history,
            settings,
        )
    }
}

/// Has the guard clear a patch of steps and support files.
pub fn clear(
    before: &Codebase,
    patch: &Patch,
    history: &History,
    settings: &Settings,
) -> Result<Cleared> {
    guard::clear(Submission {
        before,
        patch,
        origin: &Origin::Explore,
        history,
        settings,
    })
    .map_err(|findings| {
        anyhow!(
            "cannot write {}",
            findings
                .iter()
                .map(|it| format!("{}: {}", it.path, it.reason))
                .join("; ")
        )
    })
}

/// The tests of which every goal is reached.
pub fn solved(findings: &Findings) -> impl Iterator<Item = (&TestId, &Vec<GoalOutcome>)> {
    findings
        .iter()
        .filter(|(_, goals)| goals.iter().all(GoalOutcome::is_reached))
}

/// Unless the test passed: its error, and whether that is a goal's.
fn failure_of(code: &Codebase, results: &Known, test: &TestId) -> Option<(String, bool)> {
    let suite = &test.suite;
    let failures = results
        .get(suite)
        .map(|result| Failure::all_in(code, suite, result))
        .unwrap_or_default();
    let own = failures.iter().find(|failure| failure.test == *test);
    let has_passed = results
        .get(suite)
        .is_some_and(|it| it.names_with(Status::Passed).any(|name| name == test.name));
    if has_passed && own.is_none() {
        return None;
    }
    let failure = own.or(failures.first());
    Some(failure.map_or(("it did not run".to_owned(), false), |it| {
        (it.exception.headline(), it.missed_goal().is_some())
    }))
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
