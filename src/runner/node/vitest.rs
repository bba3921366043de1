//! Vitest.

use super::{Framework, jest, owned};
use crate::platform::shell;

pub const VITEST: Framework = Framework {
    name: "vitest",
    programs: &["vitest"],
    configurations: &["vitest.config.", "vitest.workspace."],
    dropped: &[
        "run",
        "watch",
        "dev",
        "--run",
        "-w",
        "--watch",
        "--ui",
        "-u",
        "--update",
        "--bail=",
        "--reporter=",
        "--outputFile=",
    ],
    allows_no_tests: Some("--passWithNoTests"),
    coverage: Some(["--coverage.enabled=false", "--coverage.reportsDirectory"]),
    arguments: |own, request| {
        // The default reporter tells of errors outside tests, which the report leaves out.
        let fixed = ["--reporter=default", "--reporter=json", "--bail=0"];
        let report = shell::quote(&format!("--outputFile.json={}", request.report));
        // Vitest refuses a flag that has both a value and fields.
        let spelt_out = |word: String| {
            if word == "--coverage" {
                "--coverage.enabled".to_owned()
            } else {
                word
            }
        };
        Ok([
            owned(["run"]),
            own.into_iter().map(spelt_out).collect(),
            owned(fixed),
            vec![report],
            request.chosen.clone(),
        ]
        .concat())
    },
    name_filter: Some("--testNamePattern"),
    read: jest::read,
    stray_error: &[
        "⎯ Unhandled Rejection",
        "⎯ Uncaught Exception",
        "⎯ Unhandled Error ",
    ],
    loads_all_at_once: false,
};
