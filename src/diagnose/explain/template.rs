//! The test that `flutter create` writes, in an app that has outgrown it. A model would add a counter to the app.

use super::{Situation, Topic};
use crate::{
    diagnose::Symptom,
    semantic::Names,
    syntax::{Node, Source},
};

pub const COUNTER_TEST: Topic = Topic {
    kind: "template-test",
    is_patchable: false,
    find,
    next_step: "Replace it with a test of the real app, or delete it.",
};

fn find(situation: Situation<'_>) -> Option<String> {
    let Situation { code, cause, .. } = situation;
    let suite = code.source(cause.suite())?;
    let test = match cause.symptom {
        Symptom::CompileError => suite.root().filter(|_| {
            let mut places = cause.compile_errors().flat_map(|error| &error.location);
            places.all(|at| at.path == *suite.path()) && suite.declared_tests().names.len() == 1
        })?,
        _ => *situation.own_nodes().first()?,
    };
    let strings = Vec::from_iter(test.descendants().filter_map(Node::string_value));
    let says = |text: &str| strings.iter().any(|string| string == text);
    let has_steps = says("0") && says("1") && has_add_icon(test) && test.has_name("MyApp");
    let is_template = says("Counter increments smoke test") || has_steps;
    let (path, lib) = (suite.path(), code.package_of(suite.path())?.lib());
    let has_counter = |file: &Source| file.path().is_under(&lib) && shows_counter(file);
    let finding = "is the counter test left over from Flutter's project template, and the app has no counter.";
    (is_template && !code.has_source(has_counter)).then(|| format!("{path} {finding}"))
}

fn shows_counter(file: &Source) -> bool {
    let counts = |name: &str| {
        let name = name.trim_start_matches('_').to_lowercase();
        ["counter", "count"].contains(&name.as_str()) || name.starts_with("increment")
    };
    (file.mentions("Icons") && file.root().is_some_and(has_add_icon)
        || file.mentions("FloatingActionButton"))
        && file.identifiers().any(|name| counts(name.text()))
}

fn has_add_icon(node: Node<'_>) -> bool {
    let mut names = node
        .identifiers()
        .filter(|name| name.text().starts_with("add"));
    names.any(|name| Names("Icons.add*").has(&name.dotted_name()))
}
