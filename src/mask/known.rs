//! Secrets that were seen once with their names, and are hidden wherever they turn up, whole or in part.
//!
//! The list belongs to the process, so that no way out can forget to ask for it.

use std::{
    collections::HashMap,
    iter::zip,
    ops::Range,
    sync::{Arc, LazyLock, RwLock},
};

use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use indexmap::IndexSet;
use itertools::Itertools;

use super::{folded::Folded, value::looks_random};

/// A search starts from so many bytes in common, so nothing shorter is found.
const SEED: usize = 4;
/// Fewer bytes may be part of another word or number by chance.
const TELLING: usize = 8;
/// Even plain words do not agree for so long by chance.
const LONG: usize = 16;
/// What matchers and logs print where they cut a value short. The last is package:matcher's, before a string's tail.
const CUTS: [&str; 3] = ["...", "…", "trailingcharacters:"];

#[derive(Default)]
struct Known {
    /// Folded.
    values: IndexSet<Arc<[u8]>>,
    /// The value and the offset of each place where a seed stands.
    seeds: HashMap<[u8; SEED], Vec<(usize, usize)>>,
}

static KNOWN: LazyLock<RwLock<Known>> = LazyLock::new(RwLock::default);

pub fn remember(value: &str) {
    let mut known = KNOWN.write().unwrap();
    for spelling in in_base64(value).chain([value.to_owned()]) {
        let bytes: Arc<[u8]> = Folded::of(&spelling).bytes.into();
        if let (index, true) = known.values.insert_full(bytes.clone()) {
            for (offset, seed) in bytes.array_windows().enumerate() {
                known.seeds.entry(*seed).or_default().push((index, offset));
            }
        }
    }
}

/// Base64 spells a value in three ways, by what stands before it, as the user's name does in a header.
fn in_base64(value: &str) -> impl Iterator<Item = String> {
    let tails = (0..3).filter_map(|skipped| value.as_bytes().get(skipped..));
    let telling = tails.filter(|tail| tail.len() >= TELLING);
    telling.map(|tail| BASE64_STANDARD_NO_PAD.encode(tail))
}

/// Each range lies within one line.
pub fn find(text: &str) -> Vec<Range<usize>> {
    let known = KNOWN.read().unwrap();
    if known.values.is_empty() {
        return Vec::new();
    }
    let folded = Folded::of(text);
    let mut found = Vec::new();
    for (start, seed) in folded.bytes.array_windows().enumerate() {
        for &(index, offset) in known.seeds.get(seed).into_iter().flatten() {
            let value = &known.values[index];
            let continues_earlier =
                start > 0 && offset > 0 && folded.bytes[start - 1] == value[offset - 1];
            if continues_earlier {
                continue;
            }
            let pairs = zip(&folded.bytes[start..], &value[offset..]);
            let length = pairs.take_while(|(seen, own)| seen == own).count();
            let overlap = Overlap {
                text,
                folded: &folded,
                range: start..start + length,
                value,
                offset,
            };
            if overlap.gives_away() {
                found.extend(overlap.lines());
            }
        }
    }
    found
}

/// A stretch that a text has in common with a secret.
struct Overlap<'a> {
    text: &'a str,
    folded: &'a Folded,
    /// In the folded text.
    range: Range<usize>,
    value: &'a [u8],
    /// Where it starts in the value.
    offset: usize,
}

impl Overlap<'_> {
    fn gives_away(&self) -> bool {
        let shared = &self.folded.bytes[self.range.clone()];
        let is_in_words = |byte: &u8| byte.is_ascii_alphabetic() || b"_-./".contains(byte);
        let is_wordy = shared.iter().all(is_in_words);
        if shared.len() == self.value.len() {
            return shared.len() >= if is_wordy { 12 } else { TELLING } || self.stands_alone();
        }
        let is_mixed =
            shared.iter().any(u8::is_ascii_digit) && shared.iter().any(u8::is_ascii_alphabetic);
        let is_telling = is_mixed || (!is_wordy && shared.len() * 2 > self.value.len());
        shared.len() >= LONG
            || (shared.len() >= TELLING && is_telling)
            || str::from_utf8(shared).is_ok_and(looks_random)
            || self.is_cut_out()
    }

    /// The text before it and after it.
    fn surroundings(&self) -> (&str, &str) {
        let origins = &self.folded.origins[self.range.clone()];
        let (start, end) = (origins[0].start, origins[origins.len() - 1].end);
        (&self.text[..start], &self.text[end..])
    }

    fn stands_alone(&self) -> bool {
        let (before, after) = self.surroundings();
        let previous = self.folded.origins[..self.range.start].last();
        // The letter of `\n` or the digit of `%3D` is no part of a word.
        let follows_escape =
            previous.is_none_or(|origin| origin.end < before.len() || origin.len() > 2);
        (follows_escape || !before.ends_with(char::is_alphanumeric))
            && !after.starts_with(char::is_alphanumeric)
    }

    /// Whether the rest of the value is missing only because the text was cut.
    fn is_cut_out(&self) -> bool {
        let (before, rest) = self.folded.bytes.split_at(self.range.start);
        let (shared, after) = rest.split_at(self.range.len());
        let is_name = shared.iter().all(u8::is_ascii_alphabetic);
        let is_spread = is_name && self.surroundings().0.ends_with("...");
        let is_cut_before = !is_spread && CUTS.iter().any(|cut| before.ends_with(cut.as_bytes()));
        let is_cut_after = CUTS.iter().any(|cut| after.starts_with(cut.as_bytes()));
        (is_cut_before || self.offset == 0)
            && (is_cut_after || self.offset + self.range.len() == self.value.len())
    }

    fn lines(&self) -> impl Iterator<Item = Range<usize>> {
        let origins = self.folded.origins[self.range.clone()].iter().cloned();
        origins.coalesce(|line, next| match self.text.get(line.end..next.start) {
            Some(gap) if gap.contains(['\r', '\n']) => Err((line, next)),
            _ => Ok(line.start..next.end),
        })
    }
}
