//! What a widget looks up, and how each state-management library provides it.
//!
//! Nothing here needs a failure or an existing test. [`needs_of`] reads what a widget expects from its
//! surroundings, and [`App`] tells how the app supplies it. A [`Writer`] spells the code that does so in one file
//! ([`Writer::supply`], [`Writer::register`], [`Writer::instance`]), and keeps count of the imports.

mod app;
mod constructor;
mod instance;
mod localizations;
mod locator;
mod lookup;
mod need;
mod outside;
mod placeholder;
pub mod provider;
mod store;
mod supply;
mod unused;
pub mod widget;
mod wrapper;
mod writer;

pub use app::App;
pub use instance::AtHand;
pub use localizations::Delegates;
pub use locator::{Locator, is_get_it};
pub use lookup::{inherited_need, looked_up_by, lookups, needs_of};
pub use need::Need;
pub use outside::reaches_outside;
pub use placeholder::is_plain;
pub use supply::BLOCS;
pub use wrapper::{PAGE_WIDTH, Wrapper, indented};
pub use writer::{Import, Writer};

pub const MOCKTAIL: &str = "package:mocktail/mocktail.dart";
pub const MATERIAL: &str = "package:flutter/material.dart";
pub const CUPERTINO: &str = "package:flutter/cupertino.dart";
pub const FLUTTER_TEST: &str = "package:flutter_test/flutter_test.dart";
pub const GET: &str = "package:get/get.dart";
