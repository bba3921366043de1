//! The suites that failed last time, which the next command runs first.

use std::collections::BTreeSet;

use camino::Utf8Path;

use super::CauseOutcome;
use crate::{cache::Cache, path::RelPath};

const FILE: &str = "last-failed.json";

pub fn read(root: &Utf8Path) -> BTreeSet<RelPath> {
    Cache::of(root)
        .ok()
        .and_then(|cache| cache.read(FILE))
        .unwrap_or_default()
}

/// The record is only a hint, so a cache that cannot be written is no error.
pub fn remember<'a>(root: &Utf8Path, causes: impl IntoIterator<Item = &'a CauseOutcome>) {
    let suites: BTreeSet<&RelPath> = causes
        .into_iter()
        .flat_map(|cause| &cause.tests)
        .map(|test| &test.suite)
        .collect();
    let _ = Cache::of(root).and_then(|cache| cache.write(FILE, &suites));
}
