//! What a command has to say while it works.

use std::rc::Rc;

use crate::{patch::Patch, path::RelPath, runner::Status, syntax::Language};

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

impl Event {
    /// The step of running `suites`. A manifest among them stands for the whole command, and is not counted.
    pub fn running(purpose: &str, suites: &[RelPath]) -> Self {
        match suites
            .iter()
            .filter(|suite| Language::of(suite).is_some())
            .count()
        {
            0 => Self::Step(purpose.to_owned()),
            count => Self::Step(format!("{purpose} ({})", counted(count, "suite"))),
        }
    }
}

pub type Events = Rc<dyn Fn(Event)>;

/// Such as "1 test" or "3 suites".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `text` with a full stop, unless it has an ending. What a tool or a test says often has none.
pub fn sentence(text: &str) -> String {
    let text = text.trim_end();
    format!(
        "{text}{}",
        if text.ends_with(['.', '?', '!', '…']) {
            ""
        } else {
            "."
        }
    )
}
