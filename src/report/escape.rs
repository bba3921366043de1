//! Making text from tests, files and models harmless to a terminal and to the log of a CI job.

use std::sync::LazyLock;

use regex::Regex;

use crate::mask::mask;

const MAX_WIDTH: usize = 100;
/// Only testmend's own words start at the margin.
const CONTINUATION: usize = 2;

/// Masked and harmless `text`, to follow a label. Its further lines are indented.
pub fn safe(text: &str) -> String {
    safe_block(text).replace('\n', &format!("\n{:CONTINUATION$}", ""))
}

/// Like [`safe`], for a name or a path: its line breaks are spelled out.
pub fn safe_line(text: &str) -> String {
    without_commands(&printable(text).replace('\n', r"\n"))
}

/// Like [`safe`], for a diff or a prompt, whose lines are shown as they are.
pub(super) fn safe_block(text: &str) -> String {
    without_commands(&printable(text))
}

/// Safe `text`, wrapped to the terminal and indented, with a line ending.
pub fn paragraph(indent: usize, text: &str) -> String {
    let [first, further] = [indent, indent.max(CONTINUATION)].map(|width| " ".repeat(width));
    let options = textwrap::Options::new(textwrap::termwidth().min(MAX_WIDTH))
        .initial_indent(&first)
        .subsequent_indent(&further)
        .break_words(false)
        .word_separator(textwrap::WordSeparator::AsciiSpace)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    without_commands(&textwrap::fill(&printable(text), options)) + "\n"
}

/// `text` with its secrets masked, and with nothing in it that a terminal would obey.
pub(super) fn printable(text: &str) -> String {
    let shown = |c: char| match c {
        '\r' => None,
        _ if is_unprintable(c) => Some(char::REPLACEMENT_CHARACTER),
        _ => Some(c),
    };
    mask(text).chars().filter_map(shown).collect()
}

/// Controls, Unicode's own line breaks, and the overrides that make code read differently from how it runs.
pub(super) fn is_unprintable(c: char) -> bool {
    c.is_control() && c != '\n' && c != '\t'
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// GitHub obeys `::error::` after any indentation. It, Azure and TeamCity obey `##[`, `##vso[` and the like anywhere.
pub(super) fn without_commands(text: &str) -> String {
    static COMMAND: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)(^\s*)(::)|(##[a-z]*)(\[)").unwrap());
    COMMAND.replace_all(text, r"$1$3\$2$4").into_owned()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    #[test]
    fn text_cannot_drive_the_terminal() {
        assert_eq!(safe("a\x1b[2Jb\r\n\u{9b}c\u{202e}"), "a�[2Jb\n  �c�");
        assert_eq!(
            safe_line("a\n::error::b ##vso[c] d::e"),
            r"a\n::error::b ##vso\[c] d::e"
        );
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn text_starts_no_line_and_no_command(text in "(::error::|:|#|##\\[|vso\\[|[ \t\r\n\u{a0}\u{85}\u{2028}]|a{40}){0,12}") {
            for shown in [safe(&text), safe_line(&text), paragraph(0, &text), paragraph(2, &text)] {
                prop_assert!(shown.lines().skip(1).all(|line| line.is_empty() || line.starts_with(' ')), "{}", shown);
                prop_assert!(shown.lines().all(|line| !line.trim_start().starts_with("::")), "{}", shown);
                prop_assert!(!shown.contains("##[") && !shown.contains("##vso["), "{}", shown);
            }
        }
    }
}
