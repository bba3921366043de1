//! Code that changes nothing when it runs.

use super::proof::Proof;
use crate::{guard::prelude::*, syntax::Function};

/// How many builders may call one another. It also ends a recursion.
const MAX_BUILDERS: usize = 3;

/// Whether evaluating the node only builds values.
pub fn is_inert(node: Node<'_>) -> bool {
    is_inert_but_for(node, |_| false)
}

/// Like [`is_inert`], but it may call the project's builders, such as `Loan aLoan() => Loan(…)`.
pub fn only_builds(proof: &Proof<'_>, node: Node<'_>) -> bool {
    only_builds_within(proof, node, MAX_BUILDERS)
}

fn only_builds_within(proof: &Proof<'_>, node: Node<'_>, depth: usize) -> bool {
    is_inert_but_for(node, |call| {
        let builder = proof.diff.callee(call).filter(|own| !proof.is_new(*own));
        let body = builder.and_then(Declaration::body);
        depth > 0 && body.is_some_and(|body| only_builds_within(proof, body, depth - 1))
    })
}

fn is_inert_but_for(node: Node<'_>, is_harmless: impl Fn(Call<'_>) -> bool) -> bool {
    use Kind::{AssignmentTarget, Await, Cascade, Closure};
    let mut evaluated = node.descendants_entering(|part| !part.is(Closure));
    evaluated.all(|part| match part.as_call() {
        Some(call) => builds(call) || is_harmless(call),
        None => !matches!(part.kind(), AssignmentTarget | Cascade | Await),
    })
}

fn builds(call: Call<'_>) -> bool {
    is_plain_constructor(call)
        || call.const_keyword().is_some()
        || call.class_name().is_some() && Role::Factory.has(call.name())
        || is_finder_part(call)
}

pub fn is_plain_constructor(call: Call<'_>) -> bool {
    call.class_name() == Some(call.name())
}

pub fn is_finder_part(call: Call<'_>) -> bool {
    Role::FinderPart.has(&call.dotted_name())
}

/// Whether a function is empty, completes with nothing, or only says that it is not implemented.
pub fn does_nothing(function: Function<'_>) -> bool {
    use Kind::{Boolean, List, Number, String};
    let (body, words) = (function.body(), Vocabulary::of(function.body()));
    let is_data = |part: Node<'_>| matches!(part.kind(), String | Number | Boolean | List);
    let is_empty = |name| matches!(name, "Future" | "value") || words.stub_errors.has(name);
    !body.descendants().any(is_data) && body.names().all(is_empty)
}
