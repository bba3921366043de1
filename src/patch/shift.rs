//! Where a place in a text is after a change.

use std::ops::Range;

use similar::DiffTag;

use super::diff::differ;
use crate::{path::Location, syntax::Source};

/// The stretches of the old text that were kept, each with its start in the new.
pub struct Shift(Vec<(Range<usize>, usize)>);

impl Shift {
    pub fn between(before: &str, after: &str) -> Self {
        let (before, after) = (pieces(before), pieces(after));
        let diff = differ().diff_slices(&before, &after);
        let length = |pieces: &[&str]| pieces.iter().map(|piece| piece.len()).sum::<usize>();
        let (mut old, mut new, mut kept) = (0, 0, Vec::new());
        for step in diff.ops() {
            let end = old + length(&before[step.old_range()]);
            if step.tag() == DiffTag::Equal {
                kept.push((old..end, new));
            }
            (old, new) = (end, new + length(&after[step.new_range()]));
        }
        Self(kept)
    }

    /// Where `place` in `before` is in `after`, the two texts that this shift is between.
    pub fn carry(&self, place: &Location, before: &Source, after: &Source) -> Option<Location> {
        Some(after.location_of(self.follow(before.offset_of(place.line, place.column)?)?))
    }

    /// `None` if the word or mark at `offset` was replaced.
    fn follow(&self, offset: usize) -> Option<usize> {
        let (old, new) = self.0.iter().find(|(old, _)| old.contains(&offset))?;
        Some(new + offset - old.start)
    }
}

/// Each word, and each other character.
fn pieces(text: &str) -> Vec<&str> {
    let is_mark = |c: char| !c.is_alphanumeric() && c != '_';
    let pieces = text.split_inclusive(is_mark);
    let halves = pieces.map(|piece| piece.split_at(piece.trim_end_matches(is_mark).len()));
    let pieces = halves.flat_map(<[&str; 2]>::from);
    pieces.filter(|piece| !piece.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_kept_word_is_found_again(old in "[aé(\n]{0,9}", new in "[bé)\n]{0,9}") {
            let shift = Shift::between(&format!("{old} kept.gone"), &format!("{new} kept.new"));
            prop_assert_eq!(shift.follow(old.len() + 1), Some(new.len() + 1));
            prop_assert_eq!(shift.follow(old.len() + 6), None);
        }
    }
}
