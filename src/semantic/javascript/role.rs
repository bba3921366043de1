//! What a file of a Node package is for.

use crate::{path::RelPath, project::Codebase};

const TEST_FOLDERS: [&str; 11] = [
    "test",
    "tests",
    "spec",
    "specs",
    "e2e",
    "fixtures",
    "__tests__",
    "__mocks__",
    "__snapshots__",
    "__fixtures__",
    "test-utils",
];
const TEST_WORDS: [&str; 7] = [
    "test", "tests", "spec", "mock", "mocks", "fixture", "fixtures",
];
const OUTPUT_FOLDERS: [&str; 4] = ["dist", "build", "out", "__generated__"];

const CONFIGURATIONS: [&str; 5] = [
    "package.json",
    "jest.config.",
    "vitest.",
    "vite.config.",
    ".mocharc",
];

/// `path` as seen from its package, unless that is a Dart one.
pub fn inside_package(code: &Codebase, path: &RelPath) -> Option<RelPath> {
    let package = code.package_of(path).filter(|package| !package.is_dart())?;
    RelPath::new(path.strip_folder(&package.folder)?).ok()
}

/// A file such as `src/setup.js` that the runner's configuration loads before the tests.
pub fn is_runner_set_up(code: &Codebase, path: &RelPath) -> bool {
    let stem = stem_of(path);
    let is_configuration = |file: &&RelPath| {
        path.is_under(&file.parent())
            && CONFIGURATIONS
                .iter()
                .any(|start| file.file_name().starts_with(start))
    };
    let configurations = code.paths().filter(is_configuration);
    ["setup", "teardown"]
        .iter()
        .any(|word| stem.to_lowercase().contains(word))
        && configurations
            .filter_map(|file| code.source(file))
            .any(|file| file.mentions(stem))
}

fn stem_of(path: &RelPath) -> &str {
    path.file_name()
        .rsplit_once('.')
        .map_or("", |(stem, _)| stem)
}

/// By the folders and names that the runners look for, such as `a.test.js`, `test-a.js` and `setupTests.ts`.
pub fn is_test_code(inside_package: &RelPath) -> bool {
    let words = heck::ToSnakeCase::to_snake_case(stem_of(inside_package));
    inside_package
        .parent()
        .components()
        .any(|folder| TEST_FOLDERS.contains(&folder))
        || words
            .split('_')
            .next_back()
            .is_some_and(|last| TEST_WORDS.contains(&last))
        || words.starts_with("test_")
}

pub fn is_generated(inside_package: &RelPath) -> bool {
    let name = inside_package.file_name();
    inside_package
        .parent()
        .components()
        .next()
        .is_some_and(|top| OUTPUT_FOLDERS.contains(&top))
        || [".min.", ".generated.", ".gen."]
            .iter()
            .any(|mark| name.contains(mark))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::path;

    #[test]
    fn test_code_is_known_by_whole_words() {
        for name in [
            "test.js",
            "src/a.spec.tsx",
            "a_test.mjs",
            "test-a.js",
            "src/setupTests.ts",
            "src/__mocks__/fs.js",
        ] {
            assert!(is_test_code(&path(name)), "{name}");
        }
        for name in [
            "src/latest.js",
            "src/testament.js",
            "contest/a.js",
            "src/spectrum.ts",
        ] {
            assert!(!is_test_code(&path(name)), "{name}");
        }
    }
}
