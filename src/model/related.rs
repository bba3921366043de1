//! Which causes share a conversation.

use itertools::Itertools;

use super::context::suspects;
use crate::{
    diagnose::Cause,
    project::{Codebase, History},
    syntax::Declaration,
};

/// Further down the ranking lie the helpers that all code uses.
const PRIME_SUSPECTS: usize = 8;

/// Groups the causes that one patch is likely to repair together. Each group is one conversation.
///
/// Those are the causes of one suite, and those whose tests all lead to the same few declarations.
pub fn related(code: &Codebase, causes: Vec<Cause>) -> Vec<Vec<Cause>> {
    let by_suite = sharing_suites(causes);
    if by_suite.len() < 2 {
        return by_suite;
    }
    let mut groups: Vec<(Vec<Cause>, Vec<Declaration<'_>>)> = Vec::new();
    for causes in by_suite {
        let suspects = common_suspects(code, &causes);
        match groups
            .iter_mut()
            .find(|(_, shared)| shared.iter().any(|suspect| suspects.contains(suspect)))
        {
            Some((group, shared)) => {
                group.extend(causes);
                shared.retain(|suspect| suspects.contains(suspect));
            }
            None => groups.push((causes, suspects)),
        }
    }
    groups.into_iter().map(|(causes, _)| causes).collect()
}

fn sharing_suites(causes: Vec<Cause>) -> Vec<Vec<Cause>> {
    let mut groups: Vec<Vec<Cause>> = Vec::new();
    for cause in causes {
        let suites = cause.suites();
        let shares = |group: &mut Vec<Cause>| {
            group
                .iter()
                .any(|other| !other.suites().is_disjoint(&suites))
        };
        let mut merged = groups.extract_if(.., shares).concat();
        merged.push(cause);
        groups.push(merged);
    }
    groups
}

/// The app's functions and values that are prime suspects for every one of the causes.
fn common_suspects<'a>(code: &'a Codebase, causes: &[Cause]) -> Vec<Declaration<'a>> {
    let prime = |cause: &Cause| -> Vec<Declaration<'a>> {
        let ranked = suspects(code, &History::default(), &[cause.first()]);
        let ranked = ranked.into_iter().map(|suspect| suspect.declaration);
        let in_app = ranked.filter(|found| !code.is_test_code(found.node().source().path()));
        let runnable = in_app.filter(|found| found.function().is_some() || found.value().is_some());
        runnable.take(PRIME_SUSPECTS).collect()
    };
    let mut all = causes.iter().take(PRIME_SUSPECTS).map(prime);
    let mut common = all.next().unwrap_or_default();
    all.for_each(|next| common.retain(|suspect| next.contains(suspect)));
    common
}
