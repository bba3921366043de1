//! What a widget looks up, and how each state-management library provides it.
//!
//! Nothing here needs a failure or an existing test. [`needs_of`] reads what a widget expects from its
//! surroundings, and [`App`] tells how the app supplies it. [`supply`] and [`register`] spell the code that
//! does so, with the values of a [`Maker`](crate::semantic::value::Maker).

mod app;
mod localizations;
mod locator;
mod lookup;
mod need;

pub mod provider;
mod registration;
mod supply;
#[cfg(test)]
mod tests;
pub mod widget;
mod wrapper;

pub use app::App;
pub use localizations::Delegates;
pub use locator::{Locator, is_get_it};
pub use lookup::{inherited_need, looked_up_by, lookups, needs_of};
pub use need::Need;
pub use registration::{register, reset_function};
pub use supply::{is_made_from, provided_value, supply};
pub use wrapper::{PAGE_WIDTH, Wrapper, indented};

pub use crate::semantic::{
    library::FLUTTER_TEST,
    value::{AtHand, Import, Writer},
};
