//! Results that a CI run saved with `--reporter json` or `--file-reporter`, on another machine and perhaps in shards.

use std::{
    fs::File,
    io::{BufRead, BufReader},
};

use anyhow::{Context, Result, bail};
use camino::{Utf8Path, Utf8PathBuf};
use encoding_rs_io::DecodeReaderBytes;
use itertools::Itertools;

use super::{Tally, event::Event};
use crate::{
    path::RelPath,
    project::Codebase,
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
            merged
                .entry(suite)
                .or_insert_with(SuiteResult::empty)
                .absorb(shard);
        }
    }
    // Without its diagnostics, which older Flutter keeps out of the events, a failure to load says nothing.
    merged.retain(|suite, result| suites.binary_search(suite).is_ok() && result.ran_its_tests());
    Ok(merged)
}

/// One run among those in a file. melos, for one, interleaves several and marks each line with its package.
struct Run {
    prefix: String,
    paths: Vec<String>,
    /// Set once it has ended.
    succeeded: Option<bool>,
}

impl Run {
    /// Its first line may hold more than its mark, such as "Running build hooks...", so the likest run gets a line.
    fn claim_on(&self, prefix: &str) -> (bool, usize) {
        (
            self.succeeded.is_none(),
            self.prefix
                .bytes()
                .zip(prefix.bytes())
                .take_while(|(own, other)| own == other)
                .count(),
        )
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
        let lines = BufReader::new(DecodeReaderBytes::new(File::open(file)?))
            .split(b'\n')
            .map_while(Result::ok);
        anyhow::Ok(lines.map(|line| String::from_utf8_lossy(&line).into_owned()))
    };
    let mut runs: Vec<Run> = Vec::new();
    let mut run_of_line = Vec::new();
    for line in lines()? {
        let event = Event::with_prefix(&line);
        if let Some((prefix, Event::Start)) = &event {
            runs.push(Run {
                prefix: (*prefix).to_owned(),
                paths: Vec::new(),
                succeeded: None,
            });
        }
        let index = event
            .as_ref()
            .and_then(|(prefix, _)| runs.iter().position_max_by_key(|run| run.claim_on(prefix)));
        match (index.map(|index| &mut runs[index]), event) {
            (Some(run), Some((_, Event::Suite { suite }))) => {
                run.paths.extend(suite.path.map(|it| it.replace('\\', "/")))
            }
            (Some(run), Some((_, Event::Done { success }))) => {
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
    let fit = |package: &RelPath| {
        let prefix_of = |path: &String| {
            suites
                .iter()
                .filter(|suite| {
                    code.package_of(suite)
                        .is_some_and(|own| own.folder == *package)
                })
                .find_map(|suite| {
                    let is_relative = Some(path.as_str()) == suite.strip_folder(package);
                    if is_relative {
                        Some("/")
                    } else {
                        path.strip_suffix(suite.as_str())
                            .filter(|prefix| prefix.ends_with('/'))
                    }
                    .map(str::to_owned)
                })
        };
        let prefixes: Vec<String> = paths.iter().filter_map(prefix_of).collect();
        Some((
            prefixes.len(),
            prefixes.into_iter().next()?,
            package.clone(),
        ))
    };
    let mut fits: Vec<_> = code
        .packages()
        .iter()
        .filter_map(|package| fit(&package.folder))
        .collect();
    fits.sort();
    // `dart test` gives paths from the package, which two packages may share. A guess could credit the wrong one.
    let is_ambiguous = matches!(fits.as_slice(), [.., (second, ..), (best, ..)] if second == best);
    fits.pop()
        .filter(|_| !is_ambiguous)
        .map(|(_, root, package)| {
            (
                if root == "/" {
                    "/-"
                } else {
                    root.trim_end_matches('/')
                }
                .into(),
                package,
            )
        })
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
