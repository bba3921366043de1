//! Rules for tests that compile and then fail.

mod ancestor;
mod missing_app;
mod missing_material;
mod missing_provider_scope;
#[allow(dead_code)]
mod script;
#[cfg(test)]
mod testing;

use super::Rule;
use crate::diagnose::explain::Situation;

pub const RULES: &[Rule] = &[missing_app::RULE, missing_material::RULE, missing_provider_scope::RULE];

/// Says why the fault is in the app, if `lib/` shows that the app has it too.
/// A change to the test's set-up would then hide a real bug.
pub fn fault_in_app(situation: Situation<'_>) -> Option<String> {
    let needs = [missing_app::need, missing_material::need, missing_provider_scope::need];
    ancestor::fault_in_app(situation, &needs.iter().find_map(|need| need(situation.cause))?)
}
