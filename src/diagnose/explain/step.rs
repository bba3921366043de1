//! Steps of a Node `test` script that are not runners, such as builds and linters.

use super::{Situation, Topic};
use crate::{runner::TestResult, words::sentence};

pub const IMPOSSIBLE: Topic = Topic {
    kind: "unrunnable-step",
    is_patchable: false,
    find: |situation| {
        let message = &situation.cause.exception().message;
        let reason = message.strip_prefix(TestResult::IMPOSSIBLE)?;
        Some(format!("{} cannot be run: {reason}.", named(situation)?))
    },
    next_step: "Take it out of the `test` script, or set `customTestCommand` to a command that ends.",
};

pub const FAILED: Topic = Topic {
    kind: "script-step",
    is_patchable: true,
    find: |situation| {
        let said = situation.cause.exception().headline();
        Some(format!("{} fails. {}", named(situation)?, sentence(&said)))
    },
    next_step: "Correct what it reports. The steps after it do not run until then.",
};

fn named(Situation { cause, .. }: Situation<'_>) -> Option<String> {
    let step = cause.first().test.name.strip_prefix(TestResult::STEP)?;
    let (script, command) = step.split_once(") ")?;
    let command = command.trim_end_matches(TestResult::EXIT_CODE).trim_end();
    Some(format!("The step `{command}` of the script {script}"))
}
