//! Recognising a runner, and its options, in one command of a script.

use itertools::Itertools;

use super::{
    FRAMEWORKS, Framework,
    node_test::NODE_TEST,
    words::{after_assignments, is_assignment},
};
use crate::{
    path::RelPath,
    project::{Codebase, Package},
    syntax::Source,
    words::Names,
};

/// These only find a program, which `PATH` does too, and some would download it.
const LAUNCHERS: Names = Names("npx npm pnpm yarn bunx exec run");
const COVERAGE_TOOLS: Names = Names("c8 nyc");
/// These run the rest of their command line.
const WRAPPERS: Names = Names("c8 nyc node tsx env dotenv dotenvx env-cmd xvfb-run time");
pub const QUIET_FLAGS: Names = Names("-s --silent -q --quiet --no-install --no -y --yes");

/// All words are as the shell will read them.
#[derive(Clone)]
pub struct Invocation {
    pub framework: &'static Framework,
    /// Variables and wrappers, ending with the runner itself.
    pub start: Vec<String>,
    pub arguments: Vec<String>,
    /// Redirections.
    pub end: Vec<String>,
}

impl Invocation {
    pub fn read(command: &[String]) -> Option<Self> {
        let (assignments, rest) = after_assignments(command);
        // Only Yarn falls back from a script to a program.
        if matches!(rest, [manager, verb, ..] if manager.ends_with("npm") && verb == "run") {
            return None;
        }
        let launches = |word: &&String| LAUNCHERS.has(word) || QUIET_FLAGS.has(word);
        let redirects = |word: &String| {
            word.trim_start_matches(['1', '2', '&'])
                .starts_with(['<', '>', '|'])
        };
        let rest = &rest[rest.iter().take_while(launches).count()..];
        let (rest, end) = rest.split_at(rest.iter().position(redirects).unwrap_or(rest.len()));
        // Any other reader of the output expects the script's own reporter.
        let mut pairs = end.iter().tuple_windows();
        if pairs.any(|(pipe, reader)| pipe == "|" && reader != "tee" && reader != "cat") {
            return None;
        }
        let is_node_test = rest.iter().any(|word| word == "--test");
        let named = |(index, word): (usize, &String)| {
            let is_named = |framework: &&Framework| framework.programs.contains(&program(word));
            let framework = FRAMEWORKS.into_iter().find(is_named)?;
            let is_run = index == 0 || rest[index - 1] == "--" || wraps(&rest[..index], word);
            ((framework.name == NODE_TEST.name) == is_node_test && is_run)
                .then_some((index, framework))
        };
        let (index, framework) = rest.iter().enumerate().find_map(named)?;
        let variables = assignments.iter().filter(|word| is_assignment(word));
        Some(Self {
            framework,
            start: variables.chain(&rest[..=index]).cloned().collect(),
            arguments: kept(framework, &rest[index + 1..]),
            end: end.to_vec(),
        })
    }

    /// For a package without a script: by its configuration files, then its dependencies, then its imports.
    pub fn infer(code: &Codebase, package: &Package) -> Option<Self> {
        let manifest = code.json(&package.manifest);
        let is_beside = |path: &&RelPath| path.parent() == package.folder;
        let beside = Vec::from_iter(code.paths().filter(is_beside).map(RelPath::file_name));
        let is_configured = |framework: &&Framework| {
            manifest.get(framework.name).is_some()
                || beside.iter().any(|name| framework.configurations.has(name))
        };
        let is_alone = code.packages().len() == 1;
        let is_installed = |framework: &&Framework| {
            package.depends_on(framework.name) && (is_alone || !package.folder.is_root())
        };
        let uses_node = || {
            let mut suites = super::suites_of(code, package);
            suites.retain(|suite| code.package_of(suite) == Some(package));
            let sources = suites.iter().filter_map(|suite| code.source(suite));
            let mut imports = sources.flat_map(Source::imports);
            let is_used = imports.any(|import| import.uri == NODE_TEST.name);
            is_used.then_some(&NODE_TEST)
        };
        let configured = FRAMEWORKS.into_iter().find(is_configured);
        let known = configured.or_else(|| FRAMEWORKS.into_iter().find(is_installed));
        let framework = known.or_else(uses_node)?;
        Some(Self {
            framework,
            start: vec![framework.programs[0].to_owned()],
            arguments: Vec::from_iter(framework.allows_no_tests.map(str::to_owned)),
            end: Vec::new(),
        })
    }

    /// The runner's executable, if it is to be found in `node_modules/.bin`.
    pub fn installed_program(&self) -> Option<&str> {
        let last = self.start.last()?.as_str();
        (last != "node" && self.framework.programs.contains(&last)).then_some(last)
    }

    /// Not if a threshold of coverage would then fail, or the shell computes which words are options.
    pub fn can_run_in_part(&self) -> bool {
        let needs_all = |word: &String| Names("--test-coverage* $*").has(word);
        !self.start.iter().any(|word| COVERAGE_TOOLS.has(word))
            && !self.arguments.iter().any(needs_all)
    }
}

/// Whether the words `before` run `word`, as in `nyc --all mocha` and not in `eslint test/mocha`.
pub fn wraps(before: &[String], word: &str) -> bool {
    let is_executable = !word.contains('/') || word.contains("node_modules/");
    let is_wrapper = |first: &String| WRAPPERS.has(program(first));
    is_executable && before.first().is_some_and(is_wrapper)
}

/// `jest` for `node_modules/jest/bin/jest.js`.
pub fn program(word: &str) -> &str {
    word.rsplit_once('/').map_or(word, |(_, file)| {
        file.rsplit_once('.').map_or(file, |(stem, _)| stem)
    })
}

fn kept(framework: &Framework, words: &[String]) -> Vec<String> {
    let (mut words, mut kept) = (words.iter().peekable(), Vec::<String>::new());
    while let Some(word) = words.next() {
        let name = word.split('=').next().unwrap_or(word);
        let may_be_value =
            !word.starts_with('-') && kept.last().is_some_and(|last| last.starts_with('-'));
        let mut dropped = framework.dropped.iter();
        match dropped.find(|option| option.trim_end_matches('=') == name) {
            Some(_) if may_be_value => kept.push(word.clone()),
            Some(option) if option.ends_with('=') && name == word => _ = words.next(),
            // Some flags, such as `--bail`, may take a count.
            Some(_) => _ = words.next_if(|count| count.parse::<u32>().is_ok()),
            None => kept.push(word.clone()),
        }
    }
    kept
}
