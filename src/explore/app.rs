//! A running app, as the support file describes it.

use std::hash::{DefaultHasher, Hash, Hasher};

use anyhow::Result;
use serde::Deserialize;

use super::step::GoalStep;
use crate::mask;

/// An app that can be walked forwards. The only way back is to start again.
pub(super) trait App {
    /// The screen on which the goal begins.
    async fn restart(&mut self) -> Result<Screen>;

    async fn take(&mut self, step: &GoalStep) -> Result<Response>;

    /// Whether each restart needs a new process.
    fn restarts_slowly(&self) -> bool;

    /// Keeps the app alive during a long wait.
    async fn idle<T>(&mut self, wait: impl Future<Output = T>) -> T;

    /// Starts again and takes `steps`, until one fails or `is_enough` holds. Returns the screen and the steps taken.
    async fn walk(
        &mut self,
        steps: &[GoalStep],
        is_enough: impl Fn(&Screen) -> bool,
    ) -> Result<Option<(Screen, usize)>> {
        let mut screen = self.restart().await?;
        for (taken, step) in steps.iter().enumerate() {
            if is_enough(&screen) {
                return Ok(Some((screen, taken)));
            }
            let Response::Screen(next) = self.take(step).await? else {
                return Ok(None);
            };
            screen = next;
        }
        Ok(Some((screen, steps.len())))
    }

    /// The screen that all of `steps` lead to from the start, unless one fails.
    async fn replay(&mut self, steps: &[GoalStep]) -> Result<Option<Screen>> {
        Ok(self.walk(steps, |_| false).await?.map(|(end, _)| end))
    }
}

/// The arguments of one call of `reachGoal`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Goal {
    pub text: String,
    pub instruction: Option<String>,
    /// The most steps that may lead to it.
    pub attempts: usize,
    pub has_verify: bool,
    /// Of the texts that may be typed. The texts themselves stay in the test.
    pub inputs: Vec<InputKind>,
}

impl Goal {
    /// The kind of text that `step` types, if that is one of the inputs.
    pub fn typed_by(&self, step: &GoalStep) -> Option<InputKind> {
        self.inputs.get(step.input()?.checked_sub(1)?).copied()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum InputKind {
    Email,
    Number,
    Text,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Response {
    Screen(Screen),
    /// The screen has no such target. Nothing was done.
    Missing,
    /// The app threw, which would fail the test. It must be restarted.
    Crash(String),
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Screen {
    /// Visible texts, and the states of controls.
    pub lines: Vec<String>,
    /// What the test allows here.
    pub moves: Vec<Move>,
    /// A hash of what else sets it apart, such as the page behind a dialog.
    pub unseen: u64,
    /// Why `verify` fails, unless it passes.
    pub objection: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Move {
    pub step: GoalStep,
    /// Its place among the moves with the same action and argument.
    pub position: usize,
    /// The texts in and beside its target.
    pub context: Vec<String>,
    /// A field's text or a switch's position.
    pub state: Option<String>,
    pub is_obscured: bool,
}

impl Screen {
    /// Equal for screens that cannot be told apart.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        (&self.lines, self.unseen, self.objection.is_none()).hash(&mut hasher);
        self.steps().for_each(|step| step.hash(&mut hasher));
        hasher.finish()
    }

    /// Those of its moves, as they recur.
    pub fn steps(&self) -> impl Iterator<Item = GoalStep> {
        self.moves.iter().map(|offered| offered.step.recurring())
    }

    /// Names by position each target whose name holds a secret, which must reach neither a file nor a model.
    pub fn without_secret_names(mut self) -> Self {
        for Move { step, position, .. } in &mut self.moves {
            if step.names().any(holds_secret) {
                (step.label, step.key, step.near) = (None, None, None);
                step.index = Some(*position);
            }
        }
        self
    }
}

pub fn holds_secret(text: &str) -> bool {
    !mask::secrets(text).is_empty()
}
