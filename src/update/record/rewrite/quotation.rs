//! A string's source for a new value, in the old one's quotes, lines, escapes and interpolations.

use itertools::Itertools;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::{
    semantic::value::quoted,
    syntax::{Letter, Node, Quotation},
};

/// A word, a mark or an interpolation of the old string.
struct Token<'a> {
    value: String,
    written: String,
    /// The index of the literal that holds it.
    quotation: usize,
    hole: Option<Node<'a>>,
}

/// The source of `string` for the value `new`. Words that stay keep their literal, escapes and interpolations.
pub fn reworded(string: Node<'_>, fillings: &[&str], new: &str) -> Option<String> {
    let quotations = string.quotations()?;
    let old = tokens(&quotations, fillings);
    let words = words(new, fillings);
    let values = old.iter().map(|token| token.value.as_str()).collect_vec();
    let mut contents = vec![Vec::<(String, bool)>::new(); quotations.len()];
    let mut needs_other_quotes = false;
    for operation in capture_diff_slices(Algorithm::Patience, &values, &words) {
        let (tag, before, after) = operation.as_tag_tuple();
        if tag == DiffTag::Equal {
            old[before].iter().for_each(|token| {
                contents[token.quotation].push((token.written.clone(), token.hole.is_some()))
            });
            continue;
        }
        let continues_line =
            before.is_empty() && before.start > 0 && values[before.start - 1] != "\n";
        let neighbour = old
            .get(before.start - usize::from(continues_line))
            .or(old.last());
        let index = neighbour.map_or(0, |token| token.quotation);
        let quotation = &quotations[index];
        for word in &words[after] {
            let is_moved =
                |token: &&Token<'_>| token.hole.is_some() && token.value == *word && word.len() > 1;
            let moved = old
                .iter()
                .find(is_moved)
                .filter(|_| !quotation.opening.starts_with('r'));
            let written = moved
                .map(|token| token.written.clone())
                .or_else(|| escaped(word, quotation, new));
            needs_other_quotes |= written
                .as_ref()
                .is_none_or(|written| written.starts_with(['\\']) && !string.text().contains('\\'));
            contents[index].push((written.unwrap_or_default(), moved.is_some()));
        }
    }
    let is_simple =
        fillings.is_empty() && quotations.len() == 1 && quotations[0].closing.len() == 1;
    let is_raw = quotations
        .iter()
        .any(|quotation| quotation.opening.starts_with('r'));
    // Dart ignores a blank line after triple quotes.
    let loses_line = quotations
        .iter()
        .zip(&contents)
        .any(|(quotation, content)| {
            let starts_blank = joined(content)
                .split_once('\n')
                .is_some_and(|(first, _)| first.trim().is_empty());
            starts_blank && !quotation.opening.ends_with('\n')
        });
    if loses_line || needs_other_quotes && (is_simple || is_raw) {
        return Some(quoted(new));
    }
    let gaps = string.text_around(quotations.iter().map(|quotation| quotation.node));
    let filled = quotations
        .iter()
        .zip(contents)
        .zip(gaps)
        .filter(|((_, content), _)| !content.is_empty());
    let source = filled
        .map(|((quotation, content), gap)| {
            format!(
                "{gap}{}{}{}",
                quotation.opening,
                joined(&content),
                quotation.closing
            )
        })
        .join("");
    Some(if source.is_empty() {
        quoted("")
    } else {
        source.trim_start().to_owned()
    })
}

fn tokens<'a>(quotations: &[Quotation<'a>], fillings: &[&str]) -> Vec<Token<'a>> {
    let (mut tokens, mut fillings) = (Vec::<Token<'a>>::new(), fillings.iter());
    for (quotation, letter) in quotations
        .iter()
        .enumerate()
        .flat_map(|(index, one)| one.letters.iter().map(move |letter| (index, *letter)))
    {
        let (value, hole) = match letter {
            Letter::Plain(character, _) => (character.to_string(), None),
            Letter::Interpolation(hole) => (
                fillings.next().copied().unwrap_or_default().to_owned(),
                Some(hole),
            ),
        };
        let is_word = |text: &str| text.ends_with(char::is_alphanumeric);
        match tokens
            .last_mut()
            .filter(|last| last.hole.or(hole).is_none() && last.quotation == quotation)
        {
            Some(last) if is_word(&last.value) && is_word(&value) => {
                last.value += &value;
                last.written += letter.written();
            }
            _ => tokens.push(Token {
                value,
                written: letter.written().to_owned(),
                quotation,
                hole,
            }),
        }
    }
    tokens
}

/// The words and marks of `text`. Each of `phrases` counts as one.
fn words<'t>(mut text: &'t str, phrases: &[&str]) -> Vec<&'t str> {
    let mut words = Vec::new();
    while let Some(first) = text.chars().next() {
        let word = text
            .find(|letter: char| !letter.is_alphanumeric())
            .unwrap_or(text.len())
            .max(first.len_utf8());
        let ends_a_word = |phrase: &&&str| {
            let rest = text.strip_prefix(**phrase).filter(|_| !phrase.is_empty());
            rest.is_some_and(|rest| {
                !rest.starts_with(char::is_alphanumeric)
                    || rest.starts_with(char::is_alphabetic) && phrase.ends_with(char::is_numeric)
            })
        };
        let (word, rest) = text.split_at(
            phrases
                .iter()
                .filter(ends_a_word)
                .map(|phrase| phrase.len())
                .max()
                .unwrap_or(word),
        );
        words.push(word);
        text = rest;
    }
    words
}

/// `word` of the text `whole` as `quotation` must write it. A raw one cannot write everything.
fn escaped(word: &str, quotation: &Quotation<'_>, whole: &str) -> Option<String> {
    let (is_raw, closing) = (quotation.opening.starts_with('r'), quotation.closing);
    let is_block = closing.len() == 3;
    let may_close = !is_block
        || whole.contains(closing)
        || whole.ends_with(&closing[..1])
        || whole.starts_with(&closing[..1]);
    let letter = |letter: char| {
        let plain = quoted(&letter.to_string());
        let escape = match letter {
            '\n' if is_block => None,
            '$' | '\\' => (!is_raw).then(|| format!("\\{letter}")),
            '\'' | '"' => (closing.starts_with(letter) && may_close).then(|| format!("\\{letter}")),
            _ => plain
                .contains('\\')
                .then(|| plain[1..plain.len() - 1].to_owned()),
        };
        escape.map_or(Some(letter.to_string()), |escape| {
            (!is_raw).then_some(escape)
        })
    };
    word.chars().map(letter).collect()
}

/// Joins pieces of source, of which some are interpolations. `$name` gets braces where a letter follows it.
fn joined(pieces: &[(String, bool)]) -> String {
    let next = pieces
        .iter()
        .skip(1)
        .map(|(text, _)| text.as_str())
        .chain([""]);
    let piece = |((text, is_hole), next): (&(String, bool), &str)| {
        let runs_on = *is_hole
            && !text.ends_with('}')
            && next.starts_with(|letter: char| letter.is_ascii_alphanumeric() || letter == '_');
        if runs_on {
            format!("${{{}}}", &text[1..])
        } else {
            text.clone()
        }
    };
    pieces.iter().zip(next).map(piece).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{
        syntax::Kind,
        testing::{dart, seeded},
    };

    fn with_string<T>(source: &str, read: impl FnOnce(Node<'_>) -> Option<T>) -> Option<T> {
        let file = dart(&format!("var text = {source};"));
        read(file.valid_root()?.descendants_of(Kind::String).next()?)
    }

    #[test]
    fn keeps_the_authors_spelling() {
        let cases: &[(&str, &[&str], &str, &str)] = &[
            (r#""Book now""#, &[], "Book later", r#""Book later""#),
            ("'Book now'", &[], "Don't book", r#""Don't book""#),
            (r"r'Total $1'", &[], "Total $2", r"r'Total $2'"),
            (r"'Total \$1'", &[], "Total $2 or $3", r"'Total \$2 or \$3'"),
            (r"'1\u00a0m'", &[], "2\u{a0}m", r"'2\u00a0m'"),
            ("'one, '\n  'two'", &[], "one, three", "'one, '\n  'three'"),
            ("'one, '\n  'two'", &[], "two", "'two'"),
            (
                "'''\na\nb\n'''",
                &[],
                "a\nit's\nb\n",
                "'''\na\nit's\nb\n'''",
            ),
            (
                "'Your code is $code'",
                &["K7Q"],
                "Show K7Q at the counter",
                "'Show $code at the counter'",
            ),
            ("'$count min'", &["45"], "45m", "'${count}m'"),
            ("'Hi ${user.name}'", &["Ada Lee"], "Hi Ada", "'Hi Ada'"),
        ];
        for (source, fillings, new, expected) in cases {
            assert_eq!(
                with_string(source, |string| reworded(string, fillings, new)).as_deref(),
                Some(*expected)
            );
        }
    }

    proptest! {
        #![proptest_config(seeded())]
        #[test]
        fn every_style_of_literal_gets_the_new_value(
            style in prop::sample::select(&["'a b'", "\"a b\"", "r'a b'", "'''a\nb'''", "'''\na b'''", "r'''a b'''", "'a ' 'b'", r"'a\nb'"][..]),
            new in "[ab '\"$\\\\\n\r\u{e9}]{0,8}",
        ) {
            let source = with_string(style, |string| reworded(string, &[], &new)).unwrap();
            prop_assert_eq!(with_string(&source, |string| string.string_value()), Some(new), "{}", source);
        }
    }
}
