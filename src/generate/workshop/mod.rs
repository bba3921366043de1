//! One package's drafts on their way to finished tests. Whatever fails a stage is dropped, with the reason.

mod analyze;
mod observe;
mod vet;

use std::collections::{BTreeMap, HashMap};

use anyhow::{Result, anyhow};
use itertools::Itertools;

use super::{
    account::{Skip, SkipKind, Subject, TestFile},
    draft::{Series, Suite},
    files::{Files, tests_in},
    record::{self, Probe},
};
use crate::{
    diagnose::with_class,
    event::{Event, Reason},
    guard,
    lab::{Lab, Variant},
    patch::{Origin, Patch},
    path::RelPath,
    project::Package,
    runner::{SuiteResult, TestResult},
    scan::Confidence,
    syntax::Node,
    workspace::Workspace,
};

/// How often failing tests are dropped and the rest run again.
const MAX_ROUNDS: usize = 4;

/// A package's probes, as first written.
pub struct Drafts {
    pub package: Package,
    pub harness: RelPath,
    /// For a widget that fails in `pumpApp`, if that has fallen behind the app.
    pub advice: Option<String>,
    pub suites: Vec<Suite>,
    pub texts: BTreeMap<RelPath, String>,
}

pub struct Workshop<'w> {
    workspace: &'w Workspace,
    probe: Probe,
    files: Files<'w>,
    harness: RelPath,
    advice: Option<String>,
    suites: Vec<Suite>,
    /// For each suite whose probes have become tests, the series of each by its full name.
    names: HashMap<RelPath, HashMap<String, usize>>,
    /// The first reason for which each subject lost a test.
    losses: HashMap<usize, Skip>,
}

impl<'w> Workshop<'w> {
    pub fn open(workspace: &'w Workspace, drafts: Drafts) -> Result<Self> {
        let Drafts {
            package,
            harness,
            advice,
            suites,
            texts,
        } = drafts;
        Ok(Self {
            workspace,
            probe: Probe::new(&workspace.code, &package, &suites)?,
            files: Files {
                original: &workspace.code,
                texts,
            },
            harness,
            advice,
            suites,
            names: HashMap::new(),
            losses: HashMap::new(),
        })
    }

    /// The patch with the tests that pass. `subjects` learn how many each got, or why none.
    pub async fn finish(mut self, subjects: &mut [Subject]) -> Result<(Patch, Vec<TestFile>)> {
        self.vet();
        self.workspace.emit(Event::TypeCheckingDrafts);
        self.drop_what_does_not_compile().await?;
        for (index, seen) in self.observe().await? {
            let suite = &self.suites[index];
            self.names.insert(
                suite.path.clone(),
                record::write_tests(&mut self.files, suite, &seen),
            );
        }
        self.verify().await?;
        let files = self
            .suites
            .iter()
            .filter_map(|suite| self.account_for(suite, subjects))
            .collect_vec();
        for series in self.suites.iter().flat_map(|suite| &suite.series) {
            let subject = &mut subjects[series.subject];
            subject.skipped = (subject.tests == 0).then(|| self.skip(series));
        }
        Ok((self.files.patch(), files))
    }

    /// Why the subject of `series` got no test.
    fn skip(&self, series: &Series) -> Skip {
        match (self.losses.get(&series.subject), &self.advice) {
            (None, _) => SkipKind::NothingToAssert
                .because("no probe saw a steady result or effect to assert"),
            (
                Some(Skip {
                    kind: SkipKind::Fails,
                    reason,
                }),
                Some(advice),
            ) if series.calls("pumpApp") => {
                SkipKind::Fails.because(format!("{}. {advice}", reason.trim_end_matches('.')))
            }
            (Some(loss), _) => loss.clone(),
        }
    }

    async fn verify(&mut self) -> Result<()> {
        for round in 0.. {
            self.workspace.emit(Event::TidyingTests);
            self.polish().await?;
            let lab = &self.workspace.lab;
            let results = lab
                .results(
                    &*variant(lab, &self.files.patch())?,
                    &self.paths(),
                    Reason::RunNewTests,
                )
                .await?;
            let mut is_green = true;
            for index in self.standing() {
                let path = self.suites[index].path.clone();
                let Some(result) = results.get(&path).filter(|result| !result.is_green()) else {
                    continue;
                };
                is_green = false;
                if self.drop_failures(index, result) == 0 || round >= MAX_ROUNDS {
                    self.drop_suite(index, &reason(result));
                }
            }
            if is_green {
                break;
            }
        }
        Ok(())
    }

    /// The indexes of the suites that still have a file.
    fn standing(&self) -> Vec<usize> {
        self.suites
            .iter()
            .positions(|suite| self.files.texts.contains_key(&suite.path))
            .collect()
    }

    fn paths(&self) -> Vec<RelPath> {
        self.standing()
            .into_iter()
            .map(|index| self.suites[index].path.clone())
            .collect()
    }

    /// Removes the tests for which `why` gives a reason, and counts them. It is given each one's full name and lines.
    fn drop_tests(
        &mut self,
        index: usize,
        mut why: impl FnMut(&str, [usize; 2]) -> Option<Skip>,
    ) -> usize {
        let (suite, mut dropped, mut kept) = (&self.suites[index], 0, 0);
        let names = self.names.get(&suite.path);
        self.files.retain_tests(&suite.path, |test| {
            let (name, node) = (test.full_name().unwrap_or_default(), test.call.node());
            let Some(skip) = why(&name, [node.line(), node.last_line()]) else {
                kept += 1;
                return true;
            };
            let series = names.map_or_else(
                || suite.place_of(&name).map(|place| place.0),
                |names| names.get(&name).copied(),
            );
            if let Some(series) = series {
                self.losses
                    .entry(suite.series[series].subject)
                    .or_insert(skip);
            }
            dropped += 1;
            false
        });
        if kept == 0 {
            self.files.texts.remove(&suite.path);
        }
        dropped
    }

    fn drop_failures(&mut self, index: usize, result: &SuiteResult) -> usize {
        let workspace = self.workspace;
        self.drop_tests(index, |name, _| {
            // A probe runs inside one more group.
            let failure = result.failures().find(|test| {
                test.name == name || test.name.split_once(' ').is_some_and(|rest| rest.1 == name)
            })?;
            let skip = failed(failure);
            workspace.emit(Event::DraftDropped {
                name: format!("\"{name}\""),
                reason: skip.reason.clone(),
            });
            Some(skip)
        })
    }

    fn drop_suite(&mut self, index: usize, skip: &Skip) {
        self.workspace.emit(Event::DraftDropped {
            name: self.suites[index].path.to_string(),
            reason: skip.reason.clone(),
        });
        self.drop_tests(index, |_, _| Some(skip.clone()));
        for series in &self.suites[index].series {
            self.losses
                .entry(series.subject)
                .or_insert_with(|| skip.clone());
        }
    }

    fn account_for(&self, suite: &Suite, subjects: &mut [Subject]) -> Option<TestFile> {
        self.files.texts.get(&suite.path)?;
        let names = self.names.get(&suite.path)?;
        let (file, harness) = (
            self.files.source(&suite.path),
            self.files.source(&self.harness),
        );
        let series = tests_in(&file)
            .into_iter()
            .filter_map(|test| names.get(&test.full_name()?))
            .collect_vec();
        series
            .iter()
            .for_each(|index| subjects[suite.series[**index].subject].tests += 1);
        let shared = harness
            .root()
            .into_iter()
            .flat_map(Node::declarations)
            .collect_vec();
        let is_fake = |name: &str| {
            shared
                .iter()
                .any(|own| own.name() == name && self.workspace.code.is_double(*own))
        };
        let used = shared.iter().filter(|own| file.mentions(own.name()));
        let mut names = used.flat_map(|own| own.node().identifiers());
        let confidence = if !suite.repairs.is_empty() {
            Confidence::Low
        } else if names.any(|name| is_fake(name.text())) {
            Confidence::Medium
        } else {
            Confidence::High
        };
        Some(TestFile {
            path: suite.path.clone(),
            source: suite.source.clone(),
            tests: series.len(),
            confidence,
            repairs: suite.repairs.clone(),
        })
    }
}

/// The project with `patch`, if the guard grants `generate` the right to it.
pub fn variant(lab: &Lab, patch: &Patch) -> Result<Variant> {
    let cleared = lab.clear(lab.original().code(), patch, &Origin::Generate);
    let refusal = |findings: &[guard::Finding]| {
        anyhow!(
            "the guard refuses {}: {}",
            findings[0].path,
            findings[0].reason
        )
    };
    match cleared {
        Ok(cleared) if cleared.findings().is_empty() => lab
            .original()
            .with(&cleared)
            .ok_or_else(|| anyhow!("the generated tests overlap")),
        Ok(cleared) => Err(refusal(cleared.findings())),
        Err(findings) => Err(refusal(&findings)),
    }
}

fn failed(test: &TestResult) -> Skip {
    let error = test
        .log
        .errors
        .first()
        .map_or("it did not finish", String::as_str);
    let is_frame = |line: &&str| {
        line.starts_with('═') || line.starts_with("The following") || line.ends_with(':')
    };
    let said = error
        .lines()
        .skip_while(is_frame)
        .take(2)
        .flat_map(str::split_whitespace)
        .take(30)
        .join(" ");
    SkipKind::Fails.because(format!("its test fails: {}", with_class(error, &said)))
}

fn reason(result: &SuiteResult) -> Skip {
    let unfinished =
        || SkipKind::Fails.because("its suite did not finish; `--timeout` gives it more time");
    result
        .failures()
        .find(|test| !test.is_unfinished())
        .map_or_else(unfinished, failed)
}
