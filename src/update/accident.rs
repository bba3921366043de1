//! Telling a failure that nobody can have meant.

use super::Outdated;
use crate::diagnose::Cause;

/// What shows that `cause` is an accident, in a sentence.
pub fn accident(_outdated: Outdated<'_>, _cause: &Cause) -> Option<String> {
    None
}
