//! Jest, Vitest, Mocha and `node --test`, each run as the project's `test` script runs it.

mod jest;
mod mocha;
mod node_test;
mod script;
mod vitest;

use std::{env, fmt, fs};

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use tokio::process::Command;

use super::{
    Ending, Job, Results, SuiteResult,
    paths::Paths,
    process::Exit,
    roster::{self, Entry, Roster},
    transcript::Transcript,
};
use crate::{
    path::RelPath,
    platform::MAX_COMMAND_BYTES,
    project::{Codebase, Package, Tool},
    syntax::{Node, TestBlockKind},
};
use script::Invocation;

const FRAMEWORKS: [&Framework; 4] = [&jest::JEST, &vitest::VITEST, &mocha::MOCHA, &node_test::NODE_TEST];

struct Framework {
    name: &'static str,
    /// The names of its executable.
    programs: &'static [&'static str],
    /// How the names of its configuration files start.
    configurations: &'static [&'static str],
    /// Options of the script that would watch, rewrite snapshots or replace the report. A `=` means that one has a value.
    dropped: &'static [&'static str],
    /// The whole argument list, given the user's.
    arguments: fn(Vec<String>, &Request<'_>) -> Result<Vec<String>>,
    /// The option that picks tests by their full names.
    name_filter: Option<&'static str>,
    read: fn(&str, &Paths) -> Option<Vec<Entry>>,
    /// What its output says before an error outside any test.
    stray_error: &'static [&'static str],
    /// Whether one file that fails to load keeps all from running.
    loads_all_at_once: bool,
}

struct Request<'a> {
    /// The package's folder.
    folder: &'a Utf8Path,
    /// Where the results must go, in a folder that is removed afterwards.
    report: &'a Utf8Path,
    /// The suites to run and those to leave out, as seen from the package. Both are empty for a whole run.
    chosen: Vec<String>,
    others: Vec<String>,
}

pub(super) struct Runner {
    invocations: Vec<Invocation>,
    folder: RelPath,
    roster: Roster,
    code: Codebase,
}

/// The name of the runner that a package uses.
pub fn framework_of(code: &Codebase, package: &Package) -> Option<&'static str> {
    (package.tool == Tool::Node).then(|| Some(script::invocations(code, package).first()?.framework.name))?
}

/// The package's test files that declare a test. The runner has the last word on which are suites.
pub(super) fn suites_of(code: &Codebase, package: &Package) -> Vec<RelPath> {
    let has_test = |root: Node<'_>| {
        root.test_blocks().any(|block| matches!(block.kind, TestBlockKind::Test | TestBlockKind::Group))
    };
    let suites = code.sources_where(|source| {
        source.path().is_under(&package.folder)
            && code.is_test_code(source.path())
            && !code.is_generated(source.path())
            && source.peek(has_test) == Some(true)
    });
    suites.into_iter().map(|source| source.path().clone()).collect()
}

impl Runner {
    pub fn new(
        root: &Utf8Path,
        code: &Codebase,
        package: &Package,
        roster: Roster,
        arguments: &[String],
    ) -> Result<Self> {
        let mut invocations = script::invocations(code, package);
        ensure!(
            !invocations.is_empty(),
            "{} runs none of Jest, Vitest, Mocha and `node --test`; set `customTestCommand` to the command that runs the tests",
            package.manifest
        );
        for invocation in &mut invocations {
            invocation.program = installed(&invocation.program, &package.folder.on_disk(root))?.into();
            invocation.arguments.extend_from_slice(arguments);
        }
        Ok(Self { invocations, folder: package.folder.clone(), roster, code: code.clone() })
    }

    pub fn filters_tests(&self) -> bool {
        let filters =
            ["-t", "-g", "-f", "--testNamePattern", "--grep", "--fgrep", "--test-name", "--test-skip", "--test-only"];
        let mut arguments = self.invocations.iter().flat_map(|invocation| &invocation.arguments);
        arguments.any(|argument| filters.iter().any(|filter| argument.starts_with(filter)))
    }

    pub async fn run(&self, suites: &[RelPath], job: Job<'_>) -> Result<Results> {
        let spelt: usize = self.roster.suites.iter().map(|suite| suite.as_str().len() + "\"--ignore=\" ".len()).sum();
        // Which of several invocations has a suite is not known.
        let can_narrow = self.invocations.len() == 1 && spelt < MAX_COMMAND_BYTES;
        let covered = if can_narrow { self.roster.covered(suites) } else { self.roster.all() };
        let mut results = Results::new();
        for invocation in &self.invocations {
            for (suite, result) in self.invoke(invocation, &covered, job).await? {
                results.entry(suite).or_insert_with(SuiteResult::empty).absorb(result);
            }
        }
        Ok(results)
    }

    async fn invoke(&self, invocation: &Invocation, covered: &[RelPath], job: Job<'_>) -> Result<Results> {
        let framework = invocation.framework;
        let filter = match (job.name_pattern(), framework.name_filter) {
            (Some(_), None) => return Ok(Results::new()),
            (pattern, option) => option.zip(pattern).map(|(option, pattern)| format!("{option}={pattern}")),
        };
        let (folder, paths) = (self.folder.on_disk(job.root), Paths::new(job.root, &self.folder));
        let reports = tempfile::tempdir()?;
        let report = Utf8PathBuf::try_from(reports.path().join("report.json"))?;
        let narrowed = self.roster.suites.iter().filter(|_| !covered.contains(&self.roster.manifest));
        let (chosen, others): (Vec<_>, Vec<_>) = narrowed.partition(|suite| covered.contains(suite));
        let [chosen, others] =
            [chosen, others].map(|suites| suites.iter().map(|it| it.relative_to(&self.folder)).collect());
        let own = invocation.arguments.iter().cloned().chain(filter).collect();

        let mut command = Command::new(&invocation.program);
        command.args((framework.arguments)(own, &Request { folder: &folder, report: &report, chosen, others })?);
        command.envs(invocation.variables.iter().cloned()).current_dir(&folder);
        let run = Transcript::of(command, job, &paths, |_| {}).await?;
        let entries = fs::read_to_string(&report).ok().and_then(|text| (framework.read)(&text, &paths));
        Ok(self.results(framework, covered, entries, &run))
    }

    fn must_report(&self, file: &RelPath) -> bool {
        !self.filters_tests() && self.code.source(file).is_some_and(|source| !source.declared_tests().names.is_empty())
    }

    fn results(
        &self,
        framework: &Framework,
        covered: &[RelPath],
        entries: Option<Vec<Entry>>,
        run: &Transcript,
    ) -> Results {
        let stray = framework.stray_error.iter().find_map(|marker| run.output.split_once(marker));
        let stray = stray.map(|(_, error)| error.trim_start_matches(['⎯', ' ', '\n']));
        let says = |words| run.output.contains(words);
        match (entries, run.exit) {
            (Some(mut entries), Exit::Code(_)) => {
                entries.retain(|(file, test)| {
                    !test.is_unfinished() || file.as_ref().is_some_and(|it| self.must_report(it))
                });
                self.roster.settle(covered, entries, stray, run)
            }
            (None, Exit::Code(1..)) if framework.loads_all_at_once && !says("No test files found") => {
                roster::unloaded(covered, stray.unwrap_or(&run.output), run)
            }
            (None, Exit::Code(1..)) if !says("process.exit") => roster::unreported(covered, Ending::NotStarted, run),
            (_, Exit::Code(_) | Exit::Killed) => roster::unreported(covered, Ending::Exited, run),
            _ => roster::unreported(covered, Ending::Hung, run),
        }
    }
}

impl fmt::Display for Runner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = |it: &Invocation| [&it.program].into_iter().chain(&it.arguments).join(" ");
        self.invocations.iter().map(line).format(" and ").fmt(f)
    }
}

/// Only Node itself comes from `PATH`. A runner must be the project's own, and is never downloaded.
fn installed(program: &str, folder: &Utf8Path) -> Result<Utf8PathBuf> {
    let node = which::which("node").context("`node` is not on PATH; install Node.js")?;
    let bins = env::join_paths(folder.ancestors().map(|above| above.join("node_modules/.bin")))?;
    let found = if program == "node" { Ok(node) } else { which::which_in(program, Some(bins), folder) };
    let found = found.ok().with_context(|| {
        format!(
            "`{program}` is not in node_modules; run `npm install`, `pnpm install` or `yarn install` in {folder}. \
             Yarn needs `nodeLinker: node-modules`"
        )
    })?;
    Ok(found.try_into()?)
}

/// An error without the blank lines that Node's assertions put inside their first sentence.
fn compact(error: &str, paths: &Paths) -> String {
    let error = paths.relative(&anstream::adapter::strip_str(error).to_string());
    let is_noise = |line: &&str| {
        line.trim().is_empty()
            || line.contains("node_modules") && line.trim_start().starts_with("at ")
            || line.contains("(node:")
            || line.starts_with("Node.js v")
    };
    error.lines().filter(|line| !is_noise(line)).join("\n")
}

fn owned<'a>(words: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    words.into_iter().map(str::to_owned).collect()
}
