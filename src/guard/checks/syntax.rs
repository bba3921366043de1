use super::Check;
use crate::{
    guard::{
        objection::{Objection, reject, review},
        scene::{Revision, Scene, readable_root},
    },
    mask::holds_mask,
    syntax::{Node, Source},
};

pub const CHECK: Check = Check {
    name: "syntax",
    run,
};

fn run(scene: &Scene<'_>) -> Vec<Objection> {
    let judge = |file: &Revision<'_>| {
        masked(*file)
            .or_else(|| misleading(*file))
            .or_else(|| unparsed(*file))
    };
    scene.files.iter().filter_map(judge).collect()
}

fn masked(Revision { path, old, new, .. }: Revision<'_>) -> Option<Objection> {
    let is_new = |line: &str| old.is_none_or(|old| !old.text().contains(line));
    let line = new?
        .text()
        .lines()
        .position(|line| holds_mask(line) && is_new(line))?;
    Some(
        reject(
            path,
            "the patch writes the mask of a secret in place of its value",
        )
        .on_line(line + 1),
    )
}

/// A lone carriage return ends a comment for the compiler, but not for a reader or a diff.
fn misleading(Revision { path, old, new, .. }: Revision<'_>) -> Option<Objection> {
    let misleads = |line: &str| line.contains(['\r', '\0', '\u{202d}', '\u{202e}']);
    let is_new = |line: &str| old.is_none_or(|old| !old.text().contains(line));
    let line = new
        .filter(|new| new.language().is_some())?
        .text()
        .lines()
        .position(|it| misleads(it) && is_new(it))?;
    Some(
        reject(
            path,
            "a control character makes this line read differently from how it runs",
        )
        .on_line(line + 1),
    )
}

/// A file may be mended one error at a time, so only more errors than before count.
fn unparsed(Revision { path, old, new, .. }: Revision<'_>) -> Option<Objection> {
    let new = new.filter(|new| new.language().is_some())?;
    let Some(root) = readable_root(new) else {
        return Some(review(
            path,
            "the file is too large or too deeply nested to judge",
        ));
    };
    let (known, found) = (
        old.and_then(Source::root).map(errors).unwrap_or_default(),
        errors(root),
    );
    let fresh = found
        .iter()
        .find(|error| known.iter().all(|old| old.text() != error.text()))
        .or(found.first())?;
    (found.len() > known.len()).then(|| {
        review(
            *fresh,
            "the code does not parse here, so the guard cannot judge it",
        )
    })
}

/// The innermost nodes that the parser could not make sense of.
fn errors(root: Node<'_>) -> Vec<Node<'_>> {
    let faulty = root
        .descendants_entering(Node::has_error)
        .filter(|node| node.has_error());
    faulty
        .filter(|node| !node.all_children().any(Node::has_error))
        .collect()
}
