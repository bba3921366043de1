//! Rules for mocktail and Mockito.

pub mod sibling_stub;
pub mod unstubbed_future;

use super::script::{Script, fixture_fields};
use crate::{
    diagnose::Frame,
    syntax::{Call, Node},
};

/// A call of a mock that no stub answered.
struct Unanswered {
    /// The mock's class.
    class: String,
    member: String,
}

impl Unanswered {
    fn in_failure(script: &Script<'_>) -> Option<Self> {
        let (code, exception) = (script.code, &script.failure.exception);
        let message = exception.flat_message();
        let is_in_mock =
            |frame: &&Frame| frame.location.iter().any(|at| code.is_test_code(&at.path));
        let frame = if message.starts_with("type 'Null' is not a subtype") {
            exception.frames.first().filter(is_in_mock)?
        } else if message.starts_with("MissingStubError") {
            exception.frames.iter().find(is_in_mock)?
        } else {
            return None;
        };
        let (class, member) = frame.member.split_once('.')?;
        code.is_mock(code.type_named(script.suite, class)?)
            .then(|| Self {
                class: class.to_owned(),
                member: member.to_owned(),
            })
    }

    /// Whether `call` is a stub of the member, whatever its arguments.
    fn is_stub(&self, call: Call<'_>) -> bool {
        match call.name() {
            "when" => call.argument_list().has_name(&self.member),
            name => name == "whenListen" && matches!(self.member.as_str(), "state" | "stream"),
        }
    }

    /// Whether the failing test or its set-up has one.
    fn is_stubbed_by(&self, script: &Script<'_>) -> bool {
        script.steps().iter().any(|step| self.is_stub(step.call))
    }

    /// The variables and fixtures' fields that hold such a mock, each with the expression that fills the variable.
    fn holders<'a>(&self, script: &Script<'a>) -> Vec<(String, Node<'a>)> {
        let nodes = script.nodes.iter().flat_map(|node| node.descendants());
        let variables = nodes
            .flat_map(Node::declared)
            .chain(script.suite.top_level());
        let filled =
            variables.filter_map(|variable| Some((variable.name(), script.value_of(variable)?)));
        let type_of = |value| script.code.type_of(value);
        let is_mock = |value| type_of(value).is_some_and(|type_| type_.name() == self.class);
        let mut holders = Vec::new();
        for (name, value) in filled {
            holders.extend(is_mock(value).then(|| (name.to_owned(), value)));
            let fields = type_of(value)
                .into_iter()
                .flat_map(|type_| fixture_fields(script, &type_));
            let held = fields.filter(|field| field.value().is_some_and(is_mock));
            holders.extend(held.map(|field| (format!("{name}.{}", field.name()), value)));
        }
        holders
    }
}
