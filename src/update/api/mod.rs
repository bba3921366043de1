//! Making test code follow a change of the API.

use super::Outdated;
use crate::repair::Proposal;

pub fn follow(_outdated: Outdated<'_>) -> Vec<Proposal> {
    Vec::new()
}
