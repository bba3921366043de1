//! Finding the part of the user's change that breaks a test.
//!
//! The change is split into [`parts`], which [`needs`] links and [`rank`] orders for each cause. An [`inquiry`] then has
//! the lab undo the sets of them that [`search`] asks for. Only a set that was seen to pass is an answer.

mod compile;
mod generated;
mod inquiry;
mod naming;
mod needs;
mod parts;
mod rank;
mod search;
mod split;
#[cfg(test)]
mod tests;
mod verdict;
mod version;

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use itertools::Itertools;

use self::{
    inquiry::{Finding, Inquiry},
    parts::{Parts, Set},
};
use crate::{
    diagnose::{Blame, Cause, Culprit, Symptom},
    lab::Lab,
    patch::Patch,
    path::RelPath,
    project::{Base, Codebase, History, config::CommandLine, is_lock_file},
    semantic::{Gestures, Semantics, Walk},
    syntax::Language,
};

/// One answer for each of `causes`, which are those of the project as it is.
pub async fn find(lab: &Lab, history: &History, causes: &[Cause]) -> Result<Vec<Blame>> {
    let mut blames =
        vec![
            Blame::Unknown("You have changed nothing that could explain it.".to_owned());
            causes.len()
        ];
    let mut open = (0..causes.len()).collect_vec();
    for (index, base) in history.bases.iter().enumerate() {
        if open.is_empty() {
            break;
        }
        let asked = open.iter().map(|cause| &causes[*cause]).collect_vec();
        for (cause, blame) in open.iter().zip(at_base(lab, base, index, &asked).await?) {
            // What was seen at a nearer base is worth more than a doubt about this one.
            if index == 0 || !matches!(blame, Blame::Unknown(_)) {
                blames[*cause] = blame;
            }
        }
        open.retain(|cause| matches!(blames[*cause], Blame::FailedBefore { .. }));
    }
    Ok(blames)
}

/// The culprits that need no run to be sure of, in the change since the nearest base.
pub fn evident(code: &Codebase, history: &History, cause: &Cause) -> Vec<Culprit> {
    let Some(base) = history.bases.first() else {
        return Vec::new();
    };
    let old = code.with(&base.change.reversed());
    if !old.exists(cause.suite()) {
        return Vec::new();
    }
    let files = imported_by([&old, code], cause.suites());
    let matters = |path: &&RelPath| files.contains(*path) || !code.is_code(path);
    let changed = base.change.paths().filter(matters).collect_vec();
    let parts = Parts::of([&old, code], &changed, &base.unread, &files);
    let imported = parts.such_that(|part| !parts.is_data(part));

    let thrown_at = match cause.symptom {
        Symptom::CompileError => cause
            .compile_errors()
            .flat_map(|error| &error.location)
            .collect_vec(),
        Symptom::Exception | Symptom::WidgetException => Vec::from_iter(
            cause
                .exception()
                .frames
                .iter()
                .find_map(|frame| frame.location.as_ref())
                .filter(|at| !code.is_test_code(&at.path)),
        ),
        _ => Vec::new(),
    };
    let mut found = compile::subjects(&parts, &imported, cause).certain;
    if found.is_empty() {
        found = parts.such_that(|part| thrown_at.iter().any(|at| part.has_line(&at.path, at.line)));
    }
    if found.is_empty() {
        found.extend(
            within_reach(&parts, &imported, cause)
                .into_iter()
                .exactly_one()
                .ok(),
        );
    }
    naming::culprits(&parts, &found, cause)
}

/// The parts that the failing tests could run or read, apart from imports and new declarations, which another part has to use.
fn within_reach(parts: &Parts<'_>, imported: &Set, cause: &Cause) -> Set {
    let (model, starts) = (Semantics::new(parts.now), rank::starts_of(parts, cause));
    let likely = rank::depths(parts, &model, &starts, imported);
    let mut possible = Walk::possible(&model, Gestures::Any);
    starts.iter().for_each(|node| possible.run(*node));
    let possible = possible
        .declarations()
        .into_iter()
        .map(|found| found.declaration)
        .collect_vec();
    let is_followed = Language::is_dart(cause.suite()) && cause.symptom != Symptom::CompileError;
    let may_matter = |(index, part): &(usize, &parts::Part<'_>)| match part.holder {
        _ if parts.is_data(part) => !crate::lab::is_note(parts.now, part.path),
        _ if !is_followed => true,
        _ if part.is_directive() || part.only_declares() => false,
        Some(holder) => likely.contains_key(index) || possible.contains(&holder),
        None => true,
    };
    let reached = parts
        .iter()
        .filter(may_matter)
        .map(|(index, _)| index)
        .collect::<Set>();
    // That a test could read a file is no sign that it does.
    if reached.is_subset(imported) {
        reached
    } else {
        Set::new()
    }
}

async fn at_base(lab: &Lab, base: &Base, index: usize, causes: &[&Cause]) -> Result<Vec<Blame>> {
    let code = lab.original().code();
    let unlocked = base
        .change
        .changes()
        .filter(|(path, _)| !is_lock_file(path));
    let mut change: Patch = unlocked
        .map(|(path, change)| (path.clone(), change.clone()))
        .collect();
    let suites = causes.iter().flat_map(|cause| cause.suites()).collect_vec();
    let imported = imported_by([code], suites.iter().copied());
    let outputs = imported
        .iter()
        .filter(|path| change.change(path).is_none() && generated::is_output(code, path));
    let (translations, mut ignored): (BTreeSet<_>, BTreeSet<_>) = base
        .lacking(outputs.cloned().collect())?
        .into_iter()
        .partition(|path| generated::is_translation(code, path));

    let has_new_words = change.paths().any(|path| path.extension() == Some("arb"));
    if has_new_words
        && !translations.is_empty()
        && let Some(command) = suites
            .iter()
            .find_map(|suite| lab.flutter_command(suite, "gen-l10n"))
    {
        change = with_outputs(lab, change, &translations, &command).await?;
    }
    if has_new_words
        && !translations
            .iter()
            .any(|path| change.change(path).is_some())
    {
        ignored.extend(translations);
    }
    let hides_words = has_new_words
        && imported
            .iter()
            .filter_map(|path| code.text(path))
            .any(|text| text.contains("package:flutter_gen/"));
    let has_new_input = change.paths().any(|path| code.feeds_generator(path));
    let is_stale = |finding: &Finding, ignored: &BTreeSet<RelPath>| match finding {
        Finding::FailsAtBase { is_unloaded } => {
            hides_words || !ignored.is_empty() && (*is_unloaded || has_new_input)
        }
        Finding::Settled(_) => false,
    };

    let mut findings = inquire(lab, base, index, &change, causes).await?;
    // The user's generator is slow, so it runs only once the base has failed without it.
    if let Some(command) = lab.generate_command()
        && findings.iter().any(|finding| is_stale(finding, &ignored))
    {
        let whole = with_outputs(lab, change.clone(), &ignored, command).await?;
        if whole != change {
            findings = inquire(lab, base, index, &whole, causes).await?;
            ignored.clear();
        }
    }
    let name = &base.name;
    let blame = |finding: Finding| match finding {
        Finding::Settled(blame) => blame,
        _ if base.changes_dependencies() => Blame::Unknown(format!(
            "It also fails with the files of {name}, but your change to the dependencies cannot be undone for a run, and may be the cause."
        )),
        _ if is_stale(&finding, &ignored) => Blame::Unknown(format!(
            "It also fails with the files of {name}, but git does not hold the generated code of that time, so your change may be the cause."
        )),
        Finding::FailsAtBase { .. } => Blame::FailedBefore { base: index },
    };
    Ok(findings.into_iter().map(blame).collect())
}

/// `change` together with what it did to `outputs`, which git ignores and `command` writes.
async fn with_outputs(
    lab: &Lab,
    change: Patch,
    outputs: &BTreeSet<RelPath>,
    command: &CommandLine,
) -> Result<Patch> {
    let base = lab.original().with_users_own(&change.reversed());
    let base = base.context("the change does not lead to the files on disk")?;
    Ok(generated::change_of(lab, &base, outputs, command)
        .await
        .then(&change))
}

async fn inquire(
    lab: &Lab,
    base: &Base,
    index: usize,
    change: &Patch,
    causes: &[&Cause],
) -> Result<Vec<Finding>> {
    let (now, undoing) = (lab.original().code(), change.reversed());
    let versions = [&now.with(&undoing), now];
    let imported = imported_by(versions, causes.iter().flat_map(|cause| cause.suites()));
    let parts = Parts::of(
        versions,
        &change.paths().collect_vec(),
        &base.unread,
        &imported,
    );
    Inquiry::new(lab, base, &undoing, &parts)
        .conduct(causes, index)
        .await
}

/// The files that `suites` import in any of `versions`.
fn imported_by<'a>(
    versions: impl IntoIterator<Item = &'a Codebase>,
    suites: impl IntoIterator<Item = &'a RelPath>,
) -> BTreeSet<RelPath> {
    let suites = suites.into_iter().unique().collect_vec();
    let files = |code: &Codebase| {
        code.closure(suites.iter().flat_map(|suite| code.entry_points(suite)))
            .files
    };
    versions.into_iter().flat_map(files).collect()
}
