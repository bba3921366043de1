//! Rules for mocktail and Mockito.

pub mod sibling_stub;
pub mod unstubbed_future;

use super::script::{Script, mocks_held};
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
        let own = mocks_held(script)
            .into_iter()
            .filter(|held| held.class.name() == self.class);
        own.map(|held| (held.expression, held.filled_by)).collect()
    }
}
