use itertools::Itertools;

use super::release::Owner;
use crate::{
    diagnose::explain::{Situation, captured},
    repair::{Proposal, Rule},
    syntax::{Declaration, Node},
};

pub const RULE: Rule = Rule {
    name: "leaked-ticker",
    about: "Disposes of the animation controllers and tickers that a `State` made, before `super.dispose()`.",
    propose: |situation| propose(situation).into_iter().collect(),
};

fn state(Situation { code, cause, .. }: Situation<'_>) -> Option<Declaration<'_>> {
    let name = captured!(
        r"([\w$]+)(?:<.*?>)?#\w{5}\(.*?\) was disposed with an active Ticker",
        &cause.exception().flat_message()
    )?;
    code.type_named(code.source(&cause.first().test.suite)?, &name)
        .filter(|it| !code.is_test_code(it.node().source().path()))
}

pub fn fault(situation: Situation<'_>) -> Option<String> {
    let class = state(situation)?;
    Some(format!(
        "{} ({}) is disposed of while its animation is still running.",
        class.name(),
        class.node().location()
    ))
}

fn propose(situation: Situation<'_>) -> Option<Proposal> {
    let owner = Owner::of(situation.code, state(situation)?)?;
    let ticks = |value: Node<'_>| {
        value
            .calls()
            .any(|it| it.named("vsync").is_some() || it.name() == "createTicker")
    };
    let leaked = owner
        .fields()
        .filter(|it| owner.values_of(*it).any(ticks) && !owner.releases(it.name(), "dispose"))
        .collect_vec();
    // With no `dispose` yet, one at a time: each would add the method.
    let count = if owner.class.member("dispose").is_some() {
        leaked.len()
    } else {
        1
    };
    let edits = leaked
        .iter()
        .take(count)
        .filter_map(|field| owner.release(*field, "dispose"))
        .flatten()
        .collect();
    let summary = format!(
        "Dispose of {} in {}.dispose",
        leaked.first()?.name(),
        owner.class.name()
    );
    Some(Proposal {
        diagnosis: fault(situation)?,
        summary,
        patch: owner.patch(edits, &[]),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::{harness::Sample, runtime::testing::*};

    fn leaking(members: &str) -> Sample {
        let sample = widget_test(
            "",
            "",
            "_S#90462(ticker active) was disposed with an active Ticker.",
        );
        sample.with(
            "lib/tile.dart",
            &format!("class _S extends State<Tile> {{\n  {members}\n}}\n"),
        )
    }

    #[test]
    fn disposes_before_super() {
        assert_eq!(
            Sample::recorded("flutter-animation-controller-leak").repair(&RULE),
            "+    _pulse.dispose();\n"
        );
        let late = "late final c = AnimationController(vsync: this);\n  void dispose() {\n    super.dispose();\n    c.dispose();\n  }";
        assert!(
            leaking(late)
                .repaired(&RULE, "lib/tile.dart")
                .contains("{\n    c.dispose();\n    super.dispose();\n  }")
        );
    }

    #[test]
    fn a_controller_from_outside_is_not_its_own() {
        leaking("late final AnimationController c = widget.controller;").is_left_alone_by(&RULE);
    }
}
