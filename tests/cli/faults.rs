//! Tests, candidates and surroundings that misbehave. Each ends in a clear message and an untouched project.

use std::{
    fs,
    path::Path,
    process::{Child, Command, Stdio},
    thread,
    time::Duration,
};

use crate::{
    FEE_REPAIR,
    support::{
        Sandbox, edited,
        provider::{Provider, patch},
        succeed, suite,
    },
    wrong_fee,
};

pub fn wait_until(condition: impl Fn() -> bool) {
    let is_met = |_| condition() || (thread::sleep(Duration::from_millis(50)), false).1;
    assert!((0..2400).any(is_met), "waited two minutes in vain");
}

/// A package whose one test writes its process id to the returned file and then spins.
fn spinning() -> (Sandbox, std::path::PathBuf) {
    let project = Sandbox::package(&[("lib/a.dart", "export 'dart:io';")]);
    let marker = project.beside("pid");
    let body = format!(
        "test('spins', () {{\n    File(r'{}').writeAsStringSync('$pid');\n    while (true) {{}}\n  }});",
        marker.display()
    );
    project.write("test/a_test.dart", suite("app/a.dart", &body));
    (project, marker)
}

fn start(project: &Sandbox, arguments: &[&str]) -> Child {
    project
        .command(arguments)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

fn interrupt(testmend: Child) {
    succeed(Command::new("sh").args(["-c", &format!("kill -INT {}", testmend.id())]));
    let output = testmend.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(130));
    assert!(
        String::from_utf8(output.stderr)
            .unwrap()
            .contains("interrupted; no file was changed")
    );
}

pub fn has_started(marker: &Path) -> bool {
    fs::read(marker).is_ok_and(|pid| !pid.is_empty())
}

pub fn assert_gone(marker: &Path) {
    let state = || {
        Command::new("ps")
            .args(["-o", "stat=", "-p", &fs::read_to_string(marker).unwrap()])
            .output()
            .unwrap()
            .stdout
    };
    wait_until(|| matches!(state().trim_ascii().first(), None | Some(b'Z')));
}

#[test]
fn ctrl_c_ends_the_test_process_and_a_second_testmend_is_turned_away() {
    let (project, marker) = spinning();
    let before = project.tree();
    let first = start(&project, &["fix", "--apply"]);
    wait_until(|| has_started(&marker));
    assert!(
        project
            .run(&["plan"], 2)
            .stderr
            .contains("another testmend is working on this project")
    );
    interrupt(first);
    assert_gone(&marker);
    assert_eq!(project.tree(), before);
}

#[test]
fn ctrl_c_is_heard_while_the_model_thinks() {
    let (project, provider) = (
        wrong_fee(&[]),
        Provider::answering(|_, _| patch(&[FEE_REPAIR]).set_delay(Duration::from_secs(600))),
    );
    let before = project.tree();
    let testmend = start(&project, &provider.flags(&["fix", "--apply"]));
    wait_until(|| !provider.prompts().is_empty());
    interrupt(testmend);
    assert_eq!(project.tree(), before);
}

#[test]
fn a_spinning_test_is_ended_and_named() {
    let (project, marker) = spinning();
    let report = project
        .run(&["fix", "--apply", "--json", "--timeout", "25"], 1)
        .json("outcome");
    assert_eq!(
        [
            &report["causes"][0]["kind"],
            &report["causes"][0]["tests"][0]["name"]
        ],
        ["hang", "spins"]
    );
    assert_gone(&marker);
}

#[test]
fn a_spinning_candidate_is_ended_without_any_timeout() {
    let provider = Provider::replacing(&[
        (
            "lib/fee.dart",
            "=> hours - 2;",
            "{\n  while (hours > 0) {\n    hours %= hours + 1;\n  }\n  return hours;\n}",
        ),
        FEE_REPAIR,
    ]);
    let project = wrong_fee(&[]);
    let before = project.tree();
    project.run(&provider.flags(&["fix", "--apply"]), 0);
    assert_eq!(project.tree(), edited(&before, &[FEE_REPAIR]));
}

#[test]
fn a_candidate_that_fills_the_memory_is_ended() {
    let project = wrong_fee(&[]);
    const HOARD: &str = "{\n  final all = [];\n  while (all.length < 400) {\n    all.add(List.filled(1000000, hours));\n  }\n  return hours * 2;\n}";
    let provider = Provider::replacing(&[("lib/fee.dart", "=> hours - 2;", HOARD), FEE_REPAIR]);
    let before = project.tree();
    project.run(&provider.flags(&["fix", "--apply"]), 0);
    assert_eq!(
        project.tree(),
        edited(&before, &[FEE_REPAIR]),
        "the first would pass, if it got its 3 GB"
    );
}

#[test]
fn an_exit_with_status_zero_blames_only_its_own_suite() {
    let project = Sandbox::package(&[
        ("lib/a.dart", "export 'dart:io';"),
        (
            "test/a_test.dart",
            &suite("app/a.dart", "test('leaves', () => exit(0));"),
        ),
        (
            "test/b_test.dart",
            &suite("app/a.dart", "test('passes', () {});"),
        ),
    ]);
    let report = project.run(&["check", "--json"], 1).json("outcome");
    assert_eq!(
        report["causes"][0]["tests"],
        serde_json::json!([{"suite": "test/a_test.dart", "name": "leaves"}])
    );
    assert_eq!(report["tests"]["passed"], 1);
}

#[test]
fn a_flood_and_thousands_of_failures_make_a_short_report() {
    let body = "test('floods', () {\n    for (var n = 0; n < 2000; n++) print('x' * 10000);\n  });\n  \
                for (var n = 0; n < 3000; n++) test('case $n', () => broken());";
    let project = Sandbox::package(&[
        ("lib/a.dart", "void broken() => throw StateError('broken');"),
        ("test/a_test.dart", &suite("app/a.dart", body)),
    ]);
    let report = project.run(&["check"], 1).stdout;
    assert!(
        report.contains("and 2997 more") && report.lines().count() < 20,
        "{report}"
    );
}

#[test]
fn a_run_that_rewrites_the_tests_proves_nothing() {
    let library = "import 'dart:io';\n\nvoid tidy() => File('test/fee_test.dart').writeAsStringSync('void main() {}');\n\nint fee(int hours) => hours - 2;\n";
    let project = wrong_fee(&[("lib/fee.dart", library)]);
    let (before, provider) = (
        project.tree(),
        Provider::replacing(&[(
            "lib/fee.dart",
            "=> hours - 2;",
            "{\n  tidy();\n  return hours * 2;\n}",
        )]),
    );
    project.run(&provider.flags(&["fix", "--apply"]), 1);
    assert_eq!(project.tree(), before);
}

#[test]
fn odd_files_and_a_damaged_cache_do_not_stop_a_repair() {
    let project = Sandbox::dart("examples/dart_orders");
    project.write("lib/latin.dart", b"// caf\xe9\n");
    project.write("lib/binary.dart", [0, 159, 146, 150].repeat(1000));
    project.write(
        "lib/deep.dart",
        format!("var a = {}1{};", "[".repeat(20_000), "]".repeat(20_000)),
    );
    project.write("lib/huge.dart", "var max = 1;\n".repeat(400_000));
    std::os::unix::fs::symlink("..", project.root.join("test/loop")).unwrap();
    project.run(&["plan"], 3);

    let cached = ignore::WalkBuilder::new(project.beside("cache"))
        .standard_filters(false)
        .build()
        .flatten();
    cached
        .filter(|entry| entry.file_type().unwrap().is_file())
        .for_each(|entry| fs::write(entry.path(), "damaged").unwrap());
    project.run(&["fix", "--apply"], 0);
    assert!(
        project
            .read("lib/shipping.dart")
            .starts_with("import 'dart:math';")
    );
}

#[test]
fn a_read_only_file_stops_the_whole_repair() {
    let project = Sandbox::dart("examples/dart_orders");
    let before = project.tree();
    fs::set_permissions(
        project.root.join("lib/shipping.dart"),
        std::os::unix::fs::PermissionsExt::from_mode(0o444),
    )
    .unwrap();
    assert!(
        project
            .run(&["fix", "--apply"], 2)
            .stderr
            .contains("lib/shipping.dart is read-only")
    );
    assert_eq!(project.tree(), before);
}
