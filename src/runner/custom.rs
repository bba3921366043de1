//! `customTestCommand`: any command, read through Dart's events or JUnit XML where it gives them.

use std::{
    collections::BTreeMap,
    fs,
    io::{BufWriter, Write},
};

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use super::{
    Job, Results, Stage, Status, SuiteEnding, TestResult, dart,
    expected::{self, Entry, ExpectedSuites},
    junit,
    paths::Paths,
    process::{self, Exit},
    transcript::Transcript,
};
use crate::{
    path::RelPath,
    platform::Stamp,
    project::{Codebase, config::CommandLine},
};

/// A larger file is not taken for JUnit XML, which must be read whole.
const MAX_XML_BYTES: u64 = 50_000_000;

pub(super) struct Runner {
    pub command: CommandLine,
    pub folder: RelPath,
    pub expected: ExpectedSuites,
    pub code: Codebase,
}

impl Runner {
    /// Runs everything, since there is no telling how to ask the command for less.
    pub async fn run(&self, job: Job<'_>) -> Result<Results> {
        if !job.only.is_empty() {
            return Ok(Results::new());
        }
        let (paths, covered) = (Paths::new(job.root, &self.folder), self.expected.all());
        let output = tempfile::NamedTempFile::new()?;
        let (mut writer, mut written) = (BufWriter::new(output.as_file()), Ok(()));
        let before = possible_reports(job.root);
        let command = process::users_command(&self.command, &self.folder.on_disk(job.root))?;
        let keep =
            |line: &str| _ = writeln!(writer, "{line}").map_err(|error| written = Err(error));
        let run = Transcript::of(command, job, &paths, keep).await?;
        written.and_then(|()| writer.flush())?;
        match run.exit {
            Exit::Code(_) => {}
            Exit::Killed => return Ok(expected::unreported(&covered, SuiteEnding::Exited, &run)),
            _ => return Ok(expected::unreported(&covered, SuiteEnding::Hung, &run)),
        }

        let fresh = possible_reports(job.root)
            .into_iter()
            .filter(|(file, stamp)| before.get(file) != Some(stamp));
        let sources = [
            vec![output.path().to_owned().try_into()?],
            fresh.map(|(file, _)| file).collect_vec(),
        ];
        // A command often gives one run in two forms, so only the best form counts.
        let as_events = sources.iter().map(|files| {
            files
                .iter()
                .flat_map(|it| self.events(it, job.root))
                .collect_vec()
        });
        let as_junit = sources
            .iter()
            .rev()
            .map(|files| files.iter().flat_map(|it| self.junit(it, &paths)).collect());
        let entries = as_events
            .chain(as_junit)
            .find(|entries| !entries.is_empty());
        Ok(self.expected.settle(
            &covered,
            entries.unwrap_or_else(|| vec![(None, exit_code(&run))]),
            None,
            &run,
        ))
    }

    fn events(&self, file: &Utf8Path, root: &Utf8Path) -> Vec<Entry> {
        let suites = self
            .expected
            .suites
            .iter()
            .chain(&self.expected.ignored)
            .cloned()
            .collect_vec();
        let runs = dart::runs_in(file, &self.code, &suites, Some((root, &self.folder)))
            .unwrap_or_default();
        let mut entries = Vec::new();
        for (suite, mut result) in runs.into_iter().flatten() {
            if result.ending != SuiteEnding::Complete
                && !result.tests.iter().any(TestResult::is_unfinished)
            {
                result.tests.push(TestResult::cut_off());
            }
            entries.extend(
                result
                    .tests
                    .into_iter()
                    .map(|test| (Some(suite.clone()), test)),
            );
        }
        entries
    }

    fn junit(&self, file: &Utf8Path, paths: &Paths) -> Vec<Entry> {
        let fits = file
            .metadata()
            .is_ok_and(|metadata| metadata.len() <= MAX_XML_BYTES);
        let text = fits
            .then(|| fs::read_to_string(file).ok())
            .flatten()
            .unwrap_or_default();
        junit::read(&text, paths, |path| {
            self.expected.suites.contains(path) || self.expected.ignored.contains(path)
        })
    }
}

/// With nothing better, the command is one test. Its failure may be a compile error, so it counts as loading.
fn exit_code(run: &Transcript) -> TestResult {
    match run.exit {
        Exit::Code(0) => TestResult::new(TestResult::EXIT_CODE, Status::Passed),
        _ => TestResult::failed(TestResult::EXIT_CODE, Stage::Load, &run.output),
    }
}

fn possible_reports(root: &Utf8Path) -> BTreeMap<Utf8PathBuf, Stamp> {
    let is_searched = |entry: &ignore::DirEntry| {
        !["node_modules", ".git", ".dart_tool", ".testmend"]
            .iter()
            .any(|name| entry.file_name() == *name)
    };
    let report = |entry: ignore::DirEntry| {
        let file = Utf8Path::from_path(entry.path())
            .filter(|it| matches!(it.extension(), Some("xml" | "json" | "jsonl")))?;
        Some((file.to_owned(), Stamp::from(&entry.metadata().ok()?)))
    };
    ignore::WalkBuilder::new(root)
        .standard_filters(false)
        .filter_entry(is_searched)
        .build()
        .flatten()
        .filter_map(report)
        .collect()
}
