//! A widget from one copy of Material below ancestors from the other, which it cannot see.

use super::{Situation, Topic, evidence::at};
use crate::semantic::Design;

pub const MIXED: Topic = Topic {
    kind: "mixed-material",
    is_patchable: true,
    find: |situation| {
        let (own, other) = match unseen_design(situation)? {
            Design::Sdk => (SDK, PACKAGE),
            Design::Packages => (PACKAGE, SDK),
        };
        Some(format!(
            "The widget{} is built on {own}, and the test pumps it with {other}. Their types differ, so no `Scaffold` helps. {}",
            at(situation.cause.location()),
            situation.cause.exception().headline()
        ))
    },
    next_step: "Import the same library in both. For a dependency's widget, upgrade that package, or put a `Material` from its own library around it.",
};

const SDK: &str = "`package:flutter/material.dart`";
const PACKAGE: &str = "`package:material_ui`";

/// The copy in which a widget looked for an ancestor, if the test takes its own from the other.
pub fn unseen_design(Situation { code, cause, .. }: Situation<'_>) -> Option<Design> {
    let errors = [
        "No Material widget found",
        "No MaterialLocalizations found",
        "No CupertinoLocalizations found",
        "No Scaffold widget found",
        "No ScaffoldMessenger widget found",
        "that does not contain a Scaffold",
    ];
    let mut frames = cause
        .says_any(&errors)
        .then(|| cause.exception().frames.iter())?;
    let looked_in = frames.find_map(|frame| Design::of_uri(&frame.library))?;
    let suite = code.source(cause.suite())?;
    let mut of_tests = code.test_files_of(suite).into_iter();
    let pumped = of_tests
        .find_map(Design::of_library)
        .unwrap_or_else(|| code.design(suite, suite));
    (pumped != looked_in).then_some(looked_in)
}
