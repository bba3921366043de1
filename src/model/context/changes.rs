//! What the user changed lately: a reason to suspect code, and the means to tell a bug from an intended change.

use std::{collections::HashMap, sync::Arc};

use itertools::Itertools;

use super::excerpts::{Lines, Shown};
use crate::{
    diagnose::{Breakage, Culprit},
    model::{
        message::{fenced, shortened},
        view::{View, Withheld, masked},
    },
    patch::{Hunk, Patch, hunks},
    path::RelPath,
    project::{Codebase, History},
    syntax::Node,
};

/// The lines of today's files that recent changes wrote, with how fresh each change is.
#[derive(Default)]
pub struct Changes(HashMap<RelPath, Vec<(Lines, f64)>>);

impl Changes {
    /// Only `files` are compared: a branch may have changed thousands.
    pub fn among<'a>(
        code: &Codebase,
        history: &History,
        files: impl Iterator<Item = &'a RelPath>,
    ) -> Self {
        let mut changes = Self::default();
        for path in files.unique() {
            for (age, patch) in history.patches().enumerate() {
                let Some(change) = patch.change(path) else {
                    continue;
                };
                let [old, now] = [change.before.clone(), code.text(path)].map(with_lf);
                for Hunk { after, .. } in hunks(&old, &now) {
                    // A deletion is counted towards the line before it.
                    let lines = (after.start + 1).min(after.end)..=after.end;
                    let own = changes.0.entry(path.clone()).or_default();
                    own.push((lines, 1.0 / (1 + age) as f64));
                }
            }
        }
        changes
    }

    /// From 1 for an uncommitted change down to 0 for none.
    pub fn freshness(&self, node: Node<'_>) -> f64 {
        let changes = self.0.get(node.source().path()).into_iter().flatten();
        let inside = changes
            .filter(|(lines, _)| *lines.start() <= node.last_line() && node.line() <= *lines.end());
        inside.map(|(_, freshness)| *freshness).fold(0.0, f64::max)
    }
}

fn with_lf(text: Option<Arc<str>>) -> String {
    text.unwrap_or_default().replace("\r\n", "\n")
}

/// The lines without which the tests pass, deleted ones too, as far as `limit` allows.
pub fn culprits(view: &View, history: &History, breakage: &Breakage, limit: usize) -> String {
    let heading = "\nThe tests passed until the user made this change:\n";
    listed(
        view,
        heading,
        &history.bases[breakage.base].change,
        &breakage.culprits,
        limit,
    )
}

/// Hunks of `change` under a `heading`, in order, each shortened to half of `limit`.
pub fn listed(
    view: &View,
    heading: &str,
    change: &Patch,
    hunks: &[Culprit],
    limit: usize,
) -> String {
    let is_open =
        |hunk: &&Culprit| matches!(view.source(&hunk.path), Ok(_) | Err(Withheld::Missing));
    let mut text = heading.to_owned();
    for hunk in hunks.iter().filter(is_open) {
        let (diff, line) = (
            shortened(&hunk.diff(change), limit / 2),
            hunk.hunk.after.start + 1,
        );
        let around = view.source(&hunk.path).ok().and_then(|file| {
            file.root()?
                .covering(file.line_range(line)?)?
                .enclosing_declaration()
        });
        let place = around
            .map(|found| format!(", in {}", found.qualified_name()))
            .unwrap_or_default();
        let entry = format!("{}:{line}{place}\n{}", hunk.path, fenced("diff", &diff));
        if text.len() + entry.len() <= limit {
            text += &entry;
        }
    }
    if text == heading { String::new() } else { text }
}

/// What shown lines said before the uncommitted changes, as far as `limit` allows.
pub fn describe(view: &View, history: &History, shown: &Shown, limit: usize) -> String {
    let mut text = String::new();
    for (path, change) in history.uncommitted.changes() {
        let (Ok(source), Some(before)) = (view.source(path), &change.before) else {
            continue;
        };
        if !shown.has_file(path) {
            continue;
        }
        let before = masked(before);
        let old_lines = before.lines().collect_vec();
        for hunk in hunks(&before, &masked(source.text())) {
            let old = old_lines[hunk.before].join("\n");
            let line = hunk.after.start + 1;
            let note = format!(
                "\nThe user has just changed {path}:{line}. It was:\n{}",
                fenced("", &old)
            );
            if !old.trim().is_empty() && shown.has(path, line) && text.len() + note.len() <= limit {
                text += &note;
            }
        }
    }
    text
}
