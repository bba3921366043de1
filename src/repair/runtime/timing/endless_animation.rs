use itertools::Itertools;

use super::{Remedy, proposals};
use crate::{
    diagnose::explain::Situation,
    patch::Edit,
    project::Codebase,
    repair::{
        Proposal, Rule,
        edit::statement::{before, own_statement},
        runtime::script::Script,
    },
    semantic::Names,
    syntax::{Call, Kind, Node},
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
    let diagnosis = "An animation that never ends, such as a progress indicator, keeps the screen from settling.";
    proposals(situation, diagnosis, remedies)
}

/// The error does not say which call it was. An animation that has begun usually goes on, so the last ones come first.
fn remedies<'a>(script: &Script<'a>) -> Vec<Remedy<'a>> {
    let steps = script.steps();
    let last_proof = steps
        .iter()
        .rposition(|step| is_positive(script.code, step.call));
    let before_proof = &steps[..last_proof.unwrap_or(0)];
    let settles = |is_own: bool| {
        let all = steps.iter().filter(|step| step.via.is_empty() == is_own);
        let calls = all.map(|step| step.call);
        calls
            .filter(|call| call.name() == "pumpAndSettle")
            .collect_vec()
    };
    let (own, in_helpers) = (settles(true), settles(false));
    let endings = (0..own.len()).rev().map(|start| own[start..].to_vec());
    let singles = own.iter().rev().skip(1).chain(in_helpers.iter().rev());
    let is_proven = |set: &Vec<Call<'a>>| before_proof.iter().any(|step| set.contains(&step.call));
    let sets = endings.interleave(singles.map(|call| vec![*call]));
    let all = Some([&own[..], &in_helpers].concat()).filter(is_proven);
    let remedy = |set: Vec<Call<'a>>| {
        let at = set.first()?.node().location();
        let summary = format!("Pump for a second instead of settling at {at}");
        let edits = set.into_iter().filter_map(bounded).flatten().collect();
        Some(Remedy { summary, edits })
    };
    let tries = sets.filter(is_proven).take(MAX_TRIES - 1).chain(all);
    tries.filter_map(remedy).collect()
}

/// The first frame starts the animations, and the second ends those that do end.
fn bounded(call: Call<'_>) -> Option<Vec<(Node<'_>, Edit)>> {
    let node = call.node();
    let tester = String::from_iter(call.receiver().map(|tester| format!("{}.", tester.text())));
    let statement = own_statement(node).filter(|holder| holder.is(Kind::ExpressionStatement));
    let first = statement.map(|next| before(next, &[format!("await {tester}pump();")]));
    let duration = call
        .positional(0)
        .map_or("const Duration(seconds: 1)", Node::text);
    let range = call.name_node()?.range().start..node.range().end;
    let second = Edit::replace(range, format!("pump({duration})"));
    Some(
        first
            .into_iter()
            .chain([second])
            .map(|edit| (node, edit))
            .collect(),
    )
}

/// An expectation of absence would also hold on a screen that is stuck loading.
fn is_positive(code: &Codebase, call: Call<'_>) -> bool {
    let matcher = call.positional(1).map_or("", Node::text);
    let is_negative = Names("verifyNever verifyZero* verifyNoMore* fail").has(call.name())
        || matches!(matcher, "findsNothing" | "isNull");
    !is_negative && code.is_library_assertion(call)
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
