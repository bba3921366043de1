//! What a widget looks up, and how each state-management library provides it.
//!
//! Nothing here knows of failures or tests that exist. A [`Need`] is one thing that a widget expects from its
//! surroundings, and a [`Writer`] spells the code that supplies it for one file, keeping count of the imports.

mod app;
mod need;
pub mod provider;
pub mod widget;
mod wrapper;
mod writer;

pub use app::App;
pub use need::Need;
pub use wrapper::{PAGE_WIDTH, Wrapper, indented};
pub use writer::{Import, Writer};

pub const MATERIAL: &str = "package:flutter/material.dart";
pub const CUPERTINO: &str = "package:flutter/cupertino.dart";
pub const FLUTTER_TEST: &str = "package:flutter_test/flutter_test.dart";
pub const GET: &str = "package:get/get.dart";
