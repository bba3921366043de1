//! Recording new values from a real run, and writing each where the old one lives.

use anyhow::Result;

use super::Outdated;
use crate::{diagnose::TestId, patch::Patch, repair::Proposal};

pub const NAME: &str = "record-values";

pub struct Session {
    /// The causes' suites must run with these before the session is finished.
    pub instruments: Patch,
}

#[derive(Default)]
pub struct Recorded {
    /// Alternatives, the best first.
    pub proposals: Vec<Proposal>,
    /// The tests whose new values must not be kept, each with a sentence that says what was seen.
    pub accidents: Vec<(TestId, String)>,
}

impl Session {
    /// `None` if there is nothing to record.
    pub fn prepare(_outdated: Outdated<'_>) -> Result<Option<Self>> {
        Ok(None)
    }

    pub fn finish(self, _outdated: Outdated<'_>) -> Recorded {
        Recorded::default()
    }
}
