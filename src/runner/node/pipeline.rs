//! The steps of all the project's `test` scripts in one order, and which of them some suites need.

use itertools::Itertools;

use super::{
    call::{self, dependencies},
    invocation::Invocation,
    script::{Action, Context, ScriptStep, steps_of},
};
use crate::{
    patch::Patch,
    path::RelPath,
    platform::shell,
    project::{Codebase, Package, Tool},
};

pub struct Pipeline {
    pub(super) steps: Vec<Planned>,
}

pub(super) struct Planned {
    pub step: ScriptStep,
    /// The build of a dependency, which an earlier step may have done already.
    pub is_added: bool,
    /// Whether the user's own command does not do it at all.
    pub is_extra: bool,
}

impl Pipeline {
    /// `arguments` are the user's own for the runners.
    pub fn new(code: &Codebase, arguments: &[String]) -> Self {
        let packages = code.packages().iter().filter(|one| one.tool == Tool::Node);
        let rank = |package: &&Package| (!package.is_selected, package.folder.components().count());
        let mut steps: Vec<ScriptStep> = Vec::new();
        // A member that the workspace's script tests keeps its place among that script's steps.
        for package in packages.sorted_by_key(rank) {
            let is_placed = |manifest: &RelPath| steps.iter().any(|step| step.is_for(manifest));
            let own = test_steps(code, package);
            let is_new = |step: &&ScriptStep| !step.context.packages.iter().any(is_placed);
            steps.extend(own.iter().filter(is_new).cloned().collect_vec());
        }
        let is_asked_for = |own: &ScriptStep| {
            let top = code.package_of(&own.context.packages[0]);
            top.is_some_and(|top| top.is_selected)
        };
        let mut pipeline = Self { steps: Vec::new() };
        for (index, step) in steps.iter().enumerate() {
            let is_first = pipeline.owned_by(step.owner()).next().is_none();
            let builds = is_first.then(|| builds_before(code, step));
            for build in builds.into_iter().flatten() {
                let is_in_script =
                    |own: &ScriptStep| own.owner() == step.owner() && own.repeats(&build);
                let is_users_own = |own: &ScriptStep| own.repeats(&build) && is_asked_for(own);
                if !steps.iter().any(is_in_script) {
                    let is_extra = !steps[..index].iter().any(is_users_own);
                    pipeline.add(build, true, is_extra);
                }
            }
            pipeline.add(step.clone(), false, false);
        }
        let quoted = arguments.iter().map(|argument| shell::quote(argument));
        pipeline.pass_on(&quoted.collect_vec());
        pipeline
    }

    fn add(&mut self, step: ScriptStep, is_added: bool, is_extra: bool) {
        self.steps.push(Planned {
            step,
            is_added,
            is_extra,
        });
    }

    fn pass_on(&mut self, arguments: &[String]) {
        for index in 0..self.steps.len() {
            let is_unknown_runner =
                self.unknown_runner(self.steps[index].step.owner()) == Some(index);
            let step = &mut self.steps[index].step;
            if let Action::Tests(invocation) = &mut step.action {
                invocation.arguments.extend_from_slice(arguments);
            } else if is_unknown_runner {
                step.text
                    .extend(arguments.iter().flat_map(|word| [" ", word]));
            }
        }
    }

    fn all(&self) -> impl Iterator<Item = &ScriptStep> {
        self.steps.iter().map(|planned| &planned.step)
    }

    pub(super) fn owned_by(&self, manifest: &RelPath) -> impl Iterator<Item = &ScriptStep> {
        self.all().filter(move |step| step.owner() == manifest)
    }

    pub(super) fn invocations(&self, manifest: &RelPath) -> impl Iterator<Item = &Invocation> {
        self.owned_by(manifest).filter_map(ScriptStep::invocation)
    }

    /// The builds without which the tests of the package with this manifest would not see `patch`, though the user's own
    /// command lacks them. One build may feed the next, so it is all of them or none.
    pub(super) fn extra_builds(&self, manifest: &RelPath, patch: &Patch) -> Vec<&ScriptStep> {
        let is_extra = |planned: &&Planned| planned.is_extra && planned.step.owner() == manifest;
        let extra = self.steps.iter().filter(is_extra);
        let builds = extra.map(|planned| &planned.step);
        let is_patched = |folder| patch.paths().any(|path| path.is_under(folder));
        let is_due = builds
            .clone()
            .any(|build| is_patched(build.context.script().0));
        builds.filter(|_| is_due).collect()
    }

    /// Whether a known runner runs for the package.
    pub fn has_runner(&self, package: &Package) -> bool {
        self.invocations(&package.manifest).next().is_some()
    }

    /// Whether anything does.
    pub fn has_steps(&self, package: &Package) -> bool {
        self.all().any(|step| step.is_for(&package.manifest))
    }

    /// Where a package has no known runner, the step that is taken to run its tests.
    pub(super) fn unknown_runner(&self, manifest: &RelPath) -> Option<usize> {
        let is_candidate = |Planned { step, is_added, .. }: &Planned| {
            let name = step.context.script().1;
            let is_idle = matches!(step.text.split(' ').next(), Some("echo" | "exit" | "true"));
            step.owner() == manifest
                && !(*is_added || is_idle || name.starts_with("post") || name.starts_with("pre"))
        };
        let has_runner = |step: &ScriptStep| step.is_for(manifest) && step.invocation().is_some();
        let last = self.steps.iter().rposition(is_candidate);
        last.filter(|_| !self.all().any(has_runner))
    }

    /// The positions of the `wanted` steps, and of those before them that may prepare for them.
    pub(super) fn needed_for(&self, wanted: impl Fn(&ScriptStep) -> bool) -> Vec<usize> {
        let is_needed = |index: &usize| {
            let step = &self.steps[*index].step;
            let later = || self.all().skip(index + 1);
            let precedes_tests =
                later().any(|next| next.owner() == step.owner() && next.invocation().is_some());
            let prepares = |next: &ScriptStep| {
                let shares_top = next.context.packages[0] == step.context.packages[0];
                next.is_for(step.owner()) || (precedes_tests && shares_top)
            };
            wanted(step)
                || (step.invocation().is_none()
                    && later().any(|next| wanted(next) && prepares(next)))
        };
        (0..self.steps.len()).filter(is_needed).collect()
    }
}

pub(super) fn test_steps(code: &Codebase, package: &Package) -> Vec<ScriptStep> {
    let context = Context::of(&package.manifest);
    if has_test_script(code, package) {
        return steps_of(code, &context, &package.folder, "test", &[]);
    }
    let bare = |invocation: Invocation| {
        context.step(&invocation.start.join(" "), Action::Tests(invocation))
    };
    Vec::from_iter(Invocation::infer(code, package).map(bare))
}

fn has_test_script(code: &Codebase, package: &Package) -> bool {
    call::script(code, &package.folder, "test")
        .is_some_and(|script| !script.contains("no test specified"))
}

/// The builds of the packages that the owner of `first` uses through their output.
fn builds_before(code: &Codebase, first: &ScriptStep) -> Vec<ScriptStep> {
    let tested = code.packages().iter().filter(|package| {
        package.manifest == *first.owner()
            || (package.folder.is_under(&first.owner().parent()) && !has_test_script(code, package))
    });
    let used = tested.flat_map(|package| dependencies(code, package));
    let used = used.unique_by(|package| &package.manifest);
    let build = |package: &Package| {
        if call::script(code, &package.folder, "build").is_some() {
            let context = Context::of(&package.manifest);
            return steps_of(code, &context, &package.folder, "build", &[]);
        }
        let mut steps = test_steps(code, package);
        let runner = steps.iter().position(|step| step.invocation().is_some());
        let is_main = |step: &ScriptStep| step.context.script().1 == "test";
        steps.truncate(runner.or(steps.iter().rposition(is_main)).unwrap_or(0));
        steps
    };
    let built = used.filter(|package| is_used_built(code, package));
    let mut steps = built.flat_map(build).collect_vec();
    steps.retain(|step| step.invocation().is_none());
    for step in &mut steps {
        step.context.packages.clone_from(&first.context.packages);
    }
    steps
}

/// Whether other packages load what a build makes of `package`, and not its sources.
fn is_used_built(code: &Codebase, package: &Package) -> bool {
    let manifest = code.json(&package.manifest);
    let entries = ["main", "module", "exports"].map(|key| manifest[key].to_string());
    let texts = entries.iter().flat_map(|json| json.split('"'));
    let scripts = texts.filter(|text| text.ends_with("js"));
    let entries = scripts.filter_map(|text| package.folder.join(text).ok());
    let sources = package.folder.child("src");
    let has_sources = code.paths().any(|path| path.is_under(&sources));
    let is_output = |entry: &RelPath| {
        !entry.is_under(&sources)
            && (has_sources || !code.exists(entry) || code.is_generated(entry))
    };
    let is_made = |path: &RelPath| path.is_under(&package.folder) && code.is_generated(path);
    match entries.collect_vec().as_slice() {
        [] => code.paths().any(is_made),
        entries => entries.iter().any(is_output),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::testing::codebase;

    /// Runners are in square brackets, optional steps end in `?` and impossible ones in `!`.
    fn planned(manifests: &[(&str, Value)]) -> String {
        let texts = manifests
            .iter()
            .map(|(file, json)| (*file, json.to_string()))
            .collect_vec();
        let code = codebase(
            &texts
                .iter()
                .map(|(file, text)| (*file, text.as_str()))
                .collect_vec(),
        );
        let line = |Planned { step, .. }: &Planned| {
            let text = match &step.action {
                Action::Tests(run) => format!(
                    "[{}]",
                    [&run.start[..], &run.arguments, &run.end]
                        .concat()
                        .join(" ")
                ),
                Action::Command => step.text.clone(),
                Action::Optional => format!("{}?", step.text),
                Action::Impossible(_) => format!("{}!", step.text),
            };
            let folder = (!step.context.folder.is_root()).then(|| step.context.folder.to_string());
            folder
                .into_iter()
                .chain(step.context.prelude.iter().map(|(_, text)| text.clone()))
                .chain([text])
                .join(": ")
        };
        Pipeline::new(&code, &[]).steps.iter().map(line).join(", ")
    }

    #[test]
    #[cfg(unix)]
    fn no_step_of_a_script_is_lost() {
        for (script, expected) in [
            (
                "eslint test/mocha && cross-env TZ=UTC c8 mocha -R dot 'a/*.js' -w",
                "eslint test/mocha, [TZ=UTC c8 mocha 'a/*.js']",
            ),
            (
                "node --expose-gc node_modules/jest/bin/jest.js -u",
                "[node --expose-gc node_modules/jest/bin/jest.js]",
            ),
            (
                "npm run lint; CI=1 npm run -s unit -- --dir src",
                "npm run lint?, export CI=1: [vitest --dir src]",
            ),
            (
                "set -e; yarn lint; npx jest",
                "set -e: tsc, set -e: eslint ., set -e: [jest]",
            ),
            (
                "node --import tsx --test --test-reporter=dot",
                "[node --import tsx]",
            ),
            (
                "run-s lint unit && node e2e.js",
                "tsc, eslint ., [vitest], node e2e.js",
            ),
            (
                "node --test $FLAGS 2>&1 | tee log",
                "[node $FLAGS 2>&1 | tee log]",
            ),
            (
                "jest --bail 1 --ci&&mocha | check",
                "[jest --ci], mocha | check",
            ),
            ("a && b || c && jest || true && d", "a, b || c, [jest], d"),
            (
                "test -d out && true || make && jest",
                "test -d out && true || make, [jest]",
            ),
            ("(cd web && jest) && echo jest", "web: [jest], echo jest"),
            (
                "vitest run --mode dev && npm run jest",
                "[vitest --mode dev], npm run jest",
            ),
            ("nyc yarn unit", "[nyc vitest]"),
            ("serve & jest", "serve & jest"),
            ("jest; code=$?; exit $code", "jest; code=$?; exit $code"),
            ("tsc -w && ava", "tsc -w!, ava"),
            ("npm run absent && npm test", "npm run absent, test!"),
        ] {
            let scripts =
                json!({"test": script, "prelint": "tsc", "lint": "eslint .", "unit": "vitest run"});
            assert_eq!(
                planned(&[("package.json", json!({ "scripts": scripts }))]),
                expected,
                "{script}"
            );
        }
    }

    #[test]
    fn members_run_where_the_workspace_calls_them_and_after_their_dependencies_builds() {
        let (core, shop) = ("core: [mocha]", "core: tsc, shop: [jest]");
        for (script, expected) in [
            (
                "a && npm test --workspaces && b",
                format!("a, {shop}, {core}, b"),
            ),
            ("pnpm -r test", format!("{core}, {shop}")),
            (
                "npm run build -ws --if-present && yarn workspace core test",
                format!("core: tsc, {core}, {shop}"),
            ),
        ] {
            let uses_core =
                json!({"name": "shop", "dependencies": {"core": "*"}, "scripts": {"test": "jest"}});
            let found = planned(&[
                (
                    "package.json",
                    json!({"workspaces": ["shop", "core"], "scripts": {"test": script}}),
                ),
                (
                    "core/package.json",
                    json!({"name": "core", "main": "lib/a.js", "scripts": {"build": "tsc", "test": "mocha"}}),
                ),
                ("shop/package.json", uses_core),
            ]);
            assert_eq!(found, expected, "{script}");
        }
    }

    #[test]
    fn without_a_script_the_configuration_then_the_dependencies_tell() {
        let manifest = (
            "package.json",
            json!({"devDependencies": {"jest": "*", "mocha": "*"}}),
        );
        assert_eq!(
            planned(&[manifest.clone(), (".mocharc.json", json!({}))]),
            "[mocha]"
        );
        assert_eq!(planned(&[manifest]), "[jest --passWithNoTests]");
        let code = codebase(&[
            ("package.json", "{}"),
            (
                "test/a.js",
                "import test from 'node:test'; test('a', () => {});",
            ),
        ]);
        assert_eq!(test_steps(&code, &code.packages()[0])[0].text, "node");
    }
}
