//! A use of something that has gone or changed its form may be written anew, if it keeps its inputs.

use std::collections::HashSet;

use super::Update;
use crate::guard::{
    prelude::*,
    test_diff::{Edit, words_in},
};

impl<'a> Update<'_, 'a> {
    /// Whether the edit is a part of such a use, as in `a.minutes` → `a.runtime.inMinutes`.
    pub(super) fn is_respelled(&self, edit: &Edit<'a>) -> bool {
        let Some((old, new)) = edit.surroundings().filter(|_| !changes_literal(edit)) else {
            return false;
        };
        let is_expression = |node: &Node<'a>| {
            !matches!(
                node.kind(),
                Kind::Block | Kind::FunctionBody | Kind::Closure | Kind::File
            )
        };
        let around = old.ancestors().take_while(is_expression);
        let around = around.filter_map(|was| Some((was, *self.tests.successors.get(&was)?)));
        let mut uses = [(old, new)]
            .into_iter()
            .filter(|(was, _)| is_expression(was))
            .chain(around);
        uses.any(|(was, is)| self.respells(with_label(was), with_label(is)))
    }

    fn respells(&self, old: Node<'a>, new: Node<'a>) -> bool {
        let is_stale = |name: &&str| {
            self.change.reforms(name)
                || self.change.retires(name) && !spine_of(new).any(|own| own.text() == *name)
        };
        let spine = spine_of(old).filter(|name| self.before.helper(*name).is_none());
        let stale = spine.map(Node::text).filter(is_stale).collect_vec();
        if stale.is_empty() {
            return false;
        }
        let mut known: HashSet<_> = words_in(old.text()).collect();
        known.extend(stale.iter().flat_map(|name| self.change.words_for(name)));
        let is_accounted_for = |part: Node<'a>| {
            words_in(part.text()).all(|word| known.contains(word) || self.change.puts_in(word))
        };
        let is_word =
            |part: &Node<'a>| matches!(part.kind(), Kind::Identifier | Kind::Number | Kind::String);
        // A receiver is not needed once its method is static.
        let is_input = |part: &Node<'a>| match part.kind() {
            Kind::Identifier => {
                Some(*part) != old.first_name()
                    && part.is_bare_name()
                    && self.before.binding(*part).is_some()
                    && self.before.in_app(*part).is_none()
            }
            _ => true,
        };
        let kept: HashSet<_> = new.spelling().collect();
        let mut inputs = old.tokens().filter(is_word).filter(is_input);
        let decides = |code: Node<'a>| {
            code.has(Kind::Conditional) || ["||", "&&", "??"].iter().any(|mark| code.has_word(mark))
        };
        inputs.all(|input| kept.contains(input.text()))
            && new.tokens().filter(is_word).all(is_accounted_for)
            && (decides(old) || !decides(new))
    }
}

/// The names of an expression, less those in its arguments and elements.
fn spine_of(code: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let parts = code.descendants_entering(|part| {
        !matches!(part.kind(), Kind::Arguments | Kind::List | Kind::SetOrMap)
    });
    parts.filter(|part| part.is(Kind::Identifier))
}

fn with_label(value: Node<'_>) -> Node<'_> {
    value
        .parent()
        .filter(|holder| holder.is(Kind::NamedArgument))
        .unwrap_or(value)
}

/// Whether a literal becomes another. Only a flag may, if it is given under another name.
fn changes_literal(edit: &Edit<'_>) -> bool {
    let Edit::Replaced { old, new } = *edit else {
        return false;
    };
    let target = |value: Node<'_>| {
        let holder = value.parent()?;
        holder
            .argument_label()
            .or_else(|| holder.assigned()?.last_name())
            .map(|name| name.text().to_owned())
    };
    match (old.kind(), new.kind()) {
        (Kind::Boolean, Kind::Boolean) => target(old) == target(new),
        (was, is) => was == is && matches!(was, Kind::Number | Kind::String),
    }
}
