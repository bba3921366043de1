//! Running the probes, and giving those that fail to the repair rules.

mod endless;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use itertools::Itertools;

use super::{MAX_ROUNDS, Workshop, reason, variant};
use crate::{
    diagnose::{self, Symptom},
    event::Reason,
    generate::{account::SkipKind, draft::Suite, record::Observations},
    lab::Experiment,
    patch::Origin,
    repair,
    runner::{SuiteEnding, SuiteResult},
};

/// One failure can hide the next.
const MAX_REPAIR_ROUNDS: usize = 2;

/// By the index of the suite.
type Runs = BTreeMap<usize, (SuiteResult, Observations)>;

impl Workshop<'_> {
    /// What the probes that pass have seen, by the index of their suite.
    pub(super) async fn observe(&mut self) -> Result<Vec<(usize, Observations)>> {
        let mut runs = self.run(&self.standing(), Reason::ObserveCode).await?;
        for _ in 0..MAX_ROUNDS {
            // One probe that hangs or ends the process takes others with it, and a first compilation can be slow.
            let cut_off = runs.iter().filter(|(_, (it, _))| {
                matches!(
                    it.ending,
                    SuiteEnding::Hung | SuiteEnding::Exited | SuiteEnding::CutShort
                )
            });
            let cut_off = cut_off
                .map(|(index, (result, _))| (*index, result.clone()))
                .collect_vec();
            let again = cut_off.into_iter().filter(|(index, result)| {
                self.drop_failures(*index, result) > 0 || result.ending != SuiteEnding::Exited
            });
            let again = again.map(|(index, _)| index).collect_vec();
            runs.extend(self.run(&again, Reason::ObserveRest).await?);
        }
        self.mend(&mut runs).await?;
        let mut observed = Vec::new();
        for (index, (result, mut seen)) in runs {
            if !result.ran_its_tests() {
                self.drop_suite(index, &reason(&result));
                continue;
            }
            self.drop_failures(index, &result);
            let failed = result
                .failures()
                .filter_map(|it| self.suites[index].place_of(&it.name))
                .collect_vec();
            seen.retain(|place, _| !failed.contains(place));
            for ((series, _), thrown) in seen
                .iter()
                .filter_map(|(place, it)| Some((place, it.thrown.as_ref()?)))
            {
                let crash = || {
                    SkipKind::Fails.because(format!(
                        "it throws {thrown} on the inputs and fakes that testmend can make"
                    ))
                };
                self.losses
                    .entry(self.suites[index].series[*series].subject)
                    .or_insert_with(crash);
            }
            observed.push((index, seen));
        }
        Ok(observed)
    }

    /// A probe that does not end takes its process with it, so its suite runs again without it.
    async fn run(&mut self, indexes: &[usize], purpose: Reason) -> Result<Runs> {
        let (mut runs, mut again) = (self.run_once(indexes, purpose).await?, indexes.to_vec());
        while !again.is_empty() {
            for index in std::mem::take(&mut again) {
                if self.drop_endless(index) > 0 {
                    again.push(index);
                }
            }
            runs.extend(
                self.run_once(&again, Reason::ObserveWithoutEndlessInput)
                    .await?,
            );
        }
        Ok(runs)
    }

    fn drop_endless(&mut self, index: usize) -> usize {
        let suite = &self.suites[index];
        let mut doomed = BTreeSet::new();
        for (series, cases) in self
            .probe
            .endless(index, suite)
            .into_iter()
            .into_group_map()
        {
            let choices = suite.series[series]
                .cases
                .iter()
                .map(|case| &case.choice[..])
                .collect_vec();
            let cases = endless::cases_to_drop(&choices, &cases.into_iter().collect());
            doomed.extend(cases.into_iter().map(|case| Suite::name_of(series, case)));
        }
        if doomed.is_empty() {
            return 0;
        }
        let skip = SkipKind::Fails.because(
            "it does not end, or takes ever more memory, on the inputs that testmend tried",
        );
        self.drop_tests(index, |name, _| {
            doomed
                .iter()
                .any(|probe| name.ends_with(probe))
                .then(|| skip.clone())
        })
    }

    async fn run_once(&self, indexes: &[usize], purpose: Reason) -> Result<Runs> {
        let indexes = indexes
            .iter()
            .copied()
            .filter(|index| self.standing().contains(index))
            .collect_vec();
        if indexes.is_empty() {
            return Ok(Runs::new());
        }
        let paths = indexes
            .iter()
            .map(|index| self.suites[*index].path.clone())
            .collect_vec();
        let (lab, probes) = (
            &self.workspace.lab,
            self.probe.instrumented(&self.files, &self.suites).patch(),
        );
        let mut results = lab
            .run(Experiment::afresh(
                &*variant(lab, &probes)?,
                &paths,
                &[],
                purpose,
            ))
            .await?
            .results;
        let run = |index: usize| {
            let suite = &self.suites[index];
            (
                index,
                (
                    std::rc::Rc::unwrap_or_clone(results.remove(&suite.path).unwrap_or_default()),
                    self.probe.take(index, suite),
                ),
            )
        };
        Ok(indexes.into_iter().map(run).collect())
    }

    /// Keeps the rules' changes only if more probes pass with them.
    async fn mend(&mut self, runs: &mut Runs) -> Result<()> {
        let (unmended, mut trial, mut rules) = (self.files.clone(), runs.clone(), Vec::new());
        for _ in 0..MAX_REPAIR_ROUNDS {
            let before = self.files.clone();
            rules.extend(self.apply_rules(&trial));
            let is_changed = |path| before.texts.get(path) != self.files.texts.get(path);
            let changed = trial
                .keys()
                .copied()
                .filter(|it| is_changed(&self.harness) || is_changed(&self.suites[*it].path))
                .collect_vec();
            if changed.is_empty() {
                break;
            }
            self.vet();
            trial.extend(self.run(&changed, Reason::MendDrafts).await?);
        }
        let passing = |runs: &Runs, index: usize| {
            runs[&index]
                .0
                .tests
                .iter()
                .filter(|it| !it.is_failure())
                .count()
        };
        let indexes = runs.keys().copied().collect_vec();
        let is_better = |index: &usize| passing(&trial, *index) > passing(runs, *index);
        let (better, others): (Vec<_>, Vec<_>) = indexes.into_iter().partition(is_better);
        let shares_a_change =
            unmended.texts.get(&self.harness) != self.files.texts.get(&self.harness);
        if better.is_empty()
            || shares_a_change
                && others
                    .iter()
                    .any(|it| passing(&trial, *it) < passing(runs, *it))
        {
            self.files = unmended;
            return Ok(());
        }
        for path in others.iter().map(|index| &self.suites[*index].path) {
            self.files.texts.extend(
                unmended
                    .texts
                    .get(path)
                    .map(|text| (path.clone(), text.clone())),
            );
        }
        for index in better {
            runs.extend(trial.remove_entry(&index));
            let suite = &mut self.suites[index];
            suite.repairs = rules
                .iter()
                .filter(|(path, _)| *path == suite.path)
                .map(|(_, rule)| (*rule).to_owned())
                .unique()
                .collect();
        }
        Ok(())
    }

    /// Applies each cause's first proposal that the guard accepts and that touches only generated files.
    fn apply_rules(&mut self, runs: &Runs) -> Vec<(crate::path::RelPath, &'static str)> {
        let (workspace, code) = (self.workspace, self.files.code());
        let results = runs
            .iter()
            .map(|(index, (result, _))| (&self.suites[*index].path, result));
        let mut applied = Vec::new();
        for cause in diagnose::causes(&code, results)
            .into_iter()
            .filter(|it| it.symptom != Symptom::CompileError)
        {
            let mended = repair::candidates(workspace.situation(&code, &cause))
                .into_iter()
                .find_map(|candidate| {
                    let (patch, origin) = (
                        &candidate.proposal.patch,
                        &Origin::Rule(candidate.rule.to_owned()),
                    );
                    patch
                        .paths()
                        .all(|path| self.files.texts.contains_key(path))
                        .then_some(())?;
                    workspace.lab.clear(&code, patch, origin).ok()?;
                    let mut files = self.files.clone();
                    files.absorb(&files.code().rebase(patch).ok()?);
                    variant(&workspace.lab, &files.patch())
                        .ok()
                        .map(|_| (files, candidate.rule))
                });
            if let Some((files, rule)) = mended {
                self.files = files;
                applied.extend(
                    cause
                        .suites()
                        .into_iter()
                        .map(|suite| (suite.clone(), rule)),
                );
            }
        }
        applied
    }
}
