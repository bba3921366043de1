//! Reading and spelling durations.

use crate::{
    project::Codebase,
    semantic::value::{Expression, milliseconds_of},
    syntax::{Declaration, Kind, Node},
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
