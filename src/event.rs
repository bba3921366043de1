//! What a command has to say while it works.

use std::rc::Rc;

use crate::{patch::Patch, runner::Status};

#[derive(Clone, Debug)]
pub enum Event {
    /// What is happening now.
    Step(String),
    TestEnded(Status),
    /// Something that the user must know even with `--quiet`, such as a setting that was ignored.
    Warning(String),
    Notice(String),
    /// Why a patch was discarded, and the like.
    Detail(String),
    /// Exactly what is sent to the model.
    Prompt(String),
    /// A repair that passes its own suites, while others have yet to run.
    Provisional {
        summary: String,
        patch: Patch,
    },
}

pub type Events = Rc<dyn Fn(Event)>;

/// Such as "1 test" or "3 suites".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
