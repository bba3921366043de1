//! Answers for mocks, stores and platform channels. An answer that decides something is an input of the test.

use super::{
    inert::{does_nothing, only_builds},
    insertion::Insertion,
    proof::Proof,
};
use crate::guard::prelude::*;

const STUBBED_INPUT: &str = "a stubbed value is an input, and only you know the right one";
const REPLACED: &str = "this replaces a stub that the test already has";

/// Only a method that returns nothing, or a bloc's first state, can be stubbed without deciding anything.
pub fn answer(
    proof: &Proof<'_>,
    stub: Call<'_>,
    stubbed: Node<'_>,
    at: Insertion<'_>,
) -> Option<Objection> {
    let (node, method) = (stub.node(), member_of(stubbed));
    let mut known = at.preceding_calls().filter_map(stubbed_call);
    if known.any(|known| member_of(known) == method) {
        return Some(reject(node, REPLACED));
    }
    let name = method.last().copied().unwrap_or_default();
    let declared = proof.diff.after.declarations_named(name).into_iter();
    let types = declared.filter_map(Declaration::type_).collect_vec();
    let is_void = types.is_empty() || types.into_iter().any(holds_nothing);
    let callback = stub.positional(0).and_then(Node::as_function);
    let answers_nothing = stub.name() == "thenAnswer" && callback.is_some_and(does_nothing);
    let is_plain = stubbed.calls().skip(1).all(|inner| {
        Role::Lookup.has(inner.name())
            || inner.class_name().is_some()
            || only_builds(proof, inner.node())
    });
    let starts_as_real = name == "state"
        && stub.name() == "thenReturn"
        && stubbed
            .first_name()
            .zip(stub.positional(0))
            .is_some_and(|(mock, state)| is_initial(proof, mock, state));
    (!(answers_nothing && is_void && is_plain || starts_as_real))
        .then(|| review(node, STUBBED_INPUT))
}

/// `whenListen` decides nothing if the mock only rests in the real bloc's first state.
pub fn listened(proof: &Proof<'_>, stub: Call<'_>, at: Insertion<'_>) -> Option<Objection> {
    let (node, mock) = (stub.node(), stub.positional(0)?);
    let is_same_mock = |old: Call<'_>| {
        old.name() == stub.name() && old.positional(0).map(Node::text) == Some(mock.text())
            || stubbed_call(old).is_some_and(|known| member_of(known) == [mock.text(), "state"])
    };
    if at.preceding_calls().any(is_same_mock) {
        return Some(reject(node, REPLACED));
    }
    let is_silent = stub
        .positional(1)
        .and_then(|states| states.as_call_of(&["empty"]));
    let rests = is_silent.is_some_and(|stream| stream.class_name() == Some("Stream"))
        && stub
            .named("initialState")
            .is_some_and(|state| is_initial(proof, mock, state));
    (!rests).then(|| review(node, STUBBED_INPUT))
}

/// Whether `state` is what the bloc that `mock` stands in for passes to `super`.
fn is_initial(proof: &Proof<'_>, mock: Node<'_>, state: Node<'_>) -> bool {
    let code = proof.diff.after;
    let class = code
        .type_of(mock)
        .and_then(|type_| code.definition(mock.source(), type_.name()));
    let real = class
        .into_iter()
        .flat_map(|class| code.lineage(class))
        .filter(|class| !proof.is_test_code(*class));
    let words = |node: Node<'_>| node.spelling().filter(|word| *word != "const").join(" ");
    let mut first = real.flat_map(Declaration::first_super_arguments);
    first.any(|initial| words(initial) == words(state))
}

pub fn store(proof: &Proof<'_>, call: Call<'_>, at: Insertion<'_>) -> Option<Objection> {
    if at.preceding_calls().any(|old| old.names() == call.names()) {
        let reason = "this replaces the stored values that the test was given";
        return Some(reject(call.node(), reason));
    }
    let values = proof.diff.follow(call.positional(0)?);
    require(!values.is(Kind::SetOrMap) || values.elements().next().is_some())?;
    let reason = "stored values are inputs, and only you know the right ones";
    Some(review(call.node(), reason))
}

pub fn channel<'a>(call: Call<'a>, at: Insertion<'a>) -> Option<Objection> {
    let channel = |call: Call<'a>| {
        let given = call.positional(1).and(call.positional(0));
        given.or(call.receiver()).map(Node::text)
    };
    let is_same = |old: Call<'a>| old.name() == call.name() && channel(old) == channel(call);
    if !at.is_after_the_checks(call.node()) && at.preceding_calls().any(is_same) {
        let reason = "this replaces the handler that the test already has";
        return Some(reject(call.node(), reason));
    }
    let mut answers = call.values().last()?.as_function()?.results();
    require(answers.any(|answer| matches!(answer.kind(), Kind::Boolean | Kind::Number)))?;
    let reason = "a platform's answer is an input, and only you know the right one";
    Some(review(call.node(), reason))
}

/// The `mock.method(…)` in `when(() => mock.method(…)).then…(…)`.
pub fn stubbed_call(stub: Call<'_>) -> Option<Node<'_>> {
    let target = stub.receiver()?.as_call_of(&["when"])?.positional(0)?;
    let deferred = target
        .as_function()
        .and_then(|closure| closure.expression());
    Some(deferred.unwrap_or(target))
}

/// The mock and its member, without arguments.
pub fn member_of(stubbed: Node<'_>) -> Vec<&str> {
    let call = stubbed.as_call();
    call.map_or_else(|| stubbed.names().collect(), Call::names)
}

/// Whether a type is `void`, or a `Future` or the like of it.
fn holds_nothing(written: Node<'_>) -> bool {
    let type_ = written.as_type();
    type_.name() == "void" || matches!(type_.arguments(), [only] if only.name() == "void")
}
