//! Ranking the declarations in which the fault may lie.
//!
//! A declaration is suspect if the stack passes through it or the test leads to it, and the more so the
//! nearer it is. Its size and kind, the words that it shares with the test's name, and a recent change multiply that.
//! Apart from the last, the factors were fitted to real bug fixes; `docs/providers.md` has the measurement.

use std::sync::LazyLock;

use indexmap::IndexMap;
use itertools::Itertools;
use regex::Regex;

use super::{
    changes::Changes,
    vocabulary::{Vocabulary, Words, words},
};
use crate::{
    diagnose::{Failure, Symptom},
    path::{Location, RelPath},
    project::{Codebase, History},
    semantic::{is_namesake, stem_of, subject_of},
    syntax::{Declaration, DeclarationKind::Constructor, DirectiveKind, Language, Node, Source},
};

const MAX_DEPTH: usize = 30;
/// More failures of the same causes seldom add a suspect.
const MAX_FAILURES: usize = 8;

const ON_STACK: f64 = 4.0;
const IN_NAMESAKE_FILE: f64 = 0.02;
const NAMESAKE_FACTOR: f64 = 2.5;
const ROUTINE_FACTOR: f64 = 2.0;
/// Tests cannot name what is private, so it always lies further from them than its share of the work deserves.
const PRIVATE_FACTOR: f64 = 2.8;
const TEST_CODE_FACTOR: f64 = 0.1;
const CHANGE_FACTOR: f64 = 30.0;
/// Twice the evidence, or twice the code, makes a fault less than twice as likely.
const DAMPING: f64 = 0.7;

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
    let changes = Changes::among(
        code,
        history,
        evident.keys().map(|found| found.node().source().path()),
    );
    let titles = failures
        .iter()
        .map(|failure| format!("{} {}", subject_of(&failure.test.suite), failure.test.name))
        .join(" ");
    let texts = evident
        .keys()
        .map(|found| words(commented_text(*found)))
        .collect_vec();
    let vocabulary = Vocabulary::new(words(&titles), &texts);

    let suspect = |((declaration, evidence), text): ((Declaration<'a>, f64), &Words)| {
        let path = declaration.node().source().path();
        let only_if = |holds: bool, factor: f64| if holds { factor } else { 1.0 };
        let place = format!("{} {}", stem_of(path), declaration.qualified_name());
        let factors = [
            (evidence * own_text(declaration).len() as f64).powf(DAMPING),
            only_if(
                failures
                    .iter()
                    .any(|failure| is_namesake(path, &failure.test.suite)),
                NAMESAKE_FACTOR,
            ),
            only_if(is_routine(declaration), ROUTINE_FACTOR),
            only_if(declaration.is_private(), PRIVATE_FACTOR),
            only_if(code.is_test_code(path), TEST_CODE_FACTOR),
            (0.8 * vocabulary.share_of(&words(declaration.name()))).exp(),
            (1.7 * vocabulary.shared_with(&words(&place))).exp(),
            (1.0 + vocabulary.shared_with(text)).powf(2.4),
            1.0 + CHANGE_FACTOR * changes.freshness(declaration.node()).powi(2),
        ];
        Suspect {
            declaration,
            weight: factors.iter().product(),
        }
    };
    ranked(evident.into_iter().zip(&texts).map(suspect))
}

pub fn ranked<'a>(suspects: impl Iterator<Item = Suspect<'a>>) -> Vec<Suspect<'a>> {
    suspects
        .sorted_by(|a, b| b.weight.total_cmp(&a.weight))
        .collect()
}

/// Whether it is code that runs, and not a type, a value or a bare signature.
pub fn is_routine(found: Declaration<'_>) -> bool {
    found.function().is_some() || found.kind() == Constructor
}

/// Of a type that is only the heading, since its members are suspects of their own.
pub fn own_text(found: Declaration<'_>) -> &str {
    let node = found.node();
    &node.text()[..found
        .type_body()
        .map_or(node.range().end, |body| body.range().start)
        - node.range().start]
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
    let node_at = |at: &Location| code.source(&at.path)?.node_at(at);
    let in_tests = places(failure)
        .filter(|at| code.is_test_code(&at.path))
        .filter_map(node_at)
        .collect_vec();
    let around = in_tests
        .iter()
        .filter_map(|node| node.enclosing_test_blocks().next());
    let starts = failure
        .declared_at
        .iter()
        .cloned()
        .chain(around.map(|block| block.call.node().location()));
    let nodes = starts
        .unique()
        .take(3)
        .flat_map(|at| code.test_nodes(&at))
        .unique()
        .collect_vec();
    if !nodes.is_empty() {
        return nodes;
    }
    if !Language::is_dart(&failure.test.suite) {
        let root = code
            .source(&failure.test.suite)
            .filter(|_| code.is_code(&failure.test.suite))
            .and_then(Source::root);
        return root.into_iter().flat_map(Node::children).collect();
    }
    let declared = code
        .source(&failure.test.suite)
        .map(Source::declarations)
        .unwrap_or_default();
    declared
        .into_iter()
        .filter(|found| found.name() == "main")
        .map(Declaration::node)
        .collect()
}

/// The places that a failure names, the most telling first.
pub fn places(failure: &Failure) -> impl Iterator<Item = &Location> {
    let compiled = failure
        .compile_errors
        .iter()
        .filter_map(|error| error.location.as_ref());
    let thrown = [&failure.exception]
        .into_iter()
        .chain(&failure.later)
        .flat_map(|exception| exception.locations());
    let mentioned = failure
        .exception
        .quoted_frames
        .iter()
        .chain(&failure.printed_frames);
    compiled
        .chain(thrown)
        .chain(mentioned.filter_map(|frame| frame.location.as_ref()))
        .unique()
}

fn evidence<'a>(code: &'a Codebase, failure: &Failure) -> Vec<(Declaration<'a>, f64)> {
    let nodes = places(failure).filter_map(|at| code.source(&at.path)?.node_at(at));
    let on_stack = nodes
        .filter_map(Node::enclosing_declaration)
        .filter(|found| found.name() != "main")
        .unique()
        .collect_vec();
    let mut evidence = on_stack
        .iter()
        .zip(2..)
        .map(|(found, rank)| (*found, ON_STACK * 2.0 / f64::from(rank)))
        .collect_vec();

    let test = test_code(code, failure);
    let thrower = on_stack
        .iter()
        .filter(|found| !found.is_type())
        .take(2)
        .map(|found| found.node());
    // A stack knows which types there were, and the test's references may not.
    let reached = code.reach(test.iter().copied().chain(thrower), MAX_DEPTH);
    evidence.extend(
        reached
            .iter()
            .map(|found| (found.declaration, 1.0 / found.depth as f64)),
    );

    let suite = &failure.test.suite;
    let closure = code.closure([suite.clone()]).files;
    let namesakes = closure
        .iter()
        .filter(|path| is_namesake(path, suite))
        .filter_map(|path| code.source(path));
    evidence.extend(
        namesakes
            .flat_map(Source::declarations)
            .map(|found| (found, IN_NAMESAKE_FILE)),
    );
    if failure.symptom == Symptom::CompileError {
        let files = closure
            .iter()
            .filter_map(|path| code.source(path))
            .collect_vec();
        evidence.extend(named_by_compiler(failure, &files).map(|found| (found, 1.0)));
    }
    evidence
}

/// Such as `Cart` in "The method 'add' isn't defined for the type 'Cart'".
fn named_by_compiler<'a>(
    failure: &Failure,
    files: &[&'a Source],
) -> impl Iterator<Item = Declaration<'a>> {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"'([\w$]+)[.<?']").unwrap());
    let quoted = failure
        .compile_errors
        .iter()
        .flat_map(|error| QUOTED.captures_iter(&error.message));
    let names = quoted
        .map(|found| found[1].to_owned())
        .unique()
        .take(12)
        .collect_vec();
    let declaring = files
        .iter()
        .filter(|file| names.iter().any(|name| file.declares(name)))
        .take(20)
        .collect_vec();
    let top_level = declaring
        .into_iter()
        .filter_map(|file| file.root())
        .flat_map(Node::declarations);
    top_level.filter(move |found| names.iter().any(|name| name == found.name()))
}

/// The project's libraries that a suite imports. Code that it calls, and that is missing, belongs in one.
pub fn imported_by<'a>(code: &'a Codebase, suite: &RelPath) -> Vec<&'a Source> {
    let suite = code.source(suite).into_iter();
    suite
        .flat_map(|suite| code.linked(suite, DirectiveKind::Import))
        .collect()
}
