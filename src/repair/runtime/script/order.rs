//! When each part of a suite runs, where the test stopped, and what exists by then.

use itertools::Itertools;

use super::Script;
use crate::{
    repair::edit::statement::own_statement,
    syntax::{Binding, Declaration, Kind, Node, TestBlockKind},
    wiring::AtHand,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// In `main` or a group, while the tests are declared.
    Declaring,
    SetUpAll,
    SetUp,
    Test,
    TearDown,
}

impl<'a> Script<'a> {
    pub fn phase_of(&self, node: Node<'_>) -> Phase {
        match node.enclosing_test_blocks().next().map(|block| block.kind) {
            Some(TestBlockKind::SetUpAll) => Phase::SetUpAll,
            Some(TestBlockKind::SetUp) => Phase::SetUp,
            Some(TestBlockKind::TearDown | TestBlockKind::TearDownAll) => Phase::TearDown,
            Some(TestBlockKind::Test) => Phase::Test,
            _ if self.test().is_some_and(|test| {
                test.contains(node)
                    && test
                        .as_call()
                        .is_some_and(|call| call.as_test_block().is_none())
            }) =>
            {
                Phase::Test
            }
            _ => Phase::Declaring,
        }
    }

    /// Both must be in `main`.
    pub fn runs_before(&self, first: Node<'_>, second: Node<'_>) -> bool {
        let moment = |node: Node<'_>| {
            let phase = self.phase_of(node);
            let depth = if phase == Phase::Declaring {
                0
            } else {
                node.enclosing_test_blocks().count()
            };
            (phase, depth, node.range().start)
        };
        moment(first) < moment(second)
    }

    /// The places in test code that the stack passes through, innermost first.
    pub fn stack(&self) -> Vec<Node<'a>> {
        let places = self
            .failure
            .exception
            .stack_locations()
            .filter(|at| self.code.is_test_code(&at.path));
        places
            .filter_map(|at| self.code.source(&at.path)?.node_at(at))
            .collect()
    }

    /// The statements at which the test and its helpers stopped, innermost first.
    pub fn stops(&self) -> Vec<Node<'a>> {
        self.stack()
            .into_iter()
            .filter_map(own_statement)
            .dedup()
            .collect()
    }

    /// The outermost place in `main` that the stack passes through.
    pub fn stop_in_main(&self) -> Option<Node<'a>> {
        let main = self.main()?;
        self.stack().into_iter().rfind(|node| main.contains(*node))
    }

    pub fn main(&self) -> Option<Node<'a>> {
        self.suite
            .root()?
            .declarations()
            .find(|found| found.name() == "main")?
            .function()?
            .block()
    }

    /// The statements of the test's own body.
    pub fn statements(&self) -> Vec<Node<'a>> {
        let callbacks = self
            .test()
            .and_then(Node::as_call)
            .into_iter()
            .flat_map(|test| test.arguments());
        let body = callbacks
            .filter(|argument| argument.label.is_none())
            .find_map(|argument| argument.value.as_function()?.block());
        body.into_iter().flat_map(Node::children).collect()
    }

    /// The variables and parameters that hold something at `place`, nearest first.
    /// One that is never set counts too: it is meant for the object, and another rule can fill it.
    pub fn at_hand(&self, place: Node<'a>) -> Vec<AtHand> {
        self.at_hand_in(place, self.phase_of(place))
    }

    /// The same for new code at `place` that will run in `phase`.
    pub fn at_hand_in(&self, place: Node<'a>, phase: Phase) -> Vec<AtHand> {
        let is_filled = |value: Node<'_>| match phase == self.phase_of(place) {
            true => self.runs_before(value, place),
            false => self.phase_of(value) <= phase,
        };
        let is_called_later = place.ancestors().any(|around| {
            around.as_function().is_some()
                && !around.is(Kind::Closure)
                && self.main().is_none_or(|main| !around.contains(main))
        });
        let assigned = |name: &str| {
            let values = self.nodes.iter().flat_map(|node| node.assignments_to(name));
            values
                .filter(|value| is_called_later || is_filled(*value))
                .last()
        };
        let at_hand = |binding: Binding<'a>| {
            let name = binding.name();
            let (is_nullable, is_parameter) = (
                binding
                    .type_()
                    .is_some_and(|written| written.as_type().is_nullable),
                matches!(binding, Binding::Parameter(..)),
            );
            let value = binding
                .variable()
                .and_then(|variable| variable.value().or_else(|| assigned(name)));
            let is_set = if is_parameter {
                !is_nullable
            } else {
                value.is_some()
                    || binding.variable().is_some_and(|variable| {
                        variable.owner().is_some() || is_never_set(variable)
                    })
            };
            let type_ = self
                .code
                .type_of_binding(binding)
                .or_else(|| self.code.type_of(value?))
                .filter(|_| is_set)?;
            let mark = if is_nullable { "!" } else { "" };
            Some(AtHand::new(format!("{name}{mark}"), type_))
        };
        let is_unused = |own: &AtHand| {
            !self
                .test()
                .is_some_and(|test| test.identifiers().any(|name| name.text() == own.expression))
        };
        let own = place
            .bindings()
            .unique_by(|binding| binding.name())
            .filter_map(at_hand)
            .sorted_by_key(is_unused)
            .collect_vec();
        let held = own
            .iter()
            .flat_map(|fixture| self.held_by(fixture))
            .collect_vec();
        [own, held].concat()
    }

    fn held_by(&self, fixture: &AtHand) -> Vec<AtHand> {
        let at_hand = |field: Declaration<'a>| {
            let type_ = self.code.type_of_binding(Binding::Declared(field))?;
            let is_set = field
                .type_()
                .is_none_or(|written| !written.as_type().is_nullable);
            is_set.then(|| AtHand::new(format!("{}.{}", fixture.expression, field.name()), type_))
        };
        self.fixture_fields(&fixture.type_)
            .into_iter()
            .filter_map(at_hand)
            .collect()
    }
}

/// A `late` variable that no code assigns.
pub fn is_never_set(variable: Declaration<'_>) -> bool {
    let is_assigned = || {
        variable
            .node()
            .parent()
            .is_some_and(|scope| scope.assignments_to(variable.name()).next().is_some())
    };
    variable.has_modifier("late") && variable.value().is_none() && !is_assigned()
}
