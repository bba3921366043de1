//! Which sources the tests are about.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use rayon::prelude::*;

use crate::{
    path::RelPath,
    project::Codebase,
    syntax::{DirectiveKind, Language, Source},
};

/// Those of `sources`, each given with its public names, that a suite both imports and names something of.
/// An import alone proves little: one barrel brings in a whole package.
pub fn tested_files<'a>(
    code: &'a Codebase,
    suites: &[RelPath],
    sources: impl Iterator<Item = (&'a RelPath, &'a [String])>,
) -> HashSet<&'a RelPath> {
    let declaring =
        sources.flat_map(|(path, names)| names.iter().map(move |name| (name.as_str(), path)));
    let declaring = declaring.into_group_map();
    let suites: Vec<(&Source, Vec<&Source>)> = suites
        .par_iter()
        .filter_map(|suite| code.source(suite))
        .map(|suite| {
            (
                suite,
                linked(code, suite, &[DirectiveKind::Import]).collect(),
            )
        })
        .collect();
    let imported = suites
        .iter()
        .flat_map(|(_, imports)| imports)
        .unique_by(|it| it.path())
        .collect_vec();
    let provided: HashMap<_, _> = imported
        .into_par_iter()
        .map(|it| (it.path(), provided_by(code, it)))
        .collect();

    let subjects = |(suite, imports): &(&'a Source, Vec<&'a Source>)| {
        let named = words(suite.text())
            .unique()
            .filter_map(|word| declaring.get(word))
            .flatten()
            .copied();
        let visible = named.filter(|file| {
            imports
                .iter()
                .any(|import| provided[import.path()].contains(file))
        });
        // A module's default export goes by any name.
        let direct = imports
            .iter()
            .map(|it| it.path())
            .filter(|it| !Language::is_dart(it));
        // An extension is used without being named.
        let namesakes = imports.iter().map(|it| it.path()).filter(|it| {
            it.file_name().strip_suffix(".dart")
                == suite.path().file_name().strip_suffix("_test.dart")
        });
        visible.chain(direct).chain(namesakes).collect_vec()
    };
    suites.par_iter().flat_map_iter(subjects).collect()
}

/// The words of a suite, apart from the types that it only mocks.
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

fn linked<'a>(
    code: &'a Codebase,
    file: &'a Source,
    kinds: &[DirectiveKind],
) -> impl Iterator<Item = &'a Source> {
    let uris = file
        .directives()
        .iter()
        .filter(|it| kinds.contains(&it.kind))
        .flat_map(|it| it.uris());
    uris.filter_map(|uri| code.resolve_source(file.path(), uri))
}

/// A library, its parts and all that it exports.
fn provided_by<'a>(code: &'a Codebase, library: &'a Source) -> HashSet<&'a RelPath> {
    let (mut provided, mut unvisited) = (HashSet::new(), vec![library]);
    while let Some(file) = unvisited.pop() {
        // Most files pass nothing on, and need not be parsed to show it.
        if provided.insert(file.path()) && (file.mentions("export") || file.mentions("part")) {
            unvisited.extend(linked(
                code,
                file,
                &[DirectiveKind::Export, DirectiveKind::Part],
            ));
        }
    }
    provided
}
