//! The code that runs for one test.

use std::collections::HashSet;

use crate::{
    path::Location,
    project::Codebase,
    syntax::{Call, Declaration, Kind, Node, TestBlockKind},
};

impl Codebase {
    /// The test declared at a place, then the hooks and the variables of the groups around it.
    /// Functions that it calls are left to [`Self::reach`], unless they are local ones.
    pub fn test_nodes(&self, at: &Location) -> Vec<Node<'_>> {
        let Some(start) = self.source(&at.path).and_then(|source| source.node_at(at)) else {
            return Vec::new();
        };
        let Some(test) = start.enclosing_calls().next().map(Call::node) else {
            return Vec::new();
        };
        let beside = |kind: Kind| {
            let holders = test.ancestors().filter(move |node| node.is(kind));
            let parts = holders.flat_map(Node::children);
            parts.filter(move |part| !part.contains(test))
        };
        let in_file = beside(Kind::File).filter(|part| part.is(Kind::ExpressionStatement));
        let around = beside(Kind::Block).chain(in_file);
        let (others, mut unused): (Vec<_>, Vec<_>) =
            around.partition(|node| node.declared().is_empty());

        let mut nodes = vec![test];
        nodes.extend(others.into_iter().filter(|statement| is_set_up(*statement)));
        // A loop that registers the test supplies its inputs.
        nodes.extend(beside(Kind::Loop));
        let mut next = 0;
        while let Some(node) = nodes.get(next) {
            let names: HashSet<&str> = node.identifiers().map(Node::text).collect();
            let is_used = |found: &Declaration<'_>| names.contains(found.name());
            nodes.extend(unused.extract_if(.., |local| local.declared().iter().any(is_used)));
            next += 1;
        }
        nodes
    }
}

/// A hook, or a statement such as `ensureInitialized()` that runs while tests are registered.
fn is_set_up(statement: Node<'_>) -> bool {
    let describes = |call: Call<'_>| call.positional(0).map(Node::kind) == Some(Kind::String);
    match statement.test_blocks().next() {
        Some(block) => !matches!(block.kind, TestBlockKind::Test | TestBlockKind::Group),
        // A call with a description is the project's own way to declare a test.
        None => !statement.calls().any(describes),
    }
}
