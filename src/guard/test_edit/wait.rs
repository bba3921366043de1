//! Calls that let time pass, scroll, or take the widgets down at the end.

use super::{
    inert::{is_finder_part, is_inert},
    insertion::Insertion,
    proof::{Objections, Proof, when},
    reasons::not_set_up,
};
use crate::{guard::prelude::*, semantic::value::milliseconds_of};

const WAITS_OUT: &str = "a long delay can wait out a result that ought to be there";

/// What speaks against `call`, or `None` if it is none of these.
pub fn judge(proof: &Proof<'_>, call: Call<'_>, at: Insertion<'_>) -> Option<Objections> {
    let is = |role: Role| role.has(call.name());
    if is(Role::Pump) || is(Role::Scroll) || is(Role::Drag) && scrolls(call) {
        Some(pump(proof, call))
    } else if call.name_node()?.dotted_name() == "Future.delayed" {
        Some(delay(call))
    } else {
        (unmounts(call) && at.is_after_the_checks(call.node())).then(Vec::new)
    }
}

/// A pump or a scroll, whose arguments may only find and measure.
pub fn pump(proof: &Proof<'_>, call: Call<'_>) -> Objections {
    let is_plain = |part: Node<'_>| match part.as_call() {
        Some(inner) => inner == call || is_finder_part(inner),
        None => part.assigned().is_none() && !part.is(Kind::Cascade),
    };
    let only_waits = proof.diff.callee(call).is_none() && call.node().descendants().all(is_plain);
    when(!only_waits, || not_set_up(call.node()))
}

/// `for (var i = 0; i < 10; i++) await tester.pump();`
pub fn is_pump_loop(node: Node<'_>) -> bool {
    let (Some(body), Some(counter)) = (node.field(Field::Body), node.declarations().next()) else {
        return false;
    };
    let header = node.children().filter(|part| *part != body);
    let only_counts = header
        .flat_map(Node::names)
        .all(|name| name == counter.name() || name == "int");
    let is_pump = |statement: Node<'_>| statement.sole_call().map(Call::name) == Some("pump");
    only_counts && body.statements().into_iter().all(is_pump)
}

/// Whether a drag is made on a list itself. One on something inside a list may dismiss that.
fn scrolls(drag: Call<'_>) -> bool {
    drag.positional(0).is_some_and(|finder| {
        let matching = finder.calls().find_map(|call| call.named("matching"));
        let mut names = matching.unwrap_or(finder).names();
        names.any(|name| Role::Scrollable.has(name))
    })
}

/// Yielding to the event loop is a pump. Sleeping for seconds waits a slow result out.
fn delay(call: Call<'_>) -> Objections {
    let duration = call.values().exactly_one().ok();
    let milliseconds = || milliseconds_of(duration?.as_call()?);
    let is_brief = duration.map(Node::text) == Some("Duration.zero")
        || milliseconds().is_some_and(|length| length < 1000);
    when(!is_brief, || review(call.node(), WAITS_OUT))
}

/// The `wait` of a `blocTest`: a plain duration, or one that is worked out from the app's own.
pub fn of_bloc(proof: &Proof<'_>, duration: Node<'_>) -> Objections {
    const LONGEST_DEBOUNCE: u64 = 2500;
    let is_brief = |part: Node<'_>| match part.as_call() {
        Some(call) => milliseconds_of(call).is_some_and(|length| length <= LONGEST_DEBOUNCE),
        None => part.number_value().is_some_and(|factor| factor <= 3.0),
    };
    let terms = duration
        .sides_of(&["+", "*"])
        .map_or(vec![duration], Vec::from);
    let mut terms = terms.into_iter().map(|term| proof.diff.follow(term));
    if !is_inert(duration) {
        return vec![not_set_up(duration)];
    }
    when(!terms.all(is_brief), || review(duration, WAITS_OUT))
}

/// `tester.pumpWidget(const SizedBox())`
fn unmounts(call: Call<'_>) -> bool {
    let empty_views = Vocabulary::of(call.node()).empty_views;
    let is_empty = |view: Call<'_>| empty_views.has(&view.dotted_name()) && !view.has_arguments();
    let view = call.positional(0).and_then(Node::as_call);
    call.name() == "pumpWidget" && view.is_some_and(is_empty)
}
