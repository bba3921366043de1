//! Telling the model why its patch was discarded.

use itertools::Itertools;

use super::{
    context::{Context, Passage, Run, Shown, describe, describe_compile_errors},
    message::shortened,
};
use crate::{
    diagnose::{CompileError, Failure},
    guard::{Finding, Verdict},
};

/// Why the last patch was discarded.
pub enum Feedback {
    Refused(Vec<Finding>),
    HidesAppFault(String),
    DoesNotCompile(Vec<CompileError>),
    StillFails(Vec<Failure>),
    /// Tests that pass without the patch.
    Breaks(Vec<Failure>),
    /// The names of tests that no longer run.
    LosesTests(Vec<String>),
}

impl Feedback {
    /// One line, which also serves the user when no attempt is left.
    pub(super) fn summary(&self) -> String {
        let first = |failures: &[Failure]| {
            let name = failures.first().map(|one| format!(" ({})", one.test.name));
            name.unwrap_or_default()
        };
        let summary = match self {
            Self::Refused(findings) => {
                let reason = |one: &Finding| format!("{}:{}: {}", one.path, one.line, one.reason);
                let reasons = findings.iter().map(reason).unique().take(5).join("; ");
                match findings.iter().all(|one| one.verdict == Verdict::Review) {
                    true => format!(
                        "the tests pass, but a person would have to review the patch: {reasons}"
                    ),
                    false => format!("the patch was refused: {reasons}"),
                }
            }
            Self::HidesAppFault(reason) => format!("the patch hides a fault in the app: {reason}"),
            Self::DoesNotCompile(_) => "the patch does not compile".to_owned(),
            Self::StillFails(failures) => {
                format!("a test still fails with the patch{}", first(failures))
            }
            Self::Breaks(failures) => {
                format!("the patch breaks a test that passed{}", first(failures))
            }
            Self::LosesTests(names) => {
                format!(
                    "with the patch, tests no longer run: {}",
                    names.iter().take(5).join("; ")
                )
            }
        };
        shortened(&summary, 1000)
    }

    /// The errors, and any code that the model needs for them and has not seen.
    pub(super) fn details(&self, context: &Context, shown: &Shown, limit: usize) -> Passage {
        let with_failures = |failures: &[&Failure], code: Passage| Passage {
            text: describe(&context.view, failures, Run::Patched, limit / 3) + &code.text,
            ..code
        };
        match self {
            Self::DoesNotCompile(errors) => Passage {
                text: describe_compile_errors(&context.view, errors, limit),
                ..Passage::default()
            },
            Self::StillFails(failures) => with_failures(
                &failures.iter().collect_vec(),
                context.more(shown, limit * 2 / 3),
            ),
            Self::Breaks(failures) => {
                let failures = failures.iter().collect_vec();
                with_failures(&failures, context.tests(&failures, shown, limit * 2 / 3))
            }
            Self::Refused(_) | Self::HidesAppFault(_) | Self::LosesTests(_) => Passage::default(),
        }
    }
}
