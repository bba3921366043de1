//! A mock for an object that the code now asks a provider or a service locator for.

use super::suite::Suite;
use crate::{
    diagnose::{Cause, explain::Situation, relocate},
    repair::{self, Proposal, edit::Draft, runtime::missing_object},
    semantic::value::Slot,
    syntax::Kind,
    update::{
        Outdated,
        supply::{
            double::{double, is_collaborator},
            member::Member,
        },
    },
};

/// Declares and stubs the mock. The rules of `repair` then hand it out, as they do any object that a test has.
pub fn provide<'a>(
    outdated: Outdated<'a>,
    cause: &Cause,
    suites: &[Suite<'a>],
) -> Option<Proposal> {
    let (code, type_) = (outdated.code, missing_object(cause)?);
    let mut draft = Draft::new(code, cause.suite());
    for suite in suites {
        let asking = suite
            .reached
            .iter()
            .find(|found| found.node().has_name(type_.name()));
        let slot = Slot::new(
            &heck::AsLowerCamelCase(type_.name()).to_string(),
            type_.clone(),
            asking.map_or(suite.source, |found| found.node().source()),
        );
        if !is_collaborator(code, suite.source, &slot) {
            continue;
        }
        let members = Member::for_double(code, &slot, suite.uses.iter().copied());
        let failing = suite.tests.iter().filter(|test| {
            cause
                .failures
                .iter()
                .any(|failure| failure.test == test.script.failure.test)
        });
        for place in failing.filter_map(|test| {
            test.script
                .test()?
                .descendants_of(Kind::FunctionBody)
                .next()
        }) {
            let writer = draft.writer(place);
            writer.near = slot.file;
            if writer.variable(&slot, &[place]).is_none() {
                let edits =
                    double(outdated, writer, &slot, &members, place).map(|(_, edits)| edits);
                draft.edit(place, edits.unwrap_or_default());
            }
        }
    }
    let declared = Some(draft.finish()).filter(|patch| !patch.is_empty())?;
    let (patched, mut causes) = (code.with(&declared), [cause.clone()]);
    relocate(&mut causes, code, &patched);
    let situation = Situation {
        code: &patched,
        history: outdated.history,
        cause: &causes[0],
    };
    let mut proposals = repair::candidates(situation)
        .into_iter()
        .map(|candidate| candidate.proposal);
    let handing_out =
        proposals.find(|proposal| proposal.patch.paths().all(|path| code.is_test_code(path)))?;
    let diagnosis = format!("The code now looks up {type_}, which the tests do not provide.");
    Some(Proposal::new(
        diagnosis,
        format!("Provide a mock of {type_}"),
        declared.then(&handing_out.patch),
    ))
}
