//! The values of literals.

use std::sync::LazyLock;

use regex::Regex;

use super::{Kind, Node};

/// One of the adjacent literals of a Dart string.
pub struct Quotation<'a> {
    pub node: Node<'a>,
    /// The `r`, the quotes, and a first line that does not count.
    pub opening: &'a str,
    pub closing: &'a str,
    pub letters: Vec<Letter<'a>>,
}

#[derive(Clone, Copy)]
pub enum Letter<'a> {
    /// A character, and how it is written.
    Plain(char, &'a str),
    Interpolation(Node<'a>),
}

impl<'a> Quotation<'a> {
    fn read(node: Node<'a>) -> Option<Self> {
        static LETTER: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?s)^(?:\\(?:x..|u\{\w+\}|u....|.)|.)").unwrap());
        let text = node.text();
        let is_raw = text.starts_with('r');
        let quotes = if node.grammar_kind().ends_with("_multiple") {
            3
        } else {
            1
        };
        let (mut at, end) = (
            usize::from(is_raw) + quotes,
            text.len().checked_sub(quotes)?,
        );
        match text.get(at..end)?.split_once('\n') {
            Some((first, _)) if quotes == 3 && first.trim().is_empty() => at += first.len() + 1,
            _ => {}
        }
        let (opening, mut letters) = (&text[..at], Vec::new());
        let mut holes = node.interpolations().peekable();
        while let Some(first) = text.get(at..end)?.chars().next() {
            let rest = &text[at..end];
            let hole = holes.next_if(|hole| hole.range().start == node.range().start + at);
            let letter = match hole {
                Some(hole) => Letter::Interpolation(hole),
                None if rest.starts_with("\r\n") => Letter::Plain('\n', &rest[..2]),
                None if is_raw || first != '\\' => Letter::Plain(first, &rest[..first.len_utf8()]),
                None => {
                    let written = LETTER.find(rest)?.as_str();
                    Letter::Plain(unescape(written)?.pop()?, written)
                }
            };
            at += letter.written().len();
            letters.push(letter);
        }
        Some(Self {
            node,
            opening,
            closing: &text[end..],
            letters,
        })
    }
}

impl<'a> Letter<'a> {
    pub fn written(self) -> &'a str {
        match self {
            Self::Plain(_, written) => written,
            Self::Interpolation(hole) => hole.text(),
        }
    }
}

impl<'a> Node<'a> {
    /// The adjacent literals that make up a Dart string.
    pub fn quotations(self) -> Option<Vec<Quotation<'a>>> {
        self.if_kind(Kind::String)?
            .children()
            .map(Quotation::read)
            .collect()
    }

    /// The values of the stretches of a Dart string before, between and after its interpolations.
    pub fn fixed_texts(self) -> Option<Vec<String>> {
        let mut texts = vec![String::new()];
        for letter in self
            .quotations()?
            .into_iter()
            .flat_map(|quotation| quotation.letters)
        {
            match letter {
                Letter::Plain(character, _) => texts.last_mut()?.push(character),
                Letter::Interpolation(_) => texts.push(String::new()),
            }
        }
        Some(texts)
    }

    /// The value of a string literal with no interpolation. Adjacent literals are joined.
    pub fn string_value(self) -> Option<String> {
        self.if_kind(Kind::String)?;
        if self.source().is_javascript() {
            let inside = self.text().get(1..self.text().len() - 1)?;
            return unescape(&inside.replace("\r\n", "\n"))
                .filter(|_| self.child(Kind::Interpolation).is_none());
        }
        let [value] = self.fixed_texts()?.try_into().ok()?;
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
