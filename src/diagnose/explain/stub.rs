//! A call of a mock that no stub answers.

use super::{
    Situation, Topic,
    evidence::{at, captured},
};
use crate::{
    diagnose::Unanswered,
    syntax::{Call, Node},
};

pub const MISSING: Topic = Topic {
    kind: "missing-stub",
    is_patchable: true,
    find,
    next_step: "Stub that call with `when`, or correct the arguments that the code passes.",
};

fn find(situation: Situation<'_>) -> Option<String> {
    let Situation { code, cause, .. } = situation;
    let message = cause.message();
    let unanswered = Unanswered::of(code, cause.first()).or_else(|| {
        let member = captured!(r"MissingStubError: '([\w$]+)", &message)?;
        let class = String::new();
        Some(Unanswered { class, member })
    })?;
    let (member, exception) = (&unanswered.member, cause.exception());
    // The first frame of a null that mocktail returns is the mock's class.
    let in_mock = usize::from(!message.contains("MissingStubError"));
    let mut places = exception
        .stack_locations()
        .skip(in_mock)
        .chain(&exception.widget);
    let caller = places.find(|place| !code.is_generated(&place.path));
    let written = || {
        let mut around = code.node_at(caller?)?.enclosing_calls();
        let call = around.find(|call| call.name() == member)?;
        Some(call.node().flat_text())
    };
    let call = captured!(r"this method call: (.+?) Add a stub", &message).or_else(written);

    let quoted = |call: Call<'_>| {
        let node = call.node();
        format!("`{}` at {}", node.flat_text(), node.location())
    };
    let is_stub = |call: &Call<'_>| unanswered.is_stub(*call);
    let mut own = situation.own_nodes().into_iter().flat_map(Node::calls);
    let any = || {
        code.source(cause.suite())?
            .calls()
            .find(is_stub)
            .map(quoted)
    };
    let near = match own.find(is_stub) {
        Some(stub) if takes_arguments(stub, member) => {
            format!(
                " The stub {} has other arguments, or comes too late.",
                quoted(stub)
            )
        }
        Some(stub) => format!(
            " The stub {} comes too late, or is on another mock.",
            quoted(stub)
        ),
        None => String::from_iter(any().map(|stub| format!(" Another test has the stub {stub}."))),
    };
    let result = if in_mock > 0 {
        ", so mocktail returns null"
    } else {
        ""
    };
    Some(format!(
        "The code{} calls `{}` on a mock that has no stub for it{result}.{near}",
        at(caller),
        call.as_ref().unwrap_or(member)
    ))
}

fn takes_arguments(stub: Call<'_>, member: &str) -> bool {
    let mut calls = stub.argument_list().calls();
    calls.any(|call| call.name() == member && call.has_arguments())
}
