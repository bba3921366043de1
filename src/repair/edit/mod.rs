//! The edits that several rules make, written as a Dart developer would.

mod draft;
pub mod import;
pub mod statement;
pub mod wrap;

pub use draft::{Draft, prerequisites};
