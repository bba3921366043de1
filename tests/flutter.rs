//! Repairs on the real Flutter framework. They show as ignored unless `flutter` is on PATH.

mod support;

use libtest_mimic::{Arguments, Trial};
use support::{Sandbox, provider::Provider, succeed};

/// Each project, the one file that its repair changes, and what that file must gain.
const REPAIRS: [(&str, &str, &str); 7] = [
    (
        "examples/flutter_sign_in",
        "test/email_field_test.dart",
        "Scaffold(",
    ),
    (
        "fixtures/cases/flutter-missing-import/project",
        "test/widgets/ticket_header_test.dart",
        "models/priority.dart",
    ),
    (
        "fixtures/cases/flutter-missing-pump-after-tap/project",
        "test/servings_picker_test.dart",
        "tester.pump()",
    ),
    (
        "fixtures/cases/flutter-periodic-timer-leak/project",
        "lib/call_duration.dart",
        ".cancel()",
    ),
    (
        "fixtures/cases/flutter-chain-app-material-provider/project",
        "test/playback_section_test.dart",
        "Provider<",
    ),
    (
        "fixtures/cases/flutter-shared-pump-app-helper/project",
        "test/helpers/pump_app.dart",
        "ProviderScope(",
    ),
    (
        "fixtures/cases/flutter-getx-controller-not-registered/project",
        "test/postage_view_test.dart",
        "Get.put",
    ),
];

fn resolved(source: &str) -> Sandbox {
    let project = Sandbox::copy_of(source);
    let flutter = which::which("flutter").unwrap();
    succeed(
        project
            .isolated(flutter.to_str().unwrap())
            .args(["pub", "get", "--offline"]),
    );
    project
}

fn repairs(source: &str, file: &str, gain: &str) {
    let project = resolved(source);
    let (before, had) = (project.tree(), project.read(file).matches(gain).count());

    project.run(&["fix", "--apply"], 0);
    let changed: Vec<String> = project
        .tree()
        .into_iter()
        .filter(|(name, bytes)| before.get(name) != Some(bytes))
        .map(|(name, _)| name)
        .collect();
    assert_eq!(changed, [file]);
    assert!(project.read(file).matches(gain).count() > had);
    project.run(&["rollback"], 0);
    assert_eq!(project.tree(), before);
}

fn a_widget_test_waits_for_the_repair_of_its_logic() {
    let project = resolved("examples/flutter_sign_in");
    project.write(
        "lib/fee.dart",
        "import 'package:flutter/material.dart';

int fee(int hours) => hours - 2;

Widget label() => MaterialApp(home: Text('${fee(3)}'));
",
    );
    project.write(
        "test/fee_test.dart",
        "import 'package:flutter_test/flutter_test.dart';
import 'package:sign_in/fee.dart';

void main() {
  test('doubles', () => expect(fee(3), 6));
  testWidgets('shows it', (tester) async {
    await tester.pumpWidget(label());
    expect(find.text('6'), findsOneWidget);
  });
}
",
    );
    let provider = Provider::replacing(&[("lib/fee.dart", "hours - 2", "hours * 2")]);
    let run = project.run(
        &provider.flags(&["plan", "--json", "--verbose", "--test", "fee_test.dart"]),
        3,
    );
    assert_eq!(
        run.stderr.matches("Trying a repair").count(),
        1,
        "{}",
        run.stderr
    );
    assert_eq!(
        run.json("outcome")["causes"][1]["tests"][0]["name"],
        "shows it"
    );
}

/// What becomes of a test that pumps `Screen` and runs `steps`, in an app that `lib` holds.
fn ending_of(lib: &str, steps: &str) -> String {
    let project = resolved("fixtures/cases/flutter-chain-app-material-provider/project");
    let name = project
        .read("pubspec.yaml")
        .lines()
        .find_map(|line| line.strip_prefix("name: "))
        .unwrap()
        .to_owned();
    let material = "import 'package:flutter/material.dart';";
    project.write(
        "lib/main.dart",
        format!("{material}\nimport 'package:provider/provider.dart';\n\n{lib}"),
    );
    project.write(
        "test/page_test.dart",
        format!(
            "{material}
import 'package:flutter_test/flutter_test.dart';
import 'package:{name}/main.dart';

void main() {{
  testWidgets('shows it', (tester) async {{
    await tester.pumpWidget(const MaterialApp(home: Screen()));
    {steps}
    expect(find.text('Shown'), findsOneWidget);
  }});
}}
"
        ),
    );
    let plan = project
        .command(&["plan", "--json", "--test", "page_test.dart"])
        .output()
        .unwrap();
    let report: serde_json::Value = serde_json::from_slice(&plan.stdout).unwrap();
    report["causes"][0]["ending"].as_str().unwrap().to_owned()
}

fn a_provider_is_added_only_if_the_running_app_has_it() {
    let app = |provided: &str| {
        format!(
            "class Cart {{}}
class Account {{}}

Provider<T> provide<T>(T value) => Provider.value(value: value);

void main() => runApp(MultiProvider(providers: [provide({provided}())], child: const MaterialApp(home: Screen())));

class Screen extends StatelessWidget {{
  const Screen({{super.key}});
  @override
  Widget build(BuildContext context) {{
    context.watch<Cart>();
    return const Text('Shown');
  }}
}}
"
        )
    };
    assert_eq!(
        ["Cart", "Account"].map(|provided| ending_of(&app(provided), "")),
        ["repaired", "unrepaired"]
    );
}

fn a_pump_is_bounded_only_for_an_animation_that_is_meant() {
    let app = |condition: &str| {
        format!(
            "class Screen extends StatelessWidget {{
  const Screen({{super.key, this.isBusy = true}});
  final bool isBusy;
  @override
  Widget build(BuildContext context) =>
      Column(children: [{condition} const CircularProgressIndicator(), const Text('Shown')]);
}}
"
        )
    };
    let endings = ["", "if (isBusy)"]
        .map(|condition| ending_of(&app(condition), "await tester.pumpAndSettle();"));
    assert_eq!(endings, ["repaired", "needs-review"]);
}

fn a_widget_test_follows_a_new_label_and_a_renamed_widget() {
    const FIELD: &str = "lib/email_field.dart";
    const TESTS: &str = "test/email_field_test.dart";
    let project = resolved("examples/flutter_sign_in");
    let in_app = "const MaterialApp(home: Material(child: EmailField()))";
    project.edit(TESTS, "const EmailField()", in_app);
    project.commit();
    let changed = |file: &str| {
        let renamed = project.read(file).replace("EmailField", "AddressField");
        renamed.replace("Not an address", "Enter an address")
    };
    for file in [FIELD, "lib/main.dart"] {
        project.write(file, changed(file));
    }
    let wanted = changed(TESTS);

    project.run(&["update", "--apply"], 0);
    assert_eq!(project.read(TESTS), wanted);
}

/// The example app, with one more suite in which `body` is a widget test.
fn with_widget_test(body: &str) -> Sandbox {
    let project = resolved("examples/flutter_sign_in");
    project.write(
        "test/page_test.dart",
        format!(
            "import 'dart:io';

import 'package:flutter/material.dart';
import 'package:flutter_test/flutter_test.dart';

void main() {{
  testWidgets('shows it', (tester) async {{
    await tester.pumpWidget(const MaterialApp(home: Text('Total: 12')));
    {body}
  }});
}}
"
        ),
    );
    project
}

fn the_nearest_text_on_the_screen_is_named() {
    let project = with_widget_test("expect(find.text('Total: 10'), findsOneWidget);");
    let run = project.run(&["plan", "--json", "--test", "page_test.dart"], 1);
    let note = run.json("outcome")["causes"][0]["note"].take();
    assert!(
        note.as_str()
            .unwrap()
            .starts_with("The nearest texts on the screen: \"Total: 12\"."),
        "{note}"
    );
}

fn real_io_under_the_fake_clock_is_named() {
    let project = with_widget_test("await File('pubspec.yaml').readAsString();");
    let run = project.run(&["check", "--json", "--test", "page_test.dart"], 1);
    let explanation = run.json("outcome")["causes"][0]["explanation"].take();
    assert!(
        explanation
            .as_str()
            .unwrap()
            .contains("the real I/O at test/page_test.dart:9"),
        "{explanation}"
    );
}

fn main() {
    let trial = |name: &str, test: Box<dyn FnOnce() + Send>| {
        let passes = || {
            test();
            Ok(())
        };
        Trial::test(name, passes).with_ignored_flag(which::which("flutter").is_err())
    };
    let mut trials =
        Vec::from(REPAIRS.map(|(source, file, gain)| {
            trial(source, Box::new(move || repairs(source, file, gain)))
        }));
    trials.push(trial(
        "waits for the logic",
        Box::new(a_widget_test_waits_for_the_repair_of_its_logic),
    ));
    trials.push(trial(
        "starts the app",
        Box::new(a_provider_is_added_only_if_the_running_app_has_it),
    ));
    trials.push(trial(
        "looks at what animates",
        Box::new(a_pump_is_bounded_only_for_an_animation_that_is_meant),
    ));
    trials.push(trial(
        "updates a widget test",
        Box::new(a_widget_test_follows_a_new_label_and_a_renamed_widget),
    ));
    trials.push(trial(
        "looks at the screen",
        Box::new(the_nearest_text_on_the_screen_is_named),
    ));
    trials.push(trial(
        "names real I/O",
        Box::new(real_io_under_the_fake_clock_is_named),
    ));
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
