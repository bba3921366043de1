//! What is particular to Dart and Flutter.

pub mod containment;
pub mod effects;
pub mod exports;
pub mod fetched;
pub mod goals;
pub mod marks;
pub mod members;
pub mod role;
pub mod sdk;
pub mod uri;

/// The checks of package:test, package:checks, mocktail and mockito.
pub(super) const ASSERTIONS: super::Names = super::Names(
    "expect* fail check checkThat verify verifyNever verifyInOrder verifyZeroInteractions verifyNoMoreInteractions",
);
