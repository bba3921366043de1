//! `node --test`, in Node 20 and later.

use std::{collections::BTreeMap, fs};

use anyhow::{Context, Result};
use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::{Framework, RunOptions, compact, option, owned};
use crate::{
    path::RelPath,
    runner::{Stage, Status, TestResult, expected::Reported, json, paths::Paths},
    words::Names,
};

pub const NODE_TEST: Framework = Framework {
    name: "node:test",
    programs: &["node", "tsx"],
    configurations: Names(""),
    dropped: Names(
        "--test --watch --test-update-snapshots --test-reporter= --test-reporter-destination=",
    ),
    allows_no_tests: None,
    coverage: None,
    arguments,
    // Before Node 22, a pattern sees a test's own name without those of its groups.
    name_filter: None,
    read,
    stray_error: &[],
    loads_all_at_once: false,
};

/// Node's own reporters do not say which file a passing test is in. This one passes on the events as they are.
const REPORTER: &str = r#"export default async function* (events) {
  for await (const { type, data: { details = {}, ...data } } of events) {
    const cause = details.error?.cause ?? details.error;
    const error = details.error && String(cause?.stack ?? cause);
    yield JSON.stringify({ ...data, type, error, kind: details.type, failure: details.error?.failureType }) + "\n";
  }
}"#;

const OPTIONS_WITH_VALUE: Names = Names(
    "-r --require --import --loader --experimental-loader -C --conditions --env-file --tsconfig \
     --test-name-pattern --test-skip-pattern --test-concurrency --test-timeout",
);

fn arguments(own: Vec<String>, request: &RunOptions<'_>) -> Result<Vec<String>> {
    let reporter = request.report.with_file_name("reporter.mjs");
    fs::write(&reporter, REPORTER)?;
    let reporter = Url::from_file_path(&reporter).ok();
    let reporter = reporter.context("the temporary folder is not absolute")?;
    // The second reporter keeps a long run from looking silent.
    let mut options = owned("--test --test-reporter=dot --test-reporter-destination=stdout");
    options.push(option("--test-reporter", reporter));
    options.push(option("--test-reporter-destination", request.report));
    let mut files = request.chosen.clone();
    for word in own {
        let is_value = OPTIONS_WITH_VALUE.has(&options[options.len() - 1]);
        if word.starts_with('-') || is_value {
            options.push(word);
        } else if request.chosen.is_empty() {
            files.push(word);
        }
    }
    Ok([options, files].concat())
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    r#type: String,
    name: String,
    nesting: usize,
    file: String,
    line: Option<usize>,
    column: Option<usize>,
    message: String,
    error: String,
    kind: String,
    failure: String,
    /// `true`, or a reason.
    skip: Value,
    todo: Value,
}

/// What is known so far of the tests in one file.
#[derive(Default)]
struct File {
    /// How many were queued and have not ended.
    open: isize,
    errors: String,
}

fn read(text: &str, paths: &Paths) -> Option<Vec<Reported>> {
    let mut files: BTreeMap<Option<RelPath>, File> = BTreeMap::new();
    let (mut names, mut entries, mut has_ended) = (Vec::new(), Vec::new(), false);
    for event in text.lines().filter_map(json::parse::<Event>) {
        let path = paths.file(&event.file);
        let path = path.filter(|path| !event.file.is_empty() && !path.is_root());
        let is_whole_file = event.nesting == 0 && path.is_some() && paths.file(&event.name) == path;
        let file = files.entry(path.clone()).or_default();
        match event.r#type.as_str() {
            "test:enqueue" if !is_whole_file => file.open += 1,
            "test:stderr" => file.errors += &event.message,
            "test:start" => _ = names.splice(event.nesting.min(names.len()).., [event.name]),
            "test:plan" => has_ended |= event.nesting == 0,
            "test:fail" if is_whole_file => {
                let printed = Some(&file.errors).filter(|errors| !errors.is_empty());
                let error = compact(printed.unwrap_or(&event.error), paths);
                entries.push((path, TestResult::unloaded(&error)));
            }
            // A file with no results passes as one test. That is right for a helper, and an early exit for a suite.
            "test:pass" if is_whole_file => entries.push((path, TestResult::cut_off())),
            "test:pass" | "test:fail" => {
                file.open -= 1;
                let groups = names.iter().take(event.nesting);
                let name = groups.chain([&event.name]).join(" ");
                if let Some(test) = result(&event, &name, paths) {
                    let test = test.at(path.as_ref(), event.line.zip(event.column));
                    entries.push((path, test));
                }
            }
            _ => {}
        }
    }
    // After `process.exit(0)` the file passes, and its queued tests are never heard of again.
    for (path, file) in files {
        let has_failed = |(of, test): &Reported| *of == path && test.is_failure();
        if file.open > 0 && !entries.iter().any(has_failed) {
            entries.push((path, TestResult::cut_off()));
        }
    }
    has_ended.then_some(entries)
}

fn result(event: &Event, name: &str, paths: &Paths) -> Option<TestResult> {
    let is_set = |flag: &Value| !matches!(flag, Value::Null | Value::Bool(false));
    let failed = |stage| TestResult::failed(name, stage, &compact(&event.error, paths));
    Some(match (&*event.r#type, &*event.kind, &*event.failure) {
        // These say only that another result explains them.
        (_, _, "subtestsFailed") | ("test:pass", "suite", _) => return None,
        _ if is_set(&event.skip) || is_set(&event.todo) => TestResult::new(name, Status::Skipped),
        ("test:pass", ..) => TestResult::new(name, Status::Passed),
        (_, "suite", _) => failed(Stage::SetUpAll),
        _ => failed(Stage::Test),
    })
}
