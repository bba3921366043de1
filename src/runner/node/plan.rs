//! The steps of all the project's `test` scripts in one order, and which of them some suites need.

use itertools::Itertools;

use super::{
    call::{self, dependencies},
    invocation::Invocation,
    script::{Action, Context, Step, steps_of},
};
use crate::{
    patch::Patch,
    path::RelPath,
    platform::shell,
    project::{Codebase, Package, Tool},
};

pub struct Plan {
    pub(super) steps: Vec<Planned>,
}

pub(super) struct Planned {
    pub step: Step,
    /// The build of a dependency, which an earlier step may have done already.
    pub is_added: bool,
    /// Whether the user's own command does not do it at all.
    pub is_extra: bool,
}

impl Plan {
    /// `arguments` are the user's own for the runners.
    pub fn new(code: &Codebase, arguments: &[String]) -> Self {
        let packages = code
            .packages()
            .iter()
            .filter(|package| package.tool == Tool::Node);
        let mut steps: Vec<Step> = Vec::new();
        // A member that the workspace's script tests keeps its place among that script's steps.
        for package in packages
            .sorted_by_key(|package| (!package.is_selected, package.folder.components().count()))
        {
            let placed = steps
                .iter()
                .flat_map(|step| step.context.packages.clone())
                .unique()
                .collect_vec();
            let is_new = |step: &Step| {
                step.context
                    .packages
                    .iter()
                    .all(|manifest| !placed.contains(manifest))
            };
            steps.extend(test_steps(code, package).into_iter().filter(is_new));
        }
        let mut plan = Self { steps: Vec::new() };
        for step in &steps {
            if plan.owned_by(step.owner()).next().is_none() {
                let is_in_script = |build: &Step| {
                    steps
                        .iter()
                        .any(|own| own.owner() == step.owner() && own.repeats(build))
                };
                let builds = builds_before(code, step)
                    .into_iter()
                    .filter(|build| !is_in_script(build));
                let is_users_own = |build: &Step| {
                    let is_asked_for = |own: &Step| {
                        code.package_of(&own.context.packages[0])
                            .is_some_and(|top| top.is_selected)
                    };
                    steps
                        .iter()
                        .take_while(|own| !std::ptr::eq(*own, step))
                        .any(|own| own.repeats(build) && is_asked_for(own))
                };
                plan.steps.extend(builds.map(|step| Planned {
                    is_extra: !is_users_own(&step),
                    step,
                    is_added: true,
                }));
            }
            plan.steps.push(Planned {
                step: step.clone(),
                is_added: false,
                is_extra: false,
            });
        }
        plan.pass_on(
            &arguments
                .iter()
                .map(|argument| shell::quote(argument))
                .collect_vec(),
        );
        plan
    }

    fn pass_on(&mut self, arguments: &[String]) {
        for index in 0..self.steps.len() {
            let is_unknown_runner =
                self.unknown_runner(self.steps[index].step.owner()) == Some(index);
            let step = &mut self.steps[index].step;
            match &mut step.action {
                Action::Tests(invocation) => invocation.arguments.extend_from_slice(arguments),
                _ if is_unknown_runner => step
                    .text
                    .extend(arguments.iter().map(|argument| format!(" {argument}"))),
                _ => {}
            }
        }
    }

    pub(super) fn owned_by(&self, manifest: &RelPath) -> impl Iterator<Item = &Step> {
        self.steps
            .iter()
            .map(|planned| &planned.step)
            .filter(move |step| step.owner() == manifest)
    }

    pub(super) fn invocations(&self, manifest: &RelPath) -> impl Iterator<Item = &Invocation> {
        self.owned_by(manifest).filter_map(Step::invocation)
    }

    /// The builds without which the tests of the package with this manifest would not see `patch`, though the user's own
    /// command lacks them. One build may feed the next, so it is all of them or none.
    pub(super) fn extra_builds(&self, manifest: &RelPath, patch: &Patch) -> Vec<&Step> {
        let extra = self
            .steps
            .iter()
            .filter(|planned| planned.is_extra && planned.step.owner() == manifest);
        let builds = extra.map(|planned| &planned.step).collect_vec();
        let is_patched = |build: &&Step| {
            patch
                .paths()
                .any(|path| path.is_under(build.context.script().0))
        };
        if builds.iter().any(is_patched) {
            builds
        } else {
            Vec::new()
        }
    }

    /// Whether a known runner runs for the package.
    pub fn has_runner(&self, package: &Package) -> bool {
        self.invocations(&package.manifest).next().is_some()
    }

    /// Whether anything does.
    pub fn has_steps(&self, package: &Package) -> bool {
        self.steps
            .iter()
            .any(|planned| planned.step.context.packages.contains(&package.manifest))
    }

    /// Where a package has no known runner, the step that is taken to run its tests.
    pub(super) fn unknown_runner(&self, manifest: &RelPath) -> Option<usize> {
        let is_candidate = |Planned { step, is_added, .. }: &Planned| {
            let name = step.context.script().1;
            let is_idle = matches!(step.text.split(' ').next(), Some("echo" | "exit" | "true"));
            step.owner() == manifest
                && !(*is_added || is_idle || name.starts_with("post") || name.starts_with("pre"))
        };
        let mut reached = self
            .steps
            .iter()
            .filter(|planned| planned.step.context.packages.contains(manifest));
        self.steps
            .iter()
            .rposition(is_candidate)
            .filter(|_| reached.all(|planned| planned.step.invocation().is_none()))
    }

    /// The positions of the `wanted` steps, and of those before them that may prepare for them.
    pub(super) fn needed_for(&self, wanted: impl Fn(&Step) -> bool) -> Vec<usize> {
        let is_needed = |index: &usize| {
            let step = &self.steps[*index].step;
            let later = || self.steps[index + 1..].iter().map(|planned| &planned.step);
            let precedes_tests =
                later().any(|next| next.owner() == step.owner() && next.invocation().is_some());
            let prepares = |next: &Step| {
                let packages = &next.context.packages;
                packages.contains(step.owner())
                    || (precedes_tests && packages[0] == step.context.packages[0])
            };
            wanted(step)
                || (step.invocation().is_none()
                    && later().any(|next| wanted(next) && prepares(next)))
        };
        (0..self.steps.len()).filter(is_needed).collect()
    }
}

impl Step {
    pub fn repeats(&self, other: &Self) -> bool {
        self.context.folder == other.context.folder && self.text == other.text
    }
}

pub(super) fn test_steps(code: &Codebase, package: &Package) -> Vec<Step> {
    let context = Context::of(&package.manifest);
    if has_test_script(code, package) {
        return steps_of(code, &context, &package.folder, "test", &[]);
    }
    let bare = |invocation: Invocation| {
        context.step(&invocation.start.join(" "), Action::Tests(invocation))
    };
    Invocation::infer(code, package)
        .map(bare)
        .into_iter()
        .collect()
}

fn has_test_script(code: &Codebase, package: &Package) -> bool {
    call::script(code, &package.folder, "test")
        .is_some_and(|script| !script.contains("no test specified"))
}

/// The builds of the packages that the owner of `first` uses through their output.
fn builds_before(code: &Codebase, first: &Step) -> Vec<Step> {
    let tested = code.packages().iter().filter(|package| {
        package.manifest == *first.owner()
            || (package.folder.is_under(&first.owner().parent()) && !has_test_script(code, package))
    });
    let used = tested
        .flat_map(|package| dependencies(code, package))
        .unique_by(|package| &package.manifest);
    let build = |package: &Package| match call::script(code, &package.folder, "build") {
        Some(_) => steps_of(
            code,
            &Context::of(&package.manifest),
            &package.folder,
            "build",
            &[],
        ),
        None => {
            let steps = test_steps(code, package);
            let runner = steps.iter().position(|step| step.invocation().is_some());
            let main = steps
                .iter()
                .rposition(|step| step.context.script().1 == "test");
            steps
                .into_iter()
                .take(runner.or(main).unwrap_or_default())
                .collect()
        }
    };
    let mut steps = used
        .filter(|package| is_used_built(code, package))
        .flat_map(build)
        .collect_vec();
    steps.retain(|step| step.invocation().is_none());
    steps
        .iter_mut()
        .for_each(|step| step.context.packages.clone_from(&first.context.packages));
    steps
}

/// Whether other packages load what a build makes of `package`, and not its sources.
fn is_used_built(code: &Codebase, package: &Package) -> bool {
    let manifest = code.json(&package.manifest);
    let spelt = ["main", "module", "exports"]
        .map(|key| manifest[key].to_string())
        .concat();
    let entries = spelt
        .split('"')
        .filter(|text| text.ends_with("js"))
        .filter_map(|text| package.folder.join(text).ok());
    let sources = package.folder.child("src");
    let has_sources = code.paths().any(|path| path.is_under(&sources));
    let is_output = |entry: &RelPath| {
        !entry.is_under(&sources)
            && (has_sources || !code.exists(entry) || code.is_generated(entry))
    };
    match entries.collect_vec().as_slice() {
        [] => code
            .paths()
            .any(|path| path.is_under(&package.folder) && code.is_generated(path)),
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
        Plan::new(&code, &[]).steps.iter().map(line).join(", ")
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
