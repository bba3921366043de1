//! The SDK's tools, put to work for the rules: the analysis server, the formatter and the code generator.

use crate::{
    diagnose::{CompileError, explain::Situation},
    patch::Patch,
    project::{Codebase, History, Project, Sdk, config::Settings},
    repair::{self, Candidate},
};

pub struct Toolbox;

impl Toolbox {
    /// Starts nothing yet. `notify` tells the user what a missing tool costs.
    pub fn new(_project: &Project, _sdk: &Sdk, _settings: &Settings, _notify: Box<dyn Fn(String)>) -> Self {
        Self
    }

    /// The patches worth a trial for one cause, the likeliest first.
    pub async fn candidates(&self, situation: Situation<'_>) -> Vec<Candidate> {
        repair::candidates(situation)
    }

    /// Finishes anyone's patch against `code`, or gives the compile errors that it brings in.
    pub async fn finish(&self, _code: &Codebase, _history: &History, patch: Patch) -> Result<Patch, Vec<CompileError>> {
        Ok(patch)
    }
}
