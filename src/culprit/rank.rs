//! How likely each part is to be behind a failure, by what the test reaches and what the failure says.

use std::{
    cmp::Reverse,
    collections::{BTreeMap, HashMap, HashSet},
};

use itertools::Itertools;

use super::{
    compile::Subjects,
    needs::Needs,
    parts::{Part, Parts, Set},
    version::words_in,
};
use crate::{
    diagnose::Cause,
    lab::test_nodes,
    path::{Location, RelPath},
    semantic::{Semantics, Walk},
    syntax::{Node, Source},
};

const NAMED_BY_COMPILER: usize = 100;
const ON_THE_STACK: usize = 8;
const IN_A_FUNCTION_ON_THE_STACK: usize = 3;
/// For each word that the part removes or adds and that the message holds.
const WORD_OF_MESSAGE: usize = 2;
/// A message that holds an old word and a new one reads like "expected this, got that".
const OLD_AND_NEW_WORDS: usize = 4;
const MAX_WORDS: usize = 3;

pub struct Ranking {
    /// Every part, the likeliest first.
    pub order: Vec<usize>,
    /// The parts that the tests seem to run.
    pub reached: Set,
    /// How strongly the failure itself points to a part, if at all.
    pub evidence: BTreeMap<usize, usize>,
}

impl Ranking {
    /// `imported` holds the parts of the code that the tests import.
    pub fn of<'a>(
        parts: &Parts<'a>,
        needs: &Needs,
        model: &Semantics<'a>,
        cause: &Cause,
        imported: &Set,
        subjects: &Subjects,
    ) -> Self {
        let tests = starts_of(parts, cause);
        let mut depths = depths(parts, model, &tests, imported);
        let in_tests: HashSet<&str> = tests
            .iter()
            .flat_map(|node| words_in(node.text()))
            .collect();
        let exception = cause.exception();
        let message = words_in(&exception.message)
            .filter(|_| subjects.possible.is_empty())
            .collect();
        let stack = exception.locations().collect_vec();
        depths.extend(
            used_data(parts, cause)
                .into_iter()
                .map(|part| (part, usize::MAX)),
        );

        let mut evidence = BTreeMap::new();
        for (index, part) in parts.iter() {
            let on_stack = stack_score(part, &stack);
            let is_named = subjects.possible.contains(&index);
            if on_stack > 0 || is_named {
                depths.entry(index).or_insert(0);
            }
            let named = usize::from(is_named) + usize::from(subjects.certain.contains(&index));
            let score = named * NAMED_BY_COMPILER + on_stack + word_score(part, &message);
            if score == 0 || !depths.contains_key(&index) {
                continue;
            }
            // What speaks against a new function speaks against the parts that call it.
            let is_inert = part.only_declares() && !is_named;
            for suspect in if is_inert {
                needs.of(index).collect()
            } else {
                vec![index]
            } {
                *evidence.entry(suspect).or_default() += score;
            }
        }
        evidence.retain(|part, _| depths.contains_key(part));
        let key = |index: &usize| {
            let part = &parts[*index];
            let is_idle =
                !subjects.possible.contains(index) && (part.only_declares() || part.is_directive());
            let old_words = part.before.words.difference(&part.after.words);
            let in_tests = old_words
                .filter(|word| in_tests.contains(*word))
                .count()
                .min(MAX_WORDS);
            let depth = depths.get(index);
            let is_output = parts.now.is_generated(part.path);
            (
                is_idle,
                depth.is_none(),
                Reverse((evidence.get(index), in_tests)),
                is_output,
                depth.copied(),
            )
        };
        Self {
            order: parts
                .iter()
                .map(|(index, _)| index)
                .sorted_by_cached_key(key)
                .collect(),
            reached: depths.into_keys().collect(),
            evidence,
        }
    }
}

/// The failing tests with their set-up, or the whole suite if that cannot be told.
pub fn starts_of<'a>(parts: &Parts<'a>, cause: &Cause) -> Vec<Node<'a>> {
    let mut nodes = test_nodes(parts.now, cause);
    if nodes.is_empty() {
        nodes.extend(parts.now.source(cause.suite()).and_then(Source::root));
    }
    nodes
}

/// How many references lie between `starts` and each of the parts in `pool` that they are likely to lead to.
pub fn depths<'a>(
    parts: &Parts<'a>,
    model: &Semantics<'a>,
    starts: &[Node<'a>],
    pool: &Set,
) -> HashMap<usize, usize> {
    let reached = Walk::likely(model, starts, usize::MAX).declarations();
    let reached: HashMap<_, _> = reached
        .into_iter()
        .map(|found| (found.declaration, found.depth))
        .collect();
    let depth = |part: &Part<'a>| {
        let holds = |node: &Node<'_>| {
            let mut hunks = part.hunks.iter();
            node.path() == part.path
                && hunks.any(|hunk| {
                    hunk.after.start < node.last_line() && node.line() <= hunk.after.end
                })
        };
        let declared = part
            .after
            .declares
            .iter()
            .map(|heading| heading.declaration);
        let holders = part.holder.into_iter().chain(declared);
        let nearest = holders
            .filter_map(|holder| reached.get(&holder).copied())
            .min();
        starts.iter().any(holds).then_some(0).or(nearest)
    };
    pool.iter()
        .filter_map(|part| Some((*part, depth(&parts[*part])?)))
        .collect()
}

/// The parts of data files that the failure or the code of its suite names, and those of manifests that share a word with it.
fn used_data(parts: &Parts<'_>, cause: &Cause) -> Set {
    let (code, message) = (parts.now, cause.message());
    let data = parts.iter().filter(|(_, part)| parts.is_data(part));
    let by_file = data
        .map(|(index, part)| (part.path, index))
        .into_group_map();
    if by_file.is_empty() {
        return Set::new();
    }
    let files = code.closure(code.entry_points(cause.suite())).files;
    let texts = files
        .iter()
        .filter_map(|path| code.text(path))
        .chain([message.as_str().into()]);
    let is_gap = |mark: char| matches!(mark, '/' | '\'' | '"' | '`' | '\n');
    let texts = texts.collect_vec();
    let named: HashSet<&str> = texts.iter().flat_map(|text| text.split(is_gap)).collect();
    let is_used = |path: &RelPath| {
        let lists_assets = message.contains("asset") && path.file_name() == "pubspec.yaml";
        lists_assets || named.contains(path.file_name())
    };
    by_file
        .into_iter()
        .filter(|(path, _)| is_used(path))
        .flat_map(|(_, own)| own)
        .collect()
}

fn stack_score(part: &Part<'_>, stack: &[&Location]) -> usize {
    // The test's own `main` is on every stack.
    let holder = part
        .holder
        .filter(|holder| !holder.is_type() && holder.name() != "main");
    let lines = holder.map(|holder| holder.node().line()..=holder.node().last_line());
    let score = |at: &&Location| match &lines {
        _ if part.has_line(&at.path, at.line) => ON_THE_STACK,
        Some(lines) if at.path == *part.path && lines.contains(&at.line) => {
            IN_A_FUNCTION_ON_THE_STACK
        }
        _ => 0,
    };
    stack.iter().map(score).max().unwrap_or_default()
}

fn word_score(part: &Part<'_>, message: &HashSet<&str>) -> usize {
    let [old, new] =
        [(&part.before, &part.after), (&part.after, &part.before)].map(|(own, other)| {
            let changed = own.words.difference(&other.words);
            changed
                .filter(|word| message.contains(*word))
                .count()
                .min(MAX_WORDS)
        });
    (old + new) * WORD_OF_MESSAGE + usize::from(old > 0 && new > 0) * OLD_AND_NEW_WORDS
}
