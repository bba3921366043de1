//! The test that `flutter create` writes, in an app that has outgrown it. A model would add a counter to the app.

use super::{Situation, Topic};
use crate::{diagnose::Symptom, syntax::Source};

pub const COUNTER_TEST: Topic = Topic {
    kind: "template-test",
    is_patchable: false,
    find,
    next_step: "Replace it with a test of the real app, or delete it.",
};

fn find(situation: Situation<'_>) -> Option<String> {
    let Situation { code, cause, .. } = situation;
    let suite = code.source(&cause.first().test.suite)?;
    let test = match cause.symptom {
        Symptom::CompileError => Some(&**suite.text()).filter(|_| {
            let mut places = cause
                .compile_errors()
                .filter_map(|error| error.location.as_ref());
            places.all(|at| at.path == *suite.path()) && suite.declared_tests().names.len() == 1
        })?,
        _ => situation.own_nodes().first()?.text(),
    };
    let has_steps = ["text('0')", "Icons.add", "text('1')"]
        .iter()
        .all(|step| test.replace('"', "'").contains(step));
    let is_template =
        test.contains("Counter increments smoke test") || has_steps && test.contains("MyApp()");
    let lib = code.package_of(suite.path())?.lib();
    (is_template && code.sources_where(|file| file.path().is_under(&lib) && shows_counter(file)).is_empty()).then(
        || {
            format!(
                "{} is the counter test left over from Flutter's project template, and the app has no counter.",
                suite.path()
            )
        },
    )
}

fn shows_counter(file: &Source) -> bool {
    let counts = |name: &str| {
        let name = name.trim_start_matches('_').to_lowercase();
        ["counter", "count"].contains(&name.as_str()) || name.starts_with("increment")
    };
    ["Icons.add", "FloatingActionButton"]
        .iter()
        .any(|button| file.text().contains(button))
        && file
            .root()
            .is_some_and(|root| root.identifiers().any(|name| counts(name.text())))
}
