//! Reading and spelling durations.

use crate::{
    project::Codebase,
    syntax::{Field, Kind, Node},
};

const UNITS: [(&str, u64); 4] = [
    ("hours", 3_600_000),
    ("minutes", 60_000),
    ("seconds", 1000),
    ("milliseconds", 1),
];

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
        let default = format!("this.{} = ", name.text());
        let is_default = |it: &Node<'_>| it.source().text()[..it.range().start].ends_with(&default);
        value
            .or_else(|| {
                node.source()
                    .root()?
                    .calls()
                    .map(|it| it.node())
                    .find(is_default)
            })?
            .as_call()
    };
    let call = node
        .as_call()
        .or_else(defined)
        .filter(|call| call.name() == "Duration")?;
    let part = |(unit, length): &(&str, u64)| {
        call.named(unit).map_or(Some(0), |it| {
            it.text().parse::<u64>().ok()?.checked_mul(*length)
        })
    };
    UNITS.iter().map(part).sum()
}

pub fn spelled(milliseconds: u64) -> String {
    let (unit, length) = UNITS
        .into_iter()
        .find(|(_, length)| milliseconds.is_multiple_of(*length))
        .unwrap_or(UNITS[3]);
    format!("const Duration({unit}: {})", milliseconds / length)
}
