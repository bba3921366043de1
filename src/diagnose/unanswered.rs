//! A call of a mock that no stub answered. mocktail reports it only as a null of the wrong type.

use super::{Failure, Frame};
use crate::{project::Codebase, syntax::Call};

pub struct Unanswered {
    /// The mock's class.
    pub class: String,
    pub member: String,
}

impl Unanswered {
    pub fn of(code: &Codebase, failure: &Failure) -> Option<Self> {
        let (exception, suite) = (&failure.exception, code.source(&failure.test.suite)?);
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
        code.is_mock(code.type_named(suite, class)?).then(|| Self {
            class: class.to_owned(),
            member: member.to_owned(),
        })
    }

    /// Whether `call` is a stub of the member, whatever its arguments.
    pub fn is_stub(&self, call: Call<'_>) -> bool {
        match call.name() {
            "when" => call.argument_list().has_name(&self.member),
            name => name == "whenListen" && matches!(self.member.as_str(), "state" | "stream"),
        }
    }
}
