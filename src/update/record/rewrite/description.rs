//! Objects whose fields cannot be read, but whose `toString` shows the literals that they were made from.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::{Changes, Rewriter};
use crate::{
    probe::Value,
    syntax::{Kind, Node},
    update::record::{
        messages::fillings,
        observation::Difference,
        trace::Traced,
        value::{evaluate, number},
    },
};

/// A dot is part of a number in `8.5`, and not in the version `1.2.3`.
const NUMBERS: [&str; 2] = [r"-?[0-9]+(?:\.[0-9]+)?", "[0-9]+"];

impl<'a> Rewriter<'_, 'a> {
    /// For such as `Decimal.parse('1.5')`, `Version(1, 2, 3)` and `EdgeInsets.all(8)`.
    pub(super) fn by_description(
        &mut self,
        at: &Traced<'a>,
        difference: &Difference,
    ) -> Option<Changes<'a>> {
        let [old, new] = difference.descriptions.as_ref()?;
        at.node.as_call().filter(|_| at.source().is_none())?;
        let value_of = |node: Node<'a>| {
            evaluate(at.at(node).settled().node)
                .filter(|value| matches!(value, Value::Text(_) | Value::Code(_)))
        };
        let is_operand = |node: &Node<'a>| !node.is(Kind::Identifier) || node.is_bare_name();
        let parts = at
            .node
            .descendants_entering(|node| value_of(node).is_none())
            .filter(is_operand);
        let (nodes, values): (Vec<_>, Vec<_>) = parts
            .filter_map(|node| Some((node, value_of(node)?)))
            .unzip();
        // What a function of the app makes of its arguments is known only if it merely parses one.
        if self.is_computed(at.node) && values != [Value::Text(old.clone())] {
            return None;
        }
        let renewed = NUMBERS
            .iter()
            .find_map(|numbers| renewed(&values, old, new, numbers))?;
        let mut changes = Vec::new();
        for ((node, old), new) in nodes.into_iter().zip(values).zip(renewed) {
            changes.extend(self.part(&at.at(node), Difference::if_any(old, new).as_ref())?);
        }
        Some(changes)
    }
}

/// What `values` must become for their description to be `new`.
fn renewed(values: &[Value], old: &str, new: &str, numbers: &str) -> Option<Vec<Value>> {
    static SEPARATOR: LazyLock<Regex> = LazyLock::new(|| Regex::new("[,&?(]").unwrap());
    let texts = values.iter().filter_map(|value| match value {
        Value::Text(text) if !text.is_empty() => Some(regex::escape(text)),
        _ => None,
    });
    let longest_first = texts.sorted_by_key(String::len).rev();
    let pattern = Regex::new(&longest_first.chain([numbers.to_owned()]).join("|")).ok()?;
    let shows = |text: &str, value: &Value| match value {
        Value::Text(own) => own == text,
        _ => number(value).is_some_and(|own| text.parse() == Ok(own)),
    };
    let is_hole = |text: &str| values.iter().any(|value| shows(text, value));
    let found = pattern
        .find_iter(old)
        .filter(|found| is_hole(found.as_str()))
        .collect_vec();
    // Nothing tells where two holes meet, so the first of them is taken to stay.
    let holes = found
        .iter()
        .filter(|hole| found.iter().all(|next| next.start() != hole.end()))
        .collect_vec();
    let inner = holes.iter().flat_map(|hole| [hole.start(), hole.end()]);
    let bounds = [0].into_iter().chain(inner).chain([old.len()]).tuples();
    let template = bounds
        .map(|(start, end)| old[start..end].to_owned())
        .collect_vec();
    let filled = holes.iter().zip(fillings(&template, new)?).collect_vec();

    let renew = |(index, value): (usize, &Value)| {
        let own = filled
            .iter()
            .filter(|(hole, _)| shows(hole.as_str(), value));
        let own = own.map(|(_, filling)| *filling).collect_vec();
        let twins = values
            .iter()
            .positions(|other| other == value)
            .collect_vec();
        let filling = match own.iter().all_equal_value() {
            _ if own.len() == twins.len() => own[twins.binary_search(&index).ok()?],
            _ if own.is_empty() => return Some(value.clone()),
            same => *same.ok()?,
        };
        match value {
            _ if shows(filling, value) => Some(value.clone()),
            // A hole must not swallow a part that the new object has in addition.
            Value::Text(text)
                if text != old && SEPARATOR.is_match(filling) && !SEPARATOR.is_match(text) =>
            {
                None
            }
            Value::Text(_) => Some(Value::Text(filling.to_owned())),
            _ => filling
                .parse::<f64>()
                .ok()
                .map(|_| Value::Code(filling.to_owned())),
        }
    };
    values.iter().enumerate().map(renew).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after(literals: &str, old: &str, new: &str) -> Option<String> {
        let value = |word: &str| match word.parse::<f64>() {
            Ok(_) => Value::Code(word.to_owned()),
            Err(_) => Value::Text(word.to_owned()),
        };
        let values = literals.split(' ').map(value).collect_vec();
        let renewed = NUMBERS
            .iter()
            .find_map(|numbers| renewed(&values, old, new, numbers))?;
        let word = |value| match value {
            Value::Code(word) | Value::Text(word) => word,
            other => panic!("{other:?}"),
        };
        Some(renewed.into_iter().map(word).join(" "))
    }

    #[test]
    fn each_literal_follows_its_place_in_the_description() {
        let cases = [
            ("1 2 2", "1.2.2", "1.3.0", Some("1 3 0")),
            (
                "8",
                "Insets(8.0, 0.0, 8.0, 0.0)",
                "Insets(9.5, 0.0, 9.5, 0.0)",
                Some("9.5"),
            ),
            (
                "8",
                "Insets(8.0, 0.0, 8.0, 0.0)",
                "Insets(9.5, 0.0, 8.0, 0.0)",
                None,
            ),
            ("8", "Insets(8.0, 0.0)", "Insets(8.0, 4.0)", None),
            (
                "a.org /v1/items",
                "https://a.org/v1/items",
                "https://a.org/v2/items",
                Some("a.org /v2/items"),
            ),
            ("q tea", "/find?q=tea", "/find?q=tea&page=1", None),
        ];
        for (literals, old, new, expected) in cases {
            assert_eq!(after(literals, old, new).as_deref(), expected, "{new}");
        }
    }
}
