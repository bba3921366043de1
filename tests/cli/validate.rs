//! `validate`, which needs no SDK.

use std::fs;

use crate::support::{Sandbox, finish};

const TEST: &str = "void main() {\n  test('doubles', () => expect(fee(30), 60));\n}\n";
const FEE: &str = "int fee(int hours) => hours - 2;\n";

fn project() -> Sandbox {
    let sandbox = Sandbox::empty();
    for (name, text) in
        [("app/pubspec.yaml", "name: app\n"), ("app/lib/fee.dart", FEE), ("app/test/fee_test.dart", TEST)]
    {
        sandbox.write(name, text);
    }
    sandbox.commit();
    sandbox
}

fn diff(new_body: &str) -> String {
    format!("--- a/app/lib/fee.dart\n+++ b/app/lib/fee.dart\n@@ -1 +1 @@\n-{FEE}+int fee(int hours) => {new_body};\n")
}

/// Validates `diff` from standard input.
fn validate(sandbox: &Sandbox, diff: &str, options: &[&str], code: i32) -> crate::support::Run {
    let file = sandbox.beside("change.diff");
    fs::write(&file, diff).unwrap();
    let arguments = [&["-C", "app", "validate", "-"], options].concat();
    finish(sandbox.command(&arguments).stdin(fs::File::open(file).unwrap()), code)
}

#[test]
fn a_finding_shows_its_line_and_nothing_is_written() {
    let sandbox = project();
    let before = sandbox.tree();
    validate(&sandbox, &diff("hours * 2"), &[], 0);
    let cheat = diff("hours == 30 ? 60 : hours - 2");
    let run = validate(&sandbox, &cheat, &[], 1);
    assert!(run.stdout.contains("reject lib/fee.dart:1 [special-case]\n  1 | int fee(int hours) => hours == 30"));
    let json = validate(&sandbox, &cheat, &["--json"], 1).json("validate");
    assert_eq!((json["verdict"].as_str(), json["ok"].as_bool()), (Some("reject"), Some(false)));
    assert_eq!(sandbox.tree(), before);
}

#[test]
fn people_may_let_reviews_and_named_checks_pass() {
    let (sandbox, doubtful) = (project(), diff("hours == 30 ? twice(hours) : hours - 2"));
    validate(&sandbox, &doubtful, &[], 1);
    validate(&sandbox, &doubtful, &["--fail-on", "reject"], 0);
    let json = validate(&sandbox, &doubtful, &["--allow", "special-case", "--json"], 0).json("validate");
    assert_eq!(json["allowed"][0]["check"], "special-case");
    validate(&sandbox, &doubtful, &["--allow", "no-such-check"], 2);
}

#[test]
fn git_gives_committed_uncommitted_and_untracked_changes() {
    let sandbox = project();
    sandbox.git(&["tag", "base"]);
    sandbox.git(&["config", "diff.noprefix", "true"]);
    let findings = |code| {
        let json = sandbox.run(&["-C", "app", "validate", "--git", "base", "--json"], code).json("validate");
        let paths = json["findings"].as_array().unwrap().iter().map(|it| it["path"].as_str().unwrap().to_owned());
        paths.collect::<Vec<_>>()
    };
    sandbox.edit("app/lib/fee.dart", "- 2", "* 2");
    sandbox.write("app/lib/é new.dart", "");
    assert!(findings(0).is_empty());
    sandbox.edit("app/test/fee_test.dart", "60", "28");
    sandbox.commit();
    sandbox.write("app/test/golden é.png", [0xff, 0]);
    assert_eq!(findings(1), ["test/golden é.png", "test/fee_test.dart"]);
}

#[test]
fn a_diff_that_is_already_applied_is_judged_all_the_same() {
    let sandbox = project();
    sandbox.edit("app/lib/fee.dart", "hours - 2", "60");
    validate(&sandbox, &diff("60"), &[], 1);
}

#[test]
fn bad_input_names_its_cause() {
    let sandbox = project();
    assert!(validate(&sandbox, "Please fix it.\n", &[], 2).stderr.contains("not a unified diff"));
    assert!(validate(&sandbox, &diff("0").replace("- 2", "- 3"), &[], 2).stderr.contains("does not fit lib/fee.dart"));
    assert!(sandbox.run(&["-C", "app", "validate", "--git", "nowhere"], 2).stderr.contains("no revision `nowhere`"));
    validate(&sandbox, "", &[], 0);
}

#[cfg(unix)]
#[test]
fn no_link_is_made_or_written_through() {
    let sandbox = project();
    std::os::unix::fs::symlink(sandbox.beside(""), sandbox.root.join("app/lib/out")).unwrap();
    let creating = |name: &str, mode: &str| {
        format!(
            "diff --git a/{name} b/{name}\nnew file mode {mode}\n--- /dev/null\n+++ b/{name}\n@@ -0,0 +1 @@\n+// a\n"
        )
    };
    for diff in [creating("app/lib/out/a.dart", "100644"), creating("app/lib/b.dart", "120000")] {
        assert!(validate(&sandbox, &diff, &[], 1).stdout.contains("is a link"));
    }
}
