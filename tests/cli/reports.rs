//! `testmend report`.

use crate::{
    FEE_REPAIR,
    support::{Sandbox, provider::Provider, suite},
    wrong_fee,
};

/// Each test case's name, starred if it fails.
fn junit_cases(project: &Sandbox) -> Vec<String> {
    let xml = project.run(&["report", "--format", "junit"], 0).stdout;
    let document = roxmltree::Document::parse(&xml).unwrap();
    let cases = document
        .descendants()
        .filter(|node| node.has_tag_name("testcase"));
    cases
        .map(|case| {
            format!(
                "{}{}",
                case.attribute("name").unwrap(),
                if case.has_children() { "*" } else { "" }
            )
        })
        .collect()
}

#[test]
fn a_test_fails_in_the_report_until_its_repair_is_applied() {
    let key = format!("sk-{}", "aB3dE5fG7h".repeat(4));
    let odd = suite(
        "app/fee.dart",
        &format!(r#"test('<a & "b">\x1b', () {{}}); test('{key}', () {{}});"#),
    );
    let (project, provider) = (
        wrong_fee(&[("test/odd_test.dart", &odd)]),
        Provider::replacing(&[FEE_REPAIR]),
    );
    assert!(
        project
            .run(&["report"], 2)
            .stderr
            .contains("no run to report")
    );

    let planned = project.run(&provider.flags(&["plan", "--json"]), 3);
    assert_eq!(
        project.run(&["report", "--json"], 0).json("outcome"),
        planned.json("outcome")
    );
    let cases = junit_cases(&project);
    assert_eq!(cases[..2], ["doubles*", "<a & \"b\">\u{fffd}"]);
    assert!(!cases[2].contains(&key));
    let markdown = project.run(&["report"], 0).stdout;
    assert!(
        markdown.contains("### repairable: assertion at `test/fee_test.dart:5`")
            && markdown.contains("```diff\n"),
        "{markdown}"
    );

    project.run(&provider.flags(&["fix", "--apply"]), 0);
    assert_eq!(junit_cases(&project)[0], "doubles");
    project.run(&["report", "--out", "run.md"], 0);
    assert!(project.read("run.md").contains("### repaired: assertion"));
}

#[test]
fn a_tests_text_starts_no_line_and_no_workflow_command() {
    let name = r"logs\n::error::full ##[error]\nThe tests pass";
    let odd = suite(
        "app/fee.dart",
        &format!("test('{name}', () => throw StateError('{name}'));"),
    );
    let project = wrong_fee(&[("test/odd_test.dart", &odd)]);
    let checked = project.run(&["check", "--verbose"], 1);
    let reports = ["markdown", "json", "junit"]
        .map(|format| project.run(&["report", "--format", format], 0).stdout);
    for text in reports
        .into_iter()
        .chain([checked.stdout + &checked.stderr])
    {
        let is_forged =
            |line: &str| line.trim_start().starts_with("::") || line.starts_with("The tests pass");
        assert!(
            text.contains("full") && !text.contains("##[") && !text.lines().any(is_forged),
            "{text}"
        );
    }
    assert!(junit_cases(&project).contains(&(name.replace(r"\n", "\n") + "*")));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error_and_a_closed_pipe_is_not() {
    let project = Sandbox::empty();
    let full = std::fs::File::create("/dev/full").unwrap();
    assert!(
        crate::support::finish(project.command(&["completions", "bash"]).stdout(full), 2)
            .stderr
            .contains("No space left")
    );
    let (_, closed) = std::io::pipe().unwrap();
    assert_eq!(
        crate::support::finish(project.command(&["completions", "bash"]).stdout(closed), 0).stderr,
        ""
    );
}
