//! What the user's change has to do with a failure.

use std::{collections::BTreeSet, ops::Range};

use itertools::Itertools;

use super::TestId;
use crate::{
    mask::{is_secret_file, mask},
    patch::{Hunk, Patch},
    path::RelPath,
};

/// Changed lines that break a test. The hunk leads from the base to the file on disk.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Culprit {
    pub path: RelPath,
    pub hunk: Hunk,
}

#[derive(Clone, Debug)]
pub enum Blame {
    Change(Breakage),
    /// The test fails at this base too, which is the oldest that was tried.
    FailedBefore {
        base: usize,
    },
    NewTest,
    /// With a sentence that says why.
    Unknown(String),
}

/// Tests that passed at a base, and the part of the change since then that breaks them.
#[derive(Clone, Debug)]
pub struct Breakage {
    /// Its place among the history's bases.
    pub base: usize,
    /// Without the hunks that only have to go with them for the code to compile.
    pub culprits: Vec<Culprit>,
    /// Whether the search ended before runs had shown that each of them is needed.
    pub is_guess: bool,
    /// From the user's files to a tree without the culprits, on which the tests pass.
    pub without: Patch,
    /// The tests of the same suites that did not pass at the base.
    pub failed_before: BTreeSet<TestId>,
}

impl Culprit {
    /// Its old lines in `change` after a `-`, and its new ones after a `+`. Each side is masked whole, since a secret
    /// is often known by the lines around it.
    pub fn diff(&self, change: &Patch) -> String {
        let Some(change) = change
            .change(&self.path)
            .filter(|_| !is_secret_file(&self.path))
        else {
            return String::new();
        };
        let side = |sign: char, text: &str, lines: &Range<usize>| {
            let masked = mask(text.trim_start_matches('\u{feff}'));
            let changed = masked.lines().skip(lines.start).take(lines.len());
            changed.map(|line| format!("{sign}{line}\n")).join("")
        };
        let [before, after] = change.texts();
        side('-', before, &self.hunk.before) + &side('+', after, &self.hunk.after)
    }
}

impl Breakage {
    pub fn shares_a_culprit(&self, other: &Self) -> bool {
        self.culprits
            .iter()
            .any(|culprit| other.culprits.contains(culprit))
    }

    /// The breakage of the tests of both. Where their ways back overlap, the first is kept.
    #[must_use]
    pub fn joined(mut self, other: &Self) -> Self {
        self.base = self.base.max(other.base);
        self.is_guess |= other.is_guess;
        let new = other
            .culprits
            .iter()
            .filter(|culprit| !self.culprits.contains(culprit));
        self.culprits.extend(new.cloned().collect::<Vec<_>>());
        self.failed_before
            .extend(other.failed_before.iter().cloned());
        for (path, change) in other.without.changes() {
            let so_far = self
                .without
                .change(path)
                .map_or(&change.before, |own| &own.after);
            let further = change.rebased(so_far.clone());
            self.without
                .extend(further.map(|further| (path.clone(), further)));
        }
        self
    }
}
