//! Keeping mocks, fakes and fixtures up with what the code now asks of them.
//!
//! Code often catches the error of an unstubbed mock, so these rules read the change, and do not wait for an error.

mod answers;
mod arguments;
mod calls;
mod dependencies;
mod fakes;
mod fixtures;
mod json;
mod stubs;
mod suite;
#[cfg(test)]
mod tests;

use itertools::Itertools;

use self::suite::Suite;
use super::Outdated;
use crate::repair::{Proposal, compile::described, edit::Draft};

/// The diagnosis and the summary of each thing that a part did.
type Told = Vec<(String, String)>;
type Part = for<'a> fn(Outdated<'a>, &Suite<'a>, &mut Draft<'a>) -> Told;

const PARTS: [Part; 4] = [
    fakes::complete,
    calls::adapt,
    stubs::add,
    fixtures::complete,
];

/// All the parts at once, and then each by itself, in case another is mistaken.
pub fn keep_up(outdated: Outdated<'_>) -> Vec<Proposal> {
    let suites = Suite::all(outdated);
    let proposal = |parts: &[Part]| {
        let (mut draft, mut told) = (
            Draft::new(outdated.code, suites.first()?.source.path()),
            Vec::new(),
        );
        for (part, suite) in parts.iter().cartesian_product(&suites) {
            told.extend(part(outdated, suite, &mut draft));
        }
        described(draft.finish(), told)
    };
    let alone = PARTS.chunks(1).filter_map(proposal).collect_vec();
    let together = (alone.len() > 1).then(|| proposal(&PARTS)).flatten();
    let provided = outdated
        .causes
        .iter()
        .find_map(|cause| dependencies::provide(outdated, cause, &suites));
    itertools::chain!(provided, together, alone).collect()
}
