//! The runners and suites of all the project's packages.

use std::{collections::BTreeMap, time::Duration};

use anyhow::{Result, ensure};
use camino::Utf8Path;
use itertools::Itertools;

use super::{Job, Results, custom, dart, node, roster::Roster};
use crate::{
    path::RelPath,
    project::{
        Codebase, Package, Project, Resolution, Sdk, Tool,
        config::{CommandLine, Settings},
    },
};

#[derive(Default)]
pub struct Fleet {
    /// Every suite that can run, in order.
    pub suites: Vec<RelPath>,
    /// The suites that cannot, each with the reason.
    pub unrunnable: BTreeMap<RelPath, Unrunnable>,
    pub resolutions: Vec<Resolution>,
    /// Whether a runner may leave out some tests of a suite, or report them under other names.
    pub filters_tests: bool,
    runners: Vec<Runner>,
    runner_of: BTreeMap<RelPath, usize>,
}

enum Runner {
    Dart(dart::Runner),
    Node(node::Runner),
    Custom(custom::Runner),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Unrunnable {
    #[error("`exclude` or `testPatterns` leaves it out")]
    Excluded,
    /// In a package that the user did not ask for, and that lacks its SDK or its packages.
    #[error("{0}")]
    NotReady(String),
}

/// The suites of one package, as far as its files tell.
pub fn suites_of(root: &Utf8Path, code: &Codebase, package: &Package) -> Result<Vec<RelPath>> {
    let mut suites =
        if package.is_dart() { dart::suites_of(root, code, package)? } else { node::suites_of(code, package) };
    suites.retain(|suite| code.package_of(suite) == Some(package));
    Ok(suites)
}

impl Fleet {
    /// Fails if a package that the user asked for cannot run its tests.
    pub fn new(project: &Project, code: &Codebase, settings: &Settings) -> Result<Self> {
        let found = project.packages.iter().map(|package| suites_of(&project.root, code, package));
        let all: Vec<RelPath> = found.flatten_ok().try_collect()?;
        let (wanted, excluded): (Vec<_>, Vec<_>) = all.iter().cloned().partition(|suite| settings.wants_suite(suite));
        let roster = |package: &Package, suites: &[RelPath]| {
            let mut roster = Roster {
                manifest: package.manifest.clone(),
                suites: suites.iter().cloned().collect(),
                ignored: all.iter().cloned().collect(),
            };
            roster.ignored.retain(|suite| !roster.suites.contains(suite));
            roster
        };

        let mut fleet = Self::default();
        fleet.unrunnable.extend(excluded.into_iter().map(|suite| (suite, Unrunnable::Excluded)));
        if let Some((command, home)) = settings.custom_test_command.as_ref().zip(project.selected_packages().next()) {
            let command = CommandLine([command.0.clone(), settings.test_args.clone()].concat());
            let roster = roster(home, &wanted);
            fleet.resolutions.extend(Resolution::nearest(&home.folder.on_disk(&project.root)));
            fleet.filters_tests = true;
            fleet.add(
                roster.all(),
                Runner::Custom(custom::Runner { command, folder: project.home.clone(), roster, code: code.clone() }),
            );
            return Ok(fleet);
        }

        let owners =
            project.packages.iter().filter(|package| node::framework_of(code, package).is_some()).collect_vec();
        let owner_of = |suite: &RelPath| {
            let above = owners.iter().filter(|package| suite.is_under(&package.folder));
            above.max_by_key(|package| package.folder.as_str().len()).copied().or(code.package_of(suite))
        };
        for package in &project.packages {
            let suites = wanted.iter().filter(|suite| owner_of(suite) == Some(package)).cloned().collect_vec();
            if suites.is_empty() && !owners.contains(&package) && package.tool != Tool::Other {
                continue;
            }
            let added = if package.is_dart() {
                fleet.add_dart(project, code, package, &suites, &settings.test_args)
            } else {
                let roster = roster(package, &suites);
                node::Runner::new(&project.root, code, package, roster.clone(), &settings.test_args).map(|runner| {
                    fleet.filters_tests |= runner.filters_tests();
                    fleet.add(roster.all(), Runner::Node(runner));
                })
            };
            if let Err(error) = added {
                ensure!(!package.is_selected, error);
                let reason = Unrunnable::NotReady(format!("{error:#}"));
                fleet.unrunnable.extend(suites.into_iter().map(|suite| (suite, reason.clone())));
            }
        }
        Ok(fleet)
    }

    /// The suites need not exist yet.
    pub fn add_dart(
        &mut self,
        project: &Project,
        code: &Codebase,
        package: &Package,
        suites: &[RelPath],
        arguments: &[String],
    ) -> Result<()> {
        let sdk = Sdk::find(&package.folder.on_disk(&project.root), package.tool)?;
        self.resolutions.push(Resolution::of(&project.root, package, &sdk)?);
        let runner = dart::Runner::new(code, package, &sdk, arguments);
        self.filters_tests |= runner.filters_tests();
        self.add(suites.to_vec(), Runner::Dart(runner));
        Ok(())
    }

    /// Adds the integration tests. They get a runner of their own, since Flutter will not mix them with others.
    pub fn add_device(&mut self, project: &Project, code: &Codebase, settings: &Settings, device: &str) -> Result<()> {
        ensure!(settings.custom_test_command.is_none(), "`-d` cannot be used with `customTestCommand`");
        let arguments = [&settings.test_args[..], &["-d".to_owned(), device.to_owned()]].concat();
        for package in project.selected_packages().filter(|package| package.tool == Tool::Flutter) {
            let suites =
                code.integration_suites(package).filter(|suite| settings.wants_suite(suite)).cloned().collect_vec();
            if !suites.is_empty() {
                self.add_dart(project, code, package, &suites, &arguments)?;
            }
        }
        Ok(())
    }

    fn add(&mut self, suites: Vec<RelPath>, runner: Runner) {
        self.runner_of.extend(suites.into_iter().map(|suite| (suite, self.runners.len())));
        self.runners.push(runner);
        self.suites = self.runner_of.keys().cloned().collect();
    }

    /// What each runner starts, without the arguments that testmend adds.
    pub fn commands(&self) -> Vec<String> {
        let command = |runner: &Runner| match runner {
            Runner::Dart(runner) => format!("{} test", runner.program),
            Runner::Node(runner) => runner.to_string(),
            Runner::Custom(runner) => runner.command.0.join(" "),
        };
        self.runners.iter().map(command).collect()
    }

    /// Whether the runners choose their own suites, so that a known one may turn out to have no tests.
    pub fn has_roster(&self) -> bool {
        self.runners.iter().any(|runner| !matches!(runner, Runner::Dart(_)))
    }

    /// How long a run of suites should take, given the `elapsed` of each. Under a roster that is a whole run's.
    pub fn expected_time(&self, elapsed: impl Iterator<Item = Duration>) -> Duration {
        if self.has_roster() { elapsed.max().unwrap_or_default() } else { elapsed.sum() }
    }

    /// The results of `suites`, and of any others that had to run with them.
    pub async fn run(&self, suites: &[RelPath], job: Job<'_>) -> Result<Results> {
        let mut results = Results::new();
        let by_runner =
            suites.iter().filter_map(|suite| Some((*self.runner_of.get(suite)?, suite.clone()))).into_group_map();
        for (index, suites) in by_runner.into_iter().sorted() {
            results.extend(match &self.runners[index] {
                Runner::Dart(runner) => runner.run(&suites, job).await?,
                Runner::Node(runner) => runner.run(&suites, job).await?,
                Runner::Custom(runner) => runner.run(job).await?,
            });
        }
        Ok(results)
    }
}
