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
    semantic::library::Role,
    syntax::{Call, DirectiveKind, Function, Kind, Node},
    wiring::widget,
};

const PROBE_FILE: &str = "testmend_probe.dart";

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
    let made = script.steps().into_iter().map(|step| step.call);
    let names = own.chain(made).map(Call::name).collect_vec();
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
    let failures = &causes[0].failures;
    let places = failures.iter().map(|failure| failure.declared_at.as_ref());
    let places = places.unique().collect::<Option<Vec<_>>>()?;
    let mut instruments = Patch::default();
    for (path, places) in places.into_iter().into_group_map_by(|place| &place.path) {
        let (file, prefix) = (repaired.source(path)?, " as testmend_probe");
        let import = add_directive(file, DirectiveKind::Import, PROBE_FILE, prefix)?;
        let mut edits = vec![import];
        for place in places {
            let test = repaired.test_nodes(place).first()?.test_blocks().next()?;
            edits.push(report_at_end(repaired, test.callback()?)?);
        }
        let library = include_str!("animations.dart").replace("MARK", MARK);
        instruments = instruments
            .then(&Patch::editing(file, edits).ok()?)
            .then(&Patch::creating(path.parent().child(PROBE_FILE), library));
    }

    let tests = Vec::from_iter(failures.iter().map(|failure| failure.test.clone()));
    let bodies = scripts.iter().filter_map(Script::test);
    let finders = bodies.flat_map(|test| expected_finders(situation.code, test));
    let expected = finders.flat_map(Node::descendants);
    let texts = expected.filter_map(Node::string_value).collect_vec();
    Some(Probe::new(instruments, tests, move |report: Report| {
        let is_meant = |animation: &Animation| {
            animation.is_expected || is_meant_by_the_app(situation.code, &animation.widgets, &texts)
        };
        let are_meant = !report.animations.is_empty() && report.animations.iter().all(is_meant);
        if report.is_settled || are_meant {
            Evidence::AppIsRight
        } else {
            Evidence::Inconclusive
        }
    }))
}

fn report_at_end(code: &Codebase, test: Function<'_>) -> Option<Edit> {
    let (body, tester) = (test.block()?, test.parameters().first()?.name);
    let is_in_scope = |finder: &Node<'_>| finder.enclosing(Kind::Block) == Some(body);
    let finders = expected_finders(code, body).filter(is_in_scope);
    let finders = finders.map(Node::text).join(", ");
    let line = format!("await testmend_probe.report({tester}, [{finders}]);");
    Some(after(body.children().last()?, &[line]))
}

/// The finders of what `test` expects to be there.
fn expected_finders<'a>(code: &Codebase, test: Node<'a>) -> impl Iterator<Item = Node<'a>> {
    test.calls().filter_map(|call| {
        let matcher = call.positional(1)?.identifiers().next()?;
        let expects_presence =
            Role::Presence.has(matcher.text()) && code.is_library_assertion(call);
        call.positional(0).filter(|_| expects_presence)
    })
}

/// Whether the app has no state without the animation, or shows it together with a text that the test expects.
fn is_meant_by_the_app(code: &Codebase, widgets: &[String], expected_texts: &[String]) -> bool {
    let mut is_traced = false;
    for (index, name) in widgets.iter().enumerate() {
        let mut named = code.declarations_named(name).into_iter();
        let class = named.find(|class| class.is_type() && widget::is_widget(code, *class));
        let leads_to_it = |call: &Call<'_>| match call.class_name() {
            _ if index == 0 => call.name() == "repeat",
            made => made.is_some_and(|made| widgets[..index].iter().any(|inner| inner == made)),
        };
        let calls = class
            .into_iter()
            .flat_map(|class| widget::calls(code, class));
        for call in calls.filter(leads_to_it) {
            is_traced = true;
            if let Some(branch) = branch_around(call.node()) {
                let mut texts = branch.descendants().filter_map(Node::string_value);
                // Code that starts an animation and sets a text does not show the two together.
                return index > 0 && texts.any(|text| expected_texts.contains(&text));
            }
        }
    }
    is_traced
}

/// The innermost code around `node` that runs only in some states of its widget.
fn branch_around(node: Node<'_>) -> Option<Node<'_>> {
    let member = node.enclosing_declaration()?;
    let mut inside = node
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
    let always_runs = member.function().is_none() || matches!(member.name(), "build" | "initState");
    inside
        .find(is_branch)
        .or((!always_runs).then(|| member.node()))
}

/// Widgets that take their condition as an argument, and callbacks that a library chooses among.
fn is_switched_by_a_flag(node: Node<'_>) -> bool {
    let arguments = node.as_call().into_iter().flat_map(Call::arguments);
    let mut labels = arguments.filter_map(|argument| argument.label);
    let is_alternative = |call: Call<'_>| call.named("builder") != Some(node);
    labels.any(|label| matches!(label, "visible" | "offstage" | "index"))
        || node.is(Kind::Closure) && node.enclosing_calls().next().is_some_and(is_alternative)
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
        for starter in [
            "void save() { spin.repeat(); }",
            "void save() { spin.repeat(); note = 'Shown'; }",
        ] {
            assert_eq!(
                evidence(starter, &["Tile"]),
                Evidence::Inconclusive,
                "{starter}"
            );
        }
    }

    #[test]
    fn a_test_that_keeps_the_app_waiting_raises_no_doubt() {
        let test = "void main() {\n  testWidgets('a', (t) async {\n    await t.pumpWidget(Tile(Completer<void>().future));\n  });\n}\n";
        let sample = suite("", test, "pumpAndSettle timed out");
        assert!(doubt(sample.situation(), sample.situation().code).is_none());
    }
}
