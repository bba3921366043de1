use itertools::Itertools;

use super::{Change, forbids_waiting, proposals, tester_in};
use crate::{
    diagnose::explain::Situation,
    patch::Edit,
    repair::{
        Proposal, Rule,
        edit::statement::make_async,
        runtime::script::{Script, Step},
    },
    semantic::library::Role,
    syntax::{Call, Kind, Node, Type},
    wiring::is_get_it,
};

pub const RULE: Rule = Rule {
    name: "missing-await",
    about: "Awaits a call of the tester, of a helper or of the code under test whose future the test drops.",
    propose,
};

const MAX_SINGLE_TRIES: usize = 3;

const WAITS: &[&str] = &[
    "delayed",
    "expectLater",
    "pumpEventQueue",
    "untilCalled",
    "initializeDateFormatting",
];

fn propose(situation: Situation<'_>) -> Vec<Proposal> {
    proposals(
        situation,
        "The test goes on without waiting for a call that returns a future.",
        changes,
    )
}

fn changes<'a>(script: &Script<'a>) -> Vec<Change<'a>> {
    let message = script.failure.exception.flat_message();
    let stop = script.stop_in_main();
    let is_before_stop =
        |step: &Step<'_>| stop.is_none_or(|stop| script.runs_before(step.outermost().node(), stop));
    let tear_downs = script
        .nodes
        .iter()
        .filter(|node| {
            node.calls()
                .next()
                .is_some_and(|hook| matches!(hook.name(), "tearDown" | "tearDownAll"))
        })
        .flat_map(|it| it.calls());
    let steps = script.steps();
    let (guarded, others): (Vec<_>, Vec<_>) = steps
        .iter()
        .filter(|step| is_dropped(step.call))
        .partition(|step| uses_tester(script, step.call));

    let mut sets = vec![guarded.iter().map(|step| step.call).collect_vec()];
    if !forbids_waiting(script) && !message.contains("Guarded function conflict") {
        let dropped = others
            .into_iter()
            .filter(|step| is_before_stop(step))
            .map(|step| step.call);
        let kept = steps
            .iter()
            .map(|step| step.call)
            .filter(|it| is_kept(*it) && message.contains("Instance of '"));
        let resets = tear_downs.filter(|it| is_dropped(*it) && it.name() == "reset");
        let futures = resets
            .chain(dropped)
            .chain(kept)
            .filter(|it| returns_future(script, *it))
            .collect_vec();
        sets.extend(
            futures
                .iter()
                .rev()
                .take(MAX_SINGLE_TRIES)
                .map(|call| vec![*call]),
        );
        sets.push(futures);
    }
    sets.into_iter()
        .filter_map(|calls| awaiting(script, &calls))
        .collect()
}

fn awaiting<'a>(script: &Script<'a>, calls: &[Call<'a>]) -> Option<Change<'a>> {
    let edits = |node: Node<'a>| {
        let header = node.enclosing_function().into_iter().flat_map(make_async);
        header
            .chain([Edit::insert(node.range().start, "await ")])
            .map(move |edit| (node, edit))
    };
    let summary = format!(
        "Await {} at {}",
        calls.first()?.name(),
        calls[0].node().location()
    );
    // A helper that is `async` but returns `void` cannot be awaited.
    let helpers = calls
        .iter()
        .filter_map(|call| script.helper(*call)?.return_type())
        .filter(|it| it.text() == "void");
    let futures = helpers.map(|written| (written, Edit::replace(written.range(), "Future<void>")));
    Some(Change {
        summary,
        edits: calls
            .iter()
            .flat_map(|call| edits(call.node()))
            .chain(futures)
            .collect(),
    })
}

/// A statement of a function whose caller can wait for it. A widget's callback has no such caller.
fn is_dropped(call: Call<'_>) -> bool {
    let Some(function) = call.node().enclosing_function() else {
        return false;
    };
    let is_callback = function
        .body()
        .parent()
        .is_some_and(|it| it.is(Kind::Closure));
    let is_awaited = |owner: Call<'_>| {
        owner.as_test_block().is_some()
            || owner.name().starts_with("test")
            || owner.name() == "runAsync"
    };
    call.node()
        .parent()
        .is_some_and(|it| it.is(Kind::ExpressionStatement))
        && (function.is_async()
            || !is_callback
            || function
                .body()
                .enclosing_calls()
                .next()
                .is_some_and(is_awaited))
}

/// The value of a variable that has no written type.
fn is_kept(call: Call<'_>) -> bool {
    let variables = call
        .node()
        .statement()
        .map(Node::declared)
        .unwrap_or_default();
    variables
        .iter()
        .any(|it| it.value() == Some(call.node()) && it.type_().is_none())
}

fn uses_tester<'a>(script: &Script<'a>, call: Call<'a>) -> bool {
    let is_own =
        |call: Call<'_>| Role::TesterMethod.has(call.name()) || Role::Gesture.has(call.name());
    match script.helper(call) {
        Some(_) => {
            returns_future(script, call)
                && script
                    .steps_in(call.node())
                    .iter()
                    .any(|step| is_own(step.call))
        }
        None => {
            let receiver = call
                .receiver()
                .map_or(String::new(), |it| format!("{}.", it.text()));
            // `tester.testTextInput.enterText` returns nothing.
            let parts = if matches!(call.name(), "receiveAction" | "setSurfaceSize") {
                ["testTextInput.", "binding."]
            } else {
                [""; 2]
            };
            let receiver = parts
                .iter()
                .find_map(|part| receiver.strip_suffix(part))
                .unwrap_or(&receiver);
            is_own(call)
                && (receiver.to_lowercase().ends_with("tester.")
                    || tester_in(script.code, call.node()).is_some_and(|it| it == receiver))
        }
    }
}

fn returns_future<'a>(script: &Script<'a>, call: Call<'a>) -> bool {
    let code = script.code;
    let is_reset = matches!(call.name(), "reset" | "allReady")
        && call.receiver().is_some_and(|it| is_get_it(code, it));
    let is_future = |type_: Type| matches!(type_.name(), "Future" | "FutureOr");
    let of_helper = script.helper(call).map(|function| {
        let pumps = || {
            let mut calls = function.expression().into_iter().flat_map(Node::calls);
            calls.any(|call| call.name().starts_with("pump"))
        };
        function.is_async()
            || function
                .return_type()
                .map_or_else(pumps, |written| is_future(written.as_type()))
    });
    is_reset
        || WAITS.contains(&call.name())
        || of_helper.unwrap_or_else(|| code.type_of(call.node()).is_some_and(is_future))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::{harness::Sample, runtime::testing::*};

    const LIB: &str = "class Cart { Future<int> load() async => 1; void add() {} }";

    fn plain(name: &str, body: &str, message: &str) -> Sample {
        let main = format!(
            "void main() {{\n  test('{name}', () {{\n    final cart = Cart();\n    {body}\n    expect(a, 1);\n  }});\n}}\n"
        );
        suite(LIB, &main, message).at("expect(")
    }

    #[test]
    fn awaits_the_tester_and_helpers_that_use_it() {
        assert!(
            Sample::recorded("flutter-missing-await")
                .repair(&RULE)
                .contains("+    await tester.enterText(")
        );
        let helper = "Future<void> open(WidgetTester t) => t.tap(a);";
        assert!(
            widget_test(helper, "open(t);", "Guarded function conflict.")
                .repair(&RULE)
                .contains("await open(t);")
        );
        let void = widget_test(
            "void open(WidgetTester t) async => await t.tap(a);",
            "open(t);",
            "Guarded function conflict.",
        );
        assert!(void.repair(&RULE).contains("+Future<void> open("));
    }

    #[test]
    fn passes_over_a_namesake_that_returns_nothing() {
        let sample = widget_test(
            "",
            "t.testTextInput.enterText('a');\n    t.pump();",
            "Guarded function conflict.",
        );
        assert_eq!(
            sample.repair(&RULE),
            "-    t.pump();\n+    await t.pump();\n"
        );
    }

    #[test]
    fn awaits_the_code_under_test() {
        let repair = plain("a", "cart.load();", "Expected: <1>").repair(&RULE);
        assert!(
            repair.contains("() async {") && repair.contains("await cart.load();"),
            "{repair}"
        );
        let kept = plain(
            "a",
            "final a = cart.load();",
            "Expected: <1> Actual: <Instance of 'Future<int>'>",
        );
        assert!(kept.repair(&RULE).contains("a = await cart.load();"));
    }

    #[test]
    fn leaves_alone_what_is_no_future_or_is_meant_to_be_running() {
        plain("a", "cart.add();", "Expected: <1>").is_left_alone_by(&RULE);
        plain("a", "unawaited(cart.load());", "Expected: <1>").is_left_alone_by(&RULE);
        plain("counts immediately", "cart.load();", "Expected: <1>").is_left_alone_by(&RULE);
    }
}
