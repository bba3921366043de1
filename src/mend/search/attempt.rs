//! One proposal's way through the formatter, the guard and a test run.

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use itertools::Itertools;

use super::{Search, Track, track::Position};
use crate::{
    diagnose::{self, Cause, Failure, Symptom, TestId},
    event::{Event, sentence},
    guard::{self, Finding, Submission},
    mend::{bench::Trial, chain::Step},
    model::Feedback,
    patch::Origin,
    path::RelPath,
    project::Codebase,
    repair::Proposal,
    runner::Status,
    syntax::DirectiveKind,
    trial::{Comparison, Known, Variant},
};

/// A cause in more suites than this is first tried on only so many.
const SAMPLE_SUITES: usize = 4;

type Verdict<T> = Result<T, Feedback>;

impl Search<'_> {
    /// The position that `proposal` leads to from `at`, or why it is discarded.
    pub(super) async fn attempt(
        &self,
        track: &mut Track,
        at: &Position,
        origin: Origin,
        proposal: Proposal,
    ) -> Result<Verdict<Position>> {
        let summary = proposal.summary.clone();
        let verdict = match self.vet(track, at, origin, proposal).await {
            Ok(next) => self.try_out(track, at, next).await?,
            refused => refused,
        };
        let verdict = match verdict {
            Ok(next) => self.weigh(at, next).await?,
            refused => refused,
        };
        if let Err(feedback) = &verdict {
            let note = format!("Tried \"{summary}\", but {}", reason(feedback));
            self.session.emit(Event::Detail(note.clone()));
            track.note = Some(note);
        }
        Ok(verdict)
    }

    /// Everything short of running the tests.
    async fn vet(
        &self,
        track: &mut Track,
        at: &Position,
        origin: Origin,
        mut proposal: Proposal,
    ) -> Verdict<Position> {
        let code = at.variant.code();
        if origin != Origin::Generator {
            // A resumed conversation speaks of the code as it was when it began.
            let patch = code
                .rebase(&proposal.patch)
                .map_err(|_| still_failing(&at.causes))?;
            proposal.patch = self
                .toolbox
                .finish(code, &self.session.history, patch)
                .await
                .map_err(Feedback::DoesNotCompile)?;
        }
        let generator_input = proposal
            .patch
            .paths()
            .find(|path| origin != Origin::Generator && feeds_generator(code, path))
            .cloned();
        let mut next = self.with_step(at, origin, proposal)?;
        if let Some(input) = generator_input
            && let Some(output) = self.generated(track, &next, &input).await
        {
            next = self.with_step(&next, Origin::Generator, output)?;
        }
        Ok(next)
    }

    fn with_step(
        &self,
        at: &Position,
        origin: Origin,
        Proposal {
            diagnosis,
            summary,
            patch,
        }: Proposal,
    ) -> Verdict<Position> {
        if patch.is_empty() || self.banned.contains(&patch) {
            return Err(still_failing(&at.causes));
        }
        let (history, settings) = (&self.session.history, &self.session.settings);
        let cleared = guard::clear(Submission {
            before: at.variant.code(),
            patch: &patch,
            origin: &origin,
            history,
            settings,
        })
        .map_err(Feedback::Refused)?;
        let variant = at
            .variant
            .with(&cleared)
            .ok_or_else(|| still_failing(&at.causes))?;
        let of_whole = self.findings_with_earlier_steps(&at.variant, &variant, cleared.findings());
        if of_whole
            .iter()
            .any(|finding| finding.verdict == guard::Verdict::Reject)
        {
            return Err(Feedback::Refused(of_whole));
        }
        let (cleared, mut next) = (
            cleared.doubting(of_whole),
            Position {
                variant,
                ..at.clone()
            },
        );
        let is_for_compile_error = at
            .causes
            .iter()
            .any(|cause| cause.symptom == Symptom::CompileError);
        next.steps.push(Step {
            origin,
            diagnosis,
            summary,
            cleared,
            is_for_compile_error,
        });
        Ok(next)
    }

    /// What the guard finds in the whole of `after` that it found neither in `before` nor in the last step.
    fn findings_with_earlier_steps(
        &self,
        before: &Variant,
        after: &Variant,
        of_step: &[Finding],
    ) -> Vec<Finding> {
        if before.code().patch().is_empty() {
            return Vec::new();
        }
        let mut findings = self.lab.findings(after);
        if !findings.is_empty() {
            let known = [&self.lab.findings(before), of_step].concat();
            findings.retain(|new| {
                known
                    .iter()
                    .all(|old| (&old.path, &old.reason) != (&new.path, &new.reason))
            });
        }
        findings
    }

    /// The output of `generateCommand` in the package of `path`, if there is such a command and it changes anything.
    pub(super) async fn generated(
        &self,
        track: &mut Track,
        at: &Position,
        path: &RelPath,
    ) -> Option<Proposal> {
        let (command, code) = (
            self.session.settings.generate_command.as_ref()?,
            at.variant.code(),
        );
        let written = self
            .lab
            .generate(&at.variant, &code.package_of(path)?.folder, command)
            .await;
        let written = written
            .inspect_err(|error| track.note = Some(format!("{error:#}")))
            .ok()?;
        let after = code.with(&written);
        let output = written
            .changes()
            .filter(|(path, _)| after.is_generated(path) || code.is_generated(path));
        let proposal = Proposal {
            diagnosis: "Generated code is missing or out of date.".to_owned(),
            summary: format!("Run `{}`", command.0.join(" ")),
            patch: output
                .map(|(path, change)| (path.clone(), change.clone()))
                .collect(),
        };
        (!proposal.patch.is_empty()).then_some(proposal)
    }

    async fn try_out(
        &self,
        track: &Track,
        at: &Position,
        next: Position,
    ) -> Result<Verdict<Position>> {
        if track.suites.len() > SAMPLE_SUITES {
            let failing = at
                .causes
                .iter()
                .flat_map(Cause::suites)
                .unique()
                .take(SAMPLE_SUITES)
                .cloned()
                .collect_vec();
            if let refused @ Err(_) = self.run(track, at, next.clone(), failing).await? {
                return Ok(refused);
            }
        }
        let tripwires = self
            .lab
            .affected(&next.variant, &self.tripwires.iter().cloned().collect_vec());
        self.run(
            track,
            at,
            next,
            track
                .suites
                .iter()
                .cloned()
                .chain(tripwires)
                .unique()
                .collect(),
        )
        .await
    }

    async fn run(
        &self,
        track: &Track,
        at: &Position,
        next: Position,
        suites: Vec<RelPath>,
    ) -> Result<Verdict<Position>> {
        let before = self
            .lab
            .results(&track.base, &suites, "Comparing with the unpatched code")
            .await?;
        let trial = self
            .bench
            .trial(&next.variant, &next.steps, &suites, &track.uses)
            .await?;
        Ok(judge(track, at, next, &before, &trial))
    }
}

/// A step counts if it harms nothing, and makes a test pass or changes an error.
fn judge(
    track: &Track,
    at: &Position,
    next: Position,
    before: &Known,
    trial: &Trial,
) -> Verdict<Position> {
    let (code, ran_on, after) = (next.variant.code(), trial.ran_on.code(), &trial.results);
    let mut causes = diagnose::causes(
        ran_on,
        after.iter().map(|(suite, result)| (suite, result.as_ref())),
    );
    diagnose::relocate(&mut causes, ran_on, code);
    let compile_errors = |causes: &[Cause]| {
        causes
            .iter()
            .flat_map(Cause::compile_errors)
            .unique()
            .count()
    };
    if compile_errors(&at.causes) == 0 && compile_errors(&causes) > 0 {
        return Err(still_failing(&causes));
    }
    let mut gained = BTreeSet::new();
    for (suite, result) in after {
        let comparison = Comparison::of(&before[suite], result);
        if !comparison.lost.is_empty() {
            return Err(Feedback::LosesTests(comparison.lost));
        }
        if !comparison.broken.is_empty() {
            return Err(breaks(&next.variant, suite, after, &comparison.broken));
        }
        gained.extend(
            comparison
                .gained
                .into_iter()
                .map(|name| TestId {
                    suite: suite.clone(),
                    name,
                })
                .filter(|test| track.aims_at(test)),
        );
    }
    causes.iter_mut().for_each(|cause| {
        cause
            .failures
            .retain(|failure| track.aims_at(&failure.test))
    });
    causes.retain(|cause| !cause.failures.is_empty());
    // A failed tearDownAll is mended without any test newly passing.
    if causes.is_empty() && gained.is_empty() {
        let ran = after
            .iter()
            .filter(|(suite, _)| track.suites.contains(suite));
        gained.extend(ran.flat_map(|(suite, result)| {
            result.names_with(Status::Passed).map(|name| TestId {
                suite: suite.clone(),
                name: name.to_owned(),
            })
        }));
    }

    let signatures = |code: &Codebase, causes: &[Cause]| {
        causes
            .iter()
            .map(|cause| cause.first().signature(code))
            .collect::<HashSet<_>>()
    };
    let met_before =
        &signatures(at.variant.code(), &at.causes) | &signatures(track.base.code(), &track.causes);
    let has_new_error = !signatures(code, &causes).is_subset(&met_before);
    if gained.is_empty() && !has_new_error && compile_errors(&causes) >= compile_errors(&at.causes)
    {
        return Err(still_failing(&causes));
    }
    Ok(Position {
        causes,
        gained,
        ..next
    })
}

pub(super) fn still_failing(causes: &[Cause]) -> Feedback {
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

/// Whether a generator is likely to read this file.
fn feeds_generator(code: &Codebase, path: &RelPath) -> bool {
    let has_generated_part = code.source(path).is_some_and(|source| {
        let library = code.library_of(source);
        let mut parts = library
            .directives()
            .iter()
            .filter(|directive| directive.kind == DirectiveKind::Part);
        parts.any(|part| {
            library
                .path()
                .parent()
                .join(&part.uri)
                .is_ok_and(|part| code.is_generated(&part))
        })
    });
    has_generated_part || path.extension() == Some("arb")
}

/// Completes the sentence "Tried this, but …".
pub fn reason(feedback: &Feedback) -> String {
    let first = |failures: &[Failure]| {
        failures
            .first()
            .map(|failure| {
                format!(
                    " \"{}\": {}",
                    failure.test.name,
                    failure.exception.headline()
                )
            })
            .unwrap_or_default()
    };
    sentence(&match feedback {
        Feedback::Refused(findings) => {
            format!(
                "the guard refused it: {}",
                findings
                    .iter()
                    .map(|finding| &finding.reason)
                    .unique()
                    .join("; ")
            )
        }
        Feedback::HidesAppFault(fault) => format!("that would hide a fault in the app: {fault}"),
        Feedback::DoesNotCompile(errors) => {
            format!(
                "the code does not compile: {}",
                errors.first().map_or("", |error| &error.message)
            )
        }
        Feedback::StillFails(failures) => format!("a test still fails.{}", first(failures)),
        Feedback::Breaks(failures) if failures.is_empty() => {
            "a suite that it can affect did not finish in time.".to_owned()
        }
        Feedback::Breaks(failures) => format!("that breaks a test.{}", first(failures)),
        Feedback::LosesTests(names) => format!("the run is no longer whole: {}", names.join(", ")),
    })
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
            reason(&Feedback::Refused(vec![finding(1), finding(2)])),
            "the guard refused it: it skips a test."
        );
        assert_eq!(
            reason(&Feedback::HidesAppFault("It leaks.".into())),
            "that would hide a fault in the app: It leaks."
        );
    }
}
