//! Keeping mocks and fakes up with what the code now asks of them.

use super::Outdated;
use crate::repair::Proposal;

pub fn keep_up(_outdated: Outdated<'_>) -> Vec<Proposal> {
    Vec::new()
}
