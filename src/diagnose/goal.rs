//! The failure that `reachGoal` throws.

use std::{fmt, sync::LazyLock};

use itertools::Itertools;
use regex::Regex;

use super::Exception;

#[derive(Debug, PartialEq, Eq)]
pub struct MissedGoal {
    pub goal: String,
    /// Such as `no action left`.
    pub ending: String,
    /// Which step could not be taken, or what `verify` said.
    pub detail: String,
}

impl MissedGoal {
    pub(super) fn reported_by(exception: &Exception) -> Option<Self> {
        static START: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"^The goal "(.*?)" was not reached: ([a-z ]+)\."#).unwrap()
        });
        let message = exception.flat_message();
        let parts = START.captures(&message)?;
        let mut paragraphs = exception.message.split("\n\n").skip(1);
        let detail = paragraphs.find(|paragraph| !paragraph.starts_with("Steps taken:"));
        Some(Self {
            goal: parts[1].to_owned(),
            ending: parts[2].to_owned(),
            detail: detail.unwrap_or_default().split_whitespace().join(" "),
        })
    }

    pub fn has_steps(&self) -> bool {
        self.ending != "no steps saved"
    }
}

impl fmt::Display for MissedGoal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (goal, detail) = (&self.goal, self.detail.trim_end_matches('.'));
        if self.has_steps() {
            write!(
                f,
                "The saved steps no longer reach the goal \"{goal}\". {detail}."
            )
        } else {
            write!(f, "No steps are saved for the goal \"{goal}\".")
        }
    }
}
