//! Whole repairs. No test runs until every error is gone, so each candidate holds what all the rules propose.

use itertools::Itertools;

use super::{RULES, site::described};
use crate::{
    diagnose::{Cause, explain::Situation},
    patch::{Patch, Shift},
    project::Codebase,
    repair::{Candidate, Rule},
};

/// Each candidate costs a test run.
const MAX_CANDIDATES: usize = 4;

/// One rule takes its proposal of this rank instead of its first, or none if it has fewer.
type Detour = (&'static str, usize);

struct Step {
    candidate: Candidate,
    alternatives: usize,
}

/// The first choice of every rule, then variants in which one rule chooses otherwise.
pub fn candidates(situation: Situation<'_>) -> Vec<Candidate> {
    let first = steps(situation, None);
    let is_first_choice = |step: &Step| {
        first
            .iter()
            .any(|it| it.candidate.proposal.summary == step.candidate.proposal.summary)
    };
    let detours = first
        .iter()
        .flat_map(|step| (1..=step.alternatives + 1).map(|rank| (step.candidate.rule, rank)));
    // Leaving a rule out is worth a try only if another then steps in.
    let variants = detours
        .map(|detour| steps(situation, Some(detour)))
        .filter(|steps| !steps.iter().all(is_first_choice));
    let all = joined(&first)
        .into_iter()
        .chain(variants.filter_map(|steps| joined(&steps)));
    all.unique_by(|candidate| candidate.proposal.patch.clone())
        .take(MAX_CANDIDATES)
        .collect()
}

fn steps(situation: Situation<'_>, detour: Option<Detour>) -> Vec<Step> {
    let (mut code, mut cause) = (situation.code.clone(), situation.cause.clone());
    let mut apply = |rule: &'static Rule| {
        let proposals = rule.proposals(Situation {
            code: &code,
            cause: &cause,
            ..situation
        });
        let alternatives = proposals.len().checked_sub(1)?;
        let rank = detour
            .filter(|(name, _)| *name == rule.name)
            .map_or(0, |(_, rank)| rank);
        let proposal = proposals.into_iter().nth(rank)?;
        let patched = code.with(&proposal.patch);
        follow_errors(&mut cause, &code, &patched, &proposal.patch);
        code = patched;
        Some(Step {
            candidate: Candidate {
                rule: rule.name,
                proposal,
            },
            alternatives,
        })
    };
    RULES.iter().filter_map(&mut apply).collect()
}

fn follow_errors(cause: &mut Cause, before: &Codebase, after: &Codebase, patch: &Patch) {
    for path in patch.paths() {
        let Some((old, new)) = before.source(path).zip(after.source(path)) else {
            continue;
        };
        let shift = Shift::between(old.text(), new.text());
        let errors = cause
            .failures
            .iter_mut()
            .flat_map(|failure| &mut failure.compile_errors);
        for place in errors
            .map(|error| &mut error.location)
            .filter(|at| at.as_ref().is_some_and(|at| at.path == *path))
        {
            *place = place.as_ref().and_then(|at| shift.carry(at, old, new));
        }
    }
}

fn joined(steps: &[Step]) -> Option<Candidate> {
    let proposals = || steps.iter().map(|step| &step.candidate.proposal);
    let patch = proposals().fold(Patch::default(), |patch, next| patch.then(&next.patch));
    let proposal = described(
        patch,
        proposals()
            .map(|it| (it.diagnosis.clone(), it.summary.clone()))
            .collect(),
    )?;
    Some(Candidate {
        rule: steps.first()?.candidate.rule,
        proposal,
    })
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::{
        repair::{
            compile::testing::broken,
            harness::{Sample, changed_lines},
        },
        testing::Case,
    };

    fn repairs(sample: &Sample) -> Vec<String> {
        candidates(sample.situation())
            .iter()
            .map(|candidate| changed_lines(&candidate.proposal.patch))
            .collect()
    }

    #[test]
    fn the_first_candidate_is_the_known_fix_of_each_recorded_compile_error() {
        for name in [
            "dart-await-without-async",
            "dart-lib-in-package-uri",
            "dart-missing-dart-import",
            "dart-missing-export",
            "dart-missing-semicolon",
            "dart-missing-test-import",
            "dart-misspelt-member",
            "dart-moved-file",
            "dart-stale-caller",
            "dart-stale-const",
            "dart-three-compile-errors",
            "flutter-missing-import",
        ] {
            let known = fs::read_to_string(Case::folder(name).join("fix.diff")).unwrap();
            let known = known.lines().filter(|line| {
                line.starts_with(['+', '-'])
                    && !["+++", "---"].iter().any(|head| line.starts_with(head))
            });
            assert_eq!(
                repairs(&Sample::recorded(name))
                    .first()
                    .map(|lines| lines.lines().collect()),
                Some(known.collect_vec()),
                "{name}"
            );
        }
    }

    #[test]
    fn code_that_has_yet_to_be_written_gets_no_candidate() {
        for name in [
            "dart-missing-function",
            "dart-missing-switch-case",
            "dart-missing-generated-part",
        ] {
            assert_eq!(repairs(&Sample::recorded(name)), [""; 0], "{name}");
        }
    }

    #[test]
    fn errors_on_one_line_are_all_mended() {
        let sample = broken(&[(
            "lib/a.dart",
            "class A {\n  int count = 0;\n  Future<int> f() { return «await|'await' can only be used in»\
             \x20«max|Method not found: 'max'.»(1, «cuont|The getter 'cuont' isn't defined for the type 'A'.»); }\n}\n",
        )]);
        assert!(
            repairs(&sample)[0]
                .ends_with("+  Future<int> f() async { return await max(1, count); }\n")
        );
        assert!(repairs(&sample)[0].starts_with("+import 'dart:math';\n"));
    }

    #[test]
    fn an_error_that_only_follows_from_another_gets_no_edit_of_its_own() {
        let sample = broken(&[
            (
                "lib/app.dart",
                "«export|Error when reading 'lib/cart.dart': No such file» 'cart.dart';\n",
            ),
            ("lib/shop/cart.dart", "class Cart {}\n"),
            (
                "test/a_test.dart",
                "import 'package:app/app.dart';\nvar a = «Cart|Method not found: 'Cart'.»();\n",
            ),
        ]);
        assert_eq!(
            repairs(&sample)[0],
            "-export 'cart.dart';\n+export 'shop/cart.dart';\n"
        );
    }
}
