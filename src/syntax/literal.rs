//! The values of literals.

use super::{Kind, Node};

impl Node<'_> {
    /// The value of a string literal with no interpolation. Adjacent literals are joined.
    pub fn string_value(self) -> Option<String> {
        self.if_kind(Kind::String)?;
        if self.source().is_javascript() {
            let inside = self.text().get(1..self.text().len() - 1)?;
            return unescape(&inside.replace("\r\n", "\n"))
                .filter(|_| self.child(Kind::Interpolation).is_none());
        }
        let mut value = String::new();
        for literal in self.children() {
            let quoted = literal.text().trim_start_matches('r');
            let is_raw = quoted != literal.text();
            let is_triple = literal.grammar_kind().ends_with("_multiple");
            let quotes = if is_triple { 3 } else { 1 };
            let mut inside = quoted.get(quotes..quoted.len().checked_sub(quotes)?)?;
            match inside.split_once('\n') {
                Some((first, rest)) if is_triple && first.trim().is_empty() => inside = rest,
                _ => {}
            }
            if literal.child(Kind::Interpolation).is_some() {
                return None;
            }
            let inside = inside.replace("\r\n", "\n");
            value += &if is_raw { inside } else { unescape(&inside)? };
        }
        Some(value)
    }
}

fn unescape(text: &str) -> Option<String> {
    let mut value = String::new();
    let mut rest = text;
    while let Some((plain, escape)) = rest.split_once('\\') {
        let mut characters = escape.chars();
        let (letter, after) = (characters.next()?, characters.as_str());
        let code_point = |(digits, after)| {
            let number = u32::from_str_radix(digits, 16).ok()?;
            Some((char::from_u32(number)?, after))
        };
        let (character, after) = match letter {
            'n' => ('\n', after),
            'r' => ('\r', after),
            't' => ('\t', after),
            'b' => ('\u{8}', after),
            'f' => ('\u{c}', after),
            'v' => ('\u{b}', after),
            'x' => code_point(after.split_at_checked(2)?)?,
            'u' if after.starts_with('{') => code_point(after[1..].split_once('}')?)?,
            'u' => code_point(after.split_at_checked(4)?)?,
            other => (other, after),
        };
        value += plain;
        value.push(character);
        rest = after;
    }
    Some(value + rest)
}

#[cfg(test)]
mod tests {
    use crate::testing::dart;

    fn value(literal: &str) -> Option<String> {
        dart(&format!("var a = {literal};")).declarations()[0]
            .value()
            .unwrap()
            .string_value()
    }

    #[test]
    fn reads_every_spelling_of_a_string() {
        assert_eq!(value(r#"'it\'s ' "a\n" r'\d'"#).unwrap(), "it's a\n\\d");
        assert_eq!(value(r"'\u00e9\u{1F600}\x41\$'").unwrap(), "é😀A$");
        assert_eq!(value("'''\r\nfirst\r\nsecond'''").unwrap(), "first\nsecond");
        assert_eq!(value("''").unwrap(), "");
    }

    #[test]
    fn an_interpolated_string_has_no_fixed_value() {
        assert_eq!(value("'total $sum'"), None);
    }
}
