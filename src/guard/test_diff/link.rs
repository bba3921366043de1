//! Chains of names and calls, in which libraries spell their checks.

use std::iter;

use crate::guard::prelude::*;

/// A name in a chain such as `expect(a).not.toBe(b)`, with its call if it is called.
#[derive(Clone, Copy)]
pub struct Link<'a> {
    pub name: Node<'a>,
    pub call: Option<Call<'a>>,
    /// What stands before its dot.
    pub receiver: Option<Node<'a>>,
}

impl<'a> Link<'a> {
    pub fn of(node: Node<'a>) -> Option<Self> {
        let call = node.as_call();
        let (name, receiver) = match call {
            Some(call) => (call.name_node()?, call.receiver()),
            None if node.is(Kind::Access) => {
                (node.field(Field::Property)?, node.field(Field::Object))
            }
            None => (node.if_kind(Kind::Identifier)?, None),
        };
        let is_prefix = |before: &Node<'_>| {
            !node.source().is_javascript() && node.source().has_prefix(before.text())
        };
        let receiver = receiver.filter(|before| !is_prefix(before));
        Some(Self {
            name,
            call,
            receiver,
        })
    }

    /// The links that lead to the end of `node`, from the left.
    pub fn chain(node: Node<'a>) -> Vec<Self> {
        let links = iter::successors(Self::of(node), |link| Self::of(link.receiver?.bare()));
        let mut links = links.collect_vec();
        links.reverse();
        links
    }

    pub fn word(self) -> &'a str {
        self.name.text()
    }

    pub fn arguments(self) -> Vec<Argument<'a>> {
        self.call.into_iter().flat_map(Call::arguments).collect()
    }
}

/// The whole chain that starts with `node`.
pub fn chain_around(node: Node<'_>) -> Node<'_> {
    let continues = |outer: &Node<'_>| {
        outer.range().start == node.range().start
            && matches!(outer.kind(), Kind::Access | Kind::Call)
    };
    node.ancestors()
        .skip(1)
        .take_while(continues)
        .last()
        .unwrap_or(node)
}

pub fn is_regex(node: Node<'_>) -> bool {
    node.source().is_javascript() && node.is(Kind::Other) && node.token("/").is_some()
}
