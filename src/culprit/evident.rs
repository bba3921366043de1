//! Culprits that the text alone shows.

use itertools::Itertools;

use super::{
    compile, imported_by, naming,
    parts::{Part, Parts, Set},
    rank,
};
use crate::{
    diagnose::{Cause, Culprit, Symptom},
    lab::is_note,
    path::RelPath,
    project::{Codebase, History},
    semantic::{Gestures, Semantics, Walk},
    syntax::Language,
};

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
    let may_matter = |(index, part): &(usize, &Part<'_>)| match part.holder {
        _ if parts.is_data(part) => !is_note(parts.now, part.path),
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
