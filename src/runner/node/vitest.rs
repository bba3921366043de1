//! Vitest.

use super::{Framework, jest, option, owned};
use crate::words::Names;

pub const VITEST: Framework = Framework {
    name: "vitest",
    programs: &["vitest"],
    configurations: Names("vitest.config.* vitest.workspace.*"),
    dropped: Names(
        "run watch dev --run -w --watch --ui -u --update --bail= --reporter= --outputFile=",
    ),
    allows_no_tests: Some("--passWithNoTests"),
    coverage: Some(["--coverage.enabled=false", "--coverage.reportsDirectory"]),
    arguments: |mut words, request| {
        // Vitest refuses a flag that has both a value and fields.
        for flag in words.iter_mut().filter(|word| *word == "--coverage") {
            *flag += ".enabled";
        }
        // The default reporter tells of errors outside tests, which the report leaves out.
        words.extend(owned("--reporter=default --reporter=json --bail=0"));
        words.push(option("--outputFile.json", request.report));
        Ok([owned("run"), words, request.chosen.clone()].concat())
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
