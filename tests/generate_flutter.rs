//! `generate` on the real Flutter framework, for each kind of state management.
//! They show as ignored unless `flutter` is on PATH. The fixtures' packages must be in the pub cache.

mod support;

use libtest_mimic::{Arguments, Trial};
use support::{Sandbox, succeed};

/// Each fixture, a widget that must get a test, and a fault that the tests must catch.
const APPROACHES: [(&str, &str, [&str; 3]); 9] = [
    ("set_state", "SignUpForm", ["lib/guests.dart", "_guests > 1", "_guests >= 1"]),
    ("provider", "CartPage", ["lib/cart.dart", ">= 5)", "> 5)"]),
    ("riverpod", "TodoPage", ["lib/todos.dart", "todo.id == id", "todo.id != id"]),
    ("bloc", "Panel", ["lib/forecast.dart", "<= 0", "< 0"]),
    ("getx", "WalletView", ["lib/wallet.dart", "-= due", "+= due"]),
    ("redux", "Board", ["lib/score.dart", "lives - 1", "lives + 1"]),
    ("mobx", "WaterCard", ["lib/water.dart", ">= 8", "> 8"]),
    ("value_notifier", "VolumeBar", ["lib/volume.dart", "value + steps", "value - steps"]),
    ("signals", "BillView", ["lib/bill.dart", "> 1", ">= 1"]),
];

fn generates(fixture: &str, widget: &str, [file, right, wrong]: [&str; 3]) {
    let project = Sandbox::copy_of(&format!("fixtures/generate/{fixture}"));
    let flutter = |arguments: &[&str]| {
        succeed(project.isolated(which::which("flutter").unwrap().to_str().unwrap()).args(arguments));
    };
    flutter(&["pub", "get", "--offline"]);
    let before = project.tree();

    let generation = project.run(&["generate", "--apply", "--json"], 0).json("generate");
    let subjects = generation["subjects"].as_array().unwrap();
    assert!(subjects.iter().any(|it| it["name"] == widget && it["skipped"].is_null()), "{subjects:#?}");
    let written = project.tree();
    assert!(written.iter().all(|(name, bytes)| name.starts_with("test/") || before.get(name) == Some(bytes)));
    flutter(&["analyze", "--no-pub", "test"]);
    project.run(&["generate", "--apply"], 0);
    assert_eq!(project.tree(), written);

    project.edit(file, right, wrong);
    let causes = &project.run(&["check", "--json"], 1).json("outcome")["causes"];
    assert_eq!(causes[0]["kind"], "assertion");
}

fn main() {
    let lacks_flutter = which::which("flutter").is_err();
    let trial = |(fixture, widget, fault)| {
        let test = move || {
            generates(fixture, widget, fault);
            Ok(())
        };
        Trial::test(fixture, test).with_ignored_flag(lacks_flutter)
    };
    libtest_mimic::run(&Arguments::from_args(), APPROACHES.map(trial).into()).exit();
}
