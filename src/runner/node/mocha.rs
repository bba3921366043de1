//! Mocha 9.1 and later.

use std::fs;

use serde::Deserialize;

use super::{Framework, compact, owned};
use crate::{
    platform::shell,
    runner::{Stage, Status, TestResult, expected::Entry, json, paths::Paths},
};

pub const MOCHA: Framework = Framework {
    name: "mocha",
    programs: &["mocha", "_mocha"],
    configurations: &[".mocharc."],
    dropped: &[
        "-w",
        "--watch",
        "-b",
        "--bail",
        "-R=",
        "--reporter=",
        "-O=",
        "--reporter-option=",
        "--reporter-options=",
    ],
    allows_no_tests: None,
    coverage: None,
    arguments: |own, request| {
        let hooks = request.report.with_file_name("hooks.cjs");
        fs::write(&hooks, HOOKS)?;
        let added = [
            format!("--reporter-option=output={}", request.report),
            format!("--require={hooks}"),
        ];
        // Named files would be added to those of the configuration.
        let ignored = request
            .others
            .iter()
            .map(|suite| format!("--ignore={suite}"))
            .collect();
        Ok([
            own,
            owned(["--reporter=json", "--no-bail"]),
            added.map(|option| shell::quote(&option)).to_vec(),
            ignored,
        ]
        .concat())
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

fn read(text: &str, paths: &Paths) -> Option<Vec<Entry>> {
    let Report {
        passes,
        pending,
        failures,
    } = json::parse(text)?;
    let entry = |test: Test, status| {
        let stage = match test.title.split_once("\" hook") {
            // Any hook that fails keeps the rest of its group from running.
            Some(("\"before all" | "\"before each" | "\"after all" | "\"after each", _)) => {
                Stage::SetUpAll
            }
            _ => Stage::Test,
        };
        let error = test.err["stack"]
            .as_str()
            .or(test.err["message"].as_str())
            .unwrap_or_default();
        let result = match status {
            Status::Failed => TestResult::failed(&test.full_title, stage, &compact(error, paths)),
            _ => TestResult::new(&test.full_title, status),
        };
        (test.file.and_then(|file| paths.file(&file)), result)
    };
    let lists = [
        (passes, Status::Passed),
        (pending, Status::Skipped),
        (failures, Status::Failed),
    ];
    Some(
        lists
            .into_iter()
            .flat_map(|(tests, status)| tests.into_iter().map(move |test| entry(test, status)))
            .collect(),
    )
}
