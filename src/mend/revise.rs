//! Taking repairs back: those that do harm or no good, and steps that others have made needless.

use anyhow::Result;
use itertools::Itertools;

use super::{
    mender::Mender,
    repair::{Repair, RepairStep},
    search::{breaks, discard_note},
};
use crate::{
    diagnose::{TestId, explain::explain},
    event::{Event, Reason},
    guard::Verdict,
    lab::{self, Comparison, Experiment, Footprint, Harm},
    model::Feedback,
    path::RelPath,
};

/// After this many withdrawn repairs, a cause stays as it is.
const MAX_WITHDRAWALS: usize = 3;

/// Returns whether anything changed.
pub(super) async fn withdraw_a_bad_repair(mender: &mut Mender<'_>) -> Result<bool> {
    let lab = mender.lab();
    let of_whole = lab.inspect_whole(&mender.variant).iter();
    let rejections = of_whole
        .filter(|finding| finding.verdict == Verdict::Reject)
        .cloned()
        .collect_vec();
    if let Some(first) = rejections.first() {
        let latest = mender
            .repairs
            .iter()
            .rposition(|repair| repair.patch().change(&first.path).is_some());
        withdraw(
            mender,
            latest.unwrap_or(mender.repairs.len() - 1),
            &Feedback::Refused(rejections),
        );
        return Ok(true);
    }
    let known = lab.known(&mender.variant, &mender.workspace.runners.suites);
    if let Some(harm) = lab::harms(lab, &mender.variant, &known, &mender.flaky)
        .await?
        .into_iter()
        .next()
    {
        if does_not_repeat(mender, &harm).await? {
            mender
                .flaky
                .extend(harm.broken.into_iter().map(|name| TestId {
                    suite: harm.suite.clone(),
                    name,
                }));
            return Ok(true);
        }
        let feedback = if harm.lost.is_empty() {
            breaks(&mender.variant, &harm.suite, &known, &harm.broken)
        } else {
            Feedback::LosesTests(harm.lost)
        };
        let harmful = repair_that_harms(mender, &harm.suite).await?;
        mender.harmed_suites.insert(harm.suite);
        withdraw(mender, harmful, &feedback);
        return Ok(true);
    }
    let Some(lapsed) = mender
        .repairs
        .iter()
        .position(|repair| repair.has_lapsed(&known))
    else {
        return Ok(false);
    };
    withdraw(mender, lapsed, &Feedback::StillFails(Vec::new()));
    Ok(true)
}

async fn does_not_repeat(mender: &Mender<'_>, harm: &Harm) -> Result<bool> {
    let (lab, suite) = (mender.lab(), std::slice::from_ref(&harm.suite));
    if !harm.lost.is_empty() || !lab.known(&mender.variant, suite)[&harm.suite].ran_its_tests() {
        return Ok(false);
    }
    let again = lab
        .run(Experiment::afresh(
            &mender.variant,
            suite,
            &[],
            Reason::ConfirmHarm,
        ))
        .await?
        .results;
    Ok(!Comparison::of(
        &lab.known(lab.original(), suite)[&harm.suite],
        &again[&harm.suite],
    )
    .is_harmful())
}

/// The repair without which `suite` is unharmed, or else the latest that can affect it.
async fn repair_that_harms(mender: &Mender<'_>, suite: &RelPath) -> Result<usize> {
    let (lab, suite) = (mender.lab(), std::slice::from_ref(suite));
    let without = |left_out: usize| {
        let others = mender
            .repairs
            .iter()
            .enumerate()
            .filter(|(index, _)| *index != left_out);
        lab.original()
            .with_all(others.flat_map(|(_, repair)| repair.patches()))
    };
    let suspects = (0..mender.repairs.len())
        .rev()
        .filter_map(|index| Some((index, without(index)?)));
    let suspects = suspects
        .filter(|(_, variant)| !lab.look_alike(variant, &mender.variant, suite))
        .collect_vec();
    for (index, variant) in &suspects {
        let results = lab
            .results(variant, suite, Reason::FindHarmfulRepair)
            .await?;
        if lab::harms(lab, variant, &results, &mender.flaky)
            .await?
            .is_empty()
        {
            return Ok(*index);
        }
    }
    Ok(suspects
        .first()
        .map_or(mender.repairs.len() - 1, |(index, _)| *index))
}

/// Reopens the repair's causes, and those of any repair that built on it.
fn withdraw(mender: &mut Mender<'_>, index: usize, feedback: &Feedback) {
    let repair = mender.repairs.remove(index);
    let note = discard_note(&repair.summary(), feedback);
    mender.workspace.emit(Event::Withdrawn(note.clone()));
    mender
        .harmful_patches
        .extend(repair.steps.last().map(|step| step.cleared.patch().clone()));
    mender.rebuild();

    if let Some(mut conversation) = repair.conversation {
        conversation.discard(feedback);
        mender.state_of(repair.signatures[0].clone()).conversation = Some(conversation);
    }
    let causes = mender.causes_on(&mender.variant);
    for signature in repair.signatures {
        let state = mender.state_of(signature.clone());
        state.withdrawals += 1;
        state.last_withdrawal = Some(note.clone());
        if state.withdrawals >= MAX_WITHDRAWALS
            && let Some(cause) = causes
                .iter()
                .find(|cause| mender.signature(cause) == signature)
        {
            mender.close(cause, explain(mender.situation(cause)), Some(note.clone()));
        }
    }
}

/// Where a step lies among the repairs.
#[derive(Clone, Copy, PartialEq, Eq)]
struct StepIndex {
    repair: usize,
    step: usize,
}

impl StepIndex {
    fn among(self, repairs: &[Repair]) -> &RepairStep {
        &repairs[self.repair].steps[self.step]
    }
}

/// Drops each step whose tests pass without it, now that the repairs from `first_new` on are there.
pub(super) async fn drop_needless_steps(mender: &mut Mender<'_>, first_new: usize) -> Result<()> {
    let (lab, repairs) = (mender.lab(), &mender.repairs);
    let steps_of = |repair: usize| {
        (0..repairs[repair].steps.len()).map(move |step| StepIndex { repair, step })
    };
    let mut kept = (0..repairs.len()).flat_map(steps_of).collect_vec();
    let new = kept.iter().filter(|index| index.repair >= first_new);
    let new = new
        .map(|index| {
            (
                *index,
                Footprint::of_patch(index.among(repairs).cleared.patch()),
            )
        })
        .collect_vec();

    let mut replaced = Vec::new();
    for old in kept.clone().into_iter().rev() {
        let mut candidates = new.iter().filter(|(index, _)| kept.contains(index));
        let Some((by, _)) =
            candidates.find(|(index, touches)| may_replace(repairs, *index, touches, old))
        else {
            continue;
        };
        let others = kept
            .iter()
            .copied()
            .filter(|other| *other != old)
            .collect_vec();
        let Some(without) = lab
            .original()
            .with_all(others.iter().map(|other| &other.among(repairs).cleared))
        else {
            continue;
        };
        let concerned = [&repairs[old.repair], &repairs[by.repair]];
        let suites = concerned
            .iter()
            .flat_map(|repair| repair.suites())
            .sorted()
            .dedup()
            .cloned()
            .collect_vec();
        let results = lab
            .results(&without, &suites, Reason::DropNeedlessSteps)
            .await?;
        if concerned.iter().all(|repair| repair.holds(&results)) {
            kept = others;
            replaced.push((old, by.repair));
        }
    }
    for (old, replacement) in replaced {
        let repair = &mut mender.repairs[old.repair];
        repair.drop_step(old.step);
        if repair.steps.is_empty() {
            let (causes, gained) = (
                std::mem::take(&mut repair.causes),
                std::mem::take(&mut repair.gained),
            );
            mender.repairs[replacement].causes.extend(causes);
            mender.repairs[replacement].gained.extend(gained);
        }
    }
    mender.repairs.retain(|repair| !repair.steps.is_empty());
    mender.rebuild();
    Ok(())
}

/// Whether the step at `new`, which `touches` those parts, may do the work of the one at `old`.
fn may_replace(repairs: &[Repair], new: StepIndex, touches: &Footprint, old: StepIndex) -> bool {
    let old_step = old.among(repairs);
    if new.among(repairs).is_for_compile_error != old_step.is_for_compile_error {
        false
    } else if new.repair == old.repair {
        new.step > old.step
    } else if old_step.is_for_compile_error {
        repairs[new.repair]
            .patch()
            .paths()
            .any(|path| old_step.cleared.patch().change(path).is_some())
    } else {
        touches.meets(&repairs[old.repair].uses)
    }
}
