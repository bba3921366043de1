//! Running the real binary on a copy of a project, with nothing of the user's in reach.

// Each test program uses its own part of this.
#![allow(dead_code)]

pub mod provider;

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde_json::Value;

pub const TESTMEND: &str = env!("CARGO_BIN_EXE_testmend");
const BY_PRODUCTS: [&str; 6] = [
    "node_modules",
    ".dart_tool",
    ".git",
    ".testmend",
    "build",
    "pubspec.lock",
];

pub type Tree = BTreeMap<String, Vec<u8>>;

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub struct Sandbox {
    pub root: PathBuf,
    folder: tempfile::TempDir,
}

impl Sandbox {
    pub fn empty() -> Self {
        let folder = tempfile::Builder::new()
            .prefix("testmend é ")
            .tempdir()
            .unwrap();
        let root = folder.path().join("my project");
        fs::create_dir(&root).unwrap();
        Self { root, folder }
    }

    pub fn copy_of(project: &str) -> Self {
        let sandbox = Self::empty();
        for (name, bytes) in tree_of(&repository(project)) {
            sandbox.write(&name, bytes);
        }
        sandbox
    }

    /// A resolved and committed copy of a plain Dart project of this repository.
    pub fn dart(project: &str) -> Self {
        let sandbox = Self::copy_of(project);
        sandbox.resolve("");
        sandbox.commit();
        sandbox
    }

    /// A resolved and committed package `app`.
    pub fn package(files: &[(&str, &str)]) -> Self {
        let sandbox = Self::empty();
        sandbox.write("pubspec.yaml", pubspec("app", ""));
        files
            .iter()
            .for_each(|(name, text)| sandbox.write(name, text));
        sandbox.resolve("");
        sandbox.commit();
        sandbox
    }

    /// Resolves the package in `folder` against the stand-in for package:test.
    pub fn resolve(&self, folder: &str) {
        let stand_in = repository("fixtures/test_stand_in");
        let package = self.root.join(folder);
        fs::write(
            package.join("pubspec_overrides.yaml"),
            format!(
                "dependency_overrides: {{test: {{path: '{}'}}}}",
                stand_in.display()
            ),
        )
        .unwrap();
        let dart = which::which("dart")
            .expect("these tests need `dart` on PATH; scripts/test provides it");
        succeed(
            Command::new(dart)
                .args(["pub", "get", "--offline"])
                .current_dir(package),
        );
    }

    /// `flutter analyze` crashes in a folder whose name has an accent, as this one's does.
    pub fn analyze(&self, folder: &str) {
        let dart = which::which("dart").unwrap();
        succeed(
            self.isolated(dart.to_str().unwrap())
                .args(["analyze", "--fatal-infos", folder]),
        );
    }

    pub fn git(&self, arguments: &[&str]) {
        let settings = [
            "user.name=test",
            "user.email=test@example.invalid",
            "commit.gpgsign=false",
            "core.autocrlf=false",
        ];
        succeed(
            Command::new("git")
                .args(settings.iter().flat_map(|setting| ["-c", setting]))
                .args(arguments)
                .current_dir(&self.root),
        );
    }

    pub fn commit(&self) {
        self.git(&["init", "-q"]);
        fs::create_dir_all(self.root.join(".git/info")).unwrap();
        fs::write(
            self.root.join(".git/info/exclude"),
            "node_modules/\n.dart_tool/\nbuild/\npubspec.lock\n",
        )
        .unwrap();
        self.git(&["add", "-A"]);
        self.git(&["commit", "-qm", "project"]);
    }

    /// A path beside the project, for things that are not the user's files.
    pub fn beside(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let file = self.root.join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, bytes).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.root.join(name)).unwrap()
    }

    pub fn edit(&self, name: &str, from: &str, to: &str) {
        assert!(self.read(name).contains(from), "{name} has no {from:?}");
        self.write(name, self.read(name).replacen(from, to, 1));
    }

    /// Every file that the user would call theirs.
    pub fn tree(&self) -> Tree {
        tree_of(&self.root)
    }

    /// Runs `program` in the project with a cache and configuration of its own, and no provider unless one is named.
    pub fn isolated(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        for (name, _) in std::env::vars_os() {
            if name.to_str().is_some_and(|name| {
                name.starts_with("TESTMEND_")
                    || name.starts_with("OLLAMA_")
                    || name.ends_with("_API_KEY")
            }) {
                command.env_remove(name);
            }
        }
        command
            .current_dir(&self.root)
            .stdin(Stdio::null())
            .env("TESTMEND_CACHE_DIR", self.beside("cache"))
            .env("TESTMEND_CONFIG_DIR", self.beside("config"))
            .env("TESTMEND_PROVIDER", "none");
        command
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.isolated(TESTMEND);
        command.args(arguments);
        command
    }

    /// Runs testmend and insists on its exit code.
    #[track_caller]
    pub fn run(&self, arguments: &[&str], code: i32) -> Run {
        finish(&mut self.command(arguments), code)
    }
}

#[derive(Debug)]
pub struct Run {
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    /// The one JSON document on standard output, held to `schemas/NAME.schema.json`.
    #[track_caller]
    pub fn json(&self, schema: &str) -> Value {
        let document: Value = serde_json::from_str(&self.stdout).unwrap();
        let schema = serde_json::from_slice(
            &fs::read(repository(&format!("schemas/{schema}.schema.json"))).unwrap(),
        )
        .unwrap();
        if let Err(error) = jsonschema::validate(&schema, &document) {
            panic!("{error} at {}\n{document:#}", error.instance_path());
        }
        document
    }
}

#[track_caller]
pub fn finish(command: &mut Command, code: i32) -> Run {
    let output = command.output().unwrap();
    let run = Run {
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    };
    assert_eq!(
        output.status.code(),
        Some(code),
        "\n{}\n{}",
        run.stdout,
        run.stderr
    );
    run
}

#[track_caller]
pub fn succeed(command: &mut Command) {
    finish(command, 0);
}

pub fn pubspec(name: &str, more: &str) -> String {
    format!("name: {name}\nenvironment: {{sdk: ^3.6.0}}\ndev_dependencies: {{test: any}}\n{more}\n")
}

/// A suite that imports `library` and whose `main` holds `body`.
pub fn suite(library: &str, body: &str) -> String {
    format!(
        "import 'package:{library}';\nimport 'package:test/test.dart';\n\nvoid main() {{\n  {body}\n}}\n"
    )
}

/// `tree` with one piece of text replaced in each of some files.
pub fn edited(tree: &Tree, edits: &[(&str, &str, &str)]) -> Tree {
    let mut tree = tree.clone();
    for (name, from, to) in edits {
        let text = String::from_utf8(tree[*name].clone()).unwrap();
        assert!(text.contains(from), "{name} has no {from:?}");
        tree.insert((*name).to_owned(), text.replacen(from, to, 1).into_bytes());
    }
    tree
}

fn tree_of(root: &Path) -> Tree {
    let walk = ignore::WalkBuilder::new(root)
        .standard_filters(false)
        .filter_entry(|entry| !BY_PRODUCTS.iter().any(|name| entry.file_name() == *name))
        .build();
    let files = walk.flatten().filter(|entry| entry.path().is_file());
    files
        .map(|entry| {
            (
                entry
                    .path()
                    .strip_prefix(root)
                    .unwrap()
                    .to_str()
                    .unwrap()
                    .replace('\\', "/"),
                fs::read(entry.path()).unwrap(),
            )
        })
        .collect()
}
