//! Which files the runner would take for suites.

use anyhow::{Context, Result};
use camino::Utf8Path;
use globset::Glob;
use serde::Deserialize;

use crate::{
    path::RelPath,
    project::{Codebase, Package, Tool},
};

/// The parts of `dart_test.yaml` that testmend's own arguments would override.
#[derive(Default, Deserialize)]
pub(super) struct TestConfig {
    paths: Option<Vec<String>>,
    filename: Option<String>,
    pub concurrency: Option<usize>,
}

impl TestConfig {
    /// A broken file is left to the runner, which explains it better.
    pub fn of(code: &Codebase, package: &Package) -> Self {
        let text = code.text(&package.folder.child("dart_test.yaml"));
        text.and_then(|text| serde_saphyr::from_str(&text).ok()).unwrap_or_default()
    }
}

/// The suites of a plain `dart test` or `flutter test` in `package`.
pub fn suites_of(root: &Utf8Path, code: &Codebase, package: &Package) -> Result<Vec<RelPath>> {
    // Flutter picks the files itself.
    let config = if package.tool == Tool::Dart { TestConfig::of(code, package) } else { TestConfig::default() };
    let is_suite = Glob::new(config.filename.as_deref().unwrap_or("*_test.dart"))
        .context("cannot use `filename` of dart_test.yaml")?
        .compile_matcher();
    let mut suites = Vec::new();
    for start in config.paths.unwrap_or_else(|| vec!["test".to_owned()]) {
        let start = package.folder.join(&start).with_context(|| format!("cannot use `{start}` of dart_test.yaml"))?;
        let walk = ignore::WalkBuilder::new(start.on_disk(root))
            .standard_filters(false)
            .hidden(package.tool == Tool::Dart)
            .follow_links(true)
            .build();
        // The errors are a missing folder and link loops, and neither hides a suite.
        let files = walk
            .flatten()
            .filter(|entry| entry.path().is_file() && (entry.depth() == 0 || is_suite.is_match(entry.file_name())));
        suites.extend(files.filter_map(|entry| RelPath::under(root, Utf8Path::from_path(entry.path())?)));
    }
    suites.sort();
    suites.dedup();
    Ok(suites)
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::{project::Project, testing::Folder};

    fn suites(folder: &Folder) -> String {
        let project = Project::find(folder.path()).unwrap();
        suites_of(&project.root, &project.codebase().unwrap(), &project.packages[0]).unwrap().iter().join(" ")
    }

    #[test]
    fn follows_dart_test_yaml() {
        let folder = Folder::with(&[
            ("pubspec.yaml", "name: a"),
            ("test/a_test.dart", ""),
            ("test/util.dart", ""),
            ("spec/b_spec.dart", ""),
        ]);
        assert_eq!(suites(&folder), "test/a_test.dart");
        folder.write("dart_test.yaml", "paths: [spec]\nfilename: '*_spec.dart'");
        assert_eq!(suites(&folder), "spec/b_spec.dart");
    }
}
