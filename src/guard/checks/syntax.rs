//! Text that the guard cannot read, or that reads differently from how it runs.

use crate::{
    guard::{code_diff::readable_root, prelude::*},
    mask::holds_mask,
};

pub fn run(diff: &CodeDiff<'_>) -> Vec<Objection> {
    let rules = [masked, misleading, unparsed];
    let judge = |file: &Revision<'_>| rules.iter().find_map(|rule| rule(*file));
    diff.files.iter().filter_map(judge).collect()
}

fn masked(file: Revision<'_>) -> Option<Objection> {
    let reason = "the patch writes the mask of a secret in place of its value";
    new_line(file, holds_mask).map(|line| reject(file.path, reason).on_line(line))
}

/// A lone carriage return ends a comment for the compiler, but not for a reader or a diff.
fn misleading(file: Revision<'_>) -> Option<Objection> {
    require(file.new?.language().is_some())?;
    let misleads = |line: &str| line.contains(['\r', '\0', '\u{202d}', '\u{202e}']);
    let reason = "a control character makes this line read differently from how it runs";
    new_line(file, misleads).map(|line| reject(file.path, reason).on_line(line))
}

/// A file may be mended one error at a time, so only more errors than before count.
fn unparsed(Revision { path, old, new, .. }: Revision<'_>) -> Option<Objection> {
    let new = new.filter(|new| new.language().is_some())?;
    let Some(found) = readable_root(new).map(errors) else {
        let reason = "the file is too large or too deeply nested to judge";
        return Some(review(path, reason));
    };
    let known = old.and_then(Source::root).map(errors).unwrap_or_default();
    require(found.len() > known.len())?;
    let is_fresh = |error: &&Node<'_>| known.iter().all(|old| old.text() != error.text());
    let error = found.iter().find(is_fresh).or(found.first())?;
    let reason = "the code does not parse here, so the guard cannot judge it";
    Some(review(*error, reason))
}

/// The number of the first line that the patch brings and that `is_wanted` selects.
fn new_line(file: Revision<'_>, is_wanted: impl Fn(&str) -> bool) -> Option<usize> {
    let is_new = |line| file.old.is_none_or(|old| !old.text().contains(line));
    let mut lines = file.new?.text().lines();
    Some(lines.position(|line| is_wanted(line) && is_new(line))? + 1)
}

/// The innermost nodes that the parser could not make sense of.
fn errors(root: Node<'_>) -> Vec<Node<'_>> {
    root.descendants_entering(Node::has_error)
        .filter(|node| node.has_error() && !node.all_children().any(Node::has_error))
        .collect()
}
