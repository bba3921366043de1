//! Rules for what outlives its widget. These are faults of the app, and are repaired in `lib/`.

pub mod leaked_ticker;
pub mod leaked_timer;
mod release;
pub mod use_after_dispose;

use crate::{
    diagnose::{Frame, explain::Situation},
    project::Codebase,
    syntax::Node,
};

pub const PENDING_TIMER: &str = "A Timer is still pending";

pub fn fault_in_app(situation: Situation<'_>) -> Option<String> {
    leaked_timer::fault(situation)
        .or_else(|| leaked_ticker::fault(situation))
        .or_else(|| use_after_dispose::fault(situation))
}

/// The places outside test code that `frames` pass through, innermost first.
fn in_app<'a>(code: &'a Codebase, frames: &[Frame]) -> Vec<Node<'a>> {
    let places = frames.iter().filter_map(|frame| frame.location.as_ref());
    let in_app = places.filter(|at| !code.is_test_code(&at.path));
    in_app.filter_map(|at| code.node_at(at)).collect()
}
