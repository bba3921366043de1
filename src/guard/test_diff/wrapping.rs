//! Finding old code again inside new code, and the other way round.

use super::{Edit, align::sole_expression, link::Link, pairing::likeness};
use crate::guard::prelude::*;

/// The new arguments, if a function that was handed over is now called by a closure.
pub(super) fn spelled_out<'a>(old: Node<'a>, new: Node<'a>) -> Option<Vec<Node<'a>>> {
    let closure = new.if_kind(Kind::Closure)?.as_function()?;
    let call = sole_expression(closure)?.as_call()?;
    require(old.text().trim_end_matches(".new") == call.dotted_name())?;
    let is_passed_on = |argument: &Argument<'a>| {
        closure
            .parameters()
            .iter()
            .any(|own| own.name == argument.value.text())
    };
    Some(
        call.arguments()
            .filter(|argument| !is_passed_on(argument))
            .map(|argument| argument.node)
            .collect(),
    )
}

pub(super) fn wrapping<'a>(old: Node<'a>, new: Node<'a>) -> Option<Edit<'a>> {
    let wrapped = found_inside(old, new).map(|inner| Edit::Wrapped { old, inner, new });
    wrapped.or_else(|| found_inside(new, old).map(|inner| Edit::Unwrapped { old, inner, new }))
}

/// The part of `whole` that is more like the expression `wanted` than all of it is.
fn found_inside<'a>(wanted: Node<'a>, whole: Node<'a>) -> Option<Node<'a>> {
    use Kind::{Access, Boolean, Call, Identifier, Index, List, Number, SetOrMap, String};
    require(matches!(
        wanted.kind(),
        Access | Boolean | Call | Identifier | Index | List | Number | SetOrMap | String
    ))?;
    let head = |node: Node<'a>| (node.kind(), Link::of(node).map(Link::word));
    let is_value = |part: &Node<'a>| {
        let is_callee = part
            .parent()
            .is_some_and(|call| call.is(Call) && call.range().start == part.range().start);
        !is_callee && (!part.is(Identifier) || part.is_bare_name())
    };
    let parts = whole
        .descendants()
        .skip(1)
        .filter(|part| head(*part) == head(wanted));
    let rated = parts
        .filter(is_value)
        .map(|part| (likeness(wanted, part), part));
    let (best, inner) = rated.max_by(|a, b| a.0.total_cmp(&b.0))?;
    // Two nodes that start alike correspond, unless one lies whole in the other.
    let is_better = if head(whole) == head(wanted) {
        inner.spelling().eq(wanted.spelling())
    } else {
        best > likeness(wanted, whole)
    };
    (is_better && best >= 0.5).then_some(inner)
}
