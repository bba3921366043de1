//! Numbers and the values of enums.

use itertools::Itertools;

use super::{Changes, Rewriter};
use crate::{
    patch::Edit,
    probe::Value,
    syntax::{Field, Kind, Node},
    update::record::{
        observation::Difference,
        value::{number, spells},
    },
};

impl<'a> Rewriter<'_, 'a> {
    pub(super) fn scalar(
        &mut self,
        node: Node<'a>,
        difference: &Difference,
    ) -> Option<Changes<'a>> {
        match (&difference.old, &difference.new) {
            (old, _) if !spells(node, old) => None,
            (Value::Enum(class, _), Value::Enum(same, name)) if class == same => self.edit(
                node,
                [Edit::replace(node.field(Field::Property)?.range(), name)],
            ),
            (old, new @ (Value::Code(digits) | Value::Real(digits)))
                if number(old).and(number(new)).is_some() =>
            {
                let is_argument =
                    node.is_child_of(Kind::Arguments) || node.is_child_of(Kind::NamedArgument);
                self.replace(node, number_like(node.text(), digits, is_argument))
            }
            _ => None,
        }
    }
}

/// `digits` in the style of the literal `old`. Only an argument may lose its point: elsewhere that decides a type.
fn number_like(old: &str, digits: &str, is_argument: bool) -> String {
    let whole = digits.strip_suffix(".0").unwrap_or(digits);
    let Ok(value) = whole.parse::<i64>() else {
        return digits.to_owned();
    };
    let (sign, size) = (if value < 0 { "-" } else { "" }, value.unsigned_abs());
    if let Some(hex) = old.trim_start_matches('-').strip_prefix("0x") {
        let digits = format!("{size:0width$X}", width = hex.len());
        let is_lowercase = hex.contains(char::is_lowercase);
        return format!(
            "{sign}0x{}",
            if is_lowercase {
                digits.to_lowercase()
            } else {
                digits
            }
        );
    }
    if old.contains('_') {
        let digits = size.to_string();
        let mut groups = digits
            .as_bytes()
            .rchunks(3)
            .rev()
            .map(String::from_utf8_lossy);
        return format!("{sign}{}", groups.join("_"));
    }
    let keeps_point = old.ends_with(".0") || old.contains('.') && !is_argument;
    if keeps_point {
        format!("{whole}.0")
    } else {
        whole.to_owned()
    }
}

/// `value` with no more decimals than it needs to lie well within `tolerance`.
pub fn rounded(value: f64, tolerance: f64) -> Value {
    const MOST_DECIMALS: f64 = 17.0;
    let decimals = (-tolerance.log10() - 1e-9).ceil().clamp(0.0, MOST_DECIMALS) as usize;
    let rounded: f64 = format!("{value:.decimals$}").parse().unwrap_or(value);
    // Adding zero turns -0 into 0.
    Value::Real((rounded + 0.0).to_string())
}
