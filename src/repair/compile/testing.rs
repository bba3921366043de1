//! Projects with compile errors, each marked in the text as `«code|message»`.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use crate::{
    diagnose::{CompileError, Symptom},
    patch::Change,
    repair::harness::Sample,
    syntax::Source,
    testing::{Folder, path, resolved},
};

static MARK: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"«(.*?)\|(.*?)»").unwrap());

/// Without a suite among `files`, there is one that imports the first of them.
pub fn broken(files: &[(&str, &str)]) -> Sample {
    let plain = unmarked(files);
    let mut sample = Sample::failing(&borrowed(&plain), "Failed to load");
    let errors = files
        .iter()
        .zip(&plain)
        .flat_map(|((name, marked), (_, text))| {
            let source = Source::new(path(name), text.as_str());
            MARK.captures_iter(marked).map(move |mark| CompileError {
                file: (*name).to_owned(),
                location: Some(
                    source.location_of(
                        MARK.replace_all(&marked[..mark.get_match().start()], "$1")
                            .len(),
                    ),
                ),
                message: mark[2].to_owned(),
                details: "^".repeat(mark[1].encode_utf16().count()),
            })
        });
    sample.cause.symptom = Symptom::CompileError;
    sample.cause.failures[0].symptom = Symptom::CompileError;
    sample.cause.failures[0].compile_errors = errors.collect();
    sample
}

/// The same, with packages that `pub get` fetched.
pub fn broken_with(files: &[(&str, &str)], dependencies: &[(&str, &str)]) -> (Folder, Sample) {
    let (folder, code) = resolved(&borrowed(&unmarked(files)), dependencies);
    let mut sample = broken(files);
    sample.code = code;
    (folder, sample)
}

/// The last commit changed `file`, which read `before`.
pub fn once(mut sample: Sample, file: &str, before: Option<&str>) -> Sample {
    let change = Change {
        before: before.map(Into::into),
        after: sample.code.text(&path(file)),
    };
    sample.history.commits.resize(1, Default::default());
    sample.history.commits[0].extend([(path(file), change)]);
    sample
}

fn unmarked<'a>(files: &[(&'a str, &str)]) -> Vec<(&'a str, String)> {
    let mut plain = files
        .iter()
        .map(|(name, text)| (*name, MARK.replace_all(text, "$1").into_owned()))
        .collect_vec();
    if !files.iter().any(|(name, _)| name.ends_with("_test.dart")) {
        plain.push((
            "test/a_test.dart",
            format!(
                "import '{}';\n",
                files[0].0.replacen("lib/", "package:app/", 1)
            ),
        ));
    }
    plain
}

fn borrowed<'a>(files: &'a [(&str, String)]) -> Vec<(&'a str, &'a str)> {
    files
        .iter()
        .map(|(name, text)| (*name, text.as_str()))
        .collect()
}
