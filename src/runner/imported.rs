//! Results that a CI run saved with `--reporter json` or `--file-reporter`, on another machine and perhaps in shards.

use std::{
    fs::File,
    io::{BufRead, BufReader},
};

use anyhow::{Context, Result, bail};
use camino::{Utf8Path, Utf8PathBuf};

use super::{Ending, Results, Tally, event::Event, process::Exit};
use crate::{path::RelPath, project::Codebase};

/// The results in `files` for those of `suites` that ran to a proper end in every shard.
pub fn import_results(files: &[Utf8PathBuf], code: &Codebase, suites: &[RelPath]) -> Result<Results> {
    let mut merged = Results::new();
    for file in files {
        for (suite, shard) in read(file, code, suites).with_context(|| format!("cannot use {file}"))? {
            let result = merged
                .entry(suite)
                .or_insert_with(|| super::SuiteResult { ending: Ending::Complete, ..Default::default() });
            result.tests.extend(shard.tests);
            result.elapsed += shard.elapsed;
            if shard.ending != Ending::Complete {
                result.ending = shard.ending;
            }
        }
    }
    // Without its diagnostics, which older Flutter keeps out of the events, a failure to load says nothing.
    merged.retain(|suite, result| suites.binary_search(suite).is_ok() && result.ran_its_tests());
    Ok(merged)
}

fn read(file: &Utf8Path, code: &Codebase, suites: &[RelPath]) -> Result<Results> {
    let lines = || {
        Ok::<_, std::io::Error>(
            BufReader::new(File::open(file)?)
                .split(b'\n')
                .map_while(Result::ok)
                .map(|line| String::from_utf8_lossy(&line).into_owned()),
        )
    };
    let (mut paths, mut succeeded) = (Vec::new(), false);
    for event in lines()?.filter_map(|line| Event::parse(&line)) {
        match event {
            Event::Suite { suite } => paths.extend(suite.path.map(|path| path.replace('\\', "/"))),
            Event::Done { success } => succeeded = success == Some(true),
            _ => {}
        }
    }
    let Some((root, package)) = origin(&paths, code, suites) else {
        bail!(
            "it names no suite of this project; it must hold the output of `--reporter json` or `--file-reporter json:FILE`"
        );
    };
    let mut tally = Tally::new(&root, &package);
    lines()?.for_each(|line| _ = tally.read_event(&line));
    Ok(tally.finish(&[], Exit::Code(i32::from(!succeeded))))
}

/// Where the project lay when the run was made, and the package that it ran in: the one that fits the most `paths`.
fn origin(paths: &[String], code: &Codebase, suites: &[RelPath]) -> Option<(Utf8PathBuf, RelPath)> {
    let fit = |package: &RelPath| {
        let prefix_of = |path: &String| {
            suites.iter().filter(|suite| code.package_of(suite).is_some_and(|own| own.folder == *package)).find_map(
                |suite| {
                    let is_relative = Some(path.as_str()) == suite.strip_folder(package);
                    if is_relative {
                        Some("/")
                    } else {
                        path.strip_suffix(suite.as_str()).filter(|prefix| prefix.ends_with('/'))
                    }
                    .map(str::to_owned)
                },
            )
        };
        let prefixes: Vec<String> = paths.iter().filter_map(prefix_of).collect();
        Some((prefixes.len(), prefixes.into_iter().next()?, package.clone()))
    };
    let mut fits: Vec<_> = code.packages().iter().filter_map(|package| fit(&package.folder)).collect();
    fits.sort();
    // `dart test` gives paths from the package, which two packages may share. A guess could credit the wrong one.
    let is_ambiguous = matches!(fits.as_slice(), [.., (second, ..), (best, ..)] if second == best);
    fits.pop()
        .filter(|_| !is_ambiguous)
        .map(|(_, root, package)| (if root == "/" { "/-" } else { root.trim_end_matches('/') }.into(), package))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Case, Folder, path};

    #[test]
    fn reads_a_run_from_another_machine_and_adds_up_shards() {
        let (name, suite) = ("flutter-missing-pump-after-tap", path("test/servings_picker_test.dart"));
        let file = Case::folder(name).join("recorded/stdout.jsonl");
        let results =
            import_results(&[file.clone(), file], &Case::recorded(name).code, std::slice::from_ref(&suite)).unwrap();
        assert_eq!((results[&suite].tests.len(), results[&suite].failures().count()), (4, 2));
        assert!(results[&suite].tests[1].log.errors[0].contains("(test/servings_picker_test.dart:21:5)"));
    }

    #[test]
    fn a_cut_off_run_is_not_trusted_and_a_foreign_file_is_an_error() {
        let (name, suites) = ("dart-off-by-one", [path("test/trend_test.dart")]);
        let whole = std::fs::read_to_string(Case::folder(name).join("recorded/stdout.jsonl")).unwrap();
        let folder = Folder::with(&[("cut.json", whole.trim_end().rsplit_once('\n').unwrap().0), ("other.json", "{}")]);
        let import = |file: &str| import_results(&[folder.path().join(file)], &Case::recorded(name).code, &suites);
        assert!(import("cut.json").unwrap().is_empty());
        assert!(format!("{:#}", import("other.json").unwrap_err()).contains("names no suite"));
    }
}
