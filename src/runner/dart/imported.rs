//! Results that a CI run saved with `--reporter json` or `--file-reporter`, on another machine and perhaps in shards.

use std::{
    fs::File,
    io::{BufRead, BufReader},
};

use anyhow::{Context, Result, bail};
use camino::{Utf8Path, Utf8PathBuf};
use encoding_rs_io::DecodeReaderBytes;
use itertools::Itertools;

use super::{Tally, event::Message};
use crate::{
    path::RelPath,
    project::{Codebase, Package},
    runner::{Results, SuiteResult, process::Exit},
};

/// The results in `files` for those of `suites` that ran to a proper end in every shard.
pub fn import_results(
    files: &[Utf8PathBuf],
    code: &Codebase,
    suites: &[RelPath],
) -> Result<Results> {
    let mut merged = Results::new();
    for file in files {
        let runs =
            runs_in(file, code, suites, None).with_context(|| format!("cannot use {file}"))?;
        if runs.is_empty() {
            bail!(
                "cannot use {file}: it names no suite of this project; \
                 it must hold the output of `--reporter json` or `--file-reporter json:FILE`"
            );
        }
        for (suite, shard) in runs.into_iter().flatten() {
            let result = merged.entry(suite).or_insert_with(SuiteResult::empty);
            result.absorb(shard);
        }
    }
    // Without its diagnostics, which older Flutter keeps out of the events, a failure to load says nothing.
    merged.retain(|suite, result| suites.binary_search(suite).is_ok() && result.ran_its_tests());
    Ok(merged)
}

/// One run among those in a file. melos, for one, interleaves several and marks each line with its package.
#[derive(Default)]
struct Run {
    prefix: String,
    paths: Vec<String>,
    /// Set once it has ended.
    succeeded: Option<bool>,
}

impl Run {
    /// Its first line may hold more than its mark, such as "Running build hooks...", so the likest run gets a line.
    fn claim_on(&self, prefix: &str) -> (bool, usize) {
        let pairs = self.prefix.bytes().zip(prefix.bytes());
        let shared = pairs.take_while(|(own, other)| own == other).count();
        (self.succeeded.is_none(), shared)
    }
}

/// The results of each run in `file`. `place` is the root and folder to assume for one that fits no package.
pub fn runs_in(
    file: &Utf8Path,
    code: &Codebase,
    suites: &[RelPath],
    place: Option<(&Utf8Path, &RelPath)>,
) -> Result<Vec<Results>> {
    let lines = || {
        let reader = BufReader::new(DecodeReaderBytes::new(File::open(file)?));
        let lines = reader.split(b'\n').map_while(Result::ok);
        anyhow::Ok(lines.map(|line| String::from_utf8_lossy(&line).into_owned()))
    };
    let mut runs: Vec<Run> = Vec::new();
    let mut run_of_line = Vec::new();
    for line in lines()? {
        let event = Message::with_prefix(&line);
        if let Some((prefix, Message::Start)) = &event {
            runs.push_mut(Run::default()).prefix = (*prefix).to_owned();
        }
        let likest = |prefix| runs.iter().position_max_by_key(|run| run.claim_on(prefix));
        let index = event.as_ref().and_then(|(prefix, _)| likest(prefix));
        match (index.map(|index| &mut runs[index]), event) {
            (Some(run), Some((_, Message::Suite { suite }))) => run
                .paths
                .extend(suite.path.map(|path| path.replace('\\', "/"))),
            (Some(run), Some((_, Message::Done { success }))) => {
                run.succeeded = Some(success == Some(true))
            }
            _ => {}
        }
        run_of_line.push(index);
    }
    let tally = |run: &Run| match (origin(&run.paths, code, suites), place) {
        (Some((_, package)), Some((root, _))) => Some(Tally::new(root, &package)),
        (Some((root, package)), None) => Some(Tally::new(&root, &package)),
        (None, place) => place.map(|(root, folder)| Tally::new(root, folder)),
    };
    let mut tallies: Vec<Option<Tally>> = runs.iter().map(tally).collect();
    for (line, index) in lines()?.zip(run_of_line) {
        index.and_then(|index| tallies[index].as_mut()?.read_event(&line));
    }
    let finish = |(tally, run): (Option<Tally>, Run)| {
        Some(tally?.finish(&[], Exit::Code(i32::from(run.succeeded != Some(true)))))
    };
    Ok(tallies.into_iter().zip(runs).filter_map(finish).collect())
}

/// Where the project lay when the run was made, and the package that it ran in: the one that fits the most `paths`.
fn origin(paths: &[String], code: &Codebase, suites: &[RelPath]) -> Option<(Utf8PathBuf, RelPath)> {
    let fit = |package: &Package| {
        let is_own = |suite: &&RelPath| code.package_of(suite) == Some(package);
        let own = suites.iter().filter(is_own).collect_vec();
        let root_of = |path| own.iter().find_map(|suite| root_in(path, suite, package));
        let roots = paths
            .iter()
            .map(String::as_str)
            .filter_map(root_of)
            .collect_vec();
        Some((roots.len(), *roots.first()?, package.folder.clone()))
    };
    let mut fits = code.packages().iter().filter_map(fit).sorted();
    let (count, root, package) = fits.next_back()?;
    // `dart test` gives paths from the package, which two packages may share. A guess could credit the wrong one.
    let is_clear = fits.all(|(other, ..)| other < count);
    is_clear.then(|| (root.into(), package))
}

/// The root of the project, if a run's `path` names `suite`. Where it shows none, one is made up.
fn root_in<'a>(path: &'a str, suite: &RelPath, package: &Package) -> Option<&'a str> {
    let is_relative = Some(path) == suite.strip_folder(&package.folder);
    match path.strip_suffix(suite.as_str()) {
        root if is_relative || root == Some("/") => Some("/-"),
        root => Some(root?.strip_suffix('/')?.trim_end_matches('/')),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Case, Folder, path};

    #[test]
    fn reads_a_run_from_another_machine_and_adds_up_shards() {
        let (name, suite) = (
            "flutter-missing-pump-after-tap",
            path("test/servings_picker_test.dart"),
        );
        let file = Case::folder(name).join("recorded/stdout.jsonl");
        let results = import_results(
            &[file.clone(), file],
            &Case::recorded(name).code,
            std::slice::from_ref(&suite),
        )
        .unwrap();
        assert_eq!(
            (
                results[&suite].tests.len(),
                results[&suite].failures().count()
            ),
            (4, 2)
        );
        assert!(
            results[&suite].tests[1].log.errors[0]
                .contains("(test/servings_picker_test.dart:21:5)")
        );
    }

    #[test]
    fn reads_results_as_windows_shells_save_them() {
        let (name, suites) = ("dart-off-by-one", [path("test/trend_test.dart")]);
        let events =
            std::fs::read_to_string(Case::folder(name).join("recorded/stdout.jsonl")).unwrap();
        let text = format!("\u{feff}{}", events.replace('\n', "\r\n"));
        let folder = Folder::with(&[]);
        let file = folder.path().join("results.json");
        for bytes in [
            text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            text.into_bytes(),
        ] {
            std::fs::write(&file, bytes).unwrap();
            let results = import_results(
                std::slice::from_ref(&file),
                &Case::recorded(name).code,
                &suites,
            )
            .unwrap();
            assert!(results[&suites[0]].failures().next().is_some());
        }
    }

    #[test]
    fn a_notice_before_the_first_event_is_not_the_mark_of_its_run() {
        let (name, suites) = ("dart-off-by-one", [path("test/trend_test.dart")]);
        let events =
            std::fs::read_to_string(Case::folder(name).join("recorded/stdout.jsonl")).unwrap();
        let noticed = format!("Running build hooks...{events}");
        let interleaved = noticed
            .lines()
            .map(|line| format!("[a]: {line}\n[ab]: {line}\n"))
            .collect::<String>();
        for text in [noticed.repeat(2), interleaved] {
            let folder = Folder::with(&[("results.json", &text)]);
            let runs = runs_in(
                &folder.path().join("results.json"),
                &Case::recorded(name).code,
                &suites,
                None,
            )
            .unwrap();
            assert_eq!(
                runs.iter()
                    .map(|run| run[&suites[0]].ran_its_tests())
                    .collect_vec(),
                [true, true]
            );
        }
    }

    #[test]
    fn a_cut_off_run_is_not_trusted_and_a_foreign_file_is_an_error() {
        let (name, suites) = ("dart-off-by-one", [path("test/trend_test.dart")]);
        let whole =
            std::fs::read_to_string(Case::folder(name).join("recorded/stdout.jsonl")).unwrap();
        let folder = Folder::with(&[
            ("cut.json", whole.trim_end().rsplit_once('\n').unwrap().0),
            ("other.json", "{}"),
        ]);
        let import = |file: &str| {
            import_results(
                &[folder.path().join(file)],
                &Case::recorded(name).code,
                &suites,
            )
        };
        assert!(import("cut.json").unwrap().is_empty());
        assert!(format!("{:#}", import("other.json").unwrap_err()).contains("names no suite"));
    }
}
