//! Taking a script of `package.json` apart into the steps that the package manager would run.
//!
//! The only aim is to reach the runners. Whatever is not understood stays one step, which a shell runs as written.

use itertools::Itertools;

use super::{
    call::{self, ScriptCall},
    invocation::{Invocation, program, wraps},
    words::{after_assignments, is_assignment, literal, words},
};
use crate::{path::RelPath, platform::shell, project::Codebase, words::Names};

/// With these, what runs depends on more than the order of the commands.
const CONTROL_WORDS: Names = Names("& if for while until case { trap *$?*");
const STATE_COMMANDS: Names = Names("export set unset . source umask ulimit");
const WATCHERS: Names = Names("nodemon chokidar onchange tsc-watch");
const WATCH_WITH_W: Names = Names("tsc rollup webpack babel swc sass ava");

#[derive(Clone)]
pub struct ScriptStep {
    pub context: Context,
    /// As written.
    pub text: String,
    pub action: Action,
}

#[derive(Clone)]
pub enum Action {
    Tests(Invocation),
    Command,
    /// A command before a `;`, whose failure the shell passes over.
    Optional,
    /// With the reason.
    Impossible(&'static str),
}

/// Where a step stands.
#[derive(Clone)]
pub struct Context {
    /// The manifests of the packages whose `test` scripts lead to it, outermost first. The last one owns it.
    pub packages: Vec<RelPath>,
    /// The scripts that lead to it, each with the folder of its `package.json`.
    pub scripts: Vec<(RelPath, String)>,
    pub folder: RelPath,
    /// Earlier commands that change the shell's state, each with the folder that it ran in.
    pub prelude: Vec<(RelPath, String)>,
}

impl Context {
    pub fn of(manifest: &RelPath) -> Self {
        Self {
            packages: vec![manifest.clone()],
            scripts: Vec::new(),
            folder: manifest.parent(),
            prelude: Vec::new(),
        }
    }

    pub fn step(&self, text: &str, action: Action) -> ScriptStep {
        ScriptStep {
            context: self.clone(),
            text: text.to_owned(),
            action,
        }
    }

    /// The innermost script.
    pub fn script(&self) -> (&RelPath, &str) {
        let innermost = self.scripts.last();
        innermost.map_or((&self.folder, "test"), |(folder, name)| (folder, name))
    }
}

impl ScriptStep {
    pub fn owner(&self) -> &RelPath {
        &self.context.packages[self.context.packages.len() - 1]
    }

    /// Whether the `test` script of the package with this manifest leads to it.
    pub fn is_for(&self, manifest: &RelPath) -> bool {
        self.context.packages.contains(manifest)
    }

    pub fn repeats(&self, other: &Self) -> bool {
        self.context.folder == other.context.folder && self.text == other.text
    }

    pub fn invocation(&self) -> Option<&Invocation> {
        match &self.action {
            Action::Tests(invocation) => Some(invocation),
            _ => None,
        }
    }
}

/// The steps of the script `name` in `folder`, between those of its `pre` and `post` scripts.
pub fn steps_of(
    code: &Codebase,
    outer: &Context,
    folder: &RelPath,
    name: &str,
    arguments: &[String],
) -> Vec<ScriptStep> {
    if outer.scripts.contains(&(folder.clone(), name.to_owned())) {
        return vec![outer.step(name, Action::Impossible("the script calls itself"))];
    }
    let (mut context, manifest) = (outer.clone(), call::manifest(folder));
    context.folder = folder.clone();
    let is_package = code.packages().iter().any(|one| one.manifest == manifest);
    if name == "test" && is_package && !context.packages.contains(&manifest) {
        context.packages.push(manifest);
    }
    let in_script = |name: String, arguments: &[String]| {
        let script = call::script(code, folder, &name)?;
        let text = [&script].into_iter().chain(arguments).join(" ");
        let mut context = context.clone();
        context.scripts.push((folder.clone(), name));
        Some(in_text(code, &context, &text))
    };
    let has_hooks = runs_hooks(code, folder);
    let hook = |when| has_hooks.then(|| in_script(format!("{when}{name}"), &[]))?;
    let scripts = [
        hook("pre"),
        in_script(name.to_owned(), arguments),
        hook("post"),
    ];
    scripts.into_iter().flatten().flatten().collect()
}

/// Yarn 2 and later run no `pre` and `post` scripts, and npm can be told not to.
fn runs_hooks(code: &Codebase, folder: &RelPath) -> bool {
    let mut folders = folder.ancestors();
    !folders.any(|above| code.exists(&above.child(".yarnrc.yml")))
        && npm_setting(code, folder, "ignore-scripts").is_none_or(|value| value != "true")
}

/// The value of `key` in the nearest `.npmrc` that sets it.
pub(super) fn npm_setting(code: &Codebase, folder: &RelPath, key: &str) -> Option<String> {
    let folders = folder.ancestors();
    let mut files = folders.filter_map(|above| code.text(&above.child(".npmrc")));
    files.find_map(|text| {
        let mut settings = text.lines().filter_map(|line| line.split_once('='));
        let (_, value) = settings.rfind(|(name, _)| name.trim() == key)?;
        Some(value.trim().trim_matches(['"', '\'']).to_owned())
    })
}

fn in_text(code: &Codebase, outer: &Context, text: &str) -> Vec<ScriptStep> {
    let words = words(text);
    let in_lists = || {
        let (mut context, mut steps) = (outer.clone(), Vec::new());
        let lists = words.split(|word| word == ";");
        let lists = lists.filter(|list| !list.is_empty()).collect_vec();
        let mut stops_at_errors = false;
        for (index, list) in lists.iter().enumerate() {
            stops_at_errors |=
                matches!(list, [set, flags, ..] if set == "set" && Names("-e* *e").has(flags));
            let whole = context.step(&list.join(" "), Action::Optional);
            let found = in_list(code, &mut context, list)?;
            steps.extend(if stops_at_errors || index + 1 == lists.len() {
                found
            } else {
                or_whole(found, whole)
            });
        }
        Some(steps)
    };
    let is_plain = !words.iter().any(|word| CONTROL_WORDS.has(word));
    is_plain.then(in_lists).flatten().unwrap_or_else(|| {
        let last = words.rsplit(|word| Names("& && ;").has(word)).next();
        vec![outer.step(text, plain_action(last.unwrap_or_default()))]
    })
}

/// Commands joined by `&&` and `||`. A `||` never makes up for a failing test.
fn in_list(code: &Codebase, context: &mut Context, list: &[String]) -> Option<Vec<ScriptStep>> {
    let parts = list.split(|word| word == "&&").collect_vec();
    let has_fallback = |part: &&[String]| part.iter().any(|word| word == "||");
    let last_fallback = parts.iter().rposition(has_fallback);
    let (with_fallback, others) = parts.split_at(last_fallback.map_or(0, |index| index + 1));
    let text = with_fallback.iter().map(|part| part.join(" ")).join(" && ");
    let (whole, mut steps) = (context.step(&text, Action::Command), Vec::new());
    for part in with_fallback {
        let whole = context.step(&part.join(" "), Action::Command);
        let first = part.split(|word| word == "||").next()?;
        steps.extend(or_whole(in_command(code, context, first)?, whole));
    }
    steps = or_whole(steps, whole);
    for command in others {
        steps.extend(in_command(code, context, command)?);
    }
    Some(steps)
}

/// `whole` in place of its `parts`, if taking it apart has reached no runner.
fn or_whole(parts: Vec<ScriptStep>, whole: ScriptStep) -> Vec<ScriptStep> {
    let is_plain = |step: &ScriptStep| matches!(step.action, Action::Command | Action::Optional);
    if parts.iter().all(is_plain) && !parts.is_empty() {
        vec![whole]
    } else {
        parts
    }
}

/// `None` if the command changes the shell's state in a way that cannot be followed.
fn in_command(
    code: &Codebase,
    context: &mut Context,
    command: &[String],
) -> Option<Vec<ScriptStep>> {
    let text = command.join(" ");
    let (assignments, rest) = after_assignments(command);
    match rest {
        [cd, target] if cd == "cd" => {
            context.folder = context.folder.join(&literal(target)?).ok()?;
            return Some(Vec::new());
        }
        [first, ..] if matches!(first.as_str(), "cd" | "pushd" | "popd") => return None,
        [group] if group.starts_with('(') => {
            return Some(in_text(code, context, group[1..].strip_suffix(')')?));
        }
        [first, ..] if !STATE_COMMANDS.has(first) => {}
        _ => {
            context.prelude.push((context.folder.clone(), text));
            return Some(Vec::new());
        }
    }
    let mut inner = context.clone();
    for assignment in assignments.iter().filter(|word| is_assignment(word)) {
        let export = shell::export(assignment);
        inner.prelude.push((context.folder.clone(), export));
    }
    let as_step = |tests| vec![context.step(&text, Action::Tests(tests))];
    let direct = || Invocation::read(command).map(as_step);
    let steps = called(code, &inner, rest)
        .or_else(direct)
        .or_else(|| wrapped(code, &inner, rest));
    Some(steps.unwrap_or_else(|| vec![context.step(&text, plain_action(rest))]))
}

fn called(code: &Codebase, context: &Context, command: &[String]) -> Option<Vec<ScriptStep>> {
    let is_piped = command.iter().any(|word| word == "|");
    let call = ScriptCall::read(code, &context.folder, command).filter(|_| !is_piped)?;
    let steps =
        |(folder, name): &(_, String)| steps_of(code, context, folder, name, &call.arguments);
    Some(call.scripts.iter().flat_map(steps).collect())
}

/// A call such as `c8 npm run unit`, if that script is just a runner.
fn wrapped(code: &Codebase, context: &Context, command: &[String]) -> Option<Vec<ScriptStep>> {
    let is_manager = |word: &String| Names("npm pnpm yarn").has(word);
    let (wrapper, call) = command.split_at(command.iter().position(is_manager)?);
    let steps = called(code, context, call).filter(|_| wraps(wrapper, &call[0]))?;
    let mut step = steps.into_iter().exactly_one().ok()?;
    let Action::Tests(invocation) = &mut step.action else {
        return None;
    };
    let (assignments, runner) = after_assignments(&invocation.start);
    invocation.start = [assignments, wrapper, runner].concat();
    Some(vec![step])
}

fn plain_action(command: &[String]) -> Action {
    let has = |wanted: &str| command.iter().any(|word| word == wanted);
    let runs = |known: Names| command.iter().take(2).any(|word| known.has(program(word)));
    let watches =
        has("--watch") || has("--watchAll") || runs(WATCHERS) || (has("-w") && runs(WATCH_WITH_W));
    if watches && !has("false") {
        Action::Impossible("it watches for changes and never ends")
    } else {
        Action::Command
    }
}
