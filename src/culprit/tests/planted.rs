//! Random changes with planted culprits.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use proptest::{
    collection::{btree_set, vec},
    prelude::*,
    test_runner::Config,
};

use super::{Found, has, search, test, unloaded};
use crate::{
    culprit::{
        needs::Needs,
        parts::Set,
        rank::Ranking,
        search::{Search, Verdict},
    },
    project::Codebase,
    runner::{Stage, TestResult},
    testing::seeded,
};

const HUNKS: usize = 30;

/// Function `n` is on line `2n + 1`. Those in `helped` used to call a helper that the change has deleted.
fn library(helped: &BTreeSet<usize>, is_old: bool) -> String {
    let function = |n: usize| match (is_old, helped.contains(&n)) {
        (true, true) => format!("f{n}() => help{n}(old{n});\n\n"),
        (true, false) => format!("f{n}() => old{n};\n\n"),
        (false, _) => format!("f{n}() => new{n};\n\n"),
    };
    let helpers = helped
        .iter()
        .filter(|_| is_old)
        .map(|n| format!("help{n}(x) => x;\n"));
    (0..HUNKS)
        .map(function)
        .chain(["end() {}\n".to_owned()])
        .chain(helpers)
        .collect()
}

fn passes(code: &Codebase, culprits: &BTreeSet<usize>) -> bool {
    culprits
        .iter()
        .all(|n| !has(code, "lib/a.dart", &format!("new{n};")))
}

/// Each test reaches every function. With `is_telling`, its message holds the words of its first culprit.
fn search_planted(helped: &BTreeSet<usize>, tests: &[BTreeSet<usize>], is_telling: bool) -> Found {
    let calls = (0..HUNKS).map(|n| format!("f{n}();")).join(" ");
    let suite = format!("import 'package:app/a.dart';\nvoid main() {{ {calls} }}\n");
    let (old, new, tests) = (
        library(helped, true),
        library(helped, false),
        tests.to_vec(),
    );
    let now = [("test/a_test.dart", &*suite), ("lib/a.dart", &new)];
    search(&[&[("lib/a.dart", &old)]], &now, move |code, _| {
        let lacks = |n: &usize| {
            has(code, "lib/a.dart", &format!("help{n}(old"))
                && !has(code, "lib/a.dart", &format!("help{n}(x"))
        };
        if (0..HUNKS).any(|n| lacks(&n)) {
            return unloaded("lib/a.dart:1:1: Error: Method not found.");
        }
        let result = |(name, culprits): (char, &BTreeSet<usize>)| match culprits.first() {
            Some(n) if is_telling && !passes(code, culprits) => TestResult::failed(
                &name.to_string(),
                Stage::Test,
                &format!("{name}: wanted old{n}, got new{n}"),
            ),
            _ => test(&name.to_string(), passes(code, culprits)),
        };
        ('a'..).zip(&tests).map(result).collect()
    })
}

proptest! {
    #![proptest_config(Config { cases: 24, ..seeded() })]

    #[test]
    fn one_culprit_for_each_test_takes_three_starts_or_one_if_the_failure_tells(
        helped in btree_set(0..HUNKS, 0..5),
        culprits in vec(0..HUNKS, 1..4),
        is_telling: bool,
    ) {
        let tests = culprits.iter().map(|n| BTreeSet::from([*n])).collect_vec();
        let found = search_planted(&helped, &tests, is_telling);
        for (cause, n) in culprits.iter().enumerate() {
            prop_assert_eq!(found.culprits(cause), format!("a.dart:{}", 2 * n + 1));
            let without = found.without(cause).text(&super::path("lib/a.dart")).unwrap();
            prop_assert_eq!(without.matches("old").count(), 1);
            prop_assert_eq!(without.matches("help").count(), 2 * usize::from(helped.contains(n)));
        }
        prop_assert!(found.starts <= if is_telling { 1 } else { 3 }, "{} starts", found.starts);
    }

    #[test]
    fn all_culprits_of_one_test_are_found(
        helped in btree_set(0..HUNKS, 0..5),
        culprits in btree_set(0..HUNKS, 2..4),
        is_telling: bool,
    ) {
        let found = search_planted(&helped, std::slice::from_ref(&culprits), is_telling);
        let lines = culprits.iter().map(|n| format!("a.dart:{}", 2 * n + 1)).join(" ");
        prop_assert_eq!(found.culprits(0), lines);
        prop_assert!(passes(&found.without(0), &culprits));
        prop_assert!(found.starts <= 6, "{} starts", found.starts);
    }
}

proptest! {
    #![proptest_config(seeded())]

    /// The search knows nothing of what has to go together, and is told the wrong parts to suspect.
    #[test]
    fn wrong_guesses_still_end_in_a_minimal_set_that_passes(
        hidden in vec((0..HUNKS, 0..HUNKS), 0..6),
        culprits in btree_set(0..HUNKS, 1..4),
        reached in btree_set(0..HUNKS, 0..10),
        order in Just((0..HUNKS).collect_vec()).prop_shuffle(),
        width in prop_oneof![Just(2), Just(8)],
    ) {
        let verdict = |set: &Set| match culprits.is_subset(set) {
            _ if hidden.iter().any(|(part, needed)| set.contains(part) && !set.contains(needed)) => Verdict::Broken,
            true => Verdict::Passes,
            false => Verdict::Fails,
        };
        let (needs, pool, certain) = (&Needs::unlinked(HUNKS), &(0..HUNKS).collect::<Set>(), &Set::new());
        let ranking = &Ranking { order, reached, evidence: BTreeMap::new() };
        let mut tried = vec![pool.clone()];
        let (best, named) = loop {
            let verdicts = tried.iter().map(|set| (set, verdict(set))).collect();
            let search = Search { needs, ranking, pool, certain, verdicts };
            let (next, best) = (search.next(width), search.best().unwrap().clone());
            if next.is_empty() {
                break (best.clone(), search.culprits(&best));
            }
            tried.extend(next);
        };
        prop_assert_eq!(verdict(&best), Verdict::Passes);
        for part in &best {
            prop_assert_ne!(verdict(&(&best - &Set::from([*part]))), Verdict::Passes);
        }
        if hidden.iter().all(|(_, needed)| !culprits.contains(needed)) {
            prop_assert_eq!(named, culprits);
        }
    }
}
