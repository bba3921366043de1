//! One spelling for all the ways in which a value is printed: escaped, URL-encoded, quoted or wrapped.

use std::{ops::Range, sync::LazyLock};

use regex::{Captures, Regex};

/// Text with its escapes resolved, and without what printers add or change: spaces, quotes, backslashes and `+`.
#[derive(Default)]
pub struct Folded {
    pub bytes: Vec<u8>,
    /// Where each byte is spelled in the text.
    pub origins: Vec<Range<usize>>,
}

impl Folded {
    pub fn of(text: &str) -> Self {
        static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
            let spellings = [
                r"%(?:25)*(?<byte>[[:xdigit:]]{2})",
                r"\\+u(?<high>[dD][89abAB][[:xdigit:]]{2})\\+u(?<low>[dD][c-fC-F][[:xdigit:]]{2})",
                r"\\+(?<code>u[[:xdigit:]]{4}|u\{[[:xdigit:]]{1,6}\}|x[[:xdigit:]]{2})",
                r"&(?<entity>amp|lt|gt|quot|apos|#39);",
                r"(?:\\|%5[cC])+[nrt]",
            ];
            Regex::new(&spellings.join("|")).unwrap()
        });
        let (mut folded, mut done) = (Self::default(), 0);
        for escape in ESCAPE.captures_iter(text) {
            let origin = escape.get_match().range();
            folded.push_plain(text, done..origin.start);
            folded.push(&meaning(&escape), &origin);
            done = origin.end;
        }
        folded.push_plain(text, done..text.len());
        folded
    }

    fn push_plain(&mut self, text: &str, range: Range<usize>) {
        for (offset, character) in text[range.clone()].char_indices() {
            let origin = range.start + offset..range.start + offset + character.len_utf8();
            self.push(text[origin.clone()].as_bytes(), &origin);
        }
    }

    fn push(&mut self, bytes: &[u8], origin: &Range<usize>) {
        let is_kept = |byte: &&u8| !matches!(byte, 0..=b' ' | b'\'' | b'"' | b'`' | b'\\' | b'+');
        for byte in bytes.iter().filter(is_kept) {
            self.bytes.push(*byte);
            self.origins.push(origin.clone());
        }
    }
}

fn meaning(escape: &Captures<'_>) -> Vec<u8> {
    let number = |group| {
        let spelling = escape.name(group)?.as_str();
        u32::from_str_radix(spelling.trim_matches(['u', 'x', '{', '}']), 16).ok()
    };
    if let Some(byte) = number("byte") {
        return vec![byte as u8];
    }
    let pair = number("high").zip(number("low"));
    let pair = pair.map(|(high, low)| 0x10000 + ((high & 0x3ff) << 10) + (low & 0x3ff));
    let character = match escape.name("entity").map(|entity| entity.as_str()) {
        Some("amp") => Some('&'),
        Some("lt") => Some('<'),
        Some("gt") => Some('>'),
        _ => pair.or_else(|| number("code")).and_then(char::from_u32),
    };
    character.map(String::from).unwrap_or_default().into_bytes()
}
