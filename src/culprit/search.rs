//! Choosing the sets of parts to undo next, and reading the culprits off the verdicts. Nothing here runs anything.
//!
//! The first round tries what the ranking suggests. From the smallest set that passes, the search goes on as delta
//! debugging does, but with many sets in a round: what all passing sets share is all that can matter.

use std::{collections::BTreeMap, iter};

use itertools::Itertools;

use super::{needs::Needs, parts::Set, rank::Ranking};

/// How many parts are tried alone when the failure does not single one out.
const GUESSES: usize = 3;
/// How many of the likeliest parts are also tried together, in case there are several culprits.
const JOINT_GUESS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Passes,
    Fails,
    /// The tree does not compile, which says nothing about the tests.
    Broken,
}

pub struct Search<'s> {
    pub needs: &'s Needs,
    pub ranking: &'s Ranking,
    /// The parts that may be undone.
    pub pool: &'s Set,
    /// Those that the compiler names, without which nothing passes.
    pub certain: &'s Set,
    /// How the tests fared with each set undone.
    pub verdicts: BTreeMap<&'s Set, Verdict>,
}

impl Search<'_> {
    /// The sets for the first round, the likeliest first. `named` holds the parts that compile errors may be about.
    pub fn guesses(&self, named: &Set) -> Vec<Set> {
        let closure = |seeds: &[usize]| self.needs.closure(seeds.iter().copied(), self.pool);
        if !named.is_empty() {
            return vec![self.needs.closure(named.iter().copied(), self.pool)];
        }
        let Ranking {
            evidence, reached, ..
        } = self.ranking;
        let mut likeliest = self.ranked(self.pool).take(JOINT_GUESS).collect_vec();
        if likeliest.iter().any(|part| reached.contains(part)) {
            likeliest.retain(|part| reached.contains(part));
        }
        let strength = |place: usize| likeliest.get(place).and_then(|part| evidence.get(part));
        let alone = if strength(0) > strength(1) {
            1
        } else {
            GUESSES
        };
        let mut sets = Vec::new();
        for &part in likeliest.iter().take(alone) {
            // What only goes along with the part must be seen not to be enough.
            let set = closure(&[part]);
            let others = self.needs.without([part], &set);
            sets.extend([set, others]);
        }
        let pointed_to = likeliest
            .iter()
            .copied()
            .filter(|part| evidence.contains_key(part));
        sets.push(closure(&if evidence.is_empty() {
            likeliest.clone()
        } else {
            pointed_to.collect()
        }));
        sets.into_iter()
            .filter(|set| !set.is_empty())
            .unique()
            .collect()
    }

    /// The smallest set that is known to pass.
    pub fn best(&self) -> Option<&Set> {
        self.with(Verdict::Passes).min_by_key(|set| set.len())
    }

    /// The sets for a later round, of about `width`. There are none once the best one is minimal.
    pub fn next(&self, width: usize) -> Vec<Set> {
        let Some(best) = self.best() else {
            return Vec::new();
        };
        let shared = self
            .with(Verdict::Passes)
            .fold(best.clone(), |shared, set| &shared & set);
        let reached = self.ranking.reached.union(self.certain).copied();
        let smaller = [self.needs.closure(reached, &shared), shared];
        let untried = smaller.into_iter().find(|set| self.is_promising(set));
        let core = untried.as_ref().unwrap_or(best);

        let few = width.max(GUESSES);
        let promising = self.singles(core).filter(|set| self.is_promising(set));
        let mut sets = promising.take(few + 1).collect_vec();
        if sets.len() > few {
            sets.clear();
        }
        if sets.len() < GUESSES {
            sets.extend(self.complements(core, width));
        }
        if sets.is_empty() {
            sets = self.last_checks(core, few);
        }
        untried.iter().cloned().chain(sets).unique().collect()
    }

    /// The parts of `best` that break the tests, and not those which only have to go with them.
    pub fn culprits(&self, best: &Set) -> Set {
        let mut culprits = best & self.certain;
        for group in self
            .roots(best)
            .into_iter()
            .filter(|group| group.is_disjoint(self.certain))
        {
            if self.verdicts.get(&(best - &group)) != Some(&Verdict::Broken) {
                culprits.extend(self.ranked(&group).next());
            }
        }
        if culprits.is_empty() {
            culprits.extend(self.ranked(best).next());
        }
        culprits
    }

    /// The culprits of a search that has ended early, and whether they are a guess. `named` is as for [`Self::guesses`].
    pub fn suspects(&self, best: &Set, named: &Set) -> (Set, bool) {
        let (certain, needed) = (best & self.certain, self.seen_to_be_needed(best));
        let guessed = match named & best {
            _ if !certain.is_empty() => Set::new(),
            named if named.is_empty() && needed.is_empty() => self.ranked(best).take(1).collect(),
            named => &named - &needed,
        };
        (&(&certain | &needed) | &guessed, !guessed.is_empty())
    }

    /// The parts of `set` that were all that a failing set lacked.
    fn seen_to_be_needed(&self, set: &Set) -> Set {
        let missing = self.with(Verdict::Fails).map(|failed| set - failed);
        missing
            .filter(|missing| missing.len() == 1)
            .flatten()
            .collect()
    }

    fn with(&self, verdict: Verdict) -> impl Iterator<Item = &Set> {
        let sets = self.verdicts.iter();
        sets.filter(move |(_, own)| **own == verdict)
            .map(|(set, _)| *set)
    }

    fn ranked<'r>(&'r self, set: &'r Set) -> impl Iterator<Item = usize> {
        self.ranking
            .order
            .iter()
            .copied()
            .filter(|part| set.contains(part))
    }

    fn is_untried(&self, set: &Set) -> bool {
        !set.is_empty() && self.certain.is_subset(set) && !self.verdicts.contains_key(set)
    }

    /// Undoing less than what has failed to help seldom helps.
    fn is_promising(&self, set: &Set) -> bool {
        self.is_untried(set)
            && !self
                .with(Verdict::Fails)
                .any(|failed| set.is_subset(failed))
    }

    /// Each part of `core` with only what it needs.
    fn singles<'r>(&'r self, core: &'r Set) -> impl Iterator<Item = Set> {
        let single = |part| {
            self.needs
                .closure(self.certain.iter().copied().chain([part]), core)
        };
        self.ranked(core)
            .map(single)
            .filter(|set| set.len() < core.len())
            .unique()
    }

    /// `core` without each of `width` chunks, the unlikeliest first. If those are tried, the chunks are halved.
    fn complements(&self, core: &Set, width: usize) -> Vec<Set> {
        let mut needed = self.needs.closure(self.certain.iter().copied(), core);
        needed.extend(self.seen_to_be_needed(core));
        let open = self
            .ranked(core)
            .filter(|part| !needed.contains(part))
            .collect_vec();
        let first = open.len().div_ceil(width).max(1);
        let sizes = iter::successors(Some(first), |size| (*size > 1).then(|| size.div_ceil(2)));
        let mut rounds = sizes.map(|size| {
            let chunks = open.chunks(size).rev();
            let sets = chunks.map(|chunk| self.needs.without(chunk.iter().copied(), core));
            sets.filter(|set| self.is_promising(set))
                .unique()
                .take(width)
                .collect_vec()
        });
        rounds.find(|sets| !sets.is_empty()).unwrap_or_default()
    }

    /// What has only been inferred or guessed about a small `core` is put to the test.
    fn last_checks(&self, core: &Set, few: usize) -> Vec<Set> {
        let (roots, mut sets) = (self.roots(core), Vec::new());
        if roots.len() > few {
            return sets;
        }
        for group in &roots {
            // Two parts that undo each other's effect both look needed, until the culprit is tried alone.
            let own = group.iter().chain(self.certain).copied();
            sets.extend([self.needs.closure(own, core), core - group]);
            // Where nothing tells the parts of a group apart, they may need each other less than it seems.
            if !group
                .iter()
                .any(|part| self.ranking.evidence.contains_key(part))
            {
                let alone = self.ranked(group).take(GUESSES);
                sets.extend(alone.map(|part| &(core - group) | &Set::from([part])));
            }
        }
        sets.retain(|set| set.len() < core.len() && self.is_untried(set));
        sets
    }

    /// The groups of `set` that nothing else in it needs.
    fn roots(&self, set: &Set) -> Vec<Set> {
        let is_root = |group: &Set| {
            self.needs.without(group.iter().copied(), set).len() + group.len() == set.len()
        };
        self.needs.groups(set).into_iter().filter(is_root).collect()
    }
}
