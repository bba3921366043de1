//! The `explore` command.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};
use itertools::Itertools;
use serde::Serialize;

use super::{
    expedition::{Expedition, Findings, Mode, clear},
    outcome::GoalOutcome,
    saved::{forgetting, saved_for},
    support::refresh,
};
use crate::{
    diagnose::{Failure, TestId},
    event::Reason,
    lab::{self, Known, Proven, Purpose, Variant},
    outcome::{ModelUse, NotRun, State},
    patch::Patch,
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
    let package = code
        .package_of(&project.home)
        .filter(|package| package.tool == Tool::Flutter);
    let package = package
        .context("goal tests need Flutter; run `explore --init` inside a Flutter package")?;
    if code.exists(&package.goal_support()) {
        return Ok((package.goal_support(), None));
    }
    let sdk = Sdk::find(&package.folder.on_disk(&project.root), package.tool).unwrap_or_default();
    let patch = Tools::new(&project.root, &sdk, std::rc::Rc::new(|_| {}))
        .formatted(refresh(&code, package))
        .await;
    let cleared = clear(&code, &patch, &History::default(), settings)?;
    Ok((
        package.goal_support(),
        Proven::of_new_support_file(&code, &cleared),
    ))
}

/// Finds steps for each goal that lacks working ones, or `again` for all.
pub async fn explore(workspace: &Workspace, again: bool) -> Result<(Proven, Exploration)> {
    let Workspace {
        code, lab, tools, ..
    } = workspace;
    let suites = workspace
        .selected
        .iter()
        .filter(|suite| code.has_goals(suite))
        .cloned()
        .collect_vec();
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
    suites
        .iter()
        .try_for_each(|suite| saved_for(code, suite).map(drop))?;

    let packages = suites
        .iter()
        .filter_map(|suite| code.package_of(suite))
        .dedup();
    let upkeep = packages.fold(Patch::default(), |patch, package| {
        patch.then(&refresh(code, package))
    });
    let base = with(workspace, lab.original(), &tools.formatted(upkeep).await)?;
    let first = if again {
        with(workspace, &base, &forgetting(code, &suites))?
    } else {
        base.clone()
    };
    let results = lab
        .results(&first, &suites, Reason::ReplaySavedSteps)
        .await?;
    let (missed, mut findings) = sort_out(first.code(), &results)?;

    let connection = if missed.is_empty() {
        None
    } else {
        Some(workspace.connection().await.as_ref())
    };
    let connection = connection
        .transpose()
        .map_err(|error| anyhow::anyhow!("{error:#}"))?;
    let mode = if again {
        Mode::ExploreAgain
    } else {
        Mode::Explore
    };
    let expedition = Expedition {
        workspace,
        model: connection.and_then(crate::model::Connection::model),
        mode,
    };
    let (found, cleared) = expedition.run(&base, &missed).await?;
    findings.extend(found);

    let variant = base
        .with(&cleared)
        .expect("the patch was made for this variant");
    let purpose = Purpose::GoalSteps("Save the steps of goal tests".to_owned());
    let proven = match lab::prove(lab, &variant, purpose, &BTreeSet::new()).await? {
        Ok(proven) => proven,
        Err(harms) => bail!(
            "with the new steps, other tests fail in {}",
            harms.iter().map(|it| &it.suite).join(", ")
        ),
    };
    let goals = findings.into_values().flatten().collect_vec();
    let status = match (
        goals.iter().all(GoalOutcome::is_reached),
        proven.patch().is_empty(),
    ) {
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

fn with(workspace: &Workspace, base: &Variant, patch: &Patch) -> Result<Variant> {
    let cleared = clear(base.code(), patch, &workspace.history, &workspace.settings)?;
    Ok(base
        .with(&cleared)
        .expect("the patch was made for this variant"))
}

/// The tests that miss a goal, and what there is to say of the others.
fn sort_out(code: &Codebase, results: &Known) -> Result<(Vec<TestId>, Findings)> {
    let (mut missed, mut findings) = (Vec::new(), Findings::new());
    for (suite, result) in results {
        let saved = saved_for(code, suite)?;
        for saved in saved.into_iter().filter(|saved| {
            result
                .names_with(Status::Passed)
                .contains(&saved.test.as_str())
        }) {
            let test = TestId {
                suite: suite.clone(),
                name: saved.test.clone(),
            };
            findings
                .entry(test.clone())
                .or_default()
                .push(GoalOutcome::kept(test, saved));
        }
        for failure in Failure::all_in(code, suite, result) {
            if failure.missed_goal().is_some() {
                missed.push(failure.test);
                continue;
            }
            let error = failure
                .compile_errors
                .first()
                .map_or_else(|| failure.exception.headline(), |it| it.message.clone());
            let why = format!(
                "It fails for a reason that steps cannot mend, which `testmend fix` may: {error}"
            );
            findings.insert(
                failure.test.clone(),
                vec![GoalOutcome::blocked(failure.test, why)],
            );
        }
    }
    Ok((missed.into_iter().unique().collect(), findings))
}

fn without_a_device(
    Workspace {
        project,
        code,
        selection,
        ..
    }: &Workspace,
) -> Vec<NotRun> {
    let suites = project
        .selected_packages()
        .flat_map(|package| code.integration_suites(package));
    let not_run = |suite: &RelPath| NotRun {
        suite: suite.clone(),
        reason: "it needs a device; name one with -d".to_owned(),
    };
    suites
        .filter(|suite| selection.device.is_none() && code.has_goals(suite))
        .map(not_run)
        .collect()
}
