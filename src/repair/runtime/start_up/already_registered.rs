use itertools::Itertools;

use super::insertion::{first_test, reset_hook};
use crate::{
    diagnose::explain::Situation,
    patch::Patch,
    repair::{
        Proposal, Rule,
        edit::Draft,
        runtime::script::{Phase, Script},
    },
    syntax::TestBlockKind,
    wiring::{Locator, reset_function},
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
    let patches = [false, true].map(|in_whole_suite| patch(situation, in_whole_suite));
    let diagnosis =
        "Each test registers its services in get_it, and those of the test before are still there.";
    let proposal = |patch| Proposal::new(diagnosis, "Reset get_it after each test", patch);
    patches.into_iter().dedup().map(proposal).collect()
}

fn patch(situation: Situation<'_>, in_whole_suite: bool) -> Patch {
    let mut draft = Draft::of(situation);
    for script in Script::all(situation) {
        // A hook that is given a function by name leaves no frame in the suite.
        let stop = script.stop_in_main().or(script.test());
        let Some(stop) = stop.filter(|stop| script.phase_of(*stop) >= Phase::SetUp) else {
            continue;
        };
        let mut blocks = stop.enclosing_test_blocks();
        let group = blocks.find(|block| block.kind == TestBlockKind::Group && !in_whole_suite);
        let scope = group.and_then(|group| group.callback()?.block());
        if let Some(next) = scope.or(script.main()).and_then(first_test)
            && !Locator::GetIt.is_reset_in(&script.nodes)
        {
            let reset = reset_function(Locator::GetIt, draft.writer(next));
            draft.edit(next, [reset_hook(next, &reset)]);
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
