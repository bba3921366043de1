//! A call of a mock that no stub answers.

use itertools::Itertools;

use super::{
    Situation, Topic,
    evidence::{at, captured},
};
use crate::syntax::{Call, Node};

pub const MISSING: Topic = Topic {
    kind: "missing-stub",
    is_patchable: true,
    find,
    next_step: "Stub that call with `when`, or correct the arguments that the code passes.",
};

fn find(situation: Situation<'_>) -> Option<String> {
    let Situation { code, cause, .. } = situation;
    let message = cause.message();
    let member = captured!(r"MissingStubError: '([\w$]+)", &message)?;
    let call = captured!(r"this method call: (.+?) Add a stub", &message)
        .unwrap_or_else(|| member.clone());
    let mut places = cause.exception().locations();
    let caller = at(places.find(|place| !code.is_generated(&place.path)));
    let quoted = |call: Call<'_>| {
        let is_stub = call.name() == "when" && call.argument_list().has_name(&member);
        let stub = is_stub.then(|| call.node())?;
        let text = stub.text().split_whitespace().join(" ");
        Some(format!("`{text}` at {}", stub.location()))
    };
    let mut own = situation.own_nodes().into_iter().flat_map(Node::calls);
    let any = || code.source(cause.suite())?.calls().find_map(quoted);
    let near = match own.find_map(quoted) {
        Some(stub) => format!(" The stub {stub} has other arguments, or comes too late."),
        None => String::from_iter(any().map(|stub| format!(" Another test has the stub {stub}."))),
    };
    Some(format!(
        "The code{caller} calls `{call}` on a mock that has no stub for it.{near}"
    ))
}
