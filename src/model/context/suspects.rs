//! Ranking the declarations in which the fault may lie.
//!
//! A declaration is suspect if the stack passes through it or the test leads to it, and the more so the
//! nearer it is. Its size and kind, the words that it shares with the test's name, and a recent change multiply that.

use std::{cmp::Reverse, sync::LazyLock};

use indexmap::IndexMap;
use itertools::{Itertools, chain};
use regex::Regex;

use super::{
    changes::Changes,
    vocabulary::{Vocabulary, Words, words},
    weights,
};
use crate::{
    diagnose::{Failure, Symptom},
    path::Location,
    project::{Codebase, History},
    semantic::{Reached, is_namesake, stem_of, subject_of},
    syntax::{Declaration, DeclarationKind::Constructor, DirectiveKind, Node, Source},
};

const MAX_DEPTH: usize = 30;
/// More failures of the same causes seldom add a suspect.
const MAX_FAILURES: usize = 8;

#[derive(Clone, Copy, Debug)]
pub struct Suspect<'a> {
    pub declaration: Declaration<'a>,
    /// In proportion to the chance that a repair changes it.
    pub weight: f64,
}

/// The likeliest first.
pub fn suspects<'a>(
    code: &'a Codebase,
    history: &History,
    failures: &[&Failure],
) -> Vec<Suspect<'a>> {
    let failures = &failures[..failures.len().min(MAX_FAILURES)];
    let mut evident: IndexMap<Declaration<'a>, f64> = IndexMap::new();
    for (declaration, weight) in failures.iter().flat_map(|failure| evidence(code, failure)) {
        *evident.entry(declaration).or_default() += weight / failures.len() as f64;
    }
    let files = evident.keys().map(|found| found.node().source().path());
    let changes = Changes::among(code, history, files);
    let tests = || failures.iter().map(|failure| &failure.test);
    let mut titles = tests().map(|test| format!("{} {}", subject_of(&test.suite), test.name));
    let texts = evident.keys().map(|found| words(commented_text(*found)));
    let texts = texts.collect_vec();
    let vocabulary = Vocabulary::new(words(&titles.join(" ")), &texts);

    let suspect = |((declaration, evidence), text): ((Declaration<'a>, f64), &Words)| {
        let path = declaration.node().source().path();
        let only_if = |holds: bool, factor: f64| if holds { factor } else { 1.0 };
        let place = format!("{} {}", stem_of(path), declaration.qualified_name());
        let has_namesake = tests().any(|test| is_namesake(path, &test.suite));
        let factors = [
            (evidence * own_text(declaration).len() as f64).powf(weights::DAMPING),
            only_if(has_namesake, weights::NAMESAKE_FACTOR),
            only_if(is_routine(declaration), weights::ROUTINE_FACTOR),
            only_if(declaration.is_private(), weights::PRIVATE_FACTOR),
            only_if(code.is_test_code(path), weights::TEST_CODE_FACTOR),
            (weights::WORDS_IN_NAME * vocabulary.share_of(&words(declaration.name()))).exp(),
            (weights::WORDS_IN_PLACE * vocabulary.shared_with(&words(&place))).exp(),
            (1.0 + vocabulary.shared_with(text)).powf(weights::WORDS_IN_TEXT),
            1.0 + weights::CHANGE_FACTOR * changes.freshness(declaration.node()).powi(2),
        ];
        (declaration, factors.iter().product())
    };
    ranked(evident.into_iter().zip(&texts).map(suspect))
}

pub fn ranked<'a>(weighed: impl IntoIterator<Item = (Declaration<'a>, f64)>) -> Vec<Suspect<'a>> {
    let sorted = weighed.into_iter().sorted_by(|a, b| b.1.total_cmp(&a.1));
    sorted
        .map(|(declaration, weight)| Suspect {
            declaration,
            weight,
        })
        .collect()
}

/// Whether it is code that runs, and not a type, a value or a bare signature.
pub fn is_routine(found: Declaration<'_>) -> bool {
    found.function().is_some() || found.kind() == Constructor
}

/// Of a type that is only the heading, since its members are suspects of their own.
pub fn own_text(found: Declaration<'_>) -> &str {
    let (node, body) = (found.node(), found.type_body());
    let end = body.map_or(node.range().end, |body| body.range().start);
    &node.source().text()[node.range().start..end]
}

fn commented_text(found: Declaration<'_>) -> &str {
    let (source, start) = (found.node().source(), found.node().range().start);
    let comment = source
        .line_range(found.first_line_with_comment())
        .map_or(start, |line| line.start);
    &source.text()[comment.min(start)..start + own_text(found).len()]
}

/// The code that a failing test runs: the test and its set-up, or what stands in for them.
pub fn test_code<'a>(code: &'a Codebase, failure: &Failure) -> Vec<Node<'a>> {
    let around = places(failure)
        .filter(|at| code.is_test_code(&at.path))
        .filter_map(|at| code.source(&at.path)?.node_at(at))
        .filter_map(|node| node.enclosing_test_blocks().next())
        .map(|block| block.call.node().location());
    let starts = failure.declared_at.iter().cloned().chain(around);
    let nodes = starts.unique().take(3).flat_map(|at| code.test_nodes(&at));
    let (nodes, suite) = (nodes.unique().collect_vec(), &failure.test.suite);
    match code.source(suite) {
        Some(source) if nodes.is_empty() && code.is_code(suite) => source.entry_code(),
        _ => nodes,
    }
}

/// The places that a failure names, the most telling first.
pub fn places(failure: &Failure) -> impl Iterator<Item = &Location> {
    let compiled = failure.compile_errors.iter().flat_map(|one| &one.location);
    let thrown = chain!([&failure.exception], &failure.later).flat_map(|one| one.locations());
    let mentioned = chain!(&failure.exception.quoted_frames, &failure.printed_frames);
    let mentioned = mentioned.flat_map(|frame| &frame.location);
    chain!(compiled, thrown, mentioned).unique()
}

fn evidence<'a>(code: &'a Codebase, failure: &Failure) -> Vec<(Declaration<'a>, f64)> {
    let nodes = places(failure).filter_map(|at| code.source(&at.path)?.node_at(at));
    let on_stack = nodes
        .filter_map(Node::enclosing_declaration)
        .filter(|found| found.name() != "main" && !declares_tests(*found))
        .unique()
        .collect_vec();
    let mut evidence = Vec::new();
    for (found, rank) in on_stack.iter().zip(2..) {
        evidence.push((*found, weights::ON_STACK * 2.0 / f64::from(rank)));
    }

    // A stack knows which types there were, and the test's references may not.
    let throwers = on_stack.iter().filter(|found| !found.is_type()).take(2);
    let starts = chain!(test_code(code, failure), throwers.map(|one| one.node()));
    for Reached { declaration, depth } in code.reach(starts, MAX_DEPTH) {
        evidence.push((declaration, weights::REACHED / depth as f64));
    }

    let suite = &failure.test.suite;
    let closure = code.closure([suite.clone()]).files;
    let files = closure.iter().filter_map(|path| code.source(path));
    let namesakes = files.clone().filter(|file| is_namesake(file.path(), suite));
    let declared = namesakes.flat_map(Source::declarations);
    evidence.extend(declared.map(|found| (found, weights::IN_NAMESAKE_FILE)));
    if failure.symptom == Symptom::CompileError {
        let named = named_by_compiler(failure, files).into_iter();
        evidence.extend(named.map(|found| (found, weights::NAMED_BY_COMPILER)));
    }
    evidence
}

/// Like `main`, such a function holds the other tests too.
fn declares_tests(found: Declaration<'_>) -> bool {
    found.node().test_blocks().nth(1).is_some()
}

/// Such as `Cart` in "The method 'add' isn't defined for the type 'Cart'".
fn named_by_compiler<'a>(
    failure: &Failure,
    files: impl Iterator<Item = &'a Source>,
) -> Vec<Declaration<'a>> {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"'([\w$]+)[.<?']").unwrap());
    let errors = failure.compile_errors.iter();
    let quoted = errors.flat_map(|error| QUOTED.captures_iter(&error.message));
    let names = quoted.map(|found| found.extract::<1>().1[0]).unique();
    let names = names.take(12).collect_vec();
    let declaring = files.filter(|file| names.iter().any(|name| file.declares(name)));
    let roots = declaring.take(20).filter_map(Source::root);
    let all = roots.flat_map(Node::declarations);
    all.filter(|found| names.contains(&found.name())).collect()
}

/// The project's files that a suite imports, with those behind barrels and in parts. Code that it calls, and that is
/// missing, belongs in one. Those that share words with the failure come first.
pub fn imported_by<'a>(code: &'a Codebase, failure: &Failure) -> Vec<&'a Source> {
    const MAX_BEHIND: usize = 3;
    let suite = &failure.test.suite;
    let imported = |suite| code.linked(suite, DirectiveKind::Import).collect_vec();
    let imported = code.source(suite).map(imported).unwrap_or_default();
    let errors = failure
        .compile_errors
        .iter()
        .flat_map(|error| error.message.split('\'').nth(1));
    let wanted = words(&errors.chain([subject_of(suite)]).join(" "));
    let likeness = |file: &&Source| {
        let declared = file.declared_names().iter().join(" ");
        let shared = |text: &str| words(text).intersection(&wanted).count();
        Reverse((shared(stem_of(file.path())), shared(&declared)))
    };
    let behind = imported
        .iter()
        .flat_map(|library| code.provided_files(library));
    let behind = behind.filter(|file| imported.iter().all(|own| own.path() != file.path()));
    let behind = behind
        .sorted_by_cached_key(likeness)
        .take(MAX_BEHIND)
        .collect_vec();
    chain!(imported, behind)
        .sorted_by_cached_key(likeness)
        .collect()
}
