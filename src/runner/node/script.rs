//! Finding the runner, and its options, in the `test` script of `package.json`.

use itertools::Itertools;
use serde_json::Value;

use super::{FRAMEWORKS, Framework, node_test::NODE_TEST};
use crate::project::{Codebase, Package};

/// Scripts that call each other more deeply than this go round in circles.
const MAX_DEPTH: usize = 5;

pub struct Invocation {
    pub framework: &'static Framework,
    pub program: String,
    pub variables: Vec<(String, String)>,
    pub arguments: Vec<String>,
}

/// Each run of a known runner. The script's other steps, such as linting, are left out.
pub fn invocations(code: &Codebase, package: &Package) -> Vec<Invocation> {
    let manifest = code.json(&package.manifest);
    if let Some(script) = manifest["scripts"]["test"].as_str().filter(|script| !script.contains("no test specified")) {
        return in_script(&manifest["scripts"], script, MAX_DEPTH);
    }
    let beside = code.paths().filter(|path| path.parent() == package.folder).collect_vec();
    let is_configured = |framework: &&&Framework| {
        manifest.get(framework.name).is_some()
            || beside.iter().any(|file| framework.configurations.iter().any(|it| file.file_name().starts_with(it)))
    };
    let is_alone = code.packages().len() == 1;
    let is_installed =
        |framework: &&&Framework| package.depends_on(framework.name) && (is_alone || !package.folder.is_root());
    let uses_node = || {
        let mut suites =
            super::suites_of(code, package).into_iter().filter(|suite| code.package_of(suite) == Some(package));
        suites.any(|suite| code.text(&suite).is_some_and(|text| text.contains("node:test"))).then_some(&NODE_TEST)
    };
    let framework = FRAMEWORKS.iter().find(is_configured).or_else(|| FRAMEWORKS.iter().find(is_installed)).copied();
    let bare = |framework: &'static Framework| Invocation {
        framework,
        program: framework.programs[0].to_owned(),
        variables: Vec::new(),
        arguments: Vec::new(),
    };
    framework.or_else(uses_node).map(bare).into_iter().collect()
}

fn in_script(scripts: &Value, script: &str, depth: usize) -> Vec<Invocation> {
    let words = shlex::split(&script.replace("; ", " ; ").replace("&&", " && ")).unwrap_or_default();
    let in_step = |step: &[String]| match called_script(scripts, step) {
        Some(inner) if depth > 0 => {
            let mut found = in_script(scripts, inner, depth - 1);
            let passed_on = step.iter().skip_while(|word| *word != "--").skip(1);
            for invocation in &mut found {
                invocation.variables.splice(..0, variables(step));
                invocation.arguments.extend(kept(invocation.framework, passed_on.clone()));
            }
            found
        }
        _ => invocation(step).into_iter().collect(),
    };
    let redirects = |word: &String| word.trim_start_matches(['1', '2', '&']).starts_with(['<', '>']);
    let steps = words.split(|word| matches!(word.as_str(), "&&" | "||" | ";" | "|"));
    steps.filter_map(|step| step.split(redirects).next()).flat_map(in_step).collect()
}

/// The script that a step such as `npm run unit` or `c8 yarn unit` runs.
fn called_script<'a>(scripts: &'a Value, step: &[String]) -> Option<&'a str> {
    let mut words = step.iter().skip_while(|word| !matches!(word.as_str(), "npm" | "pnpm" | "yarn")).skip(1);
    scripts[words.find(|word| !word.starts_with('-') && !matches!(word.as_str(), "run" | "run-script"))?].as_str()
}

fn invocation(step: &[String]) -> Option<Invocation> {
    let is_node_test = step.iter().any(|word| word == "--test");
    let named = |(index, word): (usize, &String)| {
        let file = word.rsplit('/').next()?;
        let name = file.rsplit_once('.').filter(|_| word.contains('/')).map_or(file, |(stem, _)| stem);
        let framework = FRAMEWORKS.into_iter().find(|framework| framework.programs.contains(&name))?;
        ((framework.name == NODE_TEST.name) == is_node_test)
            .then(|| (index, framework, name.trim_start_matches('_').to_owned()))
    };
    let (index, framework, program) = step.iter().enumerate().find_map(named)?;
    let mut variables = variables(&step[..index]);
    let for_node = step[..index].iter().skip_while(|word| *word != "node").skip(1).join(" ");
    variables.extend((!for_node.is_empty()).then(|| ("NODE_OPTIONS".to_owned(), for_node)));
    Some(Invocation { framework, program, variables, arguments: kept(framework, step[index + 1..].iter()) })
}

/// `NAME=value` words, also behind `cross-env`. What a value takes from the shell, such as `$NODE_OPTIONS`, is left out.
fn variables(words: &[String]) -> Vec<(String, String)> {
    let settings = words.iter().filter_map(|word| word.split_once('=')).filter(|(name, _)| !name.starts_with('-'));
    let plain = |value: &str| value.split(' ').filter(|part| !part.starts_with('$')).join(" ");
    settings.map(|(name, value)| (name.to_owned(), plain(value))).collect()
}

fn kept<'a>(framework: &Framework, words: impl Iterator<Item = &'a String>) -> Vec<String> {
    let (mut words, mut kept) = (words.peekable(), Vec::<String>::new());
    while let Some(word) = words.next() {
        let name = word.split('=').next().unwrap_or(word);
        let may_be_value = !word.starts_with('-') && kept.last().is_some_and(|last| last.starts_with('-'));
        match framework.dropped.iter().find(|option| option.trim_end_matches('=') == name) {
            _ if may_be_value => kept.push(word.clone()),
            Some(option) if option.ends_with('=') && name == word => _ = words.next(),
            // Some flags, such as `--bail`, may take a count.
            Some(_) => _ = words.next_if(|count| count.parse::<u32>().is_ok()),
            None if word.starts_with('$') => {}
            None => kept.push(word.clone()),
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::codebase;

    fn found(manifest: &Value, files: &[(&str, &str)]) -> String {
        let code = codebase(&[&[("package.json", manifest.to_string().as_str())], files].concat());
        let line = |it: Invocation| {
            let variables = it.variables.iter().map(|(name, value)| format!("{name}={value}"));
            variables.chain([it.program]).chain(it.arguments).join(" ")
        };
        invocations(&code, &code.packages()[0]).into_iter().map(line).join("; ")
    }

    #[test]
    fn takes_the_runner_out_of_a_script() {
        for (script, expected) in [
            ("eslint . && cross-env TZ=UTC c8 --all mocha -R dot 'test/**/*.js' --watch", "TZ=UTC mocha test/**/*.js"),
            (
                "node --experimental-vm-modules node_modules/jest/bin/jest.js -u",
                "NODE_OPTIONS=--experimental-vm-modules jest",
            ),
            ("npm run lint; CI=1 npm run -s unit -- --dir src", "CI=1 vitest --dir src"),
            ("node --import tsx --test --test-reporter=dot", "node --import tsx"),
            ("node build.js && yarn jest && mocha", "jest; mocha"),
            ("node --test $FLAGS 2>&1 | tee log", "node"),
            ("jest --bail 1 --ci&&mocha > out.txt", "jest --ci; mocha"),
            ("vitest run --mode dev", "vitest --mode dev"),
            ("npm test", ""),
            ("ava", ""),
        ] {
            let scripts = json!({"test": script, "lint": "eslint .", "unit": "vitest run"});
            assert_eq!(found(&json!({ "scripts": scripts }), &[]), expected, "{script}");
        }
    }

    #[test]
    fn without_a_script_the_configuration_then_the_dependencies_tell() {
        let manifest = json!({"devDependencies": {"jest": "*", "mocha": "*"}});
        assert_eq!(found(&manifest, &[(".mocharc.yml", "")]), "mocha");
        assert_eq!(found(&manifest, &[]), "jest");
        assert_eq!(found(&json!({}), &[("test/a.js", "import test from 'node:test'; test('a', () => {});")]), "node");
    }
}
