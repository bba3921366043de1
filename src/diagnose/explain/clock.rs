//! A test that was right on the day on which it was written.

use super::{Situation, Topic, symptom::unmet};
use crate::{
    diagnose::Symptom,
    semantic::{Effect, Semantics, Walk},
    syntax::{Call, Kind, Node},
};

pub const FIXED_DATE: Topic = Topic {
    kind: "fixed-date",
    is_patchable: true,
    find,
    next_step: "If the result depends on today, pass the time in or use `withClock`, or count the test's dates from now.",
};

const REACH: usize = 3;

fn find(situation: Situation<'_>) -> Option<String> {
    let Situation { code, cause, .. } = situation;
    let own = (cause.symptom == Symptom::Assertion).then(|| situation.own_nodes())?;
    let is_fixed = |call: &Call<'_>| {
        let first = call.positional(0).map(Node::kind);
        call.class_name() == Some("DateTime") && matches!(first, Some(Kind::Number | Kind::String))
    };
    let date = own.iter().flat_map(|node| node.calls()).find(is_fixed)?;
    let sets_time = |name| ["withClock", "fakeAsync", "clock", "now", "today"].contains(&name);
    if own.iter().flat_map(|node| node.names()).any(sets_time) {
        return None;
    }
    let model = Semantics::new(code);
    let clock = Walk::likely(&model, &own, REACH).find(|mention| {
        model.effects(mention).chance == Some(Effect::Clock) && !code.is_in_tests(mention.name)
    })?;
    Some(format!(
        "{} The test has the fixed date `{}`, and the code reads the clock at {}.",
        unmet(cause),
        date.node().flat_text(),
        clock.name.location()
    ))
}
