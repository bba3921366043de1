//! The command line of one package's test runner.

use std::{num::NonZeroUsize, thread};

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use tokio::process::Command;

use super::suites::TestConfig;
use crate::{
    path::RelPath,
    platform::MAX_COMMAND_BYTES,
    project::{Codebase, Package, Sdk, Tool},
};

#[derive(Clone, Debug)]
pub(super) struct Runner {
    pub(super) package: RelPath,
    pub(super) tool: Tool,
    pub(super) program: Utf8PathBuf,
    arguments: Vec<String>,
}

impl Runner {
    pub fn new(code: &Codebase, package: &Package, sdk: &Sdk, user_arguments: &[String]) -> Self {
        let own = match package.tool {
            Tool::Flutter => "--no-pub",
            Tool::Dart => "--chain-stack-traces",
        };
        let mut arguments = vec!["test".to_owned(), own.to_owned()];
        // Both runners default to half of the cores.
        let sets_limit = |argument: &String| argument.starts_with("-j") || argument.starts_with("--concurrency");
        if !user_arguments.iter().any(sets_limit) && TestConfig::of(code, package).concurrency.is_none() {
            arguments.push(format!("--concurrency={}", thread::available_parallelism().map_or(1, NonZeroUsize::get)));
        }
        // The last `--reporter` wins.
        arguments.extend(user_arguments.iter().cloned().chain(["--reporter".to_owned(), "json".to_owned()]));
        Self { package: package.folder.clone(), tool: package.tool, program: sdk.runner.clone(), arguments }
    }

    /// The same runner for just the tests with these full names, or for all if there are none.
    pub fn only(&self, names: &[&str]) -> Self {
        let mut runner = self.clone();
        let pattern = names.iter().map(|name| format!("^{}$", name.chars().map(escaped).join(""))).join("|");
        runner.arguments.extend((!names.is_empty()).then(|| format!("--name={pattern}")));
        runner
    }

    pub(super) fn command(&self, root: &Utf8Path, suites: &[RelPath]) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).args(suites.iter().map(|suite| suite.relative_to(&self.package)));
        command.current_dir(self.package.on_disk(root));
        command
    }

    /// Splits `suites` so that no command line is too long.
    pub(super) fn batches(&self, suites: &[RelPath]) -> Vec<Vec<RelPath>> {
        let quoted = |text: &str| text.len() + 3;
        let fixed: usize = self.arguments.iter().map(|argument| quoted(argument)).sum();
        let mut batches: Vec<Vec<RelPath>> = Vec::new();
        let mut length = 0;
        for suite in suites {
            length += quoted(suite.as_str());
            match batches.last_mut() {
                Some(batch) if fixed + length <= MAX_COMMAND_BYTES => batch.push(suite.clone()),
                _ => {
                    batches.push(vec![suite.clone()]);
                    length = quoted(suite.as_str());
                }
            }
        }
        batches
    }
}

/// Spelt so that neither the regular expression nor a shell script reads anything into it.
fn escaped(character: char) -> String {
    if character.is_ascii_alphanumeric() {
        return character.to_string();
    }
    character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{codebase, path};

    fn runner(files: &[(&str, &str)], arguments: &[&str]) -> Runner {
        let code = codebase(files);
        let sdk = Sdk { runner: "flutter".into(), dart: "dart".into() };
        Runner::new(&code, &code.packages()[0], &sdk, &arguments.iter().map(ToString::to_string).collect_vec())
    }

    #[test]
    fn uses_every_core_unless_the_user_set_a_limit() {
        let sets_concurrency =
            |runner: Runner| runner.arguments.iter().any(|argument| argument.starts_with("--concurrency"));
        assert!(sets_concurrency(runner(&[], &[])));
        assert!(!sets_concurrency(runner(&[], &["-j1"])));
        assert!(!sets_concurrency(runner(&[("dart_test.yaml", "concurrency: 1")], &[])));
    }

    #[test]
    fn thousands_of_suites_fit_in_several_command_lines() {
        let suites = (0..9000).map(|n| path(&format!("test/features/orders/order_{n}_test.dart"))).collect_vec();
        let batches = runner(&[], &[]).batches(&suites);
        assert_eq!(batches.concat(), suites);
        assert!(batches.iter().all(|batch| batch.iter().join(" ").len() < MAX_COMMAND_BYTES));
    }

    #[test]
    fn a_test_name_stays_text() {
        assert_eq!(runner(&[], &[]).only(&["a (b)"]).arguments.last().unwrap(), r"--name=^a\u0020\u0028b\u0029$");
    }
}
