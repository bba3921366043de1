//! Finding the packages that belong together: workspaces, melos repositories and path dependencies.

use std::{
    collections::{BTreeMap, BTreeSet},
    env, fs,
};

use anyhow::{Context, Result, bail};
use camino::{Utf8Path, Utf8PathBuf};
use globset::{GlobBuilder, GlobSet};
use itertools::Itertools;
use serde::Deserialize;

use super::{Package, Project, files::is_tool_folder, package::Pubspec};
use crate::{path::RelPath, platform::canonical};

const PUBSPEC: &str = "pubspec.yaml";
const MELOS: &str = "melos.yaml";
/// Deep enough for `packages/group/plugin/plugin_android/example`.
const SEARCH_DEPTH: usize = 7;

type Pubspecs = BTreeMap<Utf8PathBuf, Pubspec>;

pub(super) fn discover(folder: &Utf8Path) -> Result<Project> {
    let folder = canonical(folder).with_context(|| format!("cannot open {folder}"))?;
    let Some(home) = folder.ancestors().find(|folder| folder.join(PUBSPEC).is_file() || folder.join(MELOS).is_file())
    else {
        let hint = pubspecs_below(&folder, 3).keys().next().map(|package| format!("; try `-C {package}`"));
        bail!("found no {PUBSPEC} in {folder} or above it{}", hint.unwrap_or_default());
    };
    let git_top = home.ancestors().find(|folder| folder.join(".git").exists());
    let is_workspace = |folder: &&Utf8Path| {
        folder.join(MELOS).is_file() || read(folder).is_ok_and(|pubspec| pubspec.workspace.is_some())
    };
    let searched = git_top.or_else(|| home.ancestors().filter(is_workspace).last()).unwrap_or(home);

    let mut pubspecs = pubspecs_below(searched, SEARCH_DEPTH);
    let bounds = git_top.unwrap_or_else(|| neighbourhood(searched));
    if let Some(parent) = searched.parent().filter(|parent| parent.starts_with(bounds)) {
        pubspecs.extend(pubspecs_below(parent, 2));
    }
    if home.join(PUBSPEC).is_file() {
        pubspecs.insert(home.to_owned(), read(home)?);
    }
    let mut selected = members(home, &pubspecs)?;
    selected.insert(home.to_owned());
    let related = related(&selected, &mut pubspecs, bounds)?;

    let root = home.ancestors().find(|above| related.iter().all(|folder| folder.starts_with(above))).unwrap_or(home);
    let packages = related.iter().filter_map(|folder| {
        Some(Package::new(RelPath::under(root, folder)?, pubspecs.get(folder)?, selected.contains(folder)))
    });
    Ok(Project {
        packages: packages.collect(),
        home: RelPath::under(root, home).unwrap_or_default(),
        repository: if root.starts_with(searched) { searched } else { root }.to_owned(),
        root: root.to_owned(),
    })
}

/// With no repository to draw the line, packages belong together only if they lie close by.
fn neighbourhood(folder: &Utf8Path) -> &Utf8Path {
    let shared =
        [env::home_dir(), Some(env::temp_dir())].map(|shared| shared.and_then(|path| dunce::canonicalize(path).ok()));
    let is_own = |above: &&Utf8Path| {
        above.components().count() > 2 && !shared.iter().flatten().any(|shared| shared.starts_with(above))
    };
    folder.ancestors().take(3).take_while(is_own).last().unwrap_or(folder)
}

fn read(folder: &Utf8Path) -> Result<Pubspec> {
    let parse = |path: Utf8PathBuf| {
        let text = fs::read_to_string(&path).map_err(Into::into);
        text.and_then(|text| Pubspec::parse(&text)).with_context(|| format!("cannot read {path}"))
    };
    let mut pubspec = parse(folder.join(PUBSPEC))?;
    if let Ok(overrides) = parse(folder.join("pubspec_overrides.yaml")) {
        pubspec.dependency_overrides = overrides.dependency_overrides.or(pubspec.dependency_overrides);
    }
    Ok(pubspec)
}

/// Unreadable pubspecs are passed over: repositories keep templates and broken samples.
fn pubspecs_below(top: &Utf8Path, depth: usize) -> Pubspecs {
    let walk =
        ignore::WalkBuilder::new(top).max_depth(Some(depth)).filter_entry(|entry| !is_tool_folder(entry)).build();
    let files = walk.flatten().filter(|entry| entry.file_name() == PUBSPEC);
    let folders = files.filter_map(|entry| Some(Utf8Path::from_path(entry.path().parent()?)?.to_owned()));
    folders.filter_map(|folder| Some((folder.clone(), read(&folder).ok()?))).collect()
}

/// The members of the pub workspace or melos repository whose root is `folder`.
fn members(folder: &Utf8Path, pubspecs: &Pubspecs) -> Result<BTreeSet<Utf8PathBuf>> {
    let is_workspace = pubspecs.get(folder).is_some_and(|pubspec| pubspec.workspace.is_some());
    let (listed, ignored) = melos_globs(folder)?;
    let is_member = |(candidate, pubspec): &(&Utf8PathBuf, &Pubspec)| {
        RelPath::under(folder, candidate).is_some_and(|path| {
            (is_workspace && pubspec.resolution.as_deref() == Some("workspace"))
                || (listed.is_match(path.as_str()) && !ignored.is_match(path.as_str()))
        })
    };
    Ok(pubspecs.iter().filter(is_member).map(|(member, _)| member.clone()).collect())
}

fn melos_globs(folder: &Utf8Path) -> Result<(GlobSet, GlobSet)> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Melos {
        packages: Vec<String>,
        ignore: Vec<String>,
    }
    let path = folder.join(MELOS);
    let melos: Melos = match fs::read_to_string(&path) {
        Ok(text) => serde_saphyr::from_str(&text).with_context(|| format!("cannot read {path}"))?,
        Err(_) => Melos::default(),
    };
    let compile = |patterns: &[String]| -> Result<GlobSet> {
        let glob = |pattern: &String| {
            GlobBuilder::new(pattern.trim_start_matches("./").trim_end_matches('/')).literal_separator(true).build()
        };
        Ok(GlobSet::new(patterns.iter().map(glob).try_collect::<_, Vec<_>, _>()?)?)
    };
    Ok((compile(&melos.packages)?, compile(&melos.ignore)?))
}

/// Everything connected to `selected`. A dependency outside `bounds` is someone else's.
fn related(
    selected: &BTreeSet<Utf8PathBuf>,
    pubspecs: &mut Pubspecs,
    bounds: &Utf8Path,
) -> Result<BTreeSet<Utf8PathBuf>> {
    let mut ties: Vec<(Utf8PathBuf, Utf8PathBuf)> = Vec::new();
    let mut unvisited: Vec<Utf8PathBuf> = pubspecs.keys().cloned().collect();
    while let Some(folder) = unvisited.pop() {
        let written = pubspecs[&folder].dependency_folders().filter_map(|path| canonical(&folder.join(path)).ok());
        for dependency in written.filter(|dependency| dependency.starts_with(bounds)).collect_vec() {
            if !pubspecs.contains_key(&dependency) {
                let Ok(pubspec) = read(&dependency) else { continue };
                pubspecs.insert(dependency.clone(), pubspec);
                unvisited.push(dependency.clone());
            }
            ties.push((folder.clone(), dependency));
        }
    }
    let possible_roots: BTreeSet<&Utf8Path> = selected.iter().flat_map(|folder| folder.ancestors()).collect();
    for root in possible_roots {
        ties.extend(members(root, pubspecs)?.into_iter().map(|member| (root.to_owned(), member)));
    }

    let mut related = selected.clone();
    while let Some((a, b)) = ties.iter().find(|(a, b)| related.contains(a) != related.contains(b)) {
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
            project.packages.iter().map(|package| format!("{}{}", package.name, star(package))).join(" ")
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
    fn a_melos_root_needs_no_pubspec() {
        let folder = Folder::with(&[
            ("melos.yaml", "name: all\npackages: ['packages/**']\nignore: ['**/old']"),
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
            ("mes apps/app/pubspec.yaml", "name: app\ndependencies:\n  core: {path: ../core}"),
            ("mes apps/core/pubspec.yaml", "name: core"),
            ("other/pubspec.yaml", "name: [broken"),
        ]);
        assert_eq!(layout(&folder, "mes apps/app"), "/mes apps: app* core");
        assert_eq!(layout(&folder, "mes apps/core"), "/mes apps: app core*");
    }

    #[test]
    fn without_git_only_nearby_packages_are_tied() {
        let far = Folder::with(&[("pubspec.yaml", "name: far")]);
        let app = format!("name: app\ndependencies:\n  core: {{path: ../core}}\n  far: {{path: '{}'}}", far.path());
        let folder = Folder::with(&[("app/pubspec.yaml", &app), ("core/pubspec.yaml", "name: core")]);
        assert_eq!(layout(&folder, "app"), "/: app* core");
        assert_eq!(layout(&folder, "core"), "/: app core*");
    }

    #[test]
    fn errors_name_the_broken_pubspec_or_a_nearby_package() {
        let folder = Folder::with(&[("app/pubspec.yaml", "name: app"), ("bad/pubspec.yaml", "name: [broken")]);
        assert!(discover(folder.path()).unwrap_err().to_string().contains("try `-C "));
        assert!(format!("{:#}", discover(&folder.path().join("bad")).unwrap_err()).contains("line 1"));
    }
}
