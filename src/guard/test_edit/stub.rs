//! Answers for mocks, stores and platform channels. An answer that decides something is an input of the test.

use super::{Objections, Proof, addition::Spot, value::does_nothing, when};
use crate::{
    guard::{
        objection::{reject, review},
        scene::Constant,
        vocabulary::set_up::LOOKUPS,
    },
    syntax::{Call, Declaration, Kind, Node},
};

impl<'a> Proof<'_, 'a> {
    /// Only a method that returns nothing can be stubbed without deciding anything.
    pub(super) fn stub(&self, stub: Call<'a>, stubbed: Node<'a>, spot: Spot<'_, 'a>) -> Objections {
        let (node, method) = (stub.node(), member_of(stubbed));
        let mut known = spot
            .preceding()
            .into_iter()
            .flat_map(Node::calls)
            .filter_map(stubbed_call);
        if known.any(|known| member_of(known) == method) {
            return vec![reject(
                node,
                "this replaces a stub that the test already has",
            )];
        }
        let declared = self
            .scene
            .after
            .declarations_named(method.last().copied().unwrap_or_default());
        let mut types = declared
            .into_iter()
            .filter_map(Declaration::type_)
            .peekable();
        let is_void = types.peek().is_none()
            || types.any(|it| it.text().ends_with("<void>") || it.text() == "void");
        let answers_nothing = stub
            .positional(0)
            .and_then(Node::as_function)
            .is_some_and(does_nothing);
        let is_plain = stubbed.calls().skip(1).all(|inner| {
            LOOKUPS.has(inner.name())
                || inner.class_name().is_some()
                || self.only_builds(inner.node())
        });
        when(
            !(stub.name() == "thenAnswer" && answers_nothing && is_void && is_plain),
            || {
                review(
                    node,
                    "a stubbed value is an input, and only you know the right one",
                )
            },
        )
    }

    pub(super) fn mock_store(&self, call: Call<'a>, spot: Spot<'_, 'a>) -> Objections {
        let node = call.node();
        if spot
            .preceding()
            .into_iter()
            .flat_map(Node::calls)
            .any(|known| known.names() == call.names())
        {
            return vec![reject(
                node,
                "this replaces the stored values that the test was given",
            )];
        }
        let is_filled = call.positional(0).is_some_and(|values| {
            let values = Constant::follow(self.scene.after, values);
            !values.is(Kind::SetOrMap)
                || values
                    .children()
                    .any(|entry| !entry.is(Kind::TypeArguments))
        });
        when(is_filled, || {
            review(
                node,
                "stored values are inputs, and only you know the right ones",
            )
        })
    }
}

pub(super) fn mock_channel<'a>(call: Call<'a>, spot: Spot<'_, 'a>) -> Objections {
    let node = call.node();
    let channel = |it: Call<'a>| {
        it.positional(1)
            .and(it.positional(0))
            .or(it.receiver())
            .map(Node::text)
    };
    let mut known = spot.preceding().into_iter().flat_map(Node::calls);
    if !spot.is_after_the_checks(node)
        && known.any(|it| it.name() == call.name() && channel(it) == channel(call))
    {
        return vec![reject(
            node,
            "this replaces the handler that the test already has",
        )];
    }
    let handler = call
        .arguments()
        .last()
        .and_then(|it| it.value.as_function());
    let decides = |answer: Node<'_>| matches!(answer.kind(), Kind::Boolean | Kind::Number);
    when(handler.is_some_and(|it| it.results().any(decides)), || {
        review(
            node,
            "a platform's answer is an input, and only you know the right one",
        )
    })
}

/// The `mock.method(…)` in `when(() => mock.method(…)).then…(…)`.
pub(super) fn stubbed_call(stub: Call<'_>) -> Option<Node<'_>> {
    let target = stub
        .receiver()?
        .as_call()
        .filter(|call| call.name() == "when")?
        .positional(0)?;
    Some(
        target
            .as_function()
            .and_then(|function| function.expression())
            .unwrap_or(target),
    )
}

/// The mock and its member, without arguments.
pub(super) fn member_of(stubbed: Node<'_>) -> Vec<&str> {
    stubbed.as_call().map_or_else(
        || stubbed.identifiers().map(Node::text).collect(),
        Call::names,
    )
}
