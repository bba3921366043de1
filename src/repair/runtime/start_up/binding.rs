use super::{preferences, step::StartUp};
use crate::{
    diagnose::explain::Situation,
    repair::{Proposal, Rule, runtime::script::Phase},
};

pub const RULE: Rule = Rule {
    name: "uninitialised-binding",
    about: "Initialises the test binding at the start of `main`, for plain tests that use assets or channels.",
    propose,
};

fn propose(situation: Situation<'_>) -> Vec<Proposal> {
    let cause = situation.cause;
    let lacks_binding = cause.says("Binding has not yet been initialized")
        || cause.says("before the binding was initialized");

    let step = StartUp {
        phase: Phase::Declaring,
        mark: "TestWidgetsFlutterBinding",
        lines: &["#TestWidgetsFlutterBinding.ensureInitialized();"],
        diagnosis: "A plain test uses Flutter's services, and nothing has initialised the binding.",
        summary: "Initialise the test binding",
    };
    step.propose_if(
        lacks_binding && !preferences::are_unmocked(cause),
        situation,
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::{harness::Sample, runtime::testing::*};

    #[test]
    fn comes_first_in_main() {
        let repair = Sample::recorded("flutter-binding-not-initialized").repair(&RULE);
        assert_eq!(
            repair,
            "+  TestWidgetsFlutterBinding.ensureInitialized();\n+\n"
        );
    }

    #[test]
    fn one_that_comes_too_late_is_moved() {
        let main = "void main() {\n  load();\n  TestWidgetsFlutterBinding.ensureInitialized();\n  test('a', () {});\n}\n";
        let sample = suite("", main, "Binding has not yet been initialized.").at("load()");
        assert!(
            sample.repaired(&RULE, SUITE).contains(
                "{\n  TestWidgetsFlutterBinding.ensureInitialized();\n  load();\n  test("
            )
        );
    }
}
