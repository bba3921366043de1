//! Finding an old node again in a new one.

use super::{
    ancestor, call, envelope, multi_provider,
    proof::{Objections, Proof, rejects, when},
    reasons::changed,
    rename::is_renamed,
    sequence, value, wrapping,
};
use crate::{guard::prelude::*, project::Codebase, semantic::uses_of, syntax::TestBlockKind};

/// Words and marks that change nothing that a test checks.
const FREE_TOKENS: Names = Names(", const new final var");

/// Two nodes whose texts differ. The new one may be the old one changed, awaited, extracted or wrapped.
pub fn nodes(proof: &Proof<'_>, old: Node<'_>, new: Node<'_>) -> Objections {
    if let Some(inner) = newly_awaited(old, new).or_else(|| wrapping::extracted(proof, old, new)) {
        return proof.compare(old, inner);
    }
    if let Some((old, new)) = old.awaited().zip(envelope::awaited_for_real(new))
        && old.as_call_of(&["runAsync"]).is_none()
    {
        return proof.compare(old, new);
    }
    let direct = alike(proof, old, new);
    let may_wrap = !direct.is_empty() && !proof.is_in_assertion(old);
    let wrapped = new.as_call().filter(|_| may_wrap).and_then(|outer| {
        multi_provider::folded(proof, old, outer).or_else(|| wrapping::wrapped(proof, old, outer))
    });
    let milder = wrapped.filter(|wrapped| rejects(&direct) || wrapped.is_empty());
    milder.unwrap_or(direct)
}

fn alike(proof: &Proof<'_>, old: Node<'_>, new: Node<'_>) -> Objections {
    if let (Some(old), Some(new)) = (old.as_call(), new.as_call()) {
        return call::calls(proof, old, new);
    }
    match old.kind() {
        kind if !new.is(kind) => parts(proof, old, new),
        Kind::Identifier => when(!is_renamed(proof, old, new), || changed(proof, old, new)),
        Kind::String => strings(proof, old, new),
        Kind::FunctionBody => bodies(proof, old, new),
        Kind::Block => sequence::statements(proof, old, new),
        Kind::VariableDeclaration => variables(proof, old, new),
        Kind::Type if (old.text(), new.text()) == ("void", "Future<void>") => Vec::new(),
        Kind::List if may_grow(proof, old) => grown_list(proof, old, new),
        _ if is_type_body(old) && is_type_body(new) => sequence::declarations(proof, old, new),
        _ => parts(proof, old, new),
    }
}

/// Two nodes of one construct, child by child.
fn parts<'a>(proof: &Proof<'a>, old: Node<'a>, new: Node<'a>) -> Objections {
    let is_collection = matches!(old.kind(), Kind::List | Kind::SetOrMap);
    let counts = |part: &Node<'_>| match part.kind() {
        Kind::Token => !FREE_TOKENS.has(part.text()),
        Kind::TypeArguments => !is_collection || old.child(Kind::TypeArguments).is_some(),
        kind => kind != Kind::Comment,
    };
    let parts = |node: Node<'a>| node.all_children().filter(counts);
    let own_text = |node: Node<'a>| node.own_text().into_iter().map(str::trim).join("");
    let has_same_shape = old.is_same_construct(new) && parts(old).count() == parts(new).count();
    if !has_same_shape || own_text(old) != own_text(new) {
        return vec![changed(proof, old, new)];
    }
    let pairs = parts(old).zip(parts(new));
    pairs.flat_map(|(was, is)| proof.compare(was, is)).collect()
}

fn strings(proof: &Proof<'_>, old: Node<'_>, new: Node<'_>) -> Objections {
    let fixed = |text: Node<'_>| {
        let pieces = text.text_around(text.interpolations());
        (pieces.len(), pieces.join("$").replace("\r\n", "\n"))
    };
    if old.string_value().is_some() && old.string_value() == new.string_value() {
        return Vec::new();
    }
    if fixed(old) != fixed(new) {
        return vec![changed(proof, old, new)];
    }
    let holes = old.interpolations().zip(new.interpolations());
    holes.flat_map(|(was, is)| proof.compare(was, is)).collect()
}

fn bodies<'a>(proof: &Proof<'a>, old: Node<'a>, new: Node<'a>) -> Objections {
    let modifier = |body: Node<'a>| {
        let first = body.child(Kind::Token).map(Node::text);
        first.filter(|word| !matches!(*word, "=>" | ";"))
    };
    match (modifier(old), modifier(new)) {
        (None, Some("async")) if !is_awaited_by_its_callers(proof.diff.after, old, new) => {
            let reason =
                "nothing waits for this function once it is `async`, so it can fail unseen";
            vec![reject(new, reason)]
        }
        (None, Some("async")) => sequence::statements(proof, old, new),
        (before, after) if before == after => sequence::statements(proof, old, new),
        _ => vec![changed(proof, old, new)],
    }
}

/// A variable may gain or change its written type, and leave its first value to a `setUp`.
fn variables<'a>(proof: &Proof<'a>, old: Node<'a>, new: Node<'a>) -> Objections {
    let (&[before], &[after]) = (&old.declared()[..], &new.declared()[..]) else {
        return parts(proof, old, new);
    };
    let is_lazy = |own: Declaration<'a>| own.has_modifier("late") && own.value().is_some();
    let keeps_meaning = before.name() == after.name()
        && (is_lazy(before) || !is_lazy(after))
        && old.child(Kind::Annotation).is_some() == new.child(Kind::Annotation).is_some();
    let keeps_type = before.type_().map(Node::text) == after.type_().map(Node::text)
        || after.type_().is_some_and(Node::is_capitalised);
    match (before.value(), after.value()) {
        (Some(value), None) if keeps_meaning && is_assigned_by_set_up(after, value) => Vec::new(),
        _ if !keeps_meaning || !keeps_type => vec![changed(proof, old, new)],
        (Some(was), Some(is)) if was.text() == is.text() => {
            let shared = |(old, new)| call::shared_constant(proof, old, new);
            was.calls().zip(is.calls()).filter_map(shared).collect()
        }
        (Some(was), Some(is)) => proof.compare(was, is),
        (was, is) => when(was != is, || changed(proof, old, new)),
    }
}

fn grown_list(proof: &Proof<'_>, old: Node<'_>, new: Node<'_>) -> Objections {
    let (mut missing, mut objections) = (old.elements().peekable(), Vec::new());
    for element in new.elements() {
        let kept = missing.next_if(|next| proof.compare(*next, element).is_empty());
        if kept.is_none() {
            objections.extend(value::judge(proof, element));
            objections.extend(ancestor::provided_twice(proof, old, element));
        }
    }
    missing
        .next()
        .map_or(objections, |_| parts(proof, old, new))
}

/// Whether every caller in `code` waits for the function with the body `new`, which was `old`.
pub fn is_awaited_by_its_callers<'a>(code: &'a Codebase, old: Node<'a>, new: Node<'a>) -> bool {
    let declared = |body: Node<'a>| body.ancestors().take(3).flat_map(Node::declared).next();
    let Some(function) = declared(new) else {
        let waits = |call: Call<'_>| call.as_test_block().is_some() || call.name() == "runAsync";
        return new.enclosing_calls().next().is_some_and(waits);
    };
    let is_waited_for = |name: Node<'a>| {
        let nearest = name.enclosing_calls().next();
        let call = nearest.filter(|call| call.name_node() == Some(name));
        let user = call.and_then(|call| call.node().parent()).map(Node::kind);
        matches!(user, Some(Kind::Await | Kind::Return | Kind::FunctionBody))
    };
    let old_type = declared(old).and_then(Declaration::type_);
    let uses = || uses_of(code, function.name(), |path| code.is_test_code(path));
    old_type.is_some_and(|written| written.type_name() == "Future")
        || function.name() == "main"
        || uses().all(|name| Some(name) == function.name_node() || is_waited_for(name))
}

/// What `new` waits for, if `old` did not wait.
fn newly_awaited<'a>(old: Node<'a>, new: Node<'a>) -> Option<Node<'a>> {
    require(old.awaited().is_none())?;
    let gains_parentheses = new.is(Kind::Parenthesized) && !old.is(Kind::Parenthesized);
    let inner = new.children().next().filter(|_| gains_parentheses);
    inner.unwrap_or(new).awaited()
}

fn is_type_body(node: Node<'_>) -> bool {
    let mut owners = node.parent().into_iter().flat_map(Node::declared);
    owners.any(|owner| owner.type_body() == Some(node))
}

fn may_grow(proof: &Proof<'_>, list: Node<'_>) -> bool {
    let label = list.parent().and_then(Node::argument_label);
    label.is_some_and(|label| Role::GrowingList.has(label.text())) && !proof.is_in_assertion(list)
}

fn is_assigned_by_set_up(variable: Declaration<'_>, value: Node<'_>) -> bool {
    let blocks = variable
        .node()
        .parent()
        .into_iter()
        .flat_map(Node::test_blocks);
    let hooks = blocks.filter(|block| block.kind == TestBlockKind::SetUp);
    let mut code = hooks.flat_map(|hook| hook.call.node().descendants());
    code.any(|node| {
        let (target, given) = (node.assigned().map(Node::text), node.children().last());
        target == Some(variable.name()) && given.is_some_and(|given| given.spelled_like(value))
    })
}
