//! Each command as the README shows it.

use crate::{
    FEE_REPAIR,
    support::{Sandbox, Tree, edited, finish, provider::Provider, pubspec, suite},
    wrong_fee,
};

const EXAMPLE: &str = "examples/dart_orders";

fn example_repaired(before: &Tree) -> Tree {
    edited(
        before,
        &[
            ("lib/order.dart", "'money.dart'", "'src/money.dart'"),
            (
                "lib/shipping.dart",
                "/// Five",
                "import 'dart:math';\n\n/// Five",
            ),
        ],
    )
}

#[test]
fn check_explains_from_any_subfolder() {
    let project = Sandbox::dart(EXAMPLE);
    let before = project.tree();
    let report = project
        .run(&["-C", "lib/src", "check", "--json"], 1)
        .json("outcome");
    let places: Vec<_> = report["causes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|cause| cause["location"]["path"].as_str().unwrap())
        .collect();
    assert_eq!(places, ["lib/order.dart", "lib/shipping.dart"]);
    assert_eq!(project.tree(), before);
}

#[test]
fn fix_repairs_by_rule_and_rollback_undoes_it() {
    let project = Sandbox::dart(EXAMPLE);
    let before = project.tree();
    let report = project
        .run(&["fix", "--apply", "--json"], 0)
        .json("outcome");
    assert_eq!(
        (
            report["status"].as_str(),
            report["tests"]["passed"].as_u64()
        ),
        (Some("repaired"), Some(3))
    );
    assert_eq!(project.tree(), example_repaired(&before));

    project.git(&["check-ignore", "-q", ".testmend/snapshots"]);
    assert!(
        project
            .run(&["fix", "--apply"], 0)
            .stdout
            .contains("The tests pass: 3 passed")
    );
    assert_eq!(
        project
            .run(&["rollback", "--list", "--json"], 0)
            .json("rollback")["snapshots"][0]["state"],
        "applied"
    );
    project.run(&["rollback", "--json"], 0).json("rollback");
    assert_eq!(project.tree(), before);
}

#[test]
fn a_bom_and_crlf_survive_without_git() {
    let project = Sandbox::copy_of(EXAMPLE);
    let windows = |tree: &Tree| -> Tree {
        let convert = |bytes: &[u8]| {
            format!(
                "\u{feff}{}",
                str::from_utf8(bytes).unwrap().replace('\n', "\r\n")
            )
            .into_bytes()
        };
        tree.iter()
            .map(|(name, bytes)| {
                (
                    name.clone(),
                    if name.ends_with(".dart") {
                        convert(bytes)
                    } else {
                        bytes.clone()
                    },
                )
            })
            .collect()
    };
    project.resolve("");
    let clean = project.tree();
    windows(&clean)
        .iter()
        .for_each(|(name, bytes)| project.write(name, bytes));

    project.run(&["-y"], 0);
    assert_eq!(project.tree(), windows(&example_repaired(&clean)));
    project.run(&["rollback"], 0);
    assert_eq!(project.tree(), windows(&clean));
}

#[test]
fn plan_changes_nothing_and_its_patch_applies_with_git() {
    let project = Sandbox::dart(EXAMPLE);
    let (before, out) = (project.tree(), project.beside("fix.diff"));
    assert!(
        project
            .run(&["plan", "--out", out.to_str().unwrap()], 3)
            .stdout
            .contains("+import 'dart:math';")
    );
    project.run(&["fix"], 3);
    assert_eq!(project.tree(), before);
    assert!(!project.root.join(".testmend").exists());

    project.git(&["apply", out.to_str().unwrap()]);
    assert_eq!(project.tree(), example_repaired(&before));
}

#[test]
fn fix_after_plan_reuses_it_only_on_an_unchanged_tree() {
    let (project, provider) = (
        wrong_fee(&[]),
        Provider::replacing(&[FEE_REPAIR, FEE_REPAIR]),
    );
    project.run(&provider.flags(&["plan"]), 3);
    project.edit("test/fee_test.dart", "doubles", "is twice");
    project.run(&provider.flags(&["plan"]), 3);
    assert_eq!(provider.prompts().len(), 2);

    let before = project.tree();
    assert!(
        !project
            .run(&provider.flags(&["fix", "--apply"]), 0)
            .stderr
            .contains("suite")
    );
    assert_eq!(
        (provider.prompts().len(), project.tree()),
        (2, edited(&before, &[FEE_REPAIR]))
    );
}

#[test]
fn rollback_keeps_later_edits_and_needs_force_over_them() {
    let project = Sandbox::dart(EXAMPLE);
    let before = project.tree();
    project.run(&["fix", "--apply"], 0);
    project.edit("lib/shipping.dart", "300", "350");
    project.edit("lib/order.dart", "src/money", "package:orders/src/money");
    let mine = project.tree();

    assert!(
        project
            .run(&["rollback"], 1)
            .stdout
            .contains("lib/order.dart")
    );
    assert_eq!(project.tree(), mine);
    assert!(
        project
            .run(&["rollback", "--force"], 0)
            .stdout
            .contains("rollback --id 2")
    );
    assert_eq!(
        project.tree(),
        edited(&before, &[("lib/shipping.dart", "300", "350")])
    );
    project.run(&["rollback", "--id", "2"], 0);
    assert_eq!(project.tree(), mine);
}

#[test]
fn test_and_changed_select_suites() {
    let project = wrong_fee(&[
        ("lib/ok.dart", "const ok = 1;"),
        (
            "test/ok_test.dart",
            &suite("app/ok.dart", "test('ok', () => expect(ok, 1));"),
        ),
    ]);
    project.run(&["check", "--test", "ok_*"], 0);
    assert!(
        project
            .run(&["check", "--test", "none_*"], 2)
            .stderr
            .contains("--test")
    );
    assert!(
        project
            .run(&["check", "--changed"], 0)
            .stdout
            .contains("affect no test")
    );
    project.edit("lib/ok.dart", "1", "2");
    assert_eq!(
        project
            .run(&["check", "--changed", "--json"], 1)
            .json("outcome")["suites"]["ranUnpatched"],
        serde_json::json!(["test/ok_test.dart"])
    );
}

#[test]
fn unresolved_packages_get_the_command_to_run() {
    let project = Sandbox::copy_of(EXAMPLE);
    assert!(
        project.run(&["check", "--json"], 2).json("outcome")["error"]
            .as_str()
            .unwrap()
            .contains("run `dart pub get`")
    );
    assert!(project.run(&["doctor"], 2).stdout.contains("pub get"));
    project.resolve("");
    assert_eq!(
        project.run(&["doctor", "--json"], 0).json("doctor")["ok"],
        true
    );
    project.write(
        "pubspec.yaml",
        pubspec("orders", "dependencies: {path: any}"),
    );
    assert!(
        project
            .run(&["fix"], 2)
            .stderr
            .contains("path has not been fetched")
    );
}

#[test]
fn bad_configuration_and_runner_arguments_are_named() {
    let project = wrong_fee(&[]);
    assert!(
        project
            .run(&["check", "--", "--no-such-flag"], 2)
            .stderr
            .contains("--no-such-flag")
    );
    project.write("testmend.config.json", "{\n  \"maxAtempts\": 1\n}");
    assert!(
        project
            .run(&["check"], 2)
            .stderr
            .contains("line 2, key `maxAtempts`")
    );
}

#[test]
fn a_projects_file_cannot_waive_approval() {
    let project = Sandbox::dart(EXAMPLE);
    project.write(".testmendrc.json", r#"{"approvalRequired": false}"#);
    assert!(
        project
            .run(&["fix", "--quiet"], 3)
            .stderr
            .contains("ignored `approvalRequired: false`")
    );
    finish(
        project
            .command(&["fix"])
            .env("TESTMEND_APPROVAL_REQUIRED", "false"),
        0,
    );
}

#[test]
fn a_suite_in_which_nothing_runs_is_not_green() {
    let project = Sandbox::package(&[
        ("lib/a.dart", ""),
        (
            "test/a_test.dart",
            &suite("app/a.dart", "test('a', () {}, skip: true);"),
        ),
    ]);
    assert!(project.run(&["check"], 2).stderr.contains("no test ran"));
}

#[test]
fn doctor_looks_for_the_program_of_a_custom_command() {
    let project = Sandbox::empty();
    project.write(
        "testmend.config.json",
        r#"{"customTestCommand": "no-such-runner test"}"#,
    );
    assert!(
        project
            .run(&["doctor", "--json"], 2)
            .stdout
            .contains("cannot find `no-such-runner`")
    );
}
