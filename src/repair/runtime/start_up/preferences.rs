use itertools::Itertools;

use super::StartUp;
use crate::{
    diagnose::{Cause, explain::Situation},
    repair::{
        Proposal, Rule,
        runtime::script::{Phase, Script, Tree},
    },
    wiring::widget,
};

pub const RULE: Rule = Rule {
    name: "unmocked-preferences",
    about: "Gives each test empty shared preferences, for the classic API and the asynchronous one.",
    propose,
};

/// How many references away from the widget they are looked for.
const REACH: usize = 5;
const PLATFORM: &str = "package:shared_preferences_platform_interface";

pub fn are_unmocked(cause: &Cause) -> bool {
    let is_in_package = cause
        .exception()
        .frames
        .iter()
        .any(|it| it.library.starts_with("package:shared_preferences"));
    let lacks_platform = [
        "Binding has not yet been initialized",
        "MissingPluginException",
        "channel-error",
    ];
    cause.says("channel plugins.flutter.io/shared_preferences")
        || (is_in_package && lacks_platform.iter().any(|it| cause.says(it)))
}

/// Under a widget test's clock the platform never answers, so nothing is thrown and the screen keeps loading.
fn may_wait_for_them(situation: Situation<'_>) -> bool {
    let is_stuck = ["Found 0 widgets", "pumpAndSettle timed out"]
        .iter()
        .any(|it| situation.cause.says(it));
    let Some(script) = Script::first(situation).filter(|_| is_stuck) else {
        return false;
    };
    let subjects = script
        .trees()
        .iter()
        .filter_map(Tree::subject)
        .collect_vec();
    let parts = subjects
        .into_iter()
        .flat_map(|it| widget::parts(script.code, it))
        .chain(script.phases())
        .collect_vec();
    let reached = script
        .code
        .reach(parts.iter().copied(), REACH)
        .into_iter()
        .map(|it| it.declaration)
        .filter(|it| !it.is_type());
    reached
        .map(|it| it.node())
        .chain(parts)
        .flat_map(|node| node.identifiers())
        .any(|name| {
            name.text() == "getInstance" && name.dotted_name() == "SharedPreferences.getInstance"
        })
}

fn propose(situation: Situation<'_>) -> Vec<Proposal> {
    let step = StartUp {
        phase: Phase::SetUp,
        mark: "setMockInitialValues",
        diagnosis: "The code uses shared preferences, which have no platform to store them in a test.",
        summary: "Start each test with empty preferences",
    };
    if situation
        .cause
        .says("SharedPreferencesAsyncPlatform instance must be set")
    {
        let step = StartUp {
            mark: "SharedPreferencesAsyncPlatform",
            ..step
        };
        return step.propose(situation, |writer| {
            let platform = writer.name(
                step.mark,
                &format!("{PLATFORM}/shared_preferences_async_platform_interface.dart"),
            );
            let store = writer.name(
                "InMemorySharedPreferencesAsync",
                &format!("{PLATFORM}/in_memory_shared_preferences_async.dart"),
            );
            vec![format!("{platform}.instance = {store}.empty();")]
        });
    }
    if !are_unmocked(situation.cause) && !may_wait_for_them(situation) {
        return Vec::new();
    }
    step.propose(situation, |writer| {
        let class = writer.name(
            "SharedPreferences",
            "package:shared_preferences/shared_preferences.dart",
        );
        vec![format!("{class}.setMockInitialValues({{}});")]
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::{harness::Sample, runtime::testing::*};

    const ERROR: &str = "MissingPluginException(No implementation found for method getAll on channel plugins.flutter.io/shared_preferences)";

    #[test]
    fn every_test_starts_empty() {
        let repair = Sample::recorded("flutter-shared-preferences-plugin").repair(&RULE);
        assert!(
            repair.ends_with("+  setUp(() => SharedPreferences.setMockInitialValues({}));\n+\n"),
            "{repair}"
        );
        Sample::recorded("flutter-binding-not-initialized").is_left_alone_by(&RULE);
    }

    #[test]
    fn joins_the_hook_that_fails() {
        for hook in ["setUp", "setUpAll"] {
            let main = format!(
                "void main() {{\n  {hook}(() async {{\n    await open();\n  }});\n  test('a', () {{}});\n}}\n"
            );
            let repaired = suite("", &main, ERROR).at("open()").repaired(&RULE, SUITE);
            assert!(
                repaired
                    .contains("    SharedPreferences.setMockInitialValues({});\n    await open();"),
                "{repaired}"
            );
        }
    }

    #[test]
    fn a_screen_that_keeps_loading_may_be_waiting_for_them() {
        let sample = widget_test("", "await t.pumpWidget(Tile());", "pumpAndSettle timed out");
        sample.is_left_alone_by(&RULE);
        let lib = "class Tile extends StatelessWidget { var name = load(); }\nload() => SharedPreferences.getInstance();";
        assert!(
            sample
                .with("lib/tile.dart", lib)
                .repair(&RULE)
                .contains("setMockInitialValues")
        );
    }

    #[test]
    fn the_asynchronous_api_gets_a_store_in_memory() {
        let sample = widget_test(
            "",
            "load();",
            "Bad state: The SharedPreferencesAsyncPlatform instance must be set.",
        );
        assert!(
            sample
                .repair(&RULE)
                .contains("instance = InMemorySharedPreferencesAsync.empty();")
        );
    }

    #[test]
    fn one_hook_serves_sibling_groups() {
        let main = "void main() {\n  group('all', () {\n    group('one', () {\n      test('a', () {});\n    });\n    \
                    group('two', () {\n      test('b', () {});\n    });\n  });\n}\n";
        let sample = suite("", main, ERROR);
        assert!(
            sample
                .repaired(&RULE, SUITE)
                .contains("Values({}));\n\n    group('one'")
        );
        assert_eq!(sample.proposals(&RULE).len(), 2);
    }
}
