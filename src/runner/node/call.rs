//! Commands that run other scripts, such as `npm run build`, `pnpm -r test` and `yarn workspace core test`.

use globset::Glob;
use itertools::Itertools;

use super::{invocation::is_quiet_flag, words::literal};
use crate::{
    path::RelPath,
    project::{Codebase, Package},
};

pub struct Call {
    /// Each script with the folder of its `package.json`, in order.
    pub scripts: Vec<(RelPath, String)>,
    pub arguments: Vec<String>,
}

impl Call {
    /// `None` for any other command, and for options that are not known here. Those are run as they are written.
    pub fn read(code: &Codebase, folder: &RelPath, command: &[String]) -> Option<Self> {
        let (manager, rest) = command.split_first()?;
        let mut home = [folder.clone()]
            .into_iter()
            .chain(folder.ancestors())
            .find(|above| code.exists(&manifest(above)))?;
        let has = |home: &RelPath, name: &str| script(code, home, name).is_some();
        if matches!(manager.as_str(), "run-s" | "npm-run-all") {
            let names = rest.iter().filter(|word| !is_quiet_flag(word));
            let scripts = names.map(|name| has(&home, name).then(|| (home.clone(), name.clone())));
            return Some(Self {
                scripts: scripts.collect::<Option<_>>()?,
                arguments: Vec::new(),
            });
        }
        if !matches!(manager.as_str(), "npm" | "pnpm" | "yarn") {
            return None;
        }

        let is_npm = manager == "npm";
        let (mut name, mut chosen, mut arguments) = (None, Vec::new(), Vec::new());
        let (mut has_verb, mut is_for_all, mut is_optional) = (!is_npm, false, false);
        let mut words = rest.iter();
        while let Some(word) = words.next() {
            let (option, attached) = word
                .split_once('=')
                .map_or((&**word, None), |(option, value)| (option, Some(value)));
            let mut value = || literal(attached.or_else(|| words.next().map(String::as_str))?);
            match (manager.as_str(), option) {
                (_, "--") => arguments.extend(words.by_ref().cloned()),
                // Only npm reads options after the name of the script.
                _ if name.is_some() && !(is_npm && word.starts_with('-')) => {
                    arguments.push(word.clone())
                }
                (_, "run" | "run-script") => has_verb = true,
                (_, "--if-present") => is_optional = true,
                ("npm", "--workspaces" | "-ws" | "--ws") | ("yarn", "workspaces")
                    if attached.is_none() =>
                {
                    is_for_all = true
                }
                ("pnpm", "-r" | "--recursive") => (is_for_all, is_optional) = (true, true),
                ("npm", "-w" | "--workspace")
                | ("pnpm", "-F" | "--filter")
                | ("yarn", "workspace") => chosen.push(value()?),
                ("npm", "--prefix") | ("pnpm", "-C" | "--dir") | ("yarn", "--cwd") => {
                    home = folder.join(&value()?).ok()?
                }
                (_, "test" | "t") => name = Some("test".to_owned()),
                _ if is_quiet_flag(word) => {}
                _ if has_verb && !word.starts_with('-') => name = Some(literal(word)?),
                _ => return None,
            }
        }

        let name = name?;
        let members = members(code, &home);
        let mut packages = if is_for_all && chosen.is_empty() {
            members.clone()
        } else {
            Vec::new()
        };
        for choice in &chosen {
            let is_chosen = |member: &&Package| {
                member.name == *choice
                    || home
                        .join(choice)
                        .is_ok_and(|named| member.folder.is_under(&named))
            };
            packages.extend(
                Some(members.iter().copied().filter(is_chosen).collect_vec())
                    .filter(|found| !found.is_empty())?,
            );
        }
        if manager == "pnpm" {
            let ordered = packages
                .iter()
                .flat_map(|package| [dependencies(code, package), vec![*package]].concat());
            packages = ordered
                .filter(|package| packages.contains(package))
                .collect();
        }
        let mut folders = packages
            .iter()
            .map(|package| package.folder.clone())
            .unique()
            .collect_vec();
        if !is_for_all && chosen.is_empty() {
            folders.push(home);
        }
        folders.first()?;
        folders.retain(|folder| !is_optional || has(folder, &name));
        let scripts = folders
            .into_iter()
            .map(|folder| has(&folder, &name).then(|| (folder, name.clone())));
        Some(Self {
            scripts: scripts.collect::<Option<_>>()?,
            arguments,
        })
    }
}

pub fn manifest(folder: &RelPath) -> RelPath {
    folder.child("package.json")
}

pub fn script(code: &Codebase, folder: &RelPath, name: &str) -> Option<String> {
    code.json(&manifest(folder))["scripts"][name]
        .as_str()
        .map(str::to_owned)
}

/// The members of the workspace in `root`, in the order in which it lists them.
fn members<'a>(code: &'a Codebase, root: &RelPath) -> Vec<&'a Package> {
    let json = code.json(&manifest(root));
    let listed = json["workspaces"]
        .get("packages")
        .unwrap_or(&json["workspaces"])
        .as_array()
        .into_iter()
        .flatten();
    let globs = listed.filter_map(|glob| {
        Glob::new(
            glob.as_str()?
                .trim_start_matches("./")
                .trim_end_matches('/'),
        )
        .ok()
    });
    let globs = globs.map(|glob| glob.compile_matcher()).collect_vec();
    let is_whole = code
        .packages()
        .iter()
        .any(|package| package.folder == *root && package.is_selected);
    let below = code
        .packages()
        .iter()
        .filter(|package| package.folder != *root && package.folder.is_under(root));
    let members = below.filter(|package| package.is_selected || !is_whole);
    members
        .sorted_by_key(|member| {
            globs
                .iter()
                .position(|glob| glob.is_match(member.folder.relative_to(root)))
        })
        .collect()
}

/// The project's packages that `package` uses, also through others. Each comes after those that it uses itself.
pub fn dependencies<'a>(code: &'a Codebase, package: &'a Package) -> Vec<&'a Package> {
    fn visit<'a>(
        code: &'a Codebase,
        package: &'a Package,
        seen: &mut Vec<&'a Package>,
        order: &mut Vec<&'a Package>,
    ) {
        seen.push(package);
        for used in code
            .packages()
            .iter()
            .filter(|other| package.depends_on(&other.name))
        {
            if !seen.contains(&used) {
                visit(code, used, seen, order);
                order.push(used);
            }
        }
    }
    let mut order = Vec::new();
    visit(code, package, &mut Vec::new(), &mut order);
    order
}
