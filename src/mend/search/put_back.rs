//! Taking back the smallest piece of a culprit that makes its tests pass again.

use anyhow::Result;
use itertools::Itertools;

use super::{attempt::attempt, state::Search};
use crate::{
    diagnose::Failure,
    event::Reason,
    lab::Known,
    mend::mender::Mender,
    patch::{Origin, Patch},
    repair::{
        Proposal,
        put_back::{Piece, patch_of, pieces},
    },
    runner::Stage,
};

/// Each piece that is tried costs a compile.
const MAX_PIECES: usize = 6;
/// Up to this many tokens are a slip, of which a model could make nothing better.
const SLIP_TOKENS: usize = 6;
/// Taking back more lines than this is no repair, and git does it better.
const MAX_LINES: usize = 30;

/// A patch that is known to make the tests of a search pass.
pub struct PutBack {
    patch: Patch,
    /// Whether it costs the user next to none of their work.
    pub is_slip: bool,
}

pub async fn find(mender: &Mender<'_>, search: &Search) -> Result<Option<PutBack>> {
    let code = search.base.code();
    let undoing = search
        .breakage
        .as_ref()
        .and_then(|breakage| code.rebase(&breakage.without).ok());
    let Some(undoing) = undoing
        .filter(|patch| !patch.is_empty() && !patch.paths().any(|path| code.is_test_code(path)))
    else {
        return Ok(None);
    };
    let all = pieces(&undoing);
    if let [only] = &all[..]
        && let Some(patch) = patch_of(code, [only])
    {
        return Ok(Some(PutBack::of(patch, &[only])));
    }
    let sound = all
        .iter()
        .filter(|piece| patch_of(code, [*piece]).is_some())
        .take(MAX_PIECES)
        .collect_vec();
    let alone = passing(
        mender,
        search,
        sound.iter().map(|piece| vec![*piece]).collect(),
    )
    .await?;
    let mut needed = alone.into_iter().next();
    if needed.is_none() && sound.len() > 1 {
        needed = needed_together(mender, search, &sound).await?;
    }
    let least = needed.and_then(|needed| {
        Some(PutBack::of(
            patch_of(code, needed.iter().copied())?,
            &needed,
        ))
    });
    Ok(least.or_else(|| {
        (changed_lines(&undoing) <= MAX_LINES).then_some(PutBack {
            patch: undoing,
            is_slip: false,
        })
    }))
}

/// Makes `found` the search's repair, if the guard and a run of the suites themselves agree.
pub async fn offer(mender: &Mender<'_>, mut search: Search, found: PutBack) -> Result<Search> {
    let start = Search::new(&search.base, search.causes.clone()).furthest;
    let summary = format!(
        "Put back part of your change to {}",
        found.patch.paths().join(", ")
    );
    let proposal = Proposal::new("", summary, found.patch);
    if let Ok(next) = attempt(mender, &mut search, &start, &Origin::PutBack, proposal).await? {
        search.consider(&next);
    }
    Ok(search)
}

impl PutBack {
    fn of(patch: Patch, pieces: &[&Piece]) -> Self {
        Self {
            patch,
            is_slip: pieces.iter().map(|piece| piece.size).sum::<usize>() <= SLIP_TOKENS,
        }
    }
}

/// Those of `pieces` that the rest cannot do without, if all of them together are enough.
async fn needed_together<'p>(
    mender: &Mender<'_>,
    search: &Search,
    pieces: &[&'p Piece],
) -> Result<Option<Vec<&'p Piece>>> {
    let but_one = pieces
        .iter()
        .copied()
        .combinations(pieces.len() - 1)
        .filter(|set| set.len() > 1);
    let enough = passing(mender, search, but_one.chain([pieces.to_vec()]).collect()).await?;
    let is_needed = |piece: &&Piece| {
        enough
            .iter()
            .all(|set| set.iter().any(|other| std::ptr::eq(*other, *piece)))
    };
    let needed = pieces.iter().copied().filter(is_needed).collect_vec();
    // Fewer than two were not enough alone, so either of some others will do.
    Ok(if needed.len() > 1 && !enough.is_empty() {
        Some(needed)
    } else {
        enough.into_iter().next()
    })
}

/// Those of `sets` with which the search's tests pass, from one start of the runner where it allows that.
async fn passing<'p>(
    mender: &Mender<'_>,
    search: &Search,
    sets: Vec<Vec<&'p Piece>>,
) -> Result<Vec<Vec<&'p Piece>>> {
    let with_tree = |set: Vec<&'p Piece>| {
        Some((
            search
                .base
                .with_users_own(&patch_of(search.base.code(), set.iter().copied())?)?,
            set,
        ))
    };
    let (trees, sets): (Vec<_>, Vec<_>) = sets.into_iter().filter_map(with_tree).unzip();
    let results = mender
        .lab()
        .results_of_each(&trees, &search.suites, Reason::FindSmallestPiece)
        .await?;
    let is_enough = |known: &Known| {
        search
            .causes
            .iter()
            .flat_map(|cause| &cause.failures)
            .all(|failure| is_gone(failure, known))
    };
    Ok(sets
        .into_iter()
        .zip(&results)
        .filter(|(_, known)| is_enough(known))
        .map(|(set, _)| set)
        .collect())
}

fn is_gone(failure: &Failure, known: &Known) -> bool {
    known.get(&failure.test.suite).is_some_and(|result| {
        let mut failures = result.failures();
        result.ran_its_tests()
            && !failures.any(|test| failure.stage != Stage::Test || test.name == failure.test.name)
    })
}

fn changed_lines(patch: &Patch) -> usize {
    let all = patch.changes().flat_map(|(_, change)| change.hunks());
    all.map(|hunk| hunk.before.len().max(hunk.after.len()))
        .sum()
}
