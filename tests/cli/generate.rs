//! `testmend generate` on plain Dart. `tests/generate_flutter.rs` has the widgets.

use std::process::Command;

use serde_json::Value;

use crate::support::{Sandbox, finish, succeed, suite};

const FARE: &str = "
int fare(int age, {bool isPeak = false}) {
  if (age < 0) throw ArgumentError.value(age);
  if (age >= 65 && !isPeak) return 0;
  return age < 18 ? 150 : 300;
}
";

fn dart(project: &Sandbox, arguments: &[&str]) -> Command {
    let mut command = project.isolated(which::which("dart").unwrap().to_str().unwrap());
    command.args(arguments);
    command
}

/// The kind of a subject's skip, or "tested".
fn fate<'a>(generation: &'a Value, name: &str) -> &'a str {
    let subject = generation["subjects"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["name"] == name)
        .unwrap();
    subject["skipped"]["kind"].as_str().unwrap_or("tested")
}

#[test]
fn its_tests_pass_catch_faults_and_can_be_undone() {
    let project = Sandbox::package(&[(
        "lib/fare.dart",
        &format!("\u{feff}{}", FARE.replace('\n', "\r\n")),
    )]);
    let before = project.tree();
    assert!(
        project
            .run(&["generate"], 3)
            .stdout
            .contains("high confidence")
    );
    assert_eq!(project.tree(), before);

    let generation = project
        .run(&["generate", "--apply", "--json"], 0)
        .json("generate");
    assert_eq!(generation["files"][0]["path"], "test/fare_test.dart");
    let (tests, written) = (project.read("test/fare_test.dart"), project.tree());
    assert!(
        tests.contains("test('returns 300 when age is 18', () {\n      expect(fare(18), 300);"),
        "{tests}"
    );
    assert_eq!(written.len(), before.len() + 1);
    succeed(&mut dart(&project, &["analyze", "--fatal-infos", "test"]));
    project.run(&["check"], 0);

    for flags in [
        &["generate", "--apply"][..],
        &["generate", "--apply", "--force"],
    ] {
        assert!(
            project
                .run(flags, 0)
                .stdout
                .contains("There are no tests to write.")
        );
        assert_eq!(project.tree(), written);
    }
    for (right, wrong) in [
        ("< 18", "<= 18"),
        (">= 65", "> 65"),
        ("&&", "||"),
        ("< 0", "<= 0"),
    ] {
        project.edit("lib/fare.dart", right, wrong);
        project.run(&["check"], 1);
        project.edit("lib/fare.dart", wrong, right);
    }
    project.run(&["rollback"], 0);
    assert_eq!(project.tree(), before);
}

#[test]
fn nothing_runs_that_can_reach_outside_and_nothing_unsteady_is_recorded() {
    let project = Sandbox::package(&[]);
    let witness = project.beside("witness");
    let library = format!(
        "import 'dart:io';
         class Disk {{ int write() {{ File(r'{}').createSync(); return 1; }} }}
         class Notes {{
           Notes(this._disk);
           final Disk _disk;
           final _all = <String>[];
           int get count => _all.length;
           void add(String note) => _all.add(note);
           int save() => _disk.write();
         }}
         int indirect() => _deeper();
         int _deeper() => Disk().write();
         int year() => DateTime.now().year;
         var _next = 0;
         int ticket() => _next++;
         class Note {{ Note(this.id, this.text); final int id; final String text; }}
         Note note(String text) => Note(_next++, text);
         String apiKey() => 'sk-{}';
         class _Hidden {{}}",
        witness.display(),
        "aB3dE5fG7h".repeat(4)
    );
    project.write("lib/notes.dart", library);
    let generation = project
        .run(&["generate", "-y", "--json"], 0)
        .json("generate");
    assert!(!witness.exists());
    for (name, expected) in [
        ("Disk.write", "unsafe"),
        ("indirect", "unsafe"),
        ("Notes.add", "tested"),
        ("Notes.save", "fails"),
        ("year", "varies"),
        ("ticket", "nothing-to-assert"),
        ("note", "tested"),
        ("apiKey", "nothing-to-assert"),
        ("_Hidden", "indirect"),
    ] {
        assert_eq!(fate(&generation, name), expected, "{name}");
    }
    let tests = project.read("test/notes_test.dart");
    assert!(
        tests.contains("Notes(FakeDisk())")
            && tests.contains("result.text")
            && !tests.contains("result.id"),
        "{tests}"
    );
    assert_eq!(generation["files"][0]["confidence"], "medium");

    // The harness is the user's to edit, and is judged as they left it.
    let harness = "test/support/harness.dart";
    project.edit(
        harness,
        "// testmend:begin",
        "class FakeDisk extends Disk {}\n// testmend:begin",
    );
    project.edit(
        harness,
        "class FakeDisk extends Fake implements Disk {}",
        "",
    );
    let generation = project
        .run(&["generate", "--force", "--json", "-y"], 0)
        .json("generate");
    assert_eq!(fate(&generation, "Notes.save"), "unsafe");
    assert!(!witness.exists());
}

#[test]
fn force_rewrites_only_its_own_region() {
    let by_hand = suite(
        "app/fare.dart",
        "test('is free', () => expect(fare(70), 0));",
    );
    let project = Sandbox::package(&[("lib/fare.dart", FARE), ("test/fare_test.dart", &by_hand)]);
    assert!(
        project
            .run(&["generate", "-y"], 0)
            .stdout
            .contains("it has tests")
    );

    project.run(&["generate", "-y", "lib/fare.dart"], 0);
    let (generated, own) = (
        "test/fare_generated_test.dart",
        "  test('mine',   () => expect(fare(5), 150));\r\n",
    );
    project.write(generated, project.read(generated).replace('\n', "\r\n"));
    project.edit(
        generated,
        "// testmend:end\r\n",
        &format!("// testmend:end\r\n{own}"),
    );
    project.edit("lib/fare.dart", "300", "320");
    project.run(&["generate", "-y", "--force"], 0);
    let tests = project.read(generated);
    assert!(
        tests.contains(own) && tests.contains("320") && !tests.contains("300"),
        "{tests}"
    );
    assert_eq!(tests.matches('\n').count(), tests.matches("\r\n").count());
    assert_eq!(project.read("test/fare_test.dart"), by_hand);
}

#[test]
fn an_endless_loop_or_a_broken_file_costs_only_its_own_tests() {
    let spin = "int spin() { while (true) {} }\nint twice(int n) => n * 2;";
    let project = Sandbox::package(&[
        ("lib/spin.dart", spin),
        ("lib/broken.dart", "int broken() => missing;"),
    ]);
    let generation = project.run(&["generate", "--json"], 3).json("generate");
    assert_eq!(
        ["spin", "broken", "twice"].map(|name| fate(&generation, name)),
        ["fails", "fails", "tested"]
    );
}

#[test]
fn an_input_that_loops_or_fills_the_memory_costs_only_its_own_case() {
    let countdown = "List<int> countdown(int n) {
        final steps = <int>[];
        while (n != 0) { steps.add(n--); }
        return steps;
    }";
    let halvings = "Future<int> halvings(int n) async {
        var count = 0;
        while (n != 1) { n ~/= 2; count++; await null; }
        return count;
    }";
    let project = Sandbox::package(&[
        ("lib/countdown.dart", countdown),
        ("lib/halvings.dart", halvings),
    ]);
    let generation = project
        .run(&["generate", "--json", "--apply"], 0)
        .json("generate");
    assert_eq!(
        ["countdown", "halvings"].map(|name| fate(&generation, name)),
        ["tested"; 2]
    );
    let tests = project.read("test/countdown_test.dart");
    assert!(
        tests.contains("countdown(0)") && !tests.contains("countdown(-"),
        "{tests}"
    );
}

#[test]
fn says_what_it_cannot_do() {
    let node = Sandbox::copy_of("examples/node_slugs");
    assert!(
        node.run(&["generate"], 2)
            .stderr
            .contains("Dart and Flutter")
    );

    let project = Sandbox::empty();
    project.write("pubspec.yaml", "name: app");
    project.write("lib/fare.dart", FARE);
    for (path, problem) in [
        ("lib", "pub add dev:test"),
        ("lib/gone.dart", "cannot open"),
        ("pubspec.yaml", "no source"),
        ("..", "outside"),
    ] {
        assert!(
            finish(&mut project.command(&["generate", path]), 2)
                .stderr
                .contains(problem),
            "{path}"
        );
    }
}
