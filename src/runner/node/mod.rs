//! A Node package's `test` script, and Jest, Vitest, Mocha and `node --test` within it.

mod call;
mod invocation;
mod jest;
mod mocha;
mod node_test;
mod pipeline;
mod runner;
mod script;
mod vitest;
mod words;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

pub(super) use runner::Runner;

use super::{expected::Reported, paths::Paths};
use crate::{
    path::RelPath,
    platform::shell,
    project::{Codebase, Package, Tool},
    syntax::{Node, TestBlockKind},
    words::Names,
};

const FRAMEWORKS: [&Framework; 4] = [
    &jest::JEST,
    &vitest::VITEST,
    &mocha::MOCHA,
    &node_test::NODE_TEST,
];

struct Framework {
    name: &'static str,
    /// The names of its executable.
    programs: &'static [&'static str],
    configurations: Names,
    /// Options of the script that would watch, rewrite snapshots or replace the report. A `=` means that one has a value.
    dropped: Names,
    /// The flag without which a run that finds no test fails.
    allows_no_tests: Option<&'static str>,
    /// The options that switch coverage off, and that name the folder for its reports.
    coverage: Option<[&'static str; 2]>,
    /// The whole argument list, given the user's. Both are as a shell will read them.
    arguments: fn(Vec<String>, &RunOptions<'_>) -> Result<Vec<String>>,
    /// The option that picks tests by their full names.
    name_filter: Option<&'static str>,
    read: fn(&str, &Paths) -> Option<Vec<Reported>>,
    /// What its output says before an error outside any test.
    stray_error: &'static [&'static str],
    /// Whether one file that fails to load keeps all from running.
    loads_all_at_once: bool,
}

impl Framework {
    /// A threshold of coverage can fail a whole run, and means nothing for a part of one.
    /// The reports go to `elsewhere` if no later step can want them.
    fn adjust_coverage(&self, words: &mut Vec<String>, is_whole: bool, elsewhere: Option<&str>) {
        let Some([off, folder]) = self.coverage else {
            return;
        };
        const SWITCHES: Names =
            Names("--coverage --coverage=* --coverage.enabled --coverage.enabled=*");
        let is_folder =
            |word: &String| word.starts_with(folder) || word.starts_with("--coverage-directory");
        if !is_whole {
            words.retain(|word| !SWITCHES.has(word));
            words.push(off.to_owned());
        } else if !words.iter().any(is_folder) {
            words.extend(elsewhere.map(|elsewhere| option(folder, elsewhere)));
        }
    }
}

struct RunOptions<'a> {
    /// Where the results must go, in a folder that is removed afterwards.
    report: &'a Utf8Path,
    /// A folder that lasts from run to run, as the temporary one does not.
    cache: Option<Utf8PathBuf>,
    /// The suites to run and those to leave out, quoted for the shell. Both are empty for a whole run.
    chosen: Vec<String>,
    others: Vec<String>,
}

/// The name of the runner that a package uses.
pub fn framework_of(code: &Codebase, package: &Package) -> Option<&'static str> {
    let steps = (package.tool == Tool::Node).then(|| pipeline::test_steps(code, package))?;
    let mut own = steps
        .iter()
        .filter(|step| *step.owner() == package.manifest);
    own.find_map(|step| Some(step.invocation()?.framework.name))
}

/// The package's test files that declare a test. The runner has the last word on which are suites.
pub(super) fn suites_of(code: &Codebase, package: &Package) -> Vec<RelPath> {
    let has_test = |root: Node<'_>| {
        root.test_blocks()
            .any(|block| matches!(block.kind, TestBlockKind::Test | TestBlockKind::Group))
    };
    let suites = code.sources_where(|source| {
        source.path().is_under(&package.folder)
            && code.is_test_code(source.path())
            && !code.is_generated(source.path())
            && source.peek(has_test) == Some(true)
    });
    suites.iter().map(|source| source.path().clone()).collect()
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

/// `name=value`, quoted for the shell.
fn option(name: &str, value: impl std::fmt::Display) -> String {
    shell::quote(&format!("{name}={value}"))
}

fn owned(words: &str) -> Vec<String> {
    words.split(' ').map(str::to_owned).collect()
}
