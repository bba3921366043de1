use itertools::Itertools;

use super::step::{StartUp, filled};
use crate::{
    diagnose::{Cause, explain::Situation},
    patch::Patch,
    repair::{
        Proposal, Rule,
        edit::{Draft, statement::after_evaluating, wrap::unindented},
        runtime::script::{Phase, Script, Tree},
    },
    semantic::{Semantics, Walk},
    syntax::Call,
    wiring::widget,
};

pub const RULE: Rule = Rule {
    name: "unmocked-preferences",
    about: "Gives each test empty shared preferences, for the classic API and the asynchronous one. Values that \
            the test seeds are kept.",
    propose,
};

/// How many references away from the widget they are looked for.
const REACH: usize = 5;

pub fn are_unmocked(cause: &Cause) -> bool {
    let lacks_platform = [
        "Binding has not yet been initialized",
        "MissingPluginException",
        "channel-error",
    ];
    cause.says("channel plugins.flutter.io/shared_preferences")
        || (cause.passes_through("package:shared_preferences") && cause.says_any(&lacks_platform))
}

/// Under a widget test's clock the platform never answers, so nothing is thrown and the screen keeps loading.
fn may_wait_for_them(situation: Situation<'_>) -> bool {
    let Situation { code, cause, .. } = situation;
    let is_stuck = cause.says_any(&["Found 0 widgets", "pumpAndSettle timed out"]);
    let Some(script) = is_stuck.then(|| Script::first(situation)).flatten() else {
        return false;
    };
    let subjects = Tree::subjects(&script).into_iter();
    let parts = subjects.flat_map(|subject| widget::parts(code, subject));
    let (model, start) = (
        Semantics::new(code),
        parts.chain(script.phases()).collect_vec(),
    );
    Walk::likely(&model, &start, REACH + 1).any(|mention| {
        mention.name.text() == "SharedPreferences" && mention.member == Some("getInstance")
    })
}

fn propose(situation: Situation<'_>) -> Vec<Proposal> {
    let step = StartUp {
        phase: Phase::SetUp,
        mark: "setMockInitialValues",
        lines: &["#SharedPreferences.setMockInitialValues({});"],
        diagnosis: "The code uses shared preferences, which have no platform to store them in a test.",
        summary: "Start each test with empty preferences",
    };
    let cause = situation.cause;
    if cause.says("SharedPreferencesAsyncPlatform instance must be set") {
        let step = StartUp {
            mark: "SharedPreferencesAsyncPlatform",
            lines: &[
                "#SharedPreferencesAsyncPlatform.instance = #InMemorySharedPreferencesAsync.empty();",
            ],
            ..step
        };
        let seeded = with_seeds(situation).map(|patch| {
            Proposal::new(
                step.diagnosis,
                "Give the asynchronous preferences the test's values",
                patch,
            )
        });
        return seeded.map_or_else(
            || step.propose_if(true, situation),
            |proposal| vec![proposal],
        );
    }
    let applies = are_unmocked(cause) || may_wait_for_them(situation);
    step.propose_if(applies, situation)
}

/// The values that tests give the classic API do not reach the asynchronous one.
fn with_seeds(situation: Situation<'_>) -> Option<Patch> {
    let mut draft = Draft::of(situation);
    let steps = Script::all(situation)
        .iter()
        .flat_map(Script::steps)
        .collect_vec();
    let seeds = steps.iter().map(|step| step.call).filter(|call| {
        call.dotted_name()
            .ends_with("SharedPreferences.setMockInitialValues")
    });
    let seeds = seeds
        .filter(|call| {
            !call
                .node()
                .source()
                .mentions("SharedPreferencesAsyncPlatform")
        })
        .collect_vec();
    let values = |seed: &Call<'_>| seed.positional(0).map(unindented);
    seeds
        .iter()
        .filter_map(values)
        .find(|values| !values.ends_with("{}"))?;
    for seed in seeds {
        let template =
            "#SharedPreferencesAsyncPlatform.instance = #InMemorySharedPreferencesAsync.withData";
        let line = format!(
            "{}({});",
            filled(draft.writer(seed.node()), template),
            values(&seed)?
        );
        draft.edit(seed.node(), after_evaluating(seed.node(), &[line]));
    }
    Some(draft.finish())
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
    fn values_that_the_test_seeds_are_kept() {
        let body = "SharedPreferences.setMockInitialValues({'name': 'Annika'});\n    expect(load(), 'Annika');";
        let sample = widget_test(
            "",
            body,
            "The SharedPreferencesAsyncPlatform instance must be set.",
        );
        assert!(
            sample
                .repair(&RULE)
                .contains("Async.withData({'name': 'Annika'});")
        );
    }

    #[test]
    fn a_main_with_an_arrow_has_room_for_set_up_too() {
        for (main, repaired) in [
            (
                "group('all', () {\n  test('a', () {});\n});",
                "({}));\n\n  test('a'",
            ),
            ("test('a', () {\n  load();\n});", "({});\n  load();"),
            (
                "all();\nvoid all() {\n  test('a', () {});\n}",
                "({}));\n\n  test('a'",
            ),
        ] {
            let text = suite("", &format!("void main() => {main}\n"), ERROR).repaired(&RULE, SUITE);
            assert!(text.contains(repaired), "{text}");
        }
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
