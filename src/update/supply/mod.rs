//! Values for parameters that are new.

use super::Outdated;
use crate::{
    patch::Edit,
    syntax::{Call, Declaration, Parameter},
};

pub struct Supplied {
    /// The value, without a label.
    pub code: String,
    /// What it needs in the call's file. Several calls may ask for the same edit.
    pub edits: Vec<Edit>,
}

/// A value for `parameter` of `callee`, as they are now, in a `call` of test code.
pub fn argument<'a>(
    _outdated: Outdated<'a>,
    _call: Call<'a>,
    _callee: Declaration<'a>,
    _parameter: &Parameter<'a>,
) -> Option<Supplied> {
    None
}
