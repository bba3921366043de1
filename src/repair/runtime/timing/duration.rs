//! Reading and spelling durations.

use crate::{
    project::Codebase,
    semantic::value::{DURATION_UNITS, Expression},
    syntax::{Declaration, Field, Kind, Node},
};

/// The length of a `Duration(…)`, or of a constant or a field that has one as its value or default.
pub fn milliseconds(code: &Codebase, node: Node<'_>) -> Option<u64> {
    let name = if node.is(Kind::Access) {
        node.field(Field::Property)?
    } else {
        node
    };
    let defined = || {
        let of_class = || {
            let class = code.type_named(
                node.source(),
                node.field(Field::Object)?.last_name()?.text(),
            )?;
            class.member(name.text())?.value()
        };
        let value = of_class().or_else(|| code.binding_of(name)?.variable()?.value());
        let default = || {
            let members = node.source().declarations().into_iter();
            let filling = members
                .flat_map(Declaration::parameters)
                .filter(|parameter| parameter.passes_to() == Some(Kind::This));
            filling
                .filter(|parameter| parameter.name == name.text())
                .find_map(|parameter| parameter.default_value())
        };
        value.or_else(default)?.as_call()
    };
    let call = node
        .as_call()
        .or_else(defined)
        .filter(|call| call.name() == "Duration")?;
    let part = |(unit, length): (&str, i64)| {
        call.named(unit).map_or(Some(0), |count| {
            count.text().parse::<i64>().ok()?.checked_mul(length)
        })
    };
    let micros = DURATION_UNITS
        .into_iter()
        .try_fold(0, |sum: i64, unit| sum.checked_add(part(unit)?))?;
    u64::try_from(micros / 1000).ok()
}

pub fn spelled(milliseconds: u64) -> String {
    let micros = i64::try_from(milliseconds.saturating_mul(1000));
    Expression::duration(micros.unwrap_or(i64::MAX)).code
}
