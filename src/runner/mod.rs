//! Running `dart test` and `flutter test`, and turning their events into results.

mod command;
mod event;
mod fleet;
mod imported;
mod log;
pub mod process;
mod result;
mod suites;
mod tally;

use std::{collections::VecDeque, time::Duration};

use anyhow::{Result, bail};
use camino::Utf8Path;

pub use fleet::{Fleet, Unrunnable};
pub use imported::import_results;
pub use log::Log;
pub use result::{Ending, Results, Stage, Status, SuiteResult, TestResult};
pub use suites::suites_of;
pub use tally::Tally;

use crate::path::RelPath;
use command::Runner;
use process::{Exit, Limits, Stream};

/// The exit code of both runners for arguments that they do not know.
const BAD_USAGE: i32 = 64;
/// Without `--timeout`, only a run that says nothing for this long is ended.
const SILENCE: Duration = Duration::from_secs(300);

/// Called with each test that ends.
pub type OnTest<'a> = &'a dyn Fn(Status);

impl Runner {
    /// Runs `suites`, and again any whose result another suite spoiled.
    async fn run(
        &self,
        root: &Utf8Path,
        suites: &[RelPath],
        timeout: Option<Duration>,
        on_test: OnTest<'_>,
    ) -> Result<Results> {
        let limits = Limits { total: timeout, silence: SILENCE };
        let mut results = Results::new();
        let mut batches: VecDeque<Vec<RelPath>> = self.batches(suites).into();
        while let Some(batch) = batches.pop_front() {
            let (mut run, exit) = self.run_once(root, &batch, limits, on_test).await?;
            for again in spoiled(&run, exit) {
                run.retain(|suite, _| !again.contains(suite));
                batches.push_back(again);
            }
            results.extend(run);
        }
        Ok(results)
    }

    async fn run_once(
        &self,
        root: &Utf8Path,
        suites: &[RelPath],
        limits: Limits,
        on_test: OnTest<'_>,
    ) -> Result<(Results, Exit)> {
        let mut tally = Tally::new(root, &self.package);
        let exit = process::run(self.command(root, suites), limits, |stream, line| match stream {
            Stream::Out => tally.read_event(line).into_iter().for_each(on_test),
            Stream::Err => tally.read_diagnostic(line),
        })
        .await?;
        if exit == Exit::Code(BAD_USAGE) && !tally.has_started() {
            bail!("`{} test` refused its arguments: {}", self.tool, tally.remarks().lines().next().unwrap_or_default());
        }
        Ok((tally.finish(suites, exit), exit))
    }
}

/// The batches to run again, each smaller than the run that they come from.
fn spoiled(run: &Results, exit: Exit) -> Vec<Vec<RelPath>> {
    let matching = |keep: &dyn Fn(&SuiteResult) -> bool| -> Vec<RelPath> {
        run.iter().filter(|(_, result)| keep(result)).map(|(suite, _)| suite.clone()).collect()
    };
    let each_alone = |suites: Vec<RelPath>| suites.into_iter().map(|suite| vec![suite]);
    let bystanders = matching(&|result| result.ending == Ending::CutShort || result.was_poisoned());
    let mut batches = Vec::new();
    match exit {
        // The user's deadline is spent.
        Exit::TimedOut => return batches,
        _ if run.len() == 1 => return batches,
        // Under `dart test` all suites share one process, so any that was running may have ended it.
        Exit::Code(_) | Exit::Killed => {
            let suspects = matching(&|result| result.ending == Ending::Exited);
            if suspects.len() > 1 {
                batches.extend(each_alone(suspects));
            }
        }
        Exit::Silent | Exit::Flooded => {}
    }
    if bystanders.len() == run.len() {
        let (first, second) = bystanders.split_at(bystanders.len() / 2);
        batches.extend([first.to_vec(), second.to_vec()]);
    } else if !bystanders.is_empty() {
        batches.push(bystanders);
    }
    batches
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::path;

    fn run(endings: &[(&str, Ending)]) -> Results {
        endings
            .iter()
            .map(|(suite, ending)| (path(suite), SuiteResult { ending: *ending, ..SuiteResult::default() }))
            .collect()
    }

    #[test]
    fn after_an_exit_each_suspect_runs_alone_and_the_bystanders_together() {
        let run =
            run(&[("a", Ending::Exited), ("b", Ending::Exited), ("c", Ending::CutShort), ("d", Ending::CutShort)]);
        assert_eq!(spoiled(&run, Exit::Code(0)), [vec![path("a")], vec![path("b")], vec![path("c"), path("d")]]);
    }

    #[test]
    fn a_hung_suite_is_not_waited_for_twice() {
        let run = run(&[("a", Ending::Hung), ("b", Ending::CutShort)]);
        assert_eq!(spoiled(&run, Exit::Silent), [vec![path("b")]]);
        assert!(spoiled(&run, Exit::TimedOut).is_empty());
    }
}
