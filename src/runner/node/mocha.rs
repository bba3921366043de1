//! Mocha 9.1 and later.

use serde::Deserialize;

use super::{Framework, compact, owned};
use crate::runner::{Stage, Status, TestResult, paths::Paths, roster::Entry};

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
    arguments: |own, request| {
        let report = format!("--reporter-option=output={}", request.report);
        // Named files would be added to those of the configuration.
        let ignored = request.others.iter().map(|suite| format!("--ignore={suite}")).collect();
        Ok([own, owned(["--reporter=json", "--no-bail"]), vec![report], ignored].concat())
    },
    name_filter: Some("--grep"),
    read,
    stray_error: &["Exception during run:"],
    loads_all_at_once: true,
};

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
    let Report { passes, pending, failures } = serde_json::from_str(text).ok()?;
    let entry = |test: Test, status| {
        let stage = match test.title.split_once("\" hook") {
            // Any hook that fails keeps the rest of its group from running.
            Some(("\"before all" | "\"before each" | "\"after all" | "\"after each", _)) => Stage::SetUpAll,
            _ => Stage::Test,
        };
        let error = test.err["stack"].as_str().or(test.err["message"].as_str()).unwrap_or_default();
        let result = match status {
            Status::Failed => TestResult::failed(&test.full_title, stage, &compact(error, paths)),
            _ => TestResult::new(&test.full_title, status),
        };
        (test.file.and_then(|file| paths.file(&file)), result)
    };
    let lists = [(passes, Status::Passed), (pending, Status::Skipped), (failures, Status::Failed)];
    Some(lists.into_iter().flat_map(|(tests, status)| tests.into_iter().map(move |test| entry(test, status))).collect())
}
