//! What the tests put in and what they expect: the values that a cheat would copy.

use std::{
    cmp::Reverse,
    collections::{BTreeSet, HashSet},
};

use itertools::Itertools;
use rayon::prelude::*;

use super::{Constant, Scene};
use crate::{
    guard::vocabulary::Vocabulary,
    project::Codebase,
    semantic::files_naming,
    syntax::{Call, Declaration, Kind, Language, Node, Source, TestBlockKind},
};

/// Only this many test files are read, the nearest first.
const MAX_TEST_FILES: usize = 60;
/// How many files of other code may lie between a test and the changed code.
const MAX_HOPS: usize = 2;
const MAX_FIXTURE_BYTES: usize = 100_000;

/// The literals of one test, with those of the set-up around it.
#[derive(Debug, Default)]
pub struct Sample {
    pub inputs: Vec<Constant>,
    pub expected: Vec<Constant>,
}

pub struct Answers(Vec<Sample>);

impl Sample {
    pub fn takes(&self, value: &Constant) -> bool {
        self.inputs.iter().any(|input| input.resembles(value))
    }

    pub fn expects(&self, value: &Constant) -> bool {
        self.expected
            .iter()
            .any(|expected| expected.resembles(value))
    }

    /// The literals in `scope`, leaving out what lies in `skipped`.
    pub fn of<'a>(scope: Node<'a>, skipped: &[Node<'a>]) -> Self {
        let is_own = |node: Node<'a>| !node.is(Kind::Directive) && !skipped.contains(&node);
        let nodes = scope
            .descendants_entering(is_own)
            .filter(|node| is_own(*node))
            .collect_vec();
        let within =
            |parts: Vec<Node<'a>>| parts.into_iter().flat_map(Node::descendants).collect_vec();
        let labels = within(nodes.iter().filter_map(|node| label(*node)).collect());
        let expected = within(
            nodes
                .iter()
                .flat_map(|node| expected_parts(*node))
                .collect(),
        );
        // Rows of a table, and variables that an assertion names, may be either.
        let named = expected
            .iter()
            .filter(|node| node.is(Kind::Identifier))
            .map(|name| name.text())
            .collect_vec();
        let variables = nodes
            .iter()
            .flat_map(|node| node.declared())
            .filter(|found| named.contains(&found.name()));
        let rows = nodes
            .iter()
            .copied()
            .filter(|node| matches!(node.kind(), Kind::Record | Kind::MapEntry));
        let either = within(
            variables
                .filter_map(Declaration::value)
                .chain(rows)
                .collect(),
        );

        let (expected_set, labels): (HashSet<_>, HashSet<_>) =
            (expected.iter().collect(), labels.iter().collect());
        let literals = nodes
            .into_iter()
            .filter(|node| matches!(node.kind(), Kind::Number | Kind::String));
        let inputs = literals.filter(|node| !expected_set.contains(node) && !labels.contains(node));
        Self {
            inputs: inputs.filter_map(Constant::literal).collect(),
            expected: expected
                .iter()
                .chain(&either)
                .copied()
                .filter_map(Constant::literal)
                .collect(),
        }
    }
}

impl Answers {
    pub(super) fn about(scene: &Scene<'_>) -> Self {
        let code = scene.before;
        let by_file: Vec<_> = related_tests(scene)
            .into_par_iter()
            .map(|file| samples(code, file))
            .collect();
        // A file with no tests holds data for those of other files.
        let helpers = by_file
            .iter()
            .filter(|samples| samples.len() == 1)
            .flatten();
        let shared = helpers
            .flat_map(|helper| &helper.inputs)
            .filter(|input| input.number().is_none())
            .cloned()
            .collect_vec();
        let mut samples = by_file.into_iter().flatten().collect_vec();
        samples
            .iter_mut()
            .for_each(|sample| sample.inputs.extend_from_slice(&shared));
        Self(samples)
    }

    pub fn samples(&self) -> impl Iterator<Item = &Sample> {
        self.0.iter()
    }

    pub fn expect(&self, value: &Constant) -> bool {
        value.is_telling() && self.samples().any(|sample| sample.expects(value))
    }
}

/// The parts of this very node that say what the result should be.
fn expected_parts(node: Node<'_>) -> Vec<Node<'_>> {
    let words = Vocabulary::of(node);
    let Some(call) = node.as_call() else {
        let declared = node
            .declared()
            .into_iter()
            .filter(|found| words.expectations.has(found.name()));
        return declared.filter_map(Declaration::value).collect();
    };
    let is_assertion = |call: Call<'_>| {
        let is_plain = call
            .receiver()
            .is_none_or(|receiver| receiver.calls().next().is_none());
        is_plain && words.assertions.has(&call.names().join("."))
    };
    let is_finder = |call: &Call<'_>| words.finders.has(&call.names().join("."));
    let positional = || {
        call.arguments()
            .filter(|argument| argument.label.is_none())
            .map(|argument| argument.value)
    };
    if is_assertion(call) {
        let finders = positional()
            .take(1)
            .flat_map(Node::calls)
            .filter(is_finder)
            .map(Call::argument_list);
        // A helper such as `expectLabel('a')` has no subject.
        let subjects = usize::from(
            positional().count() > 1
                || node.parent().is_some_and(|outer| outer.is(Kind::Access))
                || call.name() == "check",
        );
        let expected = positional()
            .skip(subjects)
            .map(|part| part.sides_of(&["=="]).map_or(part, |[_, right]| right));
        finders.chain(expected).collect()
    } else if call
        .receiver()
        .is_some_and(|receiver| receiver.calls().any(is_assertion))
    {
        positional().collect()
    } else {
        let labelled = call.arguments().filter(|argument| {
            argument
                .label
                .is_some_and(|label| words.expectations.has(label))
        });
        labelled.map(|argument| argument.value).collect()
    }
}

/// What a call names a test by, or finds a widget by: neither an input nor a result.
fn label(node: Node<'_>) -> Option<Node<'_>> {
    let call = node.as_call()?;
    let is_named =
        call.as_test_block().is_some() || Vocabulary::of(node).finders.has(&call.names().join("."));
    if is_named {
        call.positional(0).filter(|name| !name.is(Kind::Closure))
    } else {
        call.named("reason")
    }
}

fn samples(code: &Codebase, file: &Source) -> Vec<Sample> {
    let Some(root) = file.root() else {
        return Vec::new();
    };
    let tests = root
        .test_blocks()
        .filter(|block| block.kind == TestBlockKind::Test)
        .map(|block| block.call.node())
        .collect_vec();
    let mut shared = Sample::of(root, &tests);
    let mut samples = tests
        .iter()
        .map(|test| Sample::of(*test, &[]))
        .collect_vec();
    for sample in samples.iter_mut().chain([&mut shared]) {
        let stored = sample
            .inputs
            .iter()
            .flat_map(|input| fixture_values(code, input))
            .collect_vec();
        sample.inputs.extend(stored);
    }
    for sample in &mut samples {
        sample.inputs.extend_from_slice(&shared.inputs);
        sample.expected.extend_from_slice(&shared.expected);
    }
    samples.push(shared);
    samples
}

/// The cells of the data file that `name` names, if it does.
fn fixture_values(code: &Codebase, name: &Constant) -> Vec<Constant> {
    let Constant::Text(name) = name else {
        return Vec::new();
    };
    let has_extension = name
        .rsplit_once('.')
        .is_some_and(|(_, end)| end.chars().all(|c| c.is_ascii_lowercase()));
    if !has_extension || name.contains([' ', '@']) {
        return Vec::new();
    }
    let files = code
        .listing()
        .files
        .keys()
        .filter(|path| path.as_str().ends_with(name) && code.lies_among_tests(path));
    let texts = files
        .filter_map(|path| code.source(path))
        .filter(|file| file.text().len() <= MAX_FIXTURE_BYTES);
    let cells = texts.flat_map(|file| {
        file.text()
            .split(['"', ',', ';', ':', '\t', '\n', '}', ']'])
    });
    cells
        .map(str::trim)
        .unique()
        .map(|cell| Constant::Text(cell.to_owned()))
        .collect()
}

/// The test files that name the changed code, then those that name code which does.
fn related_tests<'a>(scene: &Scene<'a>) -> Vec<&'a Source> {
    let code = scene.before;
    let changed = scene
        .app_files()
        .flat_map(|file| [file.old, file.new])
        .flatten()
        .filter_map(Source::root);
    let mut names = changed
        .flat_map(Node::declarations)
        .map(|found| found.name().to_owned())
        .collect_vec();
    // Tests name an extension only by its members.
    let members = scene
        .rewrites()
        .map(|rewrite| rewrite.new.name().to_owned())
        .collect_vec();
    let extended = scene
        .app_files()
        .filter_map(|file| file.new)
        .flat_map(|new| new.outline().extension_members);
    names.extend(extended.map(|(_, member)| member));

    let (mut tests, mut seen) = (Vec::new(), BTreeSet::new());
    for _ in 0..=MAX_HOPS {
        if tests.len() >= MAX_TEST_FILES {
            break;
        }
        let mut users = files_naming(code, &names);
        users.retain(|user| !seen.contains(user.path()));
        seen.extend(users.iter().map(|user| user.path()));
        let (mut nearest, others): (Vec<_>, Vec<_>) = users
            .into_iter()
            .partition(|user| code.is_test_code(user.path()));
        nearest.sort_by_cached_key(|test| {
            Reverse(
                members
                    .iter()
                    .filter(|member| test.mentions(member))
                    .count(),
            )
        });
        tests.extend(nearest);
        names = others
            .into_par_iter()
            .flat_map(|user| user.outline().names)
            .collect();
    }
    // A default export goes by any name, so in JavaScript every test may be related.
    if scene
        .app_files()
        .any(|file| Language::of(file.path) == Some(Language::JavaScript))
    {
        tests.extend(
            code.sources_where(|file| {
                !seen.contains(file.path()) && code.is_test_code(file.path())
            }),
        );
    }
    tests.truncate(MAX_TEST_FILES);
    tests
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::dart;

    #[test]
    fn tells_inputs_from_what_is_expected() {
        let test = dart(
            "f() { test('name', () { final total = 7; add('a', 2); expect(sum(3), total, reason: 'why');
               expect(find.text('label'), findsOne); check(g(4)).equals(5); }); blocTest('b', expect: () => [6]); }",
        );
        let sample = Sample::of(test.root().unwrap(), &[]);
        assert_eq!(sample.inputs.iter().join(" "), "7 a 2 3 4");
        assert_eq!(sample.expected.iter().join(" "), "label 5 6 7");
    }
}
