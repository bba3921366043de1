//! Turns a failing Flutter or Dart test suite green, and never by cheating.
//!
//! `ARCHITECTURE.md` has the map of these modules and the invariants that they keep.

pub mod analyzer;
pub mod cache;
pub mod cli;
pub mod diagnose;
pub mod event;
pub mod explore;
pub mod generate;
pub mod guard;
pub mod mask;
pub mod mend;
pub mod model;
pub mod patch;
pub mod path;
pub mod platform;
pub mod project;
pub mod repair;
pub mod report;
pub mod runner;
pub mod scan;
pub mod store;
pub mod syntax;
#[cfg(test)]
mod testing;
pub mod trial;
pub mod wiring;
