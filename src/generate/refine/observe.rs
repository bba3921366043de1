//! Running the probes, and giving those that fail to the repair rules.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use anyhow::Result;
use itertools::Itertools;

use super::{
    drafts::{Drafts, MAX_ROUNDS, variant},
    endless, vet,
};
use crate::{
    diagnose::{self, Symptom},
    event::Reason,
    generate::{account::SkipKind, record::Recordings},
    lab::Experiment,
    patch::Origin,
    path::RelPath,
    repair::{self, Candidate},
    runner::{
        SuiteEnding::{CutShort, Exited, Hung},
        SuiteResult,
    },
};

/// One failure can hide the next.
const MAX_REPAIR_ROUNDS: usize = 2;

/// By the index of the suite.
type Runs = BTreeMap<usize, (Rc<SuiteResult>, Recordings)>;

/// What the probes that pass have seen, by the index of their suite.
pub async fn recordings(drafts: &mut Drafts<'_>) -> Result<Vec<(usize, Recordings)>> {
    let mut runs = run(drafts, drafts.standing(), Reason::ObserveCode).await?;
    for _ in 0..MAX_ROUNDS {
        // One probe that hangs or ends the process takes others with it, and a first compilation can be slow.
        let mut again = Vec::new();
        for (&index, (result, _)) in &runs {
            if matches!(result.ending, Hung | Exited | CutShort) {
                let dropped = drafts.drop_failures(index, result);
                again.extend((dropped > 0 || result.ending != Exited).then_some(index));
            }
        }
        runs.extend(run(drafts, again, Reason::ObserveRest).await?);
    }
    mend(drafts, &mut runs).await?;
    let mut observed = Vec::new();
    for (index, (result, mut seen)) in runs {
        if !result.ran_its_tests() {
            drafts.drop_failed_suite(index, &result);
            continue;
        }
        drafts.drop_failures(index, &result);
        let suite = &drafts.suites[index];
        for place in result.failures().flat_map(|one| suite.place_of(&one.name)) {
            seen.remove(&place);
        }
        for ((series, _), recording) in &seen {
            let Some(thrown) = &recording.thrown else {
                continue;
            };
            let crash =
                format!("it throws {thrown} on the inputs and fakes that testmend can make");
            let loss = drafts.losses.entry(suite.series[*series].subject);
            loss.or_insert(SkipKind::Fails.because(crash));
        }
        observed.push((index, seen));
    }
    Ok(observed)
}

/// A probe that does not end takes its process with it, so its suite runs again without it.
async fn run(drafts: &mut Drafts<'_>, mut indexes: Vec<usize>, mut reason: Reason) -> Result<Runs> {
    let (lab, mut runs) = (&drafts.workspace.lab, Runs::new());
    loop {
        indexes.retain(|index| drafts.standing().contains(index));
        if indexes.is_empty() {
            return Ok(runs);
        }
        let probes = drafts.connected().patch().then(&drafts.recorder.library);
        let (tree, paths) = (lab.original().instrumented(&probes), drafts.paths(&indexes));
        let experiment = Experiment::afresh(&tree, &paths, &[], reason);
        let mut results = lab.run(experiment).await?.results;
        for index in std::mem::take(&mut indexes) {
            let (suite, seen) = (&drafts.suites[index], drafts.recorder.take(index));
            let seen = seen
                .into_iter()
                .filter_map(|one| Some((suite.place_of(&one.probe)?, one)));
            let result = results.remove(&suite.path).unwrap_or_default();
            runs.insert(index, (result, seen.collect()));
            if drop_endless(drafts, index) > 0 {
                indexes.push(index);
            }
        }
        reason = Reason::ObserveWithoutEndlessInput;
    }
}

fn drop_endless(drafts: &mut Drafts<'_>, index: usize) -> usize {
    let (suite, names) = (&drafts.suites[index], drafts.recorder.endless(index));
    let places = names.iter().filter_map(|name| suite.place_of(name));
    let mut doomed = BTreeSet::new();
    for (series, endless) in places.into_grouping_map().collect() {
        let cases = suite.series[series].cases.iter();
        let choices = cases.map(|case| &case.choice[..]).collect_vec();
        let cases = endless::cases_to_drop(&choices, &endless);
        doomed.extend(cases.into_iter().map(|case| (series, case)));
    }
    if doomed.is_empty() {
        return 0;
    }
    let reason = "it does not end, or takes ever more memory, on the inputs that testmend tried";
    drafts.drop_tests(index, |suite, name, _| {
        let is_doomed = doomed.contains(&suite.place_of(name)?);
        is_doomed.then(|| SkipKind::Fails.because(reason))
    })
}

/// Keeps the rules' changes only if more probes pass with them.
async fn mend(drafts: &mut Drafts<'_>, runs: &mut Runs) -> Result<()> {
    let (unmended, mut trial, mut rules) = (drafts.files.clone(), runs.clone(), Vec::new());
    for _ in 0..MAX_REPAIR_ROUNDS {
        let before = drafts.files.texts.clone();
        rules.extend(apply_rules(drafts, &trial));
        let is_changed = |path| before.get(path) != drafts.files.texts.get(path);
        let mut changed = trial.keys().copied().collect_vec();
        changed
            .retain(|index| is_changed(&drafts.harness) || is_changed(&drafts.suites[*index].path));
        if changed.is_empty() {
            break;
        }
        vet::drop_unsafe(drafts);
        trial.extend(run(drafts, changed, Reason::MendDrafts).await?);
    }
    let passing = |result: &SuiteResult| {
        result
            .tests
            .iter()
            .filter(|test| !test.is_failure())
            .count()
    };
    let gain = |index: &usize| passing(&trial[index].0).cmp(&passing(&runs[index].0));
    let (better, others): (Vec<usize>, Vec<usize>) =
        runs.keys().partition(|index| gain(index).is_gt());
    let is_shared = unmended.texts.get(&drafts.harness) != drafts.files.texts.get(&drafts.harness);
    if better.is_empty() || is_shared && others.iter().any(|index| gain(index).is_lt()) {
        drafts.files = unmended;
        return Ok(());
    }
    let (mut restored, others) = (unmended.texts, drafts.paths(&others));
    restored.retain(|path, _| others.contains(path));
    drafts.files.texts.extend(restored);
    for index in better {
        runs.extend(trial.remove_entry(&index));
        let suite = &mut drafts.suites[index];
        let own = rules.iter().filter(|(path, _)| *path == suite.path);
        suite.repairs = own.map(|(_, rule)| rule.to_string()).unique().collect();
    }
    Ok(())
}

/// Applies each cause's first proposal that the guard accepts and that touches only generated files.
fn apply_rules(drafts: &mut Drafts<'_>, runs: &Runs) -> Vec<(RelPath, &'static str)> {
    let (workspace, code, files) = (drafts.workspace, drafts.files.code(), &mut drafts.files);
    let results = runs
        .iter()
        .map(|(index, run)| (&drafts.suites[*index].path, &*run.0));
    let (mut causes, mut applied) = (diagnose::causes(&code, results), Vec::new());
    causes.retain(|cause| cause.symptom != Symptom::CompileError);
    for cause in causes {
        let mended = |Candidate { rule, proposal }| {
            let (patch, origin) = (&proposal.patch, &Origin::Rule(rule.to_owned()));
            let is_own = patch.paths().all(|path| files.texts.contains_key(path));
            is_own.then(|| workspace.lab.clear(&code, patch, origin).ok())??;
            let mut mended = files.clone();
            mended.absorb(&files.code().rebase(patch).ok()?);
            variant(&workspace.lab, &mended.patch()).ok()?;
            Some((mended, rule))
        };
        let candidates = repair::candidates(workspace.situation(&code, &cause));
        if let Some((mended, rule)) = candidates.into_iter().find_map(mended) {
            *files = mended;
            applied.extend(cause.suites().into_iter().map(|path| (path.clone(), rule)));
        }
    }
    applied
}
