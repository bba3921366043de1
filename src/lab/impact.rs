//! What can affect each suite, summed up in a key. In doubt, a file can.
//!
//! A suite's key is a digest of the content of all those files. Two trees that give it the same key give it the same
//! result, so "rerun what a patch affects" needs no bookkeeping of its own.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    fs,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash},
};

use itertools::Itertools;
use petgraph::{algo::kosaraju_scc, graph::DiGraph};
use rayon::prelude::*;

use crate::{
    path::RelPath,
    project::{Binaries, Codebase, Package, Resolution},
    semantic::{Target, may_open_files},
    syntax::{Language, Source},
};

pub(super) type Key = u64;
pub(super) type Keys = BTreeMap<RelPath, Key>;

pub struct Impact {
    suites: Vec<RelPath>,
    /// The files on disk.
    files: BTreeMap<RelPath, File>,
    /// Folders whose code is used by something that imports do not show.
    used_unseen: Vec<RelPath>,
}

#[derive(Clone, Default)]
struct File {
    content: Key,
    imports: Vec<RelPath>,
    /// Whether it can read other files at run time, or has imports that cannot be followed.
    is_opaque: bool,
    /// Whether every suite may depend on it.
    is_data: bool,
}

impl Impact {
    pub(super) fn new<'a>(
        code: &Codebase,
        suites: impl IntoIterator<Item = &'a RelPath>,
        resolutions: &[Resolution],
    ) -> Self {
        let mut impact = Self {
            suites: suites.into_iter().cloned().collect(),
            files: BTreeMap::new(),
            used_unseen: used_unseen(code, resolutions),
        };
        let paths = code
            .paths()
            .filter(|path| !Self::is_litter(code, path))
            .collect_vec();
        impact.files = paths
            .into_par_iter()
            .map(|path| (path.clone(), impact.read(code, path, false)))
            .collect();
        impact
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

    pub(super) fn key_of_everything(&self) -> Key {
        key(self.files.values().map(|file| file.content).collect_vec())
    }

    /// The key of each suite in `code`. With `touched`, it is as if those files had changed, and some other too.
    pub(super) fn keys(&self, code: &Codebase, touched: Option<&BTreeSet<RelPath>>) -> Keys {
        let patch = code.patch();
        // A part can begin to use what its library imports.
        let libraries = patch
            .paths()
            .filter_map(|path| Some(code.library_of(code.source(path)?).path()));
        let reread = patch
            .paths()
            .chain(libraries)
            .chain(touched.into_iter().flatten());
        let mut changed: BTreeMap<&RelPath, File> = reread
            .map(|path| (path, self.read(code, path, patch.change(path).is_some())))
            .collect();
        for path in touched.into_iter().flatten() {
            changed
                .entry(path)
                .and_modify(|file| file.content = key((path, file.content)));
        }
        let mut files: BTreeMap<&RelPath, &File> = self.files.iter().collect();
        files.extend(changed.iter().map(|(path, file)| (*path, file)));

        let present = || files.values().filter(|file| file.content != Key::default());
        let everything = key((
            present().map(|file| file.content).collect_vec(),
            touched.is_some(),
        ));
        let data = key(present()
            .filter(|file| file.is_data)
            .map(|file| file.content)
            .collect_vec());
        let closures = closure_keys(code, &files, everything);
        let of_suite = |suite: &RelPath| {
            // JavaScript can load any file by a computed name, and a manifest stands for a whole command.
            if !Language::is_dart(suite) {
                return everything;
            }
            key((
                data,
                code.entry_points(suite)
                    .iter()
                    .map(|entry| closures.get(entry))
                    .collect_vec(),
            ))
        };
        self.suites
            .iter()
            .map(|suite| (suite.clone(), of_suite(suite)))
            .collect()
    }

    pub(super) fn is_used_unseen(&self, path: &RelPath) -> bool {
        self.used_unseen.iter().any(|folder| path.is_under(folder))
    }

    /// Data on disk is known by its stamp, since there may be a great deal of it.
    fn read(&self, code: &Codebase, path: &RelPath, is_patched: bool) -> File {
        let is_dart = Language::is_dart(path);
        let stamp = code.listing().files.get(path).filter(|_| !is_patched);
        let source = (is_dart || stamp.is_none())
            .then(|| code.source(path))
            .flatten();
        let (imports, is_opaque) = match source {
            Some(source) if is_dart => imports_of(code, source),
            _ => (Vec::new(), is_dart && code.exists(path)),
        };
        let content = match source {
            Some(source) => key((path, source.text())),
            None => stamp.map(|stamp| key((path, stamp))).unwrap_or_default(),
        };
        File {
            content,
            imports,
            is_opaque,
            is_data: self.is_used_unseen(path) || !(is_dart || is_note(code, path)),
        }
    }
}

/// The keys of a tree that also holds `binaries`, on which every suite may depend.
pub(super) fn with_binaries(mut keys: Keys, binaries: &Binaries) -> Keys {
    if !binaries.is_empty() {
        let bytes = key(binaries);
        keys.values_mut().for_each(|own| *own = key((*own, bytes)));
    }
    keys
}

/// Those of `suites` whose keys differ.
pub(super) fn differing(one: &Keys, other: &Keys, suites: &[RelPath]) -> Vec<RelPath> {
    suites
        .iter()
        .filter(|suite| one.get(*suite) != other.get(*suite))
        .cloned()
        .collect()
}

fn key(value: impl Hash) -> Key {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// For each file, a digest of itself and all that it imports. Files that import each other share one.
fn closure_keys<'a>(
    code: &Codebase,
    files: &BTreeMap<&'a RelPath, &File>,
    everything: Key,
) -> HashMap<&'a RelPath, Key> {
    let mut graph = DiGraph::<&RelPath, ()>::new();
    let nodes: HashMap<&RelPath, _> = files
        .keys()
        .map(|path| (*path, graph.add_node(*path)))
        .collect();
    for (path, file) in files {
        for import in file.imports.iter().filter_map(|import| nodes.get(import)) {
            graph.add_edge(nodes[path], *import, ());
        }
    }
    let is_unseen = |import: &RelPath| {
        !files.contains_key(import) && (code.is_unseen(import) || code.package_of(import).is_none())
    };
    let mut keys: HashMap<&RelPath, Key> = HashMap::new();
    // Each circle comes after those that it imports.
    for circle in kosaraju_scc(&graph) {
        let members = || circle.iter().map(|node| files[graph[*node]]);
        let imports = || members().flat_map(|file| &file.imports);
        let is_opaque = members().any(|file| file.is_opaque) || imports().any(is_unseen);
        let own = members().map(|file| file.content);
        let parts: BTreeSet<Key> = own
            .chain(imports().filter_map(|import| keys.get(import).copied()))
            .collect();
        if parts != BTreeSet::from([Key::default()]) {
            let digest = if is_opaque { everything } else { key(parts) };
            keys.extend(circle.iter().map(|node| (graph[*node], digest)));
        }
    }
    keys
}

fn is_editors(path: &RelPath) -> bool {
    matches!(path.extension(), Some("swp" | "swo" | "iml"))
        || path.file_name() == ".DS_Store"
        || path.as_str().ends_with('~')
}

/// Notes, logs and editors' files, which only a test that opens files could see.
pub fn is_note(code: &Codebase, path: &RelPath) -> bool {
    let is_asset = path
        .components()
        .any(|folder| matches!(folder, "assets" | "test" | "lib"))
        || code.is_asset(path);
    is_editors(path)
        || (!is_asset && matches!(path.extension(), Some("md" | "log" | "diff" | "patch")))
}

/// The project files that `source` names, and whether it can depend on any other.
fn imports_of(code: &Codebase, source: &Source) -> (Vec<RelPath>, bool) {
    let (mut files, mut is_opaque) = (Vec::new(), false);
    for (uri, target) in code.links(source) {
        match target {
            Target::File(path) => files.push(path),
            Target::Unknown => is_opaque = true,
            Target::Sdk(_) | Target::Dependency(_) => {
                is_opaque |= may_open_files(code, source, uri)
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
        folders.push(package.folder.child("hook"));
        let bundles_code = package
            .assets
            .iter()
            .any(|asset| asset.ancestors().contains(&package.lib()));
        if is_needed_outside(package) || bundles_code || package.has_dart_plugin {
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
        let impact = Impact::new(code, &suites, &[]);
        let touched = impact.keys(code, Some(&[path(changed)].into()));
        differing(&impact.keys(code, None), &touched, &suites)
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
        let patched = project(&[]).with(&Patch::creating(path("lib/c.dart"), "import 'a.dart';"));
        assert_eq!(affected(&patched, "lib/a.dart"), "bc");
    }

    #[test]
    fn a_file_that_is_yet_to_be_made_affects_those_that_would_use_it() {
        assert_eq!(
            affected(
                &project(&[("lib/c.dart", "import 'new.dart';")]),
                "lib/new.dart"
            ),
            "c"
        );
        assert_eq!(
            affected(&project(&[]), "test/c/flutter_test_config.dart"),
            "c"
        );
    }

    proptest::proptest! {
        #![proptest_config(crate::testing::seeded())]

        /// Imports may run in circles.
        #[test]
        fn a_key_changes_just_if_the_suite_reaches_the_file_and_not_by_how_the_text_came_about(
            imports in proptest::collection::vec((0..6_usize, 0..6_usize), 0..10),
            edited in 0..6_usize,
        ) {
            let names = ["test/a_test.dart", "test/1.dart", "test/2.dart", "test/3.dart", "test/4.dart", "test/5.dart"];
            let imported_by = |file| imports.iter().filter(move |(from, _)| *from == file).map(|(_, to)| &names[*to][5..]);
            let mut texts = (0..6).map(|file| imported_by(file).map(|uri| format!("import '{uri}';")).join("")).collect_vec();
            let of = |texts: &[String]| codebase(&names.into_iter().zip(texts.iter().map(String::as_str)).collect_vec());
            let (before, suites) = (of(&texts), vec![path(names[0])]);
            texts[edited] += "// edited";
            let impact = Impact::new(&before, &suites, &[]);
            let patched = impact.keys(&before.with(&Patch::creating(path(names[edited]), &*texts[edited])), None);

            let is_reached = before.closure(suites.clone()).files.contains(&path(names[edited]));
            proptest::prop_assert_eq!(patched != impact.keys(&before, None), is_reached);
            proptest::prop_assert_eq!(patched, Impact::new(&of(&texts), &suites, &[]).keys(&of(&texts), None));
        }
    }
}
