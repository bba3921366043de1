//! Calls that let time pass, scroll, or take the widgets down at the end.

use super::{
    Objections, Proof,
    addition::{Spot, not_set_up},
    when,
};
use crate::{
    guard::{
        objection::review,
        vocabulary::{Vocabulary, set_up::*},
    },
    syntax::{Call, Kind, Node},
};

impl<'a> Proof<'_, 'a> {
    /// What speaks against `call`, or `None` if it is none of these.
    pub(super) fn wait(
        &self,
        call: Call<'a>,
        name: Node<'a>,
        spot: Spot<'_, 'a>,
    ) -> Option<Objections> {
        let is = |names: Role| names.has(name.text()) || names.has(&name.dotted_name());
        Some(match () {
            () if is(PUMPS) || is(SCROLLS) || is(DRAGS) && scrolls(call) => self.pump(call),
            () if name.dotted_name() == "Future.delayed" => delay(call),
            () if name.text() == "runAsync" => {
                self.additions(Some(call.positional(0)?.as_function()?.body()), spot)
            }
            () if unmounts(call) && spot.is_after_the_checks(call.node()) => Vec::new(),
            () => return None,
        })
    }

    /// A pump or a scroll, whose arguments may only find and measure.
    pub(super) fn pump(&self, call: Call<'a>) -> Objections {
        let is_plain = |part: Node<'_>| match part.as_call() {
            Some(inner) => inner == call || FINDER_PARTS.has(&inner.names().join(".")),
            None => part.assigned().is_none() && !part.is(Kind::Cascade),
        };
        let is_projects_own = self.callee(call).is_some();
        when(
            is_projects_own || !call.node().descendants().all(is_plain),
            || not_set_up(call.node()),
        )
    }
}

/// A drag on something inside a list may dismiss it.
fn scrolls(drag: Call<'_>) -> bool {
    let target = drag.positional(0).map(|it| {
        it.calls()
            .find_map(|call| call.named("matching"))
            .unwrap_or(it)
    });
    target.is_some_and(|finder| {
        finder
            .identifiers()
            .any(|name| SCROLLABLES.has(name.text()))
    })
}

/// Yielding to the event loop is a pump. Sleeping for seconds waits a slow result out.
fn delay(call: Call<'_>) -> Objections {
    let duration = call.positional(0).filter(|_| call.arguments().count() == 1);
    let milliseconds = || duration?.as_call()?.named("milliseconds")?.number_value();
    let is_brief = duration.is_some_and(|it| it.text() == "Duration.zero")
        || milliseconds().is_some_and(|it| it < 1000.0);
    when(!is_brief, || {
        review(
            call.node(),
            "a long delay can wait out a result that ought to be there",
        )
    })
}

/// `tester.pumpWidget(const SizedBox())`
fn unmounts(call: Call<'_>) -> bool {
    let is_empty = |view: Call<'_>| {
        Vocabulary::of(view.node())
            .empty_views
            .has(&view.names().join("."))
            && view.arguments().next().is_none()
    };
    call.name() == "pumpWidget"
        && call
            .positional(0)
            .and_then(Node::as_call)
            .is_some_and(is_empty)
}
