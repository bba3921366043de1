//! Which sources the tests are about.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use rayon::prelude::*;

use crate::{
    path::RelPath,
    project::Codebase,
    semantic::is_namesake,
    syntax::{DirectiveKind, Language, Source},
};

/// Those of `sources`, each given with its public names, that a suite both imports and names something of.
/// An import alone proves little: one barrel brings in a whole package.
pub fn tested_files<'a, 'n>(
    code: &'a Codebase,
    suites: &[RelPath],
    sources: impl Iterator<Item = (&'a Source, &'n [String])>,
) -> HashSet<&'a RelPath> {
    let declaring =
        sources.flat_map(|(file, names)| names.iter().map(|name| (name.as_str(), file.path())));
    let declaring = declaring.into_group_map();
    let imports_of = |suite| code.linked(suite, DirectiveKind::Import).collect_vec();
    let suites = suites.par_iter().filter_map(|suite| code.source(suite));
    let suites: Vec<_> = suites.map(|suite| (suite, imports_of(suite))).collect();
    let imported = suites.iter().flat_map(|(_, imports)| imports);
    let imported = imported.unique_by(|import| import.path()).collect_vec();
    let provided_by = |import: &&'a Source| {
        let files = code.provided_files(import).into_iter().map(Source::path);
        (import.path(), files.collect::<HashSet<_>>())
    };
    let provided: HashMap<_, _> = imported.into_par_iter().map(provided_by).collect();

    let subjects = |(suite, imports): &(&'a Source, Vec<&'a Source>)| {
        let imports = || imports.iter().map(|import| import.path());
        let named = words(suite.text()).unique();
        let files = named.filter_map(|word| declaring.get(word)).flatten();
        let is_imported = |file: &&RelPath| imports().any(|import| provided[import].contains(file));
        let visible = files.copied().filter(is_imported);
        // A module's default export goes by any name, and an operator has none.
        let unnamed = imports()
            .filter(|import| !Language::is_dart(import) || is_namesake(import, suite.path()));
        visible.chain(unnamed).collect_vec()
    };
    suites.par_iter().flat_map_iter(subjects).collect()
}

/// The words of a suite, apart from the types that it only mocks. Parsing every suite would slow `scan` down.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let code = text
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"));
    let words =
        code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$'));
    let pairs = words.filter(|word| !word.is_empty()).tuple_windows();
    pairs
        .filter(|(before, _)| *before != "implements")
        .map(|(_, word)| word)
}
