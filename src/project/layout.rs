//! Finding the packages that belong together: workspaces, melos repositories and path dependencies.

use std::{
    collections::{BTreeMap, BTreeSet},
    env, fs,
};

use anyhow::{Context, Result, bail};
use camino::{Utf8Path, Utf8PathBuf};
use globset::{GlobBuilder, GlobSet};
use itertools::Itertools;

use super::{
    Package, Project,
    config::PROJECT_FILES,
    files::{git_top, is_tool_folder, paths_in},
    manifest::{MELOS, Manifest, PACKAGE_JSON, PUBSPEC, member_globs},
};
use crate::{path::RelPath, platform::canonical, words::Names};

/// Deep enough for `packages/group/plugin/plugin_android/example`.
const SEARCH_DEPTH: usize = 7;

type Manifests = BTreeMap<Utf8PathBuf, Manifest>;

pub(super) fn discover(folder: &Utf8Path) -> Result<Project> {
    let folder = canonical(folder).with_context(|| format!("cannot open {folder}"))?;
    let above = || folder.ancestors();
    if let Some((home, file)) = above().find_map(|home| Some((home, manifest_in(home)?))) {
        return around(home, file);
    }
    let mut places = above().cartesian_product(PROJECT_FILES);
    let Some((home, name)) = places.find(|(home, name)| home.join(name).is_file()) else {
        bail!(
            "found no {PUBSPEC}, nor a {PACKAGE_JSON} with tests, in {folder} or above it{}",
            hint(&folder).unwrap_or_default()
        );
    };
    let (file, name) = (RelPath::root().child(name), home.file_name());
    Ok(Project {
        packages: vec![Package::of_configuration(name.unwrap_or_default(), file)],
        home: RelPath::root(),
        repository: git_top(home).unwrap_or(home).to_owned(),
        root: home.to_owned(),
    })
}

/// Points at the packages below a folder that is none itself. Their examples are not worth naming.
fn hint(folder: &Utf8Path) -> Option<String> {
    const NAMED: usize = 10;
    let of_kind = |file| manifests_below(folder, file, 3).into_keys();
    let below = of_kind(PUBSPEC).chain(of_kind(PACKAGE_JSON)).unique();
    let below = below.filter(|package| package != folder).collect_vec();
    let is_outermost = |package: &&Utf8PathBuf| {
        let holds = |other: &Utf8PathBuf| other != *package && package.starts_with(other);
        !below.iter().any(holds)
    };
    match below.iter().filter(is_outermost).collect_vec().as_slice() {
        [] => None,
        [package] => Some(format!("; try `-C {package}`")),
        packages => {
            let name = |package: &&Utf8PathBuf| RelPath::under(folder, package);
            let names = packages.iter().take(NAMED).filter_map(name).join(", ");
            let more = packages.get(NAMED).map_or("", |_| " and more");
            Some(format!(
                "; no workspace ties the packages below it together, so run in one of them: {names}{more}"
            ))
        }
    }
}

/// Many a `package.json` only sets a module type or installs a git hook.
fn manifest_in(folder: &Utf8Path) -> Option<&'static str> {
    if folder.join(PUBSPEC).is_file() || folder.join(MELOS).is_file() {
        return Some(PUBSPEC);
    }
    let text = fs::read_to_string(folder.join(PACKAGE_JSON)).ok()?;
    let is_named = |key| text.contains(&format!("\"{key}\""));
    let has_tests = Names("test jest vitest mocha").iter().any(is_named);
    let is_folder = |name| folder.join(name).is_dir();
    let has_test_folder = Names("test tests __tests__").iter().any(is_folder);
    (has_tests || has_test_folder || is_workspace(folder, PACKAGE_JSON)).then_some(PACKAGE_JSON)
}

fn is_workspace(folder: &Utf8Path, file: &str) -> bool {
    !member_globs(folder, file).is_ok_and(|globs| globs.is_empty())
        || Manifest::read(folder, file).is_ok_and(|manifest| manifest.is_pub_workspace)
}

/// The project of the package or workspace in `home`, whose packages each have a `file`.
fn around(home: &Utf8Path, file: &str) -> Result<Project> {
    let git_top = git_top(home);
    let workspaces = home.ancestors().filter(|above| is_workspace(above, file));
    let searched = git_top.or_else(|| workspaces.last()).unwrap_or(home);

    let mut manifests = manifests_below(searched, file, SEARCH_DEPTH);
    let bounds = git_top.unwrap_or_else(|| neighbourhood(searched));
    if let Some(parent) = searched.parent().filter(|above| above.starts_with(bounds)) {
        manifests.extend(manifests_below(parent, file, 2));
    }
    if home.join(file).is_file() {
        manifests.insert(home.to_owned(), Manifest::read(home, file)?);
    }
    let mut selected = members(home, file, &manifests)?;
    selected.insert(home.to_owned());
    let related = related(&selected, file, &mut manifests, bounds)?;

    let holds_all = |above: &&Utf8Path| related.iter().all(|folder| folder.starts_with(above));
    let root = home.ancestors().find(holds_all).unwrap_or(home);
    let packages = related.iter().filter_map(|folder| {
        let (file, manifest) = (
            RelPath::under(root, folder)?.child(file),
            manifests.get(folder)?,
        );
        Some(Package::new(file, manifest, selected.contains(folder)))
    });
    let repository = Some(searched).filter(|searched| root.starts_with(searched));
    Ok(Project {
        packages: packages.collect(),
        home: RelPath::under(root, home).unwrap_or_default(),
        repository: repository.unwrap_or(root).to_owned(),
        root: root.to_owned(),
    })
}

/// With no repository to draw the line, packages belong together only if they lie close by.
fn neighbourhood(folder: &Utf8Path) -> &Utf8Path {
    let shared = [env::home_dir(), Some(env::temp_dir())]
        .map(|shared| shared.and_then(|path| dunce::canonicalize(path).ok()));
    let is_own = |above: &&Utf8Path| {
        let mut shared = shared.iter().flatten();
        above.components().count() > 2 && !shared.any(|shared| shared.starts_with(above))
    };
    let near = folder.ancestors().take(3).take_while(is_own);
    near.last().unwrap_or(folder)
}

/// Unreadable manifests are passed over: repositories keep templates and broken samples.
fn manifests_below(top: &Utf8Path, file: &str, depth: usize) -> Manifests {
    let mut walk = ignore::WalkBuilder::new(top);
    walk.max_depth(Some(depth));
    let paths = paths_in(walk.filter_entry(|entry| !is_tool_folder(entry)));
    let files = paths.filter(|path| path.file_name() == Some(file));
    let read = |folder: &Utf8Path| Some((folder.to_owned(), Manifest::read(folder, file).ok()?));
    files.filter_map(|path| read(path.parent()?)).collect()
}

/// The members of the workspace whose root is `folder`.
fn members(folder: &Utf8Path, file: &str, manifests: &Manifests) -> Result<BTreeSet<Utf8PathBuf>> {
    let is_pub_workspace = manifests
        .get(folder)
        .is_some_and(|top| top.is_pub_workspace);
    let globs = member_globs(folder, file)?.into_iter();
    let (ignored, listed): (Vec<_>, Vec<_>) = globs.partition(|glob| glob.starts_with('!'));
    let (ignored, listed) = (glob_set(&ignored)?, glob_set(&listed)?);
    let is_member = |(candidate, manifest): &(&Utf8PathBuf, &Manifest)| {
        RelPath::under(folder, candidate).is_some_and(|path| {
            (is_pub_workspace && manifest.joins_pub_workspace)
                || (listed.is_match(path.as_str()) && !ignored.is_match(path.as_str()))
        })
    };
    let members = manifests.iter().filter(is_member);
    Ok(members.map(|(member, _)| member.clone()).collect())
}

fn glob_set(patterns: &[String]) -> Result<GlobSet> {
    let mut set = GlobSet::builder();
    for pattern in patterns {
        let plain = pattern.trim_start_matches('!').trim_start_matches("./");
        let mut glob = GlobBuilder::new(plain.trim_end_matches('/'));
        set.add(glob.literal_separator(true).build()?);
    }
    Ok(set.build()?)
}

/// Everything connected to `selected`. A dependency outside `bounds` is someone else's.
fn related(
    selected: &BTreeSet<Utf8PathBuf>,
    file: &str,
    manifests: &mut Manifests,
    bounds: &Utf8Path,
) -> Result<BTreeSet<Utf8PathBuf>> {
    let mut ties: Vec<(Utf8PathBuf, Utf8PathBuf)> = Vec::new();
    let mut unvisited: Vec<Utf8PathBuf> = manifests.keys().cloned().collect();
    while let Some(folder) = unvisited.pop() {
        let written = manifests[&folder].dependency_folders.clone();
        let dependencies = written
            .iter()
            .flat_map(|path| canonical(&folder.join(path)));
        for dependency in dependencies.filter(|dependency| dependency.starts_with(bounds)) {
            if !manifests.contains_key(&dependency) {
                let Ok(manifest) = Manifest::read(&dependency, file) else {
                    continue;
                };
                manifests.insert(dependency.clone(), manifest);
                unvisited.push(dependency.clone());
            }
            ties.push((folder.clone(), dependency));
        }
    }
    for root in selected.iter().flat_map(|one| one.ancestors()).unique() {
        let members = members(root, file, manifests)?.into_iter();
        ties.extend(members.map(|member| (root.to_owned(), member)));
    }

    let mut related = selected.clone();
    let is_loose = |set: &BTreeSet<_>, (a, b): &(_, _)| set.contains(a) != set.contains(b);
    while let Some((a, b)) = ties.iter().find(|tie| is_loose(&related, tie)) {
        related.extend([a.clone(), b.clone()]);
    }
    Ok(related)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Folder;

    /// Each package's folder, starred if it is selected.
    fn layout(folder: &Folder, from: &str) -> String {
        let project = discover(&folder.path().join(from)).unwrap();
        let root = RelPath::under(folder.path(), &project.root).unwrap();
        let star = |package: &Package| if package.is_selected { "*" } else { "" };
        format!(
            "/{root}: {}",
            project
                .packages
                .iter()
                .map(|package| format!("{}{}", package.name, star(package)))
                .join(" ")
        )
    }

    #[test]
    fn a_workspace_is_whole_from_its_root_and_from_a_member() {
        let folder = Folder::with(&[
            ("pubspec.yaml", "name: all\nworkspace: [app, core]"),
            ("app/pubspec.yaml", "name: app\nresolution: workspace"),
            ("core/pubspec.yaml", "name: core\nresolution: workspace"),
            ("core/lib/a.dart", ""),
            ("sample/pubspec.yaml", "name: sample"),
        ]);
        assert_eq!(layout(&folder, ""), "/: all* app* core*");
        assert_eq!(layout(&folder, "core/lib"), "/: all app core*");
        assert_eq!(layout(&folder, "sample"), "/sample: sample*");
    }

    #[test]
    fn a_node_workspace_is_a_project_of_its_own_inside_a_flutter_app() {
        let folder = Folder::with(&[
            ("pubspec.yaml", "name: app"),
            (
                "api/package.json",
                r#"{"name": "all", "workspaces": ["libs/*", "!libs/old"]}"#,
            ),
            (
                "api/libs/tax/package.json",
                r#"{"name": "tax", "scripts": {"test": "jest"}}"#,
            ),
            ("api/libs/tax/esm/package.json", r#"{"type": "module"}"#),
            ("api/libs/old/package.json", r#"{"name": "old"}"#),
        ]);
        assert_eq!(layout(&folder, ""), "/: app*");
        assert_eq!(layout(&folder, "api"), "/api: all* tax*");
        assert_eq!(layout(&folder, "api/libs/tax/esm"), "/api: all tax*");
    }

    #[test]
    fn a_melos_root_needs_no_pubspec() {
        let folder = Folder::with(&[
            (
                "melos.yaml",
                "name: all\npackages: ['packages/**']\nignore: ['**/old']",
            ),
            ("packages/app/pubspec.yaml", "name: app"),
            ("packages/core/pubspec.yaml", "name: core"),
            ("packages/old/pubspec.yaml", "name: old"),
        ]);
        assert_eq!(layout(&folder, ""), "/: app* core*");
        assert_eq!(layout(&folder, "packages/core"), "/: app core*");
    }

    #[test]
    fn path_dependencies_tie_packages_in_both_directions() {
        let folder = Folder::with(&[
            (".git/HEAD", ""),
            (
                "mes apps/app/pubspec.yaml",
                "name: app\ndependencies:\n  core: {path: ../core}",
            ),
            ("mes apps/core/pubspec.yaml", "name: core"),
            ("other/pubspec.yaml", "name: [broken"),
        ]);
        assert_eq!(layout(&folder, "mes apps/app"), "/mes apps: app* core");
        assert_eq!(layout(&folder, "mes apps/core"), "/mes apps: app core*");
    }

    #[test]
    fn without_git_only_nearby_packages_are_tied() {
        let far = Folder::with(&[("pubspec.yaml", "name: far")]);
        let app = format!(
            "name: app\ndependencies:\n  core: {{path: ../core}}\n  far: {{path: '{}'}}",
            far.path()
        );
        let folder = Folder::with(&[
            ("app/pubspec.yaml", &app),
            ("core/pubspec.yaml", "name: core"),
        ]);
        assert_eq!(layout(&folder, "app"), "/: app* core");
        assert_eq!(layout(&folder, "core"), "/: app core*");
    }

    #[test]
    fn errors_name_the_broken_pubspec_or_a_nearby_package() {
        let folder = Folder::with(&[
            ("app/pubspec.yaml", "name: app"),
            ("bad/pubspec.yaml", "name: [broken"),
        ]);
        assert!(
            discover(folder.path())
                .unwrap_err()
                .to_string()
                .contains("try `-C ")
        );
        assert!(
            format!("{:#}", discover(&folder.path().join("bad")).unwrap_err()).contains("line 1")
        );
    }

    #[test]
    fn a_folder_of_loose_packages_names_them_all() {
        let packages = [
            "a/pubspec.yaml",
            "a/example/pubspec.yaml",
            "pkgs/b/pubspec.yaml",
        ];
        let folder = Folder::with(&packages.map(|file| (file, "name: any")));
        assert!(
            discover(folder.path())
                .unwrap_err()
                .to_string()
                .ends_with("run in one of them: a, pkgs/b")
        );
    }

    #[test]
    fn a_pubspec_that_pub_refuses_is_refused_in_one_line() {
        for (text, cause) in [
            ("", "no `name`"),
            ("version: 1.0.0", "no `name`"),
            ("name: a\nflutter:\n\tb: c", "tabs"),
        ] {
            let error = format!(
                "{:#}",
                discover(Folder::with(&[("pubspec.yaml", text)]).path()).unwrap_err()
            );
            assert!(error.contains(cause) && !error.contains('\n'), "{error}");
        }
    }
}
