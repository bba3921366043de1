//! Repairs on the real Flutter framework. They show as ignored unless `flutter` is on PATH.

mod support;

use libtest_mimic::{Arguments, Trial};
use support::{Sandbox, succeed};

/// Each project, the one file that its repair changes, and what that file must gain.
const REPAIRS: [(&str, &str, &str); 7] = [
    ("examples/flutter_sign_in", "test/email_field_test.dart", "Scaffold("),
    ("fixtures/cases/flutter-missing-import/project", "test/widgets/ticket_header_test.dart", "models/priority.dart"),
    ("fixtures/cases/flutter-missing-pump-after-tap/project", "test/servings_picker_test.dart", "tester.pump()"),
    ("fixtures/cases/flutter-periodic-timer-leak/project", "lib/call_duration.dart", ".cancel()"),
    ("fixtures/cases/flutter-chain-app-material-provider/project", "test/playback_section_test.dart", "Provider<"),
    ("fixtures/cases/flutter-shared-pump-app-helper/project", "test/helpers/pump_app.dart", "ProviderScope("),
    ("fixtures/cases/flutter-getx-controller-not-registered/project", "test/postage_view_test.dart", "Get.put"),
];

fn repairs(source: &str, file: &str, gain: &str) {
    let project = Sandbox::copy_of(source);
    let flutter = which::which("flutter").unwrap();
    succeed(project.isolated(flutter.to_str().unwrap()).args(["pub", "get", "--offline"]));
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

fn main() {
    let lacks_flutter = which::which("flutter").is_err();
    let trial = |(source, file, gain)| {
        let test = move || {
            repairs(source, file, gain);
            Ok(())
        };
        Trial::test(source, test).with_ignored_flag(lacks_flutter)
    };
    libtest_mimic::run(&Arguments::from_args(), REPAIRS.map(trial).into()).exit();
}
