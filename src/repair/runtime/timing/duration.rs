//! Reading and spelling durations, and finding those that code waits for.

use crate::{
    project::Codebase,
    repair::runtime::script::{Script, Tree},
    semantic::{
        Names,
        value::{Expression, milliseconds_of},
    },
    syntax::{Declaration, Kind, Node},
    wiring::widget,
};

/// The length of a `Duration(…)`, or of a constant or a field that has one as its value or default.
pub fn milliseconds(code: &Codebase, node: Node<'_>) -> Option<u64> {
    let defined = || {
        let name = node.last_name()?;
        let value = || {
            code.declaration_of(name)
                .or_else(|| name.binding()?.variable())?
                .value()
        };
        let members = node.source().declarations().into_iter();
        let mut filling = members
            .flat_map(Declaration::parameters)
            .filter(|parameter| {
                parameter.passes_to() == Some(Kind::This) && parameter.name == name.text()
            });
        let default = || filling.find_map(|parameter| parameter.default_value());
        value().or_else(default)?.as_call()
    };
    milliseconds_of(node.as_call().or_else(defined)?)
}

pub fn spelled(milliseconds: u64) -> String {
    let micros = i64::try_from(milliseconds.saturating_mul(1000));
    Expression::duration(micros.unwrap_or(i64::MAX)).code
}

/// The longest delay that the code or its fakes wait for. One that ends with a timer is only waited for if the
/// test expects something to appear: what it expects to be absent may just have timed out.
pub fn longest_delay(script: &Script<'_>) -> Option<u64> {
    let (code, message) = (script.code, script.failure.exception.flat_message());
    let expects_absence = message.contains("none were expected");
    let mut nodes = script.nodes.clone();
    let reached = code.reach(script.nodes.iter().copied(), 4);
    nodes.extend(reached.iter().map(|found| found.declaration.node()));
    for subject in Tree::subjects(script) {
        nodes.extend(widget::parts(code, subject));
    }
    let is_debounce = |member: Declaration<'_>| {
        let mut names = member.node().identifiers();
        names.any(|name| Names("*debounc* *Debounc*").has(name.text()))
    };
    // A transformer such as `debounce(pause)` is often the project's own, and its argument is the length.
    let waits = nodes.into_iter().flat_map(Node::calls).filter(|call| {
        Names("Timer delayed debounce debounceTime throttleTime audit auditTime").has(call.name())
            && (!expects_absence || call.node().enclosing_declaration().is_some_and(is_debounce))
    });
    let lengths = waits.filter_map(|call| milliseconds(code, call.positional(0)?));
    lengths.max().filter(|longest| *longest > 0)
}
