//! Exit codes. Scripts depend on them.

use crate::{
    diagnose::explain::COMPILE_ERROR,
    outcome::{Outcome, State},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    /// Green, repaired, accepted or done.
    Done = 0,
    /// Tests still fail, a patch is not accepted, or a rollback conflicts.
    Failing = 1,
    /// Bad usage, configuration or environment.
    Unusable = 2,
    /// A proven repair makes the suite green but was not applied.
    NotApplied = 3,
    Interrupted = 130,
}

impl From<State> for Exit {
    fn from(state: State) -> Self {
        match state {
            State::Green | State::Repaired => Self::Done,
            State::Repairable => Self::NotApplied,
            State::Failing => Self::Failing,
        }
    }
}

impl From<&Outcome> for Exit {
    fn from(outcome: &Outcome) -> Self {
        // The runner is compiled from the project's own code if package:test depends on the project.
        let is_own_fault = outcome
            .causes
            .iter()
            .any(|cause| cause.kind == COMPILE_ERROR);
        if outcome.suites.runner_did_not_start && !is_own_fault {
            Self::Unusable
        } else {
            outcome.status.into()
        }
    }
}
