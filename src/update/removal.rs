//! Removing the tests of what the change deleted.

use super::Outdated;
use crate::repair::Proposal;

pub fn offer(_outdated: Outdated<'_>) -> Vec<Proposal> {
    Vec::new()
}
