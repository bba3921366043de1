//! The edits that several rules make, written as a Dart developer would.

pub mod import;
