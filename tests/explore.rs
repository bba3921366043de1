//! Goal tests on the real Flutter framework. They show as ignored unless `flutter` is on PATH.

mod support;

use std::{fs, process::Command};

use libtest_mimic::{Arguments, Trial};
use serde_json::{Value, json};
use support::{
    Sandbox, finish,
    provider::{Provider, completion},
    repository, succeed,
};

const EXAMPLE: &str = "examples/flutter_tea_shop";
const SUITE: &str = "test/shop_test.dart";
const STEPS: &str = "test/shop_test.steps.dart";
const CONFIRMING_ORDER: &str = "void order() => showDialog<void>(
    context: context,
    builder: (dialog) => AlertDialog(actions: [
      TextButton(onPressed: Navigator.of(dialog).pop, child: const Text('Not now')),
      TextButton(onPressed: () { Navigator.pop(dialog); confirm(); }, child: const Text('Go ahead')),
    ]),
  );

  void confirm() =>";

fn flutter(project: &Sandbox, arguments: &[&str]) -> Command {
    let mut command = project.isolated(which::which("flutter").unwrap().to_str().unwrap());
    command.args(arguments);
    command
}

/// The example, ready to be explored.
fn shop() -> Sandbox {
    let project = Sandbox::copy_of(EXAMPLE);
    succeed(&mut flutter(&project, &["pub", "get", "--offline"]));
    project
        .run(&["explore", "--init", "--json"], 0)
        .json("explore");
    project
}

/// A project whose one suite is a file of `fixtures/goals`.
fn with_suite(name: &str) -> Sandbox {
    let project = shop();
    project.write(
        SUITE,
        fs::read(repository("fixtures/goals").join(name)).unwrap(),
    );
    project
}

fn labels(goal: &Value) -> Vec<&str> {
    goal["steps"]
        .as_array()
        .unwrap()
        .iter()
        .map(|step| step["label"].as_str().unwrap())
        .collect()
}

fn steps_are_found_replayed_without_testmend_and_rolled_back() {
    let project = shop();
    let before = project.tree();
    let unexplored = finish(&mut flutter(&project, &["test", "--no-pub"]), 1).stdout;
    assert!(
        unexplored.contains("no steps saved") && unexplored.contains("`testmend explore`"),
        "{unexplored}"
    );

    let found = project
        .run(&["explore", "--apply", "--json"], 0)
        .json("explore");
    assert_eq!(
        labels(&found["goals"][0]),
        ["Add", "cart icon", "Place order"]
    );
    assert_eq!(found["files"], json!([STEPS, "test/testmend_goals.dart"]));
    succeed(&mut flutter(&project, &["test", "--no-pub"]));
    assert_eq!(
        project.run(&["explore", "--json"], 0).json("explore")["goals"][0]["ending"],
        "kept"
    );

    project.run(&["rollback"], 0);
    assert_eq!(project.tree(), before);
}

fn fix_heals_a_changed_screen_but_not_a_broken_feature() {
    let project = shop();
    project.run(&["explore", "--apply"], 0);
    project.edit("lib/main.dart", "Place order", "Check out");
    project.edit("lib/main.dart", "void order() =>", CONFIRMING_ORDER);
    let healed = project
        .run(&["fix", "--apply", "--json"], 0)
        .json("outcome");
    assert_eq!(healed["repairs"][0]["files"], json!([STEPS]));
    assert!(project.read(STEPS).contains("Check out") && project.read(STEPS).contains("Go ahead"));

    project.edit("lib/main.dart", "isOrdered = true", "isOrdered = false");
    project.edit(SUITE, "attempts: 6", "attempts: 4");
    let before = project.tree();
    let broken = project
        .run(&["fix", "--apply", "--json"], 1)
        .json("outcome");
    assert_eq!(
        (&broken["causes"][0]["kind"], &broken["causes"][0]["ending"]),
        (&json!("goal"), &json!("no-patch"))
    );
    assert_eq!(project.tree(), before);
}

fn every_kind_of_action_is_found_and_replayed() {
    let found = with_suite("actions_test.dart")
        .run(&["explore", "--json"], 3)
        .json("explore");
    let actions: Vec<_> = found["goals"]
        .as_array()
        .unwrap()
        .iter()
        .map(|goal| &goal["steps"][0]["do"])
        .collect();
    let expected =
        "longPress doubleTap drag keyboardAction clearText pressKey custom tap wait scroll";
    assert_eq!(actions, expected.split(' ').collect::<Vec<_>>());
}

fn state_that_outlives_a_test_does_not_shorten_the_steps() {
    let found = with_suite("leak_test.dart")
        .run(&["explore", "--json"], 3)
        .json("explore");
    assert_eq!(labels(&found["goals"][0]), ["Knock", "Knock"]);
}

fn a_model_picks_and_judges_and_sees_no_secret() {
    let provider = Provider::answering(|prompt, earlier| {
        let number_of = |heading: &str, text: &str| {
            let mut lines = prompt.split(heading).last().unwrap().lines();
            lines
                .find(|line| line.contains(text))?
                .split('.')
                .next()?
                .parse::<usize>()
                .ok()
        };
        let action = number_of(
            "Actions:",
            if earlier == 0 { "enterText" } else { "Sign in" },
        );
        let evidence = Vec::from_iter(number_of("Screen:", "Welcome back"));
        let answer = json!({ "reason": "", "evidence": evidence, "reached": !evidence.is_empty(), "action": action });
        completion(&answer.to_string())
    });
    let project = with_suite("sign_in_test.dart");
    let short = "TextField(controller: TextEditingController(text: 'Zq7'), obscureText: true, readOnly: true)";
    project.edit(
        SUITE,
        "children: [",
        &format!("children: [{short}, const Text('Your code is Zq7'),"),
    );
    let run = project.run(&provider.flags(&["explore", "--apply", "--verbose"]), 0);
    assert!(
        run.stdout.contains("1 goal judged by a model"),
        "{}",
        run.stdout
    );
    assert_eq!(provider.prompts().len(), 3);
    let everything = [
        provider.prompts().concat(),
        run.stdout,
        run.stderr,
        project.read(STEPS),
    ]
    .concat();
    for secret in ["correct horse", "prefilled-4711", "Zq7", "aB3dE5fG7h"] {
        assert!(!everything.contains(secret), "{secret} in {everything}");
    }

    project.edit(SUITE, "Welcome back", "Wrong password");
    let replay = finish(&mut flutter(&project, &["test", "--no-pub"]), 1).stdout;
    assert!(
        replay.contains("The screen lacks \"Welcome back\""),
        "{replay}"
    );
}

/// There is no device. Stand-ins for `flutter` and `adb` note their arguments, and the test runs on the host.
#[cfg(unix)]
fn an_integration_test_gets_its_device_and_a_tunnel() {
    use std::os::unix::fs::PermissionsExt;

    const FLUTTER: &str = r#"echo "flutter $*" >>"$CALLS"
        for word; do shift; case $word in -d | phone) ;; *) set -- "$@" "$(echo "$word" | sed s/^integration_test/on_the_host/)" ;; esac; done
        ln -sfn integration_test on_the_host
        "$FLUTTER" "$@" | sed -u s/on_the_host/integration_test/g"#;
    let project = shop();
    project.write(
        "integration_test/shop_test.dart",
        project
            .read(SUITE)
            .replace("'testmend_", "'../test/testmend_"),
    );
    fs::remove_file(project.root.join(SUITE)).unwrap();
    let (tools, calls) = (project.beside("tools"), project.beside("calls"));
    fs::create_dir(&tools).unwrap();
    for (name, script) in [("flutter", FLUTTER), ("adb", r#"echo "adb $*" >>"$CALLS""#)] {
        fs::write(tools.join(name), format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(tools.join(name), fs::Permissions::from_mode(0o755)).unwrap();
    }
    let mut explore = project.command(&["explore", "--apply", "-d", "phone"]);
    explore.env(
        "PATH",
        format!("{}:{}", tools.display(), std::env::var("PATH").unwrap()),
    );
    succeed(
        explore
            .env("CALLS", &calls)
            .env("FLUTTER", which::which("flutter").unwrap()),
    );

    assert!(
        project
            .read("integration_test/shop_test.steps.dart")
            .contains("Place order")
    );
    let calls = fs::read_to_string(calls).unwrap();
    assert!(
        calls
            .lines()
            .filter(|call| call.starts_with("flutter test"))
            .all(|call| call.contains("-d phone"))
    );
    assert!(
        calls.contains("adb -s phone reverse tcp:") && calls.contains("reverse --remove tcp:"),
        "{calls}"
    );
}

/// Needs flutter_lints in the pub cache, where any project made by `flutter create` has put it.
fn the_files_that_users_get_are_formatted_and_free_of_lints() {
    let project = Sandbox::copy_of(EXAMPLE);
    project.edit(
        "pubspec.yaml",
        "dev_dependencies:\n",
        "dev_dependencies:\n  flutter_lints: any\n",
    );
    let strict = "analyzer: {language: {strict-casts: true, strict-inference: true}}";
    project.write(
        "analysis_options.yaml",
        format!("include: package:flutter_lints/flutter.yaml\n{strict}\n"),
    );
    project.write(
        STEPS,
        fs::read(repository("fixtures/formats/steps-1.dart")).unwrap(),
    );
    succeed(&mut flutter(&project, &["pub", "get", "--offline"]));
    project.run(&["explore", "--init"], 0);
    project.analyze(".");
    let check = [
        "format",
        "--output=none",
        "--set-exit-if-changed",
        "test/testmend_goals.dart",
        STEPS,
    ];
    succeed(
        project
            .isolated(which::which("dart").unwrap().to_str().unwrap())
            .args(check),
    );
}

fn main() {
    macro_rules! trials {
        ($($(#[$condition:meta])? $test:ident,)*) => {
            vec![$($(#[$condition])? Trial::test(stringify!($test), || {
                $test();
                Ok(())
            })),*]
        };
    }
    let trials = trials![
        steps_are_found_replayed_without_testmend_and_rolled_back,
        fix_heals_a_changed_screen_but_not_a_broken_feature,
        every_kind_of_action_is_found_and_replayed,
        state_that_outlives_a_test_does_not_shorten_the_steps,
        a_model_picks_and_judges_and_sees_no_secret,
        #[cfg(unix)]
        an_integration_test_gets_its_device_and_a_tunnel,
        the_files_that_users_get_are_formatted_and_free_of_lints,
    ];
    let lacks_flutter = which::which("flutter").is_err();
    let trials = trials
        .into_iter()
        .map(|trial| trial.with_ignored_flag(lacks_flutter))
        .collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
