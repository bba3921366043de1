//! Finding the steps of goal tests.
//!
//! The support file, in `dart/`, reads the screen and takes steps. It decides nothing. `live` runs a test in scratch
//! and talks to it through `channel`, and so offers it as an `App`. Over that, `seek` gets one goal's steps from
//! `guide` (a model) or `search` (no model) and has `shorten` cut them down. `expedition` does so for whole tests, and
//! keeps the steps that a plain run replays.

mod app;
mod channel;
mod command;
mod evidence;
mod expedition;
mod guide;
mod live;
mod outcome;
mod rank;
mod saved;
mod search;
mod seek;
mod shorten;
mod step;
mod support;
#[cfg(test)]
mod tests;
mod words;

pub use command::{Exploration, explore, init};
pub use evidence::Evidence;
pub use expedition::{Expedition, Findings, Mode, solved};
pub use outcome::{Finder, GoalEnding, GoalOutcome};
pub use saved::SavedGoal;
pub use step::{Action, Step};

use seek::Trail;
