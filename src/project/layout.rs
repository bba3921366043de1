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
    files::is_tool_folder,
    manifest::{MELOS, Manifest, PACKAGE_JSON, PUBSPEC, member_globs},
};
use crate::{path::RelPath, platform::canonical};

/// Deep enough for `packages/group/plugin/plugin_android/example`.
const SEARCH_DEPTH: usize = 7;

type Manifests = BTreeMap<Utf8PathBuf, Manifest>;

pub(super) fn discover(folder: &Utf8Path) -> Result<Project> {
    let folder = canonical(folder).with_context(|| format!("cannot open {folder}"))?;
    if let Some((home, file)) = folder
        .ancestors()
        .find_map(|folder| Some((folder, manifest_in(folder)?)))
    {
        return around(home, file);
    }
    let mut configurations = folder
        .ancestors()
        .flat_map(|folder| PROJECT_FILES.map(|name| (folder, name)));
    let Some((home, name)) = configurations.find(|(folder, name)| folder.join(name).is_file())
    else {
        bail!(
            "found no {PUBSPEC}, nor a {PACKAGE_JSON} with tests, in {folder} or above it{}",
            hint(&folder).unwrap_or_default()
        );
    };
    Ok(Project {
        packages: vec![Package::of_configuration(
            home.file_name().unwrap_or_default(),
            RelPath::root().child(name),
        )],
        home: RelPath::root(),
        repository: git_top(home).unwrap_or(home).to_owned(),
        root: home.to_owned(),
    })
}

/// Points at the packages below a folder that is none itself. Their examples are not worth naming.
fn hint(folder: &Utf8Path) -> Option<String> {
    const NAMED: usize = 10;
    let below = [PUBSPEC, PACKAGE_JSON]
        .into_iter()
        .flat_map(|file| manifests_below(folder, file, 3).into_keys());
    let below = below
        .filter(|package| package != folder)
        .unique()
        .collect_vec();
    let is_outermost = |package: &&Utf8PathBuf| {
        !package
            .ancestors()
            .skip(1)
            .any(|above| below.iter().any(|it| it == above))
    };
    match below.iter().filter(is_outermost).collect_vec().as_slice() {
        [] => None,
        [package] => Some(format!("; try `-C {package}`")),
        packages => {
            let names = packages
                .iter()
                .take(NAMED)
                .filter_map(|package| RelPath::under(folder, package))
                .join(", ");
            let more = if packages.len() > NAMED {
                " and more"
            } else {
                ""
            };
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
    let has_tests = ["\"test\"", "\"jest\"", "\"vitest\"", "\"mocha\""]
        .iter()
        .any(|key| text.contains(key));
    let has_test_folder = ["test", "tests", "__tests__"]
        .iter()
        .any(|name| folder.join(name).is_dir());
    (has_tests || has_test_folder || is_workspace(folder, PACKAGE_JSON)).then_some(PACKAGE_JSON)
}

fn git_top(folder: &Utf8Path) -> Option<&Utf8Path> {
    folder
        .ancestors()
        .find(|folder| folder.join(".git").exists())
}

fn is_workspace(folder: &Utf8Path, file: &str) -> bool {
    !member_globs(folder, file).is_ok_and(|globs| globs.is_empty())
        || Manifest::read(folder, file).is_ok_and(|manifest| manifest.is_pub_workspace)
}

/// The project of the package or workspace in `home`, whose packages each have a `file`.
fn around(home: &Utf8Path, file: &str) -> Result<Project> {
    let git_top = git_top(home);
    let searched = git_top
        .or_else(|| home.ancestors().filter(|it| is_workspace(it, file)).last())
        .unwrap_or(home);

    let mut manifests = manifests_below(searched, file, SEARCH_DEPTH);
    let bounds = git_top.unwrap_or_else(|| neighbourhood(searched));
    if let Some(parent) = searched
        .parent()
        .filter(|parent| parent.starts_with(bounds))
    {
        manifests.extend(manifests_below(parent, file, 2));
    }
    if home.join(file).is_file() {
        manifests.insert(home.to_owned(), Manifest::read(home, file)?);
    }
    let mut selected = members(home, file, &manifests)?;
    selected.insert(home.to_owned());
    let related = related(&selected, file, &mut manifests, bounds)?;

    let root = home
        .ancestors()
        .find(|above| related.iter().all(|folder| folder.starts_with(above)))
        .unwrap_or(home);
    let packages = related.iter().filter_map(|folder| {
        Some(Package::new(
            RelPath::under(root, folder)?.child(file),
            manifests.get(folder)?,
            selected.contains(folder),
        ))
    });
    Ok(Project {
        packages: packages.collect(),
        home: RelPath::under(root, home).unwrap_or_default(),
        repository: if root.starts_with(searched) {
            searched
        } else {
            root
        }
        .to_owned(),
        root: root.to_owned(),
    })
}

/// With no repository to draw the line, packages belong together only if they lie close by.
fn neighbourhood(folder: &Utf8Path) -> &Utf8Path {
    let shared = [env::home_dir(), Some(env::temp_dir())]
        .map(|shared| shared.and_then(|path| dunce::canonicalize(path).ok()));
    let is_own = |above: &&Utf8Path| {
        above.components().count() > 2
            && !shared
                .iter()
                .flatten()
                .any(|shared| shared.starts_with(above))
    };
    folder
        .ancestors()
        .take(3)
        .take_while(is_own)
        .last()
        .unwrap_or(folder)
}

/// Unreadable manifests are passed over: repositories keep templates and broken samples.
fn manifests_below(top: &Utf8Path, file: &str, depth: usize) -> Manifests {
    let walk = ignore::WalkBuilder::new(top)
        .max_depth(Some(depth))
        .filter_entry(|entry| !is_tool_folder(entry))
        .build();
    let files = walk.flatten().filter(|entry| entry.file_name() == file);
    let folders =
        files.filter_map(|entry| Some(Utf8Path::from_path(entry.path().parent()?)?.to_owned()));
    folders
        .filter_map(|folder| Some((folder.clone(), Manifest::read(&folder, file).ok()?)))
        .collect()
}

/// The members of the workspace whose root is `folder`.
fn members(folder: &Utf8Path, file: &str, manifests: &Manifests) -> Result<BTreeSet<Utf8PathBuf>> {
    let is_pub_workspace = manifests
        .get(folder)
        .is_some_and(|manifest| manifest.is_pub_workspace);
    let (ignored, listed): (Vec<_>, Vec<_>) = member_globs(folder, file)?
        .into_iter()
        .partition(|it| it.starts_with('!'));
    let (ignored, listed) = (glob_set(&ignored)?, glob_set(&listed)?);
    let is_member = |(candidate, manifest): &(&Utf8PathBuf, &Manifest)| {
        RelPath::under(folder, candidate).is_some_and(|path| {
            (is_pub_workspace && manifest.joins_pub_workspace)
                || (listed.is_match(path.as_str()) && !ignored.is_match(path.as_str()))
        })
    };
    Ok(manifests
        .iter()
        .filter(is_member)
        .map(|(member, _)| member.clone())
        .collect())
}

fn glob_set(patterns: &[String]) -> Result<GlobSet> {
    let glob = |pattern: &String| {
        let plain = pattern
            .trim_start_matches('!')
            .trim_start_matches("./")
            .trim_end_matches('/');
        GlobBuilder::new(plain).literal_separator(true).build()
    };
    Ok(GlobSet::new(
        patterns.iter().map(glob).try_collect::<_, Vec<_>, _>()?,
    )?)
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
        let written = manifests[&folder]
            .dependency_folders
            .iter()
            .filter_map(|path| canonical(&folder.join(path)).ok());
        for dependency in written
            .filter(|dependency| dependency.starts_with(bounds))
            .collect_vec()
        {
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
    let possible_roots: BTreeSet<&Utf8Path> = selected
        .iter()
        .flat_map(|folder| folder.ancestors())
        .collect();
    for root in possible_roots {
        ties.extend(
            members(root, file, manifests)?
                .into_iter()
                .map(|member| (root.to_owned(), member)),
        );
    }

    let mut related = selected.clone();
    while let Some((a, b)) = ties
        .iter()
        .find(|(a, b)| related.contains(a) != related.contains(b))
    {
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
