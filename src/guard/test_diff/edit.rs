//! The ways in which test code can differ.

use super::{claim::Claim, shift::Shift};
use crate::syntax::Node;

#[derive(Clone, Debug)]
pub enum Edit<'a> {
    Replaced {
        old: Node<'a>,
        new: Node<'a>,
    },
    /// `old` lives on as `inner`, inside `new`.
    Wrapped {
        old: Node<'a>,
        inner: Node<'a>,
        new: Node<'a>,
    },
    /// Of `old`, only `inner` lives on, as `new`.
    Unwrapped {
        old: Node<'a>,
        inner: Node<'a>,
        new: Node<'a>,
    },
    /// The same parts in another form: a getter for a method, a factory for a function, a set for a list.
    Reshaped {
        old: Node<'a>,
        new: Node<'a>,
    },
    /// `place` is the old holder, and how many of its parts come first. A new file has none.
    Added {
        new: Node<'a>,
        place: Option<(Node<'a>, usize)>,
    },
    /// `holder` is what is left of the node that held it.
    Removed {
        old: Node<'a>,
        holder: Option<Node<'a>>,
    },
    /// It has changed places with a neighbour, or its label.
    Moved {
        old: Node<'a>,
        new: Node<'a>,
    },
    /// A test or an assertion stands in another block or file.
    Relocated {
        old: Node<'a>,
        new: Node<'a>,
    },
    /// A test or an assertion is nowhere to be found.
    Lost {
        old: Node<'a>,
    },
    /// An assertion, a matcher or a finder makes other checks.
    Rechecked {
        old: Claim<'a>,
        new: Claim<'a>,
        shift: Shift,
    },
    /// Nothing waits for `new`, as it did for `old`.
    Unawaited {
        old: Node<'a>,
        new: Node<'a>,
    },
    /// The body of a function became `async`.
    MadeAsync {
        old: Node<'a>,
        new: Node<'a>,
    },
}

impl<'a> Edit<'a> {
    fn sides(&self) -> (Option<Node<'a>>, Option<Node<'a>>) {
        match *self {
            Self::Added { new, .. } => (None, Some(new)),
            Self::Removed { old, .. } | Self::Lost { old } => (Some(old), None),
            Self::Rechecked {
                ref old, ref new, ..
            } => (Some(old.node), Some(new.node)),
            Self::Replaced { old, new }
            | Self::Wrapped { old, new, .. }
            | Self::Unwrapped { old, new, .. }
            | Self::Reshaped { old, new }
            | Self::Moved { old, new }
            | Self::Relocated { old, new }
            | Self::Unawaited { old, new }
            | Self::MadeAsync { old, new } => (Some(old), Some(new)),
        }
    }

    pub fn before(&self) -> Option<Node<'a>> {
        self.sides().0
    }

    pub fn after(&self) -> Option<Node<'a>> {
        self.sides().1
    }

    /// The old and the new code at the edit, or else around it.
    pub fn surroundings(&self) -> Option<(Node<'a>, Node<'a>)> {
        match *self {
            Self::Added { new, place } => Some((place?.0, new.parent()?)),
            Self::Removed { old, holder } => old.parent().zip(holder),
            _ => self.before().zip(self.after()),
        }
    }

    /// Whether its sides have not been compared part by part, but for [`Self::kept_part`].
    pub fn is_wholesale(&self) -> bool {
        use Edit::{Added, Removed, Replaced, Unwrapped, Wrapped};
        matches!(
            self,
            Added { .. } | Removed { .. } | Replaced { .. } | Wrapped { .. } | Unwrapped { .. }
        )
    }

    pub(super) fn kept_part(&self) -> Option<(Node<'a>, Node<'a>)> {
        match *self {
            Self::Wrapped { old, inner, .. } => Some((old, inner)),
            Self::Unwrapped { inner, new, .. } => Some((inner, new)),
            _ => None,
        }
    }
}
