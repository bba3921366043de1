//! What the loop found, and proving whichever part of it the user wants.

mod review;
mod saved;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{
    Account, Ending, Mender, Outcome, Repair, RepairSummary, Session, State,
    chain::variant_with,
    footprint::Footprint,
    outcome::{ModelUse, NotRun, StepSummary},
    schedule, triage,
};
use crate::{
    cache::Cache,
    diagnose::{Cause, TestId, explain::explain},
    event::Event,
    guard::Finding,
    model::Connection,
    path::RelPath,
    runner::import_results,
    trial::{Lab, Proven, Variant},
};

#[derive(Serialize, Deserialize)]
pub struct Plan {
    pub repairs: Vec<Repair>,
    /// Why a repair, by its index, waits for a person although it has no finding of its own.
    waiting: BTreeMap<usize, Finding>,
    /// What still fails with all of them.
    unrepaired: Vec<Account>,
    flaky: BTreeSet<TestId>,
    model: Option<ModelUse>,
    /// False if a provider failed, so that asking again may do better.
    is_final: bool,
}

pub struct Planner<'a> {
    session: &'a Session,
    cache: Cache,
    lab: Lab<'a>,
    /// The suites whose unpatched results came from `--from`.
    imported: Vec<RelPath>,
}

impl<'a> Planner<'a> {
    pub fn open(session: &'a Session) -> Result<Self> {
        let Session {
            project,
            code,
            fleet,
            history,
            settings,
            events,
            ..
        } = session;
        session.emit(Event::Step("Updating the scratch copy".to_owned()));
        let cache = Cache::of(&project.root)?;
        let lab = Lab::open(
            project,
            code,
            &cache,
            fleet,
            session.impact(),
            (history, settings),
            settings.test_timeout,
            events.clone(),
        )?;
        let mut results = import_results(&session.imported, code, &fleet.suites)?;
        if let Some(time) = session
            .imported
            .iter()
            .filter_map(|file| file.metadata().ok()?.modified().ok())
            .min()
        {
            let outdated = session.affected_since_run(time)?;
            results.retain(|suite, _| !outdated.contains(suite));
        }
        let imported = results.keys().cloned().collect();
        lab.file(lab.original(), results, &[]);
        Ok(Self {
            session,
            cache,
            lab,
            imported,
        })
    }

    /// Runs the loop, unless a plan for this very tree was just made.
    pub async fn plan(&self) -> Result<Plan> {
        if let Some(plan) = self.saved_plan().await {
            self.session.emit(Event::Notice(
                "Nothing has changed since the last plan, so its proof still holds.".to_owned(),
            ));
            return Ok(plan);
        }
        let mut mender = Mender::new(self.session, &self.lab);
        mender.run(&self.cache).await?;
        let mut plan = mender.into_plan();
        plan.waiting = self.waiting(&plan).await?;
        let causes = plan
            .repairs
            .iter()
            .flat_map(|repair| &repair.causes)
            .chain(&plan.unrepaired);
        schedule::remember_failures(self.session, &causes.cloned().collect_vec());
        Ok(plan)
    }

    /// Proves the repairs that are `wanted`, leaving out any that does not work without one that is not.
    pub async fn prove(&self, plan: &Plan, wanted: &[bool]) -> Result<(Proven, Outcome)> {
        let (variant, included) = self.assemble(plan, wanted).await?;
        match self.lab.prove(&variant, &plan.flaky).await? {
            Ok(proven) => self
                .outcome(plan, wanted, &included, &variant, &proven)
                .map(|outcome| (proven, outcome)),
            Err(harms) => bail!(
                "without the other repairs, the chosen ones break {}; nothing was applied",
                harms.iter().map(|harm| &harm.suite).join(", ")
            ),
        }
    }

    /// The project with those of the `wanted` repairs that work without the others, and which those are.
    async fn assemble(&self, plan: &Plan, wanted: &[bool]) -> Result<(Variant, Vec<bool>)> {
        let mut included = wanted.to_vec();
        loop {
            let mut variant = self.lab.original().clone();
            for (repair, is_included) in plan
                .repairs
                .iter()
                .zip(&mut included)
                .filter(|(_, is_included)| **is_included)
            {
                *is_included = variant_with(&variant, [repair])
                    .map(|next| variant = next)
                    .is_some();
            }
            let chosen = plan
                .repairs
                .iter()
                .zip(&included)
                .filter(|(_, is_included)| **is_included);
            let suites = chosen
                .flat_map(|(repair, _)| repair.suites())
                .sorted()
                .dedup()
                .cloned()
                .collect_vec();
            let results = self
                .lab
                .results(&variant, &suites, "Checking the chosen repairs")
                .await?;
            match plan
                .repairs
                .iter()
                .zip(&mut included)
                .find(|(repair, is_included)| **is_included && repair.has_lapsed(&results))
            {
                Some((_, is_included)) => *is_included = false,
                None => return Ok((variant, included)),
            }
        }
    }

    fn outcome(
        &self,
        plan: &Plan,
        wanted: &[bool],
        included: &[bool],
        variant: &Variant,
        proven: &Proven,
    ) -> Result<Outcome> {
        let selected = &self.session.selected;
        let known = self.lab.known(variant, selected);
        let mut outcome =
            Outcome::of_results(known.iter().map(|(suite, result)| (suite, result.as_ref())))?;
        outcome.status = match outcome.status {
            _ if included.contains(&false) || !plan.unrepaired.is_empty() => State::Failing,
            State::Green if !proven.patch().is_empty() => State::Repairable,
            status => status,
        };
        for (index, (repair, &included)) in plan.repairs.iter().zip(included).enumerate() {
            let (patch, mut findings) = (repair.patch(), self.reservations(repair));
            let is_stranded = wanted[index] && !included;
            let stranded = is_stranded
                .then(|| "it works only together with a repair that was left out".to_owned());
            findings.extend(
                plan.waiting
                    .get(&index)
                    .cloned()
                    .or_else(|| review::unproven_repair(repair, stranded?)),
            );
            let ending = match (included, findings.is_empty()) {
                (_, false) => Ending::NeedsReview,
                (true, true) => Ending::Repaired,
                (false, true) => Ending::Skipped,
            };
            outcome
                .causes
                .extend(repair.causes.iter().map(|cause| Account {
                    ending,
                    note: Some(repair.summary()),
                    ..cause.clone()
                }));
            let steps = repair
                .steps
                .iter()
                .map(|step| StepSummary {
                    origin: step.origin.clone(),
                    summary: step.summary.clone(),
                })
                .collect();
            outcome.repairs.push(RepairSummary {
                steps,
                files: patch.paths().cloned().collect(),
                findings,
                included,
                diff: patch.unified_diff(),
            });
        }
        outcome.causes.extend(plan.unrepaired.iter().cloned());
        outcome.diff = proven.patch().unified_diff();
        outcome.model.clone_from(&plan.model);

        let suites = &mut outcome.suites;
        suites.not_run.extend(
            self.unrunnable(proven.patch())
                .into_iter()
                .map(|(suite, why)| NotRun {
                    suite: suite.clone(),
                    reason: why.to_string(),
                }),
        );
        suites.not_run.extend(self.session.left_out(&proven.suites));
        suites.not_run = suites
            .not_run
            .drain(..)
            .unique_by(|left_out| left_out.suite.clone())
            .collect();
        let all = self.lab.known(variant, &self.session.fleet.suites);
        let has_run = |suite: &&RelPath| all.get(*suite).is_some_and(|result| result.has_verdict());
        suites.ran_patched = proven.suites.iter().filter(has_run).cloned().collect();
        let unaffected = known
            .keys()
            .filter(|suite| proven.suites.binary_search(suite).is_err())
            .filter(has_run)
            .cloned();
        (suites.on_trust, suites.ran_unpatched) =
            unaffected.partition(|suite| self.imported.binary_search(suite).is_ok());
        Ok(outcome)
    }
}

impl Mender<'_> {
    fn into_plan(mut self) -> Plan {
        self.credit_side_effects();
        let code = self.variant.code();
        let mut unrepaired = Vec::new();
        for cause in self.causes() {
            if let Some(failure) = cause
                .failures
                .iter()
                .find(|failure| self.flaky.contains(&failure.test))
            {
                let failures = cause
                    .failures
                    .iter()
                    .filter(|failure| self.flaky.contains(&failure.test))
                    .cloned()
                    .collect();
                unrepaired.push(Account::new(
                    code,
                    &Cause {
                        failures,
                        ..cause.clone()
                    },
                    triage::flaky(&failure.test),
                    Ending::NoPatch,
                ));
            }
            if let Some(cause) = cause.without(&self.flaky) {
                let closure = &self.closed[&self.signature(&cause)];
                let ending = if closure.explanation.is_patchable {
                    Ending::Unrepaired
                } else {
                    Ending::NoPatch
                };
                unrepaired.push(Account {
                    note: closure.note.clone(),
                    ..Account::new(code, &cause, closure.explanation.clone(), ending)
                });
            }
        }
        let model = match &self.connection {
            Some(Connection::Ready(model)) => Some(ModelUse {
                name: model.name(),
                usage: model.usage(),
            }),
            _ => None,
        };
        Plan {
            repairs: self.repairs,
            waiting: BTreeMap::new(),
            unrepaired,
            flaky: self.flaky,
            model,
            is_final: !self.provider_failed,
        }
    }

    /// Gives each cause that went away without a search of its own to the repair that is likeliest to have done it.
    fn credit_side_effects(&mut self) {
        let code = self.lab.original().code();
        let patched = self.lab.known(&self.variant, &self.session.selected);
        let causes = self.repairs.iter().flat_map(|repair| &repair.causes);
        let credited: BTreeSet<TestId> = causes
            .flat_map(|cause| &cause.tests)
            .chain(&self.flaky)
            .cloned()
            .collect();
        let is_gone = |test: &TestId| {
            let result = patched
                .get(&test.suite)
                .filter(|result| result.ran_its_tests());
            result.is_some_and(|result| result.failures().all(|failure| failure.name != test.name))
        };
        let touched = self
            .repairs
            .iter()
            .map(|repair| Footprint::of_patch(&repair.patch()))
            .collect_vec();
        for mut cause in self.causes_on(self.lab.original()) {
            cause
                .failures
                .retain(|failure| !credited.contains(&failure.test) && is_gone(&failure.test));
            if cause.failures.is_empty() {
                continue;
            }
            let uses = Footprint::of_causes(code, std::slice::from_ref(&cause));
            let account = Account::new(
                code,
                &cause,
                explain(self.session.situation(code, &cause)),
                Ending::Repaired,
            );
            let likeliest = touched
                .iter()
                .position(|parts| parts.meets(&uses))
                .unwrap_or_default();
            self.repairs
                .get_mut(likeliest)
                .into_iter()
                .for_each(|repair| repair.causes.push(account.clone()));
        }
    }
}
