//! Running the steps of a plan.
//!
//! A step that is no runner counts as one test of its package's manifest. If it fails, the script stops there, as it
//! does under npm. A failing test does not stop it, so that a patch is also held to the steps after the tests.

use std::{collections::BTreeMap, env, fmt, fs, time::Instant};

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use serde_json::Value;
use tokio::process::Command;

use super::{
    Framework, Request, call, compact,
    invocation::Invocation,
    plan::{Plan, Planned},
    script::{Action, Step},
};
use crate::{
    cache::Cache,
    patch::Patch,
    path::RelPath,
    platform::{MAX_COMMAND_BYTES, shell},
    project::{Codebase, Package, program_for},
    runner::{
        Job, Results, Stage, Status, SuiteEnding, SuiteResult, TestResult,
        expected::{self, Entry, ExpectedSuites},
        paths::Paths,
        process::Exit,
        transcript::Transcript,
    },
};

pub struct Runner {
    pub plan: Plan,
    /// The real project.
    root: Utf8PathBuf,
    /// By manifest.
    members: BTreeMap<RelPath, Member>,
    code: Codebase,
}

struct Member {
    expected: ExpectedSuites,
    /// Where its `node` is, if that is behind a shim.
    node_folder: Option<Utf8PathBuf>,
}

impl Runner {
    pub fn new(root: &Utf8Path, code: &Codebase, arguments: &[String]) -> Self {
        Self {
            plan: Plan::new(code, arguments),
            root: root.to_owned(),
            members: BTreeMap::new(),
            code: code.clone(),
        }
    }

    /// Fails if the package cannot run its tests. A runner must be the project's own, and is never downloaded.
    pub fn add(&mut self, package: &Package, expected: ExpectedSuites) -> Result<()> {
        ensure!(
            self.plan.has_steps(package),
            "{} has no `test` script, and uses none of Jest, Vitest, Mocha and `node --test`; \
             add the script, or set `customTestCommand` to the command that runs the tests",
            package.manifest
        );
        let node = program_for(&package.folder.on_disk(&self.root), "node")
            .context("`node` is not on PATH; install Node.js")?;
        for step in self.plan.owned_by(&package.manifest) {
            let Some(program) = step.invocation().and_then(Invocation::installed_program) else {
                continue;
            };
            let folder = step.context.script().0.on_disk(&self.root);
            ensure!(
                which::which_in(
                    program,
                    Some(env::join_paths(bin_folders(&folder))?),
                    &folder
                )
                .is_ok(),
                "`{program}` is not in node_modules; run `npm install`, `pnpm install` or `yarn install` in {folder}. \
                 Yarn needs `nodeLinker: node-modules`"
            );
        }
        let is_behind_shim = which::which("node").is_ok_and(|found| found != node);
        let node_folder = node
            .parent()
            .filter(|_| is_behind_shim)
            .map(Utf8Path::to_owned);
        self.members.insert(
            package.manifest.clone(),
            Member {
                expected,
                node_folder,
            },
        );
        Ok(())
    }

    pub fn suites(&self) -> Vec<RelPath> {
        self.members
            .values()
            .flat_map(|member| member.expected.all())
            .collect()
    }

    /// Each manifest whose tests need a build to see `patch` that the user's own command lacks, with that build.
    pub fn extra_builds(&self, patch: &Patch) -> Vec<(RelPath, String)> {
        let first = |manifest: &RelPath| {
            let (folder, script) = self
                .plan
                .extra_builds(manifest, patch)
                .first()?
                .context
                .script();
            Some((
                manifest.clone(),
                format!(
                    "the `{script}` script of {} has run",
                    call::manifest(folder)
                ),
            ))
        };
        self.members.keys().filter_map(first).collect()
    }

    pub fn filters_tests(&self) -> bool {
        let filters = [
            "-t",
            "-g",
            "-f",
            "--testNamePattern",
            "--grep",
            "--fgrep",
            "--test-name",
            "--test-skip",
            "--test-only",
        ];
        let invocations = self
            .members
            .keys()
            .flat_map(|manifest| self.plan.invocations(manifest));
        let mut arguments = invocations.flat_map(|invocation| &invocation.arguments);
        arguments.any(|argument| {
            filters
                .iter()
                .any(|filter| argument.trim_start_matches(['\'', '"']).starts_with(filter))
        })
    }

    pub async fn run(&self, suites: &[RelPath], job: Job<'_>) -> Result<Results> {
        let started = Instant::now();
        let covered: BTreeMap<&RelPath, Vec<RelPath>> = self
            .members
            .iter()
            .filter_map(|(manifest, member)| Some((manifest, self.covered(member, suites)?)))
            .collect();
        let needed = self.plan.needed_for(|step| {
            covered
                .get(step.owner())
                .is_some_and(|suites| match step.invocation() {
                    Some(invocation) => {
                        job.only.is_empty() || invocation.framework.name_filter.is_some()
                    }
                    None => job.only.is_empty() && suites.contains(step.owner()),
                })
        });
        let mut results: Results = covered
            .values()
            .flatten()
            .map(|suite| (suite.clone(), SuiteResult::empty()))
            .collect();
        let mut done: Vec<(&Step, TestResult)> = Vec::new();
        for &index in &needed {
            let Planned {
                step,
                is_added,
                is_extra,
            } = &self.plan.steps[index];
            if *is_extra && self.plan.extra_builds(step.owner(), job.patch).is_empty() {
                continue;
            }
            let own = covered.get(step.owner()).map_or(&[][..], Vec::as_slice);
            let stop = done.iter().find(|(earlier, test)| {
                test.is_failure() && step.context.packages.contains(earlier.owner())
            });
            if let Some((failed, failure)) = stop {
                if step.invocation().is_none() {
                    record(
                        &mut results,
                        step.owner(),
                        TestResult::new(&self.name_of(index), Status::Skipped),
                    );
                }
                if step.invocation().is_some() || failed.owner() != step.owner() {
                    blame(&mut results, own, failure);
                }
            } else if let Some(invocation) = step.invocation() {
                for (suite, part) in self
                    .invoke(step, invocation, own, needed.last() == Some(&index), job)
                    .await?
                {
                    results
                        .entry(suite)
                        .or_insert_with(SuiteResult::empty)
                        .absorb(part);
                }
            } else {
                let test = match done
                    .iter()
                    .find(|(earlier, _)| *is_added && earlier.repeats(step))
                {
                    Some((_, test)) => test.clone(),
                    None => self.perform(step, &self.name_of(index), job).await?,
                };
                record(&mut results, step.owner(), test.clone());
                done.push((step, test));
            }
        }
        results
            .values_mut()
            .for_each(|result| result.elapsed = started.elapsed());
        Ok(results)
    }

    /// The suites of `member` that get a verdict when `asked` are run, if any do.
    fn covered(&self, Member { expected, .. }: &Member, asked: &[RelPath]) -> Option<Vec<RelPath>> {
        let all = expected.all();
        let asked = asked
            .iter()
            .filter(|suite| all.contains(suite))
            .cloned()
            .collect_vec();
        let spelt: usize = expected
            .suites
            .iter()
            .map(|suite| suite.as_str().len() + "\"--ignore=\" ".len())
            .sum();
        // Which of several invocations has a suite is not known.
        let only_one = self.plan.invocations(&expected.manifest).exactly_one().ok();
        let can_narrow =
            only_one.is_some_and(Invocation::can_run_in_part) && spelt < MAX_COMMAND_BYTES;
        (!asked.is_empty()).then(|| {
            if can_narrow {
                expected.covered(&asked)
            } else {
                all
            }
        })
    }

    fn name_of(&self, index: usize) -> String {
        let step = &self.plan.steps[index].step;
        let (folder, script) = step.context.script();
        let place = if *folder == step.owner().parent() {
            String::new()
        } else {
            format!(" of {}", call::manifest(folder))
        };
        let name = format!("{}{script}{place}) {}", TestResult::STEP, step.text);
        let has_tests = self.members.len() == 1
            || self
                .members
                .get(step.owner())
                .is_some_and(|own| !own.expected.suites.is_empty());
        let stands_for_tests = has_tests && self.plan.unknown_runner(step.owner()) == Some(index);
        if stands_for_tests {
            format!("{name} {}", TestResult::EXIT_CODE)
        } else {
            name
        }
    }

    async fn perform(&self, step: &Step, name: &str, job: Job<'_>) -> Result<TestResult> {
        if let Action::Impossible(reason) = step.action {
            return Ok(TestResult::failed(
                name,
                Stage::Test,
                &format!("{}{reason}", TestResult::IMPOSSIBLE),
            ));
        }
        let paths = Paths::new(job.root, &step.owner().parent());
        let run = Transcript::of(self.command(step, &step.text, job)?, job, &paths, |_| {}).await?;
        let output = Some(compact(&run.output, &paths)).filter(|output| !output.is_empty());
        let failure = TestResult::failed(
            name,
            Stage::Test,
            output.as_deref().unwrap_or("It printed nothing."),
        );
        Ok(match (run.exit, &step.action) {
            (Exit::Code(0), _) | (Exit::Code(_), Action::Optional) => {
                TestResult::new(name, Status::Passed)
            }
            (Exit::Code(_) | Exit::Killed, _) => failure,
            _ => TestResult {
                status: Status::Unfinished,
                ..failure
            },
        })
    }

    async fn invoke(
        &self,
        step: &Step,
        invocation: &Invocation,
        covered: &[RelPath],
        is_last: bool,
        job: Job<'_>,
    ) -> Result<Results> {
        let (framework, folder, expected) = (
            invocation.framework,
            &step.context.folder,
            &self.members[step.owner()].expected,
        );
        let filter = framework.name_filter.zip(job.name_pattern());
        let filter = filter.map(|(option, pattern)| shell::quote(&format!("{option}={pattern}")));
        let reports = tempfile::tempdir()?;
        let report = Utf8PathBuf::try_from(reports.path().join("report.json"))?;
        let narrowed = expected
            .suites
            .iter()
            .filter(|_| !covered.contains(&expected.manifest));
        let (chosen, others): (Vec<_>, Vec<_>) =
            narrowed.partition(|suite| covered.contains(suite));
        let [chosen, others]: [Vec<String>; 2] = [chosen, others].map(|suites| {
            suites
                .iter()
                .map(|suite| shell::quote(&suite.relative_to(folder)))
                .collect()
        });

        let is_whole = chosen.is_empty() && filter.is_none();
        let mut own = invocation
            .arguments
            .iter()
            .cloned()
            .chain(filter)
            .collect_vec();
        framework.adjust_coverage(
            &mut own,
            is_whole,
            is_last.then(|| report.with_file_name("coverage")),
        );
        own.extend(
            framework
                .allows_no_tests
                .filter(|flag| !is_whole && !own.iter().any(|word| word == flag))
                .map(str::to_owned),
        );
        let cache = Cache::of(&self.root)
            .ok()
            .map(|cache| cache.folder().join(framework.name));
        let arguments = (framework.arguments)(
            own,
            &Request {
                report: &report,
                cache,
                chosen,
                others,
            },
        )?;
        let line = [&invocation.start[..], &arguments, &invocation.end]
            .concat()
            .join(" ");
        let paths = Paths::new(job.root, folder);
        let run = Transcript::of(self.command(step, &line, job)?, job, &paths, |_| {}).await?;
        let entries = fs::read_to_string(&report)
            .ok()
            .and_then(|text| (framework.read)(&text, &paths));
        Ok(self.results(framework, expected, covered, entries, &run))
    }

    /// `line` in the shell, the folder and the environment that npm would give to `step`.
    fn command(&self, step: &Step, line: &str, job: Job<'_>) -> Result<Command> {
        let (home, script) = step.context.script();
        let enter =
            |folder: &RelPath| format!("cd {}", shell::quote(folder.on_disk(job.root).as_str()));
        let prelude = step
            .context
            .prelude
            .iter()
            .map(|(folder, text)| format!("{} && {text} && ", enter(folder)))
            .join("");
        let line = if cfg!(windows) {
            format!("({line})")
        } else {
            format!("{{ {line}\n}}")
        };
        let mut command = shell::command(&format!(
            "{prelude}{} && {line}",
            enter(&step.context.folder)
        ));

        let copy = home.on_disk(job.root);
        let above_project = self.root.parent().into_iter().flat_map(bin_folders);
        let node = self
            .members
            .get(step.owner())
            .and_then(|member| member.node_folder.clone());
        let bins = bin_folders(&copy)
            .chain(above_project)
            .chain(node)
            .map(Into::into);
        command.env(
            "PATH",
            env::join_paths(
                bins.chain(env::split_paths(&env::var_os("PATH").unwrap_or_default())),
            )?,
        );
        if let Some(options) = super::script::npm_setting(&self.code, home, "node-options") {
            command.env("NODE_OPTIONS", options);
        }
        let manifest = self.code.json(&call::manifest(home));
        let settings = manifest["config"]
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, value)| (format!("config_{key}"), value));
        for (key, value) in ["name", "version"]
            .map(|key| (key.to_owned(), &manifest[key]))
            .into_iter()
            .chain(settings)
        {
            command.env(
                format!("npm_package_{key}"),
                Value::as_str(value).map_or_else(|| value.to_string(), str::to_owned),
            );
        }
        command
            .env("npm_package_json", copy.join("package.json"))
            .env("npm_lifecycle_event", script);
        command
            .env(
                "INIT_CWD",
                step.context.packages[0].parent().on_disk(job.root),
            )
            .current_dir(&copy);
        // `npx` would otherwise download what is missing.
        command
            .env("npm_config_yes", "false")
            .env("npm_config_update_notifier", "false");
        Ok(command)
    }

    fn must_report(&self, file: &RelPath) -> bool {
        !self.filters_tests()
            && self
                .code
                .source(file)
                .is_some_and(|source| !source.declared_tests().names.is_empty())
    }

    fn results(
        &self,
        framework: &Framework,
        expected: &ExpectedSuites,
        covered: &[RelPath],
        entries: Option<Vec<Entry>>,
        run: &Transcript,
    ) -> Results {
        let stray = framework
            .stray_error
            .iter()
            .find_map(|marker| run.output.split_once(marker));
        let stray = stray.map(|(_, error)| error.trim_start_matches(['⎯', ' ', '\n']));
        let says = |words| run.output.contains(words);
        match (entries, run.exit) {
            (Some(mut entries), Exit::Code(_)) => {
                entries.retain(|(file, test)| {
                    !test.is_unfinished()
                        || file.as_ref().is_some_and(|file| self.must_report(file))
                });
                expected.settle(covered, entries, stray, run)
            }
            (None, Exit::Code(1..))
                if framework.loads_all_at_once && !says("No test files found") =>
            {
                expected::unloaded(covered, stray.unwrap_or(&run.output), run)
            }
            (None, Exit::Code(1..)) if !says("process.exit") => {
                expected::unreported(covered, SuiteEnding::NotStarted, run)
            }
            (_, Exit::Code(_) | Exit::Killed) => {
                expected::unreported(covered, SuiteEnding::Exited, run)
            }
            _ => expected::unreported(covered, SuiteEnding::Hung, run),
        }
    }
}

impl fmt::Display for Runner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let steps = self
            .members
            .keys()
            .flat_map(|manifest| self.plan.owned_by(manifest));
        steps
            .map(|step| format!("`{}`", step.text))
            .unique()
            .format(", ")
            .fmt(f)
    }
}

fn record(results: &mut Results, suite: &RelPath, test: TestResult) {
    if let Some(result) = results.get_mut(suite) {
        result.ending = if test.is_unfinished() {
            SuiteEnding::Hung
        } else {
            result.ending
        };
        result.tests.push(test);
    }
}

/// Gives the `failure` of a step to those of `suites` that it kept from running.
fn blame(results: &mut Results, suites: &[RelPath], failure: &TestResult) {
    for suite in suites {
        if results[suite].is_green() {
            record(
                results,
                suite,
                TestResult {
                    stage: Stage::Load,
                    ..failure.clone()
                },
            );
        }
    }
}

fn bin_folders(folder: &Utf8Path) -> impl Iterator<Item = Utf8PathBuf> {
    folder
        .ancestors()
        .map(|above| above.join("node_modules/.bin"))
}
