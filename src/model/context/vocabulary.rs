//! The words that code shares with the names of failing tests. A word counts the more, the fewer declarations use it.

use std::collections::{BTreeSet, HashMap};

use heck::ToSnakeCase;
use itertools::Itertools;

/// Ordered, so that their weights add up alike on every run and equal projects get equal prompts.
pub type Words = BTreeSet<String>;

/// The stems of the words in prose or in code, so that "parses a heading" meets `parseHeadings`.
pub fn words(text: &str) -> Words {
    let text = text.to_snake_case();
    let stem = |word: &str| {
        word.trim_end_matches('s')
            .chars()
            .take(5)
            .collect::<String>()
    };
    text.split(|c: char| !c.is_alphabetic())
        .map(stem)
        .filter(|stem| stem.len() > 2)
        .collect()
}

/// The words of a query, weighed against the documents that are searched.
pub struct Vocabulary<'a> {
    query: Words,
    documents: usize,
    /// How many documents use each word.
    users: HashMap<&'a String, usize>,
}

impl<'a> Vocabulary<'a> {
    pub fn new(query: Words, documents: &'a [Words]) -> Self {
        Self {
            query,
            documents: documents.len(),
            users: documents.iter().flatten().counts(),
        }
    }

    /// The weight of those of `words` that the query has too.
    pub fn shared_with(&self, words: &Words) -> f64 {
        self.weight(words.intersection(&self.query))
    }

    /// From 0 if the query has none of `words` to 1 if it has all.
    pub fn share_of(&self, words: &Words) -> f64 {
        if words.is_empty() {
            0.0
        } else {
            self.shared_with(words) / self.weight(words.iter())
        }
    }

    /// A word weighs 1 if a single document uses it, and near 0 if all do.
    fn weight<'w>(&self, words: impl Iterator<Item = &'w String>) -> f64 {
        let all = self.documents as f64;
        let users = words.map(|word| self.users.get(word).copied().unwrap_or(1));
        users
            .map(|users| ((all / users as f64).ln_1p() / all.ln_1p()).powi(2))
            .sum()
    }
}
