//! Jest, whose report Vitest copies.

use serde::Deserialize;

use super::{Framework, compact, option, owned};
use crate::{
    runner::{Stage, Status, TestResult, expected::Reported, json, paths::Paths},
    words::Names,
};

pub const JEST: Framework = Framework {
    name: "jest",
    programs: &["jest"],
    configurations: Names("jest.config.*"),
    dropped: Names("--watch --watchAll -u --updateSnapshot -b --bail --json --outputFile="),
    allows_no_tests: Some("--passWithNoTests"),
    coverage: Some(["--coverage=false", "--coverageDirectory"]),
    arguments: |mut words, request| {
        let has_own_cache = words
            .iter()
            .any(|word| word.starts_with("--cacheDirectory"));
        // `--ci` keeps a missing snapshot from being written, and so from passing.
        words.extend(owned("--ci --json --testLocationInResults --bail=0"));
        let cache = request.cache.iter().filter(|_| !has_own_cache);
        words.extend(cache.map(|folder| option("--cacheDirectory", folder)));
        words.push(option("--outputFile", request.report));
        words.extend((!request.chosen.is_empty()).then(|| "--runTestsByPath".to_owned()));
        Ok([words, request.chosen.clone()].concat())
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

pub fn read(text: &str, paths: &Paths) -> Option<Vec<Reported>> {
    let mut entries = Vec::new();
    for suite in json::parse::<Report>(text)?.test_results {
        let file = paths.file(&suite.name);
        let result = |test: Test| {
            let name = test.full_name.trim_start();
            let errors = test.failure_messages.unwrap_or_default().join("\n");
            let result = match test.status.as_str() {
                "passed" => TestResult::new(name, Status::Passed),
                "failed" => TestResult::failed(name, Stage::Test, &compact(&errors, paths)),
                _ => TestResult::new(name, Status::Skipped),
            };
            result.at(file.as_ref(), test.location.map(|at| (at.line, at.column)))
        };
        let mut tests: Vec<TestResult> = suite.assertion_results.into_iter().map(result).collect();
        let (_, own_error) = suite.message.split_once("Test suite failed to run").unzip();
        let is_unexplained = suite.status == "failed" && !tests.iter().any(TestResult::is_failure);
        if own_error.is_some() || is_unexplained {
            let error = match own_error.unwrap_or(&suite.message) {
                "" => "A `beforeAll` or `afterAll` hook failed.".to_owned(),
                error => compact(error, paths),
            };
            tests.push(match tests[..] {
                [] => TestResult::unloaded(&error),
                _ => TestResult::failed("(a hook)", Stage::SetUpAll, &error),
            });
        }
        entries.extend(tests.into_iter().map(|test| (file.clone(), test)));
    }
    Some(entries)
}
