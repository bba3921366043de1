//! Edits that nest. The parts of an expression are edited first, and its new text is then built from theirs.

use std::ops::Range;

use crate::{
    patch::{Edit, Patch, splice},
    syntax::{Kind, Node, Source},
};

pub struct Editor<'a> {
    file: &'a Source,
    edits: Vec<Edit>,
}

impl<'a> Editor<'a> {
    pub fn new(file: &'a Source) -> Self {
        Self {
            file,
            edits: Vec::new(),
        }
    }

    /// The text of `node` with the edits so far. It may be from another file.
    pub fn text(&self, node: Node<'_>) -> String {
        match std::ptr::eq(node.source(), self.file) {
            true => self.text_in(node.range()),
            false => node.text().to_owned(),
        }
    }

    pub fn text_in(&self, range: Range<usize>) -> String {
        let inside = self.edits.iter().filter(|edit| covers(&range, &edit.range));
        let shifted = inside.map(|edit| {
            Edit::replace(
                edit.range.start - range.start..edit.range.end - range.start,
                &edit.text,
            )
        });
        let text = &self.file.text()[range.clone()];
        splice(text, shifted).unwrap_or_else(|_| text.to_owned())
    }

    /// The same, such that a dot can follow it.
    pub fn operand(&self, node: Node<'_>) -> String {
        use Kind::{Await, Binary, Cascade, Cast, Closure, Conditional, TypeTest, Unary};
        let text = self.text(node);
        let is_loose = matches!(
            node.kind(),
            Await | Binary | Cascade | Cast | Closure | Conditional | TypeTest | Unary
        );
        if is_loose || text.starts_with("await ") {
            format!("({text})")
        } else {
            text
        }
    }

    /// Replaces `node`, and with it the edits inside.
    pub fn replace(&mut self, node: Node<'_>, text: impl Into<String>) {
        self.add([Edit::replace(node.range(), text)]);
    }

    /// An edit that was made before, or that lies in text which is already replaced, is left out.
    pub fn add(&mut self, edits: impl IntoIterator<Item = Edit>) {
        for edit in edits {
            let is_lost =
                |known: &Edit| known.range != edit.range && covers(&known.range, &edit.range);
            if !self.edits.contains(&edit) && !self.edits.iter().any(is_lost) {
                self.edits
                    .retain(|known| !covers(&edit.range, &known.range));
                self.edits.push(edit);
            }
        }
    }

    pub fn finish(self) -> Patch {
        Patch::editing(self.file, self.edits).unwrap_or_else(|error| {
            tracing::debug!(path = %self.file.path(), %error, "the file cannot follow the change");
            Patch::default()
        })
    }
}

/// An insertion at either end of a range lies outside it.
fn covers(outer: &Range<usize>, inner: &Range<usize>) -> bool {
    let is_at_end = inner.is_empty() && [outer.start, outer.end].contains(&inner.start);
    outer.start <= inner.start && inner.end <= outer.end && !is_at_end
}
