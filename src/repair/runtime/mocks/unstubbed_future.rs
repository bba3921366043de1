use itertools::Itertools;

use super::Unanswered;
use crate::{
    diagnose::explain::Situation,
    repair::{
        Proposal, Rule,
        edit::{
            Draft,
            statement::{after_evaluating, before},
        },
        runtime::script::{Phase, Script},
    },
    syntax::{DeclarationKind, Parameter},
};

pub const RULE: Rule = Rule {
    name: "unstubbed-future",
    about: "Lets a mocktail method that returns `Future<void>` complete, if the test has no stub for it at all.",
    propose: |situation| propose(situation).into_iter().collect(),
};

fn propose(situation: Situation<'_>) -> Option<Proposal> {
    let error = "type 'Null' is not a subtype of type 'Future<void>'";
    let scripts = situation
        .cause
        .says(error)
        .then(|| Script::all(situation))?;
    let call = Unanswered::in_failure(scripts.first()?)?;
    let mut draft = Draft::of(situation);
    for script in scripts.iter().filter(|script| !call.is_stubbed_by(script)) {
        for (mock, value) in call.holders(script) {
            let writer = draft.writer(value);
            let (when, any) = (writer.library_name("when"), writer.library_name("any"));
            let matchers = matchers(script, &call, &any)?;
            let stub = format!("{when}(() => {mock}.{}{matchers})", call.member);
            let gap = if stub.len() > 48 { "\n    " } else { "" };
            let stub = [format!("{stub}{gap}.thenAnswer((_) async {{}});")];
            // A test that is alone in needing the stub gets it for itself.
            let phase = script.phase_of(value);
            let is_in_suite = |other: &&Script<'_>| other.suite.path() == script.suite.path();
            let is_alone = scripts.iter().filter(is_in_suite).count() == 1;
            let is_own = phase == Phase::Declaring || (is_alone && phase < Phase::Test);
            let stop = script.stop_in_main();
            let fails_in_test = stop.is_none_or(|stop| script.phase_of(stop) == Phase::Test);
            let first = script.statements().first().copied();
            let in_test = first
                .filter(|_| is_own && fails_in_test)
                .map(|first| before(first, &stub));
            draft.edit(value, in_test.or_else(|| after_evaluating(value, &stub)));
        }
    }
    let name = format!("{}.{}", call.class, call.member);
    let diagnosis = format!("The code awaits {name}, which has no stub and so returns null.");
    let summary = format!("Stub {name} to complete");
    Some(Proposal::new(diagnosis, summary, draft.finish()))
}

/// The arguments that match any call: from the declaration, or for a dependency's method from the call that failed.
fn matchers<'a>(script: &Script<'a>, call: &Unanswered, any: &str) -> Option<String> {
    let code = script.code;
    let declared = code.member_of(code.type_named(script.suite, &call.class)?, &call.member);
    let labels = match declared {
        Some(getter) if getter.kind() != DeclarationKind::Function => return Some(String::new()),
        Some(method) => {
            let label = |given: Parameter<'a>| given.is_named.then_some(given.name);
            method.parameters().into_iter().map(label).collect_vec()
        }
        None => {
            let at = script.failure.exception.stack_locations().nth(1)?;
            let mut around = code.node_at(at)?.enclosing_calls();
            let caller = around.find(|caller| caller.name() == call.member)?;
            caller.arguments().map(|argument| argument.label).collect()
        }
    };
    let matcher = |label: &Option<&str>| match label {
        Some(label) => format!("{label}: {any}(named: '{label}')"),
        None => format!("{any}()"),
    };
    Some(format!("({})", labels.iter().map(matcher).join(", ")))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::{harness::Sample, runtime::testing::*};

    #[test]
    fn matches_every_argument() {
        let repair = Sample::recorded("flutter-unstubbed-future-void").repair(&RULE);
        assert!(
            repair.starts_with(
                "+    when(() => store.archive(any(), notify: any(named: 'notify')))\n"
            ),
            "{repair}"
        );
    }

    #[test]
    fn a_stub_with_other_arguments_is_what_the_test_checks() {
        let body = "final log = MockLog();\n    when(() => log.add(1)).thenAnswer((_) async {});";
        let sample = widget_test(
            "class MockLog extends Mock implements Log {}",
            body,
            "type 'Null' is not a subtype of type 'Future<void>'",
        );
        sample
            .with(
                "lib/tile.dart",
                "class Log { Future<void> add(int a) async {} }",
            )
            .at("MockLog")
            .named("MockLog.add")
            .is_left_alone_by(&RULE);
    }

    #[test]
    fn joins_a_one_line_hook_that_fills_a_variable_or_a_fixture() {
        for (type_, mock) in [("MockLog", "it"), ("Deps", "it.log")] {
            let main = format!(
                "class MockLog extends Mock implements Log {{}}\nclass Deps {{ final log = MockLog(); }}\n\
                 void main() {{\n  late {type_} it;\n  setUp(() => it = {type_}());\n  blocTest('a', build: () => Cart({mock}));\n}}\n"
            );
            let lib = "class Log { Future<void> add() async {} }";
            let sample = suite(
                lib,
                &main,
                "type 'Null' is not a subtype of type 'Future<void>'",
            );
            let repaired = sample
                .at("MockLog")
                .named("MockLog.add")
                .repaired(&RULE, SUITE);
            let hook = format!(
                "setUp(() {{\n    it = {type_}();\n    when(() => {mock}.add()).thenAnswer("
            );
            assert!(repaired.contains(&hook), "{repaired}");
        }
    }

    #[test]
    fn a_test_in_another_suite_is_no_reason_to_share_a_stub() {
        let main = |body: &str| {
            format!(
                "import 'package:app/tile.dart';\nclass MockLog extends Mock implements Log {{}}\nvoid main() {{\n  \
                 late Log log;\n  setUp(() => log = MockLog());\n  test('a', () {{\n    {body}(log);\n  }});\n}}\n"
            )
        };
        let lib = "class Log { Future<void> add() async {} }";
        let files = [
            ("lib/tile.dart", lib),
            (SUITE, &main("save")),
            ("test/b_test.dart", &main("send")),
        ];
        let sample = Sample::failing(
            &files,
            "type 'Null' is not a subtype of type 'Future<void>'",
        );
        let mut sample = sample.at("MockLog").named("MockLog.add").also_in("send(");
        sample.cause.failures[1].exception = sample.cause.exception().clone();
        assert!(
            sample
                .repaired(&RULE, SUITE)
                .contains("async {});\n    save(log);")
        );
    }
}
