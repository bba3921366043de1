//! `tester.runAsync` and `try … finally`, which run the code inside them once, in order, and hide no failure.

use super::reasons::swallows;
use crate::{guard::prelude::*, syntax::Function};

/// The statements of `code`, with those of its envelopes in their place, unless the `old` statements had any.
pub fn opened<'a>(code: Node<'a>, old: &[Node<'_>]) -> Vec<Node<'a>> {
    let statements = code.statements();
    let has_envelope = |all: &[Node<'_>]| all.iter().any(|one| contents(*one).is_some());
    // `runAsync` hands an error to the binding, from which `takeException` could take it.
    if !has_envelope(&statements) || has_envelope(old) || swallows(code) {
        return statements;
    }
    let open = |statement| contents(statement).unwrap_or(vec![statement]);
    statements.into_iter().flat_map(open).collect()
}

fn contents(statement: Node<'_>) -> Option<Vec<Node<'_>>> {
    let leaves_early = |code: Node<'_>| code.has(Kind::Return) || code.has(Kind::Jump);
    if statement.is(Kind::Try) {
        let blocks = statement.descendants_entering(|part| !part.is(Kind::Block));
        let [tried, last] = blocks.filter(|part| part.is(Kind::Block)).collect_array()?;
        require(statement.handlers().is_empty() && !leaves_early(last))?;
        return Some([tried.statements(), last.statements()].concat());
    }
    let block = callback(statement.without_semicolon())?.block()?;
    (!leaves_early(block)).then(|| block.statements())
}

/// `load()` for `await tester.runAsync(() => load())`, whose result may be asserted not to be null.
pub fn awaited_for_real(expression: Node<'_>) -> Option<Node<'_>> {
    let asserted = expression
        .if_kind(Kind::NullAssertion)
        .and_then(|whole| whole.children().next());
    let inner = asserted.and_then(|inner| inner.if_kind(Kind::Parenthesized)?.children().next());
    let awaited = callback(inner.unwrap_or(expression))?.expression()?;
    require(!swallows(expression.enclosing(Kind::FunctionBody)?))?;
    Some(awaited)
}

fn callback(expression: Node<'_>) -> Option<Function<'_>> {
    let call = expression.awaited()?.as_call_of(&["runAsync"])?;
    require(call.receiver()?.is(Kind::Identifier) && !call.node().source().declares("runAsync"))?;
    call.values().exactly_one().ok()?.as_function()
}
