//! Rules for code that does not compile.

use super::Rule;

pub const RULES: &[Rule] = &[];
