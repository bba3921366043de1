//! Telling when a repair works against the user's own change, in whatever words.
//!
//! The guard sees only text. Here it is known that the tests passed before the change, so any edit of the app that
//! makes them pass again restores what the change did away with.

use super::state::{Position, Search};
use crate::{
    diagnose::Cause,
    guard::Finding,
    patch::{Hunk, Origin, Patch},
    path::RelPath,
    project::Codebase,
};

pub fn against_change(
    search: &Search,
    at: &Position,
    origin: &Origin,
    patch: &Patch,
) -> Option<Finding> {
    let (code, breakage) = (at.variant.code(), search.breakage.as_ref()?);
    let culprit = breakage
        .culprits
        .iter()
        .find(|culprit| !code.is_test_code(&culprit.path))?;
    let after = code.with(patch);
    let in_app = patch
        .changes()
        .filter(|(path, _)| !after.is_test_code(path));
    let mut edited =
        in_app.flat_map(|(path, change)| change.hunks().into_iter().map(move |hunk| (path, hunk)));
    // A change that does not compile is unfinished, and mending its errors carries it on.
    let is_unfinished = at
        .causes
        .iter()
        .any(|cause| cause.breaks_build_of_app(code));
    let (path, hunk) = match origin {
        Origin::Model(_) if is_unfinished => {
            edited.find(|(path, hunk)| is_away_from_errors(code, &at.causes, path, hunk))?
        }
        Origin::Model(_) => edited.next()?,
        // A rule adds what is known to be lacking, such as a `dispose`, and so counts only on the user's own lines.
        Origin::Rule(_) if !is_unfinished && after.rebase(&breakage.without).is_err() => {
            edited.next()?
        }
        _ => return None,
    };
    let what = format!(
        "the tests passed before your change to {}, and this works against it",
        culprit.path
    );
    Some(Finding::undo(path.clone(), hunk.after.start + 1, &what))
}

/// Whether `hunk` lies in a declaration that compiles.
fn is_away_from_errors(code: &Codebase, causes: &[Cause], path: &RelPath, hunk: &Hunk) -> bool {
    let errors = || {
        causes
            .iter()
            .flat_map(Cause::compile_errors)
            .flat_map(|error| &error.location)
            .filter(|at| at.path == *path)
    };
    let mut declarations = code
        .source(path)
        .into_iter()
        .flat_map(|file| file.top_level());
    declarations.any(|declaration| {
        let lines = declaration.node().line()..=declaration.node().last_line();
        let is_inside =
            lines.contains(&hunk.before.end) && lines.contains(&(hunk.before.start + 1));
        is_inside && !errors().any(|at| lines.contains(&at.line))
    })
}
