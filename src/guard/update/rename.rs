//! Edits that follow a rename or a move.

use std::collections::HashSet;

use super::{
    Update,
    user_change::{Signature, form_of},
};
use crate::guard::{
    prelude::*,
    test_diff::{Edit, Link, key_of},
};

impl<'a> Update<'_, 'a> {
    pub(super) fn follows_rename(&self, edit: &Edit<'a>) -> bool {
        match *edit {
            Edit::Replaced { old, new } if old.is(Kind::Identifier) && new.is(Kind::Identifier) => {
                let is_of_library = old.is_bare_name()
                    && Role::TestName.has(old.text())
                    && !self.change.is_declared_at_base(old.text());
                !is_of_library && self.change.renames(old.text(), new.text())
                    || self.own_renames.contains(&(old.text(), new.text()))
            }
            Edit::Replaced { old, new } if old.is(Kind::String) && new.is(Kind::String) => {
                self.change.renames(&key_of(old), &key_of(new))
            }
            Edit::Reshaped { old, new } => Link::of(old)
                .zip(Link::of(new))
                .is_some_and(|(was, is)| self.is_reshaped(was, is)),
            _ => false,
        }
    }

    fn is_reshaped(&self, was: Link<'a>, is: Link<'a>) -> bool {
        let has_moved = |Signature { old, new, .. }: &Signature<'a>| {
            old.is_some_and(|old| {
                (old.name(), new.name()) == (was.word(), is.word()) && form_of(old) != form_of(*new)
            })
        };
        self.change.signatures(was.word()).iter().any(has_moved)
    }
}

/// The declarations of the tests that the edits give a name which their file did not use.
pub fn own_renames<'a>(edits: &[Edit<'a>]) -> HashSet<(&'a str, &'a str)> {
    let overrides = |name: Node<'a>| {
        name.enclosing_declaration().is_some_and(|own| {
            own.name_node() == Some(name)
                && own
                    .owner()
                    .is_some_and(|owner| owner.supertypes().next().is_some())
        })
    };
    let declared = edits.iter().filter_map(|edit| match *edit {
        Edit::Replaced { old, new } if old.is_declared_here() && new.is_declared_here() => {
            Some((old, new))
        }
        _ => None,
    });
    let distinct = declared.unique_by(|(old, new)| (old.path(), old.text(), new.text()));
    let fresh = distinct.filter(|(old, new)| {
        !overrides(*new)
            && !old
                .source()
                .identifiers()
                .any(|name| name.text() == new.text())
    });
    fresh.map(|(old, new)| (old.text(), new.text())).collect()
}
