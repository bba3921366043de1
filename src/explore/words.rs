//! The words that a goal and a screen can have in common.

use std::collections::BTreeSet;

use heck::ToSnakeCase;
use itertools::Itertools;

pub type Words = BTreeSet<String>;

const FILLERS: &[&str] = &[
    "a", "an", "and", "are", "as", "at", "be", "by", "for", "from", "has", "have", "icon", "in",
    "input", "is", "it", "its", "of", "or", "that", "the", "then", "to", "was", "with",
];

/// The stems of the words in a sentence, a label or a key such as `addToCart_button`.
pub fn words(text: &str) -> Words {
    let mut stems = Words::new();
    for word in text.to_snake_case().split('_') {
        if is_unspaced(word) {
            let pairs = word.chars().tuple_windows();
            stems.extend(pairs.map(|(first, second)| format!("{first}{second}")));
        } else if !word.is_empty() && !FILLERS.contains(&word) {
            stems.insert(stem(word));
        }
    }
    stems
}

/// Chinese, Japanese and Thai put no spaces between words, so pairs of characters stand in for them.
fn is_unspaced(word: &str) -> bool {
    word.chars().nth(1).is_some()
        && word.contains(|c| matches!(c, '\u{e00}'..='\u{e7f}' | '\u{3040}'..='\u{9fff}'))
}

/// Crude, but the same for "delete", "deleted" and "deletion", and in other languages it still cuts long endings.
fn stem(mut word: &str) -> String {
    for endings in [&["s"][..], &["ing", "ion", "ied", "ed", "ie", "e", "y"]] {
        let mut shorter = endings.iter().filter_map(|end| word.strip_suffix(end));
        word = shorter.find(|rest| rest.len() >= 3).unwrap_or(word);
    }
    word.chars().take(6).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn forms_of_a_word_are_one_word() {
        for forms in [
            "delete Deleted deletion deletes",
            "category categories",
            "add ADDED adding",
            "Café cafés",
        ] {
            assert_eq!(words(forms).len(), 1, "{forms}");
        }
    }

    #[test]
    fn keys_and_unspaced_scripts_are_split() {
        assert_eq!(words("addToCart_button"), words("add to the cart, button"));
        assert!(words("购物车").is_subset(&words("购物车里有绿茶")));
    }
}
