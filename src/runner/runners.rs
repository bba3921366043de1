//! The runners and suites of all the project's packages.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use anyhow::{Result, ensure};
use camino::Utf8Path;
use itertools::Itertools;

use super::{Job, Results, custom, dart, expected::ExpectedSuites, node, side_copy};
use crate::{
    patch::Patch,
    path::RelPath,
    project::{
        Codebase, Package, Project, Resolution, Sdk, Tool,
        config::{CommandLine, Settings},
    },
    syntax::Language,
};

#[derive(Default)]
pub struct Runners {
    /// Every suite that can run, in order.
    pub suites: Vec<RelPath>,
    /// The suites that cannot, each with the reason.
    pub unrunnable: BTreeMap<RelPath, Unrunnable>,
    pub resolutions: Vec<Resolution>,
    /// Whether a runner may leave out some tests of a suite, or report them under other names.
    pub filters_tests: bool,
    all: Vec<Runner>,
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
    let mut suites = found_by_runner(root, code, package, &[])?;
    suites.retain(|suite| code.package_of(suite) == Some(package));
    Ok(suites)
}

fn found_by_runner(
    root: &Utf8Path,
    code: &Codebase,
    package: &Package,
    arguments: &[String],
) -> Result<Vec<RelPath>> {
    if package.is_dart() {
        dart::suites_of(root, package, arguments)
    } else {
        Ok(node::suites_of(code, package))
    }
}

/// Each suite of the project once. Fails on one that the user's command would run and that no runner here would.
fn all_suites(project: &Project, code: &Codebase, settings: &Settings) -> Result<Vec<RelPath>> {
    let (mut all, mut foreign) = (Vec::new(), Vec::new());
    for package in &project.packages {
        for suite in found_by_runner(&project.root, code, package, &settings.test_args)? {
            if code.package_of(&suite) == Some(package) {
                all.push(suite);
            } else if package.is_dart() && package.is_selected && settings.wants_suite(&suite) {
                foreign.push((package, suite));
            }
        }
    }
    let has_own_command = settings.custom_test_command.is_some();
    for (package, suite) in foreign.into_iter().filter(|_| !has_own_command) {
        let owner = code.package_of(&suite);
        ensure!(
            all.contains(&suite) && owner.is_some_and(|owner| owner.is_selected),
            "`{} test` in {} also runs {suite}, which lies outside that package; \
             list it under `exclude`, or set `customTestCommand`",
            package.tool,
            package.name
        );
    }
    Ok(all)
}

impl Runners {
    #[cfg(test)]
    pub fn of_suites(suites: Vec<RelPath>) -> Self {
        Self {
            suites,
            ..Self::default()
        }
    }

    /// Fails if a package that the user asked for cannot run its tests.
    pub fn new(project: &Project, code: &Codebase, settings: &Settings) -> Result<Self> {
        let all = all_suites(project, code, settings)?;
        let is_wanted = |suite: &RelPath| settings.wants_suite(suite);
        let (wanted, excluded): (Vec<_>, Vec<_>) = all.iter().cloned().partition(is_wanted);
        let every = BTreeSet::from_iter(all);
        let expected = |package: &Package, suites: &[RelPath]| {
            let suites = BTreeSet::from_iter(suites.iter().cloned());
            ExpectedSuites {
                manifest: package.manifest.clone(),
                ignored: &every - &suites,
                excluded: excluded.iter().cloned().collect(),
                suites,
            }
        };

        let mut runners = Self::default();
        runners.leave_out(&excluded, &Unrunnable::Excluded);
        let first = project.selected_packages().next();
        if let Some((command, home)) = settings.custom_test_command.as_ref().zip(first) {
            for package in project.selected_packages() {
                Resolution::if_any(&project.root, package)?;
            }
            let resolution = Resolution::nearest(&home.folder.on_disk(&project.root));
            runners.resolutions.extend(resolution);
            runners.filters_tests = true;
            let runner = custom::Runner {
                command: CommandLine([command.0.clone(), settings.test_args.clone()].concat()),
                folder: project.home.clone(),
                expected: expected(home, &wanted),
                code: code.clone(),
            };
            runners.add(runner.expected.all(), Runner::Custom(runner));
            return Ok(runners);
        }

        let mut scripts = node::Runner::new(&project.root, code, &settings.test_args);
        let has_runner = |package: &&Package| scripts.pipeline.has_runner(package);
        let owners = project.packages.iter().filter(has_runner).collect_vec();
        let owner_of = |suite: &RelPath| {
            let above = owners.iter().filter(|owner| suite.is_under(&owner.folder));
            let nearest = above.max_by_key(|owner| owner.folder.as_str().len());
            nearest.copied().or(code.package_of(suite))
        };
        for package in &project.packages {
            let mut suites = wanted.clone();
            suites.retain(|suite| owner_of(suite) == Some(package));
            let has_command = scripts.pipeline.has_steps(package) || package.tool == Tool::Other;
            if suites.is_empty() && !has_command {
                continue;
            }
            let added = if package.is_dart() {
                runners.add_dart(project, code, package, &suites, &settings.test_args)
            } else {
                scripts.add(package, expected(package, &suites))
            };
            if let Err(error) = added {
                ensure!(!package.is_selected, error);
                runners.leave_out(&suites, &Unrunnable::NotReady(format!("{error:#}")));
            }
        }
        if !scripts.suites().is_empty() {
            runners.filters_tests |= scripts.filters_tests();
            runners.add(scripts.suites(), Runner::Node(scripts));
        }
        Ok(runners)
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
        self.resolutions
            .push(Resolution::of(&project.root, package, &sdk)?);
        let runner = dart::Runner::new(&project.root, code, package, &sdk, arguments);
        self.filters_tests |= runner.filters_tests();
        self.add(suites.to_vec(), Runner::Dart(runner));
        Ok(())
    }

    /// Adds the integration tests. They get a runner of their own, since Flutter will not mix them with others.
    pub fn add_device(
        &mut self,
        project: &Project,
        code: &Codebase,
        settings: &Settings,
        device: &str,
    ) -> Result<()> {
        ensure!(
            settings.custom_test_command.is_none(),
            "`-d` cannot be used with `customTestCommand`"
        );
        let mut arguments = settings.test_args.clone();
        arguments.extend(["-d", device].map(str::to_owned));
        for package in project.selected_packages() {
            let mut suites = code.integration_suites(package).cloned().collect_vec();
            suites.retain(|suite| settings.wants_suite(suite));
            if package.tool == Tool::Flutter && !suites.is_empty() {
                self.add_dart(project, code, package, &suites, &arguments)?;
            }
        }
        Ok(())
    }

    fn leave_out(&mut self, suites: &[RelPath], reason: &Unrunnable) {
        let left_out = suites.iter().map(|suite| (suite.clone(), reason.clone()));
        self.unrunnable.extend(left_out);
    }

    fn add(&mut self, suites: Vec<RelPath>, runner: Runner) {
        self.runner_of
            .extend(suites.into_iter().map(|suite| (suite, self.all.len())));
        self.all.push(runner);
        self.suites = self.runner_of.keys().cloned().collect();
    }

    /// What each runner starts, without the arguments that testmend adds.
    pub fn commands(&self) -> Vec<String> {
        let command = |runner: &Runner| match runner {
            Runner::Dart(runner) => format!("{} test", runner.program),
            Runner::Node(runner) => runner.to_string(),
            Runner::Custom(runner) => runner.command.0.join(" "),
        };
        self.all.iter().map(command).collect()
    }

    /// Whether the runners choose their own suites, so that a known one may turn out to have no tests.
    pub fn choose_own_suites(&self) -> bool {
        !self.all.iter().all(|one| matches!(one, Runner::Dart(_)))
    }

    /// The Flutter tool that runs `suite`.
    pub fn flutter_of(&self, suite: &RelPath) -> Option<&Utf8Path> {
        match &self.all[*self.runner_of.get(suite)?] {
            Runner::Dart(runner) if runner.tool == Tool::Flutter => Some(&runner.program),
            _ => None,
        }
    }

    /// Whether the runner of `suite` can be told to run a side copy in its place.
    pub fn runs_side_copies_of(&self, suite: &RelPath) -> bool {
        match self.runner_of.get(suite).map(|index| &self.all[*index]) {
            Some(Runner::Dart(runner)) => runner.can_name(suite),
            Some(Runner::Node(_) | Runner::Custom(_)) => false,
            None => !self.choose_own_suites() && Language::is_dart(suite),
        }
    }

    /// Each package, by its manifest, whose tests see `patch` only after something that the user's command does not do.
    pub fn extra_builds(&self, patch: &Patch) -> Vec<(RelPath, String)> {
        let of_runner = |runner: &Runner| match runner {
            Runner::Node(runner) => runner.extra_builds(patch),
            Runner::Dart(_) | Runner::Custom(_) => Vec::new(),
        };
        self.all.iter().flat_map(of_runner).collect()
    }

    /// How long a run of suites should take, given the `elapsed` of each. A runner that chooses its own reports a whole run's.
    pub fn expected_time(&self, elapsed: impl Iterator<Item = Duration>) -> Duration {
        if self.choose_own_suites() {
            elapsed.max().unwrap_or_default()
        } else {
            elapsed.sum()
        }
    }

    /// The results of `suites`, and of any others that had to run with them.
    pub async fn run(&self, suites: &[RelPath], job: Job<'_>) -> Result<Results> {
        let mut results = Results::new();
        let with_runner = |suite: &RelPath| {
            let of_original = || self.runner_of.get(&side_copy::original_of(suite));
            let index = self.runner_of.get(suite).or_else(of_original)?;
            Some((*index, suite.clone()))
        };
        let by_runner = suites.iter().filter_map(with_runner).into_group_map();
        for (index, suites) in by_runner.into_iter().sorted() {
            results.extend(match &self.all[index] {
                Runner::Dart(runner) => runner.run(&suites, job).await?,
                Runner::Node(runner) => runner.run(&suites, job).await?,
                Runner::Custom(runner) => runner.run(job).await?,
            });
        }
        Ok(results)
    }
}
