use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::testing::{path, seeded};

const SUITE: &str = "test/a_test.dart";

/// The events of one suite that registers `count` tests, up to the end of its loading.
fn loaded(count: usize) -> Vec<Value> {
    vec![
        json!({"type": "start"}),
        json!({"type": "suite", "suite": {"id": 0, "path": "/my project/test/a_test.dart"}}),
        json!({"type": "testStart", "time": 0, "test": {"id": 1, "name": "loading a", "suiteID": 0, "groupIDs": []}}),
        ended(1, "success"),
        json!({"type": "group", "group": {"suiteID": 0, "parentID": null, "testCount": count}}),
    ]
}

fn started(id: u64, name: &str) -> Value {
    json!({"type": "testStart", "time": 1, "test": {"id": id, "name": name, "suiteID": 0, "groupIDs": [2], "line": 171, "column": 5, "root_line": 9, "root_column": 3}})
}

fn ended(id: u64, result: &str) -> Value {
    json!({"type": "testDone", "testID": id, "result": result, "time": 2})
}

fn error(id: u64, text: &str) -> Value {
    json!({"type": "error", "testID": id, "error": text, "stackTrace": ""})
}

fn done(success: Option<bool>) -> Value {
    json!({"type": "done", "success": success})
}

fn tally(events: &[Value]) -> Tally {
    let mut tally = Tally::new("/my project".into(), &RelPath::root());
    for event in events {
        tally.read_event(&format!("unfinished noise {{\"a\": {event}"));
    }
    tally
}

fn result(count: usize, events: &[Value], exit: Exit) -> SuiteResult {
    tally(&[&loaded(count), events].concat())
        .finish(&[path(SUITE)], exit)
        .remove(SUITE)
        .unwrap()
}

#[test]
fn a_full_run_is_green_and_knows_where_its_tests_are() {
    let result = result(
        1,
        &[started(3, "adds"), ended(3, "success"), done(Some(true))],
        Exit::Code(0),
    );
    assert!(result.is_green());
    assert_eq!(
        result.tests[0].declared_at.as_ref().unwrap().to_string(),
        "test/a_test.dart:9"
    );
}

#[test]
fn nothing_short_of_a_full_run_is_green() {
    let passed = [started(3, "adds"), ended(3, "success")];
    let then = |events: &[Value]| [&passed, events].concat();
    for (why, count, events, exit) in [
        ("no done event", 1, then(&[]), 0),
        ("closed early", 1, then(&[done(None)]), 0),
        ("a test has no result", 2, then(&[done(Some(true))]), 0),
        (
            "an error after the test",
            1,
            then(&[error(3, "late"), done(Some(false))]),
            1,
        ),
        (
            "a forged pass",
            1,
            then(&[error(3, "late"), ended(3, "success"), done(Some(true))]),
            0,
        ),
        (
            "a forged end",
            1,
            then(&[done(Some(true)), done(Some(false))]),
            0,
        ),
        ("the runner disagrees", 1, then(&[done(Some(false))]), 1),
        ("the exit code disagrees", 1, then(&[done(Some(true))]), 1),
    ] {
        assert!(
            !result(count, &events, Exit::Code(exit)).is_green(),
            "{why}"
        );
    }
}

#[test]
fn a_failed_set_up_all_explains_the_missing_tests() {
    let result = result(
        2,
        &[
            started(3, "cart (setUpAll)"),
            error(3, "boom"),
            ended(3, "error"),
            done(Some(false)),
        ],
        Exit::Code(1),
    );
    assert_eq!(
        (result.ending, result.tests[0].stage),
        (SuiteEnding::Complete, Stage::SetUpAll)
    );
}

#[test]
fn the_running_test_is_blamed_for_an_exit_or_a_hang() {
    assert_eq!(
        result(1, &[started(3, "adds")], Exit::Code(0)).ending,
        SuiteEnding::Exited
    );
    assert_eq!(
        result(1, &[started(3, "adds")], Exit::Silent).ending,
        SuiteEnding::Hung
    );
}

#[test]
fn older_flutter_gives_compile_errors_on_standard_error() {
    let failed = [
        error(
            1,
            "Compilation failed for testPath=/my project/test/a_test.dart",
        ),
        ended(1, "error"),
        done(Some(false)),
    ];
    let mut tally = tally(&[&loaded(0)[..3], &failed].concat());
    tally.read_diagnostic("file:///my%20project/lib/a.dart:1:2: Error: Expected ';' after this.");
    let results = tally.finish(&[path(SUITE)], Exit::Code(1));
    assert!(results[SUITE].tests[0].log.errors[0].contains("\nlib/a.dart:1:2: Error: Expected"));
}

#[test]
fn a_stopped_run_keeps_only_the_suites_that_failed_to_load() {
    let tally = tally(
        &[
            &loaded(0)[..3],
            &[error(1, "lib/a.dart:1:1: Error: boom"), ended(1, "error")],
        ]
        .concat(),
    );
    assert!(
        tally
            .finish(&[path(SUITE), path("test/b_test.dart")], Exit::Stopped)
            .into_keys()
            .eq([path(SUITE)])
    );
}

#[test]
fn a_compiler_killed_for_another_suite_is_not_this_suites_failure() {
    let events = [
        error(1, "the Dart compiler exited unexpectedly."),
        started(3, "adds"),
        ended(3, "success"),
        done(Some(false)),
    ];
    assert!(result(1, &events, Exit::Code(1)).was_poisoned());
}

#[test]
fn a_runner_that_never_starts_leaves_its_words() {
    let mut tally = tally(&[]);
    tally.read_event("No file or variants found for asset: .env.");
    let result = tally
        .finish(&[path(SUITE)], Exit::Code(1))
        .remove(SUITE)
        .unwrap();
    assert_eq!(result.ending, SuiteEnding::NotStarted);
    assert!(result.tests[0].log.errors[0].contains("asset: .env"));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn losing_any_event_of_a_failing_run_never_makes_it_green(keep in prop::collection::vec(any::<bool>(), 11)) {
        let rest = [started(3, "a"), ended(3, "success"), started(4, "b"), error(4, "boom"), ended(4, "failure"), done(Some(false))];
        let events: Vec<Value> = loaded(2).into_iter().chain(rest).zip(keep).filter_map(|(event, keep)| keep.then_some(event)).collect();
        prop_assert!(!tally(&events).finish(&[path(SUITE)], Exit::Code(1))[SUITE].is_green());
    }
}
