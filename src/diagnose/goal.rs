//! The failure that `reachGoal` throws.

use std::{fmt, sync::LazyLock};

use regex::Regex;

use super::Failure;

#[derive(Debug, PartialEq, Eq)]
pub struct MissedGoal {
    pub goal: String,
    /// Such as `no action left`.
    pub ending: String,
    /// Which step could not be taken, or what `verify` said.
    pub detail: String,
}

impl MissedGoal {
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

impl Failure {
    pub fn missed_goal(&self) -> Option<MissedGoal> {
        static START: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"^The goal "(.*?)" was not reached: ([a-z ]+)\."#).unwrap()
        });
        let message = self.exception.flat_message();
        let parts = START.captures(&message)?;
        let mut details = self
            .exception
            .message
            .split("\n\n")
            .skip(1)
            .filter(|it| !it.starts_with("Steps taken:"));
        let detail = details
            .next()
            .unwrap_or_default()
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        Some(MissedGoal {
            goal: parts[1].to_owned(),
            ending: parts[2].to_owned(),
            detail,
        })
    }
}
