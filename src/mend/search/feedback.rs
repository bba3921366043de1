//! Why a patch was discarded, for the model and for the user.

use itertools::Itertools;

use crate::{
    diagnose::{Cause, Failure},
    lab::{Known, Variant},
    model::Feedback,
    path::RelPath,
    words::sentence,
};

pub fn still_failing(causes: &[Cause]) -> Feedback {
    match causes
        .iter()
        .flat_map(Cause::compile_errors)
        .cloned()
        .collect_vec()
    {
        errors if errors.is_empty() => {
            Feedback::StillFails(causes.iter().map(|cause| cause.first().clone()).collect())
        }
        errors => Feedback::DoesNotCompile(errors),
    }
}

/// The failures behind the `broken` tests of a suite.
pub fn breaks(variant: &Variant, suite: &RelPath, results: &Known, broken: &[String]) -> Feedback {
    let failures = Failure::all_in(variant.code(), suite, &results[suite]);
    let (named, others): (Vec<_>, Vec<_>) = failures
        .into_iter()
        .partition(|failure| broken.contains(&failure.test.name));
    Feedback::Breaks(if named.is_empty() { others } else { named })
}

/// The note that a cause keeps of a patch with this `summary`.
pub fn discard_note(summary: &str, feedback: &Feedback) -> String {
    let reason = match feedback {
        Feedback::Refused(findings) => {
            let worst = findings.iter().rev().max_by_key(|finding| finding.verdict);
            format!(
                "the guard refused it: {}",
                worst.map_or("", |finding| &finding.reason)
            )
        }
        Feedback::HidesAppFault(fault) => format!("that would hide a fault in the app: {fault}"),
        Feedback::DoesNotCompile(errors) => {
            format!(
                "the code does not compile: {}",
                errors.first().map_or("", |error| &error.message)
            )
        }
        Feedback::StillFails(_) => "a test still fails".to_owned(),
        Feedback::Breaks(failures) if failures.is_empty() => {
            "a suite that it can affect did not finish in time.".to_owned()
        }
        Feedback::Breaks(failures) => format!("that breaks a test: \"{}\"", failures[0].test.name),
        Feedback::LosesTests(names) => format!("the run is no longer whole: {}", names.join(", ")),
    };
    sentence(&format!("Tried \"{summary}\", but {reason}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        guard::{Finding, Verdict},
        testing::path,
    };

    #[test]
    fn a_reason_is_said_once_and_ends_its_sentence() {
        let finding = |line| Finding {
            check: "test-edit".to_owned(),
            verdict: Verdict::Reject,
            path: path("test/a_test.dart"),
            line,
            reason: "it skips a test".to_owned(),
        };
        assert_eq!(
            discard_note("X", &Feedback::Refused(vec![finding(1), finding(2)])),
            "Tried \"X\", but the guard refused it: it skips a test."
        );
        assert_eq!(
            discard_note("X", &Feedback::HidesAppFault("It leaks.".into())),
            "Tried \"X\", but that would hide a fault in the app: It leaks."
        );
    }
}
