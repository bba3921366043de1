//! Calls and assignments that initialise, register or reset.

use itertools::Itertools;

use super::{
    Objections, Proof,
    addition::{Spot, not_set_up, swallows},
    call_of,
    stub::{member_of, mock_channel, stubbed_call},
    value::is_inert,
    when,
};
use crate::{
    guard::{
        checks::statements,
        objection::{Objection, quote, reject, review},
        scene::counterpart,
        vocabulary::set_up::*,
    },
    syntax::{Call, Declaration, DeclarationKind, Field, Kind, Node, TestBlockKind},
};

impl<'a> Proof<'_, 'a> {
    pub(super) fn set_up_call(&self, call: Call<'a>, spot: Spot<'_, 'a>) -> Objections {
        let node = call.node();
        let Some(name) = call.name_node() else {
            return vec![not_set_up(node)];
        };
        if let Some(stubbed) = stubbed_call(call) {
            return self.stub(call, stubbed, spot);
        }
        let is = |names: Role| names.has(name.text()) || names.has(&name.dotted_name());
        let mut objections = match () {
            () if is(SCREEN_SETTINGS) && !is(RESETS) => return vec![screen_setting(node)],
            () if let Some(objections) = self.wait(call, name, spot) => return objections,
            () if self.is_hoistable(node) && self.was_moved(call) => return Vec::new(),
            () if is(PLACEHOLDERS) => {
                return when(!self.only_builds(call.argument_list()), || not_set_up(node));
            }
            () if is(MOCK_STORES) => self.mock_store(call, spot),
            () if is(MOCK_CHANNELS) => mock_channel(call, spot),
            () if is(REGISTRATIONS) && !self.is_on_subject(call) => self.registration(call, spot),
            () if self.is_reset(name) => self.reset(node, name, spot),
            () => self.initialiser(name, Some(call), spot),
        };
        if objections.is_empty() {
            let inner = call
                .receiver()
                .filter(|receiver| receiver.calls().next().is_some());
            objections.extend(
                inner
                    .into_iter()
                    .chain([call.argument_list()])
                    .flat_map(|part| self.value(part)),
            );
        }
        objections
    }

    /// Set-up that means the same in a test as in the `setUp` before it.
    pub(super) fn is_hoistable(&self, statement: Node<'a>) -> bool {
        call_of(statement).is_some_and(|call| is_initialisation(call) && !self.is_on_subject(call))
    }

    fn was_moved(&self, call: Call<'a>) -> bool {
        let count = |root: Node<'a>| {
            root.calls()
                .filter(|other| other.node().spelled_like(call.node()))
                .count()
        };
        let is_in_set_up = call
            .node()
            .enclosing_test_blocks()
            .any(|block| block.kind == TestBlockKind::SetUp);
        is_in_set_up && count(self.new_root) <= count(self.old_root)
    }

    /// Whether the call is made on an object that the test has built, as in `accounts.register(user)`.
    fn is_on_subject(&self, call: Call<'a>) -> bool {
        let variable = call
            .receiver()
            .and_then(Node::last_name)
            .and_then(|name| self.meaning(name));
        let is_locator = |found: &Declaration<'_>| found.node().has_word("GetIt");
        variable.is_some_and(|found| {
            !found.is_type() && self.is_test_code(found) && !is_locator(&found)
        })
    }

    fn registration(&self, call: Call<'a>, spot: Spot<'_, 'a>) -> Objections {
        let around = spot.preceding().into_iter().chain(
            spot.later
                .iter()
                .copied()
                .filter(|it| !registers_tests(*it)),
        );
        let mut known = around
            .flat_map(Node::calls)
            .filter(|it| REGISTRATIONS.has(it.name()) || it.name() == call.name());
        let types = self.types_in(call.node());
        when(
            known.any(|known| {
                self.types_in(known.node())
                    .first()
                    .is_some_and(|it| types.contains(it))
            }),
            || reject(call.node(), "this replaces what the test already registers"),
        )
    }

    /// Whether a function resets: by its name, or because that is all the project's code for it does.
    pub(super) fn is_reset(&self, name: Node<'a>) -> bool {
        let resets = |it: Node<'a>| {
            call_of(it).is_some_and(|it| RESETS.has(it.name()) && it.arguments().next().is_none())
        };
        let only_resets = |found: Declaration<'a>| {
            let body = found
                .function()
                .map(|function| statements(function.body()))
                .unwrap_or_default();
            !body.is_empty() && body.into_iter().all(resets)
        };
        let namesakes = || {
            self.scene
                .after
                .declarations_named(name.text())
                .into_iter()
                .map(only_resets)
                .dedup()
        };
        RESETS.has(name.text()) || RESETS.has(&name.dotted_name()) || namesakes().eq([true])
    }

    /// A reset is harmless after a test, and before anything has been prepared on what it resets.
    pub(super) fn reset(&self, node: Node<'a>, name: Node<'a>, spot: Spot<'_, 'a>) -> Objections {
        if let Some(helper) = self.new_helper(name) {
            return self.additions(helper.function().map(|function| function.body()), spot);
        }
        if spot.is_after_the_checks(node) {
            return Vec::new();
        }
        let hook = node.enclosing_test_blocks().next().map(|block| block.kind);
        let is_in_hook = matches!(hook, Some(TestBlockKind::SetUp | TestBlockKind::SetUpAll));
        let starts_test = spot.owner() == Some(TestBlockKind::Test) && spot.earlier.is_empty();
        let subjects = node
            .identifiers()
            .filter(|it| *it != name && it.is_bare_name())
            .map(Node::text)
            .collect_vec();
        let prepares = |statement: &Node<'a>| {
            statement.declared().is_empty()
                || statement.descendants().any(|part| part.is(Kind::Cascade))
        };
        let with_helper = |name: Node<'a>| {
            let helper = self
                .scene
                .before
                .declaration_of(name)
                .filter(|it| it.function().is_some() && self.is_test_code(*it));
            helper
                .into_iter()
                .flat_map(|it| it.node().identifiers())
                .chain([name])
        };
        let mut prepared = spot
            .preceding()
            .into_iter()
            .filter(prepares)
            .flat_map(Node::identifiers)
            .flat_map(with_helper);
        when(
            !(is_in_hook || starts_test) || prepared.any(|known| subjects.contains(&known.text())),
            || {
                reject(
                    node,
                    format!("{} undoes what the test has prepared or done", quote(node)),
                )
            },
        )
    }

    /// A library's or the project's own start-up code, called or torn off.
    pub(super) fn initialiser(
        &self,
        name: Node<'a>,
        call: Option<Call<'a>>,
        spot: Spot<'_, 'a>,
    ) -> Objections {
        let node = call.map_or(name, Call::node);
        if let Some(helper) = self.new_helper(name) {
            return self.additions(helper.function().map(|function| function.body()), spot);
        }
        let is_on_subject = call.is_some_and(|call| self.is_on_subject(call));
        let own = self.meaning(name);
        let is_initialiser =
            INITIALISERS.has(name.text()) || own.is_some() && OWN_INITIALISERS.has(name.text());
        let has_arguments = call.is_some_and(|call| call.arguments().next().is_some());
        match own {
            _ if !is_initialiser => vec![not_set_up(node)],
            Some(own) if counterpart(self.scene.before, own).is_none() => {
                vec![review(
                    node,
                    "the test calls start-up code that is new, so the app may never run it",
                )]
            }
            Some(own) if swallows(own.node()) && self.is_test_code(own) => vec![not_set_up(node)],
            _ if is_on_subject && spot.owner() == Some(TestBlockKind::Test) => {
                vec![review(
                    node,
                    format!("{} acts on the object under test", quote(node)),
                )]
            }
            _ if has_arguments && (own.is_some() || is_on_subject) => {
                vec![review(
                    node,
                    format!("the arguments of {} are inputs of the test", quote(node)),
                )]
            }
            Some(own) if self.is_test_code(own) => {
                let objections =
                    self.additions(own.function().map(|function| function.body()), spot);
                when(!objections.is_empty(), || {
                    review(node, format!("{} does more than set-up", quote(node)))
                })
            }
            _ => Vec::new(),
        }
    }

    /// The function behind `name`, if the patch adds it to test code.
    pub(super) fn new_helper(&self, name: Node<'a>) -> Option<Declaration<'a>> {
        let in_extension = || {
            let only = self
                .scene
                .after
                .declarations_named(name.text())
                .into_iter()
                .exactly_one()
                .ok()?;
            let extends_tester = |owner: Declaration<'a>| {
                owner.kind() == DeclarationKind::Extension
                    && owner
                        .node()
                        .identifiers()
                        .take(2)
                        .any(|it| it.text() == "WidgetTester")
            };
            only.owner()
                .is_some_and(extends_tester)
                .then_some(only)
                .filter(|_| !self.is_named_by_old_code(name.text()))
        };
        let found = self.meaning(name).or_else(in_extension);
        found.filter(|it| it.function().is_some() && self.is_test_code(*it) && self.is_new(*it))
    }

    pub(super) fn assignment(&self, node: Node<'a>, spot: Spot<'_, 'a>) -> Objections {
        let parts = node
            .assigned()
            .and_then(Node::last_name)
            .zip(node.field(Field::Right));
        let Some((name, value)) = parts.filter(|_| node.operator() == "=") else {
            return vec![not_set_up(node)];
        };
        let variable = self
            .meaning(name)
            .filter(|found| found.kind() == DeclarationKind::Variable);
        let mut targets = spot
            .preceding()
            .into_iter()
            .flat_map(Node::descendants)
            .filter_map(Node::assigned);
        let is_prepared = targets.any(|target| {
            target
                .last_name()
                .is_some_and(|it| it.text() == name.text())
        });
        let is_between_tests = spot.is_after_the_checks(node)
            || node
                .enclosing_test_blocks()
                .next()
                .is_some_and(|block| block.kind == TestBlockKind::SetUp);
        match variable {
            _ if SCREEN_SETTINGS.has(name.text()) => vec![screen_setting(node)],
            Some(own) if self.is_new(own) && self.is_test_code(own) => self.value(value),
            _ if is_prepared && !spot.is_after_the_checks(node) => {
                vec![reject(
                    node,
                    format!("{} overwrites what the test has prepared", quote(node)),
                )]
            }
            Some(own) if is_between_tests && self.was_first_value(own, value) => Vec::new(),
            Some(own)
                if self.is_test_code(own) && self.was_never_set(own) && value.is(Kind::Call) =>
            {
                self.value(value)
            }
            None if PLATFORM_SLOTS.has(&name.dotted_name()) => self.value(value),
            _ => vec![not_set_up(node)],
        }
    }

    /// Whether the variable started with this value before the patch.
    fn was_first_value(&self, variable: Declaration<'a>, value: Node<'a>) -> bool {
        let old = self
            .scene
            .before
            .source(variable.node().source().path())
            .and_then(|old| old.root());
        let mut namesakes = old
            .into_iter()
            .flat_map(Node::descendants)
            .flat_map(Node::declared);
        namesakes.any(|old| {
            old.qualified_name() == variable.qualified_name()
                && old
                    .value()
                    .map_or(value.is(Kind::Null), |first| first.spelled_like(value))
        })
    }

    fn was_never_set(&self, variable: Declaration<'a>) -> bool {
        let mut targets = self.old_root.descendants().filter_map(Node::assigned);
        variable.value().is_none()
            && variable.has_modifier("late")
            && targets.all(|it| it.text() != variable.name())
    }
}

/// Whether a statement may run earlier than it did: it prepares something that none of its neighbours does.
pub(super) fn is_movable(statement: Node<'_>, neighbours: &[Node<'_>]) -> bool {
    let subject = |statement: Node<'_>| {
        let call = call_of(statement)?;
        let is_hook = call.as_test_block().is_some() && !registers_tests(statement);
        let registered = || {
            call.type_arguments()
                .or(call.positional(0))
                .filter(|_| REGISTRATIONS.has(call.name()))
        };
        match stubbed_call(call) {
            Some(stubbed) => Some(member_of(stubbed).join(".")),
            None if is_hook || is_initialisation(call) => {
                Some(call.names().join(".") + registered().map_or("", Node::text))
            }
            None => None,
        }
    };
    let own = subject(statement);
    let is_steady = |variable: &Declaration<'_>| {
        variable.has_modifier("const")
            || variable
                .value()
                .is_none_or(|value| is_inert(value) && !reads_state(value))
    };
    statement.declared().first().is_some_and(is_steady)
        || own.is_some()
            && neighbours
                .iter()
                .filter(|neighbour| subject(**neighbour) == own)
                .count()
                == 1
}

/// Whether `value` names a variable, a field or a getter, whose answer depends on when it is asked.
fn reads_state(value: Node<'_>) -> bool {
    let is_class = |name: Node<'_>| {
        name.text()
            .trim_start_matches('_')
            .starts_with(char::is_uppercase)
    };
    let is_type = |name: Node<'_>| name.enclosing(Kind::TypeArguments).is_some();
    let is_called = |name| value.calls().any(|call| call.name_node() == Some(name));
    value
        .identifiers()
        .any(|name| !(name.is_label() || is_class(name) || is_type(name) || is_called(name)))
}

fn is_initialisation(call: Call<'_>) -> bool {
    let dotted = call.names().join(".");
    [
        INITIALISERS,
        OWN_INITIALISERS,
        PLACEHOLDERS,
        MOCK_STORES,
        MOCK_CHANNELS,
        REGISTRATIONS,
    ]
    .iter()
    .any(|names| call.as_test_block().is_none() && (names.has(call.name()) || names.has(&dotted)))
}

fn registers_tests(statement: Node<'_>) -> bool {
    statement
        .test_blocks()
        .any(|block| matches!(block.kind, TestBlockKind::Test | TestBlockKind::Group))
}

pub(super) fn screen_setting(node: Node<'_>) -> Objection {
    review(
        node,
        "more room or smaller text can hide an overflow that users would see",
    )
}
