//! The values that new set-up hands to the code under test. None may do its work or hold the expected result.

use super::{
    fake,
    inert::{is_inert, is_plain_constructor, only_builds},
    proof::{Objections, Proof, when},
    reasons::{not_set_up, screen_setting, swallows},
};
use crate::{guard::prelude::*, semantic::uses_of};

pub fn judge(proof: &Proof<'_>, value: Node<'_>) -> Objections {
    let sets = |node: Node<'_>| node.token("=").is_some();
    let judge_part = |part: Node<'_>| match part.kind() {
        Kind::String | Kind::Number => Vec::from_iter(fake::supplied_answer(proof, part)),
        Kind::Identifier if part.is_bare_name() => named(proof, part),
        Kind::Identifier => when(Role::ScreenSetting.has(part.text()), || {
            screen_setting(part)
        }),
        Kind::Cascade if sets(part) || part.children().any(sets) => vec![not_set_up(part)],
        Kind::AssignmentTarget | Kind::Try | Kind::Loop => {
            vec![not_set_up(part.parent().unwrap_or(part))]
        }
        _ if let Some(call) = part.as_call()
            && !is_neutral(call) =>
        {
            made(proof, call)
        }
        _ => Vec::new(),
    };
    let parts = value.descendants_entering(|part| !part.as_call().is_some_and(is_neutral));
    proof.step(value, || parts.flat_map(judge_part).collect())
}

/// What the patch itself declares is judged as if it stood here.
fn named(proof: &Proof<'_>, name: Node<'_>) -> Objections {
    match proof.diff.declaration(name) {
        Some(own) if own.contains(name) || !proof.is_new(own) => Vec::new(),
        Some(own) if own.is_type() => fake::classes(proof, own),
        Some(own) if let Some(code) = own.body().or(own.value()) => judge(proof, code),
        _ => Vec::new(),
    }
}

fn made(proof: &Proof<'_>, call: Call<'_>) -> Objections {
    let node = call.node();
    match (call.class_name(), proof.class_of(call)) {
        (Some(class), _) if Role::Display.has(class) => {
            let predicate = "in set-up could be found in place of the app's own";
            vec![reject_code(node, predicate)]
        }
        (_, Some(own)) if !proof.is_test_code(own) => overridden_defaults(proof, call, own),
        (Some(_), _) => Vec::new(),
        _ if swallows(node) => vec![not_set_up(node)],
        _ if Role::Lookup.has(call.name()) => Vec::new(),
        _ if is_done_by_the_app(proof, call) || is_factory_function(proof, call) => Vec::new(),
        _ => {
            let predicate = "in set-up may do some of the work under test";
            vec![review_code(node, predicate)]
        }
    }
}

/// A default is what the app gets. A test that sets another value no longer checks it.
pub fn overridden_defaults(
    proof: &Proof<'_>,
    call: Call<'_>,
    class: Declaration<'_>,
) -> Objections {
    let constructor = class.member(call.name());
    let parameters = constructor.map_or(Vec::new(), Declaration::parameters);
    let is_data = |value: &Node<'_>| {
        let value = proof.diff.follow(*value);
        match value.kind() {
            Kind::List | Kind::SetOrMap => !value.is_leaf(),
            kind => matches!(
                kind,
                Kind::String | Kind::Number | Kind::Boolean | Kind::Access
            ),
        }
    };
    let optional = parameters
        .iter()
        .filter(|own| !own.is_required && own.name != "key");
    let given = optional.filter_map(|own| call.argument_for(own.name, &parameters));
    let objection =
        |value| review_code(value, "replaces a default, and so is an input of the test");
    given.filter(is_data).map(objection).collect()
}

/// The first class that some code names or holds in a variable, after the types that it stands in for.
pub fn types_in<'a>(proof: &Proof<'a>, code: Node<'a>) -> Vec<&'a str> {
    let parts = match code.as_call().filter(|call| !is_plain_constructor(*call)) {
        Some(call) => [call.type_arguments(), Some(call.argument_list())],
        None => [Some(code), None],
    };
    let class_in = |code: Node<'a>| code.identifiers().find(|name| name.is_capitalised());
    let mut names = parts.into_iter().flatten().flat_map(Node::bare_names);
    let first = names
        .find_map(|name| class_in(name).or_else(|| class_in(proof.diff.declaration(name)?.node())));
    let class = first.and_then(|name| proof.diff.declaration(name));
    let double = class.filter(|class| proof.diff.after.is_double(*class));
    let above = double
        .into_iter()
        .flat_map(Declaration::supertypes)
        .map(Node::type_name);
    let stood_for = above.filter(|name| !Role::MockBase.has(name) && !Role::FakeBase.has(name));
    stood_for.chain(first.map(Node::text)).collect()
}

/// Whether the call builds a measure or a finder, whose arguments are no data of the test.
fn is_neutral(call: Call<'_>) -> bool {
    let (node, class) = (call.node(), call.class_name());
    class.is_some_and(|class| Role::NeutralValue.has(class))
        || call.names().first() == Some(&"find") && is_inert(node) && !node.has(Kind::Closure)
}

/// Whether a function gives a value. An old helper must only build it, and a new one is judged by its name.
fn is_factory_function(proof: &Proof<'_>, call: Call<'_>) -> bool {
    let function = proof
        .diff
        .callee(call)
        .filter(|_| call.receiver().is_none());
    function.is_some_and(|own| {
        let is_old_helper = proof.is_test_code(own) && !proof.is_new(own);
        own.type_().is_some_and(|result| result.text() != "void")
            && (!is_old_helper || only_builds(proof, call.node()))
    })
}

/// Whether the call is part of a cascade such as `Bloc()..add(Started())` that the app has too.
fn is_done_by_the_app(proof: &Proof<'_>, call: Call<'_>) -> bool {
    let code = proof.diff.before;
    call.node().enclosing(Kind::Cascade).is_some_and(|whole| {
        let uses = uses_of(code, call.name(), |path| !code.is_test_code(path));
        let mut around = uses.flat_map(Node::ancestors);
        around.any(|known| known.is(Kind::Cascade) && known.spelled_like(whole))
    })
}
