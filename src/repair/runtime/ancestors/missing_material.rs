use super::{lack::Lack, missing_app::app_class};
use crate::{
    diagnose::{Cause, explain::Situation},
    repair::{Proposal, Rule, runtime::script::Script},
    wiring::{Need, Wrapper},
};

pub const RULE: Rule = Rule {
    name: "missing-material",
    about: "Wraps a part of a screen in a `Scaffold`, or in a `Material` if the test looks for a `Scaffold`. \
            A whole screen that the app shows without one is left alone.",
    propose: |situation| propose(situation).into_iter().collect(),
};

const NO_SCAFFOLD: &[&str] = &[
    "No Scaffold widget found",
    "that does not contain a Scaffold",
    "no descendant Scaffolds to present to",
];

pub fn need(cause: &Cause) -> Option<Need> {
    let material = cause
        .says("No Material widget found")
        .then_some(Need::Material);
    cause
        .says_any(NO_SCAFFOLD)
        .then_some(Need::Scaffold)
        .or(material)
}

fn propose(situation: Situation<'_>) -> Option<Proposal> {
    let mut lack = Lack::of(situation, need(situation.cause)?)?;
    // Around a whole app, a Scaffold would make up for the ones that its screens lack.
    lack.trees.retain(|tree| !tree.subject_is_app());
    let has_app = lack.trees.first()?.app().is_some();
    lack.trees.retain(|tree| tree.app().is_some() == has_app);
    let app = if has_app { "" } else { "an app and " };
    // A Scaffold of the set-up's would satisfy a finder that is meant for the app's.
    let looks_for_scaffold = |script: &Script<'_>| {
        let mut finders = script.suite.calls().filter(|call| call.name() == "byType");
        finders.any(|finder| finder.argument_list().has_name("Scaffold"))
    };
    let is_plain =
        lack.need == Need::Material && Script::all(situation).iter().any(looks_for_scaffold);
    let surface = if is_plain { "Material" } else { "Scaffold" };
    Some(lack.wrapping(&format!("{app}a {surface}"), |writer| {
        let app = (!has_app).then(|| Wrapper::app(writer, app_class(situation)));
        let surface = match is_plain {
            true => Wrapper::constant(writer.library_name(surface), "child"),
            false => Wrapper::scaffold(writer),
        };
        app.into_iter().chain([surface]).collect()
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::{harness::Sample, runtime::testing::*};

    const ERROR: &str = "No Material widget found.";
    const PUMP_APP: &str =
        "extension on WidgetTester {\n  pumpApp(Widget w) => pumpWidget(MaterialApp(home: w));\n}";

    #[test]
    fn a_part_gets_a_scaffold() {
        let repair = Sample::recorded("flutter-no-material-ancestor").repair(&RULE);
        assert!(
            repair
                .contains("MaterialApp(home: Scaffold(body: CouponField(onApply: applied.add))),"),
            "{repair}"
        );
        let bare = widget_test("", "await t.pumpWidget(const Tile());", ERROR).repair(&RULE);
        assert!(
            bare.contains("(const MaterialApp(home: Scaffold(body: Tile())))"),
            "{bare}"
        );
    }

    #[test]
    fn a_test_that_looks_for_a_scaffold_gets_only_a_material() {
        let body = "await t.pumpWidget(MaterialApp(home: Tile()));\n    expect(find.byType(Scaffold), findsNothing);";
        assert!(
            widget_test("", body, ERROR)
                .repair(&RULE)
                .contains("home: Material(child: Tile())")
        );
    }

    #[test]
    fn a_widget_is_no_material_for_being_named_like_one() {
        let sample = widget_test(
            "",
            "await t.pumpWidget(MaterialApp(home: NoteCard()));",
            ERROR,
        );
        assert!(
            sample
                .with("lib/tile.dart", "class NoteCard extends StatelessWidget {}")
                .repair(&RULE)
                .contains("Scaffold(")
        );
    }

    #[test]
    fn a_helper_is_edited_when_several_of_its_callers_fail() {
        let one = widget_test(PUMP_APP, "await t.pumpApp(Tile());", ERROR);
        assert!(
            one.repair(&RULE)
                .contains("t.pumpApp(Scaffold(body: Tile()))")
        );
        let body = "await t.pumpApp(Tile());\n  });\n  testWidgets('b', (t) async {\n    await t.pumpApp(Tile(2));";
        let two = widget_test(PUMP_APP, body, ERROR)
            .also_in("Tile(2)")
            .repair(&RULE);
        assert!(
            two.contains("home: Scaffold(body: w)") && !two.contains("Tile"),
            "{two}"
        );
    }

    #[test]
    fn a_screen_that_forgot_its_scaffold_is_left_alone() {
        let sample = Sample::recorded("flutter-screen-without-scaffold");
        sample.is_left_alone_by(&RULE);
        assert!(
            super::super::fault_in_app(sample.situation())
                .unwrap()
                .contains("ProfileScreen")
        );
    }
}
