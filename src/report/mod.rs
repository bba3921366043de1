//! Rendering for people and for scripts. Text from tests, files and models passes through [`safe`] or [`json`].

mod diff;
pub mod explore;
pub mod generate;
pub mod junit;
pub mod markdown;
pub mod outcome;
pub mod progress;
pub mod rollback;
pub mod scan;
pub mod validate;

use std::io::Write;

use anstyle::{AnsiColor, Style};
use serde::Serialize;
use serde_json::Value;

pub use diff::coloured_diff;

use crate::mask::mask;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();
pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();

/// The version of every JSON document. Fields may be added without changing it.
const JSON_VERSION: u32 = 1;
const MAX_WIDTH: usize = 100;

/// `text` with its secrets masked, and with nothing in it that a terminal would obey.
pub fn safe(text: &str) -> String {
    let shown = |c: char| match c {
        '\n' | '\t' => Some(c),
        '\r' => None,
        // Bidirectional overrides make code read differently from how it runs.
        _ if c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}') => {
            Some(char::REPLACEMENT_CHARACTER)
        }
        _ => Some(c),
    };
    mask(text).chars().filter_map(shown).collect()
}

/// Safe `text`, wrapped to the terminal and indented, with a line ending.
pub fn paragraph(indent: usize, text: &str) -> String {
    let margin = " ".repeat(indent);
    let options =
        textwrap::Options::new(textwrap::termwidth().min(MAX_WIDTH)).initial_indent(&margin).subsequent_indent(&margin);
    let unbroken_words = options
        .break_words(false)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(&safe(text), unbroken_words) + "\n"
}

/// One masked JSON document, with a line ending.
pub fn json(document: &impl Serialize) -> String {
    #[derive(Serialize)]
    struct Versioned<T> {
        version: u32,
        #[serde(flatten)]
        document: T,
    }
    format!("{:#}\n", masked(&Versioned { version: JSON_VERSION, document }))
}

/// `document` with the secrets in all its strings masked.
pub fn masked(document: &impl Serialize) -> Value {
    let mut value = serde_json::json!(document);
    let mut unvisited = vec![&mut value];
    while let Some(value) = unvisited.pop() {
        match value {
            Value::String(text) => *text = mask(text).into_owned(),
            Value::Array(items) => unvisited.extend(items),
            Value::Object(entries) => unvisited.extend(entries.values_mut()),
            _ => {}
        }
    }
    value
}

/// Writes to standard output, without colour where it is not wanted. A reader that has gone away is no error.
pub fn print(text: &str) {
    let _ = anstream::stdout().write_all(text.as_bytes()).and_then(|()| anstream::stdout().flush());
}

pub fn eprint(text: &str) {
    let _ = anstream::stderr().write_all(text.as_bytes());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_drive_the_terminal() {
        assert_eq!(safe("a\x1b[2Jb\r\n\u{9b}c\u{202e}"), "a�[2Jb\n�c�");
    }

    #[test]
    fn json_is_masked_at_any_depth() {
        let key = format!("sk-{}", "aB3dE5fG7h".repeat(4));
        assert!(!json(&serde_json::json!({"causes": [{"message": format!("bad key {key}")}]})).contains(&key));
    }
}
