//! The `explore` command.

use std::collections::BTreeSet;

use anyhow::{Context, Result, anyhow, bail, ensure};
use itertools::Itertools;
use serde::Serialize;

use super::{
    explorer::{Explorer, GoalOutcomes, Mode, clear, with},
    outcome::GoalOutcome,
    saved::{forgetting, saved_for},
    support::{refresh, refresh_around},
};
use crate::{
    diagnose::{Failure, TestId},
    event::Reason,
    lab::{self, Known, Proven, Purpose},
    outcome::{ModelUse, NotRun, State},
    path::RelPath,
    project::{Codebase, History, Project, Sdk, Tool, config::Settings},
    runner::Status,
    store::SnapshotId,
    tools::Tools,
    workspace::Workspace,
};

/// The result of `explore`: the JSON document, and the source of its text.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Exploration {
    pub status: State,
    pub goals: Vec<GoalOutcome>,
    /// The proven patch.
    pub diff: String,
    pub files: Vec<RelPath>,
    /// The snapshot that undoes it, once it is applied.
    pub applied: Option<SnapshotId>,
    pub not_run: Vec<NotRun>,
    pub model: Option<ModelUse>,
}

/// The patch that gives the package in which testmend runs a support file. `None` if it has one.
pub async fn init(project: &Project, settings: &Settings) -> Result<(RelPath, Option<Proven>)> {
    let code = project.codebase()?;
    let package = code.package_of(&project.home);
    let package = package
        .filter(|package| package.tool == Tool::Flutter)
        .context("goal tests need Flutter; run `explore --init` inside a Flutter package")?;
    if code.exists(&package.goal_support()) {
        return Ok((package.goal_support(), None));
    }
    let sdk = Sdk::find(&package.folder.on_disk(&project.root), package.tool).unwrap_or_default();
    let tools = Tools::new(&project.root, &sdk, std::rc::Rc::new(|_| {}));
    let patch = tools.formatted(refresh(&code, package)).await;
    let cleared = clear(&code, &patch, &History::default(), settings)?;
    let proven = Proven::of_new_support_file(&code, &cleared);
    Ok((package.goal_support(), proven))
}

/// Finds steps for each goal that lacks working ones, or `again` for all.
pub async fn explore(workspace: &Workspace, again: bool) -> Result<(Proven, Exploration)> {
    let (code, lab) = (&workspace.code, &workspace.lab);
    let mut suites = workspace.selected.clone();
    suites.retain(|suite| code.has_goals(suite));
    let not_run = without_a_device(workspace);
    ensure!(
        !suites.is_empty() || not_run.is_empty(),
        "the goal tests are integration tests; name a device with -d"
    );
    ensure!(
        !suites.is_empty(),
        "test/testmend_goals.dart is missing, or no selected test imports it; `explore --init` writes it"
    );
    // A damaged file of steps is reported before any action is taken.
    for suite in &suites {
        saved_for(code, suite)?;
    }

    let upkeep = refresh_around(code, suites.iter());
    let upkeep = workspace.tools.formatted(upkeep).await;
    let (base, _) = with(workspace, lab.original(), &upkeep)?;
    let (first, mode) = match again {
        true => (
            with(workspace, &base, &forgetting(code, &suites))?.0,
            Mode::ExploreAgain,
        ),
        false => (base.clone(), Mode::Explore),
    };
    let results = lab
        .results(&first, &suites, Reason::ReplaySavedSteps)
        .await?;
    let (missed, mut outcomes) = sort_out(first.code(), &results)?;

    let mut model = None;
    if !missed.is_empty() {
        let connection = workspace.connection().await.as_ref();
        model = connection.map_err(|error| anyhow!("{error:#}"))?.model();
    }
    let explorer = Explorer {
        workspace,
        model,
        mode,
    };
    let (found, cleared) = explorer.run(&base, &missed).await?;
    outcomes.extend(found);

    let variant = base.with(&cleared).expect("the patch was made for it");
    let purpose = Purpose::GoalSteps("Save the steps of goal tests".to_owned());
    let proven = match lab::prove(lab, &variant, purpose, &BTreeSet::new()).await? {
        Ok(proven) => proven,
        Err(harms) => bail!(
            "with the new steps, other tests fail in {}",
            harms.iter().map(|harm| &harm.suite).join(", ")
        ),
    };
    let goals = outcomes.into_values().flatten().collect_vec();
    let are_reached = goals.iter().all(GoalOutcome::is_reached);
    let status = match (are_reached, proven.patch().is_empty()) {
        (false, _) => State::Failing,
        (true, true) => State::Green,
        (true, false) => State::Repairable,
    };
    let exploration = Exploration {
        status,
        goals,
        diff: proven.patch().unified_diff(),
        files: proven.patch().paths().cloned().collect(),
        applied: None,
        not_run,
        model: workspace.model_use(),
    };
    Ok((proven, exploration))
}

/// The tests that miss a goal, and what there is to say of the others.
fn sort_out(code: &Codebase, results: &Known) -> Result<(Vec<TestId>, GoalOutcomes)> {
    let (mut missed, mut outcomes) = (Vec::new(), GoalOutcomes::new());
    for (suite, result) in results {
        for saved in saved_for(code, suite)? {
            if result.names_with(Status::Passed).contains(&&*saved.test) {
                let (suite, name) = (suite.clone(), saved.test.clone());
                let test = TestId { suite, name };
                let kept = GoalOutcome::kept(&test, saved);
                outcomes.entry(test).or_default().push(kept);
            }
        }
        for failure in Failure::all_in(code, suite, result) {
            if failure.missed_goal().is_some() {
                missed.push(failure.test);
                continue;
            }
            let error = match failure.compile_errors.first() {
                Some(error) => error.message.clone(),
                None => failure.exception.headline(),
            };
            let why = format!(
                "It fails for a reason that steps cannot mend, which `testmend fix` may: {error}"
            );
            let blocked = GoalOutcome::blocked(&failure.test, why);
            outcomes.insert(failure.test, vec![blocked]);
        }
    }
    Ok((missed.into_iter().unique().collect(), outcomes))
}

fn without_a_device(workspace: &Workspace) -> Vec<NotRun> {
    let (code, packages) = (&workspace.code, workspace.project.selected_packages());
    let suites = packages.flat_map(|package| code.integration_suites(package));
    let not_run = |suite: &RelPath| NotRun {
        suite: suite.clone(),
        reason: "it needs a device; name one with -d".to_owned(),
    };
    let lacks_device =
        |suite: &&RelPath| workspace.selection.device.is_none() && code.has_goals(suite);
    suites.filter(lacks_device).map(not_run).collect()
}
