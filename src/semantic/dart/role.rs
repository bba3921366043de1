//! What a file of a Dart package is for.

use std::collections::HashSet;

use crate::{
    path::RelPath,
    project::Codebase,
    semantic::{Names, is_namesake},
    syntax::Source,
};

const TEST_FOLDERS: Names =
    Names("test tests integration_test test_driver patrol_test test_goldens");
/// Folders of shipped code. One named `test` inside them may be a feature, such as a quiz.
const APP_FOLDERS: Names = Names("lib bin");
/// Words in a path that suggest support for tests. Apps ship fakes too, so the users of the file decide.
const SUPPORT_WORDS: Names =
    Names("test testing testdata fake mock stub fixture sample dummy expected");
const GENERATED_FILES: Names = Names(
    "*.chopper.dart *.drift.dart *.freezed.dart *.g.dart *.gen.dart *.gr.dart *.gql.dart \
     *.graphql.dart *.mapper.dart *.mocks.dart *.pb.dart *.pbenum.dart *.pbgrpc.dart \
     *.pbjson.dart *.pbserver.dart *.reflectable.dart *.swagger.dart",
);

pub fn lies_among_tests(code: &Codebase, path: &RelPath) -> bool {
    let inside = inside_package(code, path).to_lowercase();
    let folders = inside.rsplit_once('/').map_or("", |(folders, _)| folders);
    let mut outer = folders.split('/').take_while(|name| !APP_FOLDERS.has(name));
    outer.any(|folder| TEST_FOLDERS.has(folder))
}

pub fn is_generated(path: &RelPath) -> bool {
    GENERATED_FILES.has(&path.file_name().to_lowercase())
}

/// Whether `flutter gen-l10n` writes the file: the class of localised strings, or that of one language beside it.
pub fn is_translation(code: &Codebase, path: &RelPath) -> bool {
    let is_output = |main: &RelPath| {
        let stem = main.as_str().trim_end_matches(".dart");
        let ending = path
            .as_str()
            .strip_prefix(stem)
            .and_then(|rest| rest.strip_suffix(".dart"));
        let is_language = |ending: &str| ending.starts_with('_') && (3..=4).contains(&ending.len());
        // `l10n_ext.dart` may be the user's own.
        let is_subclass = |file: &Source| file.text().contains("([String locale = ");
        ending == Some("")
            || ending.is_some_and(is_language) && code.source(path).is_none_or(is_subclass)
    };
    let mut outputs = code
        .packages()
        .iter()
        .flat_map(|package| &package.translations);
    outputs.any(is_output)
}

/// Whether the file is named as support and tests use it, at most through other support,
/// while neither shipped code nor a test of its own does.
pub fn serves_only_tests(code: &Codebase, path: &RelPath) -> bool {
    let (mut seen, mut serves_a_test) = (HashSet::from([path]), false);
    let mut unvisited = Vec::from_iter(is_named_as_support(code, path).then_some(path));
    while let Some(used) = unvisited.pop() {
        let users = code.sources_where(|file| file.text().contains(used.file_name()));
        for user in users.into_iter().map(Source::path) {
            let is_test = code.lies_among_tests(user);
            if is_namesake(used, user) || !(is_test || is_named_as_support(code, user)) {
                return false;
            }
            serves_a_test |= is_test;
            if !is_test && seen.insert(user) {
                unvisited.push(user);
            }
        }
    }
    serves_a_test
}

fn is_named_as_support(code: &Codebase, path: &RelPath) -> bool {
    let mut words = inside_package(code, path).split(['/', '_', '.']);
    words.any(|word| SUPPORT_WORDS.has(word.trim_end_matches('s')))
}

fn inside_package<'a>(code: &Codebase, path: &'a RelPath) -> &'a str {
    let package = code.package_of(path);
    let inside = package.and_then(|package| path.strip_folder(&package.folder));
    inside.unwrap_or(path.as_str())
}
