//! A test may follow a rename, if the project's history or notes show that there was one.

use std::sync::Arc;

use super::proof::Proof;
use crate::{
    guard::prelude::*, patch::Patch, path::RelPath, project::Codebase, semantic::new_names,
};

pub fn is_renamed(proof: &Proof<'_>, old: Node<'_>, new: Node<'_>) -> bool {
    let (from, to, diff) = (old.text(), new.text(), proof.diff);
    let are_two_names = old.is(Kind::Identifier) && new.is(Kind::Identifier) && from != to;
    if !are_two_names || Role::TestName.has(from) && old.is_bare_name() {
        return false;
    }
    // Flutter renamed its theme classes.
    let is_theme = from.ends_with("Theme") && to.strip_suffix("Data") == Some(from);
    let is_in_app = |path: &_| diff.app_files().any(|file| file.path == path);
    let is_in_history = |patch| renames(patch, |path| !diff.before.is_test_code(path), from, to);
    let is_shown = || {
        diff.history.patches().any(is_in_history)
            || renames(diff.patch, is_in_app, from, to)
            || is_announced(diff.before, from, to)
    };
    is_theme || diff.renames.get((from.to_owned(), to.to_owned()), is_shown)
}

/// Whether `patch` makes the rename in the files that `is_app` selects.
fn renames(patch: &Patch, is_app: impl Fn(&RelPath) -> bool, from: &str, to: &str) -> bool {
    // The text only rules files out, so that most are never parsed.
    let holds =
        |text: &Option<Arc<str>>, name| text.as_ref().is_some_and(|text| text.contains(name));
    let changes = patch
        .changes()
        .filter(|(path, change)| {
            (holds(&change.before, from) || holds(&change.after, to)) && is_app(path)
        })
        .map(|(path, change)| (path.clone(), change.clone()));
    new_names(&changes.collect(), from)
        .iter()
        .any(|name| name == to)
}

/// Notes count only as they were before the patch, and only if the old name is really gone.
fn is_announced(code: &Codebase, from: &str, to: &str) -> bool {
    let stays = |old: &Declaration<'_>| {
        old.owner().is_none_or(|owner| owner.member(to).is_some()) && !code.is_test_code(old.path())
    };
    code.tells_of_rename(&code.release_notes(), from, to)
        && !code.declarations_named(from).iter().any(stays)
}
