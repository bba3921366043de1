//! The tests that may lead to some code: a [`super::Walk`] the other way, from file to file and by names alone.

use std::{cmp::Reverse, collections::BTreeSet};

use rayon::prelude::*;

use super::files_naming;
use crate::{
    project::Codebase,
    syntax::{Declaration, Node, Source},
};

/// How many files of other code may lie between a test and the code that it leads to.
const MAX_HOPS: usize = 2;

/// The test files that name what `files` declare, then those that name code which does, up to `limit`.
/// Among equally near ones, those that name more of `members` come first.
pub fn related_tests<'a>(
    code: &'a Codebase,
    files: &[&Source],
    members: &[&str],
    limit: usize,
) -> Vec<&'a Source> {
    let declared = files
        .iter()
        .filter_map(|file| file.root())
        .flat_map(Node::declarations);
    let mut names = Vec::from_iter(declared.map(Declaration::name).map(str::to_owned));
    // Tests name an extension only by its members.
    let extended = files
        .iter()
        .flat_map(|file| file.outline().extension_members);
    names.extend(extended.map(|(_, member)| member));

    let is_test = |file: &&Source| code.is_test_code(file.path());
    let relevance = |test: &Source| members.iter().filter(|name| test.mentions(name)).count();
    let (mut tests, mut seen) = (Vec::new(), BTreeSet::new());
    for _ in 0..=MAX_HOPS {
        if tests.len() >= limit {
            break;
        }
        let mut users = files_naming(code, &names);
        users.retain(|user| !seen.contains(user.path()));
        seen.extend(users.iter().map(|user| user.path()));
        let (mut nearest, others): (Vec<_>, Vec<_>) = users.into_iter().partition(is_test);
        nearest.sort_by_cached_key(|test| Reverse(relevance(test)));
        tests.extend(nearest);
        let outlines = others.into_par_iter().map(Source::outline);
        names = outlines.flat_map(|outline| outline.names).collect();
    }
    // A default export goes by any name, so in JavaScript every test may be related.
    if files.iter().any(|file| file.is_javascript()) {
        tests.extend(code.sources_where(|file| !seen.contains(file.path()) && is_test(&file)));
    }
    tests.truncate(limit);
    tests
}
