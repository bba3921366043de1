//! Where a new statement stands among the old ones.

use crate::{
    guard::{flow::is_in_tear_down, prelude::*},
    syntax::TestBlockKind::{self, Group, SetUp, SetUpAll, Test},
};

/// A place between two statements of the old tree.
#[derive(Clone, Copy)]
pub struct Insertion<'a> {
    pub block: Node<'a>,
    pub earlier: &'a [Node<'a>],
    pub later: &'a [Node<'a>],
}

impl<'a> Insertion<'a> {
    /// The place between `statements` that lies before the one at `index`.
    pub fn new(block: Node<'a>, statements: &'a [Node<'a>], index: usize) -> Self {
        let (earlier, later) = statements.split_at(index);
        Self {
            block,
            earlier,
            later,
        }
    }

    /// The old statements that may run before the addition does, in the same test.
    pub fn preceding(self) -> impl Iterator<Item = Node<'a>> {
        let around = self
            .block
            .parent()
            .into_iter()
            .flat_map(Node::statements_around);
        let later = self.later.iter().copied();
        around
            .filter(move |statement| !statement.contains(self.block))
            .chain(self.earlier.iter().copied())
            .chain(later.filter(|statement| block_kind(*statement) == Some(SetUpAll)))
            .filter(|statement| matches!(block_kind(*statement), None | Some(SetUp | SetUpAll)))
    }

    pub fn preceding_calls(self) -> impl Iterator<Item = Call<'a>> {
        self.preceding().flat_map(Node::calls)
    }

    /// Whether these are the statements of a test itself, and not of a block or closure in it.
    pub fn is_in_test(self) -> bool {
        let is_body = self.block.is(Kind::FunctionBody);
        let body = if is_body {
            Some(self.block)
        } else {
            self.block.parent()
        };
        body.and_then(owning_block) == Some(Test)
    }

    /// Whether the test has made all its checks when `addition` runs.
    pub fn is_after_the_checks(self, addition: Node<'_>) -> bool {
        is_in_tear_down(addition) || self.later.is_empty() && self.is_in_test()
    }
}

/// The kind of test, group or hook that a statement declares.
pub fn block_kind(statement: Node<'_>) -> Option<TestBlockKind> {
    Some(statement.sole_call()?.as_test_block()?.kind)
}

pub fn is_test_or_group(statement: Node<'_>) -> bool {
    matches!(block_kind(statement), Some(Test | Group))
}

/// The kind of the nearest test, group or hook around the node.
pub fn block_around(node: Node<'_>) -> Option<TestBlockKind> {
    Some(node.enclosing_test_blocks().next()?.kind)
}

/// The kind of test or hook whose callback has this body.
pub fn owning_block(body: Node<'_>) -> Option<TestBlockKind> {
    let block = body.enclosing_calls().next()?.as_test_block()?;
    (block.callback()?.body() == body).then_some(block.kind)
}

/// Whether the code runs while tests are registered, and so before them all.
pub fn runs_at_registration(node: Node<'_>) -> bool {
    node.enclosing_test_blocks()
        .all(|block| block.kind == Group)
}

/// The hooks of a kind that run for the test at `place`.
pub fn hooks_around(place: Node<'_>, kind: TestBlockKind) -> impl Iterator<Item = Node<'_>> {
    let around = place.statements_around();
    around.filter(move |hook| block_kind(*hook) == Some(kind) && !hook.contains(place))
}
