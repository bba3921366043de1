//! The code that runs for one test.

use std::collections::HashSet;

use crate::{
    path::Location,
    project::Codebase,
    syntax::{Call, Kind, Node, TestBlockKind},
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
        let in_blocks = test
            .ancestors()
            .filter(|node| node.is(Kind::Block))
            .flat_map(Node::children);
        let in_file = test
            .enclosing(Kind::File)
            .into_iter()
            .flat_map(Node::children);
        let around =
            in_blocks.chain(in_file.filter(|statement| statement.is(Kind::ExpressionStatement)));
        let (mut unused, others): (Vec<_>, Vec<_>) = around
            .filter(|statement| !statement.contains(test))
            .partition(|node| !node.declared().is_empty());

        let mut nodes = vec![test];
        nodes.extend(others.into_iter().filter(|statement| is_set_up(*statement)));
        // A loop that registers the test supplies its inputs.
        let loops = test.ancestors().filter(|node| node.is(Kind::Loop));
        nodes.extend(
            loops
                .flat_map(Node::children)
                .filter(|part| !part.contains(test)),
        );
        let mut next = 0;
        while let Some(node) = nodes.get(next) {
            let names: HashSet<&str> = node.identifiers().map(Node::text).collect();
            nodes.extend(unused.extract_if(.., |local| {
                local
                    .declared()
                    .iter()
                    .any(|found| names.contains(found.name()))
            }));
            next += 1;
        }
        nodes
    }
}

/// A hook, or a statement such as `ensureInitialized()` that runs while tests are registered.
fn is_set_up(statement: Node<'_>) -> bool {
    match statement.test_blocks().next() {
        Some(block) => !matches!(block.kind, TestBlockKind::Test | TestBlockKind::Group),
        // A call with a description is the project's own way to declare a test.
        None => !statement.calls().any(|call| {
            call.positional(0)
                .is_some_and(|first| first.is(Kind::String))
        }),
    }
}
