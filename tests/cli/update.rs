//! A change of the user's that breaks tests, and both readings of it.

use serde_json::{Value, json};

use crate::support::{Sandbox, edited, provider::Provider, suite};

const FEES: &str = "lib/fees.dart";
const TESTS: &str = "test/fees_test.dart";
const CODE: &str = "\
int fee(int hours) => hours * 20;

String label(int hours) => '$hours hours';

bool isFree(int h) => h <= 1;
";

fn green() -> Sandbox {
    let tests = "test('fee', () {\n    expect(fee(1), 20);\n    expect(fee(3), 60);\n  });\n  \
                 test('label', () => expect(label(2), '2 hours'));\n  \
                 test('free', () => expect(isFree(1), isTrue));";
    Sandbox::package(&[(FEES, CODE), (TESTS, &suite("app/fees.dart", tests))])
}

fn changed(from: &str, to: &str) -> Sandbox {
    let project = green();
    project.edit(FEES, from, to);
    project
}

fn culprits(outcome: &Value) -> &Value {
    &outcome["causes"][0]["culprits"]
}

fn line(number: usize) -> Value {
    json!([{ "path": FEES, "startLine": number, "endLine": number }])
}

const NEW_FEES: [(&str, &str, &str); 2] =
    [(TESTS, "1), 20", "1), 25"), (TESTS, "3), 60", "3), 75")];

#[test]
fn update_records_the_new_values_only_when_told_and_can_be_undone() {
    let project = changed("* 20", "* 25");
    let before = project.tree();
    let out = project.beside("update.diff");
    let shown = project
        .run(&["update", "--out", out.to_str().unwrap()], 3)
        .stdout;
    assert!(
        shown.contains("Your change at lib/fees.dart:1 breaks this:"),
        "{shown}"
    );
    assert!(shown.contains("`testmend update --apply`"), "{shown}");
    assert!(
        std::fs::read_to_string(out)
            .unwrap()
            .contains("+    expect(fee(3), 75);")
    );
    assert_eq!(project.tree(), before);

    let outcome = project
        .run(&["update", "--apply", "--json"], 0)
        .json("outcome");
    assert_eq!(*culprits(&outcome), line(1));
    assert_eq!(project.tree(), edited(&before, &NEW_FEES));
    project.run(&["rollback"], 0);
    assert_eq!(project.tree(), before);
}

#[test]
fn fix_puts_back_one_operator_of_a_refactoring_and_only_if_allowed() {
    let project = changed("(int h) => h <= 1", "(int hours) => hours < 1");
    let before = project.tree();
    let shown = project.run(&["fix", "--apply"], 3).stdout;
    assert!(
        shown.contains("`testmend update`") && shown.contains("`testmend fix --allow undo`"),
        "{shown}"
    );
    assert_eq!(project.tree(), before);

    project.run(&["fix", "--apply", "--allow", "undo"], 0);
    assert_eq!(
        project.tree(),
        edited(&before, &[(FEES, "hours < 1", "hours <= 1")])
    );
}

#[test]
fn a_plan_to_repair_is_not_taken_for_an_update() {
    let project = changed("* 20", "* 25");
    let before = project.tree();
    project.run(&["plan", "--allow", "undo"], 3);
    project.run(&["update", "--apply", "--allow", "undo"], 0);
    assert_eq!(project.tree(), edited(&before, &NEW_FEES));
}

#[test]
fn an_accident_is_named_and_neither_recorded_nor_shown_to_a_model() {
    let project = changed("'$hours hours'", "'$hours hours'.substring(9)");
    let (before, provider) = (project.tree(), Provider::replacing(&[]));
    let outcome = project
        .run(&provider.flags(&["update", "--apply", "--json"]), 1)
        .json("outcome");
    assert!(
        outcome["causes"][0]["note"]
            .as_str()
            .unwrap()
            .contains("accident"),
        "{outcome:#}"
    );
    assert_eq!(*culprits(&outcome), line(3));
    assert_eq!((project.tree(), provider.prompts().len()), (before, 0));
}

#[test]
fn a_committed_change_is_found_on_a_branch_or_with_since() {
    let project = changed("* 20", "* 25");
    project.git(&["branch", "-M", "main"]);
    project.git(&["commit", "-qam", "Raise the fee"]);
    let before = project.tree();
    assert!(
        project
            .run(&["update", "--apply"], 1)
            .stdout
            .contains("--since")
    );
    assert!(
        project
            .run(&["update", "--since", "nowhere"], 2)
            .stderr
            .contains("`nowhere`")
    );
    assert_eq!(
        *culprits(
            &project
                .run(&["update", "--since", "HEAD~", "--json"], 3)
                .json("outcome")
        ),
        line(1)
    );

    project.git(&["checkout", "-qb", "dearer"]);
    project.git(&["branch", "-f", "main", "HEAD~"]);
    project.edit(FEES, "bool isFree", "// The first hour.\nbool isFree");
    project.run(&["update", "--apply"], 0);
    assert_eq!(project.tree()[TESTS], edited(&before, &NEW_FEES)[TESTS]);
}

#[test]
fn a_test_that_failed_before_or_that_is_new_stays_as_it_is() {
    let project = changed("'$hours hours'", "'$hours h'");
    project.commit();
    project.edit(FEES, "* 20", "* 25");
    project.edit(
        TESTS,
        "test('free'",
        "test('cap', () => expect(fee(9), 100));\n  test('free'",
    );
    let before = project.tree();
    let shown = project.run(&["update", "--apply"], 1).stdout;
    assert!(
        shown.contains("It failed before your change too") && shown.contains("new in your change"),
        "{shown}"
    );
    assert_eq!(project.tree(), edited(&before, &NEW_FEES));
}

#[test]
fn a_models_rewording_of_the_change_waits_for_allow_undo() {
    let project = changed(
        "hours * 20",
        "[for (var hour = 0; hour < hours; hour++) 25].fold(0, (a, b) => a + b)",
    );
    let before = project.tree();
    let provider = Provider::answering(|_, _| {
        crate::support::provider::patch(&[(FEES, "a + b", "a + b - 5")])
    });
    let outcome = project
        .run(&provider.flags(&["fix", "--apply", "--json"]), 3)
        .json("outcome");
    assert_eq!(outcome["repairs"][0]["steps"][0]["by"], "model");
    let findings = outcome["repairs"][0]["findings"].as_array().unwrap();
    assert!(
        findings.iter().any(|finding| finding["check"] == "undo"),
        "{outcome:#}"
    );
    assert_eq!(project.tree(), before);
    assert!(provider.prompts()[0].contains("-int fee(int hours) => hours * 20;"));
}

#[test]
fn a_model_may_update_the_tests_but_neither_loosen_them_nor_edit_the_app() {
    let project = Sandbox::package(&[
        (FEES, CODE),
        (
            TESTS,
            &suite(
                "app/fees.dart",
                "test('fee', () => expect(fee(3), fee(1) * 3));",
            ),
        ),
    ]);
    project.edit(FEES, "* 20", "* 20 + 5");
    let before = project.tree();
    const RIGHT: (&str, &str, &str) = (TESTS, "fee(1) * 3", "65");
    let provider = Provider::replacing(&[
        (FEES, " + 5", ""),
        (TESTS, "fee(1) * 3", "greaterThan(0)"),
        RIGHT,
    ]);
    let run = project
        .command(&provider.flags(&["update", "--json"]))
        .output()
        .unwrap();
    let outcome: Value = serde_json::from_slice(&run.stdout).unwrap();
    let diff = outcome["diff"].as_str().unwrap();
    assert!(
        diff.contains("expect(fee(3), 65)") && !diff.contains("lib/"),
        "{outcome:#}"
    );
    assert_eq!(project.tree(), before);
}

#[test]
fn a_suite_for_deleted_code_goes_only_after_review() {
    const OLD_TESTS: &str = "test/label_test.dart";
    let project = Sandbox::package(&[
        (FEES, CODE),
        (
            TESTS,
            &suite("app/fees.dart", "test('fee', () => expect(fee(1), 20));"),
        ),
        (
            OLD_TESTS,
            &suite(
                "app/fees.dart",
                "test('label', () => expect(label(2), '2 hours'));",
            ),
        ),
    ]);
    project.edit(FEES, "String label(int hours) => '$hours hours';\n\n", "");
    let before = project.tree();
    let outcome = project
        .run(&["update", "--apply", "--json"], 3)
        .json("outcome");
    let diff = outcome["diff"].as_str().unwrap();
    assert!(
        diff.contains(&format!("--- a/{OLD_TESTS}\n+++ /dev/null")),
        "{outcome:#}"
    );
    assert_eq!(outcome["causes"][0]["ending"], "needs-review");
    project.run(&["update", "--apply", "--test", OLD_TESTS], 3);
    assert_eq!(project.tree(), before);
}

/// `script` lends the terminal, and passes on what it reads.
#[cfg(target_os = "linux")]
#[test]
fn in_a_terminal_each_culprit_gets_its_own_answer() {
    use crate::support::{TESTMEND, finish};

    let project = changed("* 20", "* 25");
    project.edit(FEES, "h <= 1", "h < 1");
    let (before, answers) = (project.tree(), project.beside("answers"));
    std::fs::write(&answers, "u\nr\ny\n").unwrap();
    let mut command = project.isolated("script");
    command
        .args(["-qec", "\"$PROGRAM\" fix", "/dev/null"])
        .env("PROGRAM", TESTMEND);
    let shown = finish(command.stdin(std::fs::File::open(answers).unwrap()), 0).stdout;
    assert_eq!(
        shown.matches("Did you mean this change?").count(),
        2,
        "{shown}"
    );
    assert_eq!(
        project.tree(),
        edited(&edited(&before, &NEW_FEES), &[(FEES, "h < 1", "h <= 1")])
    );
}
