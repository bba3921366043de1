//! What is particular to Dart and Flutter.

pub mod containment;
pub mod dependencies;
pub mod design;
pub mod exports;
pub mod goals;
pub mod library;
pub mod marks;
pub mod members;
pub mod mocking;
pub mod role;
pub mod sdk;
pub mod shorthand;
mod types;
pub mod uri;
pub mod value;

/// The checks of package:test, package:checks, mocktail and mockito.
pub(super) const ASSERTIONS: super::Names = super::Names(
    "expect* fail check checkThat verify verifyNever verifyInOrder verifyZeroInteractions verifyNoMoreInteractions",
);
