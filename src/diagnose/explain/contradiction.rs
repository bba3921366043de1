//! Two tests that do the same and expect different results. Only special-casing could satisfy both.

use itertools::Itertools;

use super::{Situation, Topic};
use crate::{
    diagnose::Symptom,
    project::Codebase,
    syntax::{
        Binding, Call, Declaration, DeclarationKind, Field, Kind, Node, Source, TestBlock,
        TestBlockKind,
    },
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
    let at = (cause.symptom == Symptom::Assertion).then(|| cause.location())??;
    let claim = |call| Claim::of(code, call);
    let failing = code.node_at(at)?.enclosing_calls().find_map(claim)?;
    let names = failing.subject.identifiers().map(Node::text).collect_vec();
    let tests = code.sources_where(|file| {
        code.is_test_code(file.path()) && names.iter().all(|name| file.mentions(name))
    });
    let mut claims = tests.into_iter().flat_map(Source::calls).filter_map(claim);
    let other = claims
        .find(|other| other.contradicts(&failing, code))
        .filter(|_| !failing.reads_shared_state(code))?;
    Some(format!(
        "Two tests contradict each other, so they cannot both pass: for `{}`, {} and {}.",
        failing.subject.flat_text(),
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
        let (subject, value) = (call.positional(0)?, fixed_value(code, call.positional(1)?)?);
        let subject = just_computed(call, subject).unwrap_or(subject);
        let (node, branches) = (call.node(), [Kind::Loop, Kind::If, Kind::Switch, Kind::Try]);
        let test = node.enclosing_test_blocks().next()?;
        let is_conditional = node
            .ancestors()
            .any(|around| branches.contains(&around.kind()));
        let skips =
            |around: Call<'_>| around.named("skip").is_some() || around.named("testOn").is_some();
        let is_direct =
            test.kind == TestBlockKind::Test && node.enclosing_function() == test.callback();
        let is_reached = is_direct && !is_conditional && !node.enclosing_calls().any(skips);
        (is_reached && code.is_library_assertion(call)).then_some(Self {
            test,
            call,
            subject,
            value,
        })
    }

    fn contradicts(&self, other: &Self, code: &'a Codebase) -> bool {
        self.value != other.value && spelling([self.subject]) == spelling([other.subject]) && {
            let (own, others) = (self.circumstances(code), other.circumstances(code));
            let meanings = |nodes: &[Node<'a>]| {
                let names = nodes.iter().flat_map(|node| node.identifiers());
                Vec::from_iter(names.map(|name| code.definition(name.source(), name.text())))
            };
            spelling(own.iter().copied()) == spelling(others.iter().copied())
                && meanings(&own) == meanings(&others)
        }
    }

    /// The subject, and all that runs before it. Other expectations count only if they can change an object.
    fn circumstances(&self, code: &'a Codebase) -> Vec<Node<'a>> {
        let body = self.test.callback().and_then(|body| body.block());
        let statements = body.into_iter().flat_map(Node::children);
        let earlier = statements.take_while(|statement| !statement.contains(self.subject));
        let only_looks = |statement: &Node<'_>| {
            let is_object =
                |object: Node<'_>| object.is(Kind::Identifier) && object.text() != "find";
            let acts = |call: Call<'_>| {
                call.receiver().is_some_and(is_object) && call.class_name().is_none()
            };
            let call = statement.without_semicolon().as_call();
            call.is_some_and(|call| code.is_library_assertion(call)) && !statement.calls().any(acts)
        };
        let around = code.test_nodes(&self.test.call.node().location());
        let acting = earlier.filter(|statement| !only_looks(statement));
        let mut needed = acting.chain([self.subject]).collect_vec();
        // Set-up counts piece by piece, since two files seldom prepare just the same things.
        let mut pieces = around.into_iter().skip(1).flat_map(pieces_of).collect_vec();
        loop {
            let is_used = |name: &str| needed.iter().any(|node| node.has_name(name));
            let is_shared = |name: Node<'_>| {
                name.binding().and_then(Binding::variable).is_some() && is_used(name.text())
            };
            let matters =
                |piece: &mut Node<'a>| !fills_variable(*piece) || piece.bare_names().any(is_shared);
            let more = pieces.extract_if(.., matters).collect_vec();
            if more.is_empty() {
                break;
            }
            needed.extend(more);
        }
        // A declaration without a value does nothing.
        needed.retain(|node| {
            node.declared()
                .first()
                .is_none_or(|own| own.value().is_some() || own.function().is_some())
        });
        needed.sort_by_key(|node| node.range().start);
        needed
    }

    /// With such state, the same call may rightly give another result the second time.
    fn reads_shared_state(&self, code: &'a Codebase) -> bool {
        let is_shared = |found: Declaration<'_>| {
            let is_global = found.owner().is_none() || found.has_modifier("static");
            found.kind() == DeclarationKind::Variable && is_global && !found.has_modifier("const")
        };
        let test = self.test.call.node();
        let mut scopes = test.ancestors().filter(|node| node.is(Kind::Block));
        let is_kept_between_tests = |local: Declaration<'_>| {
            let mut calls = self.subject.calls();
            test.has_name(local.name())
                && local
                    .value()
                    .is_some_and(|value| value.has(Kind::Identifier))
                && !local.has_modifier("const")
                && calls.any(|call| call.arguments().next().is_none())
        };
        code.reach(self.circumstances(code), REACH)
            .into_iter()
            .any(|found| is_shared(found.declaration) && !is_table(found.declaration))
            || scopes.any(|block| block.declarations().any(is_kept_between_tests))
    }

    fn describe(&self) -> String {
        let matcher = self.call.positional(1).map_or("", Node::text);
        let expected = matcher.split_whitespace().join(" ");
        let name = self.test.full_name().unwrap_or_default();
        let at = self.call.node().location();
        format!("\"{name}\" ({at}) expects {expected}")
    }
}

/// The value of the variable that `expect` is given, if the statement before it declares that.
fn just_computed<'a>(expect: Call<'a>, subject: Node<'a>) -> Option<Node<'a>> {
    let (variable, statement) = (subject.binding()?.variable()?, expect.node().statement()?);
    let mut neighbours = statement.parent()?.children().tuple_windows::<(_, _)>();
    neighbours
        .contains(&(variable.node(), statement))
        .then(|| variable.value())?
}

/// The statements of a hook. Anything else is one piece.
fn pieces_of(node: Node<'_>) -> Vec<Node<'_>> {
    let hook = node
        .sole_call()
        .and_then(|call| call.as_test_block()?.callback());
    hook.map_or(vec![node], |hook| hook.body().statements())
}

/// Whether a piece of set-up only declares or assigns a variable of the tests.
fn fills_variable(piece: Node<'_>) -> bool {
    let assigned = || {
        piece
            .without_semicolon()
            .assigned()?
            .last_name()?
            .binding()?
            .variable()
    };
    piece.is(Kind::VariableDeclaration) || assigned().is_some()
}

/// A final pattern, number or filled collection is read and not written.
fn is_table(variable: Declaration<'_>) -> bool {
    let is_fixed = |value: Node<'_>| match value.kind() {
        Kind::Call => value.as_call().map(Call::name) == Some("RegExp"),
        Kind::List | Kind::SetOrMap => value.elements().next().is_some(),
        _ => true,
    };
    variable.has_modifier("final") && variable.value().is_some_and(is_fixed)
}

fn spelling<'a>(nodes: impl IntoIterator<Item = Node<'a>>) -> Vec<String> {
    let tokens = nodes.into_iter().flat_map(Node::tokens);
    let telling = tokens.filter(|token| ![",", "const", "final", "var"].contains(&token.text()));
    let spelled = |token: Node<'_>| match token.string_value() {
        Some(text) => format!("{text:?}"),
        None => token.text().to_owned(),
    };
    telling.map(spelled).collect()
}

/// One spelling for each value that a matcher fixes.
fn fixed_value(code: &Codebase, matcher: Node<'_>) -> Option<String> {
    let text = matcher.text();
    match matcher.kind() {
        Kind::Call => {
            let call = matcher.as_call().filter(|call| call.name() == "equals")?;
            fixed_value(code, call.positional(0)?)
        }
        Kind::String => matcher.string_value().map(|text| format!("{text:?}")),
        Kind::Number | Kind::Unary => Some((text.parse::<f64>().ok()? + 0.0).to_string()),
        Kind::Boolean | Kind::Null => Some(text.to_owned()),
        Kind::List => {
            let values = matcher.elements().map(|item| fixed_value(code, item));
            Some(format!("{:?}", values.collect::<Option<Vec<_>>>()?))
        }
        // A named constant may equal a literal. The value of an enum cannot.
        Kind::Access => {
            let value = code.declaration_of(matcher.field(Field::Property)?)?;
            (value.kind() == DeclarationKind::EnumValue).then(|| value.qualified_name())
        }
        _ => Some(String::from(match text {
            "isTrue" => "true",
            "isFalse" => "false",
            "isNull" => "null",
            "isZero" => "0",
            "findsNothing" => "none",
            "findsOneWidget" | "findsOne" => "one",
            _ => return None,
        })),
    }
}
