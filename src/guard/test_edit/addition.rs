//! Statements and declarations that the old test did not have.

use super::{
    Objections, Proof, call_of, compare::owning_block, is_assertion, is_in_assertion, new_test,
    shadow, value::is_inert, when,
};
use crate::{
    guard::{
        checks::statements,
        objection::{Objection, quote, reject, review},
        vocabulary::set_up::{FINDER_PARTS, SWALLOWING},
    },
    syntax::{Call, Declaration, Field, Kind, Node, TestBlockKind},
};

/// Where an addition stands, in terms of the old tree.
#[derive(Clone, Copy)]
pub(super) struct Spot<'s, 'a> {
    pub block: Node<'a>,
    pub earlier: &'s [Node<'a>],
    pub later: &'s [Node<'a>],
}

impl<'a> Spot<'_, 'a> {
    /// The old statements that may run before the addition does, in the same test.
    pub fn preceding(self) -> Vec<Node<'a>> {
        let outer = self
            .block
            .ancestors()
            .skip(1)
            .filter(|node| node.is(Kind::Block))
            .flat_map(Node::children);
        let once = self
            .later
            .iter()
            .copied()
            .filter(|it| block_kind(*it) == Some(TestBlockKind::SetUpAll));
        let all = outer
            .filter(|it| !it.contains(self.block))
            .chain(self.earlier.iter().copied())
            .chain(once);
        all.filter(|it| {
            matches!(
                block_kind(*it),
                None | Some(TestBlockKind::SetUp | TestBlockKind::SetUpAll)
            )
        })
        .collect()
    }

    /// The kind of test, group or hook whose own statements these are.
    pub fn owner(self) -> Option<TestBlockKind> {
        let body = if self.block.is(Kind::FunctionBody) {
            self.block
        } else {
            self.block.parent()?
        };
        owning_block(body)
    }

    /// Whether the test has made all its checks when `addition` runs.
    pub fn is_after_the_checks(self, addition: Node<'a>) -> bool {
        let is_tear_down =
            |call: Call<'_>| matches!(call.name(), "tearDown" | "tearDownAll" | "addTearDown");
        addition.enclosing_calls().any(is_tear_down)
            || self.later.is_empty() && self.owner() == Some(TestBlockKind::Test)
    }
}

fn block_kind(statement: Node<'_>) -> Option<TestBlockKind> {
    Some(call_of(statement)?.as_test_block()?.kind)
}

impl<'a> Proof<'_, 'a> {
    pub(super) fn addition(&self, statement: Node<'a>, spot: Spot<'_, 'a>) -> Objections {
        self.step(statement, || {
            if is_in_assertion(spot.block) {
                return vec![reject(
                    statement,
                    format!("{} is added inside an assertion", quote(statement)),
                )];
            }
            let expression = statement.without_semicolon().bare();
            match (statement.kind(), expression.as_call()) {
                (Kind::VariableDeclaration | Kind::FunctionDeclaration, _) => {
                    self.new_local(statement, spot)
                }
                (Kind::Loop, _) if is_pump_loop(statement) => {
                    self.additions(statement.field(Field::Body), spot)
                }
                (Kind::Loop, _) if registers_only_tests(statement) => {
                    new_test::judge(self, statement)
                }
                (Kind::If, _) if asks_the_locator(statement) => {
                    self.additions(statement.field(Field::Consequence), spot)
                }
                (_, Some(call)) => self.new_call(call, spot),
                _ if expression.is(Kind::Assignment) => self.assignment(expression, spot),
                _ if expression.is(Kind::Cascade) => self.cascade(expression, spot),
                _ => vec![not_set_up(statement)],
            }
        })
    }

    /// Each statement of a new block or function body.
    pub(super) fn additions(&self, code: Option<Node<'a>>, spot: Spot<'_, 'a>) -> Objections {
        code.into_iter()
            .flat_map(statements)
            .flat_map(|statement| self.addition(statement, spot))
            .collect()
    }

    fn new_call(&self, call: Call<'a>, spot: Spot<'_, 'a>) -> Objections {
        match call.as_test_block().map(|block| block.kind) {
            Some(TestBlockKind::Test | TestBlockKind::Group) => new_test::judge(self, call.node()),
            Some(_) => self.hook(call, spot),
            None if call.name() == "addTearDown" => self.hook(call, spot),
            None if is_assertion(call) => match self.callee(call) {
                Some(own) if swallows(own.node()) => {
                    vec![review(
                        call.node(),
                        "this helper can swallow the test's failure",
                    )]
                }
                _ => new_assertion(call, spot),
            },
            None => self.set_up_call(call, spot),
        }
    }

    fn hook(&self, call: Call<'a>, spot: Spot<'_, 'a>) -> Objections {
        let Some(callback) = call.positional(0) else {
            return vec![not_set_up(call.node())];
        };
        match (callback.as_function(), callback.last_name()) {
            (Some(function), _) => self.additions(Some(function.body()), spot),
            (_, Some(name)) if self.is_reset(name) => self.reset(callback, name, spot),
            (_, Some(name)) => self.initialiser(name, None, spot),
            _ => vec![not_set_up(call.node())],
        }
    }

    /// `locator..register(…)..register(…)`.
    fn cascade(&self, cascade: Node<'a>, spot: Spot<'_, 'a>) -> Objections {
        let mut parts = cascade.children();
        let target = parts.next().filter(|target| target.last_name().is_some());
        let sections: Option<Vec<Call<'a>>> = parts
            .map(|section| section.children().last()?.as_call())
            .collect();
        match target.and(sections) {
            Some(calls)
                if cascade
                    .children()
                    .skip(1)
                    .all(|section| section.children().count() == 1) =>
            {
                calls
                    .into_iter()
                    .flat_map(|call| self.set_up_call(call, spot))
                    .collect()
            }
            _ => vec![not_set_up(cascade)],
        }
    }

    /// What a new variable holds, and what a new function does, is judged where it is used.
    fn new_local(&self, statement: Node<'a>, spot: Spot<'_, 'a>) -> Objections {
        let declared = statement.declared();
        if declared.is_empty() {
            return vec![not_set_up(statement)];
        }
        let shadows = declared
            .iter()
            .filter_map(|local| shadow::within(spot.block, *local));
        // A new constructor or getter can do anything.
        let runs_new_code = |value: Node<'a>| {
            let mut named = value.identifiers().filter_map(|name| self.meaning(name));
            named.any(|it| {
                (it.is_type() || it.function().is_some())
                    && self.is_test_code(it)
                    && self.is_new(it)
            })
        };
        let evaluated = declared
            .iter()
            .filter_map(|local| local.value())
            .filter(|it| !is_inert(*it) || runs_new_code(*it));
        shadows
            .chain(evaluated.flat_map(|value| self.value(value)))
            .collect()
    }

    /// A new declaration in an old file or type.
    pub(super) fn new_declaration(&self, old_holder: Node<'a>, item: Node<'a>) -> Objections {
        let declared = item.declared();
        let Some(owner) = old_holder.enclosing_type() else {
            let is_annotated = item
                .descendants()
                .any(|it| it.is(Kind::Annotation) && it.text() != "@override");
            return when(declared.is_empty() || is_annotated, || not_set_up(item));
        };
        declared
            .into_iter()
            .flat_map(|member| self.new_member(owner, member))
            .collect()
    }

    /// A member can take the place of an inherited one without any code naming it.
    fn new_member(&self, owner: Declaration<'a>, member: Declaration<'a>) -> Objections {
        let inherits = owner
            .superclass()
            .is_some_and(|above| above.type_name() != "Fake")
            || owner.mixins().next().is_some();
        let is_implicit = matches!(
            member.name(),
            "==" | "hashCode" | "toString" | "noSuchMethod" | "call"
        ) || member.name() == owner.name();
        let completes_interface = owner.supertypes().next().is_some() && !inherits && !is_implicit;
        match () {
            () if completes_interface
                && member.function().is_some_and(super::value::does_nothing) =>
            {
                Vec::new()
            }
            () if inherits || is_implicit || self.is_named_by_old_code(member.name()) => {
                vec![review(
                    member.node(),
                    format!(
                        "the new `{}` can change what old tests see",
                        member.qualified_name()
                    ),
                )]
            }
            () => Vec::new(),
        }
    }

    pub(super) fn is_named_by_old_code(&self, name: &str) -> bool {
        !self
            .scene
            .before
            .sources_where(|file| file.mentions(name))
            .is_empty()
    }
}

pub(super) fn not_set_up(node: Node<'_>) -> Objection {
    let harm = match node.kind() {
        Kind::If | Kind::Return | Kind::Loop | Kind::Switch | Kind::Jump => {
            "changes which statements of the test run"
        }
        _ if node.is(Kind::Try) || swallows(node) => "can swallow the test's failure",
        _ => "is not set-up, so it may change what the test checks",
    };
    reject(node, format!("{} {harm}", quote(node)))
}

pub(super) fn swallows(node: Node<'_>) -> bool {
    node.identifiers().any(|name| SWALLOWING.has(name.text()))
}

/// One more assertion makes a test stricter, unless evaluating it does some of the test's work.
fn new_assertion<'a>(call: Call<'a>, spot: Spot<'_, 'a>) -> Objections {
    let node = call.node();
    let only_reads = || {
        let mut subject = call.positional(0).into_iter().flat_map(Node::descendants);
        call.name() == "expect"
            && node
                .descendants()
                .all(|part| part.assigned().is_none() && !part.is(Kind::Closure))
            && subject.all(|part| {
                part.as_call()
                    .is_none_or(|call| FINDER_PARTS.has(&call.names().join(".")))
            })
    };
    match () {
        () if swallows(node) => vec![not_set_up(node)],
        () if spot.is_after_the_checks(node) || only_reads() => Vec::new(),
        () => vec![review(
            node,
            "the new assertion runs code before the old ones do, which can change their outcome",
        )],
    }
}

/// `for (var i = 0; i < 10; i++) await tester.pump();`
pub(super) fn is_pump_loop(node: Node<'_>) -> bool {
    let Some(body) = node.field(Field::Body) else {
        return false;
    };
    let counter = node.declarations().next().map(Declaration::name);
    let mut header = node
        .children()
        .filter(|part| *part != body)
        .flat_map(Node::identifiers);
    header.all(|name| Some(name.text()) == counter || name.text() == "int")
        && counter.is_some()
        && statements(body)
            .into_iter()
            .all(|statement| call_of(statement).is_some_and(|it| it.name() == "pump"))
}

/// `if (!locator.isRegistered<Cart>()) …`
fn asks_the_locator(node: Node<'_>) -> bool {
    let test = node.condition().map(Node::without_negation);
    let asks = |call: Call<'_>| {
        matches!(call.name(), "isRegistered" | "isAdapterRegistered")
            && call.arguments().all(|it| it.value.is(Kind::Number))
            && call.node().calls().count() == 1
    };
    test.and_then(Node::as_call).is_some_and(asks) && node.field(Field::Alternative).is_none()
}

fn registers_only_tests(node: Node<'_>) -> bool {
    let is_test = |statement| {
        matches!(
            block_kind(statement),
            Some(TestBlockKind::Test | TestBlockKind::Group)
        )
    };
    let body = node.field(Field::Body).map(statements).unwrap_or_default();
    !body.is_empty()
        && body.into_iter().all(is_test)
        && node
            .enclosing_test_blocks()
            .all(|block| block.kind == TestBlockKind::Group)
}
