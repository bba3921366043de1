//! Secrets that were seen once with their names, and are hidden wherever they turn up without them.
//!
//! The list belongs to the process, so that no way out can forget to ask for it.

use std::{collections::BTreeSet, env, ops::Range, sync::Mutex};

use aho_corasick::AhoCorasick;

use super::{KEY_VARIABLES, evident_secrets, is_secret_file, named::is_secret, value::looks_random};
use crate::path::RelPath;

/// A shorter secret may as well be an ordinary word where it turns up elsewhere.
const MIN_KNOWN: usize = 8;
/// Matchers quote the few characters around a difference, and logs cut lines short.
const FRAGMENT: usize = 10;
/// Longer values are data, such as test vectors, and too many fragments would slow every search.
const MAX_FRAGMENTED: usize = 200;

struct Known {
    values: BTreeSet<String>,
    searcher: Option<AhoCorasick>,
}

static KNOWN: Mutex<Known> = Mutex::new(Known { values: BTreeSet::new(), searcher: None });

/// Remembers the secrets in a file. In a secret file, every random word is one.
pub fn learn(path: &RelPath, text: &str) {
    let words = is_secret_file(path).then(|| text.split(|c: char| c.is_whitespace() || "=:'\",;<>\\".contains(c)));
    let unnamed = words.into_iter().flatten().filter(|word| looks_random(word));
    remember(evident_secrets(text).map(|range| &text[range]).chain(unnamed).filter(|value| is_distinctive(value)));
}

/// Remembers the provider keys, and the values of other variables with names like `GITHUB_TOKEN`.
pub fn learn_environment() {
    for (name, value) in env::vars_os() {
        let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
        if KEY_VARIABLES.contains(&&*name) || is_secret(&name, value.trim()) && is_distinctive(&value) {
            remember(value.lines().map(str::trim));
        }
    }
}

pub fn find(text: &str) -> Vec<Range<usize>> {
    let mut known = KNOWN.lock().unwrap();
    if known.values.is_empty() {
        return Vec::new();
    }
    let Known { values, searcher } = &mut *known;
    let searcher = searcher.get_or_insert_with(|| AhoCorasick::new(&*values).expect("the values fit in memory"));
    searcher.find_overlapping_iter(text).map(|found| found.range()).collect()
}

fn remember<'a>(values: impl Iterator<Item = &'a str>) {
    for value in values.filter(|value| value.len() >= MIN_KNOWN) {
        let starts = 0..if value.len() <= MAX_FRAGMENTED { value.len() } else { 0 };
        let fragments = starts.filter_map(|start| value.get(start..start + FRAGMENT)).filter(|it| looks_random(it));
        let mut known = KNOWN.lock().unwrap();
        known.values.extend(fragments.chain([value]).map(str::to_owned));
        known.searcher = None;
    }
}

/// A password such as `postgres` is also a word of the code, which hiding it everywhere would wreck.
fn is_distinctive(value: &str) -> bool {
    value.len() >= 12 || value.contains(|c: char| !c.is_alphabetic() && c != '_')
}
