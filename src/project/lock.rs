//! Whether the pubspecs, the lock file and the package config still agree. Only their contents count, never times.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use globset::Glob;
use semver::Version;
use serde::Deserialize;
use serde_json::Value;

use super::{
    Resolution,
    constraint::Constraint,
    document::{items_of, read_document, strings_in},
    manifest::{PUBSPEC, Pubspec, entries},
};
use crate::platform::canonical;

const LOCK_FILE: &str = "pubspec.lock";
/// Flutter adds this to the package config itself.
pub(super) const GENERATED_PACKAGE: &str = "flutter_gen";
/// An older pub would leave the graph of a newer one as it is.
const FIRST_DART_WITH_GRAPH: Version = Version::new(3, 8, 0);

#[derive(Deserialize)]
struct LockFile {
    packages: Option<BTreeMap<String, Locked>>,
}

#[derive(Deserialize)]
struct Locked {
    #[serde(default)]
    dependency: String,
    source: String,
    description: Value,
    version: String,
}

/// A package whose pubspec the user can edit: a member of the workspace, or a path dependency.
struct Local {
    folder: Utf8PathBuf,
    pubspec: Pubspec,
    is_member: bool,
}

impl Local {
    fn read(folder: &Utf8Path, is_member: bool) -> Result<Self> {
        Ok(Self {
            pubspec: Pubspec::read(folder)?,
            folder: folder.to_owned(),
            is_member,
        })
    }
}

struct State<'a> {
    resolution: &'a Resolution,
    locked: BTreeMap<String, Locked>,
    /// The root of the workspace comes first.
    locals: Vec<Local>,
    graph: Value,
}

/// Fails with the first thing that `pub get` would change or refuse. `dart` is the version that will run.
pub(super) fn ensure_current(resolution: &Resolution, dart: Option<&Version>) -> Result<()> {
    let root = resolution.folder();
    ensure!(root.join(LOCK_FILE).is_file(), "{LOCK_FILE} is missing");
    let lock_file: LockFile = read_document(&root.join(LOCK_FILE))?;
    let locked = lock_file.packages.unwrap_or_default();
    let mut locals = Vec::new();
    add_members(&canonical(root)?, resolution, &mut locals)?;
    for (name, _) in locked.iter().filter(|(_, locked)| locked.source == "path") {
        locals.push(Local::read(resolution.fetched(name)?, false)?);
    }
    let has_graph = resolution.dart_version >= Some(FIRST_DART_WITH_GRAPH);
    let graph = resolution.file.with_file_name("package_graph.json");
    let graph = has_graph.then(|| read_document(&graph).ok());

    let state = State {
        resolution,
        locked,
        locals,
        graph: graph.flatten().unwrap_or_default(),
    };
    for local in &state.locals {
        state.check_package(local, dart)?;
        state.check_dependencies(local)?;
    }
    for (name, locked) in &state.locked {
        state.check_locked(name, locked)?;
    }
    for (name, _) in &resolution.roots {
        ensure!(
            name == GENERATED_PACKAGE || state.locked.contains_key(name) || state.is_member(name),
            "{name} is no longer in {LOCK_FILE} or the workspace"
        );
    }
    Ok(())
}

fn add_members(folder: &Utf8Path, resolution: &Resolution, members: &mut Vec<Local>) -> Result<()> {
    if members.iter().any(|member| member.folder == folder) {
        return Ok(());
    }
    let member = Local::read(folder, true)?;
    let listed = member.pubspec.workspace.clone().unwrap_or_default();
    members.push(member);
    for entry in listed {
        if let Ok(member) = canonical(&folder.join(&entry)) {
            add_members(&member, resolution, members)?;
            continue;
        }
        ensure!(
            entry.contains(['*', '?', '[', '{']),
            "the workspace lists {entry}, which does not exist"
        );
        let glob = Glob::new(plain_path(&entry))?.compile_matcher();
        let roots = resolution.roots.iter();
        for member in roots.filter_map(|(_, root)| canonical(root).ok()) {
            let joins = || Pubspec::read(&member).is_ok_and(|pubspec| pubspec.resolution.is_some());
            let inside = member.strip_prefix(folder);
            if inside.is_ok_and(|inside| glob.is_match(inside)) && joins() {
                add_members(&member, resolution, members)?;
            }
        }
    }
    Ok(())
}

impl State<'_> {
    fn members(&self) -> impl Iterator<Item = &Local> {
        self.locals.iter().filter(|local| local.is_member)
    }

    fn is_member(&self, name: &str) -> bool {
        self.members().any(|member| member.pubspec.name == name)
    }

    /// The override of `name`, with the package that declares it. Those of a path dependency do not count.
    fn override_of(&self, name: &str) -> Option<(&Local, &Value)> {
        self.members().find_map(|member| {
            let overrides = member.pubspec.dependency_overrides.as_ref()?;
            Some((member, overrides.get(name)?))
        })
    }

    fn check_package(&self, local: &Local, dart: Option<&Version>) -> Result<()> {
        let (folder, pubspec, name) = (&local.folder, &local.pubspec, &local.pubspec.name);
        ensure!(
            self.is_at(name, folder),
            "{name} in {folder} is new, renamed or moved"
        );
        let wanted = pubspec.environment["sdk"].as_str().unwrap_or_default();
        let Some(constraint) = Constraint::parse(wanted) else {
            return Ok(());
        };
        let recorded = self.resolution.language_versions.get(name);
        if let Some((now, then)) = constraint.language_version().zip(recorded) {
            ensure!(
                now == *then,
                "the language version of {name} was {then}, and its {PUBSPEC} now gives {now}"
            );
        }
        if let Some(dart) = dart {
            ensure!(
                constraint.allows_dart(dart),
                "{name} needs Dart {wanted}, and this is Dart {dart}"
            );
        }
        Ok(())
    }

    fn check_dependencies(&self, local: &Local) -> Result<()> {
        let (pubspec, is_member) = (&local.pubspec, local.is_member);
        let only_for_members = entries(&pubspec.dev_dependencies).filter(|_| is_member);
        let overrides = entries(&pubspec.dependency_overrides)
            .filter(|(name, _)| is_member && self.locked.contains_key(name.as_str()));
        let all = entries(&pubspec.dependencies).chain(only_for_members);
        for (name, source) in all.chain(overrides) {
            let (asker, source) = self.override_of(name).unwrap_or((local, source));
            self.check_dependency(asker, name, source)?;
        }
        let mut nodes = items_of(&self.graph["packages"]);
        let Some(node) = nodes.find(|node| node["name"] == pubspec.name) else {
            return Ok(());
        };
        let lists = [&node["dependencies"], &node["devDependencies"]];
        let mut before = lists.into_iter().flat_map(strings_in);
        match before.find(|name| !pubspec.names(name)) {
            Some(name) => bail!("{} no longer depends on {name}", pubspec.name),
            None => Ok(()),
        }
    }

    fn check_dependency(&self, asker: &Local, name: &str, source: &Value) -> Result<()> {
        let (asking, locked) = (&asker.pubspec.name, self.locked.get(name));
        // A member stands in for any source.
        if !self.is_member(name) {
            let locked = locked.with_context(|| format!("{name} has not been fetched"))?;
            ensure!(
                self.is_from(name, locked, source, asker),
                "{asking} now takes {name} from another source"
            );
        }
        let version = match self.locals.iter().find(|local| local.pubspec.name == name) {
            Some(local) => local.pubspec.version.as_str(),
            None => locked.and_then(|locked| (locked.source != "sdk").then_some(&*locked.version)),
        };
        let version = version.and_then(|text| text.parse().ok());
        let wanted = source.as_str().or(source["version"].as_str()).unwrap_or("");
        if let Some((constraint, version)) = Constraint::parse(wanted).zip(version) {
            ensure!(
                constraint.allows(&version),
                "{asking} needs {name} {wanted}, and has {version}"
            );
        }
        Ok(())
    }

    fn is_from(&self, name: &str, locked: &Locked, source: &Value, asker: &Local) -> bool {
        let is_given = |kind: &&str| source.get(kind).is_some();
        let kind = ["path", "git", "sdk"].into_iter().find(is_given);
        let kind = kind.unwrap_or("hosted");
        let (now, then) = (&source[kind], &locked.description);
        let agrees = |key: &str, default: &str| {
            let [now, then] =
                [now, then].map(|side| plain_path(side[key].as_str().unwrap_or(default)));
            now == then
        };
        // pub rewrites an address that is a relative path.
        let address = now.as_str().or(now["url"].as_str());
        let address = address.filter(|address| address.contains("://"));
        let both = address.zip(then["url"].as_str());
        let has_address = both.is_none_or(|(now, then)| site(now) == site(then));
        let is_there = |path| self.is_at(name, &asker.folder.join(path));
        let has_ref = || now["ref"].is_number() || agrees("ref", "HEAD");
        match kind {
            _ if kind != locked.source => false,
            "path" => now.as_str().is_some_and(is_there),
            "git" => has_address && agrees("path", ".") && has_ref(),
            "sdk" => now == then,
            _ => has_address,
        }
    }

    /// A pull can bring a new lock file, while the package config is the user's own.
    fn check_locked(&self, name: &str, locked: &Locked) -> Result<()> {
        let root = self.resolution.fetched(name)?;
        let described = |key: &str| locked.description[key].as_str().unwrap_or_default();
        let is_fetched = match locked.source.as_str() {
            "hosted" => root.file_name() == Some(&format!("{name}-{}", locked.version)),
            "git" => root.as_str().contains(described("resolved-ref")),
            "path" => self.is_at(name, &self.resolution.folder().join(described("path"))),
            _ => true,
        };
        ensure!(
            is_fetched,
            "{LOCK_FILE} has {name} {}, and what was fetched is {root}",
            locked.version
        );
        let is_named = || self.members().any(|member| member.pubspec.names(name));
        match locked.dependency.as_str() {
            "direct overridden" => ensure!(
                self.override_of(name).is_some(),
                "{name} is no longer overridden"
            ),
            "direct main" | "direct dev" => ensure!(is_named(), "{name} is no longer a dependency"),
            _ => {}
        }
        Ok(())
    }

    fn is_at(&self, name: &str, folder: &Utf8Path) -> bool {
        let resolved = self.resolution.real_root_of(name);
        resolved.is_some() && resolved == canonical(folder).ok()
    }
}

fn plain_path(path: &str) -> &str {
    let plain = path.trim_start_matches("./").trim_end_matches('/');
    if plain.is_empty() { "." } else { plain }
}

/// An address as pub normalises it.
fn site(address: &str) -> Option<url::Url> {
    let address = address.replace("pub.dartlang.org", "pub.dev");
    address.trim_end_matches('/').parse().ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::Folder;

    const APP: &str = "name: app\nenvironment: {sdk: '>=2.17.0 <3.0.0'}\ndependencies:\n  http: ^1.0.0-dev\n  \
                       flutter: {sdk: flutter}\n  kit: {git: {url: 'https://example.invalid/kit', ref: v1, path: kit/}}\n";
    const LOCK: &str = "packages:\n  http: {dependency: direct main, source: hosted, version: 1.0.0-dev.2, description: {}}\n  \
                        flutter: {dependency: direct main, source: sdk, version: 0.0.0, description: flutter}\n  \
                        kit: {dependency: direct main, source: git, version: 1.0.0, description: \
                        {url: 'https://example.invalid/kit', ref: v1, path: kit, resolved-ref: abc}}\n";

    fn problem(from: &str, to: &str) -> String {
        let roots = [
            ("app", ".."),
            ("http", "/c/http-1.0.0-dev.2"),
            ("flutter", "/f"),
            ("kit", "/c/kit-abc/kit"),
        ];
        let packages = roots
            .map(|(name, root)| json!({"name": name, "rootUri": root, "languageVersion": "2.17"}));
        let folder = Folder::with(&[
            (PUBSPEC, &APP.replace(from, to)),
            (LOCK_FILE, &LOCK.replace(from, to)),
            (
                Resolution::FILE,
                &json!({ "packages": packages }).to_string(),
            ),
        ]);
        let checked = ensure_current(
            &Resolution::nearest(folder.path()).unwrap(),
            Some(&Version::new(3, 6, 0)),
        );
        checked
            .err()
            .map(|error| error.to_string())
            .unwrap_or_default()
    }

    #[test]
    fn an_edit_that_the_resolution_still_meets_is_not_stale() {
        assert_eq!(
            [
                problem("name: app", "# A note.\r\nname: app"),
                problem("^1.0.0-dev", "any")
            ],
            ["", ""]
        );
    }

    #[test]
    fn each_disagreement_is_named() {
        for (from, to, expected) in [
            (
                "^1.0.0-dev",
                "^1.0.0",
                "app needs http ^1.0.0, and has 1.0.0-dev.2",
            ),
            ("  http: ^1.0.0-dev\n", "", "http is no longer a dependency"),
            (
                "^1.0.0-dev",
                "any\n  path: any",
                "path has not been fetched",
            ),
            ("^1.0.0-dev", "{path: .}", "takes http from another source"),
            (
                "v1, path: kit/",
                "v2, path: kit/",
                "takes kit from another source",
            ),
            (
                "version: 1.0.0-dev.2",
                "version: 1.1.0",
                "pubspec.lock has http 1.1.0",
            ),
            (
                "resolved-ref: abc",
                "resolved-ref: def",
                "pubspec.lock has kit",
            ),
            (
                "direct main, source: hosted",
                "direct overridden, source: hosted",
                "http is no longer overridden",
            ),
            (
                ">=2.17.0",
                ">=2.19.0",
                "was 2.17, and its pubspec.yaml now gives 2.19",
            ),
            ("<3.0.0", "<3.5.0", "this is Dart 3.6.0"),
            ("name: app", "name: shop", "renamed"),
        ] {
            assert!(
                problem(from, to).contains(expected),
                "{to}: {}",
                problem(from, to)
            );
        }
    }
}
