//! What became of each goal, as data for reports.

use std::fmt;

use serde::Serialize;

use super::{Evidence, SavedGoal, Step};
use crate::diagnose::TestId;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GoalOutcome {
    pub test: TestId,
    /// Absent if the test never came to its goal.
    pub goal: Option<String>,
    pub ending: GoalEnding,
    /// Those that reach the goal, or else those that came closest.
    pub steps: Vec<Step>,
    pub found_by: Option<Finder>,
    /// Present if a model judged the goal, and not a `verify`.
    pub evidence: Option<Evidence>,
    /// How many actions were really taken in the app, and how often it was started.
    pub actions: usize,
    pub starts: usize,
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum GoalEnding {
    /// Its saved steps still work.
    Kept,
    Found,
    BudgetSpent,
    NoActionLeft,
    GoingInCircles,
    /// Only a model could judge it, and none answered.
    NeedsModel,
    /// It was reached, but its test does not pass when the steps are replayed.
    NotReplayed,
    /// The test fails for another reason.
    Blocked,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Finder {
    Search,
    Model,
}

impl GoalOutcome {
    pub fn blocked(test: TestId, why: String) -> Self {
        Self {
            notes: vec![why],
            ..Self::new(test, None, GoalEnding::Blocked)
        }
    }

    pub fn kept(test: TestId, saved: SavedGoal) -> Self {
        let evidence = Some(saved.evidence).filter(|evidence| !evidence.is_empty());
        Self {
            steps: saved.steps,
            evidence,
            ..Self::new(test, Some(saved.goal), GoalEnding::Kept)
        }
    }

    fn new(test: TestId, goal: Option<String>, ending: GoalEnding) -> Self {
        let (steps, notes) = Default::default();
        Self {
            test,
            goal,
            ending,
            steps,
            found_by: None,
            evidence: None,
            actions: 0,
            starts: 0,
            notes,
        }
    }

    pub fn is_reached(&self) -> bool {
        matches!(self.ending, GoalEnding::Kept | GoalEnding::Found)
    }

    pub(super) fn to_saved(&self) -> SavedGoal {
        SavedGoal {
            test: self.test.name.clone(),
            goal: self.goal.clone().unwrap_or_default(),
            steps: self.steps.clone(),
            evidence: self.evidence.clone().unwrap_or_default(),
        }
    }
}

impl fmt::Display for GoalEnding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Kept => "kept",
            Self::Found => "found",
            Self::BudgetSpent => "budget spent",
            Self::NoActionLeft => "no action left",
            Self::GoingInCircles => "going in circles",
            Self::NeedsModel => "needs a model",
            Self::NotReplayed => "not replayed",
            Self::Blocked => "blocked",
        })
    }
}
