//! The test no longer waits for the screen to settle, and the app may have left something spinning by mistake.

use itertools::Itertools;
use serde::Deserialize;

use super::{Doubt, Evidence, MARK, Probe};
use crate::{
    diagnose::{explain::Situation, relocate},
    patch::{Edit, Patch},
    project::Codebase,
    repair::{
        edit::{import::add_directive, statement::after},
        runtime::script::Script,
    },
    syntax::{Call, Declaration, DirectiveKind, Function, Kind, Node},
    wiring::widget,
};

const PROBE_FILE: &str = "testmend_probe.dart";
/// The matchers by which a test expects a widget to be there.
const PRESENT: [&str; 6] = [
    "findsOneWidget",
    "findsOne",
    "findsWidgets",
    "findsAny",
    "findsNWidgets",
    "findsExactly",
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    is_settled: bool,
    animations: Vec<Animation>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Animation {
    is_expected: bool,
    /// The type of the widget that animates, then those above it.
    widgets: Vec<String>,
}

pub(super) fn doubt<'a>(situation: Situation<'a>, repaired: &'a Codebase) -> Option<Doubt<'a>> {
    let scripts = Script::all(situation);
    if !situation.cause.says("pumpAndSettle timed out") || scripts.iter().all(keeps_the_app_waiting)
    {
        return None;
    }
    let question = "the test no longer waits for the screen to settle. Something that it does not expect animates for \
                    ever, and the app may have failed to stop it";
    Some(Doubt {
        question: question.to_owned(),
        probe: probe(situation, &scripts, repaired),
    })
}

/// Whether the test itself hands the app a future that it never completes.
fn keeps_the_app_waiting(script: &Script<'_>) -> bool {
    let own = script.nodes.iter().flat_map(|node| node.calls());
    let names = own
        .chain(script.steps().into_iter().map(|step| step.call))
        .map(Call::name)
        .collect_vec();
    names.contains(&"Completer")
        && !names.contains(&"complete")
        && !names.contains(&"completeError")
}

fn probe<'a>(
    situation: Situation<'a>,
    scripts: &[Script<'a>],
    repaired: &'a Codebase,
) -> Option<Probe<'a>> {
    let mut causes = [situation.cause.clone()];
    relocate(&mut causes, situation.code, repaired);
    let places = causes[0]
        .failures
        .iter()
        .map(|failure| failure.declared_at.as_ref())
        .collect::<Option<Vec<_>>>()?;
    let mut instruments = Patch::default();
    for (path, places) in places
        .into_iter()
        .unique()
        .into_group_map_by(|place| &place.path)
    {
        let file = repaired.source(path)?;
        let mut edits = vec![add_directive(
            file,
            DirectiveKind::Import,
            PROBE_FILE,
            " as testmend_probe",
        )?];
        for place in places {
            edits.push(report_at_end(
                repaired
                    .test_nodes(place)
                    .first()?
                    .test_blocks()
                    .next()?
                    .callback()?,
            )?);
        }
        let library = include_str!("animations.dart").replace("MARK", MARK);
        instruments = instruments
            .then(&Patch::editing(file, edits).ok()?)
            .then(&Patch::creating(path.parent().child(PROBE_FILE), library));
    }

    let tests = situation
        .cause
        .failures
        .iter()
        .map(|failure| failure.test.clone())
        .collect();
    let expected = scripts
        .iter()
        .filter_map(Script::test)
        .flat_map(expected_finders)
        .flat_map(Node::descendants);
    let texts = expected.filter_map(Node::string_value).collect_vec();
    Some(Probe::new(instruments, tests, move |report: Report| {
        let is_meant = |animation: &Animation| {
            animation.is_expected || is_meant_by_the_app(situation.code, &animation.widgets, &texts)
        };
        if report.is_settled
            || (!report.animations.is_empty() && report.animations.iter().all(is_meant))
        {
            Evidence::AppIsRight
        } else {
            Evidence::Inconclusive
        }
    }))
}

fn report_at_end(test: Function<'_>) -> Option<Edit> {
    let (body, tester) = (test.block()?, test.parameters().first()?.name);
    let is_in_scope = |finder: &Node<'_>| finder.enclosing(Kind::Block) == Some(body);
    let finders = expected_finders(body)
        .filter(is_in_scope)
        .map(Node::text)
        .join(", ");
    Some(after(
        body.children().last()?,
        &[format!(
            "await testmend_probe.report({tester}, [{finders}]);"
        )],
    ))
}

/// The finders of what `test` expects to be there.
fn expected_finders(test: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let expects_presence = |call: &Call<'_>| {
        let matcher = call
            .positional(1)
            .and_then(|matcher| matcher.identifiers().next());
        call.name() == "expect" && matcher.is_some_and(|name| PRESENT.contains(&name.text()))
    };
    test.calls()
        .filter(expects_presence)
        .filter_map(|call| call.positional(0))
}

/// Whether the app has no state without the animation, or shows it together with a text that the test expects.
fn is_meant_by_the_app(code: &Codebase, widgets: &[String], expected_texts: &[String]) -> bool {
    let is_expected = |branch: Node<'_>| {
        branch
            .descendants()
            .filter_map(Node::string_value)
            .any(|text| expected_texts.contains(&text))
    };
    let own_class = |name: &String| {
        code.declarations_named(name)
            .into_iter()
            .find(|class| class.is_type() && widget::is_widget(code, *class))
    };
    let mut is_traced = false;
    for (index, class) in widgets
        .iter()
        .enumerate()
        .filter_map(|(index, name)| Some((index, own_class(name)?)))
    {
        let leads_to_it = |call: &Call<'_>| match index {
            0 => call.name() == "repeat",
            _ => call
                .class_name()
                .is_some_and(|name| widgets[..index].iter().any(|inner| inner == name)),
        };
        for call in widget::parts(code, class)
            .into_iter()
            .flat_map(Node::calls)
            .filter(leads_to_it)
        {
            is_traced = true;
            if let Some(branch) = branch_around(call.node()) {
                return is_expected(branch);
            }
        }
    }
    is_traced
}

/// The innermost code around `node` that runs only in some states of its widget.
fn branch_around(node: Node<'_>) -> Option<Node<'_>> {
    let member = node.enclosing_declaration()?;
    let inside = node
        .ancestors()
        .take_while(|around| *around != member.node());
    let is_branch = |around: &Node<'_>| {
        let is_one_of_several_results = around.is(Kind::Return)
            && around
                .enclosing_function()
                .is_some_and(|function| function.results().nth(1).is_some());
        let is_chosen = around.parent().is_some_and(|parent| {
            parent.condition().is_some() || parent.is(Kind::Switch) || parent.is(Kind::SwitchCase)
        });
        is_one_of_several_results || is_chosen || is_switched_by_a_flag(*around)
    };
    inside
        .into_iter()
        .find(is_branch)
        .or_else(|| (!always_runs(member)).then(|| member.node()))
}

/// Widgets that take their condition as an argument, and callbacks that a library chooses among.
fn is_switched_by_a_flag(node: Node<'_>) -> bool {
    let has_flag = |call: Call<'_>| {
        ["visible", "offstage", "index"]
            .iter()
            .any(|label| call.named(label).is_some())
    };
    let is_alternative = node.is(Kind::Closure)
        && node
            .enclosing_calls()
            .next()
            .is_some_and(|call| call.named("builder") != Some(node));
    is_alternative || node.as_call().is_some_and(has_flag)
}

fn always_runs(member: Declaration<'_>) -> bool {
    member.function().is_none() || matches!(member.name(), "build" | "initState")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::runtime::testing::suite;

    const SPINNER: [&str; 2] = ["CircularProgressIndicator", "Tile"];

    /// What the probe makes of an animation in `widgets` that the test does not look for.
    fn evidence(members: &str, widgets: &[&str]) -> Evidence {
        let test = "void main() {\n  testWidgets('a', (t) async {\n    await t.pumpAndSettle();\n    \
                    expect(find.text('Shown'), findsOneWidget);\n  });\n}\n";
        let lib = format!("class Tile extends StatelessWidget {{\n  {members}\n}}\n");
        let sample = suite(&lib, test, "pumpAndSettle timed out");
        let situation = sample.situation();
        let probe = doubt(situation, situation.code).unwrap().probe.unwrap();
        assert!(
            probe
                .instruments
                .unified_diff()
                .contains("+    await testmend_probe.report(t, [find.text('Shown')]);")
        );
        let report = serde_json::json!({"isSettled": false, "animations": [{"isExpected": false, "widgets": widgets}]});
        probe.evidence(&format!("{MARK}{report}"))
    }

    #[test]
    fn an_animation_that_is_always_there_or_comes_with_the_expected_text_is_meant() {
        let beside_the_text = "build(c) => Column(children: [if (busy) ...[CircularProgressIndicator(), Text('Shown')]]);";
        assert_eq!(
            evidence(
                "build(c) => Row(children: [CircularProgressIndicator()]);",
                &SPINNER
            ),
            Evidence::AppIsRight
        );
        assert_eq!(evidence(beside_the_text, &SPINNER), Evidence::AppIsRight);
        assert_eq!(
            evidence("final pulse = AnimationController()..repeat();", &["Tile"]),
            Evidence::AppIsRight
        );
    }

    #[test]
    fn one_that_the_app_could_have_stopped_stays_in_doubt() {
        for build in [
            "build(c) => Column(children: [if (busy) CircularProgressIndicator(), Text('Shown')]);",
            "build(c) => busy ? CircularProgressIndicator() : Text('Shown');",
            "build(c) { if (done) return Text('Shown'); return CircularProgressIndicator(); }",
            "build(c) => switch (state) { 0 => CircularProgressIndicator(), _ => Text('Shown') };",
            "build(c) => state.when(loading: () => CircularProgressIndicator(), data: (_) => Text('Shown'));",
            "build(c) => Visibility(visible: busy, child: CircularProgressIndicator());",
            "Widget spinner() => CircularProgressIndicator();",
        ] {
            assert_eq!(evidence(build, &SPINNER), Evidence::Inconclusive, "{build}");
        }
        assert_eq!(
            evidence("void save() { spin.repeat(); }", &["Tile"]),
            Evidence::Inconclusive
        );
    }

    #[test]
    fn a_test_that_keeps_the_app_waiting_raises_no_doubt() {
        let test = "void main() {\n  testWidgets('a', (t) async {\n    await t.pumpWidget(Tile(Completer<void>().future));\n  });\n}\n";
        let sample = suite("", test, "pumpAndSettle timed out");
        assert!(doubt(sample.situation(), sample.situation().code).is_none());
    }
}
