//! What a file of a Node package is for.

use crate::{path::RelPath, project::Codebase, words::Names};

const TEST_FOLDERS: Names = Names(
    "test tests spec specs e2e fixtures __tests__ __mocks__ __snapshots__ __fixtures__ test-utils",
);
const TEST_WORDS: Names = Names("test tests spec mock mocks fixture fixtures");
const OUTPUT_FOLDERS: Names = Names("dist build out __generated__");
const GENERATED_FILES: Names = Names("*.min.* *.generated.* *.gen.*");
const CONFIGURATIONS: Names = Names("package.json* jest.config.* vitest.* vite.config.* .mocharc*");

/// `path` as seen from its package, unless that is a Dart one.
pub fn inside_package(code: &Codebase, path: &RelPath) -> Option<RelPath> {
    let package = code.package_of(path).filter(|package| !package.is_dart())?;
    RelPath::new(path.strip_folder(&package.folder)?).ok()
}

/// A file such as `src/setup.js` that the runner's configuration loads before the tests.
pub fn is_runner_set_up(code: &Codebase, path: &RelPath) -> bool {
    let stem = stem_of(path);
    let is_configuration =
        |file: &&RelPath| path.is_under(&file.parent()) && CONFIGURATIONS.has(file.file_name());
    let configurations = code.paths().filter(is_configuration);
    let mut texts = configurations.filter_map(|file| code.source(file));
    Names("*setup* *teardown*").has(&stem.to_lowercase()) && texts.any(|file| file.mentions(stem))
}

fn stem_of(path: &RelPath) -> &str {
    path.file_name().rsplit_once('.').unwrap_or_default().0
}

/// By the folders and names that the runners look for, such as `a.test.js`, `test-a.js` and `setupTests.ts`.
pub fn is_test_code(inside_package: &RelPath) -> bool {
    let words = heck::ToSnakeCase::to_snake_case(stem_of(inside_package));
    let mut folders = inside_package.components().rev().skip(1);
    folders.any(|folder| TEST_FOLDERS.has(folder))
        || TEST_WORDS.has(words.rsplit('_').next().unwrap_or_default())
        || words.starts_with("test_")
}

pub fn is_generated(inside_package: &RelPath) -> bool {
    let (top, _) = inside_package.as_str().split_once('/').unwrap_or_default();
    OUTPUT_FOLDERS.has(top) || GENERATED_FILES.has(inside_package.file_name())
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
