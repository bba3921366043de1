//! The repair loop. It emits events and prints nothing.
//!
//! Suites run a batch at a time, likely failures first. After each batch the loop withdraws any repair that does harm,
//! and searches for repairs of what fails. Later batches run on the repaired code. The loop ends because every round
//! makes a test pass or closes a cause, and a cause is reopened only a few times.

mod blames;
mod conclusion;
mod consult;
mod goals;
mod mender;
mod probe;
mod reading;
mod repair;
mod revise;
mod round;
mod schedule;
mod search;
#[cfg(test)]
mod tests;
mod triage;

use std::collections::BTreeSet;

use anyhow::Result;

pub use self::{
    conclusion::Mended,
    reading::{Aim, Reading},
    repair::{Repair, RepairStep},
};
use self::{mender::Mender, schedule::Schedule};
use crate::{
    event::{Event, Reason},
    lab::Experiment,
    path::RelPath,
    workspace::Workspace,
};

/// How often a run may be given up because its suites do not load. After that they all get their turn.
const MAX_STOPS: usize = 3;

pub async fn mend(
    workspace: &Workspace,
    aim: Aim<'_>,
    last_failed: &BTreeSet<RelPath>,
) -> Result<Mended> {
    let (lab, mut mender) = (&workspace.lab, Mender::new(workspace, aim));
    let mut schedule = Schedule::new(workspace, last_failed);
    let (mut announced, mut stops) = (0, 0);
    loop {
        deal_with_results(&mut mender).await?;
        let has_repairs = !mender.repairs.is_empty();
        let batch = schedule.next(
            mender.pending(),
            |suite| lab.all_known().has_run(suite),
            has_repairs,
        );
        if batch.is_empty() {
            return conclusion::of(mender).await;
        }
        let new = mender.repairs.get(announced..).unwrap_or_default();
        for repair in new {
            workspace.emit(Event::Provisional {
                summary: repair.summary(),
                patch: repair.patch(),
            });
        }
        // Suites that each needed an edit of their own gain nothing by waiting for one another's repair.
        if stops > 0 && !new.is_empty() && new.iter().all(Repair::edits_only_its_suites) {
            stops = MAX_STOPS;
        }
        announced = mender.repairs.len();
        let reason = if has_repairs {
            Reason::CheckOtherSuites
        } else {
            Reason::FindFailures
        };
        let experiment = if stops < MAX_STOPS {
            Experiment::results_unless_broken
        } else {
            Experiment::results
        };
        let observation = lab.run(experiment(&mender.variant, &batch, reason)).await?;
        stops += usize::from(observation.results.len() < batch.len());
    }
}

/// Goes on until no repair does harm and no cause is open, as far as the suites have run.
async fn deal_with_results(mender: &mut Mender<'_>) -> Result<()> {
    loop {
        if revise::withdraw_a_bad_repair(mender).await? {
            continue;
        }
        let open = mender.open_causes();
        if open.is_empty() {
            return Ok(());
        }
        round::run(mender, open).await?;
    }
}
