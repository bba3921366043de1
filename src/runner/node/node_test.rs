//! `node --test`, in Node 20 and later.

use std::{collections::BTreeMap, fs};

use anyhow::{Context, Result};
use itertools::Itertools;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::{Framework, Request, compact, owned};
use crate::{
    path::{Location, RelPath},
    platform::shell,
    runner::{Stage, Status, TestResult, expected::Entry, json, paths::Paths},
};

pub const NODE_TEST: Framework = Framework {
    name: "node:test",
    programs: &["node", "tsx"],
    configurations: &[],
    dropped: &[
        "--test",
        "--watch",
        "--test-update-snapshots",
        "--test-reporter=",
        "--test-reporter-destination=",
    ],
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

const OPTIONS_WITH_VALUE: [&str; 13] = [
    "-r",
    "--require",
    "--import",
    "--loader",
    "--experimental-loader",
    "-C",
    "--conditions",
    "--env-file",
    "--tsconfig",
    "--test-name-pattern",
    "--test-skip-pattern",
    "--test-concurrency",
    "--test-timeout",
];

fn arguments(own: Vec<String>, request: &Request<'_>) -> Result<Vec<String>> {
    let reporter = request.report.with_file_name("reporter.mjs");
    fs::write(&reporter, REPORTER)?;
    let reporter = Url::from_file_path(&reporter)
        .ok()
        .context("the temporary folder is not absolute")?;
    // The second reporter keeps a long run from looking silent.
    let mut options = owned([
        "--test",
        "--test-reporter=dot",
        "--test-reporter-destination=stdout",
    ]);
    let added = [
        format!("--test-reporter={reporter}"),
        format!("--test-reporter-destination={}", request.report),
    ];
    options.extend(added.map(|option| shell::quote(&option)));
    let mut files = Vec::new();
    for word in own {
        if word.starts_with('-')
            || options
                .last()
                .is_some_and(|last| OPTIONS_WITH_VALUE.contains(&last.as_str()))
        {
            options.push(word);
        } else {
            files.push(word);
        }
    }
    Ok([
        options,
        if request.chosen.is_empty() {
            files
        } else {
            request.chosen.clone()
        },
    ]
    .concat())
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

fn read(text: &str, paths: &Paths) -> Option<Vec<Entry>> {
    let mut files: BTreeMap<Option<RelPath>, File> = BTreeMap::new();
    let (mut names, mut entries, mut has_ended) = (Vec::new(), Vec::new(), false);
    for event in text.lines().filter_map(json::parse::<Event>) {
        let path = paths
            .file(&event.file)
            .filter(|path| !event.file.is_empty() && !path.is_root());
        let is_whole_file = event.nesting == 0 && path.is_some() && paths.file(&event.name) == path;
        let file = files.entry(path.clone()).or_default();
        match event.r#type.as_str() {
            "test:enqueue" if !is_whole_file => file.open += 1,
            "test:stderr" => file.errors += &event.message,
            "test:start" => _ = names.splice(event.nesting.min(names.len()).., [event.name]),
            "test:plan" => has_ended |= event.nesting == 0,
            "test:fail" if is_whole_file => {
                let error = compact(
                    if file.errors.is_empty() {
                        &event.error
                    } else {
                        &file.errors
                    },
                    paths,
                );
                entries.push((
                    path,
                    TestResult::failed(TestResult::LOADING, Stage::Load, &error),
                ));
            }
            // A file with no results passes as one test. That is right for a helper, and an early exit for a suite.
            "test:pass" if is_whole_file => entries.push((path, TestResult::cut_off())),
            "test:pass" | "test:fail" => {
                file.open -= 1;
                let name = names
                    .iter()
                    .take(event.nesting)
                    .chain([&event.name])
                    .join(" ");
                entries.extend(result(&event, &name, paths).map(|result| {
                    let place = path.clone().zip(event.line.zip(event.column));
                    let declared_at =
                        place.map(|(path, (line, column))| Location { path, line, column });
                    (
                        path,
                        TestResult {
                            declared_at,
                            ..result
                        },
                    )
                }));
            }
            _ => {}
        }
    }
    // After `process.exit(0)` the file passes, and its queued tests are never heard of again.
    let has_failed = |path: &Option<RelPath>| {
        entries
            .iter()
            .any(|(of, test)| of == path && test.is_failure())
    };
    let cut_off = files
        .into_iter()
        .filter(|(path, file)| file.open > 0 && !has_failed(path))
        .collect_vec();
    entries.extend(
        cut_off
            .into_iter()
            .map(|(path, _)| (path, TestResult::cut_off())),
    );
    has_ended.then_some(entries)
}

fn result(event: &Event, name: &str, paths: &Paths) -> Option<TestResult> {
    let is_set = |flag: &Value| !matches!(flag, Value::Null | Value::Bool(false));
    let failed = |stage| {
        Some(TestResult::failed(
            name,
            stage,
            &compact(&event.error, paths),
        ))
    };
    match (
        event.r#type.as_str(),
        event.kind.as_str(),
        event.failure.as_str(),
    ) {
        // These say only that another result explains them.
        (_, _, "subtestsFailed") | ("test:pass", "suite", _) => None,
        _ if is_set(&event.skip) || is_set(&event.todo) => {
            Some(TestResult::new(name, Status::Skipped))
        }
        ("test:pass", ..) => Some(TestResult::new(name, Status::Passed)),
        (_, "suite", _) => failed(Stage::SetUpAll),
        _ => failed(Stage::Test),
    }
}
