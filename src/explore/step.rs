//! One action on one target, as it is saved and as the support file takes it.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Action {
    Tap,
    LongPress,
    DoubleTap,
    EnterText,
    ClearText,
    #[serde(rename = "keyboardAction")]
    Keyboard,
    PressKey,
    Scroll,
    Drag,
    Back,
    Wait,
    Custom,
}

/// The target is named by as little as told it from the others, so that most changes to a screen leave it valid.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GoalStep {
    #[serde(rename = "do")]
    pub action: Action,
    /// Its text, tooltip or icon.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// The closest text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub near: Option<String>,
    /// Which of the targets that fit the rest, from 0.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub index: Option<usize>,
    /// The text to type, the direction, or the name of a key or custom action.
    #[serde(rename = "with", skip_serializing_if = "Option::is_none")]
    pub argument: Option<String>,
}

impl GoalStep {
    /// The texts that name its target.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let names = [&self.label, &self.key, &self.near];
        names.into_iter().flatten().map(String::as_str)
    }

    /// The step as it recurs from one start of the app to the next, in which keys may be generated anew.
    pub fn recurring(&self) -> Self {
        let has_other_name = self.label.is_some() || self.near.is_some();
        Self {
            key: self.key.clone().filter(|_| !has_other_name),
            ..self.clone()
        }
    }

    /// The number of the typed text, if that is all that is known of it.
    pub fn input(&self) -> Option<usize> {
        let rest = self.argument.as_ref()?.strip_prefix("<input ")?;
        rest.strip_suffix('>')?.parse().ok()
    }
}

/// Worded as the support file words it.
impl fmt::Display for GoalStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.action.serialize(&mut *f)?;
        let target = self.label.as_ref().or(self.key.as_ref());
        let parts = [
            target.map(|target| format!(" \"{target}\"")),
            self.near.as_ref().map(|near| format!(" near \"{near}\"")),
            self.index.map(|index| format!(" #{}", index + 1)),
            self.argument
                .as_ref()
                .map(|text| format!(" with \"{text}\"")),
        ];
        f.write_str(&String::from_iter(parts.into_iter().flatten()))
    }
}
