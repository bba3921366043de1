use itertools::Itertools;

use crate::{
    diagnose::explain::Situation,
    repair::{
        Proposal, Rule,
        edit::{
            Draft,
            statement::{after, own_statement},
        },
        runtime::script::Script,
    },
    semantic::library::Role,
    syntax::{Field, Kind, Node},
};

pub const RULE: Rule = Rule {
    name: "debug-variable",
    about: "Resets one of Flutter's debug variables at the end of the test that sets it. Flutter checks them before \
            any `tearDown` runs.",
    propose: |situation| propose(situation).into_iter().collect(),
};

fn propose(situation: Situation<'_>) -> Option<Proposal> {
    let errors = [
        "debug variable was changed by the test",
        "changed and not reset by the test",
    ];
    let scripts = situation
        .cause
        .says_any(&errors)
        .then(|| Script::all(situation))?;
    let (mut draft, mut names) = (Draft::of(situation), Vec::new());
    for script in &scripts {
        let Some(&last) = script
            .statements()
            .last()
            .filter(|last| !last.is(Kind::Return))
        else {
            continue;
        };
        let assignments = script
            .phases()
            .into_iter()
            .flat_map(|phase| phase.descendants_of(Kind::Assignment));
        let settings = assignments
            .filter_map(|set| Some((set, reset_of(script, set)?)))
            .collect_vec();
        let is_reset_by = |node: Node<'_>, reset: &str| node.text().contains(reset);
        for (set, reset) in settings
            .iter()
            .filter(|(set, reset)| set.text() != reset)
            .unique_by(|(_, reset)| reset)
        {
            let is_last = |statement: &Node<'_>| statement.without_semicolon().text() == reset;
            if script.statements().iter().any(is_last) {
                continue;
            }
            // A test that fails never gets to its end, and would leave the variable set for the next.
            if !script.nodes.iter().any(|node| is_reset_by(*node, reset)) {
                let clean_up = [format!("addTearDown(() => {reset});")];
                draft.edit(*set, own_statement(*set).map(|own| after(own, &clean_up)));
            }
            draft.edit(last, [after(last, &[format!("{reset};")])]);
            names.push(set.assigned()?.text());
        }
    }
    let names = names.into_iter().unique().join(", ");
    let diagnosis = format!(
        "The test ends with {names} set, and Flutter checks that before any `tearDown` runs."
    );
    Some(Proposal::new(
        diagnosis,
        format!("Reset {names} at the end of the test"),
        draft.finish(),
    ))
    .filter(|_| !names.is_empty())
}

/// The assignment that gives the variable its first value back, if `set` assigns to one of Flutter's.
fn reset_of<'a>(script: &Script<'a>, set: Node<'a>) -> Option<String> {
    let (target, value) = (set.assigned()?, set.field(Field::Right)?);
    let name = target.last_name()?;
    let is_flutters =
        Role::DebugVariable.has(name.text()) && script.code.binding_of(name).is_none();
    let first = match value.kind() {
        Kind::Boolean if Role::TrueAtFirst.has(name.text()) => "true",
        Kind::Boolean => "false",
        Kind::Number if name.text() == "timeDilation" => "1.0",
        _ => "null",
    };
    is_flutters.then(|| format!("{} = {first}", target.text()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::runtime::testing::*;

    const ERROR: &str = "The value of a foundation debug variable was changed by the test.";

    #[test]
    fn resets_at_the_end_and_also_after_a_failure() {
        let repair = |steps: &str| {
            widget_test("", &format!("{steps}\n    expect(a, b);"), ERROR).repair(&RULE)
        };
        assert_eq!(
            repair("debugPaintSizeEnabled = true;"),
            "+    addTearDown(() => debugPaintSizeEnabled = false);\n+    debugPaintSizeEnabled = false;\n"
        );
        assert_eq!(
            repair(
                "debugDefaultTargetPlatformOverride = ios;\n    addTearDown(() => debugDefaultTargetPlatformOverride = null);"
            ),
            "+    debugDefaultTargetPlatformOverride = null;\n"
        );
        widget_test("var debugMode;", "debugMode = true;", ERROR).is_left_alone_by(&RULE);
    }
}
