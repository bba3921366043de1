use itertools::Itertools;

use super::{
    Change, duration, earlier, forbids_waiting, is_assertion, is_tester_method, proposals,
    tester_at,
};
use crate::{
    diagnose::{Symptom, explain::Situation},
    repair::{
        Proposal, Rule,
        edit::statement::{after, before, own_statement},
        runtime::script::Script,
    },
    semantic::{library::Role, value::has_word},
    syntax::{Call, Kind, Node},
    wiring::widget,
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
    if cause.symptom != Symptom::Assertion && !finds_nothing.iter().any(|it| cause.says(it)) {
        return Vec::new();
    }
    proposals(
        situation,
        "The test looks at the screen before the frame that shows the change.",
        |script| changes(script).unwrap_or_default(),
    )
}

fn changes<'a>(script: &Script<'a>) -> Option<Vec<Change<'a>>> {
    script
        .steps()
        .iter()
        .find(|step| step.call.name() == "pumpWidget")?;
    let effects = script
        .stops()
        .into_iter()
        .flat_map(earlier)
        .filter(|it| has_effect(script, *it))
        .collect_vec();
    let (last, stop) = (*effects.first()?, *script.stops().last()?);
    let recent = effects
        .iter()
        .rev()
        .flat_map(|it| script.steps_in(*it))
        .map(|step| step.call)
        .collect_vec();
    let pumps = recent
        .iter()
        .rev()
        .filter(|it| script.helper(**it).is_none() && it.class_name().is_none());
    let pumps = pumps
        .copied()
        .take_while(|it| matches!(it.name(), "pump" | "pumpAndSettle"))
        .collect_vec();
    let ends_in_frame =
        !pumps.is_empty() || last_call(script, last).is_some_and(|it| it.name() == "pumpWidget");
    let is_timed = pumps.iter().any(|it| {
        it.name() == "pump"
            && it
                .positional(0)
                .is_some_and(|it| it.text() != "Duration.zero")
    });
    let is_settled = pumps.iter().any(|it| it.name() == "pumpAndSettle");

    let may_wait = !(forbids_waiting(script) && ends_in_frame);
    let mut waits = Vec::new();
    waits.extend((may_wait && !is_settled && pumps.len() < 2).then(|| PUMP.to_owned()));
    waits.extend(
        (!forbids_waiting(script) && !is_settled && (!is_timed || is_in_transition(script)))
            .then(|| SETTLE.to_owned()),
    );
    let mut changes = waits
        .iter()
        .filter_map(|wait| pumping_after(script, last, wait))
        .collect_vec();

    // An animation starts with the first frame after its gesture, so the time before that frame is lost on it.
    if let ([_], Some(gesture)) = (&pumps[..], effects.get(1).filter(|_| is_timed)) {
        let is_gesture = last_call(script, *gesture).is_some_and(|it| Role::Gesture.has(it.name()));
        changes.splice(
            0..0,
            pumping_after(script, *gesture, PUMP).filter(|_| is_gesture),
        );
    }
    // An expectation that passed may be about the moment before the frame.
    if !ends_in_frame
        && earlier(stop)
            .first()
            .is_some_and(|previous| *previous != last && uses_finder(*previous))
    {
        let edit = |tester| (stop, before(stop, &[format!("await {tester}{SETTLE};")]));
        changes.extend(tester_at(script.code, stop).map(|it| Change {
            summary: "Let the screen settle".to_owned(),
            edits: vec![edit(it)],
        }));
    }
    let unpumped = effects.iter().tuple_windows().filter(|(next, this)| {
        let starts_with_gesture = script
            .steps_in(**next)
            .iter()
            .map(|it| it.call.name())
            .find(|it| is_tester_method(it))
            .is_some_and(|it| Role::Gesture.has(it));
        starts_with_gesture
            && last_call(script, **this).is_some_and(|it| !it.name().starts_with("pump"))
    });
    changes.extend(
        unpumped
            .take(MAX_GAPS)
            .filter_map(|(_, gap)| pumping_after(script, *gap, SETTLE)),
    );
    if !is_timed && !forbids_waiting(script) {
        changes.extend(
            delay(script).and_then(|delay| pumping_after(script, last, &format!("pump({delay})"))),
        );
    }
    Some(changes)
}

fn uses_finder(node: Node<'_>) -> bool {
    node.identifiers()
        .any(|name| has_word(name.text(), "find finds finder"))
}

fn has_effect<'a>(script: &Script<'a>, statement: Node<'a>) -> bool {
    let steps = script.steps_in(statement);
    let first = statement.calls().next();
    let only_looks =
        first.is_some_and(is_assertion) || first.is_some_and(|call| call.name() == "addTearDown");
    let assigned = statement
        .children()
        .next()
        .filter(|it| it.is(Kind::Assignment));
    let keeps_a_look = assigned.is_some_and(uses_finder);
    let is_declaration = (keeps_a_look || !statement.declared().is_empty())
        && !statement.descendants().any(|node| node.is(Kind::Await));
    steps.iter().any(|step| is_tester_method(step.call.name()))
        || !(only_looks || is_declaration || steps.last().is_some_and(|it| is_assertion(it.call)))
}

/// The last thing that `statement` does with the tester.
fn last_call<'a>(script: &Script<'a>, statement: Node<'a>) -> Option<Call<'a>> {
    script
        .steps_in(statement)
        .into_iter()
        .map(|step| step.call)
        .rfind(|it| is_tester_method(it.name()) && script.helper(*it).is_none())
}

/// A robot's gesture gets its frame in the robot.
fn pumping_after<'a>(script: &Script<'a>, statement: Node<'a>, wait: &str) -> Option<Change<'a>> {
    let last = last_call(script, statement);
    let in_helper = last.filter(|it| {
        Role::Gesture.has(it.name()) && !wait.contains("Duration") && !statement.contains(it.node())
    });
    let places = in_helper
        .and_then(|it| own_statement(it.node()))
        .filter(|it| !it.is(Kind::Return))
        .into_iter()
        .chain([statement]);
    let (place, tester) = places
        .into_iter()
        .find_map(|place| Some((place, tester_at(script.code, place)?)))?;
    let summary = format!("Add {wait} after {}", place.location());
    Some(Change {
        summary,
        edits: vec![(place, after(place, &[format!("await {tester}{wait};")]))],
    })
}

/// Whether the old page is still there, because transitions have become longer than the test waits.
fn is_in_transition(script: &Script<'_>) -> bool {
    let message = script.failure.exception.flat_message();
    let navigates = || {
        script.imported().any(|file| {
            ["Navigator", "GoRouter", "GoRoute", "Get"]
                .iter()
                .any(|it| file.mentions(it))
        })
    };
    (message.contains("none were expected") || message.contains("is too many")) && navigates()
}

/// The longest delay that the code or its fakes wait for. One that ends with a timer is only waited for if the
/// test expects something to appear: what it expects to be absent may just have timed out.
fn delay(script: &Script<'_>) -> Option<String> {
    let expects_absence = script
        .failure
        .exception
        .flat_message()
        .contains("none were expected");
    let reached = script
        .code
        .reach(script.nodes.iter().copied(), 4)
        .into_iter()
        .map(|it| it.declaration.node());
    let classes = reached.chain(
        script
            .trees()
            .iter()
            .filter_map(|it| it.subject())
            .flat_map(|it| widget::parts(script.code, it))
            .collect_vec(),
    );
    let waits = script
        .nodes
        .iter()
        .copied()
        .chain(classes)
        .flat_map(Node::calls)
        .filter(|call| {
            let is_debounce = call
                .node()
                .enclosing_declaration()
                .is_some_and(|it| it.node().text().to_lowercase().contains("debounce"));
            matches!(
                call.name(),
                "Timer" | "delayed" | "debounce" | "debounceTime"
            ) && (is_debounce || !expects_absence)
        });
    let longest = waits
        .filter_map(|call| duration::milliseconds(script.code, call.positional(0)?))
        .max()?;
    (longest > 0).then(|| duration::spelled(longest))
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
            .map(|it| crate::repair::harness::changed_lines(&it.patch));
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
