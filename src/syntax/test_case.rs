//! The tests, groups and hooks that a file registers.

use std::collections::BTreeMap;

use regex::Regex;

use super::{Call, Declaration, Function, Kind, Node, Source, javascript};
use crate::words::Names;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TestBlockKind {
    Test,
    Group,
    SetUp,
    SetUpAll,
    TearDown,
    TearDownAll,
}

/// A call such as `testWidgets(…)`, `group(…)` or `setUp(…)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TestBlock<'a> {
    pub kind: TestBlockKind,
    pub call: Call<'a>,
}

impl<'a> Call<'a> {
    pub fn as_test_block(self) -> Option<TestBlock<'a>> {
        if self.node().source().is_javascript() {
            return javascript::test_case::kind_of(self).map(|kind| TestBlock { kind, call: self });
        }
        let kind = match self.name() {
            "test" | "testWidgets" | "blocTest" | "testGoldens" | "goldenTest"
            | "patrolWidgetTest" => TestBlockKind::Test,
            "group" => TestBlockKind::Group,
            "setUp" => TestBlockKind::SetUp,
            "setUpAll" => TestBlockKind::SetUpAll,
            "tearDown" => TestBlockKind::TearDown,
            "tearDownAll" => TestBlockKind::TearDownAll,
            _ => return None,
        };
        let is_prefix = |receiver: Node<'_>| receiver.source().has_prefix(receiver.text());
        let is_bare = self.receiver().is_none_or(is_prefix);
        is_bare.then_some(TestBlock { kind, call: self })
    }

    /// Also a project's or a library's own way to declare a test: a description and code, in `main` or a group.
    pub fn as_any_test_block(self) -> Option<TestBlock<'a>> {
        self.as_test_block().or_else(|| {
            self.positional(0)?.if_kind(Kind::String)?;
            let is_declared = self.values().any(|value| value.is(Kind::Closure))
                && self.node().is_child_of(Kind::ExpressionStatement)
                && self.node().runs_while_declaring();
            let kind = match is_declared.then(|| self.node().test_blocks().next())? {
                Some(_) => TestBlockKind::Group,
                None => TestBlockKind::Test,
            };
            Some(TestBlock { kind, call: self })
        })
    }
}

impl<'a> Node<'a> {
    pub fn test_blocks(self) -> impl Iterator<Item = TestBlock<'a>> {
        self.calls().filter_map(Call::as_test_block)
    }

    /// Whether this node stands in `main` or a group itself, and so runs before any hook or test.
    pub fn runs_while_declaring(self) -> bool {
        let function = self.enclosing_function();
        let is_main =
            |found: Declaration<'_>| found.name() == "main" && found.function() == function;
        let is_group = |block: TestBlock<'_>| {
            block.kind == TestBlockKind::Group && block.callback() == function
        };
        self.enclosing_declaration().is_some_and(is_main)
            || self.enclosing_test_blocks().any(is_group)
    }

    /// The test, hook and groups around this node, nearest first.
    pub fn enclosing_test_blocks(self) -> impl Iterator<Item = TestBlock<'a>> {
        self.enclosing_calls().filter_map(Call::as_test_block)
    }
}

impl<'a> TestBlock<'a> {
    /// The closure that the block runs.
    pub fn callback(self) -> Option<Function<'a>> {
        self.call.labelled(None).find_map(Node::as_function)
    }

    /// The name that the runner reports, if the test and its groups are named by literals or plain types.
    pub fn full_name(self) -> Option<String> {
        self.joined_names(|name| name.to_owned(), |name| name.to_owned())
    }

    /// A pattern for that name. Only a run shows how a type prints: `Box` may be `Box<dynamic>`, or an alias.
    fn name_pattern(self) -> Option<String> {
        self.joined_names(regex::escape, |_| ".+".to_owned())
    }

    fn joined_names(
        self,
        of_literal: fn(&str) -> String,
        of_type: fn(&str) -> String,
    ) -> Option<String> {
        let description = |block: Self| {
            let first = block.call.positional(0)?;
            match first.kind() {
                Kind::Identifier if first.text().starts_with(char::is_uppercase) => {
                    Some(of_type(first.text()))
                }
                _ => first.string_value().map(|name| of_literal(&name)),
            }
        };
        let blocks = self.call.node().enclosing_test_blocks();
        let mut names: Vec<String> = blocks.map(description).collect::<Option<_>>()?;
        names.reverse();
        Some(names.join(" "))
    }

    /// Whether the block runs once under its own name, if its text alone tells.
    fn will_run(self) -> Option<bool> {
        if self.call.node().source().is_javascript() {
            return javascript::test_case::will_run(self);
        }
        let (call, mut selectors) = (
            self.call,
            Names("variant tags testOn onPlatform solo").iter(),
        );
        let is_selective = selectors.any(|label| call.named(label).is_some());
        // bloc_test's `skip` drops states, not the test.
        match call.named("skip").filter(|_| call.name() != "blocTest") {
            _ if is_selective || call.name() == "goldenTest" => None,
            None => Some(true),
            Some(skip) if skip.is(Kind::Boolean) => Some(skip.text() == "false"),
            Some(skip) => skip.string_value().map(|_| false),
        }
    }
}

/// What the text of a suite says about the tests that it registers.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct DeclaredTests {
    /// The full names of the tests that every run registers and does not skip.
    pub names: Vec<String>,
    /// Whether those are all, and no other file decides which of them are skipped.
    pub is_complete: bool,
    /// For each of `names` that holds a type, what the runner may make of it.
    patterns: BTreeMap<String, String>,
}

impl DeclaredTests {
    /// The declared tests that are not among those that `ran`. Each of those stands for one at most.
    pub fn missing_from(&self, mut ran: Vec<&str>) -> Vec<String> {
        let mut missing: Vec<&String> = self.names.iter().collect();
        for is_exact in [true, false] {
            for name in std::mem::take(&mut missing) {
                let pattern = self.patterns.get(name).filter(|_| !is_exact);
                let pattern =
                    pattern.and_then(|pattern| Regex::new(&format!("(?s)^{pattern}$")).ok());
                let matches = |other: &str| pattern.iter().any(|regex| regex.is_match(other));
                let fits = |other: &&str| other == name || matches(other);
                match ran.iter().position(fits) {
                    Some(index) => _ = ran.remove(index),
                    None => missing.push(name),
                }
            }
        }
        missing.into_iter().cloned().collect()
    }

    /// Notes the tests of `block`, and gives the statements of a group. `None` if the text does not tell.
    fn add<'a>(&mut self, block: TestBlock<'a>) -> Option<Vec<Node<'a>>> {
        match (block.will_run()?, block.kind) {
            (true, TestBlockKind::Group) => return block.callback().map(statements_of),
            (true, TestBlockKind::Test) => {
                let (name, pattern) = (block.full_name()?, block.name_pattern()?);
                if pattern != regex::escape(&name) {
                    self.patterns.insert(name.clone(), pattern);
                }
                self.names.push(name);
            }
            _ => {}
        }
        Some(Vec::new())
    }
}

impl Source {
    pub fn declared_tests(&self) -> DeclaredTests {
        self.peek(declared_tests).unwrap_or_default()
    }
}

fn declared_tests(root: Node<'_>) -> DeclaredTests {
    let main = root.declarations().find(|found| found.name() == "main");
    let main = main.and_then(|main| main.function());
    let mut declared = DeclaredTests {
        is_complete: main.is_some() && !root.has_error(),
        ..DeclaredTests::default()
    };
    let mut registering: Vec<Vec<Node<'_>>> = main.map(statements_of).into_iter().collect();
    if root.source().is_javascript() {
        // Any import may register tests too.
        (registering, declared.is_complete) = (vec![root.children().collect()], false);
    }
    while let Some(statements) = registering.pop() {
        for statement in statements {
            let call = statement.without_semicolon().bare().as_call();
            match call
                .and_then(Call::as_test_block)
                .map(|block| declared.add(block))
            {
                Some(Some(inner)) => registering.push(inner),
                Some(None) => declared.is_complete = false,
                None => declared.is_complete &= registers_nothing(statement, call),
            }
        }
    }
    declared
}

fn statements_of(function: Function<'_>) -> Vec<Node<'_>> {
    let in_block = function.block().into_iter().flat_map(Node::children);
    in_block.chain(function.expression()).collect()
}

fn registers_nothing(statement: Node<'_>, call: Option<Call<'_>>) -> bool {
    const SET_UP: Names = Names("ensureInitialized registerFallbackValue setMockInitialValues");
    match statement.kind() {
        Kind::VariableDeclaration | Kind::FunctionDeclaration => {
            statement.test_blocks().next().is_none()
        }
        _ => call.is_some_and(|call| SET_UP.has(call.name())),
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::dart;

    #[test]
    fn literal_tests_are_all_known() {
        let declared = dart(
            "void main() { late Cart cart; setUp(() {}); group(Cart, () { test('adds', () {}); test('b', () {}, skip: 'slow'); }); }",
        )
        .declared_tests();
        assert_eq!(
            (declared.names, declared.is_complete),
            (vec!["Cart adds".to_owned()], true)
        );
    }

    #[test]
    fn a_type_may_print_as_anything_but_each_result_counts_once() {
        let groups = ["Box", "Cart", "'plain'"]
            .map(|name| format!("group({name}, () {{ test('adds', () {{}}); }});"));
        let declared = dart(&format!("void main() {{ {} }}", groups.concat())).declared_tests();
        assert!(
            declared
                .missing_from(vec!["Box<dynamic> adds", "plain adds", "Cart adds"])
                .is_empty()
        );
        assert_eq!(
            declared.missing_from(vec!["Cart adds", "plain adds"]),
            ["Box adds"]
        );
        assert_eq!(
            declared.missing_from(vec!["Box<num> adds", "Cart adds", "other adds"]),
            ["plain adds"]
        );
    }

    #[test]
    fn anything_that_other_code_decides_makes_the_list_incomplete() {
        for statement in [
            "for (final size in Size.values) test('fits', () {});",
            "if (enabled) test('fits', () {});",
            "test('fits $size', () {});",
            "test('fits', () {}, skip: isSlow);",
            "Size.values.forEach(registerSize);",
            "group('shared', sharedTests);",
        ] {
            let declared = dart(&format!(
                "void main() {{ test('plain', () {{}}); {statement} }}"
            ))
            .declared_tests();
            assert_eq!(
                (declared.names, declared.is_complete),
                (vec!["plain".to_owned()], false),
                "{statement}"
            );
        }
    }
}
