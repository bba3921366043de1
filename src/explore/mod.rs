//! Finding the steps of goal tests.
//!
//! The support file, in `dart/`, reads the screen and takes steps. It decides nothing. `live` runs a test in scratch
//! and talks to it through `channel`, and so offers it as an `App`. Over that, `seek` gets one goal's steps from
//! `guide` (a model) or `search` (no model) and has `shorten` cut them down. `explorer` does so for whole tests, and
//! keeps the steps that a plain run replays.

mod app;
mod channel;
mod command;
mod evidence;
mod explorer;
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
mod weights;
mod words;

pub use command::{Exploration, explore, init};

pub use explorer::{Explorer, GoalOutcomes, Mode, solved};
pub use outcome::{Finder, GoalEnding, GoalOutcome};
