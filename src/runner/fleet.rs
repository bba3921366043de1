//! The runners and suites of all the project's packages.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use camino::Utf8Path;
use itertools::Itertools;

use super::{Job, Results, Runner, suites::suites_of};
use crate::{
    path::RelPath,
    project::{Codebase, Package, Project, Resolution, Sdk, config::Settings},
};

pub struct Fleet {
    /// Every suite that can run, in order.
    pub suites: Vec<RelPath>,
    /// The suites that cannot, each with the reason.
    pub unrunnable: BTreeMap<RelPath, Unrunnable>,
    pub resolutions: Vec<Resolution>,
    /// Whether the user's arguments make the runner leave out some tests of a suite.
    pub filters_tests: bool,
    runners: Vec<Runner>,
    runner_of: BTreeMap<RelPath, usize>,
}

#[derive(Clone, Debug, thiserror::Error)]
pub enum Unrunnable {
    #[error("`exclude` or `testPatterns` leaves it out")]
    Excluded,
    /// In a package that the user did not ask for, and that lacks its SDK or its packages.
    #[error("{0}")]
    NotReady(String),
}

impl Fleet {
    /// Fails if a package that the user asked for cannot run its tests.
    pub fn new(project: &Project, code: &Codebase, settings: &Settings) -> Result<Self> {
        let filters = ["-n", "-N", "-t", "-P", "--name", "--plain-name", "--tags", "--preset", "--total-shards"];
        let filters_tests =
            settings.test_args.iter().any(|argument| filters.iter().any(|filter| argument.starts_with(filter)));
        let mut fleet = Self {
            suites: Vec::new(),
            unrunnable: BTreeMap::new(),
            resolutions: Vec::new(),
            filters_tests,
            runners: Vec::new(),
            runner_of: BTreeMap::new(),
        };
        for package in &project.packages {
            let is_wanted = |suite: &RelPath| {
                !settings.exclude.is_match(suite.as_str())
                    && (settings.test_patterns.is_empty() || settings.test_patterns.is_match(suite.as_str()))
            };
            let own = suites_of(&project.root, code, package)?
                .into_iter()
                .filter(|suite| code.package_of(suite) == Some(package));
            let (suites, excluded): (Vec<_>, Vec<_>) = own.partition(is_wanted);
            fleet.unrunnable.extend(excluded.into_iter().map(|suite| (suite, Unrunnable::Excluded)));
            if suites.is_empty() {
                continue;
            }
            match ready(project, package) {
                Ok((sdk, resolution)) => {
                    fleet.runner_of.extend(suites.iter().map(|suite| (suite.clone(), fleet.runners.len())));
                    fleet.runners.push(Runner::new(code, package, &sdk, &settings.test_args));
                    fleet.resolutions.push(resolution);
                }
                Err(error) => {
                    ensure!(!package.is_selected, error);
                    fleet
                        .unrunnable
                        .extend(suites.into_iter().map(|suite| (suite, Unrunnable::NotReady(format!("{error:#}")))));
                }
            }
        }
        fleet.suites = fleet.runner_of.keys().cloned().collect();
        Ok(fleet)
    }

    pub fn programs(&self) -> Vec<&Utf8Path> {
        self.runners.iter().map(|runner| runner.program.as_path()).collect()
    }

    pub async fn run(&self, suites: &[RelPath], job: Job<'_>) -> Result<Results> {
        let mut results = Results::new();
        let by_runner =
            suites.iter().filter_map(|suite| Some((*self.runner_of.get(suite)?, suite.clone()))).into_group_map();
        for (index, suites) in by_runner.into_iter().sorted() {
            results.extend(self.runners[index].only(job.only).run(&suites, job).await?);
        }
        Ok(results)
    }
}

fn ready(project: &Project, package: &Package) -> Result<(Sdk, Resolution)> {
    let sdk = Sdk::find(&package.folder.on_disk(&project.root), package.tool)?;
    let resolution = Resolution::of(&project.root, package, &sdk)?;
    Ok((sdk, resolution))
}
