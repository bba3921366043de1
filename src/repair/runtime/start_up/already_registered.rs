use itertools::Itertools;

use super::insertion::declares_tests;
use crate::{
    diagnose::explain::Situation,
    patch::Patch,
    repair::{
        Proposal, Rule,
        edit::{
            Draft,
            statement::{before, hook},
        },
        runtime::script::{Phase, Script},
    },
    syntax::TestBlockKind,
    wiring::Locator,
};

pub const RULE: Rule = Rule {
    name: "already-registered",
    about: "Resets get_it after each test that registers something. Registering only once would leak state.",
    propose,
};

fn propose(situation: Situation<'_>) -> Vec<Proposal> {
    if !situation.cause.says("is already registered inside GetIt") {
        return Vec::new();
    }
    let patches = [false, true]
        .into_iter()
        .map(|in_whole_suite| patch(situation, in_whole_suite));
    let proposal = |patch| {
        Proposal {
        diagnosis: "Each test registers its services in get_it, and those of the test before are still there."
            .to_owned(),
        summary: "Reset get_it after each test".to_owned(),
        patch,
    }
    };
    patches.dedup().map(proposal).collect()
}

fn patch(situation: Situation<'_>, in_whole_suite: bool) -> Patch {
    let mut draft = Draft::new(situation.code, &situation.cause.first().test.suite);
    for script in Script::all(situation) {
        // A hook that is given a function by name leaves no frame in the suite.
        let Some(stop) = script
            .stop_in_main()
            .or(script.test())
            .filter(|it| script.phase_of(*it) >= Phase::SetUp)
        else {
            continue;
        };
        let group = stop
            .enclosing_test_blocks()
            .find(|it| it.kind == TestBlockKind::Group && !in_whole_suite);
        let scope = group
            .and_then(|group| group.callback()?.block())
            .or(script.main());
        let is_reset = script
            .nodes
            .iter()
            .any(|node| Locator::GetIt.is_reset_in(*node));
        if let Some(next) = scope
            .and_then(|scope| scope.children().find(|it| declares_tests(*it)))
            .filter(|_| !is_reset)
        {
            let reset = Locator::GetIt.reset(draft.writer(next));
            draft.edit(
                next,
                [before(
                    next,
                    &[hook("tearDown", &[format!("{reset}();")]), String::new()],
                )],
            );
        }
    }
    draft.finish()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::{harness::Sample, runtime::testing::*};

    #[test]
    fn resets_what_is_registered_for_each_test() {
        assert_eq!(
            Sample::recorded("flutter-get-it-already-registered").repair(&RULE),
            "+    tearDown(getIt.reset);\n+\n"
        );
        let once = "void main() {\n  setUpAll(() => register());\n  test('a', () {});\n}\n";
        suite("", once, "Type Cart is already registered inside GetIt.")
            .at("register()")
            .is_left_alone_by(&RULE);
    }

    #[test]
    fn resets_the_instance_that_a_helper_keeps_under_a_prefix() {
        let helper = "import 'package:get_it/get_it.dart' as di;\nfinal locator = di.GetIt.asNewInstance();\n";
        let main = "import 'wire.dart';\nvoid main() {\n  setUp(wire);\n  test('a', () {});\n}\n";
        let sample = suite("", main, "Type Cart is already registered inside GetIt.")
            .with("test/wire.dart", helper);
        assert_eq!(sample.repair(&RULE), "+  tearDown(locator.reset);\n+\n");
    }
}
