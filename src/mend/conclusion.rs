//! What became of every cause, once the loop has ended.

use std::collections::BTreeSet;

use anyhow::Result;
use itertools::Itertools;

use super::{
    mender::{Mender, Stage},
    repair::Repair,
    triage,
};
use crate::{
    diagnose::{Cause, TestId, explain::explain},
    lab::Footprint,
    outcome::{CauseEnding, CauseOutcome},
};

pub struct Mended {
    pub repairs: Vec<Repair>,
    /// What still fails with all of them.
    pub unrepaired: Vec<CauseOutcome>,
    pub flaky: BTreeSet<TestId>,
    pub provider_failed: bool,
}

pub(super) async fn of(mut mender: Mender<'_>) -> Result<Mended> {
    credit_side_effects(&mut mender);
    let code = mender.variant.code();
    let mut unrepaired = Vec::new();
    for cause in mender.causes_on(&mender.variant) {
        let failures = cause
            .failures
            .iter()
            .filter(|failure| mender.flaky.contains(&failure.test))
            .cloned()
            .collect_vec();
        if let Some(explanation) = failures.first().map(|first| triage::flaky(&first.test)) {
            let flaky = Cause {
                failures,
                symptom: cause.symptom,
            };
            unrepaired.push(CauseOutcome::new(
                code,
                &flaky,
                explanation,
                CauseEnding::NoPatch,
            ));
        }
        if let Some(cause) = cause.without(&mender.flaky) {
            let Stage::Closed { explanation, note } = mender.stage(&cause) else {
                unreachable!("the loop ends only when no cause is open");
            };
            let ending = if explanation.is_patchable {
                CauseEnding::Unrepaired
            } else {
                CauseEnding::NoPatch
            };
            unrepaired.push(CauseOutcome {
                note: note.clone(),
                ..CauseOutcome::new(code, &cause, explanation.clone(), ending)
            });
        }
    }
    let Mender {
        workspace,
        mut blames,
        mut repairs,
        flaky,
        provider_failed,
        ..
    } = mender;
    let mut causes = repairs
        .iter_mut()
        .flat_map(|repair| &mut repair.causes)
        .chain(&mut unrepaired)
        .collect_vec();
    blames
        .find(
            workspace,
            causes
                .iter()
                .flat_map(|cause| &cause.tests)
                .filter(|test| !flaky.contains(test)),
        )
        .await?;
    for cause in &mut causes {
        **cause = cause
            .clone()
            .blaming(&workspace.history, blames.of_all(&cause.tests));
    }
    Ok(Mended {
        repairs,
        unrepaired,
        flaky,
        provider_failed,
    })
}

/// Gives each cause that went away without a search of its own to the repair that is likeliest to have done it.
fn credit_side_effects(mender: &mut Mender<'_>) {
    let (workspace, lab) = (mender.workspace, mender.lab());
    let patched = lab.known(&mender.variant, &workspace.selected);
    let causes = mender.repairs.iter().flat_map(|repair| &repair.causes);
    let credited: BTreeSet<TestId> = causes
        .flat_map(|cause| &cause.tests)
        .chain(&mender.flaky)
        .cloned()
        .collect();
    let is_gone = |test: &TestId| {
        let result = patched
            .get(&test.suite)
            .filter(|result| result.ran_its_tests());
        result.is_some_and(|result| result.failures().all(|failure| failure.name != test.name))
    };
    let touched = mender
        .repairs
        .iter()
        .map(|repair| Footprint::of_patch(&repair.patch()))
        .collect_vec();
    for mut cause in mender.causes_on(lab.original()) {
        cause
            .failures
            .retain(|failure| !credited.contains(&failure.test) && is_gone(&failure.test));
        if cause.failures.is_empty() {
            continue;
        }
        let uses = Footprint::of_causes(&workspace.code, std::slice::from_ref(&cause));
        let likeliest = touched
            .iter()
            .position(|parts| parts.meets(&uses))
            .unwrap_or_default();
        if let Some(repair) = mender.repairs.get_mut(likeliest) {
            let explanation = explain(workspace.situation(&workspace.code, &cause));
            repair.causes.push(CauseOutcome::new(
                &workspace.code,
                &cause,
                explanation,
                CauseEnding::Repaired,
            ));
        }
    }
}
