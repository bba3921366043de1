//! A package's generated files, and the ways in which a test is dropped from them.

use std::collections::HashMap;

use anyhow::{Context, Result, bail};
use itertools::Itertools;

use crate::{
    diagnose::with_class,
    event::Event,
    generate::{
        account::{Skip, SkipKind},
        draft::Suite,
        files::{Files, blocks_in},
    },
    lab::{Lab, Variant},
    patch::{Origin, Patch},
    path::RelPath,
    probe::Recorder,
    runner::{SuiteResult, TestResult},
    syntax::{Node, TestBlockKind},
    workspace::Workspace,
};

/// How often failing tests are dropped and the rest run again.
pub const MAX_ROUNDS: usize = 4;

/// A suite is known by its index.
pub struct Drafts<'w> {
    pub workspace: &'w Workspace,
    pub recorder: Recorder,
    pub files: Files<'w>,
    pub harness: RelPath,
    /// For a widget that fails in `pumpApp`, if that has fallen behind the app.
    pub advice: Option<String>,
    pub suites: Vec<Suite>,
    /// The first reason for which each subject lost a test.
    pub losses: HashMap<usize, Skip>,
}

impl<'w> Drafts<'w> {
    /// The suites that still have a file.
    pub fn standing(&self) -> Vec<usize> {
        let has_file = |suite: &Suite| self.files.texts.contains_key(&suite.path);
        self.suites.iter().positions(has_file).collect()
    }

    pub fn paths(&self, suites: &[usize]) -> Vec<RelPath> {
        let paths = suites.iter().map(|index| &self.suites[*index].path);
        paths.cloned().collect()
    }

    /// The files with their probes connected to the recorder, whose library they then need.
    pub fn connected(&self) -> Files<'w> {
        let mut files = self.files.clone();
        for (index, Suite { path, .. }) in self.suites.iter().enumerate() {
            let file = files.source(path);
            let groups = blocks_in(&file, TestBlockKind::Group);
            let connect = || {
                let start = groups.first()?.call.node().range().start;
                let end = file.text()[..files.region(path).end].trim_end().len();
                self.recorder.connect(index, &file, start..end)
            };
            files.edit(path, connect().into_iter().flatten());
        }
        files
    }

    /// Removes the tests for which `why` gives a reason, and counts them. It is given each one's full name and node.
    pub fn drop_tests(
        &mut self,
        index: usize,
        why: impl Fn(&Suite, &str, Node<'_>) -> Option<Skip>,
    ) -> usize {
        let (suite, mut dropped) = (&self.suites[index], 0);
        let kept = self.files.retain_tests(&suite.path, |test| {
            let name = test.full_name().unwrap_or_default();
            let Some(skip) = why(suite, &name, test.call.node()) else {
                return true;
            };
            tracing::debug!("generate drops \"{name}\": {}", skip.reason);
            if let Some(series) = suite.series_of(&name) {
                self.losses.entry(series.subject).or_insert(skip);
            }
            dropped += 1;
            false
        });
        if kept == 0 {
            self.files.texts.remove(&suite.path);
        }
        dropped
    }

    pub fn drop_failures(&mut self, index: usize, result: &SuiteResult) -> usize {
        let workspace = self.workspace;
        self.drop_tests(index, |_, name, _| {
            // A probe runs inside one more group.
            let failure = result.failures().find(|test| {
                test.name == name || test.name.split_once(' ').is_some_and(|rest| rest.1 == name)
            })?;
            let skip = failed(failure);
            let (name, reason) = (format!("\"{name}\""), skip.reason.clone());
            workspace.emit(Event::DraftDropped { name, reason });
            Some(skip)
        })
    }

    pub fn drop_suite(&mut self, index: usize, skip: &Skip) {
        let suite = &self.suites[index];
        let (name, reason) = (suite.path.to_string(), skip.reason.clone());
        self.workspace.emit(Event::DraftDropped { name, reason });
        self.files.texts.remove(&suite.path);
        for series in &suite.series {
            self.losses.entry(series.subject).or_insert(skip.clone());
        }
    }

    pub fn drop_failed_suite(&mut self, index: usize, result: &SuiteResult) {
        let skip = match result.failures().find(|test| !test.is_unfinished()) {
            Some(failure) => failed(failure),
            None => {
                SkipKind::Fails.because("its suite did not finish; `--timeout` gives it more time")
            }
        };
        self.drop_suite(index, &skip);
    }
}

/// The project with `patch`, if the guard grants `generate` the right to it.
pub fn variant(lab: &Lab, patch: &Patch) -> Result<Variant> {
    let original = lab.original();
    let findings = match lab.clear(original.code(), patch, &Origin::Generate) {
        Ok(cleared) if cleared.findings().is_empty() => {
            return original
                .with(&cleared)
                .context("the generated tests overlap");
        }
        Ok(cleared) => cleared.findings().to_vec(),
        Err(findings) => findings,
    };
    let first = &findings[0];
    bail!("the guard refuses {}: {}", first.path, first.reason)
}

fn failed(test: &TestResult) -> Skip {
    let first = test.log.errors.first();
    let error = first.map_or("it did not finish", String::as_str);
    let is_frame = |line: &&str| {
        line.starts_with('═') || line.starts_with("The following") || line.ends_with(':')
    };
    let lines = error.lines().skip_while(is_frame).take(2);
    let said = lines.flat_map(str::split_whitespace).take(30).join(" ");
    SkipKind::Fails.because(format!("its test fails: {}", with_class(error, &said)))
}
