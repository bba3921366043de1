//! Finding out, by running, whether a repair of test code hides a fault of the app.

use anyhow::Result;
use itertools::Itertools;

use super::{Search, track::Position};
use crate::{
    guard::{Finding, Verdict},
    model::Feedback,
    patch::Patch,
    repair::runtime::doubt::{self, Evidence, Probe},
    trial::Variant,
};

impl Search<'_> {
    /// `next`, for review if a doubt about the steps from `at` to it cannot be settled.
    pub(super) async fn weigh(
        &self,
        at: &Position,
        mut next: Position,
    ) -> Result<Result<Position, Feedback>> {
        let (before, after) = (at.variant.code(), next.variant.code().clone());
        let patch: Patch = next.steps[at.steps.len()].cleared.patch().clone();
        let Some(path) = patch
            .paths()
            .next()
            .filter(|_| patch.paths().all(|path| after.is_test_code(path)))
        else {
            return Ok(Ok(next));
        };
        for doubt in at
            .causes
            .iter()
            .filter_map(|cause| doubt::about(self.session.situation(before, cause), &after))
        {
            let evidence = match &doubt.probe {
                Some(probe) => self.run_probe(&next.variant, probe).await?,
                None => Evidence::Inconclusive,
            };
            match evidence {
                Evidence::AppIsRight => {}
                Evidence::AppIsWrong(fault) => return Ok(Err(Feedback::HidesAppFault(fault))),
                Evidence::Inconclusive => {
                    let (check, line) = ("app-fault".to_owned(), first_changed_line(&patch));
                    let finding = Finding {
                        check,
                        verdict: Verdict::Review,
                        path: path.clone(),
                        line,
                        reason: doubt.question,
                    };
                    let step = &mut next.steps[at.steps.len()];
                    step.cleared = step.cleared.clone().doubting([finding]);
                    next.is_in_doubt = true;
                }
            }
        }
        Ok(Ok(next))
    }

    async fn run_probe(&self, variant: &Variant, probe: &Probe<'_>) -> Result<Evidence> {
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
        self.session.emit(crate::event::Event::Step(
            "Checking whether the app has the fault too".to_owned(),
        ));
        let results = self
            .lab
            .run_instrumented(variant, &probe.instruments, &suites, &names)
            .await?;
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
}

fn first_changed_line(patch: &Patch) -> usize {
    let first = patch.changes().next().and_then(|(_, change)| {
        crate::patch::hunks(change.before.as_deref()?, change.after.as_deref()?)
            .into_iter()
            .next()
    });
    first.map_or(1, |hunk| hunk.after.start + 1)
}
