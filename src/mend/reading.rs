//! A red test has two readings: the test is right, or the change was meant. Only the user can say which.

use anyhow::Result;
use itertools::Itertools;

use super::{mender::Mender, search::Search};
use crate::{
    diagnose::{Blame, Breakage, Cause},
    outcome::{CauseEnding, CauseOutcome},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    TestsAreRight,
    ChangeWasMeant,
    /// The user wants neither the code nor the tests touched.
    LeaveAlone,
}

/// How the loop learns the reading of each culprit.
#[derive(Clone, Copy)]
pub enum Aim<'a> {
    Repair,
    Update,
    /// It is given the causes that share a culprit.
    Ask(&'a dyn Fn(&[CauseOutcome]) -> Result<Reading>),
}

/// The causes that fail because of the same lines.
struct Group {
    causes: Vec<Cause>,
    breakage: Breakage,
}

/// The searches for `causes`, each after what the user wants for it. A cause that gets none is closed.
pub(super) fn searches(mender: &mut Mender<'_>, causes: Vec<Cause>) -> Result<Vec<Search>> {
    let (mut groups, mut to_repair, mut searches) = (Vec::new(), Vec::new(), Vec::new());
    for cause in causes {
        match mender
            .blames
            .broken(&cause)
            .filter(|(cause, breakage)| has_two_readings(mender, cause, breakage))
        {
            Some((broken, breakage)) if !matches!(mender.aim, Aim::Repair) => {
                add(&mut groups, broken, breakage)
            }
            _ if matches!(mender.aim, Aim::Update) => mender.close(
                &cause,
                mender.explain(&cause),
                Some(why_no_update(mender, &cause)),
            ),
            _ => to_repair.push(cause),
        }
    }
    for group in groups {
        match reading_of(mender, &group)? {
            Reading::TestsAreRight => to_repair.extend(group.causes),
            Reading::ChangeWasMeant => searches.push(Search::for_update(
                &mender.variant,
                group.causes,
                group.breakage,
            )),
            Reading::LeaveAlone => {
                for cause in &group.causes {
                    mender.close(
                        cause,
                        mender.explain(cause),
                        Some("You chose to skip this.".to_owned()),
                    );
                }
            }
        }
    }
    searches.extend(
        to_repair
            .into_iter()
            .map(|cause| mender.search(vec![cause])),
    );
    Ok(searches)
}

/// New searches for those causes of `searches` that the change broke, one for all that share a culprit.
pub(super) fn by_culprit<'s>(
    mender: &Mender<'_>,
    searches: impl Iterator<Item = &'s Search>,
) -> Vec<Search> {
    let mut groups = Vec::new();
    for (cause, breakage) in searches
        .flat_map(|search| &search.causes)
        .filter_map(|cause| mender.blames.broken(cause))
    {
        add(&mut groups, cause, breakage);
    }
    groups
        .into_iter()
        .map(|group| mender.search(group.causes))
        .collect()
}

/// No edit of the tests makes the app compile, and a test that its own edit broke is not out of date.
fn has_two_readings(mender: &Mender<'_>, cause: &Cause, breakage: &Breakage) -> bool {
    let code = mender.variant.code();
    !cause.breaks_build_of_app(code)
        && breakage
            .culprits
            .iter()
            .any(|culprit| !code.is_test_code(&culprit.path))
}

fn add(groups: &mut Vec<Group>, cause: Cause, breakage: Breakage) {
    let related = groups
        .extract_if(.., |group| group.breakage.shares_a_culprit(&breakage))
        .collect_vec();
    let all = related.into_iter().chain([Group {
        causes: vec![cause],
        breakage,
    }]);
    groups.extend(all.reduce(|one, other| Group {
        causes: [one.causes, other.causes].concat(),
        breakage: one.breakage.joined(&other.breakage),
    }));
}

/// The user is asked about no line twice.
fn reading_of(mender: &mut Mender<'_>, Group { causes, breakage }: &Group) -> Result<Reading> {
    let Aim::Ask(ask) = mender.aim else {
        return Ok(Reading::ChangeWasMeant);
    };
    if let Some((_, reading)) = mender
        .answers
        .iter()
        .find(|(asked, _)| asked.shares_a_culprit(breakage))
    {
        return Ok(*reading);
    }
    let outcome = |cause: &Cause| {
        let outcome = CauseOutcome::new(
            mender.variant.code(),
            cause,
            mender.explain(cause),
            CauseEnding::Diagnosed,
        );
        outcome.blaming(
            &mender.workspace.history,
            mender.blames.of_all(cause.tests()),
        )
    };
    let reading = ask(&causes.iter().map(outcome).collect_vec())?;
    mender.answers.push((breakage.clone(), reading));
    Ok(reading)
}

fn why_no_update(mender: &Mender<'_>, cause: &Cause) -> String {
    let reason = match mender.blames.of_all(cause.tests()) {
        _ if cause.breaks_build_of_app(mender.variant.code()) => {
            "The app's own code does not compile, and `update` edits only test code."
        }
        Some(Blame::Change(_)) => {
            "Your edit of the test code broke this, so it is not out of date."
        }
        Some(_) => "`update` edits only tests that your change broke.",
        None if mender.workspace.history.bases.is_empty() => {
            "git shows no change to follow. If yours is committed, say where it starts with `--since REV`."
        }
        None => "It fails only together with another edit.",
    };
    format!("{reason} `testmend fix` may repair it.")
}
