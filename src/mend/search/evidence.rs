//! Finding out, by running, whether a repair of test code hides a fault of the app.

use anyhow::Result;
use itertools::Itertools;

use super::{attempt::Attempted, state::Position};
use crate::{
    event::Reason,
    guard::{Finding, Verdict},
    lab::{Experiment, Lab, Variant},
    model::Feedback,
    patch::{Change, hunks},
    repair::doubt::{self, Evidence, Probe},
    workspace::Workspace,
};

/// `next`, for review if a doubt about the step from `at` to it cannot be settled.
pub async fn weigh(workspace: &Workspace, at: &Position, mut next: Position) -> Result<Attempted> {
    let (before, after) = (at.variant.code(), next.variant.code().clone());
    let patch = next.steps[at.steps.len()].cleared.patch().clone();
    let Some((path, change)) = patch
        .changes()
        .next()
        .filter(|_| patch.paths().all(|path| after.is_test_code(path)))
    else {
        return Ok(Ok(next));
    };
    for doubt in at
        .causes
        .iter()
        .filter_map(|cause| doubt::about(workspace.situation(before, cause), &after))
    {
        let evidence = match &doubt.probe {
            Some(probe) => run_probe(&workspace.lab, &next.variant, probe).await?,
            None => Evidence::Inconclusive,
        };
        tracing::debug!(doubt.question, ?evidence, "weighed a doubt");
        match evidence {
            Evidence::AppIsRight => {}
            Evidence::AppIsWrong(fault) => return Ok(Err(Feedback::HidesAppFault(fault))),
            Evidence::Inconclusive => {
                let (check, line, reason) = (
                    "app-fault".to_owned(),
                    first_changed_line(change),
                    doubt.question,
                );
                let finding = Finding {
                    check,
                    verdict: Verdict::Review,
                    path: path.clone(),
                    line,
                    reason,
                };
                let step = &mut next.steps[at.steps.len()];
                step.cleared = step.cleared.clone().doubting([finding]);
                next.is_in_doubt = true;
            }
        }
    }
    Ok(Ok(next))
}

async fn run_probe(lab: &Lab, variant: &Variant, probe: &Probe<'_>) -> Result<Evidence> {
    let suites = probe
        .tests
        .iter()
        .map(|test| test.suite.clone())
        .unique()
        .collect_vec();
    let names = probe
        .tests
        .iter()
        .map(|test| test.name.as_str())
        .unique()
        .collect_vec();
    let tree = variant.instrumented(&probe.instruments);
    let results = lab
        .run(Experiment::afresh(&tree, &suites, &names, Reason::ProbeApp))
        .await?
        .results;
    let of_test = probe.tests.iter().map(|test| {
        let mut failures = results
            .get(&test.suite)
            .into_iter()
            .flat_map(|result| result.failures());
        let own = failures.find(|failure| failure.name == test.name);
        own.map_or(Evidence::Inconclusive, |failure| {
            probe.evidence(&failure.log.printed)
        })
    });
    Ok(of_test.max().unwrap_or(Evidence::Inconclusive))
}

fn first_changed_line(change: &Change) -> usize {
    let [before, after] =
        [&change.before, &change.after].map(|text| text.as_deref().unwrap_or_default());
    hunks(before, after)
        .first()
        .map_or(1, |hunk| hunk.after.start + 1)
}
