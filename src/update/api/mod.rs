//! Making test code follow a change of the API.
//!
//! The work is done in passes, each on the text that the one before has left. Every pass leaves alone what already
//! follows the change, so the whole can be run again after another step.

mod arguments;
mod awaiting;
mod constants;
mod conversion;
mod editor;
mod example;
mod follower;
mod imports;
mod moves;
mod overrides;
mod resolver;
mod result;
#[cfg(test)]
mod tests;
mod titles;
mod usage;

use std::collections::BTreeSet;

use itertools::Itertools;

use self::{follower::Follower, moves::Moves};
use super::Outdated;
use crate::{
    patch::Patch,
    path::RelPath,
    project::Codebase,
    repair::{Proposal, compile::described},
    syntax::{Language, Source},
};

/// How far a change is passed on from helper to helper, or from constant to constant.
const MAX_ROUNDS: usize = 6;

/// The edits so far, and what each was for.
struct Progress<'a> {
    start: &'a Codebase,
    /// The test code that the suites load.
    files: BTreeSet<RelPath>,
    patch: Patch,
    /// A diagnosis and a summary each.
    steps: Vec<(String, String)>,
}

pub fn follow(outdated: Outdated<'_>) -> Vec<Proposal> {
    let moves = Moves::of(outdated);
    let mut progress = Progress::of(outdated);
    let mut helpers = Vec::new();
    // The compiler's errors tell of the text as it was. A call that the first pass writes gets its arguments in the second.
    let mut has_new_calls = false;
    for causes in [outdated.causes, &[]] {
        progress.pass(|code, file| {
            let mut follower = Follower::new(
                Outdated {
                    code,
                    causes,
                    ..outdated
                },
                &moves.api,
                file,
            );
            follower.follow_uses(&moves);
            helpers.append(&mut follower.async_helpers);
            has_new_calls |= follower.has_new_calls;
            follower.finish()
        });
        if !has_new_calls {
            break;
        }
    }
    progress.pass(|code, file| {
        let mut follower = Follower::new(
            Outdated {
                code,
                causes: &[],
                ..outdated
            },
            &moves.api,
            file,
        );
        follower.follow_overrides(&moves.names);
        follower.finish()
    });
    for _ in 0..MAX_ROUNDS {
        let awaited = std::mem::take(&mut helpers);
        progress.pass(|code, file| awaiting::await_helpers(code, file, &awaited, &mut helpers));
    }
    for pass in [
        imports::retarget_moved,
        imports::add_lacking,
        imports::drop_stale,
    ] {
        progress.pass(|code, file| pass(outdated, &moves, code, file));
    }
    for _ in 0..MAX_ROUNDS {
        if !progress.pass(|code, file| constants::drop_stale(outdated, code, file)) {
            break;
        }
    }
    let with_old_titles = progress.proposal();
    progress.pass(|_, file| titles::rename(outdated, &moves.api, file));
    let proposals = progress.proposal().into_iter().chain(with_old_titles);
    proposals
        .unique_by(|proposal| proposal.patch.clone())
        .collect()
}

/// The edits of one pass to one file, with a diagnosis and a summary for each of its steps.
type Edited = (Patch, Vec<(String, String)>);

impl<'a> Progress<'a> {
    fn of(outdated: Outdated<'a>) -> Self {
        let suites = outdated
            .causes
            .iter()
            .flat_map(|cause| cause.suites())
            .unique();
        let entry_points = suites
            .flat_map(|suite| outdated.code.entry_points(suite))
            .collect_vec();
        // A helper that has moved is reached through neither version alone.
        let loaded =
            [outdated.code, outdated.base].map(|code| code.closure(entry_points.clone()).files);
        let is_written = |path: &RelPath| {
            Language::is_dart(path)
                && outdated.code.is_test_code(path)
                && !outdated.code.is_generated(path)
        };
        let files = loaded
            .into_iter()
            .flatten()
            .unique()
            .filter(is_written)
            .collect();
        Self {
            start: outdated.code,
            files,
            patch: Patch::default(),
            steps: Vec::new(),
        }
    }

    /// Edits each file, and tells whether that changed any.
    fn pass(&mut self, mut edit: impl FnMut(&Codebase, &Source) -> Edited) -> bool {
        let (code, mut has_changed) = (self.start.with(&self.patch), false);
        for file in self.files.iter().filter_map(|path| code.source(path)) {
            let (patch, steps) = edit(&code, file);
            if !patch.is_empty() {
                self.patch = std::mem::take(&mut self.patch).then(&patch);
                self.steps.extend(steps);
                has_changed = true;
            }
        }
        has_changed
    }

    fn proposal(&self) -> Option<Proposal> {
        described(self.patch.clone(), self.steps.clone())
    }
}
