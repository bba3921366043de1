//! The SDK's tools, put to work for the rules: the analysis server and the formatter.

mod checked;
mod format;

use std::cell::Cell;

use anyhow::Result;
use camino::Utf8PathBuf;
use tokio::sync::Mutex;

pub use self::format::Formatter;
use crate::{
    analyzer::Analyzer,
    diagnose::{CompileError, explain::Situation},
    patch::Patch,
    project::{Codebase, History, Project, Sdk},
    repair::{Candidate, compile},
    syntax::Language,
};

pub struct Toolbox {
    dart: Utf8PathBuf,
    root: Utf8PathBuf,
    server: Mutex<Server>,
    formatter: Formatter,
    has_formatter: Cell<bool>,
    notify: Box<dyn Fn(String)>,
}

enum Server {
    NotStarted,
    Running(Box<Analyzer>),
    Lost,
}

impl Toolbox {
    /// Starts nothing yet. `notify` tells the user what a missing tool costs.
    pub fn new(project: &Project, sdk: &Sdk, notify: Box<dyn Fn(String)>) -> Self {
        Self {
            dart: sdk.dart.clone(),
            root: project.root.clone(),
            server: Mutex::new(Server::NotStarted),
            formatter: Formatter::new(sdk.dart.clone(), project.root.clone()),
            has_formatter: Cell::new(true),
            notify,
        }
    }

    /// The patch that the analysis server's quick fixes add up to.
    pub async fn quick_fixes(&self, situation: Situation<'_>) -> Option<Candidate> {
        if !compile::quick_fix::may_exist_for(situation.cause) {
            return None;
        }
        self.start_server().await;
        self.ask(async |analyzer| checked::quick_fixes(analyzer, situation).await)
            .await
    }

    /// Finishes anyone's patch against `code`, or gives the compile errors that it brings in.
    pub async fn finish(
        &self,
        code: &Codebase,
        history: &History,
        patch: Patch,
    ) -> Result<Patch, Vec<CompileError>> {
        if !patch.paths().any(Language::is_dart) {
            return Ok(patch);
        }
        let imports = compile::imports_lacking_in(&patch, code, history);
        let patch = self.formatted(patch.then(&imports)).await;
        let errors = self
            .ask(async |analyzer| checked::errors_of(analyzer, code, &patch).await)
            .await;
        if errors.is_empty() {
            Ok(patch)
        } else {
            Err(errors)
        }
    }

    pub async fn formatted(&self, patch: Patch) -> Patch {
        if !self.has_formatter.get() {
            return patch;
        }
        self.formatter.tidy(&patch).await.unwrap_or_else(|problem| {
            if self.has_formatter.replace(false) {
                (self.notify)(format!(
                    "`dart format` failed ({problem:#}), so repairs are not formatted."
                ));
            }
            patch
        })
    }

    async fn start_server(&self) {
        let mut server = self.server.lock().await;
        if matches!(*server, Server::NotStarted) {
            let started = Analyzer::start(&self.dart, &self.root).await;
            *server = started.map_or_else(
                |problem| self.lost(&problem),
                |analyzer| Server::Running(analyzer.into()),
            );
        }
    }

    /// The answer of the server, or an empty one if it is not running.
    async fn ask<T: Default>(&self, question: impl AsyncFnOnce(&mut Analyzer) -> Result<T>) -> T {
        let mut server = self.server.lock().await;
        let Server::Running(analyzer) = &mut *server else {
            return T::default();
        };
        question(analyzer).await.unwrap_or_else(|problem| {
            *server = self.lost(&problem);
            T::default()
        })
    }

    fn lost(&self, problem: &anyhow::Error) -> Server {
        (self.notify)(format!(
            "The Dart analysis server is not available ({problem:#}). The rules still work, but the SDK's quick fixes \
             and packages' migrations are not tried, and patches are not type-checked before their tests run."
        ));
        Server::Lost
    }
}
