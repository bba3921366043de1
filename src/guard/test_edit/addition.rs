//! Statements and declarations that the old test did not have.

use super::{
    inert::{does_nothing, is_finder_part, is_inert, only_builds},
    insertion::{Insertion, is_test_or_group, runs_at_registration},
    new_test,
    proof::{Objections, Proof, when},
    reasons::{SWALLOWING_HELPER, not_set_up, screen_setting, swallows},
    set_up::{self, has_role},
    shadow, stub, value, wait,
};
use crate::guard::prelude::*;

/// Members that run without any code naming them.
pub const IMPLICIT_MEMBERS: Names = Names("== hashCode toString noSuchMethod call");

pub fn statement(proof: &Proof<'_>, new: Node<'_>, at: Insertion<'_>) -> Objections {
    proof.step(new, || {
        if proof.is_in_assertion(at.block) {
            return vec![reject_code(new, "is added inside an assertion")];
        }
        let expression = new.without_semicolon().bare();
        match expression.kind() {
            Kind::VariableDeclaration | Kind::FunctionDeclaration => local(proof, new, at),
            Kind::Loop if wait::is_pump_loop(new) => statements(proof, new.field(Field::Body), at),
            Kind::Loop if registers_only_tests(new) => new_test::judge(proof, new),
            Kind::If if asks_the_locator(new) => statements(proof, new.branches().next(), at),
            Kind::Assignment => set_up::assignment(proof, expression, at),
            Kind::Cascade => cascade(proof, expression, at),
            _ if let Some(call) = expression.as_call() => new_call(proof, call, at),
            _ => vec![not_set_up(new)],
        }
    })
}

/// Each statement of a new block or function body.
pub fn statements(proof: &Proof<'_>, code: Option<Node<'_>>, at: Insertion<'_>) -> Objections {
    let added = code.into_iter().flat_map(Node::statements);
    added.flat_map(|new| statement(proof, new, at)).collect()
}

/// A new declaration in an old file or type.
pub fn declaration(proof: &Proof<'_>, old_holder: Node<'_>, item: Node<'_>) -> Objections {
    let declared = item.declared();
    let Some(owner) = old_holder.enclosing_type() else {
        let mut annotations = item.descendants_of(Kind::Annotation);
        let is_annotated = annotations.any(|annotation| annotation.text() != "@override");
        return when(declared.is_empty() || is_annotated, || not_set_up(item));
    };
    let members = declared.into_iter();
    members
        .filter_map(|new| member(proof, owner, new))
        .collect()
}

/// A member can take the place of an inherited one without any code naming it.
fn member(proof: &Proof<'_>, owner: Declaration<'_>, new: Declaration<'_>) -> Option<Objection> {
    let inherits = owner
        .superclass()
        .into_iter()
        .chain(owner.mixins())
        .any(|base| !Role::FakeBase.has(base.type_name()));
    let is_implicit = IMPLICIT_MEMBERS.has(new.name()) || new.name() == owner.name();
    let completes_interface =
        owner.supertypes().next().is_some() && new.function().is_some_and(does_nothing);
    let is_used = || !completes_interface && proof.is_named_by_old_code(new.name());
    require(inherits || is_implicit || is_used())?;
    let name = new.qualified_name();
    let reason = format!("the new `{name}` can change what old tests see");
    Some(review(new.node(), reason))
}

/// What a new variable holds, and what a new function does, is judged where it is used.
fn local(proof: &Proof<'_>, new: Node<'_>, at: Insertion<'_>) -> Objections {
    // A new constructor or getter can do anything.
    let runs_new_code = |value: Node<'_>| {
        let mut named = value
            .identifiers()
            .filter_map(|name| proof.diff.declaration(name));
        named.any(|own| (own.is_type() || own.function().is_some()) && proof.is_new_test_code(own))
    };
    let mut objections = when(new.declared().is_empty(), || not_set_up(new));
    for local in new.declared() {
        objections.extend(shadow::within(at.block, local));
        if let Some(value) = local
            .value()
            .filter(|value| !is_inert(*value) || runs_new_code(*value))
        {
            objections.extend(value::judge(proof, value));
        }
    }
    objections
}

fn new_call(proof: &Proof<'_>, call: Call<'_>, at: Insertion<'_>) -> Objections {
    let code = proof.diff.after;
    if is_test_or_group(call.node()) {
        return new_test::judge(proof, call.node());
    }
    if call.as_test_block().is_some() || call.name() == "addTearDown" {
        return hook(proof, call, at);
    }
    if code.is_library_assertion(call) {
        return assertion(proof, call, at);
    }
    // A helper that asserts may still be set-up, such as one that starts a service and checks that it did.
    let objections = set_up_call(proof, call, at);
    if !objections.is_empty() && code.is_assertion(call) {
        return assertion(proof, call, at);
    }
    objections
}

/// One more assertion makes a test stricter, unless evaluating it does some of the test's work.
fn assertion(proof: &Proof<'_>, call: Call<'_>, at: Insertion<'_>) -> Objections {
    let (node, helper) = (call.node(), proof.diff.callee(call));
    if helper.is_some_and(|helper| swallows(helper.node())) {
        return vec![review(node, SWALLOWING_HELPER)];
    }
    if swallows(node) {
        return vec![not_set_up(node)];
    }
    let mut subject = call.positional(0).into_iter().flat_map(Node::calls);
    let acts = node.has(Kind::Closure) || node.assignment_targets().next().is_some();
    let only_reads = call.name() == "expect" && !acts && subject.all(is_finder_part);
    let reason =
        "the new assertion runs code before the old ones do, which can change their outcome";
    when(!only_reads && !at.is_after_the_checks(node), || {
        review(node, reason)
    })
}

fn hook(proof: &Proof<'_>, call: Call<'_>, at: Insertion<'_>) -> Objections {
    match call.positional(0) {
        Some(callback) if let Some(function) = callback.as_function() => {
            statements(proof, Some(function.body()), at)
        }
        Some(callback) if let Some(name) = callback.last_name() => {
            reset_or_start(proof, callback, name, at)
        }
        _ => vec![not_set_up(call.node())],
    }
}

/// `locator..register(…)..register(…)`.
fn cascade(proof: &Proof<'_>, cascade: Node<'_>, at: Insertion<'_>) -> Objections {
    let mut parts = cascade.children();
    let target = parts.next().and_then(Node::last_name);
    let calls = parts.map(|section| section.children().exactly_one().ok()?.as_call());
    let Some(calls) = target.and(calls.collect::<Option<Vec<_>>>()) else {
        return vec![not_set_up(cascade)];
    };
    let judge = |call| set_up_call(proof, call, at);
    calls.into_iter().flat_map(judge).collect()
}

/// A call that stubs, waits, initialises, registers or resets.
fn set_up_call(proof: &Proof<'_>, call: Call<'_>, at: Insertion<'_>) -> Objections {
    let (node, arguments) = (call.node(), call.argument_list());
    let Some(name) = call.name_node() else {
        return vec![not_set_up(node)];
    };
    let is = |role| has_role(name, role);
    let real_async = node
        .as_call_of(&["runAsync"])
        .and_then(|call| call.positional(0)?.as_function());
    if let Some(stubbed) = stub::stubbed_call(call) {
        return Vec::from_iter(stub::answer(proof, call, stubbed, at));
    } else if is(Role::ScreenSetting) && !is(Role::Reset) {
        return vec![screen_setting(node)];
    } else if let Some(objections) = wait::judge(proof, call, at) {
        return objections;
    } else if let Some(callback) = real_async {
        return statements(proof, Some(callback.body()), at);
    } else if call.name() == "whenListen" {
        return Vec::from_iter(stub::listened(proof, call, at));
    } else if set_up::was_hoisted(proof, call) || set_up::removes_temporary_folder(proof, call, at)
    {
        return Vec::new();
    } else if is(Role::Placeholder) {
        return when(!only_builds(proof, arguments), || not_set_up(node));
    }
    let objections = if is(Role::MockStore) {
        Vec::from_iter(stub::store(proof, call, at))
    } else if is(Role::MockChannel) {
        Vec::from_iter(stub::channel(call, at))
    } else if is(Role::Registration) && !set_up::is_on_subject(proof, call) {
        Vec::from_iter(set_up::registration(proof, call, at))
    } else {
        reset_or_start(proof, node, name, at)
    };
    if !objections.is_empty() {
        return objections;
    }
    let computed = call.receiver().filter(|receiver| receiver.has(Kind::Call));
    let values = computed.into_iter().chain([arguments]);
    values.flat_map(|part| value::judge(proof, part)).collect()
}

/// A function that resets or starts something up, which `node` calls or tears off under `name`.
fn reset_or_start(
    proof: &Proof<'_>,
    node: Node<'_>,
    name: Node<'_>,
    at: Insertion<'_>,
) -> Objections {
    if let Some(helper) = set_up::new_helper(proof, name) {
        return statements(proof, helper.body(), at);
    }
    if set_up::is_reset(proof, name) {
        return Vec::from_iter(set_up::reset(proof, node, name, at));
    }
    if let Some(objection) = set_up::initialiser(proof, node, name, at) {
        return vec![objection];
    }
    let helper = proof
        .diff
        .declaration(name)
        .filter(|own| proof.is_test_code(*own));
    let does_more = !statements(proof, helper.and_then(Declaration::body), at).is_empty();
    when(does_more, || review_code(node, "does more than set-up"))
}

/// `if (!locator.isRegistered<Cart>()) …`
fn asks_the_locator(choice: Node<'_>) -> bool {
    let test = choice.condition().map(Node::without_negation);
    let question = test.and_then(|test| test.as_call_of(&["isRegistered", "isAdapterRegistered"]));
    let only_asks = |call: Call<'_>| {
        call.values().all(|id| id.is(Kind::Number)) && call.node().calls().count() == 1
    };
    question.is_some_and(only_asks) && choice.field(Field::Alternative).is_none()
}

fn registers_only_tests(node: Node<'_>) -> bool {
    let body = node.field(Field::Body).map_or(Vec::new(), Node::statements);
    !body.is_empty() && body.into_iter().all(is_test_or_group) && runs_at_registration(node)
}
