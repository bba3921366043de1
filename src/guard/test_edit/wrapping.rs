//! Finding the widget that a test pumps again, inside new ancestors or in the hands of a helper.

use std::iter;

use super::{
    ancestor::{self, child_slots, content},
    proof::{Objections, Proof, rejects},
    router::app_class,
};
use crate::guard::prelude::*;

/// What speaks against `new` as an ancestor of `old`, or `None` if `old` is not inside it.
pub fn wrapped<'a>(proof: &Proof<'a>, old: Node<'a>, new: Call<'a>) -> Option<Objections> {
    if is_lifted_out_of(old, new) {
        return Some(Vec::new());
    }
    let is_app = app_class(new).is_some();
    let has_grown = new.node().calls().count() > old.calls().count()
        || new
            .values()
            .any(|value| extracted(proof, old, value).is_some());
    // An app gives the direction of text too.
    let directed = old.as_call().filter(|old| is_app && is_left_to_right(*old));
    let is_helper = proof
        .diff
        .callee(new)
        .is_some_and(|own| proof.is_test_code(own));
    let is_frame = old.as_call().is_some_and(|old| Role::Frame.has(old.name()));
    let takes_over_frame = is_helper || is_app && is_frame;

    let mut cores = Vec::from_iter(has_grown.then_some(old));
    cores.extend(directed.and_then(|old| old.named("child")));
    cores.extend(unframed(old).skip(1).filter(|_| takes_over_frame));
    let (slot, mut objections) = cores.into_iter().find_map(|core| {
        child_slots(new).find_map(|slot| {
            let inner = proof.compare(core, content(slot.value)?);
            (!rejects(&inner) || holds(slot.value, core)).then_some((slot, inner))
        })
    })?;
    objections.extend(ancestor::judge(proof, new, slot));
    objections.extend(ancestor::provided_twice(proof, old, new.node()));
    objections.extend(ancestor::hidden_context(proof, old, new));
    Some(objections)
}

/// A helper of the tests in place of `pumpWidget`. It may take over the app and scaffold around the widget.
pub fn pumped_by_helper(proof: &Proof<'_>, old: Call<'_>, new: Call<'_>) -> Option<Objections> {
    let helpers = proof.diff.after.declarations_named(new.name());
    require(!helpers.is_empty() && helpers.iter().all(|helper| proof.is_test_code(*helper)))?;
    let tester = old.receiver().map(Node::text);
    let given = new.values().filter(|value| Some(value.text()) != tester);
    let (given, pumped) = (given.exactly_one().ok()?, old.values().exactly_one().ok()?);
    let readings = unframed(pumped).map(|widget| proof.compare(widget, given));
    let mut objections = readings.min_by_key(Vec::len)?;
    for helper in helpers {
        objections.extend(ancestor::helper(proof, helper, new.node()));
    }
    Some(objections)
}

/// The value of a new, unchanging local that stands where an object was built.
pub fn extracted<'a>(proof: &Proof<'a>, old: Node<'a>, new: Node<'a>) -> Option<Node<'a>> {
    old.as_call()?.class_name()?;
    require(new.is(Kind::Identifier) && !proof.is_in_assertion(old))?;
    let local = proof.diff.declaration(new)?;
    require(proof.is_new(local) && local.node().parent() == new.enclosing(Kind::Block))?;
    require(local.has_modifier("final") || local.has_modifier("const"))?;
    local.value()
}

/// The widget, then the child of each app or scaffold that is given nothing else.
fn unframed(widget: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    iter::successors(Some(widget), |outer| {
        let frame = outer.as_call()?;
        require(Role::App.has(frame.name()) || Role::Frame.has(frame.name()))?;
        frame.values().exactly_one().ok()
    })
}

/// Whether `old` lies unchanged somewhere inside `new`.
fn holds(new: Node<'_>, old: Node<'_>) -> bool {
    let (whole, part) = (words(new.tokens()), words(old.tokens()));
    whole.windows(part.len().max(1)).contains(&&part[..])
}

/// Whether `provider` stood somewhere inside `old`, and has only been moved up around it.
fn is_lifted_out_of<'a>(old: Node<'a>, provider: Call<'a>) -> bool {
    let shell = |call: Call<'a>| {
        let child = call.named("child").filter(|_| supplies(call))?;
        let own = call.node().tokens().filter(|token| !child.contains(*token));
        Some((own.collect_vec(), child))
    };
    let Some((new_shell, rest)) = shell(provider) else {
        return false;
    };
    old.calls().skip(1).filter_map(shell).any(|(old_shell, _)| {
        let without_shell = old.tokens().filter(|token| !old_shell.contains(token));
        words(without_shell) == words(rest.tokens()) && words(old_shell) == words(new_shell.clone())
    })
}

fn supplies(call: Call<'_>) -> bool {
    let is_scope = |class| Role::Supplies(library::Sought::Scope).has(class);
    call.class_name()
        .is_some_and(|class| library::is_provider(class) || is_scope(class))
}

fn words<'a>(tokens: impl IntoIterator<Item = Node<'a>>) -> Vec<&'a str> {
    let words = tokens.into_iter().flat_map(Node::spelling);
    words.filter(|word| *word != "const").collect()
}

fn is_left_to_right(call: Call<'_>) -> bool {
    let direction = call.named("textDirection").and_then(Node::last_name);
    call.name() == "Directionality"
        && direction.is_some_and(|name| name.is_member_name() && name.text() == "ltr")
}
