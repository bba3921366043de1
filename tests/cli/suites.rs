//! Suites and tests count whatever they are called.

use crate::support::{Sandbox, suite};

fn package(file: &str, body: &str) -> Sandbox {
    let passing = suite("app/a.dart", "test('passes', () {});");
    Sandbox::package(&[
        ("lib/a.dart", ""),
        ("test/ok_test.dart", &passing),
        (file, &suite("app/a.dart", body)),
    ])
}

#[test]
fn a_suite_runs_although_its_name_reads_as_a_uri() {
    let project = package(
        "test/C#/100%25_test.dart",
        "test('fails', () => expect(1, 2));",
    );
    assert_eq!(
        project.run(&["check", "--json"], 1).json("outcome")["causes"][0]["kind"],
        "assertion"
    );
}

#[test]
fn included_paths_run_and_half_an_emoji_keeps_its_failure() {
    let project = package(
        "e2e/a_test.dart",
        "test('cuts', () => expect('😀'.substring(0, 1), 'a'));",
    );
    project.write("dart_test.yaml", "include: base.yaml");
    project.write("base.yaml", "paths: [test, e2e]");
    assert!(project.run(&["check"], 1).stdout.contains("Expected"));
}

#[test]
fn a_test_may_be_named_like_a_hook() {
    let project = package(
        "test/a_test.dart",
        "test('once (setUpAll)', () {}); test('(tearDownAll)', () {});",
    );
    assert_eq!(
        project.run(&["check", "--json"], 0).json("outcome")["tests"]["passed"],
        3
    );
}

#[cfg(unix)]
#[test]
fn a_suite_that_the_runner_never_mentions_is_not_green() {
    use std::{fs, os::unix::fs::PermissionsExt};

    let project = package("test/a_test.dart", "test('fails', () => expect(1, 2));");
    project.write(".tool-versions", "dart path:sdk");
    project.write(
        "sdk/bin/dart",
        "#!/bin/sh\necho '{\"type\":\"start\"}'\necho '{\"type\":\"done\",\"success\":true}'\n",
    );
    fs::set_permissions(
        project.root.join("sdk/bin/dart"),
        PermissionsExt::from_mode(0o755),
    )
    .unwrap();
    assert!(project.run(&["check"], 2).stdout.contains("nothing"));
}
