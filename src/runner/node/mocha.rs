//! Mocha 9.1 and later.

use std::fs;

use serde::Deserialize;

use super::{Framework, compact, option, owned};
use crate::{
    runner::{Stage, Status, TestResult, expected::Reported, json, paths::Paths},
    words::Names,
};

pub const MOCHA: Framework = Framework {
    name: "mocha",
    programs: &["mocha", "_mocha"],
    configurations: Names(".mocharc.*"),
    dropped: Names(
        "-w --watch -b --bail -R= --reporter= -O= --reporter-option= --reporter-options=",
    ),
    allows_no_tests: None,
    coverage: None,
    arguments: |mut words, request| {
        let hooks = request.report.with_file_name("hooks.cjs");
        fs::write(&hooks, HOOKS)?;
        words.extend(owned("--reporter=json --no-bail"));
        words.push(option("--reporter-option=output", request.report));
        words.push(option("--require", hooks));
        // Named files would be added to those of the configuration.
        let others = request.others.iter();
        words.extend(others.map(|suite| format!("--ignore={suite}")));
        Ok(words)
    },
    name_filter: Some("--grep"),
    read,
    stray_error: &["Exception during run:"],
    loads_all_at_once: true,
};

/// The JSON reporter prints nothing until the end, so a long run would look hung. Tests may stub `fs` later.
const HOOKS: &str = r#"const { writeSync } = require("fs");
exports.mochaHooks = { afterEach() { try { writeSync(1, "\n"); } catch {} } };"#;

#[derive(Deserialize)]
struct Report {
    passes: Vec<Test>,
    pending: Vec<Test>,
    /// With the hooks that failed.
    failures: Vec<Test>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Test {
    title: String,
    full_title: String,
    file: Option<String>,
    #[serde(default)]
    err: serde_json::Value,
}

fn read(text: &str, paths: &Paths) -> Option<Vec<Reported>> {
    let report: Report = json::parse(text)?;
    let entry = |test: Test, status| {
        let stage = match test.title.split_once("\" hook") {
            // Any hook that fails keeps the rest of its group from running.
            Some(("\"before all" | "\"before each" | "\"after all" | "\"after each", _)) => {
                Stage::SetUpAll
            }
            _ => Stage::Test,
        };
        let message = test.err["message"].as_str().unwrap_or_default();
        let error = test.err["stack"].as_str().unwrap_or(message);
        let result = match status {
            Status::Failed => TestResult::failed(&test.full_title, stage, &compact(error, paths)),
            _ => TestResult::new(&test.full_title, status),
        };
        (test.file.and_then(|file| paths.file(&file)), result)
    };
    let all = |tests: Vec<Test>, status| tests.into_iter().map(move |test| entry(test, status));
    let fine = all(report.passes, Status::Passed).chain(all(report.pending, Status::Skipped));
    Some(fine.chain(all(report.failures, Status::Failed)).collect())
}
