//! Running the steps of a pipeline.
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
    Framework, RunOptions, call, compact,
    invocation::Invocation,
    option,
    pipeline::Pipeline,
    script::{Action, ScriptStep},
};
use crate::{
    cache::Cache,
    patch::Patch,
    path::RelPath,
    platform::{MAX_COMMAND_BYTES, shell},
    project::{Codebase, Package, members_of, program_for},
    runner::{
        Job, Results, Stage, Status, SuiteEnding, SuiteResult, TestResult,
        expected::{self, ExpectedSuites, Reported},
        paths::Paths,
        process::Exit,
        transcript::Transcript,
    },
    words::Names,
};

const FILTERS: Names =
    Names("-t* -g* -f* --testNamePattern* --grep* --fgrep* --test-name* --test-skip* --test-only*");

pub struct Runner {
    pub pipeline: Pipeline,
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
            pipeline: Pipeline::new(code, arguments),
            root: root.to_owned(),
            members: BTreeMap::new(),
            code: code.clone(),
        }
    }

    /// Fails if the package cannot run its tests. A runner must be the project's own, and is never downloaded.
    pub fn add(&mut self, package: &Package, expected: ExpectedSuites) -> Result<()> {
        ensure!(
            self.pipeline.has_steps(package),
            "{} has no `test` script, and uses none of Jest, Vitest, Mocha and `node --test`; \
             add the script, or set `customTestCommand` to the command that runs the tests",
            package.manifest
        );
        let node = program_for(&package.folder.on_disk(&self.root), "node")
            .context("`node` is not on PATH; install Node.js")?;
        for step in self.pipeline.owned_by(&package.manifest) {
            let Some(program) = step.invocation().and_then(Invocation::installed_program) else {
                continue;
            };
            let folder = step.context.script().0.on_disk(&self.root);
            let bins = env::join_paths(bin_folders(&folder))?;
            ensure!(
                which::which_in(program, Some(bins), &folder).is_ok(),
                "`{program}` is not in node_modules; run `npm install`, `pnpm install` or `yarn install` in {folder}. \
                 Yarn needs `nodeLinker: node-modules`"
            );
        }
        let is_behind_shim = which::which("node").is_ok_and(|found| found != node);
        let node_folder = node.parent().filter(|_| is_behind_shim).map(Into::into);
        let member = Member {
            expected,
            node_folder,
        };
        self.members.insert(package.manifest.clone(), member);
        Ok(())
    }

    pub fn suites(&self) -> Vec<RelPath> {
        let members = self.members.values();
        members.flat_map(|member| member.expected.all()).collect()
    }

    /// Each manifest whose tests need a build to see `patch` that the user's own command lacks, with that build.
    pub fn extra_builds(&self, patch: &Patch) -> Vec<(RelPath, String)> {
        let first = |manifest: &RelPath| {
            let builds = self.pipeline.extra_builds(manifest, patch);
            let (folder, script) = builds.first()?.context.script();
            let what = format!(
                "the `{script}` script of {} has run",
                call::manifest(folder)
            );
            Some((manifest.clone(), what))
        };
        self.members.keys().filter_map(first).collect()
    }

    pub fn filters_tests(&self) -> bool {
        let invocations = self.steps().filter_map(ScriptStep::invocation);
        let mut arguments = invocations.flat_map(|invocation| &invocation.arguments);
        arguments.any(|argument| FILTERS.has(argument.trim_start_matches(['\'', '"'])))
    }

    fn steps(&self) -> impl Iterator<Item = &ScriptStep> {
        let manifests = self.members.keys();
        manifests.flat_map(|manifest| self.pipeline.owned_by(manifest))
    }

    pub async fn run(&self, suites: &[RelPath], job: Job<'_>) -> Result<Results> {
        let started = Instant::now();
        let members = self.members.iter();
        let covered: BTreeMap<&RelPath, Vec<RelPath>> = members
            .filter_map(|(manifest, member)| Some((manifest, self.covered(member, suites)?)))
            .collect();
        let is_wanted = |step: &ScriptStep| match (covered.get(step.owner()), step.invocation()) {
            (Some(_), Some(tests)) => job.only.is_empty() || tests.framework.name_filter.is_some(),
            (Some(suites), None) => job.only.is_empty() && suites.contains(step.owner()),
            (None, _) => false,
        };
        let needed = self.pipeline.needed_for(is_wanted);
        let mut results = SuiteResult::empty().for_each_of(covered.values().flatten());
        let mut done: Vec<(&ScriptStep, TestResult)> = Vec::new();
        for &index in &needed {
            let planned = &self.pipeline.steps[index];
            let step = &planned.step;
            if planned.is_extra
                && self
                    .pipeline
                    .extra_builds(step.owner(), job.patch)
                    .is_empty()
            {
                continue;
            }
            let own = covered.get(step.owner()).map_or(&[][..], Vec::as_slice);
            let mut failures = done.iter().filter(|(_, test)| test.is_failure());
            if let Some((failed, failure)) = failures.find(|(own, _)| step.is_for(own.owner())) {
                if step.invocation().is_none() {
                    let skipped = TestResult::new(&self.name_of(index), Status::Skipped);
                    record(&mut results, step.owner(), skipped);
                }
                if step.invocation().is_some() || failed.owner() != step.owner() {
                    blame(&mut results, own, failure);
                }
            } else if let Some(invocation) = step.invocation() {
                let is_last = needed.last() == Some(&index);
                for (suite, part) in self.invoke(step, invocation, own, is_last, job).await? {
                    let result = results.entry(suite).or_insert_with(SuiteResult::empty);
                    result.absorb(part);
                }
            } else {
                let same = done.iter().find(|(earlier, _)| earlier.repeats(step));
                let test = match same.filter(|_| planned.is_added) {
                    Some((_, test)) => test.clone(),
                    None => self.perform(step, &self.name_of(index), job).await?,
                };
                record(&mut results, step.owner(), test.clone());
                done.push((step, test));
            }
        }
        for result in results.values_mut() {
            result.elapsed = started.elapsed();
        }
        Ok(results)
    }

    /// The suites of `member` that get a verdict when `asked` are run, if any do.
    fn covered(&self, Member { expected, .. }: &Member, asked: &[RelPath]) -> Option<Vec<RelPath>> {
        let (all, mut asked) = (expected.all(), asked.to_vec());
        asked.retain(|suite| all.contains(suite));
        let length = |suite: &RelPath| suite.as_str().len() + "\"--ignore=\" ".len();
        let fits = expected.suites.iter().map(length).sum::<usize>() < MAX_COMMAND_BYTES;
        // Which of several invocations has a suite is not known.
        match self.pipeline.invocations(&expected.manifest).exactly_one() {
            _ if asked.is_empty() => None,
            Ok(only) if fits && only.can_run_in_part() => Some(expected.covered(&asked)),
            _ => Some(all),
        }
    }

    fn name_of(&self, index: usize) -> String {
        let step = &self.pipeline.steps[index].step;
        let (folder, script) = step.context.script();
        let is_elsewhere = *folder != step.owner().parent();
        let place = is_elsewhere.then(|| format!(" of {}", call::manifest(folder)));
        let place = place.unwrap_or_default();
        let mut name = format!("{}{script}{place}) {}", TestResult::STEP, step.text);
        let has_suites = |own: &Member| !own.expected.suites.is_empty();
        let member = self.members.get(step.owner());
        let has_tests = self.members.len() == 1 || member.is_some_and(has_suites);
        if has_tests && self.pipeline.unknown_runner(step.owner()) == Some(index) {
            name.extend([" ", TestResult::EXIT_CODE]);
        }
        name
    }

    async fn perform(&self, step: &ScriptStep, name: &str, job: Job<'_>) -> Result<TestResult> {
        if let Action::Impossible(reason) = step.action {
            let error = format!("{}{reason}", TestResult::IMPOSSIBLE);
            return Ok(TestResult::failed(name, Stage::Test, &error));
        }
        let paths = Paths::new(job.root, &step.owner().parent());
        let run = Transcript::of(self.command(step, &step.text, job)?, job, &paths, |_| {}).await?;
        let output = Some(compact(&run.output, &paths)).filter(|output| !output.is_empty());
        let output = output.as_deref().unwrap_or("It printed nothing.");
        let failure = TestResult::failed(name, Stage::Test, output);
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
        step: &ScriptStep,
        invocation: &Invocation,
        covered: &[RelPath],
        is_last: bool,
        job: Job<'_>,
    ) -> Result<Results> {
        let (framework, folder) = (invocation.framework, &step.context.folder);
        let expected = &self.members[step.owner()].expected;
        let filter = framework.name_filter.zip(job.name_pattern());
        let filter = filter.map(|(name, pattern)| option(name, pattern));
        let reports = tempfile::tempdir()?;
        let report = Utf8PathBuf::try_from(reports.path().join("report.json"))?;
        let cache = Cache::of(&self.root).ok();
        let mut request = RunOptions {
            report: &report,
            cache: cache.map(|cache| cache.folder().join(framework.name)),
            chosen: Vec::new(),
            others: Vec::new(),
        };
        let is_narrowed = !covered.contains(&expected.manifest);
        for suite in expected.suites.iter().filter(|_| is_narrowed) {
            let word = shell::quote(&suite.relative_to(folder));
            if covered.contains(suite) {
                request.chosen.push(word);
            } else {
                request.others.push(word);
            }
        }

        let is_whole = request.chosen.is_empty() && filter.is_none();
        let mut own = Vec::from_iter(invocation.arguments.iter().cloned().chain(filter));
        let coverage = report.with_file_name("coverage");
        framework.adjust_coverage(&mut own, is_whole, is_last.then_some(coverage.as_str()));
        let lenience = framework.allows_no_tests.map(str::to_owned);
        own.extend(lenience.filter(|flag| !is_whole && !own.contains(flag)));
        let arguments = (framework.arguments)(own, &request)?;
        let words = [&invocation.start[..], &arguments, &invocation.end].concat();
        let command = self.command(step, &words.join(" "), job)?;
        let paths = Paths::new(job.root, folder);
        let run = Transcript::of(command, job, &paths, |_| {}).await?;
        let text = fs::read_to_string(&report).ok();
        let entries = text.and_then(|text| (framework.read)(&text, &paths));
        Ok(self.results(framework, expected, covered, entries, &run))
    }

    /// `line` in the shell, the folder and the environment that npm would give to `step`.
    fn command(&self, step: &ScriptStep, line: &str, job: Job<'_>) -> Result<Command> {
        let (home, script) = step.context.script();
        let enter =
            |folder: &RelPath| format!("cd {}", shell::quote(folder.on_disk(job.root).as_str()));
        let earlier = step.context.prelude.iter();
        let prelude = earlier.map(|(folder, text)| format!("{} && {text} && ", enter(folder)));
        let start = String::from_iter(prelude) + &enter(&step.context.folder);
        let mut command = shell::command(&if cfg!(windows) {
            format!("{start} && ({line})")
        } else {
            format!("{start} && {{ {line}\n}}")
        });

        let copy = home.on_disk(job.root);
        let above_project = self.root.parent().into_iter().flat_map(bin_folders);
        let member = self.members.get(step.owner());
        let node = member.and_then(|member| member.node_folder.clone());
        let bins = bin_folders(&copy).chain(above_project).chain(node);
        let inherited = env::var_os("PATH").unwrap_or_default();
        let path = env::join_paths(bins.map(Into::into).chain(env::split_paths(&inherited)))?;
        let manifest = self.code.json(&call::manifest(home));
        let identity = ["name", "version"].map(|key| (key.to_owned(), &manifest[key]));
        let settings = members_of(&manifest["config"]);
        let settings = settings.map(|(key, value)| (format!("config_{key}"), value));
        for (key, value) in identity.into_iter().chain(settings) {
            let text = Value::as_str(value).map_or_else(|| value.to_string(), str::to_owned);
            command.env(format!("npm_package_{key}"), text);
        }
        if let Some(options) = super::script::npm_setting(&self.code, home, "node-options") {
            command.env("NODE_OPTIONS", options);
        }
        let started_in = step.context.packages[0].parent().on_disk(job.root);
        command
            .current_dir(&copy)
            .env("PATH", path)
            .env("INIT_CWD", started_in)
            .env("npm_package_json", copy.join("package.json"))
            .env("npm_lifecycle_event", script)
            // `npx` would otherwise download what is missing.
            .env("npm_config_yes", "false")
            .env("npm_config_update_notifier", "false");
        Ok(command)
    }

    fn must_report(&self, file: &RelPath) -> bool {
        let source = self.code.source(file).filter(|_| !self.filters_tests());
        source.is_some_and(|source| !source.declared_tests().names.is_empty())
    }

    fn results(
        &self,
        framework: &Framework,
        expected: &ExpectedSuites,
        covered: &[RelPath],
        entries: Option<Vec<Reported>>,
        run: &Transcript,
    ) -> Results {
        let mut markers = framework.stray_error.iter();
        let stray = markers.find_map(|marker| run.output.split_once(marker));
        let stray = stray.map(|(_, error)| error.trim_start_matches(['⎯', ' ', '\n']));
        let says = |words| run.output.contains(words);
        let ending = match (entries, run.exit) {
            (Some(mut entries), Exit::Code(_)) => {
                let must_report = |file: &RelPath| self.must_report(file);
                entries
                    .retain(|(file, test)| !test.is_unfinished() || file.iter().any(must_report));
                return expected.settle(covered, entries, stray, run);
            }
            (None, Exit::Code(1..))
                if framework.loads_all_at_once && !says("No test files found") =>
            {
                return expected::unloaded(covered, stray.unwrap_or(&run.output), run);
            }
            (None, Exit::Code(1..)) if !says("process.exit") => SuiteEnding::NotStarted,
            (_, Exit::Code(_) | Exit::Killed) => SuiteEnding::Exited,
            _ => SuiteEnding::Hung,
        };
        expected::unreported(covered, ending, run)
    }
}

impl fmt::Display for Runner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let texts = self.steps().map(|step| format!("`{}`", step.text));
        texts.unique().format(", ").fmt(f)
    }
}

fn record(results: &mut Results, suite: &RelPath, test: TestResult) {
    if let Some(result) = results.get_mut(suite) {
        result.add(test, SuiteEnding::Hung);
    }
}

/// Gives the `failure` of a step to those of `suites` that it kept from running.
fn blame(results: &mut Results, suites: &[RelPath], failure: &TestResult) {
    let mut failure = failure.clone();
    failure.stage = Stage::Load;
    for suite in suites {
        if results[suite].is_green() {
            record(results, suite, failure.clone());
        }
    }
}

fn bin_folders(folder: &Utf8Path) -> impl Iterator<Item = Utf8PathBuf> {
    let folders = folder.ancestors();
    folders.map(|above| above.join("node_modules/.bin"))
}
