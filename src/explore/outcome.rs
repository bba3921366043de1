//! What became of each goal, as data for reports.

use std::fmt;

use serde::Serialize;

use super::{evidence::ScreenEvidence, saved::SavedGoal, step::GoalStep};
use crate::diagnose::TestId;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct GoalOutcome {
    pub test: TestId,
    /// Absent if the test never came to its goal.
    pub goal: Option<String>,
    pub ending: GoalEnding,
    /// Those that reach the goal, or else those that came closest.
    pub steps: Vec<GoalStep>,
    pub found_by: Option<Finder>,
    /// Present if a model judged the goal, and not a `verify`.
    pub evidence: Option<ScreenEvidence>,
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

/// Where looking for a goal's steps ended.
#[derive(Debug)]
pub struct SearchResult {
    pub ending: GoalEnding,
    /// Those that reach the goal, or else those that came closest.
    pub steps: Vec<GoalStep>,
    pub finder: Option<Finder>,
    /// Empty for a goal with `verify`.
    pub evidence: ScreenEvidence,
    pub notes: Vec<String>,
}

impl SearchResult {
    pub fn new(ending: GoalEnding, steps: Vec<GoalStep>) -> Self {
        Self {
            ending,
            steps,
            finder: None,
            evidence: ScreenEvidence::default(),
            notes: Vec::new(),
        }
    }

    #[must_use]
    pub fn noting(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }
}

impl GoalOutcome {
    pub fn blocked(test: &TestId, why: impl Into<String>) -> Self {
        let result = SearchResult::new(GoalEnding::Blocked, Vec::new());
        Self::new(test, None, result.noting(why))
    }

    pub(super) fn kept(test: &TestId, saved: SavedGoal) -> Self {
        let mut result = SearchResult::new(GoalEnding::Kept, saved.steps);
        result.evidence = saved.evidence;
        Self::new(test, Some(saved.goal), result)
    }

    pub(super) fn new(test: &TestId, goal: Option<String>, result: SearchResult) -> Self {
        Self {
            test: test.clone(),
            goal,
            ending: result.ending,
            steps: result.steps,
            found_by: result.finder,
            evidence: Some(result.evidence).filter(|evidence| !evidence.is_empty()),
            actions: 0,
            starts: 0,
            notes: result.notes,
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
