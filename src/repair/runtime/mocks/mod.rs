//! Rules for mocktail and Mockito.

pub mod sibling_stub;
pub mod unstubbed_future;

use super::script::Script;
use crate::{
    diagnose::{Frame, explain::captured},
    syntax::Node,
};

/// A call of a mock that no stub answered.
struct Unanswered {
    /// The mock's class.
    class: String,
    member: String,
}

impl Unanswered {
    fn in_failure(script: &Script<'_>) -> Option<Self> {
        let exception = &script.failure.exception;
        let message = exception.flat_message();
        let is_in_mock = |frame: &&Frame| {
            frame
                .location
                .as_ref()
                .is_some_and(|at| script.code.is_test_code(&at.path))
        };
        let frame = match captured!(
            r"^(?:type 'Null' is not a (subtype)|(MissingStubError))",
            &message
        )?
        .as_str()
        {
            "subtype" => exception.frames.first().filter(is_in_mock),
            _ => exception.frames.iter().find(is_in_mock),
        };
        let (class, member) = frame?.member.split_once('.')?;
        let is_mock = script
            .code
            .is_mock(script.code.type_named(script.suite, class)?);
        is_mock.then(|| Self {
            class: class.to_owned(),
            member: member.to_owned(),
        })
    }

    /// Whether `node` has a stub of the member, whatever its arguments.
    fn is_stubbed_in(&self, node: Node<'_>) -> bool {
        node.calls().any(|call| match call.name() {
            "when" => call
                .argument_list()
                .identifiers()
                .any(|name| name.text() == self.member),
            name => name == "whenListen" && matches!(self.member.as_str(), "state" | "stream"),
        })
    }

    /// Whether the failing test or its set-up has one.
    fn is_stubbed_by(&self, script: &Script<'_>) -> bool {
        script.steps().iter().any(|step| {
            matches!(step.call.name(), "when" | "whenListen")
                && self.is_stubbed_in(step.call.node())
        })
    }

    /// The variables and fixtures' fields that hold such a mock, each with the expression that fills the variable.
    fn holders<'a>(&self, script: &Script<'a>) -> Vec<(String, Node<'a>)> {
        let variables = script
            .nodes
            .iter()
            .flat_map(|node| node.descendants())
            .flat_map(Node::declared);
        let top_level = script.suite.root().into_iter().flat_map(Node::declarations);
        let filled = variables.chain(top_level).filter_map(|variable| {
            let assigned = script
                .phases()
                .into_iter()
                .flat_map(|phase| phase.assignments_to(variable.name()))
                .last();
            Some((variable.name(), assigned.or(variable.value())?))
        });
        let is_mock = |value: Node<'_>| {
            script
                .code
                .type_of(value)
                .is_some_and(|type_| type_.name() == self.class)
        };
        let mut holders = Vec::new();
        for (name, value) in filled {
            holders.extend(is_mock(value).then(|| (name.to_owned(), value)));
            let fields = script
                .code
                .type_of(value)
                .map(|type_| script.fixture_fields(&type_))
                .unwrap_or_default();
            let held = fields
                .into_iter()
                .filter(|field| field.value().is_some_and(is_mock));
            holders.extend(held.map(|field| (format!("{name}.{}", field.name()), value)));
        }
        holders
    }
}
