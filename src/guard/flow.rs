//! What a function gives back, what a condition decides, and when code runs.

use super::prelude::*;
use crate::syntax::Function;

/// The operators that compare by order.
pub const ORDERINGS: &[&str] = &["<", "<=", ">", ">="];

/// The two branches of the nearest `if` or `?:` whose condition holds the node.
pub fn branches_on(node: Node<'_>) -> Vec<Node<'_>> {
    let tests_node = |around: &Node<'_>| around.condition().is_some_and(|test| test.contains(node));
    let choice = node.ancestors().find(tests_node);
    choice.into_iter().flat_map(Node::branches).collect()
}

/// Whether the code does nothing but write to a log, if that.
pub fn only_logs(code: Node<'_>) -> bool {
    code.statements().into_iter().all(|statement| {
        let call = statement.without_semicolon().as_call();
        call.is_some_and(|call| Vocabulary::of(code).logging.has(call.name()))
    })
}

/// Each expression that a function can give back. A `?:`, `??` or `switch` counts as its branches.
pub fn returned<'a>(function: impl Into<Option<Function<'a>>>) -> Vec<Node<'a>> {
    let mut unread = Vec::from_iter(function.into().into_iter().flat_map(Function::results));
    let mut results = Vec::new();
    while let Some(result) = unread.pop().map(Node::bare) {
        match result.kind() {
            Kind::Conditional => unread.extend(result.branches()),
            Kind::Switch => unread.extend(cases(result).filter_map(|case| case.children().last())),
            _ if let Some(sides) = result.sides_of(&["??"]) => unread.extend(sides),
            _ => results.push(result),
        }
    }
    results
}

pub fn cases(switch: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    switch.children().filter(|part| part.is(Kind::SwitchCase))
}

/// Whether the code runs when a test is over.
pub fn is_in_tear_down(code: Node<'_>) -> bool {
    let mut around = code.enclosing_calls().map(Call::name);
    around.any(|name| matches!(name, "tearDown" | "tearDownAll" | "addTearDown"))
}
