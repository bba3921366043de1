//! An expectation may not record what nobody can have meant.

use super::{Update, reject_edit};
use crate::guard::{
    prelude::*,
    test_diff::{Edit, words_in},
};

/// What a value shows when a calculation or a conversion has gone wrong, and the errors that a language raises.
const MARKS: [&str; 17] = [
    "NaN",
    "double.nan",
    "Infinity",
    "Instance of",
    "[object Object]",
    "Invalid Date",
    "RangeError",
    "TypeError",
    "ReferenceError",
    "NoSuchMethodError",
    "LateInitializationError",
    "StackOverflowError",
    "ConcurrentModificationError",
    "Null check operator",
    "is not a subtype of",
    "Cannot read propert",
    " overflowed by ",
];
/// What a missing value leaves in a text.
const GAPS: Names = Names("null undefined");

pub fn marks_in(text: &str) -> impl Iterator<Item = &'static str> {
    MARKS.into_iter().filter(move |mark| text.contains(mark))
}

impl<'a> Update<'_, 'a> {
    pub(super) fn accident(
        &self,
        edit: &Edit<'a>,
        old: Option<Node<'a>>,
        new: Node<'a>,
    ) -> Option<Objection> {
        require(!new.has_name("isNotNaN"))?;
        // JSON spells a value that is meant to be missing as a gap.
        let texts = new.descendants().filter_map(Node::string_value);
        let prose = texts.filter(|text| !text.contains(['{', '['])).join(" ");
        let gaps = GAPS.iter().filter(|gap| words_in(&prose).contains(gap));
        let is_new = |mark: &&str| old.is_none_or(|old| !old.text().contains(mark));
        let mark = marks_in(new.text())
            .chain(gaps)
            .filter(is_new)
            .find(|mark| !self.is_meant(mark))?
            .trim();
        Some(reject_edit(
            edit,
            &format!("which records an accident: your change does not give \"{mark}\" on purpose"),
        ))
    }

    /// Whether the change spells the mark out, in a name or in a text.
    pub(super) fn is_meant(&self, mark: &str) -> bool {
        let spells = |part: Node<'a>| match part.kind() {
            Kind::String => part
                .text_around(part.interpolations())
                .concat()
                .contains(mark),
            Kind::Identifier => {
                !GAPS.has(mark)
                    && [mark, "double.nan"].contains(&part.dotted_name().as_str())
                    && mark.to_lowercase().contains(&part.text().to_lowercase())
            }
            _ => false,
        };
        self.change.throws(mark) && !GAPS.has(mark) || self.change.app.added().any(spells)
    }
}
