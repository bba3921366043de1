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
    let message = cause.exception().flat_message();
    let member = captured!(r"MissingStubError: '([\w$]+)", &message)?;
    let call = captured!(r"this method call: (.+?) Add a stub", &message)
        .unwrap_or_else(|| member.clone());
    let caller = cause
        .exception()
        .locations()
        .find(|place| !code.is_generated(&place.path));
    let is_stub = |call: &Call<'_>| {
        call.name() == "when"
            && call
                .argument_list()
                .identifiers()
                .any(|name| name.text() == member)
    };
    let quoted = |stub: Call<'_>| {
        format!(
            "`{}` at {}",
            stub.node().text().split_whitespace().join(" "),
            stub.node().location()
        )
    };

    let own = situation
        .own_nodes()
        .into_iter()
        .flat_map(Node::calls)
        .find(is_stub);
    let any = || {
        code.source(&cause.first().test.suite)?
            .root()?
            .calls()
            .find(is_stub)
    };
    let near = match own {
        Some(stub) => format!(
            " The stub {} has other arguments, or comes too late.",
            quoted(stub)
        ),
        None => any()
            .map(|stub| format!(" Another test has the stub {}.", quoted(stub)))
            .unwrap_or_default(),
    };
    Some(format!(
        "The code{} calls `{call}` on a mock that has no stub for it.{near}",
        at(caller)
    ))
}
