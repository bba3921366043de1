//! What a new ancestor of the pumped widget may be, and what it may be given.

use super::{
    addition,
    inert::is_plain_constructor,
    insertion::Insertion,
    proof::{Objections, Proof, when},
    reasons::{SWALLOWING_HELPER, not_set_up, screen_setting, swallows},
    router::routed,
    value,
};
use crate::guard::prelude::*;

/// The size of the test surface, which no box around a widget may exceed.
const SURFACE_SIZE: f64 = 800.0;

/// Everything about an ancestor but its child.
pub fn judge(proof: &Proof<'_>, call: Call<'_>, child: Argument<'_>) -> Objections {
    let (node, class) = (call.node(), call.class_name().unwrap_or(call.name()));
    let function = proof.diff.callee(call).filter(|found| !found.is_type());
    let own = function.or_else(|| proof.class_of(call));
    let mut objections = match own {
        _ if is_looked_for(proof, class) => {
            let reason =
                format!("the test looks for a `{class}`, which the set-up would now supply");
            vec![reject(node, reason)]
        }
        Some(own) if proof.is_test_code(own) && names_a_widget(own) => helper(proof, own, node),
        Some(own) if proof.is_test_code(own) => vec![not_set_up(node)],
        Some(own) if own.is_type() && child.label.is_some() => {
            let reason = format!("`{class}` is new, so the test would not resemble the app");
            when(proof.is_new(own), || review(node, reason))
        }
        None if Role::RoomyAncestor.has(class) => vec![screen_setting(node)],
        None if Role::Ancestor.has(class) => Vec::new(),
        None if child.label.is_some() => {
            let reason = format!("`{class}` is not known to be a mere ancestor");
            vec![review(node, reason)]
        }
        _ => vec![not_set_up(node)],
    };
    let settings = call.arguments().filter(|given| given.node != child.node);
    objections.extend(settings.flat_map(|given| setting(proof, given, own.is_some())));
    if let Some(class) = own.filter(|own| own.is_type()) {
        objections.extend(value::overridden_defaults(proof, call, class));
    }
    objections
}

/// An argument of an ancestor. One that `is_own`, and so no library's, may have any label.
fn setting(
    proof: &Proof<'_>,
    Argument { node, label, value }: Argument<'_>,
    is_own: bool,
) -> Objections {
    let is_known =
        |label| is_own || Role::AncestorSetting.has(label) || Role::AppSetting.has(label);
    let is_empty_list = value.is(Kind::List) && value.elements().next().is_none();
    let fits_surface = value
        .number_value()
        .is_some_and(|size| size <= SURFACE_SIZE);
    match label {
        Some("width" | "height") if !fits_surface => vec![screen_setting(node)],
        Some(label) if !is_known(label) && !is_empty_list => {
            vec![reject_code(node, "gives the test more than an ancestor")]
        }
        _ => value::judge(proof, value),
    }
}

/// A function of the tests that wraps or pumps a widget. A new one may do nothing else but set-up.
pub fn helper(proof: &Proof<'_>, helper: Declaration<'_>, used_at: Node<'_>) -> Objections {
    if !proof.is_new(helper) {
        if swallows(helper.node()) {
            return vec![reject(used_at, SWALLOWING_HELPER)];
        }
        let is_roomy = |name| Role::RoomyAncestor.has(name) || Role::ScreenSetting.has(name);
        let gives_room = helper.node().names().any(is_roomy);
        return when(gives_room, || screen_setting(used_at));
    }
    let Some(function) = helper.function() else {
        let reason = "a widget written for the test can do the work of the one under test";
        return vec![review(used_at, reason)];
    };
    let parameters = Vec::from_iter(function.parameters().iter().map(|own| own.name));
    let judge = |statement: Node<'_>| {
        let result = statement.returned_value().unwrap_or(statement);
        let call = result.sole_call();
        let pump = call.filter(|call| call.name() == "pumpWidget");
        let built = call.is_some_and(is_plain_constructor).then_some(result);
        match pump.and_then(|pump| pump.positional(0)).or(built) {
            Some(widget) => around_parameter(proof, widget, &parameters),
            None => addition::statement(proof, statement, Insertion::new(proof.old_root, &[], 0)),
        }
    };
    let statements = function.body().statements().into_iter();
    proof.step(used_at, || statements.flat_map(judge).collect())
}

/// A widget that may only put ancestors around one of a helper's `parameters`.
fn around_parameter(proof: &Proof<'_>, widget: Node<'_>, parameters: &[&str]) -> Objections {
    let is_parameter = |node: Node<'_>| parameters.contains(&node.text());
    if is_parameter(widget) {
        return Vec::new();
    }
    let peeled = widget.as_call().and_then(|call| {
        let leading_on = child_slots(call).filter(|slot| slot.value.bare_names().any(is_parameter));
        let slot = leading_on.last()?;
        Some((call, slot, content(slot.value)?))
    });
    let Some((call, slot, inner)) = peeled else {
        return vec![not_set_up(widget)];
    };
    proof.step(widget, || {
        let mut objections = judge(proof, call, slot);
        objections.extend(around_parameter(proof, inner, parameters));
        objections
    })
}

/// The nearest ancestor of a kind wins, so a new one can cancel the locale, theme or scale under test.
pub fn hidden_context(proof: &Proof<'_>, old: Node<'_>, new: Call<'_>) -> Option<Objection> {
    let helper = proof.diff.callee(new).filter(|found| !found.is_type());
    let in_helper = helper.into_iter().flat_map(|helper| helper.node().calls());
    let classes = Vec::from_iter(in_helper.chain([new]).filter_map(Call::class_name));
    let is_hidden = |outer: Call<'_>| {
        classes.iter().any(|&class| match outer.class_name() {
            Some(app) if Role::App.has(app) => {
                Role::App.has(class) || class == "Theme" && outer.named("theme").is_some()
            }
            known => known == Some(class) && Role::Context.has(class),
        })
    };
    let reason = "this ancestor takes the place of the one that the test sets up";
    calls_around(old)
        .any(is_hidden)
        .then(|| reject(new.node(), reason))
}

/// A provider below one of the same type takes its place.
pub fn provided_twice<'a>(proof: &Proof<'a>, old: Node<'a>, new: Node<'a>) -> Option<Objection> {
    let provided = |call: Call<'a>| {
        let value = ["create", "value", "store"]
            .iter()
            .find_map(|label| call.named(label));
        let parts = call.type_arguments().into_iter().chain(value);
        parts.flat_map(|part| value::types_in(proof, part))
    };
    let own = provided(new.as_call()?).collect_vec();
    let lists = calls_around(old).filter_map(|call| call.named("providers"));
    let lists = lists.chain(old.is(Kind::List).then_some(old));
    let listed = lists.flat_map(Node::children).filter_map(Node::as_call);
    let mut known = calls_around(old)
        .chain(listed)
        .filter_map(|call| provided(call).next());
    let reason = "this provider takes the place of the one that the test sets up";
    known
        .any(|type_| own.contains(&type_))
        .then(|| reject(new, reason))
}

/// The arguments in which a widget may take its child.
pub fn child_slots(widget: Call<'_>) -> impl Iterator<Item = Argument<'_>> {
    let arguments = widget.arguments();
    arguments.filter(|slot| slot.label.is_none_or(|label| Role::ChildLabel.has(label)))
}

/// The one widget that an argument holds: itself, the only item of a list, or all that a builder or a route returns.
pub fn content(value: Node<'_>) -> Option<Node<'_>> {
    if let Some(router) = routed(value) {
        return content(router.home).filter(|_| router.others.is_empty());
    }
    if value.is(Kind::List) {
        return value.elements().exactly_one().ok();
    }
    let Some(builder) = value.as_function() else {
        return Some(value);
    };
    let only = builder.body().statements().into_iter().exactly_one().ok()?;
    let widget = only.returned_value().unwrap_or(only);
    let is_bound = |name: Node<'_>| {
        builder
            .parameters()
            .iter()
            .any(|own| own.name == name.text())
    };
    (!widget
        .bare_names()
        .filter(|name| !name.is_declared_here())
        .any(is_bound))
    .then_some(widget)
}

fn is_looked_for(proof: &Proof<'_>, class: &str) -> bool {
    let finders = proof
        .old_root
        .calls()
        .filter(|call| call.name() == "byType");
    let mut sought = finders.filter_map(|finder| finder.positional(0));
    sought.any(|type_| type_.text() == class && proof.is_in_assertion(type_))
}

fn calls_around(widget: Node<'_>) -> impl Iterator<Item = Call<'_>> {
    widget.ancestors().skip(1).filter_map(Node::as_call)
}

/// A helper that names none could do anything to any value.
fn names_a_widget(helper: Declaration<'_>) -> bool {
    let mut names = helper.node().names();
    names.any(|name| Role::WidgetBase.has(name) || Role::Ancestor.has(name))
}
