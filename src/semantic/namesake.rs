//! Which source a suite is named after.

use crate::{path::RelPath, project::Package};

/// `cart.dart` is the namesake of `cart_test.dart`, and `cart.ts` of `cart.spec.ts` and `test/cart.js`.
pub fn is_namesake(file: &RelPath, suite: &RelPath) -> bool {
    match file.file_name().strip_suffix(".dart") {
        Some(stem) => suite.file_name().strip_suffix("_test.dart") == Some(stem),
        None => file != suite && stem_of(file) == subject_of(suite),
    }
}

/// What a suite's name says that it tests.
pub fn subject_of(suite: &RelPath) -> &str {
    let stem = stem_of(suite);
    stem.trim_end_matches("_test").trim_end_matches("-test")
}

pub fn stem_of(path: &RelPath) -> &str {
    path.file_name().split('.').next().unwrap_or_default()
}

/// Where the suite of a Dart source belongs, and where a generated one goes if that place is taken.
pub fn suites_for(package: &Package, source: &RelPath) -> Option<[RelPath; 2]> {
    let stem = source.strip_folder(&package.lib())?.strip_suffix(".dart")?;
    let suite = |end| package.folder.child(&format!("test/{stem}_{end}.dart"));
    Some(["test", "generated_test"].map(suite))
}
