//! Which repairs `--apply` leaves to a person, and why.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use itertools::Itertools;

use super::{Plan, Planner};
use crate::{
    guard::{Finding, Verdict},
    mend::Repair,
    patch::Patch,
    path::RelPath,
    runner::Unrunnable,
};

impl Planner<'_> {
    /// The guard's findings on `repair`, and the gaps in its proof.
    pub(super) fn reservations(&self, repair: &Repair) -> Vec<Finding> {
        let unready = self
            .unrunnable(&repair.patch())
            .into_iter()
            .filter_map(|(suite, why)| match why {
                Unrunnable::Excluded => None,
                Unrunnable::NotReady(problem) => {
                    let reason = format!(
                        "the patch can affect this suite, which cannot run: {problem}. \
                     To do without that package's suites, list them under `exclude`"
                    );
                    Some(unproven(suite.clone(), reason))
                }
            });
        let unpatched = self
            .lab
            .known(self.lab.original(), &self.session.fleet.suites);
        let blind = unpatched.into_iter().find(|(_, result)| result.is_only_an_exit_code()).map(|(path, _)| {
            let reason = "the test command gives only an exit code, so testmend cannot prove that no test vanished; use \
                          a runner that it knows, or a `customTestCommand` that prints Dart's JSON events or writes JUnit XML";
            unproven(path, reason.to_owned())
        });
        let unpatched = self.lab.known(self.lab.original(), &self.session.selected);
        let unbuilt = self.session.fleet.extra_builds(&repair.patch()).into_iter().filter_map(|(dependent, build)| {
            let is_failing =
                unpatched.iter().any(|(suite, result)| suite.is_under(&dependent.parent()) && !result.is_green());
            let reason =
                format!("this package's tests see the patch only after {build}, which your test command does not do");
            is_failing.then(|| unproven(dependent, reason))
        });
        repair
            .findings()
            .cloned()
            .chain(blind)
            .chain(unbuilt)
            .chain(unready.unique_by(|finding| finding.reason.clone()))
            .collect()
    }

    /// The suites that `patch` can affect and that cannot run.
    pub(super) fn unrunnable(&self, patch: &Patch) -> Vec<(&RelPath, &Unrunnable)> {
        let all = &self.session.fleet.unrunnable;
        let (suites, patched) = (
            all.keys().cloned().collect_vec(),
            patch.paths().cloned().collect_vec(),
        );
        let code = self.session.code.with(patch);
        let affected: BTreeSet<&RelPath> = patched
            .iter()
            .flat_map(|path| {
                self.session
                    .impact()
                    .affected(&code, &patched, path, &suites)
            })
            .collect();
        all.iter()
            .filter(|(suite, _)| affected.contains(suite))
            .collect()
    }

    /// Rehearses `--apply`, to find the repairs that must wait for a person because of the others.
    pub(super) async fn waiting(&self, plan: &Plan) -> Result<BTreeMap<usize, Finding>> {
        let mut accepted = plan
            .repairs
            .iter()
            .map(|repair| self.reservations(repair).is_empty())
            .collect_vec();
        let mut waiting = BTreeMap::new();
        while accepted.contains(&true) {
            let (variant, included) = self.assemble(plan, &accepted).await?;
            if let Some(finding) = self.lab.findings(&variant).into_iter().next() {
                let chosen = plan
                    .repairs
                    .iter()
                    .enumerate()
                    .filter(|(index, _)| included[*index]);
                let latest =
                    chosen.max_by_key(|(_, repair)| repair.patch().change(&finding.path).is_some());
                let (index, _) =
                    latest.context("the guard objects to a patch that holds no repair")?;
                accepted[index] = false;
                waiting.insert(
                    index,
                    Finding {
                        verdict: Verdict::Review,
                        ..finding
                    },
                );
                continue;
            }
            let harms = self.lab.prove(&variant, &plan.flaky).await?.err();
            let broken = harms.map(|harms| harms.iter().map(|harm| &harm.suite).join(", "));
            for index in accepted.iter().positions(|is_accepted| *is_accepted) {
                let reason = match &broken {
                    _ if !included[index] => {
                        "it works only together with a repair that needs review".to_owned()
                    }
                    Some(suites) => {
                        format!("without the repairs that need review, the rest break {suites}")
                    }
                    None => continue,
                };
                waiting.extend(
                    unproven_repair(&plan.repairs[index], reason).map(|finding| (index, finding)),
                );
            }
            break;
        }
        Ok(waiting)
    }
}

pub(super) fn unproven_repair(repair: &Repair, reason: String) -> Option<Finding> {
    Some(unproven(repair.patch().paths().next()?.clone(), reason))
}

fn unproven(path: RelPath, reason: String) -> Finding {
    Finding {
        check: "unproven".to_owned(),
        verdict: Verdict::Review,
        path,
        line: 1,
        reason,
    }
}
