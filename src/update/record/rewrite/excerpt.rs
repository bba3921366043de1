//! The part of a new text that has taken the place of what `contains`, `startsWith` or `endsWith` looked for.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::update::record::swaps::Swaps;

pub fn excerpt(matcher: &str, part: &str, whole: &str, swaps: &Swaps<'_>) -> Option<String> {
    let holds = |candidate: &String| match matcher {
        _ if candidate.trim().len() < 2 => false,
        "startsWith" => whole.starts_with(candidate),
        "endsWith" => whole.ends_with(candidate),
        _ => whole.contains(candidate),
    };
    let candidates = swaps
        .rewordings(part)
        .chain(most_alike(matcher, part, whole));
    candidates.chain(swaps.successors(part)).find(holds)
}

/// As many words of `whole` as `part` has.
fn most_alike(matcher: &str, part: &str, whole: &str) -> Option<String> {
    static WORD: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\S+").unwrap());
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\w+|\S").unwrap());
    let (old, words) = (
        part.split_whitespace().collect_vec(),
        WORD.find_iter(whole).collect_vec(),
    );
    let (tokens, count) = (
        TOKEN.find_iter(whole).collect_vec(),
        TOKEN.find_iter(part).count(),
    );
    let stretch = |start: usize| {
        let stretch = words.get(start..)?.iter().take(old.len()).collect_vec();
        let text = &whole[stretch.first()?.start()..stretch.last()?.end()];
        let lines = text
            .split('\n')
            .take(part.trim().lines().count())
            .join("\n");
        Some(lines.trim_end().to_owned())
    };
    match matcher {
        "startsWith" => {
            let by_words = whole[..words.first()?.start()].to_owned() + &stretch(0)?;
            Some(likest(
                part,
                by_words,
                &whole[..tokens.iter().take(count).next_back()?.end()],
            ))
        }
        "endsWith" => {
            let by_words = &whole[words.get(words.len().saturating_sub(old.len()))?.start()..];
            Some(likest(
                part,
                by_words.to_owned(),
                &whole[tokens.get(tokens.len().saturating_sub(count))?.start()..],
            ))
        }
        _ => {
            let likeness = |start: usize| {
                let pairs = old.iter().zip(&words[start..]);
                let alike = pairs.map(|(old, new)| percent_alike(old, new.as_str()));
                alike.filter(|percent| *percent >= 50).sum::<usize>()
            };
            let best = (0..words.len()).max_set_by_key(|start| likeness(*start));
            let is_anchored = likeness(*best.first()?) >= if old.len() == 1 { 50 } else { 100 };
            best.into_iter()
                .filter_map(stretch)
                .dedup()
                .exactly_one()
                .ok()
                .filter(|_| is_anchored)
        }
    }
}

/// Data has few spaces, so its words can be far longer than `part`.
fn likest(part: &str, by_words: String, by_tokens: &str) -> String {
    let is_data = by_words.len() > 2 * part.len() && percent_alike(part, by_tokens) >= 50;
    if is_data {
        by_tokens.to_owned()
    } else {
        by_words
    }
}

fn percent_alike(one: &str, other: &str) -> usize {
    let is_number =
        |word: &str| word.contains(char::is_numeric) && !word.contains(char::is_alphabetic);
    let least = if is_number(one) && is_number(other) {
        50
    } else {
        0
    };
    ((strsim::normalized_levenshtein(one, other) * 100.0) as usize).max(least)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_part_that_took_anothers_place() {
        let cases = [
            (
                "contains",
                "Total: EUR 0.00",
                "- Tea (0,00 €)\nTotal: 0,00 €\n",
                Some("Total: 0,00 €"),
            ),
            (
                "contains",
                "3 items",
                "You have 4 items left",
                Some("4 items"),
            ),
            ("contains", "Night Ferry", "Nothing is overdue", None),
            ("contains", "EUR 9", "EUR 1 and EUR 2", None),
            (
                "startsWith",
                "Dear Pia,",
                "Hello Pia,\nwelcome",
                Some("Hello Pia,"),
            ),
            ("endsWith", "3 days.", "Due in 1 week.", Some("1 week.")),
            (
                "endsWith",
                "age=1;",
                "name=Rex;kind=dog;age=2;",
                Some("age=2;"),
            ),
            (
                "startsWith",
                "total=9",
                "total=125;currency=EUR",
                Some("total=125"),
            ),
            (
                "startsWith",
                "id=9;",
                "id=10;name=Rex;kind=dog",
                Some("id=10;"),
            ),
            ("startsWith", "Dear", "", None),
        ];
        for (matcher, part, whole, expected) in cases {
            assert_eq!(
                most_alike(matcher, part, whole).as_deref(),
                expected,
                "{part}"
            );
        }
    }
}
