//! Which of some old nodes became which of some new ones.

use std::collections::{HashMap, HashSet};

use crate::guard::prelude::*;

/// Each node is scored against at most this many of the other side, which keeps the time linear.
const WINDOW: usize = 64;

/// The names and the words of the literals in some code, sorted.
pub struct Words<'a>(Vec<&'a str>);

pub fn words_in(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(|word| !word.is_empty())
}

impl<'a> Words<'a> {
    pub fn of(node: Node<'a>) -> Self {
        let tokens = node.tokens().filter(|token| !token.is(Kind::Token));
        Self(
            tokens
                .flat_map(|token| words_in(token.text()))
                .sorted()
                .collect(),
        )
    }

    /// The share of their words that the two have in common, from 0 to 1.
    pub fn likeness(&self, other: &Self) -> f32 {
        let merged = self.0.iter().merge_join_by(&other.0, Ord::cmp);
        let shared = merged.filter(|word| word.is_both()).count();
        match self.0.len() + other.0.len() {
            0 => 1.0,
            all => (2 * shared) as f32 / all as f32,
        }
    }
}

pub fn likeness(old: Node<'_>, new: Node<'_>) -> f32 {
    Words::of(old).likeness(&Words::of(new))
}

/// Pairs of an old and a new index, and the indices that have no partner yet.
pub struct Pairing {
    pub pairs: Vec<(usize, usize)>,
    pub gone: Vec<usize>,
    pub come: Vec<usize>,
}

impl Pairing {
    pub fn new(old: usize, new: usize) -> Self {
        Self {
            pairs: Vec::new(),
            gone: (0..old).collect(),
            come: (0..new).collect(),
        }
    }

    fn join(&mut self, pairs: Vec<(usize, usize)>) {
        let (olds, news): (HashSet<_>, HashSet<_>) = pairs.iter().copied().unzip();
        self.gone.retain(|index| !olds.contains(index));
        self.come.retain(|index| !news.contains(index));
        self.pairs.extend(pairs);
    }

    /// The rest of both sides, cut into as many stretches.
    fn windows(&self) -> impl Iterator<Item = [&[usize]; 2]> {
        let count = self.gone.len().min(self.come.len()).div_ceil(WINDOW);
        (0..count).map(move |index| {
            [&self.gone, &self.come]
                .map(|all| &all[all.len() * index / count..all.len() * (index + 1) / count])
        })
    }

    /// Pairs those with equal keys, wherever they stand, if both sides have as many with that key.
    pub fn by_key(
        &mut self,
        old: impl Fn(usize) -> Option<String>,
        new: impl Fn(usize) -> Option<String>,
    ) {
        let keyed = |indices: &[usize],
                     key: &dyn Fn(usize) -> Option<String>|
         -> HashMap<String, Vec<usize>> {
            indices
                .iter()
                .filter_map(|&index| Some((key(index)?, index)))
                .into_group_map()
        };
        let come = keyed(&self.come, &new);
        let pair = |(key, olds): (String, Vec<usize>)| {
            let news = come.get(&key).filter(|news| news.len() == olds.len());
            olds.into_iter().zip(news.into_iter().flatten().copied())
        };
        self.join(keyed(&self.gone, &old).into_iter().flat_map(pair).collect());
    }

    /// Pairs the rest in their order, so that the sum of their scores is the highest. A score of 0 forbids a pair.
    pub fn in_order(&mut self, score: impl Fn(usize, usize) -> f32) {
        let pairs = self
            .windows()
            .flat_map(|[gone, come]| best_in_order(gone, come, &score));
        self.join(pairs.collect());
    }

    /// Pairs the rest in any order, the highest score first.
    pub fn by_score(&mut self, score: impl Fn(usize, usize) -> f32) {
        let all = self
            .windows()
            .flat_map(|[gone, come]| gone.iter().cartesian_product(come));
        let scored = all
            .map(|(&old, &new)| (score(old, new), old, new))
            .filter(|(score, ..)| *score > 0.0);
        let (mut olds, mut news, mut pairs) = (HashSet::new(), HashSet::new(), Vec::new());
        for (_, old, new) in scored.sorted_by(|a, b| b.0.total_cmp(&a.0)) {
            if !olds.contains(&old) && news.insert(new) {
                olds.insert(old);
                pairs.push((old, new));
            }
        }
        self.join(pairs);
    }

    /// The pairs in their old order, each with whether it has changed places with another.
    pub fn ordered(&self) -> Vec<(usize, usize, bool)> {
        let pairs = self
            .pairs
            .iter()
            .sorted()
            .zip(self.pairs.iter().map(|pair| pair.1).sorted());
        let mut furthest = 0;
        // A pair crosses none if it keeps its rank and no earlier one has gone beyond it.
        let mark = |(&(old, new), of_rank): (&(usize, usize), usize)| {
            furthest = new.max(furthest);
            (old, new, new != of_rank || furthest > new)
        };
        pairs.map(mark).collect()
    }
}

fn best_in_order(
    gone: &[usize],
    come: &[usize],
    score: impl Fn(usize, usize) -> f32,
) -> Vec<(usize, usize)> {
    let mut best = vec![vec![0.0_f32; come.len() + 1]; gone.len() + 1];
    for (row, column) in (0..gone.len())
        .rev()
        .cartesian_product((0..come.len()).rev())
    {
        let paired = best[row + 1][column + 1] + score(gone[row], come[column]);
        best[row][column] = paired.max(best[row + 1][column]).max(best[row][column + 1]);
    }
    let (mut row, mut column, mut pairs) = (0, 0, Vec::new());
    while row < gone.len() && column < come.len() {
        let own = score(gone[row], come[column]);
        if own > 0.0 && best[row + 1][column + 1] + own >= best[row][column] {
            pairs.push((gone[row], come[column]));
            (row, column) = (row + 1, column + 1);
        } else if best[row + 1][column] >= best[row][column + 1] {
            row += 1;
        } else {
            column += 1;
        }
    }
    pairs
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_pair_has_moved_if_it_crosses_another(order in Just(Vec::from_iter(0..7_usize)).prop_shuffle()) {
            let pairs = order.into_iter().enumerate().collect_vec();
            for (old, new, has_moved) in (Pairing { pairs: pairs.clone(), ..Pairing::new(0, 0) }).ordered() {
                prop_assert_eq!(has_moved, pairs.iter().any(|other| (other.0 < old) != (other.1 < new)));
            }
        }
    }

    #[test]
    fn long_sides_are_paired_with_a_linear_number_of_scores() {
        let (mut pairing, scores) = (Pairing::new(5000, 5000), std::cell::Cell::new(0));
        pairing.in_order(|_, _| {
            scores.set(scores.get() + 1);
            1.0
        });
        assert!(pairing.pairs.iter().copied().eq((0..5000).zip(0..5000)));
        assert!(scores.get() < 5000 * (WINDOW + 2));
    }
}
