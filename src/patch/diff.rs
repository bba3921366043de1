//! Line differences: finding, merging and printing them.

use std::{fmt::Write, ops::Range, time::Duration};

use similar::{DiffTag, TextDiff, TextDiffConfig};

use super::{Change, Patch};
use crate::path::RelPath;

/// Past its deadline, a correct but longer diff is good enough.
pub(super) fn differ() -> TextDiffConfig {
    let mut differ = TextDiff::configure();
    differ.timeout(Duration::from_secs(1));
    differ
}

/// The unchanged lines that a diff shows on each side of a change.
pub const CONTEXT_LINES: usize = 3;

/// A run of changed lines, counted from 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    pub before: Range<usize>,
    pub after: Range<usize>,
}

/// Lines as git counts them: a lone carriage return does not end one.
fn lines(text: &str) -> Vec<&str> {
    text.split_inclusive('\n').collect()
}

pub fn hunks(before: &str, after: &str) -> Vec<Hunk> {
    let (before, after) = (lines(before), lines(after));
    let diff = differ().diff_slices(&before, &after);
    let changed = diff.ops().iter().filter(|op| op.tag() != DiffTag::Equal);
    changed
        .map(|op| Hunk {
            before: op.old_range(),
            after: op.new_range(),
        })
        .collect()
}

/// Combines two sets of edits to `base`, unless they change the same lines differently.
/// Unlike diff3, edits on neighbouring lines do not conflict.
pub(super) fn merge(base: &str, ours: &str, theirs: &str) -> Option<String> {
    let edits_of = |side: &str| -> Vec<(Range<usize>, String)> {
        let side_lines = lines(side);
        let edit = |hunk: Hunk| (hunk.before, side_lines[hunk.after].concat());
        hunks(base, side).into_iter().map(edit).collect()
    };
    let mut edits = [edits_of(ours), edits_of(theirs)].concat();
    edits.sort_by_cached_key(|(range, text)| (range.start, range.end, text.clone()));
    edits.dedup();

    let base = lines(base);
    let mut merged = String::new();
    let mut previous: Option<Range<usize>> = None;
    for (range, text) in edits {
        let done = previous.as_ref().map_or(0, |previous| previous.end);
        if range.start < done
            || previous.as_ref() == Some(&range)
            || !(merged.is_empty() || merged.ends_with('\n'))
        {
            return None;
        }
        merged += &(base[done..range.start].concat() + &text);
        previous = Some(range);
    }
    Some(merged + &base[previous.map_or(0, |previous| previous.end)..].concat())
}

impl Patch {
    /// The patch as `git apply` takes it.
    pub fn unified_diff(&self) -> String {
        self.changes()
            .map(|(path, change)| file_diff(path, change, CONTEXT_LINES))
            .collect()
    }
}

pub fn file_diff(path: &RelPath, change: &Change, context_lines: usize) -> String {
    let name = |side: &str| {
        let name = format!("{side}/{path}");
        let escaped = name
            .replace('\\', r"\\")
            .replace('"', "\\\"")
            .replace('\n', r"\n")
            .replace('\t', r"\t");
        if escaped == name {
            name
        } else {
            format!("\"{escaped}\"")
        }
    };
    // A tab ends a name that has spaces in it.
    let label = |side: &str, exists: bool| match name(side) {
        _ if !exists => "/dev/null".to_owned(),
        name if name.contains(' ') => name + "\t",
        name => name,
    };
    let mode = match (&change.before, &change.after) {
        (None, _) => "new file mode 100644\n",
        (_, None) => "deleted file mode 100644\n",
        _ => "",
    };
    let from = label("a", change.before.is_some());
    let to = label("b", change.after.is_some());
    let [a, b] = ["a", "b"].map(name);
    let mut text = format!("diff --git {a} {b}\n{mode}--- {from}\n+++ {to}\n");

    let [before, after] = change.texts().map(lines);
    let diff = differ().diff_slices(&before, &after);
    let mut unified = diff.unified_diff();
    for hunk in unified.context_radius(context_lines).iter_hunks() {
        let _ = writeln!(text, "{}", hunk.header());
        for line in hunk.iter_changes() {
            let _ = write!(text, "{}{}", line.tag(), line.value());
            if !line.value().ends_with('\n') {
                text += "\n\\ No newline at end of file\n";
            }
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{path, seeded};

    #[test]
    fn different_insertions_at_one_place_conflict_and_equal_ones_do_not() {
        assert_eq!(merge("a\n", "x\na\n", "y\na\n"), None);
        assert_eq!(
            merge("a\nb\n", "x\na\nb\n", "x\na\nB\n").unwrap(),
            "x\na\nB\n"
        );
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_printed_diff_applies(before in "([ab\r]{0,2}\n){0,9}c?", after in "([ab\r]{0,2}\n){0,9}d") {
            let change = Change { before: Some(before.as_str().into()), after: Some(after.as_str().into()) };
            let printed = file_diff(&path("lib/a b.dart"), &change, CONTEXT_LINES);
            let parsed = diffy::Patch::from_str(&printed).unwrap();
            prop_assert_eq!(diffy::apply(&before, &parsed).unwrap(), after);
        }

        #[test]
        fn merging_with_no_other_edit_changes_nothing(base in "([abc]\n){0,9}a?", edited in "([abc]\n){0,9}b?") {
            prop_assert_eq!(merge(&base, &base, &edited), Some(edited.clone()));
            prop_assert_eq!(merge(&base, &edited, &edited), Some(edited));
        }
    }
}
