use itertools::Itertools;

use super::{Remedy, earlier, proposals, tester_at};
use crate::{
    diagnose::Symptom,
    repair::{
        Rule,
        edit::{statement::own_statement, wrap::unindented},
        runtime::script::Script,
    },
    semantic::library::Role,
    syntax::{Call, Node},
};

pub const RULE: Rule = Rule {
    name: "off-screen-tap",
    about: "Scrolls a widget into view before a tap that fell outside the screen. One that is covered is left alone.",
    propose: |situation| {
        let diagnosis = "The test taps a widget that is scrolled out of view, so the tap misses.";
        proposals(situation, diagnosis, remedy)
    },
};

fn remedy<'a>(script: &Script<'a>) -> Option<Remedy<'a>> {
    let (failure, code) = (script.failure, script.code);
    // After a failed build, nothing is where it should be.
    (failure.symptom != Symptom::WidgetException).then_some(())?;
    let is_outside = |text: &str| {
        let flat = text.split_whitespace().join(" ");
        flat.contains("outside the bounds of the root")
    };
    let frames = if is_outside(&failure.printed) {
        &failure.printed_frames
    } else {
        is_outside(&failure.exception.message).then_some(&failure.exception.frames)?
    };
    let place = frames.iter().find_map(|frame| frame.location.as_ref())?;
    let mut around = code.node_at(place)?.enclosing_calls();
    let tap = around.find(|call| Role::Gesture.has(call.name()))?;
    let (statement, finder) = (own_statement(tap.node())?, tap.positional(0)?);
    let shows_it = |call: Call<'_>| {
        call.name() == "ensureVisible"
            && call
                .positional(0)
                .is_some_and(|shown| shown.spelled_like(finder))
    };
    let nearest = earlier(statement).into_iter().take(2);
    if nearest.flat_map(Node::calls).any(shows_it) {
        return None;
    }
    let tester = tester_at(code, statement)?;
    let lines = [
        format!("await {tester}ensureVisible({});", unindented(finder)),
        format!("await {tester}pump();"),
    ];
    let summary = format!("Scroll into view before the tap at {place}");
    Some(Remedy::before(statement, &lines, summary))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::{harness::Sample, runtime::testing::*};

    #[test]
    fn scrolls_only_to_what_is_out_of_bounds() {
        assert_eq!(
            Sample::recorded("flutter-tap-off-screen").repair(&RULE),
            "+    await tester.ensureVisible(find.byKey(const Key('confirm')));\n+    await tester.pump();\n"
        );
        widget_test("", "await t.tap(a);", "Expected: true")
            .printing("would not hit test", &["tap("])
            .is_left_alone_by(&RULE);
    }
}
