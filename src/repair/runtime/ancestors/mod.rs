//! Rules for a widget that is pumped without an ancestor that it has in the app.

pub mod contextless_navigation;
mod lack;
pub mod missing_app;
pub mod missing_inherited;
pub mod missing_localizations;
pub mod missing_material;
pub mod missing_provider;
pub mod missing_provider_scope;
pub mod missing_router;
pub mod missing_store;
pub mod mixed_material;
pub mod provider_below_navigator;
mod supply;
pub mod untyped_provider;

use self::lack::{fault_of, null_lookup};
use crate::{diagnose::explain::Situation, wiring::Need};

pub fn fault_in_app(situation: Situation<'_>) -> Option<String> {
    fault_of(situation, &need(situation)?)
}

/// The ancestor whose absence is the cause.
pub fn need(situation: Situation<'_>) -> Option<Need> {
    let by_message = [
        missing_app::need,
        missing_material::need,
        missing_provider::need,
        missing_provider_scope::need,
        missing_store::need,
        contextless_navigation::need,
    ];
    missing_localizations::need(situation)
        .or_else(|| by_message.iter().find_map(|need| need(situation.cause)))
        .or_else(|| null_lookup(situation))
}
