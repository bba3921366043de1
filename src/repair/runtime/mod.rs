//! Rules for tests that compile and then fail.

use super::Rule;
use crate::diagnose::explain::Situation;

pub const RULES: &[Rule] = &[];

/// Says why the fault is in the app, if `lib/` shows that the app has it too.
/// A change to the test's set-up would then hide a real bug.
pub fn fault_in_app(_situation: Situation<'_>) -> Option<String> {
    None
}
