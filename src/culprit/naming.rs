//! From parts to the lines that the user is shown.

use std::{collections::HashSet, ops::Range};

use itertools::Itertools;

use super::{
    generated,
    parts::{Extent, Part, Parts, Set},
    version::words_in,
};
use crate::{
    diagnose::{Cause, Culprit},
    patch::Hunk,
    syntax::Source,
};

/// A longer hunk is narrowed to what the failure points to.
const LONG: usize = 20;

pub fn culprits(parts: &Parts<'_>, set: &Set, cause: &Cause) -> Vec<Culprit> {
    let mut all = Vec::new();
    for found in set.iter().map(|part| &parts[*part]) {
        let input = generated::input_of(parts, found);
        let part = input.map_or(found, |input| &parts[input]);
        let lines = Lines::of(parts, part);
        let mut hunks = part
            .hunks
            .iter()
            .map(|hunk| lines.trimmed(hunk.clone()))
            .collect_vec();
        // What only closes the brackets that another hunk opens tells nothing.
        if hunks.iter().any(|hunk| lines.has_words(hunk)) {
            hunks.retain(|hunk| lines.has_words(hunk));
        }
        for mut hunk in hunks {
            if let Some(key) = input.and(generated::key_of(found)) {
                hunk = lines
                    .with_most_of(&HashSet::from([key]), &hunk)
                    .unwrap_or(hunk);
            }
            if hunk.after.len() > LONG {
                hunk = lines.narrowed(part, cause, &hunk).unwrap_or(hunk);
            }
            // The old lines of a file that has moved are another file's.
            if parts.origins.contains_key(part.path) {
                hunk.before = 0..0;
            }
            let path = part.path.clone();
            all.push(Culprit { path, hunk });
        }
    }
    all.sort_by_key(|culprit| {
        (
            culprit.path.clone(),
            culprit.hunk.after.start,
            culprit.hunk.after.end,
        )
    });
    all.into_iter().dedup().coalesce(joined).collect()
}

fn joined(first: Culprit, next: Culprit) -> Result<Culprit, (Culprit, Culprit)> {
    let (one, other) = (&first.hunk, &next.hunk);
    let touch = first.path == next.path
        && one.after.end == other.after.start
        && one.before.end == other.before.start;
    if !touch || other.after.end - one.after.start > LONG {
        return Err((first, next));
    }
    let (before, after) = (
        one.before.start..other.before.end,
        one.after.start..other.after.end,
    );
    Ok(Culprit {
        hunk: Hunk { before, after },
        ..first
    })
}

/// The lines of a part's file, at the base and today.
struct Lines<'a> {
    old: Vec<&'a str>,
    new: Vec<&'a str>,
}

impl<'a> Lines<'a> {
    fn of(parts: &Parts<'a>, part: &Part<'_>) -> Self {
        let lines = |source: Option<&'a Source>| {
            let source = source.filter(|_| part.extent != Extent::Unread);
            source.map_or(Vec::new(), |source| source.text().lines().collect())
        };
        Self {
            old: lines(parts.old_source(part.path)),
            new: lines(parts.now.source(part.path)),
        }
    }

    fn has_words(&self, hunk: &Hunk) -> bool {
        let mut lines = self.old[hunk.before.clone()]
            .iter()
            .chain(&self.new[hunk.after.clone()]);
        lines.any(|line| words_in(line).next().is_some())
    }

    /// Without the unchanged lines at its ends, which a long string brings along.
    fn trimmed(&self, Hunk { before, after }: Hunk) -> Hunk {
        let (old, new) = (&self.old[before.clone()], &self.new[after.clone()]);
        if old == new {
            return Hunk { before, after };
        }
        let is_same = |(old, new): &(&&str, &&str)| old == new;
        let head = old.iter().zip(new).take_while(is_same).count();
        let ends = old[head..].iter().rev().zip(new[head..].iter().rev());
        let tail = ends.take_while(is_same).count();
        Hunk {
            before: before.start + head..before.end - tail,
            after: after.start + head..after.end - tail,
        }
    }

    /// The line of the hunk that the error is on, or else the one that the message has the most words of.
    fn narrowed(&self, part: &Part<'_>, cause: &Cause, hunk: &Hunk) -> Option<Hunk> {
        let compiled = cause.compile_errors().flat_map(|error| &error.location);
        let places = compiled.chain(cause.exception().locations());
        let mut lines = places
            .filter(|at| at.path == *part.path)
            .map(|at| at.line.wrapping_sub(1));
        if let Some(line) = lines.find(|line| hunk.after.contains(line)) {
            let likest = self.with_most_of(&words_in(self.new[line]).collect(), hunk);
            let before =
                likest.map_or(hunk.before.start..hunk.before.start, |likest| likest.before);
            return Some(Hunk {
                before,
                after: line..line + 1,
            });
        }
        let is_changed =
            |word: &&str| part.before.words.contains(word) != part.after.words.contains(word);
        self.with_most_of(
            &words_in(&cause.exception().message)
                .filter(is_changed)
                .collect(),
            hunk,
        )
    }

    /// On each side of the hunk, the first line with the most of `words`. `None` if only the old side has any.
    fn with_most_of(&self, words: &HashSet<&str>, hunk: &Hunk) -> Option<Hunk> {
        let best = |lines: &[&str], range: &Range<usize>| {
            let count = |line: &usize| {
                words_in(lines[*line])
                    .unique()
                    .filter(|word| words.contains(word))
                    .count()
            };
            let line = range
                .clone()
                .rev()
                .max_by_key(count)
                .filter(|line| count(line) > 0)?;
            Some(line..line + 1)
        };
        let none = |range: &Range<usize>| range.start..range.start;
        let after =
            best(&self.new, &hunk.after).or(hunk.after.is_empty().then(|| none(&hunk.after)))?;
        let before = best(&self.old, &hunk.before).unwrap_or(none(&hunk.before));
        (before.len() + after.len() > 0).then_some(Hunk { before, after })
    }
}
