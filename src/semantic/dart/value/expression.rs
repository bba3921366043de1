//! Dart expressions that know where `const` belongs.

use itertools::Itertools;

use crate::syntax::Call;

use super::AtHand;

/// The arguments of `Duration`, each with its length in microseconds.
const DURATION_UNITS: [(&str, i64); 6] = [
    ("days", 86_400_000_000),
    ("hours", 3_600_000_000),
    ("minutes", 60_000_000),
    ("seconds", 1_000_000),
    ("milliseconds", 1000),
    ("microseconds", 1),
];

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Expression {
    /// Empty for an argument that is left out.
    pub code: String,
    /// How it is spelled inside a constant, if it can be one.
    pub constant: Option<String>,
    /// Whether it starts with the keyword `const`.
    pub is_const: bool,
    /// Whether it holds the value of a provider, and so needs a `context`.
    pub reads_context: bool,
}

impl From<&AtHand> for Expression {
    fn from(own: &AtHand) -> Self {
        Self {
            reads_context: own.is_provided,
            ..Self::computed(&own.expression)
        }
    }
}

impl Expression {
    pub fn literal(code: impl Into<String>) -> Self {
        let code = code.into();
        Self {
            constant: Some(code.clone()),
            ..Self::computed(code)
        }
    }

    pub fn computed(code: impl Into<String>) -> Self {
        Self {
            code: code.into(),
            ..Self::default()
        }
    }

    pub(super) fn constructed(code: &str) -> Self {
        Self {
            code: format!("const {code}"),
            is_const: true,
            ..Self::literal(code)
        }
    }

    /// A value as one of testmend's tables spells it.
    pub(super) fn written(code: &str) -> Self {
        match code.strip_prefix("const ") {
            Some(constant) => Self::constructed(constant),
            None if code.ends_with(')') => Self::computed(code),
            None => Self::literal(code),
        }
    }

    pub fn string(text: &str) -> Self {
        Self::literal(quoted(text))
    }

    pub fn number(value: f64) -> Self {
        // Adding zero turns -0 into 0.
        Self::literal(((value * 1e6).round() / 1e6 + 0.0).to_string())
    }

    /// A `Duration` in the largest unit that fits.
    pub fn duration(micros: i64) -> Self {
        let mut units = DURATION_UNITS.iter();
        match units.find(|(_, length)| micros % length == 0) {
            Some((unit, length)) if micros != 0 => {
                Self::constructed(&format!("Duration({unit}: {})", micros / length))
            }
            _ => Self::literal("Duration.zero"),
        }
    }

    /// How many of the `Duration` argument `unit` make `micros`, if that is a whole number.
    pub fn duration_in(unit: &str, micros: i64) -> Option<i64> {
        let (_, length) = DURATION_UNITS.iter().find(|(name, _)| *name == unit)?;
        (micros % length == 0).then(|| micros / length)
    }

    /// A literal of the SDK's `class`. It is not constant by itself, since the code under test may change it.
    pub fn collection(class: &str, elements: &[Self]) -> Self {
        match class {
            "Set" | "Map" => Self::enclosed("{", elements, "}"),
            _ => Self::enclosed("[", elements, "]"),
        }
    }

    pub fn call(name: &str, arguments: &[Self], is_const: bool) -> Self {
        let call = Self::enclosed(&format!("{name}("), arguments, ")");
        match &call.constant {
            Some(constant) if is_const => Self::constructed(constant),
            _ => Self {
                constant: None,
                ..call
            },
        }
    }

    pub(super) fn enclosed(open: &str, parts: &[Self], close: &str) -> Self {
        let given = || parts.iter().filter(|part| !part.code.is_empty());
        let constants: Option<Vec<_>> = given().map(|part| part.constant.as_deref()).collect();
        Self {
            code: format!("{open}{}{close}", given().map(|part| &part.code).join(", ")),
            constant: constants.map(|all| format!("{open}{}{close}", all.join(", "))),
            is_const: false,
            reads_context: given().any(|part| part.reads_context),
        }
    }

    /// As a named argument or a map's entry.
    #[must_use]
    pub fn labelled(&self, label: &str) -> Self {
        if self.code.is_empty() {
            return Self::default();
        }
        let labelled = |code: &String| format!("{label}: {code}");
        Self {
            code: labelled(&self.code),
            constant: self.constant.as_ref().map(labelled),
            is_const: false,
            ..*self
        }
    }

    pub(super) fn with_label(self, label: Option<&str>) -> Self {
        label.map(|label| self.labelled(label)).unwrap_or(self)
    }

    pub fn is_literal(&self) -> bool {
        self.constant.as_ref() == Some(&self.code)
    }

    pub fn declared_as(&self, variable: &str) -> String {
        match &self.constant {
            Some(constant) if self.is_const => format!("const {variable} = {constant};"),
            _ => format!("final {variable} = {};", self.code),
        }
    }
}

/// `text` as a Dart literal on one line.
pub fn quoted(text: &str) -> String {
    let has_apostrophe = text.contains('\'') && !text.contains('"');
    let quote = if has_apostrophe { '"' } else { '\'' };
    let is_odd = |c: char| {
        c.is_control()
            || (c.is_whitespace() && c != ' ')
            || matches!(c, '\u{200b}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
    };
    if text.contains(['$', '\\']) && !text.contains(quote) && !text.contains(is_odd) {
        return format!("r{quote}{text}{quote}");
    }
    let escaped = text.chars().map(|c| match c {
        '\n' => r"\n".to_owned(),
        '\t' => r"\t".to_owned(),
        _ if is_odd(c) => format!("\\u{{{:x}}}", u32::from(c)),
        _ if c == quote || c == '$' || c == '\\' => format!("\\{c}"),
        _ => c.to_string(),
    });
    format!("{quote}{}{quote}", escaped.format(""))
}

/// The length of a `Duration(…)` whose arguments are all literals.
pub fn milliseconds_of(call: Call<'_>) -> Option<u64> {
    let part = |(unit, length): (&str, i64)| match call.named(unit) {
        Some(count) => count
            .text()
            .replace('_', "")
            .parse::<i64>()
            .ok()?
            .checked_mul(length),
        None => Some(0),
    };
    let mut parts = DURATION_UNITS.into_iter().map(part);
    let micros = parts.try_fold(0, |sum: i64, part| sum.checked_add(part?))?;
    (call.name() == "Duration").then(|| u64::try_from(micros / 1000).ok())?
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{dart, seeded};

    #[test]
    fn const_stands_once_and_outermost() {
        let list = Expression::collection("List", &[Expression::call("Item", &[], true)]);
        assert_eq!(list.code, "[const Item()]");
        assert_eq!(
            Expression::call("Cart", &[list.labelled("items")], true).code,
            "const Cart(items: [Item()])"
        );
        assert_eq!(
            Expression::call("Cart", &[Expression::computed("f()")], true).code,
            "Cart(f())"
        );
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_quoted_string_reads_back(text in "[a'\"$\\\\{}\n\r\té😀\u{202e} ]{0,8}") {
            let source = dart(&format!("var a = {};", quoted(&text)));
            prop_assert_eq!(source.declarations()[0].value().unwrap().string_value(), Some(text));
        }
    }
}
