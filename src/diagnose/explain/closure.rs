//! A matcher of errors that is given a result, where it needs the code that is to throw.

use super::{Situation, Topic};
use crate::{
    diagnose::Symptom,
    semantic::Names,
    syntax::{Call, Kind, Node},
};

pub const MISSING: Topic = Topic {
    kind: "throws-without-closure",
    is_patchable: false,
    find,
    next_step: "Give `expect` a closure, `() => …`, or a future that is not awaited. testmend does not edit assertions.",
};

fn find(situation: Situation<'_>) -> Option<String> {
    let Situation { code, cause, .. } = situation;
    let is_refused = cause.says("was not a Function or Future");
    let expects_error = |call: &Call<'_>| {
        let matcher = call.positional(1).and_then(Node::first_name);
        matcher.is_some_and(|name| name.text().starts_with("throws"))
            && code.is_library_assertion(*call)
    };
    let throws_first = |subject: Node<'_>, place: Node<'_>| {
        // A function that gives a future may be meant to throw through it.
        let is_result = || {
            let type_ = code.type_of(subject);
            type_.is_some_and(|type_| !Names("Future* Stream* Function dynamic").has(type_.name()))
        };
        cause.symptom == Symptom::Exception
            && subject.contains(place)
            && !subject.is(Kind::Closure)
            && (subject.awaited().is_some() || is_result())
    };
    let places = cause
        .exception()
        .stack_locations()
        .filter(|at| code.is_test_code(&at.path));
    let subject = places.filter_map(|at| code.node_at(at)).find_map(|place| {
        let subject = place.enclosing_calls().find(expects_error)?.positional(0)?;
        (is_refused || throws_first(subject, place)).then_some(subject)
    })?;
    let outcome = match is_refused {
        true => "so the matcher gets its result".to_owned(),
        false => format!(
            "so its error escapes the matcher: {}",
            cause.exception().headline().trim_end_matches('.')
        ),
    };
    Some(format!(
        "`{}` at {} runs before `expect` does, {outcome}.",
        subject.flat_text(),
        subject.location()
    ))
}
