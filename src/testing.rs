//! Small builders for unit tests.

use std::{fs, process::Command};

use camino::{Utf8Path, Utf8PathBuf};
use proptest::test_runner::{Config, RngSeed};

use crate::{
    diagnose::{self, Cause},
    path::RelPath,
    platform::canonical,
    project::{Codebase, Package, Project},
    runner::{Tally, process::Exit},
    syntax::Source,
};

/// Property tests draw the same cases on every run.
pub fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}

pub fn path(text: &str) -> RelPath {
    RelPath::new(text).unwrap()
}

pub fn dart(text: &str) -> Source {
    Source::new(path("lib/sample.dart"), text)
}

/// A project in memory. Without a manifest among the files, it is the Flutter package `app`.
pub fn codebase(files: &[(&str, &str)]) -> Codebase {
    const FLUTTER_APP: &str = "name: app\ndependencies:\n  flutter: {sdk: flutter}\ndev_dependencies:\n  flutter_test: {sdk: flutter}\n";
    let mut sources: Vec<Source> = files
        .iter()
        .map(|(name, text)| Source::new(path(name), *text))
        .collect();
    let is_manifest =
        |source: &&Source| matches!(source.path().file_name(), "pubspec.yaml" | "package.json");
    if !sources.iter().any(|source| is_manifest(&source)) {
        sources.push(Source::new(path("pubspec.yaml"), FLUTTER_APP));
    }
    let packages = sources
        .iter()
        .filter(is_manifest)
        .map(|file| Package::from_manifest(file.path().clone(), file.text()).unwrap());
    Codebase::in_memory(packages.collect(), sources)
}

/// The package `app` on disk, as `pub get` leaves it. Each file of a dependency is named `PACKAGE/PATH`.
pub fn resolved(files: &[(&str, &str)], dependencies: &[(&str, &str)]) -> (Folder, Codebase) {
    let folder = Folder::with(&[]);
    let (mut pubspec, mut roots) = (String::from("name: app\ndependencies:\n"), Vec::new());
    for (name, text) in dependencies {
        let (package, inside) = name.split_once('/').unwrap();
        if !folder.path().join(package).exists() {
            pubspec += &format!("  {package}: any\n");
            roots.push(
                serde_json::json!({ "name": package, "rootUri": format!("../../{package}") }),
            );
        }
        folder.write(&format!("{package}/lib/{inside}"), text);
    }
    folder.write("app/pubspec.yaml", &pubspec);
    folder.write(
        "app/.dart_tool/package_config.json",
        &serde_json::json!({ "packages": roots }).to_string(),
    );
    for (name, text) in files {
        folder.write(&format!("app/{name}"), text);
    }
    let code = Project::find(&folder.path().join("app"))
        .unwrap()
        .codebase()
        .unwrap();
    (folder, code)
}

/// A project of `fixtures/cases`, with the causes in the recording of its failing run.
pub struct Case {
    pub code: Codebase,
    pub causes: Vec<Cause>,
}

impl Case {
    pub fn folder(name: &str) -> Utf8PathBuf {
        Utf8Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("fixtures/cases")
            .join(name)
    }

    pub fn recorded(name: &str) -> Self {
        let folder = Self::folder(name);
        let root = folder.join("project");
        let package = Package::parse(
            RelPath::root(),
            &fs::read_to_string(root.join("pubspec.yaml")).unwrap(),
        )
        .unwrap();
        let code = Project {
            repository: root.clone(),
            root,
            home: RelPath::root(),
            packages: vec![package],
        }
        .codebase()
        .unwrap();

        let recording =
            |file: &str| fs::read_to_string(folder.join("recorded").join(file)).unwrap_or_default();
        let mut tally = Tally::new("/project".into(), &RelPath::root());
        recording("stderr.txt")
            .lines()
            .for_each(|line| tally.read_diagnostic(line));
        for line in recording("stdout.jsonl").lines() {
            tally.read_event(line);
        }
        let results = tally.finish(
            &[],
            Exit::Code(recording("exit-code.txt").trim().parse().unwrap()),
        );
        Self {
            causes: diagnose::causes(&code, &results),
            code,
        }
    }
}

/// A temporary folder on disk.
pub struct Folder {
    path: Utf8PathBuf,
    _guard: tempfile::TempDir,
}

impl Folder {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let guard = tempfile::Builder::new()
            .prefix("testmend é ")
            .tempdir()
            .unwrap();
        let folder = Self {
            path: canonical(Utf8Path::from_path(guard.path()).unwrap()).unwrap(),
            _guard: guard,
        };
        for (name, text) in files {
            folder.write(name, text);
        }
        folder
    }

    pub fn path(&self) -> &Utf8Path {
        &self.path
    }

    pub fn write(&self, name: &str, text: &str) {
        let file = self.path.join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }

    pub fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.path.join(name)).ok()
    }

    pub fn git(&self, arguments: &[&str]) {
        let identity = [
            "-c",
            "user.name=test",
            "-c",
            "user.email=test@example.invalid",
            "-c",
            "commit.gpgsign=false",
        ];
        assert!(
            Command::new("git")
                .args(identity)
                .args(arguments)
                .current_dir(&self.path)
                .status()
                .unwrap()
                .success()
        );
    }

    /// Commits everything, in a repository that is created if need be.
    pub fn commit(&self) {
        if !self.path.join(".git").exists() {
            self.git(&["init", "-qb", "main"]);
        }
        self.git(&["add", "-A"]);
        self.git(&["commit", "-qm", "change"]);
    }
}
