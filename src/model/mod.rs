//! Asking a language model for a patch. Nothing else talks to a provider.

use anyhow::Result;
use serde::{Deserialize, Serialize};

use crate::{
    diagnose::{Cause, CompileError, Failure},
    guard::Finding,
    patch::Patch,
    project::{Codebase, History, config::Settings},
};

/// A model that a provider serves.
pub struct Model;

pub enum Connection {
    Ready(Model),
    /// No model is to be used. The hint says how to get one.
    Absent {
        hint: Option<String>,
    },
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Usage {
    pub requests: u64,
    pub prompt_tokens: u64,
    pub answer_tokens: u64,
}

impl Model {
    /// Finds fault with the provider settings without any request, so that it is found before tests run.
    pub fn check_settings(_settings: &Settings) -> Result<()> {
        Ok(())
    }

    /// Called only once a cause needs a model.
    pub async fn connect(_settings: &Settings) -> Result<Connection> {
        Ok(Connection::Absent { hint: None })
    }

    /// Such as `ollama/qwen2.5-coder:7b`.
    pub fn name(&self) -> String {
        String::new()
    }

    pub fn usage(&self) -> Usage {
        Usage::default()
    }
}

/// What to ask about.
pub struct Question<'a> {
    pub code: &'a Codebase,
    pub history: &'a History,
    pub settings: &'a Settings,
    pub causes: &'a [Cause],
    /// What the rules found out, such as that the fault lies in the app.
    pub hints: &'a [String],
}

/// Groups the causes that one patch is likely to repair together. Each group is one conversation.
pub fn related(_code: &Codebase, causes: Vec<Cause>) -> Vec<Vec<Cause>> {
    causes.into_iter().map(|cause| vec![cause]).collect()
}

pub enum Reply {
    /// Against the code of the question, and different from every earlier one.
    Patch {
        patch: Patch,
        diagnosis: String,
    },
    TestIsWrong(String),
    CannotFix(String),
    /// With what was wrong with the last attempt.
    OutOfAttempts(String),
}

/// Why the last patch was discarded.
pub enum Feedback {
    Refused(Vec<Finding>),
    HidesAppFault(String),
    DoesNotCompile(Vec<CompileError>),
    StillFails(Vec<Failure>),
    /// Tests that pass without the patch.
    Breaks(Vec<Failure>),
    /// The names of tests that no longer run.
    LosesTests(Vec<String>),
}

pub struct Conversation;

impl Conversation {
    pub fn new(_model: &Model, _question: &Question<'_>) -> Self {
        Self
    }

    /// Asks until there is a usable answer. `on_prompt` sees exactly what is sent. An error is the provider's.
    pub async fn next(&mut self, _model: &Model, _on_prompt: &dyn Fn(&str)) -> Result<Reply> {
        Ok(Reply::OutOfAttempts(String::new()))
    }

    pub fn discard(&mut self, _feedback: &Feedback) {}
}
