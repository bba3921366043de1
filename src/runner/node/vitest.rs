//! Vitest.

use super::{Framework, jest, owned};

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
        "--coverage",
        "--bail=",
        "--reporter=",
        "--outputFile=",
        "--passWithNoTests",
    ],
    arguments: |own, request| {
        // The default reporter tells of errors outside tests, which the report leaves out.
        let fixed =
            ["--reporter=default", "--reporter=json", "--coverage.enabled=false", "--bail=0", "--passWithNoTests"];
        let report = format!("--outputFile.json={}", request.report);
        Ok([owned(["run"]), own, owned(fixed), vec![report], request.chosen.clone()].concat())
    },
    name_filter: Some("--testNamePattern"),
    read: jest::read,
    stray_error: &["⎯ Unhandled Rejection", "⎯ Uncaught Exception", "⎯ Unhandled Error "],
    loads_all_at_once: false,
};
