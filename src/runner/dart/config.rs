//! What `dart_test.yaml` comes to, with its includes, its presets and the user's global file.
//!
//! The order of merging is package:test's. A broken file is left to the runner, which explains it better.

use std::{collections::BTreeMap, env};

use camino::{Utf8Path, Utf8PathBuf};
use indexmap::IndexSet;
use itertools::Itertools;
use percent_encoding::percent_decode_str;
use serde_json::Value;
use url::Url;

use crate::project::{Resolution, members_of, read_document, strings_in};

/// Files that include each other more deeply than this go round in circles.
const MAX_DEPTH: usize = 20;

#[derive(Clone, Debug, Default)]
pub(super) struct TestConfig {
    pub paths: Option<Vec<String>>,
    pub filename: Option<String>,
    pub sets_concurrency: bool,
    /// Whether tests may be left out although their text asks for nothing special.
    pub filters_tests: bool,
    /// Whether whole suites may be, without a word from the runner.
    pub filters_suites: bool,
    presets: BTreeMap<String, TestConfig>,
    chosen_presets: IndexSet<String>,
}

impl TestConfig {
    /// For a run in `folder` with the user's `arguments`.
    pub fn of(folder: &Utf8Path, arguments: &[String]) -> Self {
        let own = values_of(arguments, "--configuration", None).pop();
        let presets = values_of(arguments, "--preset", Some("-P")).into_iter();
        let presets = presets.flat_map(|names| names.split(','));
        let excluded = values_of(arguments, "--exclude-tags", Some("-x"));
        let command_line = Self {
            chosen_presets: presets.map(str::to_owned).collect(),
            filters_suites: excluded.iter().any(|tags| tags.contains('!')),
            ..Self::default()
        };
        let own = own.unwrap_or("dart_test.yaml");
        let files = global_file().into_iter().chain([own.into()]);
        let loaded = files.map(|file| Self::load(&folder.join(file), folder, MAX_DEPTH));
        loaded
            .fold(Self::default(), Self::merge)
            .merge(command_line)
    }

    fn load(file: &Utf8Path, package: &Utf8Path, depth: usize) -> Self {
        let document = read_document(file).unwrap_or_default();
        Self::read(&document, file, package, depth)
    }

    fn read(map: &Value, file: &Utf8Path, package: &Utf8Path, depth: usize) -> Self {
        if !map.is_object() || depth == 0 {
            return Self::default();
        }
        let nested = |map: &Value| Self::read(map, file, package, depth);
        let has = |key: &str| !map[key].is_null();
        let load = |uri| {
            Some(Self::load(
                &included_file(uri, file, package)?,
                package,
                depth - 1,
            ))
        };
        let included = map["include"].as_str().and_then(load).unwrap_or_default();
        let (mut defined, mut added) = (Self::default(), Self::default());
        for (name, preset) in members_of(&map["presets"]) {
            defined.presets.insert(name.clone(), nested(preset));
        }
        let defined = defined.merge(nested(&map["on_os"][operating_system()]));
        added.chosen_presets = strings_in(&map["add_presets"]).map(str::to_owned).collect();

        let decoded = |uri| percent_decode_str(uri).decode_utf8_lossy().into_owned();
        let paths = strings_in(&map["paths"]).map(decoded).collect_vec();
        let mut platforms = members_of(&map["on_platform"]);
        let is_platform_bound =
            has("test_on") || platforms.any(|(_, settings)| !settings["test_on"].is_null());
        let excluded = map["exclude_tags"].as_str().unwrap_or_default();
        let own = Self {
            paths: (!paths.is_empty()).then_some(paths),
            filename: map["filename"].as_str().map(str::to_owned),
            sets_concurrency: has("concurrency"),
            filters_tests: has("names") || has("plain_names") || has("include_tags") || has("skip"),
            filters_suites: is_platform_bound || excluded.contains('!'),
            ..Self::default()
        };
        let layers = [included, defined, added, own];
        layers.into_iter().fold(Self::default(), Self::merge)
    }

    /// `later` wins. A preset takes effect, once, as soon as it is both defined and chosen.
    fn merge(mut self, later: Self) -> Self {
        self.paths = later.paths.or(self.paths);
        self.filename = later.filename.or(self.filename);
        self.sets_concurrency |= later.sets_concurrency;
        self.filters_tests |= later.filters_tests;
        self.filters_suites |= later.filters_suites;
        self.chosen_presets.extend(later.chosen_presets);
        for (name, preset) in later.presets {
            let earlier = self.presets.remove(&name).unwrap_or_default();
            self.presets.insert(name, earlier.merge(preset));
        }
        let mut due = None;
        for name in &self.chosen_presets {
            if let Some(preset) = self.presets.remove(name) {
                due = Some(Self::merge(due.unwrap_or_default(), preset));
            }
        }
        due.into_iter().fold(self, Self::merge)
    }
}

fn included_file(uri: &str, from: &Utf8Path, package: &Utf8Path) -> Option<Utf8PathBuf> {
    let in_package = uri.strip_prefix("package:");
    let url = match in_package.and_then(|rest| rest.split_once('/')) {
        Some((name, path)) => {
            let resolution = Resolution::nearest(package).ok()?;
            let lib = Url::from_directory_path(resolution.root_of(name)?.join("lib"));
            lib.ok()?.join(path)
        }
        None => Url::from_file_path(from).ok()?.join(uri),
    };
    url.ok()?.to_file_path().ok()?.try_into().ok()
}

fn global_file() -> Option<Utf8PathBuf> {
    let (folder, name) = if cfg!(windows) {
        ("LOCALAPPDATA", "DartTest.yaml")
    } else {
        ("HOME", ".dart_test.yaml")
    };
    let usual = |_| env::var(folder).map(|folder| format!("{folder}/{name}"));
    Some(env::var("DART_TEST_CONFIG").or_else(usual).ok()?.into())
}

fn operating_system() -> &'static str {
    match env::consts::OS {
        "macos" => "mac-os",
        other => other,
    }
}

/// The values of an option, in any of the forms `--long x`, `--long=x`, `-s x` and `-sx`.
fn values_of<'a>(arguments: &'a [String], long: &str, short: Option<&str>) -> Vec<&'a str> {
    let value = |(index, argument): (usize, &'a String)| {
        if argument == long || Some(argument.as_str()) == short {
            return arguments.get(index + 1).map(String::as_str);
        }
        let attached = argument.strip_prefix(&format!("{long}="));
        attached.or_else(|| argument.strip_prefix(short?))
    };
    arguments.iter().enumerate().filter_map(value).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Folder;

    #[test]
    fn paths_come_from_wherever_the_runner_takes_them() {
        let on_os = format!(
            "on_os: {{{}: {{paths: [here]}}, ios: {{paths: [elsewhere]}}}}",
            operating_system()
        );
        let presets =
            "paths: [own]\npresets: {ci: {add_presets: [all]}, all: {paths: [a, b]}, idle: }";
        for (own, arguments, expected) in [
            ("\u{feff}include: my%20config/outer.yaml\r\n", "", "inner"),
            ("include: my config/outer.yaml\npaths: [own]", "", "own"),
            ("include: package:kit/base.yaml", "", "kit"),
            ("include: dart_test.yaml", "", ""),
            ("paths: [own]", "--configuration inner.yaml", "inner"),
            (presets, "", "own"),
            (presets, "-P idle,ci", "a b"),
            (presets, "--preset=all", "a b"),
            ("add_presets: [all]\npresets: {all: {paths: [a]}}", "", "a"),
            (
                "add_presets: [all]\npaths: [own]\npresets: {all: {paths: [a]}}",
                "",
                "own",
            ),
            (&on_os, "", "here"),
        ] {
            let folder = Folder::with(&[
                ("dart_test.yaml", own),
                ("my config/outer.yaml", "include: ../inner.yaml"),
                ("inner.yaml", "paths: [inner]"),
                ("kit/lib/base.yaml", "paths: [kit]"),
                (
                    Resolution::FILE,
                    r#"{"packages": [{"name": "kit", "rootUri": "../kit"}]}"#,
                ),
            ]);
            let arguments = arguments
                .split_whitespace()
                .map(str::to_owned)
                .collect_vec();
            assert_eq!(
                TestConfig::of(folder.path(), &arguments)
                    .paths
                    .unwrap_or_default()
                    .join(" "),
                expected,
                "{own}"
            );
        }
    }
}
