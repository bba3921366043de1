use itertools::Itertools;

use super::{Remedy, duration, earlier, forbids_waiting, proposals, tester_at};
use crate::{
    diagnose::{Symptom, explain::Situation},
    repair::{
        Proposal, Rule,
        edit::statement::own_statement,
        runtime::script::{Script, is_tester_method},
    },
    semantic::{library::Role, value::has_word},
    syntax::{Call, Kind, Node},
};

pub const RULE: Rule = Rule {
    name: "missing-pump",
    about: "Pumps a frame, lets an animation or a page transition settle, or waits out a debounce, where a test \
            looks before the screen has changed. It adds no time to a wait that the test has chosen.",
    propose,
};

/// How many gestures before the last are looked at.
const MAX_GAPS: usize = 2;
const PUMP: &str = "pump()";
const SETTLE: &str = "pumpAndSettle()";

fn propose(situation: Situation<'_>) -> Vec<Proposal> {
    let cause = situation.cause;
    let finds_nothing = [
        "could not find any matching widgets",
        "Bad state: No element",
        "Bad state: Too many elements",
        "No matching calls",
    ];
    if cause.symptom != Symptom::Assertion && !cause.says_any(&finds_nothing) {
        return Vec::new();
    }
    let diagnosis = "The test looks at the screen before the frame that shows the change.";
    proposals(situation, diagnosis, |script| {
        remedies(script).unwrap_or_default()
    })
}

fn remedies<'a>(script: &Script<'a>) -> Option<Vec<Remedy<'a>>> {
    let steps = script.steps();
    steps.iter().find(|step| step.call.name() == "pumpWidget")?;
    let mut effects = Vec::from_iter(script.stops().into_iter().flat_map(earlier));
    effects.retain(|statement| has_effect(script, *statement));
    let (last, stop) = (*effects.first()?, *script.stops().last()?);
    let pumps = effects
        .iter()
        .flat_map(|effect| script.calls_in(*effect).into_iter().rev())
        .filter(|call| script.helper(*call).is_none() && call.class_name().is_none())
        .take_while(|call| matches!(call.name(), "pump" | "pumpAndSettle"))
        .collect_vec();
    let last_name = |statement| last_call(script, statement).map(Call::name);
    let ends_in_frame = !pumps.is_empty() || last_name(last) == Some("pumpWidget");
    let frames = pumps.iter().filter(|pump| pump.name() == "pump");
    let mut durations = frames.filter_map(|pump| pump.positional(0));
    let is_timed = durations.any(|duration| duration.text() != "Duration.zero");
    let is_settled = pumps.iter().any(|pump| pump.name() == "pumpAndSettle");

    let (may_wait, mut remedies) = (!forbids_waiting(script), Vec::new());
    // An animation starts with the first frame after its gesture, so the time before that frame is lost on it.
    if let ([_], Some(&gesture)) = (&pumps[..], effects.get(1))
        && is_timed
        && last_name(gesture).is_some_and(|name| Role::Gesture.has(name))
    {
        remedies.extend(pumping_after(script, gesture, PUMP));
    }
    if (may_wait || !ends_in_frame) && !is_settled && pumps.len() < 2 {
        remedies.extend(pumping_after(script, last, PUMP));
    }
    if may_wait && !is_settled && (!is_timed || is_in_transition(script)) {
        remedies.extend(pumping_after(script, last, SETTLE));
    }
    // An expectation that passed may be about the moment before the frame.
    if let Some(&previous) = earlier(stop).first()
        && !ends_in_frame
        && previous != last
        && uses_finder(previous)
        && let Some(tester) = tester_at(script.code, stop)
    {
        let line = format!("await {tester}{SETTLE};");
        remedies.push(Remedy::before(
            stop,
            &[line],
            "Let the screen settle".into(),
        ));
    }
    let unpumped = effects.iter().tuple_windows().filter(|(next, this)| {
        let mut names = script.calls_in(**next).into_iter().map(Call::name);
        let first = names.find(|name| is_tester_method(name));
        first.is_some_and(|name| Role::Gesture.has(name))
            && last_name(**this).is_some_and(|name| !name.starts_with("pump"))
    });
    for (_, gap) in unpumped.take(MAX_GAPS) {
        remedies.extend(pumping_after(script, *gap, SETTLE));
    }
    if !is_timed
        && may_wait
        && let Some(delay) = duration::longest_delay(script).map(duration::spelled)
    {
        remedies.extend(pumping_after(script, last, &format!("pump({delay})")));
    }
    Some(remedies)
}

fn uses_finder(node: Node<'_>) -> bool {
    node.identifiers()
        .any(|name| has_word(name.text(), "find finds finder"))
}

fn has_effect<'a>(script: &Script<'a>, statement: Node<'a>) -> bool {
    let (code, calls) = (script.code, script.calls_in(statement));
    let only_looks = |call: Call<'_>| call.name() == "addTearDown" || code.is_assertion(call);
    let own = statement.without_semicolon();
    let keeps_a_look = own.is(Kind::Assignment) && uses_finder(own);
    let is_declaration =
        (keeps_a_look || !statement.declared().is_empty()) && !statement.has(Kind::Await);
    calls.iter().any(|call| is_tester_method(call.name()))
        || !(is_declaration
            || statement.calls().next().is_some_and(only_looks)
            || calls
                .last()
                .is_some_and(|last| code.is_library_assertion(*last)))
}

/// The last thing that `statement` does with the tester.
fn last_call<'a>(script: &Script<'a>, statement: Node<'a>) -> Option<Call<'a>> {
    let mut calls = script.calls_in(statement).into_iter();
    calls.rfind(|call| is_tester_method(call.name()) && script.helper(*call).is_none())
}

/// A robot's gesture gets its frame in the robot.
fn pumping_after<'a>(script: &Script<'a>, statement: Node<'a>, wait: &str) -> Option<Remedy<'a>> {
    let gesture = last_call(script, statement).filter(|call| {
        Role::Gesture.has(call.name())
            && !wait.contains("Duration")
            && !statement.contains(call.node())
    });
    let in_helper = gesture.and_then(|call| own_statement(call.node()));
    let in_helper = in_helper.filter(|found| !found.is(Kind::Return));
    let mut places = in_helper.into_iter().chain([statement]);
    let (place, tester) = places.find_map(|place| Some((place, tester_at(script.code, place)?)))?;
    let summary = format!("Add {wait} after {}", place.location());
    let line = format!("await {tester}{wait};");
    Some(Remedy::after(place, &[line], summary))
}

/// Whether the old page is still there, because transitions have become longer than the test waits.
fn is_in_transition(script: &Script<'_>) -> bool {
    let message = script.failure.exception.flat_message();
    (message.contains("none were expected") || message.contains("is too many"))
        && script.mentions(["Navigator", "GoRouter", "GoRoute", "Get"])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::{harness::Sample, runtime::testing::*};

    fn failing(helpers: &str, steps: &str) -> Sample {
        let body = format!(
            "await t.pumpWidget(Tile());\n    {steps}\n    expect(find.text('x'), findsOneWidget);"
        );
        widget_test(helpers, &body, "Expected: exactly one matching candidate").at("expect(find")
    }

    fn added(sample: &Sample) -> Vec<String> {
        let lines = sample
            .proposals(&RULE)
            .into_iter()
            .map(|proposal| crate::repair::harness::changed_lines(&proposal.patch));
        lines
            .map(|line| line.trim_matches(['+', ' ', '\n']).to_owned())
            .collect()
    }

    #[test]
    fn tries_the_shortest_wait_first() {
        assert_eq!(
            Sample::recorded("flutter-missing-pump-after-tap").repair(&RULE),
            "+    await tester.pump();\n"
        );
        let lib = "class Tile extends StatelessWidget { f() => Timer(const Duration(milliseconds: 300), g); }";
        assert_eq!(
            added(&failing("", "await t.tap(a);").with("lib/tile.dart", lib)),
            [
                "await t.pump();",
                "await t.pumpAndSettle();",
                "await t.pump(const Duration(milliseconds: 300));"
            ]
        );
    }

    #[test]
    fn pumps_in_the_robot_and_between_gestures() {
        let robot = "class Robot {\n  final WidgetTester _t;\n  Future<void> save() async {\n    await _t.tap(a);\n  }\n}";
        assert_eq!(
            added(&failing(robot, "await Robot(t).save();"))[0],
            "await _t.pump();"
        );
        let sample = failing(
            "",
            "await t.enterText(a, 'x');\n    await t.tap(b);\n    await t.pumpAndSettle();",
        );
        assert!(
            sample
                .repaired(&RULE, SUITE)
                .contains("'x');\n    await t.pumpAndSettle();\n    await t.tap(b);")
        );
    }

    #[test]
    fn starts_an_animation_before_its_time_passes() {
        let sample = failing(
            "",
            "await t.tap(a);\n    await t.pump(half);\n    button = t.widget(find.byKey(b));",
        );
        assert!(
            sample
                .repaired(&RULE, SUITE)
                .contains("tap(a);\n    await t.pump();\n    await t.pump(half);")
        );
    }

    #[test]
    fn adds_no_time_to_a_chosen_wait() {
        assert_eq!(
            added(&failing("", "await t.pump(const Duration(seconds: 1));")),
            ["await t.pump();"]
        );
        failing("", "await t.pumpAndSettle();").is_left_alone_by(&RULE);
    }

    #[test]
    fn a_robot_may_inherit_its_tester() {
        let robots = "class Base {\n  final WidgetTester driver;\n}\n\
                      class Robot extends Base {\n  Future<void> save() async {\n    await driver.tap(a);\n  }\n}";
        assert_eq!(
            added(&failing(robots, "await Robot(t).save();"))[0],
            "await driver.pump();"
        );
    }

    #[test]
    fn reads_a_delay_that_another_class_names() {
        let lib = "class Delays { static const search = Duration(milliseconds: 350); }\n\
                   class Tile extends StatelessWidget { f() => Timer(Delays.search, g); }";
        let sample = failing("", "await t.pumpAndSettle();").with("lib/tile.dart", lib);
        assert_eq!(
            added(&sample),
            ["await t.pump(const Duration(milliseconds: 350));"]
        );
    }
}
