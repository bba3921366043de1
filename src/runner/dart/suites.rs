//! Which files the runner would take for suites.

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use globset::Glob;

use super::config::TestConfig;
use crate::{
    path::RelPath,
    project::{Package, Tool, paths_in, unfiltered_walk},
};

/// The suites of `dart test` or `flutter test` in `package`, with the user's `arguments`.
pub fn suites_of(root: &Utf8Path, package: &Package, arguments: &[String]) -> Result<Vec<RelPath>> {
    let is_dart = package.tool == Tool::Dart;
    // Flutter picks the files itself.
    let config = is_dart.then(|| TestConfig::of(&package.folder.on_disk(root), arguments));
    let config = config.unwrap_or_default();
    let is_suite = Glob::new(config.filename.as_deref().unwrap_or("*_test.dart"))
        .context("cannot use `filename` of dart_test.yaml")?
        .compile_matcher();
    let mut suites = Vec::new();
    let are_named = config.paths.is_some();
    for start in config.paths.unwrap_or_else(|| vec!["test".to_owned()]) {
        let context = || format!("cannot use `{start}` of dart_test.yaml");
        let start = package.folder.join(&start).with_context(context)?;
        let top = start.on_disk(root);
        // The runner fails on it, and says why.
        if are_named && !top.exists() {
            suites.push(start);
        }
        let is_named_so = |file: &Utf8Path| is_suite.is_match(file.file_name().unwrap_or(""));
        let is_run = |file: &Utf8PathBuf| file.is_file() && (*file == top || is_named_so(file));
        // What a walk cannot read is a missing folder or a loop of links, and neither hides a suite.
        let files = paths_in(unfiltered_walk(&top).follow_links(is_dart)).filter(is_run);
        suites.extend(files.filter_map(|file| RelPath::under(root, &file)));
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
        suites_of(&project.root, &project.packages[0], &[])
            .unwrap()
            .iter()
            .join(" ")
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
        folder.write("dart_test.yaml", "paths: [gone, test]");
        folder.write("test/.old/c_test.dart", "");
        assert_eq!(
            suites(&folder),
            "gone test/.old/c_test.dart test/a_test.dart"
        );
    }
}
