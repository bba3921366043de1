//! testmend against the user's plain command, on generated projects that are edited between commands.
//!
//! Each project has *facts*: values that a test reads from somewhere in or around the package. Whenever testmend says
//! green the plain command must pass, and the reverse, and `plan` must leave every byte alone.

use std::{
    collections::BTreeMap,
    fs,
    os::unix::fs::{PermissionsExt, symlink},
    path::{Path, PathBuf},
    process::Command,
};

use proptest::{
    collection::vec,
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed, TestRunner},
};

use crate::support::{
    Sandbox, TESTMEND,
    provider::{Provider, patch},
    pubspec,
};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Runner {
    Dart,
    Node,
}

/// Where a fact lies.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Place {
    /// At this path from the package.
    File(&'static str),
    /// Outside the repository, behind a link in the package.
    Linked,
    /// In the executable bit of a script.
    Mode,
    /// In a variable that both commands get.
    Variable,
    /// In the code of a dependency that lies outside the repository.
    Dependency,
}

const PLACES: [Place; 13] = [
    Place::File("fixtures/a.txt"),
    Place::File("CHANGELOG.md"),
    Place::File("ignored/a.log"),
    Place::File("build/web/a.json"),
    Place::File("heavy/index.txt"),
    Place::File("node_modules/tool/state.txt"),
    Place::File("../contracts/a.json"),
    Place::File("../settings.txt"),
    Place::File("../../next door/a.txt"),
    Place::Linked,
    Place::Mode,
    Place::Variable,
    Place::Dependency,
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Style {
    Reads,
    SkipsIfAbsent,
    /// It also overwrites a file beside the fact.
    Writes,
}

#[derive(Clone, Copy, Debug)]
enum Edit {
    /// Turns a fact from good to bad or back, keeping its size and, if told to, its time.
    Flip { fact: usize, keeps_time: bool },
    /// Makes a mistake in the code that testmend can repair.
    Slip,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Ask {
    Check,
    CheckChanged,
    Fix,
    FixFromResults,
}

#[derive(Debug)]
struct Story {
    facts: Vec<(Place, Style)>,
    has_git: bool,
    excludes_a_passing_suite: bool,
    /// Each round makes edits, plans, makes more edits and asks for a verdict.
    rounds: Vec<(Vec<Edit>, Vec<Edit>, Ask)>,
}

fn story(rounds: usize) -> impl Strategy<Value = Story> {
    let style = select(vec![Style::Reads, Style::SkipsIfAbsent, Style::Writes]);
    let facts = (
        proptest::sample::subsequence(PLACES.to_vec(), 3),
        vec(style, 3),
    );
    let flip = || {
        (0..3_usize, any::<bool>()).prop_map(|(fact, keeps_time)| Edit::Flip { fact, keeps_time })
    };
    let ask = select(vec![
        Ask::Check,
        Ask::CheckChanged,
        Ask::Fix,
        Ask::Fix,
        Ask::Fix,
        Ask::FixFromResults,
    ]);
    let round = (
        vec(prop_oneof![3 => Just(Edit::Slip), 1 => flip()], 1),
        vec(flip(), 0..2),
        ask,
    );
    (
        facts,
        prop::bool::weighted(0.8),
        any::<bool>(),
        vec(round, rounds),
    )
        .prop_map(
            |((places, styles), has_git, excludes_a_passing_suite, rounds)| Story {
                facts: places.into_iter().zip(styles).collect(),
                has_git,
                excludes_a_passing_suite,
                rounds,
            },
        )
}

struct World {
    sandbox: Sandbox,
    runner: Runner,
    package: PathBuf,
    facts: Vec<(Place, bool)>,
    provider: Provider,
}

impl World {
    fn new(runner: Runner, story: &Story) -> Self {
        let sandbox = Sandbox::empty();
        let repair = ("src/fee.js", "hours - 2", "hours * 2");
        let world = Self {
            package: sandbox.root.join("app"),
            sandbox,
            runner,
            facts: story
                .facts
                .iter()
                .map(|(place, _)| (*place, true))
                .collect(),
            provider: Provider::answering(move |_, _| patch(&[repair])),
        };
        world.write(".gitignore", "ignored\nheavy\n");
        world.write("heavy/film.mov", "");
        fs::File::create(world.package.join("heavy/film.mov"))
            .unwrap()
            .set_len(50_000_000)
            .unwrap();
        world.write_code("hours * 2", ";");
        world.write_suite("fee", "fee(3) == 6", "false", "");
        world.write_suite("spare", "true", "false", "");
        if story.excludes_a_passing_suite {
            world.write("testmend.config.json", r#"{"exclude": ["spare*"]}"#);
        }
        for (index, (place, style)) in story.facts.iter().enumerate() {
            world.set(*place, true);
            world.write_test_of(index, *place, *style);
        }
        if runner == Runner::Dart {
            world.write(
                "../../units/pubspec.yaml",
                "name: units\nenvironment: {sdk: ^3.6.0}\n",
            );
            world.write(
                "pubspec.yaml",
                &pubspec("app", "dependencies: {units: {path: ../../units}}"),
            );
            world.sandbox.resolve("app");
        } else {
            world.write(
                "package.json",
                r#"{"name": "app", "scripts": {"test": "node --test"}}"#,
            );
        }
        if story.has_git {
            world.sandbox.commit();
        }
        world
    }

    fn write(&self, name: &str, text: &str) {
        self.sandbox.write(&format!("app/{name}"), text);
    }

    fn write_code(&self, formula: &str, ending: &str) {
        match self.runner {
            Runner::Dart => self.write(
                "lib/fee.dart",
                &format!("int fee(int hours) => hours * 2{ending}\n"),
            ),
            Runner::Node => self.write(
                "src/fee.js",
                &format!("exports.fee = (hours) => {formula};\n"),
            ),
        }
    }

    fn write_suite(&self, name: &str, holds: &str, skips: &str, then: &str) {
        match self.runner {
            Runner::Dart => {
                let units = if holds.starts_with("unit") {
                    "import 'package:units/units.dart';"
                } else {
                    ""
                };
                let imports = format!("import 'dart:io';\nimport 'package:app/fee.dart';\n{units}");
                let test = format!(
                    "test('{name}', () {{ expect({holds}, true); {then} }}, skip: {skips});"
                );
                let text = format!(
                    "{imports}\nimport 'package:test/test.dart';\n\nvoid main() {{\n  {test}\n}}\n"
                );
                self.write(&format!("test/{name}_test.dart"), &text);
            }
            Runner::Node => {
                let imports = "const fs = require('fs'), assert = require('assert'), { fee } = require('../src/fee');\n\
                               const test = require('node:test');";
                let test = format!(
                    "test('{name}', {{ skip: {skips} }}, () => {{ assert.ok({holds}); {then} }});"
                );
                self.write(
                    &format!("test/{name}.test.js"),
                    &format!("{imports}\n{test}\n"),
                );
            }
        }
    }

    fn write_test_of(&self, index: usize, place: Place, style: Style) {
        let say = |dart: &str, node: &str, file: &str| {
            if self.runner == Runner::Dart {
                dart
            } else {
                node
            }
            .replace('@', file)
        };
        let file = match place {
            Place::File(file) => file,
            Place::Linked => "linked/a.txt",
            Place::Mode | Place::Variable | Place::Dependency => "run.sh",
        };
        let holds = match place {
            Place::Mode => say(
                "File('@').statSync().mode & 64 != 0",
                "fs.statSync('@').mode & 64",
                file,
            ),
            Place::Variable => say(
                "Platform.environment['FACT'] == 'good'",
                "process.env.FACT == 'good'",
                file,
            ),
            Place::Dependency => say("unit == 'good'", "require('units').unit == 'good'", file),
            _ => say(
                "File('@').readAsStringSync() == 'good'",
                "fs.readFileSync('@', 'utf8') == 'good'",
                file,
            ),
        };
        let style = if file == "run.sh" {
            Style::Reads
        } else {
            style
        };
        let absent = say("!File('@').existsSync()", "!fs.existsSync('@')", file);
        let overwrite = say(
            "File('@.out').writeAsStringSync('new');",
            "fs.writeFileSync('@.out', 'new');",
            file,
        );
        if style == Style::Writes {
            self.write(&format!("{file}.out"), "the user's");
        }
        let skips = if style == Style::SkipsIfAbsent {
            &absent
        } else {
            "false"
        };
        self.write_suite(
            &format!("fact{index}"),
            &holds,
            skips,
            if style == Style::Writes {
                &overwrite
            } else {
                ""
            },
        );
    }

    /// Returns the file that holds the fact.
    fn set(&self, place: Place, is_good: bool) -> Option<PathBuf> {
        let word = if is_good { "good" } else { "poor" };
        let link = |name: &str, target: &str| {
            fs::create_dir_all(self.package.join(name).parent().unwrap()).unwrap();
            fs::create_dir_all(self.sandbox.beside(target)).unwrap();
            let _ = symlink(self.sandbox.beside(target), self.package.join(name));
        };
        let (name, text) = match (place, self.runner) {
            (Place::Variable, _) => return None,
            (Place::File(name), _) => (name, word.to_owned()),
            (Place::Mode, _) => ("run.sh", String::new()),
            (Place::Linked, _) => {
                link("linked", "far");
                ("linked/a.txt", word.to_owned())
            }
            (Place::Dependency, Runner::Dart) => (
                "../../units/lib/units.dart",
                format!("const unit = '{word}';"),
            ),
            (Place::Dependency, Runner::Node) => {
                link("node_modules/units", "units");
                ("../../units/index.js", format!("exports.unit = '{word}';"))
            }
        };
        let file = self.package.join(name);
        if place != Place::Mode || !file.exists() {
            self.write(name, &text);
        }
        if place == Place::Mode {
            fs::set_permissions(
                &file,
                fs::Permissions::from_mode(if is_good { 0o755 } else { 0o644 }),
            )
            .unwrap();
        }
        Some(file)
    }

    fn edit(&mut self, edit: Edit) {
        let Edit::Flip { fact, keeps_time } = edit else {
            self.write_code("hours - 2", "");
            // A model's repair of an uncommitted line would wait for a person.
            if self.runner == Runner::Node && self.sandbox.root.join(".git").exists() {
                self.sandbox
                    .git(&["commit", "-qm", "slip", "--allow-empty", "app/src"]);
            }
            return;
        };
        let (place, was_good) = self.facts[fact];
        self.facts[fact].1 = !was_good;
        let time = if let Place::File(name) = place {
            self.package.join(name).metadata().unwrap().modified().ok()
        } else {
            None
        };
        if let Some((file, time)) = self.set(place, !was_good).zip(time).filter(|_| keeps_time) {
            fs::File::open(file).unwrap().set_modified(time).unwrap();
        }
    }

    fn has_good_variable(&self) -> bool {
        !self.facts.contains(&(Place::Variable, false))
    }

    fn command(&self, program: &str) -> Command {
        let mut command = self.sandbox.isolated(program);
        command.current_dir(&self.package).env(
            "FACT",
            if self.has_good_variable() {
                "good"
            } else {
                "poor"
            },
        );
        command
    }

    fn testmend(&self, arguments: &[&str]) -> (i32, String) {
        let asks_model = self.runner == Runner::Node && arguments[0] != "check";
        let arguments = if asks_model {
            self.provider.flags(arguments)
        } else {
            arguments.to_vec()
        };
        let output = self.command(TESTMEND).args(arguments).output().unwrap();
        (
            output.status.code().unwrap(),
            String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned(),
        )
    }

    fn plain(&self) -> std::process::Output {
        match self.runner {
            Runner::Dart => self
                .command("dart")
                .args(["test", "--reporter", "json"])
                .output()
                .unwrap(),
            Runner::Node => self.command("node").arg("--test").output().unwrap(),
        }
    }

    /// Everything in and beside the repository, but for testmend's cache and the film.
    fn bytes(&self) -> BTreeMap<PathBuf, (u32, Option<Vec<u8>>)> {
        let mut walk = ignore::WalkBuilder::new(self.sandbox.beside(""));
        walk.standard_filters(false).filter_entry(|entry| {
            !["cache", "film.mov"]
                .iter()
                .any(|name| entry.file_name() == *name)
        });
        let state = |path: &Path| {
            (
                path.symlink_metadata().unwrap().permissions().mode(),
                fs::read(path).ok(),
            )
        };
        walk.build()
            .flatten()
            .map(|entry| (entry.path().to_owned(), state(entry.path())))
            .collect()
    }
}

fn play(runner: Runner, story: &Story) -> Result<(), TestCaseError> {
    let mut world = World::new(runner, story);
    let results = world.sandbox.beside("results.json");
    if runner == Runner::Dart {
        fs::write(&results, world.plain().stdout).unwrap();
    }
    for (before_plan, after_plan, ask) in &story.rounds {
        before_plan.iter().for_each(|edit| world.edit(*edit));
        for (place, _) in story
            .facts
            .iter()
            .filter(|(_, style)| *style == Style::Writes)
        {
            if let Place::File(file) = place {
                world.write(&format!("{file}.out"), "the user's");
            }
        }
        let bytes = world.bytes();
        let (exit, said) = world.testmend(&["plan"]);
        let now = world.bytes();
        let changed = bytes
            .keys()
            .chain(now.keys())
            .find(|path| bytes.get(*path) != now.get(*path));
        prop_assert_eq!(changed, None, "plan: {}", said);
        let can_be_green = world.facts.iter().all(|(_, is_good)| *is_good);
        prop_assert_eq!(matches!(exit, 0 | 3), can_be_green, "plan: {}", said);

        after_plan.iter().for_each(|edit| world.edit(*edit));
        // Neither git nor a file of results knows the environment.
        let arguments: &[&str] = match ask {
            Ask::CheckChanged if story.has_git && world.has_good_variable() => {
                &["check", "--changed"]
            }
            Ask::FixFromResults if runner == Runner::Dart && world.has_good_variable() => {
                &["fix", "--apply", "--from", results.to_str().unwrap()]
            }
            Ask::Check | Ask::CheckChanged => &["check"],
            Ask::Fix | Ask::FixFromResults => &["fix", "--apply"],
        };
        let (exit, said) = world.testmend(arguments);
        prop_assert_eq!(
            exit == 0,
            world.plain().status.success(),
            "{:?}: {}",
            arguments,
            said
        );
    }
    Ok(())
}

/// `DIFFERENTIAL_SEED=N` draws other stories.
fn compare(runner: Runner, cases: u32, rounds: usize) {
    let seed = std::env::var("DIFFERENTIAL_SEED").map_or(7, |seed| seed.parse().unwrap());
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(seed),
        max_shrink_iters: 0,
        failure_persistence: None,
        ..Config::default()
    };
    if let Err(error) = TestRunner::new(config).run(&story(rounds), |story| play(runner, &story)) {
        panic!("{error}");
    }
}

#[test]
fn agrees_with_node() {
    compare(Runner::Node, 8, 2);
}

#[test]
fn agrees_with_dart() {
    compare(Runner::Dart, 4, 2);
}
