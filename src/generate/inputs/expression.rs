//! Dart expressions that know where `const` belongs.

use itertools::Itertools;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Expression {
    /// Empty for an argument that is left out.
    pub code: String,
    /// How it is spelled inside a constant, if it can be one.
    pub constant: Option<String>,
}

impl Expression {
    pub fn literal(code: impl Into<String>) -> Self {
        let code = code.into();
        Self {
            constant: Some(code.clone()),
            code,
        }
    }

    pub fn computed(code: impl Into<String>) -> Self {
        Self {
            code: code.into(),
            constant: None,
        }
    }

    pub fn constructed(code: impl Into<String>) -> Self {
        let code = code.into();
        Self {
            code: format!("const {code}"),
            constant: Some(code),
        }
    }

    pub fn string(text: &str) -> Self {
        Self::literal(quoted(text))
    }

    /// It is not constant by itself, since the code under test may change it.
    pub fn collection(brackets: [char; 2], elements: &[Self]) -> Self {
        let [open, close] = brackets;
        let code = format!(
            "{open}{}{close}",
            elements.iter().map(|it| &it.code).join(", ")
        );
        Self {
            code,
            constant: constants(elements).map(|all| format!("{open}{all}{close}")),
        }
    }

    pub fn call(name: &str, arguments: &[Self], is_const: bool) -> Self {
        let arguments = arguments
            .iter()
            .filter(|it| !it.code.is_empty())
            .cloned()
            .collect_vec();
        match constants(&arguments).filter(|_| is_const) {
            Some(all) => Self::constructed(format!("{name}({all})")),
            None => Self::computed(format!(
                "{name}({})",
                arguments.iter().map(|it| &it.code).join(", ")
            )),
        }
    }

    /// As a named argument or a map's entry.
    #[must_use]
    pub fn labelled(&self, label: &str) -> Self {
        let with = |code: &String| {
            if code.is_empty() {
                String::new()
            } else {
                format!("{label}: {code}")
            }
        };
        Self {
            code: with(&self.code),
            constant: self.constant.as_ref().map(with),
        }
    }

    pub fn declared_as(&self, variable: &str) -> String {
        match self
            .constant
            .as_ref()
            .filter(|_| self.code.starts_with("const "))
        {
            Some(constant) => format!("const {variable} = {constant};"),
            None => format!("final {variable} = {};", self.code),
        }
    }
}

fn constants(all: &[Expression]) -> Option<String> {
    Some(
        all.iter()
            .map(|it| it.constant.as_deref())
            .collect::<Option<Vec<_>>>()?
            .join(", "),
    )
}

/// `text` as a Dart literal on one line.
pub fn quoted(text: &str) -> String {
    let quote = if text.contains('\'') && !text.contains('"') {
        '"'
    } else {
        '\''
    };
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

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{dart, seeded};

    #[test]
    fn const_stands_once_and_outermost() {
        let list = Expression::collection(['[', ']'], &[Expression::call("Item", &[], true)]);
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
