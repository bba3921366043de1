//! Values that are secret because of the name that they are given to, in code, configuration and logs.

use std::{ops::Range, sync::LazyLock};

use heck::ToSnakeCase;
use regex::Regex;

use super::value::{is_interpolated, is_stand_in, looks_random};
use crate::words::Names;

const MIN_SECRET: usize = 6;

/// What a name says of its value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Secrecy {
    /// As in `dbPassword`: anything but a label is a secret.
    Sure,
    /// As in `token` and `key`, which parsers and maps have too: only a random value is.
    Possible,
}

pub fn secrecy_of(name: &str) -> Option<Secrecy> {
    static ENDINGS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let keys = "api|secret|private|access|auth|signing|encryption|master|license|subscription|anon|role";
        let tokens =
            "api|access|auth|refresh|bearer|session|secret|private|oauth|bot|admin|github|jwt";
        let stage = "(_?([0-9]+|dev|prod|production|staging|live|ios|android|web|value))*";
        [
            format!("(pass_?(word|wd|phrase)|(db|smtp|store|key|admin)_?(pass|pwd)|secret|({keys})_?key|({tokens})_?token){stage}$"),
            format!("(key|token|secret|password|(^|_)(pass|pwd|auth|authorization|credentials?|cookie|salt|sig|signature|jwt))s?{stage}$"),
        ]
        .map(|ending| Regex::new(&ending).unwrap())
    });
    let (name, levels) = (name.to_snake_case(), [Secrecy::Sure, Secrecy::Possible]);
    let fitting = ENDINGS.iter().position(|ending| ending.is_match(&name));
    fitting.map(|index| levels[index])
}

pub fn find(text: &str) -> impl Iterator<Item = Range<usize>> {
    static HINT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)(?:key|token|secret|pass|pwd|auth|credential|cookie|salt|sig|jwt)[\w-]*")
            .unwrap()
    });
    HINT.find_iter(text).flat_map(|hint| {
        let before = text[..hint.start()]
            .trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_-".contains(c));
        let (name, rest) = text[before.len()..].split_at(hint.end() - before.len());
        let values = (!before.ends_with("? ")).then(|| values_of(name, rest));
        let values = values.flatten().unwrap_or_default().into_iter();
        values.map(move |value| hint.end() + value.start..hint.end() + value.end)
    })
}

/// The secret that `rest`, the text after a name, gives to that name. It may be written in several pieces.
fn values_of(name: &str, rest: &str) -> Option<Vec<Range<usize>>> {
    static TO_LITERAL: LazyLock<Regex> = LazyLock::new(|| {
        let operator =
            r"[:=]|[:?!=]?\??==?|=>|\?\?|\|\||: *[sS]tring *=|, *\n?[+ -]? *defaultValue:";
        let wrapper = r"(?:const )?(?:[\w.]*(?:encode|decode|from\w+|Key)\(\s*)?";
        Regex::new(&format!(
            r#"(?-u)^(?:\\?["'])?[\])]?\s*(?:{operator})[ \t]*(?:\r?\n[+-]?\s*)?{wrapper}r?(?:\\?["']|`)"#
        ))
        .unwrap()
    });
    static IN_MARKUP: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"^(?:"?>|</key>\s*<string>|"\s+[a-z:]*value=")([^\s<>"]+)(?:</|")"#).unwrap()
    });

    if let Some(opening) = TO_LITERAL.find(rest) {
        let pieces = literals(rest, opening.end());
        let value: String = pieces.iter().map(|piece| &rest[piece.clone()]).collect();
        return is_secret(name, &value).then_some(pieces);
    }
    let in_markup = IN_MARKUP.captures(rest).and_then(|found| found.get(1));
    let in_markup = in_markup.map(|value| value.range());
    let value = in_markup.or_else(|| bare_value(rest))?;
    is_secret(name, &rest[value.clone()]).then(|| vec![value])
}

/// The insides of the string literal whose first quote ends at `start`, and of those that continue it.
fn literals(text: &str, mut start: usize) -> Vec<Range<usize>> {
    let is_escaped = text[..start - 1].ends_with('\\');
    let quote = &text[start - 1 - usize::from(is_escaped)..start];
    if text[start..].starts_with(&quote.repeat(2)) {
        start = text.len() - text[start + 2 * quote.len()..].trim_start().len();
    }
    let mut pieces = Vec::new();
    loop {
        let line = text[start..].split(['\r', '\n']).next().unwrap_or_default();
        let mut quotes = line.match_indices(quote);
        let closing = quotes.find(|(at, _)| !line[..*at].ends_with('\\'));
        let end = start + closing.map_or(line.len(), |(at, _)| at);
        pieces.extend((start < end).then_some(start..end));
        match continuation(&text[end..], quote) {
            Some(next) => start = text.len() - next.len(),
            None => return pieces,
        }
    }
}

/// The text inside the literal that continues one whose closing `quote` starts `rest`. A map's next key does not.
fn continuation<'a>(rest: &'a str, quote: &str) -> Option<&'a str> {
    let after = rest.strip_prefix(quote)?;
    let opening = after.trim_start_matches([' ', '\r', '\n', '+']);
    let next = opening.strip_prefix(quote)?;
    let is_key = next.split('\n').next()?.contains(": ");
    (!after.starts_with(quote) && !is_key).then_some(next)
}

/// A value without quotes, as in `.env` files, YAML, URLs and logs. In code, that is the place of an expression.
fn bare_value(rest: &str) -> Option<Range<usize>> {
    static BARE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"^(=|: +| += +)([^\s'"`\\,;&(){}<>=][^\s'"`\\,;&(){}<>]*)(.?)"#).unwrap()
    });
    static EXPRESSION: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^[!^~]|^[\w$]+([?!]?\.[a-zA-Z_][\w$]*|\[.*)+[?!]?$|^0x|^[A-Za-z]+[?!]$")
            .unwrap()
    });
    let found = BARE.captures(rest)?;
    let (range, value, next) = (found.get(2)?.range(), &found[2], &found[3]);
    let rest_of_line = rest[range.end..].split(['\n', '#']).next()?;
    let ends_line = rest_of_line.trim().is_empty();
    let is_name = value.chars().all(|c| c.is_ascii_alphabetic() || c == '_');
    let is_data = match &found[1] {
        "=" => !(is_name && [";", ",", ")"].contains(&next)),
        _ => looks_random(value) || (ends_line && !(is_name && value.contains(char::is_uppercase))),
    };
    (is_data && !["(", "<"].contains(&next) && !EXPRESSION.is_match(value)).then_some(range)
}

fn is_secret(name: &str, value: &str) -> bool {
    let is_working_folder = name.to_uppercase().ends_with("PWD") && value.starts_with('/');
    if value.len() < MIN_SECRET || is_working_folder || is_interpolated(value) || is_address(value)
    {
        return false;
    }
    match secrecy_of(name) {
        Some(Secrecy::Sure) => !is_label(value) && !is_stand_in(value, name),
        Some(Secrecy::Possible) => looks_random(value),
        None => false,
    }
}

/// Words for people, in any language. A passphrase is taken to be in small letters.
fn is_label(value: &str) -> bool {
    let is_sentence =
        value.contains(' ') && !value.chars().all(|c| c.is_ascii_lowercase() || c == ' ');
    let is_word =
        value.chars().all(char::is_alphabetic) && !value.chars().skip(1).any(char::is_uppercase);
    is_sentence || (is_word && !value.starts_with(|c: char| c.is_ascii_lowercase()))
}

/// A route, a file or a URL. Credentials inside a URL are found by their shape.
pub fn is_address(value: &str) -> bool {
    let is_file = Names("*.pem *.json *.png *.svg *.txt *.key").has(value);
    is_file || value.contains("://") || (value.starts_with('/') && !looks_random(value))
}
