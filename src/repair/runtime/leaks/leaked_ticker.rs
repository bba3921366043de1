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
        &cause.message()
    )?;
    code.type_named(code.source(cause.suite())?, &name)
        .filter(|class| !code.is_in_tests(class.node()))
}

pub fn fault(situation: Situation<'_>) -> Option<String> {
    let class = state(situation)?;
    let (name, at) = (class.name(), class.node().location());
    Some(format!(
        "{name} ({at}) is disposed of while its animation is still running."
    ))
}

fn propose(situation: Situation<'_>) -> Option<Proposal> {
    let owner = Owner::of(situation.code, state(situation)?)?;
    let ticks = |value: Node<'_>| {
        let mut calls = value.calls();
        calls.any(|call| call.named("vsync").is_some() || call.name() == "createTicker")
    };
    let mut leaked = owner.fields().collect_vec();
    leaked.retain(|field| {
        owner.values_of(*field).any(ticks) && !owner.releases(field.name(), "dispose")
    });
    // With no `dispose` yet, one at a time: each would add the method.
    if owner.class.member("dispose").is_none() {
        leaked.truncate(1);
    }
    let (field, class) = (leaked.first()?.name(), owner.class.name());
    let releases = leaked
        .into_iter()
        .filter_map(|field| owner.release(field, "dispose"));
    let patch = owner.patch(releases.flatten().collect(), &[]);
    let summary = format!("Dispose of {field} in {class}.dispose");
    Some(Proposal::new(fault(situation)?, summary, patch))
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
