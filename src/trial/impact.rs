//! Which suites a changed file can affect. In doubt, it can.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    fs,
};

use rayon::prelude::*;

use crate::{
    path::RelPath,
    project::{Codebase, Package, Resolution},
    semantic::Target,
    syntax::{Language, Source},
};

/// Libraries that can open any file, and the words that show a use of that power.
const FILE_ACCESS: &[(&str, &[&str])] = &[
    (
        "dart:io",
        &["File", "Directory", "Link", "Process", "FileSystemEntity"],
    ),
    ("dart:isolate", &["spawnUri", "resolvePackageUri"]),
    ("package:test", &["spawnHybridUri", "spawnHybridCode"]),
    ("package:file/local.dart", &[]),
    ("package:analyzer/", &[]),
    ("package:build_test/", &[]),
    ("package:build_verify/", &[]),
    ("package:test_process/", &[]),
    ("package:process", &[]),
    ("package:universal_io/", &[]),
];

/// The project's import graph, read backwards.
pub struct Impact {
    importers: HashMap<RelPath, Vec<RelPath>>,
    /// Files that can read others at run time, or whose imports cannot all be followed.
    opaque: Vec<RelPath>,
    /// Folders whose code is used by something that the graph does not show.
    used_unseen: Vec<RelPath>,
}

impl Impact {
    pub fn new(code: &Codebase, suites: &[RelPath], resolutions: &[Resolution]) -> Self {
        let sources = code.sources_where(|source| Language::is_dart(source.path()));
        let edges: Vec<(&RelPath, (Vec<RelPath>, bool))> = sources
            .par_iter()
            .map(|source| (source.path(), imports_of(code, source)))
            .collect();
        let mut impact = Self {
            importers: HashMap::new(),
            opaque: Vec::new(),
            used_unseen: used_unseen(code, resolutions),
        };
        for (path, (imports, is_opaque)) in edges {
            impact.link(path, imports);
            impact.opaque.extend(is_opaque.then(|| path.clone()));
        }
        for suite in suites {
            impact.link(suite, code.entry_points(suite));
            // JavaScript can load any file by a computed name, and a manifest stands for a whole command.
            impact
                .opaque
                .extend((!Language::is_dart(suite)).then(|| suite.clone()));
        }
        let unreadable = impact.importers.keys().filter(|path| {
            code.source(path).is_none()
                && (code.exists(path) || code.is_linked(path) || code.package_of(path).is_none())
        });
        impact
            .opaque
            .extend(unreadable.cloned().collect::<Vec<_>>());
        impact
    }

    fn link(&mut self, importer: &RelPath, imports: Vec<RelPath>) {
        for import in imports {
            self.importers
                .entry(import)
                .or_default()
                .push(importer.clone());
        }
    }

    /// Those of `suites` that a change to `changed` can affect. `patched` are the files that differ from the disk.
    pub fn affected<'a>(
        &self,
        code: &Codebase,
        patched: &[RelPath],
        changed: &RelPath,
        suites: &'a [RelPath],
    ) -> BTreeSet<&'a RelPath> {
        let is_data = !Language::is_dart(changed) && !is_note(code, changed);
        if is_data
            || self
                .used_unseen
                .iter()
                .any(|folder| changed.is_under(folder))
        {
            return suites.iter().collect();
        }
        let new_edges: Vec<_> = patched
            .iter()
            .filter_map(|path| Some((path, imports_of(code, code.source(path)?))))
            .collect();
        let newly_opaque = new_edges
            .iter()
            .filter(|(_, (_, is_opaque))| *is_opaque)
            .map(|(path, _)| *path);
        let mut unvisited: Vec<&RelPath> = self
            .opaque
            .iter()
            .chain(newly_opaque)
            .chain([changed])
            .collect();
        let mut reached = HashSet::new();
        while let Some(path) = unvisited.pop() {
            if reached.insert(path) {
                unvisited.extend(self.importers.get(path).into_iter().flatten());
                unvisited.extend(
                    new_edges
                        .iter()
                        .filter(|(_, (imports, _))| imports.contains(path))
                        .map(|(importer, _)| *importer),
                );
            }
        }
        suites
            .iter()
            .filter(|suite| reached.contains(suite))
            .collect()
    }

    /// Those of `suites` that can open any file.
    pub fn opening_files<'a>(
        &self,
        code: &Codebase,
        suites: &'a [RelPath],
    ) -> BTreeSet<&'a RelPath> {
        // Nothing imports an editor's backup, so it affects just these.
        self.affected(code, &[], &RelPath::root().child("~"), suites)
    }

    /// Whether a file is an editor's, or output that the user has saved at the top of a package and that no code names.
    pub fn is_litter(code: &Codebase, path: &RelPath) -> bool {
        let is_output = matches!(path.extension(), Some("log" | "diff" | "patch"))
            && code
                .package_of(path)
                .is_none_or(|package| package.folder == path.parent());
        let is_named = || {
            !code
                .sources_where(|source| source.text().contains(path.file_name()))
                .is_empty()
        };
        is_editors(path) || (is_output && !is_named())
    }
}

fn is_editors(path: &RelPath) -> bool {
    matches!(path.extension(), Some("swp" | "swo" | "iml"))
        || path.file_name() == ".DS_Store"
        || path.as_str().ends_with('~')
}

/// Notes, logs and editors' files, which only a test that opens files could see.
fn is_note(code: &Codebase, path: &RelPath) -> bool {
    let pubspec = code
        .package_of(path)
        .and_then(|package| code.source(&package.manifest));
    let is_declared =
        |name: &str| pubspec.is_some_and(|pubspec| pubspec.text().contains(&format!("- {name}")));
    let outermost = code
        .package_of(path)
        .and_then(|package| path.strip_folder(&package.folder)?.split('/').next());
    let is_asset = path
        .components()
        .any(|folder| matches!(folder, "assets" | "test" | "lib"))
        || outermost.is_some_and(is_declared);
    is_editors(path)
        || (!is_asset && matches!(path.extension(), Some("md" | "log" | "diff" | "patch")))
}

/// The project files that `source` names, and whether it can depend on any other.
fn imports_of(code: &Codebase, source: &Source) -> (Vec<RelPath>, bool) {
    let mut files = Vec::new();
    let mut is_opaque = false;
    for uri in source
        .directives()
        .iter()
        .flat_map(|directive| directive.uris())
    {
        match code.resolve(source.path(), uri) {
            Target::File(path) => files.push(path),
            Target::Unknown => is_opaque = true,
            Target::Sdk(_) | Target::Dependency(_) => {
                let is_used = |word: &&str| {
                    code.library_files(source)
                        .iter()
                        .any(|file| file.mentions(word))
                };
                let grants = FILE_ACCESS
                    .iter()
                    .filter(|(library, _)| uri.starts_with(library));
                is_opaque |= grants
                    .into_iter()
                    .any(|(_, words)| words.is_empty() || words.iter().any(is_used));
            }
        }
    }
    (files, is_opaque)
}

/// Build hooks, sources bundled as assets, plugins, and packages that a dependency imports in turn.
fn used_unseen(code: &Codebase, resolutions: &[Resolution]) -> Vec<RelPath> {
    let outside: BTreeSet<_> = resolutions
        .iter()
        .flat_map(|found| &found.roots)
        .filter(|(name, _)| code.package_named(name).is_none())
        .collect();
    let pubspecs: Vec<String> = outside
        .into_iter()
        .filter_map(|(_, root)| fs::read_to_string(root.join("pubspec.yaml")).ok())
        .collect();
    let is_needed_outside = |package: &Package| {
        let naming = pubspecs
            .iter()
            .filter(|text| text.contains(&format!(" {}:", package.name)));
        naming
            .filter_map(|text| Package::parse(RelPath::root(), text).ok())
            .any(|other| other.dependencies.contains(&package.name))
    };
    let mut folders = Vec::new();
    for package in code.packages() {
        let pubspec = code
            .text(&package.folder.child("pubspec.yaml"))
            .unwrap_or_default();
        folders.push(package.folder.child("hook"));
        if is_needed_outside(package)
            || pubspec.contains("- lib/")
            || pubspec.contains("dartPluginClass")
        {
            folders.push(package.lib());
        }
    }
    folders
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;
    use crate::{
        patch::Patch,
        testing::{codebase, path},
    };

    fn project(extra: &[(&str, &str)]) -> Codebase {
        let files = [
            ("lib/a.dart", ""),
            ("lib/b.dart", "export 'a.dart';"),
            ("lib/c.dart", ""),
            ("test/b_test.dart", "import 'package:app/b.dart';"),
            ("test/c/c_test.dart", "import 'package:app/c.dart';"),
        ];
        codebase(&[&files, extra].concat())
    }

    fn affected(code: &Codebase, changed: &str) -> String {
        let suites = [path("test/b_test.dart"), path("test/c/c_test.dart")];
        Impact::new(code, &suites, &[])
            .affected(code, &[], &path(changed), &suites)
            .iter()
            .map(|suite| &suite.file_name()[..1])
            .join("")
    }

    #[test]
    fn a_source_affects_the_suites_that_reach_it() {
        assert_eq!(affected(&project(&[]), "lib/a.dart"), "b");
        assert_eq!(affected(&project(&[]), "test/c/c_test.dart"), "c");
    }

    #[test]
    fn the_test_config_counts_with_its_imports() {
        assert_eq!(
            affected(
                &project(&[(
                    "test/c/flutter_test_config.dart",
                    "import 'package:app/a.dart';"
                )]),
                "lib/a.dart"
            ),
            "bc"
        );
    }

    #[test]
    fn data_affects_every_suite_and_notes_affect_none() {
        assert_eq!(affected(&project(&[]), "assets/prices.json"), "bc");
        assert_eq!(affected(&project(&[]), "README.md"), "");
    }

    #[test]
    fn a_suite_that_opens_files_is_affected_by_anything() {
        let code = project(&[(
            "lib/c.dart",
            "import 'dart:io'; final text = File('lib/a.dart');",
        )]);
        assert_eq!(affected(&code, "lib/a.dart"), "bc");
    }

    #[test]
    fn an_import_that_the_patch_adds_counts() {
        let (code, suites) = (project(&[]), [path("test/c/c_test.dart")]);
        let patched = code.with(&Patch::creating(path("lib/c.dart"), "import 'a.dart';"));
        assert_eq!(
            Impact::new(&code, &suites, &[])
                .affected(
                    &patched,
                    &[path("lib/c.dart")],
                    &path("lib/a.dart"),
                    &suites
                )
                .len(),
            1
        );
    }
}
