//! Changes as data. Nothing here touches the disk.

mod diff;
mod edit;
pub mod parse;
mod shift;

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub use diff::{CONTEXT_LINES, Hunk, file_diff, hunks};
pub use edit::{Edit, EditError, line_ending, splice};
pub use shift::Shift;

use crate::{path::RelPath, syntax::Source};

/// The whole text of a file on both sides of a patch. `None` means that it does not exist.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Change {
    pub before: Option<Arc<str>>,
    pub after: Option<Arc<str>>,
}

/// Changes to any number of files, to be made all together or not at all.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Patch {
    changes: BTreeMap<RelPath, Change>,
}

/// Who wrote a patch. The guard judges all alike, except in files that testmend owns.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "by", content = "name", rename_all = "kebab-case")]
pub enum Origin {
    Rule(String),
    Model(String),
    /// Part of the user's own change, taken back.
    PutBack,
    /// The output of the user's `generateCommand`.
    Generator,
    /// `testmend generate`, which may write its own marked files.
    Generate,
    /// The steps of goal tests, and their support file.
    Explore,
    /// A patch given to `validate`.
    External,
}

impl Patch {
    /// The patch that makes `edits` to one file.
    pub fn editing(
        source: &Source,
        edits: impl IntoIterator<Item = Edit>,
    ) -> Result<Self, EditError> {
        let after = splice(source.text(), edits)?;
        let change = Change::new(Some(source.text().clone()), Some(after.into()));
        Ok(Self::from_iter([(source.path().clone(), change)]))
    }

    pub fn creating(path: RelPath, text: impl Into<Arc<str>>) -> Self {
        Self::from_iter([(path, Change::new(None, Some(text.into())))])
    }

    /// This patch followed by `next`, which was made against its result or against other files.
    #[must_use]
    pub fn then(mut self, next: &Self) -> Self {
        self.extend(next.changes.clone());
        self
    }

    /// The patch that undoes this one.
    #[must_use]
    pub fn reversed(&self) -> Self {
        let swap = |(path, Change { before, after })| (path, Change::new(after, before));
        self.changes.clone().into_iter().map(swap).collect()
    }

    /// Its changes to the files for which `keep` holds.
    #[must_use]
    pub fn only(&self, keep: impl Fn(&RelPath) -> bool) -> Self {
        let mut changes = self.changes.clone();
        changes.retain(|path, _| keep(path));
        Self { changes }
    }

    pub fn is_empty(&self) -> bool {
        self.changes.is_empty()
    }

    pub fn paths(&self) -> impl Iterator<Item = &RelPath> {
        self.changes.keys()
    }

    pub fn changes(&self) -> impl Iterator<Item = (&RelPath, &Change)> {
        self.changes.iter()
    }

    pub fn change(&self, path: &RelPath) -> Option<&Change> {
        self.changes.get(path)
    }
}

/// A later change to a file continues the earlier one, and a change that ends where it began is dropped.
impl Extend<(RelPath, Change)> for Patch {
    fn extend<I: IntoIterator<Item = (RelPath, Change)>>(&mut self, changes: I) {
        for (path, Change { before, after }) in changes {
            let earlier = self.changes.remove(&path);
            let before = earlier.map_or(before, |earlier| earlier.before);
            if before != after {
                self.changes.insert(path, Change { before, after });
            }
        }
    }
}

impl FromIterator<(RelPath, Change)> for Patch {
    fn from_iter<I: IntoIterator<Item = (RelPath, Change)>>(changes: I) -> Self {
        let mut patch = Self::default();
        patch.extend(changes);
        patch
    }
}

/// The file now holds edits that overlap a change.
#[derive(Debug, PartialEq, Eq)]
pub struct Conflict;

impl Change {
    pub fn new(before: Option<Arc<str>>, after: Option<Arc<str>>) -> Self {
        Self { before, after }
    }

    /// Both sides, where a file that does not exist is empty.
    pub fn texts(&self) -> [&str; 2] {
        [&self.before, &self.after].map(|side| side.as_deref().unwrap_or_default())
    }

    /// The first line of the new text that differs, counted from 1.
    pub fn first_line(&self) -> usize {
        self.hunks().first().map_or(1, |hunk| hunk.after.start + 1)
    }

    pub fn hunks(&self) -> Vec<Hunk> {
        let [before, after] = self.texts();
        hunks(before, after)
    }

    /// The same change, made to a file that now holds `current`.
    pub fn rebased(&self, current: Option<Arc<str>>) -> Result<Self, Conflict> {
        let after = match (&self.before, &current, &self.after) {
            _ if current == self.before || current == self.after => self.after.clone(),
            (Some(base), Some(ours), Some(theirs)) => {
                Some(diff::merge(base, ours, theirs).ok_or(Conflict)?.into())
            }
            _ => return Err(Conflict),
        };
        Ok(Self::new(current, after))
    }
}

/// The SHA-256 of some bytes, in hexadecimal.
pub fn digest(bytes: impl AsRef<[u8]>) -> String {
    hex::encode(Sha256::digest(bytes))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::dart;

    fn change(before: &str, after: &str) -> Change {
        Change {
            before: Some(before.into()),
            after: Some(after.into()),
        }
    }

    #[test]
    fn a_patch_followed_by_its_reverse_is_empty() {
        let patch = Patch::editing(&dart("var a;"), [Edit::insert(0, "late ")]).unwrap();
        assert!(patch.clone().then(&patch.reversed()).is_empty());
    }

    #[test]
    fn rebasing_keeps_edits_on_other_lines_even_adjacent_ones() {
        let rebased = change("a\nb\nc\n", "a\nB\nc\n").rebased(Some("A\nb\nc\nd\n".into()));
        assert_eq!(rebased, Ok(change("A\nb\nc\nd\n", "A\nB\nc\nd\n")));
    }

    #[test]
    fn rebasing_refuses_overlapping_edits_and_deleted_files() {
        let edit = change("a\nb\n", "a\nB\n");
        assert_eq!(edit.rebased(Some("a\nb!\n".into())), Err(Conflict));
        assert_eq!(edit.rebased(None), Err(Conflict));
    }
}
