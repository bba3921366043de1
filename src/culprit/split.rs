//! Splitting the difference between two versions of code into pieces that can be undone one by one.
//!
//! The hunks here count rows, so comments and layout make none.

use std::ops::Range;

use itertools::Itertools;

use super::version::{Row, Version};
use crate::{
    patch::{Hunk, hunks},
    syntax::Declaration,
};

/// A hunk with more rows than this on a side is split at statements too, and not only at declarations.
const LARGE: usize = 10;

/// Each piece is one hunk, or several that open and close the same brackets.
pub fn pieces(versions @ [old, new]: [&Version<'_>; 2]) -> Vec<Vec<Hunk>> {
    let whole = hunks(&keys(old, new), &keys(new, old));
    let opens = |rows: &[Row<'_>]| rows.iter().map(Row::opens).sum::<isize>();
    let (mut pieces, mut open, mut depth) = (Vec::new(), Vec::new(), 0);
    for hunk in whole.into_iter().flat_map(|hunk| split(versions, hunk)) {
        match opens(&new.rows[hunk.after.clone()]) - opens(&old.rows[hunk.before.clone()]) {
            0 => pieces.push(vec![hunk]),
            more => {
                depth += more;
                open.push(hunk);
            }
        }
        if depth == 0 && !open.is_empty() {
            pieces.push(std::mem::take(&mut open));
        }
    }
    pieces.extend((!open.is_empty()).then_some(open));
    pieces.retain(|piece| !is_layout(versions, piece));
    pieces
}

/// A line for each row. It names the declaration around it, so that no bracket is matched with another's.
fn keys(own: &Version<'_>, other: &Version<'_>) -> String {
    let key = |row: &Row<'_>| {
        let holders = [row.holder, row.holder.and_then(Declaration::owner)];
        let lasting = holders
            .into_iter()
            .flatten()
            .find(|found| other.has(*found));
        let holder = lasting.map(Declaration::qualified_name);
        format!("{holder:?}{:?}\n", row.texts().collect_vec())
    };
    own.rows.iter().map(key).collect()
}

fn is_layout([old, new]: [&Version<'_>; 2], piece: &[Hunk]) -> bool {
    let (first, last) = (&piece[0], &piece[piece.len() - 1]);
    let [before, after] = [
        &old.rows[first.before.start..last.before.end],
        &new.rows[first.after.start..last.after.end],
    ];
    let spelling = |rows: &[Row<'_>]| {
        let texts = rows.iter().flat_map(Row::texts);
        texts.filter(|token| *token != ",").join(" ")
    };
    spelling(before) == spelling(after)
}

/// Pairs the directives, declarations or statements on the two sides of a hunk.
fn split([old, new]: [&Version<'_>; 2], hunk: Hunk) -> Vec<Hunk> {
    let is_large = hunk.before.len().max(hunk.after.len()) > LARGE;
    let olds = cuts(&old.rows, &hunk.before, is_large);
    let news = cuts(&new.rows, &hunk.after, is_large);
    let names = |rows: &[Row<'_>], cuts: &[usize]| -> String {
        let starts = cuts.iter().tuple_windows().map(|(start, _)| &rows[*start]);
        starts
            .map(|row| {
                format!(
                    "{:?}{:?}\n",
                    item_of(row),
                    is_large.then(|| row.tokens[0].text())
                )
            })
            .collect()
    };
    let joined = |before: Range<usize>, after: Range<usize>| Hunk {
        before: olds[before.start]..olds[before.end],
        after: news[after.start]..news[after.end],
    };
    let pair = |(before, after): (usize, usize)| joined(before..before + 1, after..after + 1);

    let (mut parts, mut done) = (Vec::new(), (0, 0));
    for Hunk { before, after } in hunks(&names(&old.rows, &olds), &names(&new.rows, &news)) {
        parts.extend((done.0..before.start).zip(done.1..).map(pair));
        done = (before.end, after.end);
        let unpaired = joined(before.clone(), after.clone());
        let (gone, come) = (
            &old.rows[unpaired.before.clone()],
            &new.rows[unpaired.after.clone()],
        );
        let has_directive = gone.iter().chain(come).any(|row| row.directive.is_some());
        let shares_an_item = gone.last().map(item_of) == come.last().map(item_of)
            || gone.first().map(item_of) == come.first().map(item_of);
        if before.len() == after.len() && !has_directive {
            parts.extend(before.zip(after).map(pair));
        } else if has_directive || gone.is_empty() || come.is_empty() || is_large && !shares_an_item
        {
            parts.extend(
                before
                    .clone()
                    .map(|item| joined(item..item + 1, after.start..after.start)),
            );
            parts.extend(after.map(|item| joined(before.end..before.end, item..item + 1)));
        } else {
            parts.push(unpaired);
        }
    }
    parts.extend((done.0..olds.len() - 1).zip(done.1..).map(pair));
    parts
}

/// What a row belongs to: the URI of a directive, or the name of a declaration.
fn item_of(row: &Row<'_>) -> Option<String> {
    let uri = row.directive.map(|directive| directive.uri.clone());
    uri.or(row.holder.map(Declaration::qualified_name))
}

/// The start of each item in `range`, and the end of the last.
fn cuts(rows: &[Row<'_>], range: &Range<usize>, at_statements: bool) -> Vec<usize> {
    let (mut cuts, mut depth) = (vec![range.start], 0);
    for (index, next) in range.clone().tuple_windows() {
        depth += rows[index].opens();
        let is_over = rows[index].directive.is_some()
            || matches!(rows[index].texts().last(), Some(";" | "}" | ","));
        if depth <= 0 && is_over && (at_statements || item_of(&rows[index]) != item_of(&rows[next]))
        {
            cuts.push(next);
            depth = 0;
        }
    }
    cuts.extend((!range.is_empty()).then_some(range.end));
    cuts
}
