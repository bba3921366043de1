//! The words that code shares with the names of failing tests. A word counts the more, the fewer declarations use it.

use std::collections::{HashMap, HashSet};

use heck::ToSnakeCase;

pub type Words = HashSet<String>;

/// The stems of the words in prose or in code, so that "parses a heading" meets `parseHeadings`.
pub fn words(text: &str) -> Words {
    let text = text.to_snake_case();
    let stem = |word: &str| word.trim_end_matches('s').chars().take(5).collect::<String>();
    text.split(|c: char| !c.is_alphabetic()).map(stem).filter(|stem| stem.len() > 2).collect()
}

/// The words of a query, each with its rarity: 1 if a single document uses it, and near 0 if all do.
pub struct Vocabulary(HashMap<String, f64>);

impl Vocabulary {
    pub fn new(query: Words, documents: &[Words]) -> Self {
        let all = documents.len() as f64;
        let rarity = |word: String| {
            let users = documents.iter().filter(|document| document.contains(&word)).count().max(1);
            (word, ((all / users as f64).ln_1p() / all.ln_1p()).powi(2))
        };
        Self(query.into_iter().map(rarity).collect())
    }

    pub fn shared_with(&self, words: &Words) -> f64 {
        // Added up in a fixed order, so that equal projects get equal prompts.
        let mut rarities: Vec<f64> = words.iter().filter_map(|word| self.0.get(word)).copied().collect();
        rarities.sort_by(f64::total_cmp);
        rarities.iter().sum()
    }
}
