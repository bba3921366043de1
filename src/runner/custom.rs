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
    expected::{self, ExpectedSuites, Reported},
    junit,
    paths::Paths,
    process::{self, Exit},
    transcript::Transcript,
};
use crate::{
    path::RelPath,
    platform::Stamp,
    project::{Codebase, config::CommandLine, paths_in, unfiltered_walk},
    words::Names,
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

        let mut fresh = possible_reports(job.root);
        fresh.retain(|file, stamp| before.get(file) != Some(stamp));
        let printed = vec![output.path().to_owned().try_into()?];
        let sources = [printed, fresh.into_keys().collect_vec()];
        let events = |files: &Vec<Utf8PathBuf>| {
            Vec::from_iter(files.iter().flat_map(|file| self.events(file, job.root)))
        };
        let junit = |files: &Vec<Utf8PathBuf>| {
            Vec::from_iter(files.iter().flat_map(|file| self.junit(file, &paths)))
        };
        // A command often gives one run in two forms, so only the best form counts.
        let as_junit = sources.iter().rev().map(junit);
        let mut forms = sources.iter().map(events).chain(as_junit);
        let entries = forms.find(|entries| !entries.is_empty());
        let entries = entries.unwrap_or_else(|| vec![(None, exit_code(&run))]);
        Ok(self.expected.settle(&covered, entries, None, &run))
    }

    fn events(&self, file: &Utf8Path, root: &Utf8Path) -> Vec<Reported> {
        let suites = Vec::from_iter(self.expected.known().cloned());
        let runs = dart::runs_in(file, &self.code, &suites, Some((root, &self.folder)));
        let mut entries = Vec::new();
        for (suite, result) in runs.into_iter().flatten().flatten() {
            let is_accounted_for = result.ending == SuiteEnding::Complete
                || result.tests.iter().any(TestResult::is_unfinished);
            let cut_off = (!is_accounted_for).then(TestResult::cut_off);
            let tests = result.tests.into_iter().chain(cut_off);
            entries.extend(tests.map(|test| (Some(suite.clone()), test)));
        }
        entries
    }

    fn junit(&self, file: &Utf8Path, paths: &Paths) -> Vec<Reported> {
        let fits = file.metadata().is_ok_and(|own| own.len() <= MAX_XML_BYTES);
        let text = fits.then(|| fs::read_to_string(file).ok()).flatten();
        let is_suite = |path: &RelPath| self.expected.known().contains(path);
        junit::read(&text.unwrap_or_default(), paths, is_suite)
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
    const UNSEARCHED: Names = Names("node_modules .git .dart_tool .testmend");
    let mut walk = unfiltered_walk(root);
    walk.filter_entry(|entry| !UNSEARCHED.has(&entry.file_name().to_string_lossy()));
    let is_report = |file: &Utf8PathBuf| matches!(file.extension(), Some("xml" | "json" | "jsonl"));
    let stamp = |file: &Utf8Path| Some(Stamp::from(&file.symlink_metadata().ok()?));
    let reports = paths_in(&walk).filter(is_report);
    BTreeMap::from_iter(reports.filter_map(|file| stamp(&file).map(|stamp| (file, stamp))))
}
