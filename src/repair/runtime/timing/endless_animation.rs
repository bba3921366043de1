use itertools::Itertools;

use super::{Change, is_assertion, proposals};
use crate::{
    diagnose::explain::Situation,
    patch::Edit,
    repair::{
        Proposal, Rule,
        edit::statement::{before, own_statement},
        runtime::script::{Script, Step},
    },
    syntax::{Call, Kind},
};

pub const RULE: Rule = Rule {
    name: "endless-animation",
    about: "Replaces a `pumpAndSettle` that times out with bounded pumps, if the test then expects something to be \
            there.",
    propose,
};

const MAX_TRIES: usize = 7;

fn propose(situation: Situation<'_>) -> Vec<Proposal> {
    if !situation.cause.says("pumpAndSettle timed out") {
        return Vec::new();
    }
    proposals(
        situation,
        "An animation that never ends, such as a progress indicator, keeps the screen from settling.",
        changes,
    )
}

/// The error does not say which call it was. An animation that has begun usually goes on, so the last ones come first.
fn changes<'a>(script: &Script<'a>) -> Vec<Change<'a>> {
    let steps = script.steps();
    let Some(last_proof) = steps.iter().rposition(|step| is_positive(step.call)) else {
        return Vec::new();
    };
    let settles = steps
        .iter()
        .filter(|step| step.call.name() == "pumpAndSettle")
        .collect_vec();
    let (own, in_helpers): (Vec<&Step<'_>>, Vec<_>) =
        settles.iter().partition(|step| step.via.is_empty());
    let endings = (0..own.len()).rev().map(|start| own[start..].to_vec());
    let singles = own
        .iter()
        .rev()
        .skip(1)
        .chain(in_helpers.iter().rev())
        .map(|step| vec![*step]);
    let is_proven = |set: &Vec<&Step<'a>>| {
        set.iter().any(|it| {
            steps[..last_proof]
                .iter()
                .any(|early| early.call == it.call)
        })
    };
    let bounded = |steps: Vec<&Step<'a>>| {
        let summary = format!(
            "Pump for a second instead of settling at {}",
            steps.first()?.call.node().location()
        );
        Some(Change {
            summary,
            edits: steps
                .iter()
                .flat_map(|it| {
                    bounded(it.call)
                        .into_iter()
                        .map(|edit| (it.call.node(), edit))
                })
                .collect(),
        })
    };
    endings
        .interleave(singles)
        .filter(is_proven)
        .take(MAX_TRIES - 1)
        .chain(Some(settles.clone()).filter(is_proven))
        .filter_map(bounded)
        .collect()
}

/// The first frame starts the animations, and the second ends those that do end.
fn bounded(call: Call<'_>) -> Vec<Edit> {
    let Some(name) = call.name_node() else {
        return Vec::new();
    };
    let tester = call
        .receiver()
        .map_or(String::new(), |it| format!("{}.", it.text()));
    let first = own_statement(call.node())
        .filter(|it| it.is(Kind::ExpressionStatement))
        .map(|it| before(it, &[format!("await {tester}pump();")]));
    let duration = call
        .positional(0)
        .map_or("const Duration(seconds: 1)", |it| it.text());
    first
        .into_iter()
        .chain([Edit::replace(
            name.range().start..call.node().range().end,
            format!("pump({duration})"),
        )])
        .collect()
}

/// An expectation of absence would also hold on a screen that is stuck loading.
fn is_positive(call: Call<'_>) -> bool {
    let is_negative = call.name() == "verifyNever"
        || call
            .positional(1)
            .is_some_and(|it| matches!(it.text(), "findsNothing" | "isNull"));
    is_assertion(call) && !is_negative
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::{harness::Sample, runtime::testing::*};

    #[test]
    fn bounds_the_last_one_first() {
        assert_eq!(
            Sample::recorded("flutter-pump-and-settle-timeout").repair(&RULE),
            "-    await tester.pumpAndSettle();\n+    await tester.pump();\n+    await tester.pump(const Duration(seconds: 1));\n"
        );
    }

    #[test]
    fn needs_proof_that_the_screen_is_not_stuck() {
        let body = "await t.pumpAndSettle();\n    expect(find.text('Error'), findsNothing);";
        widget_test("", body, "pumpAndSettle timed out").is_left_alone_by(&RULE);
    }
}
