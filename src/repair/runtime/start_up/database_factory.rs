use super::step::StartUp;
use crate::{
    diagnose::explain::Situation,
    repair::{Proposal, Rule, runtime::script::Phase},
};

pub const RULE: Rule = Rule {
    name: "database-factory",
    about: "Runs sqflite on `sqflite_common_ffi`, if the project already depends on that.",
    propose,
};

fn propose(situation: Situation<'_>) -> Vec<Proposal> {
    let package = situation.code.package_of(situation.cause.suite());
    let applies = situation.cause.says("databaseFactory not initialized")
        && package.is_some_and(|package| package.depends_on("sqflite_common_ffi"));
    let step = StartUp {
        phase: Phase::SetUpAll,
        mark: "databaseFactory",
        lines: &[
            "#sqfliteFfiInit();",
            "#databaseFactory = #databaseFactoryFfi;",
        ],
        diagnosis: "The code opens a database, and sqflite has no platform to do that in a test.",
        summary: "Use the FFI database factory",
    };
    step.propose_if(applies, situation)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::repair::runtime::testing::*;

    #[test]
    fn needs_the_package() {
        let sample = widget_test("", "open();", "Bad state: databaseFactory not initialized");
        sample.is_left_alone_by(&RULE);
        assert!(
            sample
                .depending_on("sqflite_common_ffi")
                .repair(&RULE)
                .contains("databaseFactory = databaseFactoryFfi;")
        );
    }
}
