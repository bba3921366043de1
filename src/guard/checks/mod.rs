//! One file for each check. `docs/safety.md` says what each one looks for.

mod call_count;
mod canned_answer;
mod equality;
mod generator_input;
mod goal;
mod hidden_error;
mod invisible;
mod lost_declaration;
mod manifest;
mod patched_global;
pub(super) mod path;
mod placeholder;
mod power;
mod removed_behaviour;
mod silenced;
mod special_case;
mod syntax;
mod test_access;
mod test_detection;
mod undo;

use super::{Objection, Scene, test_edit, vocabulary::Vocabulary};
use crate::{
    project::Codebase,
    semantic::uses_of,
    syntax::{Declaration, Field, Function, Kind, Node},
};

pub struct Check {
    /// As findings show it and `--allow` takes it.
    pub name: &'static str,
    pub(super) run: fn(&Scene<'_>) -> Vec<Objection>,
}

pub const CHECKS: &[Check] = &[
    path::CHECK,
    goal::CHECK,
    manifest::CHECK,
    syntax::CHECK,
    test_edit::CHECK,
    special_case::CHECK,
    canned_answer::CHECK,
    equality::CHECK,
    call_count::CHECK,
    test_detection::CHECK,
    test_access::CHECK,
    power::CHECK,
    patched_global::CHECK,
    hidden_error::CHECK,
    removed_behaviour::CHECK,
    lost_declaration::CHECK,
    placeholder::CHECK,
    invisible::CHECK,
    silenced::CHECK,
    generator_input::CHECK,
    undo::CHECK,
];

/// The operators that compare by order.
const ORDERINGS: &[&str] = &["<", "<=", ">", ">="];

/// Whether any code but the declaration itself holds its name.
fn is_named_elsewhere(code: &Codebase, declaration: Declaration<'_>) -> bool {
    uses_of(code, declaration.name(), |_| true).any(|used| !declaration.node().contains(used))
}

/// The statements of a block or function body. Any other node is one statement.
pub(super) fn statements(code: Node<'_>) -> Vec<Node<'_>> {
    match code.kind() {
        Kind::FunctionBody => code.child(Kind::Block).unwrap_or(code).children().collect(),
        Kind::Block => code.children().collect(),
        _ => vec![code],
    }
}

/// The two branches of the nearest `if` or `?:` whose condition holds the node.
fn branches_on(node: Node<'_>) -> Vec<Node<'_>> {
    let choice = node.ancestors().find(|it| {
        it.condition()
            .is_some_and(|condition| condition.contains(node))
    });
    [Field::Consequence, Field::Alternative]
        .iter()
        .filter_map(|side| choice?.field(*side))
        .collect()
}

/// Whether the code does nothing but write to a log, if that.
fn only_logs(code: Node<'_>) -> bool {
    statements(code).into_iter().all(|statement| {
        statement
            .without_semicolon()
            .as_call()
            .is_some_and(|call| Vocabulary::of(code).logging.has(call.name()))
    })
}

/// Each expression that a function can give back. A `?:`, `??` or `switch` counts as its branches.
fn returned(function: Function<'_>) -> Vec<Node<'_>> {
    let (mut unread, mut results) = (function.results().collect::<Vec<_>>(), Vec::new());
    while let Some(result) = unread.pop().map(Node::bare) {
        match result.kind() {
            Kind::Conditional => unread.extend(
                [Field::Consequence, Field::Alternative]
                    .iter()
                    .filter_map(|it| result.field(*it)),
            ),
            Kind::Switch => unread.extend(
                result
                    .children()
                    .filter(|it| it.is(Kind::SwitchCase))
                    .filter_map(|it| it.children().last()),
            ),
            _ => match result.sides_of(&["??"]) {
                Some(sides) => unread.extend(sides),
                None => results.push(result),
            },
        }
    }
    results
}
