//! Jest, whose report Vitest copies.

use serde::Deserialize;

use super::{Framework, compact, owned};
use crate::{
    path::Location,
    platform::shell,
    runner::{Stage, Status, TestResult, expected::Entry, json, paths::Paths},
};

pub const JEST: Framework = Framework {
    name: "jest",
    programs: &["jest"],
    configurations: &["jest.config."],
    dropped: &[
        "--watch",
        "--watchAll",
        "-u",
        "--updateSnapshot",
        "-b",
        "--bail",
        "--json",
        "--outputFile=",
    ],
    allows_no_tests: Some("--passWithNoTests"),
    coverage: Some(["--coverage=false", "--coverageDirectory"]),
    arguments: |own, request| {
        // `--ci` keeps a missing snapshot from being written, and so from passing.
        let fixed = ["--ci", "--json", "--testLocationInResults", "--bail=0"];
        let by_path = (!request.chosen.is_empty()).then(|| "--runTestsByPath".to_owned());
        let report = shell::quote(&format!("--outputFile={}", request.report));
        let has_own_cache = own.iter().any(|word| word.starts_with("--cacheDirectory"));
        let cache = request.cache.iter().filter(|_| !has_own_cache);
        let cache = cache
            .map(|folder| shell::quote(&format!("--cacheDirectory={folder}")))
            .collect();
        Ok([
            own,
            owned(fixed),
            cache,
            vec![report],
            by_path.into_iter().collect(),
            request.chosen.clone(),
        ]
        .concat())
    },
    name_filter: Some("--testNamePattern"),
    read,
    stray_error: &[],
    loads_all_at_once: false,
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    test_results: Vec<Suite>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Suite {
    name: String,
    status: String,
    message: String,
    assertion_results: Vec<Test>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Test {
    full_name: String,
    status: String,
    failure_messages: Option<Vec<String>>,
    location: Option<Position>,
}

#[derive(Deserialize)]
struct Position {
    line: usize,
    column: usize,
}

pub fn read(text: &str, paths: &Paths) -> Option<Vec<Entry>> {
    let mut entries = Vec::new();
    for suite in json::parse::<Report>(text)?.test_results {
        let file = paths.file(&suite.name);
        let result = |test: Test| {
            let name = test.full_name.trim_start();
            let result = match test.status.as_str() {
                "passed" => TestResult::new(name, Status::Passed),
                "failed" => TestResult::failed(
                    name,
                    Stage::Test,
                    &compact(&test.failure_messages.unwrap_or_default().join("\n"), paths),
                ),
                _ => TestResult::new(name, Status::Skipped),
            };
            let place = file.clone().zip(test.location);
            TestResult {
                declared_at: place.map(|(path, Position { line, column })| Location {
                    path,
                    line,
                    column,
                }),
                ..result
            }
        };
        let mut tests: Vec<TestResult> = suite.assertion_results.into_iter().map(result).collect();
        let own_error = suite
            .message
            .split_once("Test suite failed to run")
            .map(|(_, error)| error);
        if own_error.is_some()
            || (suite.status == "failed" && !tests.iter().any(TestResult::is_failure))
        {
            let (name, stage) = if tests.is_empty() {
                (TestResult::LOADING, Stage::Load)
            } else {
                ("(a hook)", Stage::SetUpAll)
            };
            let error = Some(own_error.unwrap_or(&suite.message)).filter(|error| !error.is_empty());
            let error = compact(
                error.unwrap_or("A `beforeAll` or `afterAll` hook failed."),
                paths,
            );
            tests.push(TestResult::failed(name, stage, &error));
        }
        entries.extend(tests.into_iter().map(|test| (file.clone(), test)));
    }
    Some(entries)
}
