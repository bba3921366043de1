//! Taking a script of `package.json` apart into the steps that the package manager would run.
//!
//! The only aim is to reach the runners. Whatever is not understood stays one step, which a shell runs as written.

use itertools::Itertools;

use super::{
    call::{self, Call},
    invocation::{Invocation, program, wraps},
    words::{after_assignments, is_assignment, literal, words},
};
use crate::{path::RelPath, platform::shell, project::Codebase};

/// With these, what runs depends on more than the order of the commands.
const CONTROL_WORDS: [&str; 8] = ["&", "if", "for", "while", "until", "case", "{", "trap"];
const STATE_COMMANDS: [&str; 7] = ["export", "set", "unset", ".", "source", "umask", "ulimit"];
const WATCHERS: [&str; 4] = ["nodemon", "chokidar", "onchange", "tsc-watch"];
const WATCH_WITH_W: [&str; 7] = ["tsc", "rollup", "webpack", "babel", "swc", "sass", "ava"];

#[derive(Clone)]
pub struct Step {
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

    pub fn step(&self, text: &str, action: Action) -> Step {
        Step {
            context: self.clone(),
            text: text.to_owned(),
            action,
        }
    }

    /// The innermost script.
    pub fn script(&self) -> (&RelPath, &str) {
        self.scripts
            .last()
            .map_or((&self.folder, "test"), |(folder, name)| (folder, name))
    }
}

impl Step {
    pub fn owner(&self) -> &RelPath {
        &self.context.packages[self.context.packages.len() - 1]
    }

    pub fn invocation(&self) -> Option<&Invocation> {
        if let Action::Tests(invocation) = &self.action {
            Some(invocation)
        } else {
            None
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
) -> Vec<Step> {
    if outer.scripts.contains(&(folder.clone(), name.to_owned())) {
        return vec![outer.step(name, Action::Impossible("the script calls itself"))];
    }
    let mut context = Context {
        folder: folder.clone(),
        ..outer.clone()
    };
    let manifest = call::manifest(folder);
    let is_package = code
        .packages()
        .iter()
        .any(|package| package.manifest == manifest);
    if name == "test" && is_package && !context.packages.contains(&manifest) {
        context.packages.push(manifest);
    }
    let scripts = [
        (format!("pre{name}"), &[][..]),
        (name.to_owned(), arguments),
        (format!("post{name}"), &[]),
    ];
    let in_script = |(name, arguments): (String, &[String])| {
        let text = [&call::script(code, folder, &name)?]
            .into_iter()
            .chain(arguments)
            .join(" ");
        let mut context = context.clone();
        context.scripts.push((folder.clone(), name));
        Some(in_text(code, &context, &text))
    };
    let has_hooks = runs_hooks(code, folder);
    scripts
        .into_iter()
        .filter(|(script, _)| has_hooks || script == name)
        .filter_map(in_script)
        .flatten()
        .collect()
}

/// Yarn 2 and later run no `pre` and `post` scripts, and npm can be told not to.
fn runs_hooks(code: &Codebase, folder: &RelPath) -> bool {
    let mut folders = [folder.clone()].into_iter().chain(folder.ancestors());
    !folders.any(|above| code.exists(&above.child(".yarnrc.yml")))
        && npm_setting(code, folder, "ignore-scripts").is_none_or(|value| value != "true")
}

/// The value of `key` in the nearest `.npmrc` that sets it.
pub(super) fn npm_setting(code: &Codebase, folder: &RelPath, key: &str) -> Option<String> {
    let folders = [folder.clone()].into_iter().chain(folder.ancestors());
    let mut files = folders.filter_map(|above| code.text(&above.child(".npmrc")));
    files.find_map(|text| {
        let mut settings = text.lines().filter_map(|line| line.split_once('='));
        let (_, value) = settings.rfind(|(name, _)| name.trim() == key)?;
        Some(value.trim().trim_matches(['"', '\'']).to_owned())
    })
}

fn in_text(code: &Codebase, outer: &Context, text: &str) -> Vec<Step> {
    let words = words(text);
    let in_lists = || {
        let (mut context, mut steps) = (outer.clone(), Vec::new());
        let lists = words
            .split(|word| word == ";")
            .filter(|list| !list.is_empty())
            .collect_vec();
        let mut stops_at_errors = false;
        for (index, list) in lists.iter().enumerate() {
            stops_at_errors |= matches!(list, [set, flags, ..] if set == "set" && (flags.starts_with("-e") || flags.ends_with('e')));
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
    let is_plain = !words
        .iter()
        .any(|word| CONTROL_WORDS.contains(&word.as_str()) || word.contains("$?"));
    is_plain.then(in_lists).flatten().unwrap_or_else(|| {
        let last = words
            .rsplit(|word| matches!(word.as_str(), "&" | "&&" | ";"))
            .next()
            .unwrap_or_default();
        vec![outer.step(text, plain_action(last))]
    })
}

/// Commands joined by `&&` and `||`. A `||` never makes up for a failing test.
fn in_list(code: &Codebase, context: &mut Context, list: &[String]) -> Option<Vec<Step>> {
    let parts = list.split(|word| word == "&&").collect_vec();
    let last_fallback = parts
        .iter()
        .rposition(|part| part.iter().any(|word| word == "||"));
    let (with_fallback, others) = parts.split_at(last_fallback.map_or(0, |index| index + 1));
    let whole = context.step(
        &with_fallback.iter().map(|part| part.join(" ")).join(" && "),
        Action::Command,
    );
    let mut steps = Vec::new();
    for part in with_fallback {
        let whole = context.step(&part.join(" "), Action::Command);
        steps.extend(or_whole(
            in_command(code, context, part.split(|word| word == "||").next()?)?,
            whole,
        ));
    }
    steps = or_whole(steps, whole);
    for command in others {
        steps.extend(in_command(code, context, command)?);
    }
    Some(steps)
}

/// `whole` in place of its `parts`, if taking it apart has reached no runner.
fn or_whole(parts: Vec<Step>, whole: Step) -> Vec<Step> {
    let is_plain = parts
        .iter()
        .all(|step| matches!(step.action, Action::Command | Action::Optional));
    if is_plain && !parts.is_empty() {
        vec![whole]
    } else {
        parts
    }
}

/// `None` if the command changes the shell's state in a way that cannot be followed.
fn in_command(code: &Codebase, context: &mut Context, command: &[String]) -> Option<Vec<Step>> {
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
        [first, ..] if !STATE_COMMANDS.contains(&first.as_str()) => {}
        _ => {
            context.prelude.push((context.folder.clone(), text));
            return Some(Vec::new());
        }
    }
    let mut inner = context.clone();
    let exports = assignments
        .iter()
        .filter(|word| is_assignment(word))
        .map(|word| shell::export(word));
    inner
        .prelude
        .extend(exports.map(|export| (context.folder.clone(), export)));
    let direct = || {
        Some(vec![
            context.step(&text, Action::Tests(Invocation::read(command)?)),
        ])
    };
    let steps = called(code, &inner, rest)
        .or_else(direct)
        .or_else(|| wrapped(code, &inner, rest));
    Some(steps.unwrap_or_else(|| vec![context.step(&text, plain_action(rest))]))
}

fn called(code: &Codebase, context: &Context, command: &[String]) -> Option<Vec<Step>> {
    let is_piped = command.iter().any(|word| word == "|");
    let Call { scripts, arguments } =
        Call::read(code, &context.folder, command).filter(|_| !is_piped)?;
    Some(
        scripts
            .iter()
            .flat_map(|(folder, name)| steps_of(code, context, folder, name, &arguments))
            .collect(),
    )
}

/// A call such as `c8 npm run unit`, if that script is just a runner.
fn wrapped(code: &Codebase, context: &Context, command: &[String]) -> Option<Vec<Step>> {
    let (wrapper, call) = command.split_at(
        command
            .iter()
            .position(|word| ["npm", "pnpm", "yarn"].contains(&&**word))?,
    );
    let mut step = called(code, context, call)
        .filter(|_| wraps(wrapper, &call[0]))?
        .into_iter()
        .exactly_one()
        .ok()?;
    let Action::Tests(invocation) = &mut step.action else {
        return None;
    };
    let (assignments, runner) = after_assignments(&invocation.start);
    invocation.start = [assignments, wrapper, runner].concat();
    Some(vec![step])
}

fn plain_action(command: &[String]) -> Action {
    let has = |wanted: &str| command.iter().any(|word| word == wanted);
    let runs = |programs: &[&str]| {
        command
            .iter()
            .take(2)
            .any(|word| programs.contains(&program(word)))
    };
    let watches = has("--watch")
        || has("--watchAll")
        || runs(&WATCHERS)
        || (has("-w") && runs(&WATCH_WITH_W));
    if watches && !has("false") {
        Action::Impossible("it watches for changes and never ends")
    } else {
        Action::Command
    }
}
