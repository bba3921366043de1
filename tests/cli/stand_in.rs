//! The stand-in for package:test is held to recordings of the real one.

use std::{collections::HashMap, fs};

use itertools::Itertools;
use serde_json::Value;

use crate::support::{Sandbox, repository};

/// What testmend reads from a run, test by test, without ids and times.
fn gist(events: &str) -> Vec<String> {
    let mut tests: HashMap<u64, String> = HashMap::new();
    let mut gist = Vec::new();
    for event in events
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok())
    {
        let test = event["testID"].as_u64().and_then(|id| tests.get(&id));
        match event["type"].as_str().unwrap() {
            "testStart" => {
                _ = tests.insert(
                    event["test"]["id"].as_u64().unwrap(),
                    format!("{} {}", event["test"]["name"], event["test"]["line"]),
                )
            }
            "group" => gist.push(format!(
                "group {} of {}",
                event["group"]["name"], event["group"]["testCount"]
            )),
            "testDone" => gist.push(format!(
                "{test:?} {} {} {}",
                event["result"], event["hidden"], event["skipped"]
            )),
            "error" => gist.push(format!(
                "{test:?} {} {}",
                event["isFailure"],
                event["error"].as_str().unwrap().lines().take(2).join("\n")
            )),
            "done" => gist.push(format!("done {}", event["success"])),
            _ => {}
        }
    }
    gist.into_iter().sorted().collect()
}

#[test]
fn gives_the_recorded_events() {
    for case in [
        "dart-async-ordering",
        "dart-exits-early",
        "dart-moved-file",
        "dart-null-or-empty",
        "dart-order-dependent",
        "dart-wrong-operator",
    ] {
        let recorded = |file| {
            fs::read_to_string(repository(&format!(
                "fixtures/cases/{case}/recorded/{file}"
            )))
            .unwrap()
        };
        let project = Sandbox::dart(&format!("fixtures/cases/{case}/project"));
        let output = project
            .isolated("dart")
            .args(["test", "--reporter", "json"])
            .output()
            .unwrap();
        assert_eq!(
            gist(str::from_utf8(&output.stdout).unwrap()),
            gist(&recorded("stdout.jsonl")),
            "{case}"
        );
        assert_eq!(
            output.status.code().unwrap().to_string(),
            recorded("exit-code.txt").trim(),
            "{case}"
        );
    }
}
