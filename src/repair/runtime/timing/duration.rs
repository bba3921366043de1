//! Reading and spelling durations.

use crate::{
    project::Codebase,
    semantic::value::{DURATION_UNITS, Expression},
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
    let call = node.as_call().or_else(defined)?;
    let part = |(unit, length): (&str, i64)| {
        call.named(unit).map_or(Some(0), |count| {
            count.text().parse::<i64>().ok()?.checked_mul(length)
        })
    };
    let mut parts = DURATION_UNITS.into_iter().map(part);
    let micros = parts.try_fold(0, |sum: i64, part| sum.checked_add(part?))?;
    (call.name() == "Duration").then(|| u64::try_from(micros / 1000).ok())?
}

pub fn spelled(milliseconds: u64) -> String {
    let micros = i64::try_from(milliseconds.saturating_mul(1000));
    Expression::duration(micros.unwrap_or(i64::MAX)).code
}
