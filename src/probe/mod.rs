//! Calling Dart code with made-up inputs, to see what it does.
//!
//! A *probe* is a test that reports instead of asserting. [`Inputs`] gives it arguments, [`grid`] combines them, and
//! [`Safety`] says whether it may run. On an instrumented tree, a [`Recorder`] collects a [`Recording`] of each probe,
//! and [`matcher`] spells what that holds as Dart code.

pub mod encoder;
pub mod grid;
mod inputs;
mod invocation;
pub mod matcher;
pub mod recorder;
mod recording;
mod safety;

pub use inputs::{Hints, Input, Inputs, Merit, Topic};
pub use invocation::invocation;
pub use recorder::Recorder;
pub use recording::{Recording, Value};
pub use safety::{Risks, Safety};
