//! `generate` on the real Flutter framework, for each kind of state management.
//! They show as ignored unless `flutter` is on PATH. The fixtures' packages must be in the pub cache.

mod support;

use libtest_mimic::{Arguments, Trial};
use support::{Sandbox, succeed};

/// Each fixture, a widget that must get a test, and a fault that the tests must catch.
const APPROACHES: [(&str, &str, [&str; 3]); 9] = [
    (
        "set_state",
        "SignUpForm",
        ["lib/guests.dart", "_guests > 1", "_guests >= 1"],
    ),
    ("provider", "CartPage", ["lib/cart.dart", ">= 5)", "> 5)"]),
    (
        "riverpod",
        "TodoPage",
        ["lib/todos.dart", "todo.id == id", "todo.id != id"],
    ),
    ("bloc", "Panel", ["lib/forecast.dart", "<= 0", "< 0"]),
    (
        "getx",
        "WalletView",
        ["lib/wallet.dart", "-= due", "+= due"],
    ),
    (
        "redux",
        "Board",
        ["lib/score.dart", "lives - 1", "lives + 1"],
    ),
    ("mobx", "WaterCard", ["lib/water.dart", ">= 8", "> 8"]),
    (
        "value_notifier",
        "VolumeBar",
        ["lib/volume.dart", "value + steps", "value - steps"],
    ),
    ("signals", "BillView", ["lib/bill.dart", "> 1", ">= 1"]),
];

fn flutter(project: &Sandbox, arguments: &[&str]) {
    succeed(
        project
            .isolated(which::which("flutter").unwrap().to_str().unwrap())
            .args(arguments),
    );
}

fn resolved(fixture: &str) -> Sandbox {
    let project = Sandbox::copy_of(&format!("fixtures/generate/{fixture}"));
    flutter(&project, &["pub", "get", "--offline"]);
    project
}

/// Writes the tests anew, and gives the reason for which `widget` got none.
fn skip_of(project: &Sandbox, widget: &str) -> Option<String> {
    let generation = project
        .run(&["generate", "--force", "--apply", "--json"], 0)
        .json("generate");
    let subject = generation["subjects"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["name"] == widget)
        .unwrap();
    subject["skipped"]["reason"].as_str().map(str::to_owned)
}

fn generates(fixture: &str, widget: &str, [file, right, wrong]: [&str; 3]) {
    let project = resolved(fixture);
    let before = project.tree();

    let generation = project
        .run(&["generate", "--apply", "--json"], 0)
        .json("generate");
    let subjects = generation["subjects"].as_array().unwrap();
    assert!(
        subjects
            .iter()
            .any(|it| it["name"] == widget && it["skipped"].is_null()),
        "{subjects:#?}"
    );
    let written = project.tree();
    assert!(
        written
            .iter()
            .all(|(name, bytes)| name.starts_with("test/") || before.get(name) == Some(bytes))
    );
    project.analyze("test");
    project.run(&["generate", "--apply"], 0);
    assert_eq!(project.tree(), written);

    project.edit(file, right, wrong);
    let causes = &project.run(&["check", "--json"], 1).json("outcome")["causes"];
    assert_eq!(causes[0]["kind"], "assertion");
}

fn a_root_widget_is_given_the_real_store() {
    const ROOT: &str = "
        class Game extends StatelessWidget {
          const Game({super.key, required this.store});
          final Store<Score> store;
          @override
          Widget build(BuildContext context) => StoreProvider(store: store, child: const MaterialApp(home: Board()));
        }
        void save(Store<Score> store, dynamic action, NextDispatcher next) {
          HttpClient();
          next(action);
        }
        void main() {";
    let project = resolved("redux");
    project.edit("lib/main.dart", "void main() {", ROOT);
    project.edit("lib/main.dart", "import", "import 'dart:io';\nimport");
    project.edit(
        "lib/main.dart",
        "const Score())",
        "const Score(), middleware: [save])",
    );
    assert_eq!(skip_of(&project, "Game"), None);
    let tests = project.read("test/main_test.dart");
    assert!(
        tests.contains("scoreReducer")
            && tests.contains("group('Board'")
            && !tests.contains("save"),
        "{tests}"
    );
}

fn a_pump_app_that_lacks_new_localisations_can_be_refreshed() {
    const APP: &str = "
        import 'package:flutter/material.dart';
        void main() => runApp(const MaterialApp(home: Caption()));
        class Caption extends StatelessWidget {
          const Caption({super.key});
          @override
          Widget build(BuildContext context) => Text('Hello');
        }
        class Words extends LocalizationsDelegate<Words> {
          const Words();
          String get hello => 'Hallo';
          @override
          bool isSupported(Locale locale) => true;
          @override
          Future<Words> load(Locale locale) async => this;
          @override
          bool shouldReload(Words old) => false;
        }";
    let (project, harness) = (resolved("set_state"), "test/support/harness.dart");
    std::fs::remove_dir_all(project.root.join("lib")).unwrap();
    project.write("lib/main.dart", APP);
    assert_eq!(skip_of(&project, "Caption"), None);

    project.edit(
        "lib/main.dart",
        "home:",
        "localizationsDelegates: [Words()], home:",
    );
    project.edit(
        "lib/main.dart",
        "'Hello'",
        "Localizations.of<Words>(context, Words)!.hello",
    );
    let reason = skip_of(&project, "Caption").unwrap();
    assert!(
        reason.contains("lacks the app's `localizationsDelegates`: edit it, or delete"),
        "{reason}"
    );

    let text = project.read(harness);
    project.edit(
        harness,
        &text[text.find("/// Shows [widget]").unwrap()..text.find("/// Shows [root]").unwrap()],
        "",
    );
    assert_eq!(skip_of(&project, "Caption"), None);
    assert!(project.read("test/main_test.dart").contains("Hallo"));
    project.analyze("test");
}

fn trial(name: &str, test: impl FnOnce() + Send + 'static) -> Trial {
    let run = || {
        test();
        Ok(())
    };
    Trial::test(name, run).with_ignored_flag(which::which("flutter").is_err())
}

fn main() {
    let approaches =
        APPROACHES.map(|(name, widget, fault)| trial(name, move || generates(name, widget, fault)));
    let others = [
        trial("root_store", a_root_widget_is_given_the_real_store),
        trial(
            "new_localisations",
            a_pump_app_that_lacks_new_localisations_can_be_refreshed,
        ),
    ];
    libtest_mimic::run(
        &Arguments::from_args(),
        approaches.into_iter().chain(others).collect(),
    )
    .exit();
}
