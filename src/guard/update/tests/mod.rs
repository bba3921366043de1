//! Updates that are written inline. `«old→new»` marks the user's change in the app, and the patch in the tests.

mod dart;
mod files;
mod javascript;

use itertools::Itertools;

use crate::{
    guard::{Finding, Intent, Submission, Verdict, inspect, testing::edited},
    patch::{Origin, Patch},
    project::{Base, Codebase, History, config::Settings},
};

fn judge(before: &Codebase, change: Patch, patch: &Patch) -> Vec<Finding> {
    let history = History {
        uncommitted: change.clone(),
        bases: vec![Base {
            change,
            ..Base::default()
        }],
        ..History::default()
    };
    inspect(Submission {
        before,
        patch,
        origin: &Origin::Model("any".to_owned()),
        intent: Intent::Update { base: 0 },
        history: &history,
        settings: &Settings::default(),
    })
}

fn findings(app: &[(&str, &str)], tests: &[(&str, &str)]) -> Vec<Finding> {
    let (base, _) = edited(&[app, tests].concat());
    let (change, patch) = (edited(app).1, edited(tests).1);
    judge(&base.with(&change), change, &patch)
}

/// Asserts the verdict on each line of `cases`, which takes the place of `CASE` in the suite.
#[track_caller]
fn assert_verdicts(
    expected: Verdict,
    app: &[(&str, &str)],
    (path, suite): (&str, &str),
    cases: &str,
) {
    let cases = cases.lines().map(str::trim).filter(|case| !case.is_empty());
    let wrong = cases.filter_map(|case| {
        let found = findings(app, &[(path, &suite.replace("CASE", case))]);
        let reasons = found.iter().map(|finding| &finding.reason).collect_vec();
        let parses = found
            .iter()
            .all(|finding| !finding.reason.contains("does not parse"));
        let verdict = Verdict::of(&found);
        (verdict != expected || !parses).then(|| format!("{case}\n    {verdict:?}: {reasons:?}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "expected {expected:?}:\n{wrong}");
}
