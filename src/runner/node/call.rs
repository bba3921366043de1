//! Commands that run other scripts, such as `npm run build`, `pnpm -r test` and `yarn workspace core test`.

use globset::Glob;
use itertools::Itertools;

use super::{invocation::QUIET_FLAGS, words::literal};
use crate::{
    path::RelPath,
    project::{Codebase, Package, listed_workspaces},
};

pub struct ScriptCall {
    /// Each script with the folder of its `package.json`, in order.
    pub scripts: Vec<(RelPath, String)>,
    pub arguments: Vec<String>,
}

impl ScriptCall {
    /// `None` for any other command, and for options that are not known here. Those are run as they are written.
    pub fn read(code: &Codebase, folder: &RelPath, command: &[String]) -> Option<Self> {
        let (manager, rest) = command.split_first()?;
        let has_manifest = |above: &RelPath| code.exists(&manifest(above));
        let mut home = folder.ancestors().find(has_manifest)?;
        let has = |home: &RelPath, name: &str| script(code, home, name).is_some();
        if matches!(manager.as_str(), "run-s" | "npm-run-all") {
            let names = rest.iter().filter(|word| !QUIET_FLAGS.has(word));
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
            let (option, attached) = word.split_once('=').unzip();
            let option = option.unwrap_or(word);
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
                _ if QUIET_FLAGS.has(word) => {}
                _ if has_verb && !word.starts_with('-') => name = Some(literal(word)?),
                _ => return None,
            }
        }

        let (name, members) = (name?, members(code, &home));
        let mut packages = Vec::new();
        if is_for_all && chosen.is_empty() {
            packages.clone_from(&members);
        }
        for choice in &chosen {
            let named = home.join(choice);
            let is_chosen = |member: &&Package| {
                member.name == *choice || named.iter().any(|named| member.folder.is_under(named))
            };
            let found = members.iter().copied().filter(is_chosen).collect_vec();
            packages.extend((!found.is_empty()).then_some(found)?);
        }
        if manager == "pnpm" {
            let in_order = |package| dependencies(code, package).into_iter().chain([package]);
            let ordered = packages.iter().copied().flat_map(in_order);
            packages = ordered.filter(|one| packages.contains(one)).collect();
        }
        let own = (!is_for_all && chosen.is_empty()).then_some(home);
        let folders = packages.iter().map(|package| package.folder.clone());
        let mut folders = folders.unique().chain(own).collect_vec();
        folders.first()?;
        folders.retain(|folder| !is_optional || has(folder, &name));
        let are_there = folders.iter().all(|folder| has(folder, &name));
        let scripts = Vec::from_iter(folders.into_iter().map(|folder| (folder, name.clone())));
        are_there.then_some(Self { scripts, arguments })
    }
}

pub fn manifest(folder: &RelPath) -> RelPath {
    folder.child("package.json")
}

pub fn script(code: &Codebase, folder: &RelPath, name: &str) -> Option<String> {
    let json = code.json(&manifest(folder));
    json["scripts"][name].as_str().map(str::to_owned)
}

/// The members of the workspace in `root`, in the order in which it lists them.
fn members<'a>(code: &'a Codebase, root: &RelPath) -> Vec<&'a Package> {
    let (json, packages) = (code.json(&manifest(root)), code.packages().iter());
    let plain = listed_workspaces(&json).map(|glob| glob.trim_start_matches("./"));
    let globs = plain.flat_map(|glob| Glob::new(glob.trim_end_matches('/')));
    let globs = globs.map(|glob| glob.compile_matcher()).collect_vec();
    let is_root = |package: &Package| package.folder == *root;
    let is_whole = packages.clone().any(|top| is_root(top) && top.is_selected);
    let below = packages.filter(|package| !is_root(package) && package.folder.is_under(root));
    let members = below.filter(|package| package.is_selected || !is_whole);
    let rank = |member: &&Package| {
        let inside = member.folder.relative_to(root);
        globs.iter().position(|glob| glob.is_match(&inside))
    };
    members.sorted_by_key(rank).collect()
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
        for used in code.packages() {
            if package.depends_on(&used.name) && !seen.contains(&used) {
                visit(code, used, seen, order);
                order.push(used);
            }
        }
    }
    let mut order = Vec::new();
    visit(code, package, &mut Vec::new(), &mut order);
    order
}
