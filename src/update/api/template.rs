//! Filling the holes of code that the user wrote with the parts of a test.

use itertools::Itertools;

use super::{
    arguments::{const_keyword, is_literal},
    follower::Follower,
};
use crate::{
    patch::{Edit, splice},
    semantic::{Symbol, mocking::is_argument_matcher},
    syntax::{Binding, Kind, Node},
    update::rewriting::{Usage, is_receiver, taker},
};

/// A part of the user's old code, and the same part of the test's.
pub struct Hole<'a> {
    pub example: Node<'a>,
    pub own: Option<Node<'a>>,
}

/// The new code with the holes filled, and those holes.
pub struct Filled<'a> {
    pub text: String,
    pub used: Vec<Node<'a>>,
}

impl<'a> Follower<'a> {
    /// `None` if the template needs what a test cannot have.
    pub fn fill(
        &self,
        template: Node<'a>,
        usage: Usage<'a>,
        holes: &[Hole<'a>],
    ) -> Option<Filled<'a>> {
        let hole_at = |node: Node<'a>| {
            let is_value = !node.is(Kind::Identifier) || node.is_bare_name();
            holes
                .iter()
                .filter(|hole| is_value && hole.example.spelling().eq(node.spelling()))
                .collect_vec()
        };
        let is_left_out = |node: Node<'a>| {
            let value = node
                .if_kind(Kind::NamedArgument)
                .and_then(|argument| argument.children().nth(1));
            value.is_some_and(|value| matches!(hole_at(value)[..], [Hole { own: None, .. }]))
        };
        let (start, mut edits, mut used) = (template.range().start, Vec::new(), Vec::new());
        let mut replace = |range: std::ops::Range<usize>, text: String| {
            edits.push(Edit::replace(range.start - start..range.end - start, text))
        };
        let mut is_constant = true;
        for node in
            template.descendants_entering(|node| hole_at(node).is_empty() && !is_left_out(node))
        {
            match hole_at(node)[..] {
                [hole] => {
                    // A matcher can only be a whole argument of the call that is stubbed.
                    let is_whole_argument =
                        || taker(node).is_some_and(|call| call.node() == template);
                    let own = hole
                        .own
                        .filter(|own| !is_argument_matcher(*own) || is_whole_argument())?;
                    replace(
                        node.range(),
                        if is_receiver(node) {
                            self.editor.operand(own)
                        } else {
                            self.editor.text(own)
                        },
                    );
                    is_constant &= is_literal(own);
                    used.push(own);
                }
                [_, _, ..] => return None,
                [] if is_left_out(node) => {
                    let rest = &node.source().text()[node.range().end..];
                    let after = rest.strip_prefix(',').map_or(rest, str::trim_start);
                    replace(
                        node.range().start..node.range().end + rest.len() - after.len(),
                        String::new(),
                    );
                }
                [] if matches!(node.kind(), Kind::This | Kind::Super)
                    || node.is(Kind::Identifier)
                        && node.text().starts_with('_')
                        && !node.is_declared_here() =>
                {
                    return None;
                }
                [] if node.is_bare_name() && !node.is_declared_here() => match node.binding() {
                    Some(own) if template.contains(own.node()) => {}
                    Some(Binding::Declared(own)) if own.is_instance_member() => {
                        let object = usage.receiver.filter(|receiver| {
                            holes.iter().all(|hole| hole.own != Some(*receiver))
                        })?;
                        replace(
                            node.range(),
                            format!("{}.{}", self.editor.operand(object), node.text()),
                        );
                    }
                    Some(Binding::Declared(own))
                        if own.owner().is_some() && !own.is_unnamed_constructor() =>
                    {
                        replace(node.range(), own.qualified_name())
                    }
                    _ if self.outdated.code.can_see(
                        node.source(),
                        None,
                        Symbol::Name(node.text()),
                    ) && node.locals().all(|own| own.binding.name() != node.text()) => {}
                    None if node.is_capitalised() || self.file.has_prefix(node.text()) => {}
                    _ => return None,
                },
                [] => {}
            }
        }
        let text = splice(template.text(), edits).ok()?;
        let bare = text.strip_prefix("const ");
        let is_of_constant_class = template
            .as_call()
            .is_some_and(|call| call.name() == "Duration")
            || bare.is_some();
        let place = used.first().copied();
        let keyword = if is_constant && is_of_constant_class {
            const_keyword(place.unwrap_or(usage.whole))
        } else {
            ""
        };
        Some(Filled {
            text: format!("{keyword}{}", bare.unwrap_or(&text)),
            used,
        })
    }
}
