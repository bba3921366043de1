//! Two tests that do the same and expect different results. Only special-casing could satisfy both.

use itertools::Itertools;

use super::{Situation, Topic};
use crate::{
    diagnose::Symptom,
    project::Codebase,
    syntax::{Call, Declaration, DeclarationKind, Field, Kind, Node, TestBlock, TestBlockKind},
};

pub const TESTS: Topic = Topic {
    kind: "contradictory-tests",
    is_patchable: false,
    find,
    next_step: "Decide which is right, and correct or remove the other.",
};

const REACH: usize = 6;

fn find(situation: Situation<'_>) -> Option<String> {
    let Situation { code, cause, .. } = situation;
    let at = cause
        .location()
        .filter(|_| cause.symptom == Symptom::Assertion)?;
    let failing = code
        .source(&at.path)?
        .node_at(at)?
        .enclosing_calls()
        .find_map(|call| Claim::of(code, call))?;
    let names = failing.subject.identifiers().map(Node::text).collect_vec();
    let tests = code.sources_where(|file| {
        code.is_test_code(file.path()) && names.iter().all(|name| file.mentions(name))
    });
    let mut claims = tests
        .into_iter()
        .filter_map(|file| file.root())
        .flat_map(Node::calls)
        .filter_map(|call| Claim::of(code, call));
    let other = claims
        .find(|other| other.contradicts(&failing, code))
        .filter(|_| !failing.reads_shared_state(code))?;
    Some(format!(
        "Two tests contradict each other, so they cannot both pass: for `{}`, {} and {}.",
        failing.subject.text().split_whitespace().join(" "),
        failing.describe(),
        other.describe()
    ))
}

/// An `expect` of a fixed value that a test always reaches.
struct Claim<'a> {
    test: TestBlock<'a>,
    call: Call<'a>,
    subject: Node<'a>,
    value: String,
}

impl<'a> Claim<'a> {
    fn of(code: &Codebase, call: Call<'a>) -> Option<Self> {
        let test =
            (call.name() == "expect").then(|| call.node().enclosing_test_blocks().next())??;
        let is_conditional = call.node().ancestors().any(|node| {
            matches!(
                node.kind(),
                Kind::Loop | Kind::If | Kind::Switch | Kind::Try
            )
        });
        let is_skipped = call
            .node()
            .enclosing_calls()
            .any(|around| around.named("skip").is_some() || around.named("testOn").is_some());
        let is_direct =
            test.kind == TestBlockKind::Test && call.node().enclosing_function() == test.callback();
        let value = fixed_value(code, call.positional(1)?)
            .filter(|_| is_direct && !is_conditional && !is_skipped)?;
        Some(Self {
            test,
            call,
            subject: call.positional(0)?,
            value,
        })
    }

    fn contradicts(&self, other: &Self, code: &'a Codebase) -> bool {
        self.value != other.value && spelling([self.subject]) == spelling([other.subject]) && {
            let (own, others) = (self.circumstances(code), other.circumstances(code));
            let meanings = |nodes: &[Node<'a>]| {
                nodes
                    .iter()
                    .flat_map(|node| node.identifiers())
                    .map(|name| code.definition(name.source(), name.text()))
                    .collect_vec()
            };
            spelling(own.iter().copied()) == spelling(others.iter().copied())
                && meanings(&own) == meanings(&others)
        }
    }

    /// The subject, and all that runs before it. Other expectations count only if they can change an object.
    fn circumstances(&self, code: &'a Codebase) -> Vec<Node<'a>> {
        let statements = self
            .test
            .callback()
            .and_then(|body| body.block())
            .into_iter()
            .flat_map(Node::children);
        let earlier = statements.take_while(|statement| !statement.contains(self.call.node()));
        let only_looks = |statement: &Node<'_>| {
            let acts = |call: Call<'_>| {
                call.receiver().is_some_and(|it| {
                    it.is(Kind::Identifier) && it.text() != "find" && call.class_name().is_none()
                })
            };
            statement.text().starts_with("expect(") && !statement.calls().any(acts)
        };
        let around = code
            .test_nodes(&self.test.call.node().location())
            .into_iter()
            .skip(1);
        around
            .chain(earlier.filter(|statement| !only_looks(statement)))
            .chain([self.subject])
            .collect()
    }

    /// With such state, the same call may rightly give another result the second time.
    fn reads_shared_state(&self, code: &'a Codebase) -> bool {
        let is_shared = |found: Declaration<'_>| {
            let is_global = found.owner().is_none() || found.has_modifier("static");
            found.kind() == DeclarationKind::Variable && is_global && !found.has_modifier("const")
        };
        let mut scopes = self
            .test
            .call
            .node()
            .ancestors()
            .filter(|node| node.is(Kind::Block));
        let is_kept_between_tests = |local: Declaration<'_>| {
            let is_used = self
                .test
                .call
                .node()
                .identifiers()
                .any(|name| name.text() == local.name());
            is_used
                && local
                    .value()
                    .is_some_and(|value| value.identifiers().next().is_some())
                && !local.has_modifier("const")
                && self
                    .subject
                    .calls()
                    .any(|call| call.arguments().next().is_none())
        };
        code.reach(self.circumstances(code), REACH)
            .into_iter()
            .any(|found| is_shared(found.declaration) && !is_table(found.declaration))
            || scopes.any(|block| block.declarations().any(is_kept_between_tests))
    }

    fn describe(&self) -> String {
        let expected = self
            .call
            .positional(1)
            .map_or("", Node::text)
            .split_whitespace()
            .join(" ");
        format!(
            "\"{}\" ({}) expects {expected}",
            self.test.full_name().unwrap_or_default(),
            self.call.node().location()
        )
    }
}

/// A final pattern, number or filled collection is read and not written.
fn is_table(variable: Declaration<'_>) -> bool {
    let is_fixed = |value: Node<'_>| match value.kind() {
        Kind::Call => value.text().starts_with("RegExp("),
        Kind::List | Kind::SetOrMap => value
            .children()
            .any(|element| !element.is(Kind::TypeArguments)),
        _ => true,
    };
    variable.has_modifier("final") && variable.value().is_some_and(is_fixed)
}

fn spelling<'a>(nodes: impl IntoIterator<Item = Node<'a>>) -> Vec<String> {
    let tokens = nodes
        .into_iter()
        .flat_map(Node::tokens)
        .filter(|token| ![",", "const", "final", "var"].contains(&token.text()));
    tokens
        .map(|token| {
            token
                .string_value()
                .map_or_else(|| token.text().to_owned(), |text| format!("{text:?}"))
        })
        .collect()
}

/// One spelling for each value that a matcher fixes.
fn fixed_value(code: &Codebase, matcher: Node<'_>) -> Option<String> {
    let text = matcher.text();
    match matcher.kind() {
        Kind::Call => fixed_value(
            code,
            matcher
                .as_call()
                .filter(|call| call.name() == "equals")?
                .positional(0)?,
        ),
        Kind::String => matcher.string_value().map(|text| format!("{text:?}")),
        Kind::Number | Kind::Unary => text
            .parse::<f64>()
            .ok()
            .map(|number| (number + 0.0).to_string()),
        Kind::Boolean | Kind::Null => Some(text.to_owned()),
        Kind::List => {
            let elements = matcher
                .children()
                .filter(|element| !element.is(Kind::TypeArguments));
            elements
                .map(|it| fixed_value(code, it))
                .collect::<Option<Vec<_>>>()
                .map(|values| format!("{values:?}"))
        }
        // A named constant may equal a literal. The value of an enum cannot.
        Kind::Access => {
            let owner = code.definition(matcher.source(), matcher.field(Field::Object)?.text())?;
            let value = owner.member(matcher.field(Field::Property)?.text())?;
            (value.kind() == DeclarationKind::EnumValue).then(|| value.qualified_name())
        }
        _ => {
            let named = [
                ("isTrue", "true"),
                ("isFalse", "false"),
                ("isNull", "null"),
                ("isZero", "0"),
                ("findsNothing", "none"),
                ("findsOneWidget", "one"),
                ("findsOne", "one"),
            ];
            named
                .iter()
                .find(|(name, _)| *name == text)
                .map(|(_, value)| (*value).to_owned())
        }
    }
}
