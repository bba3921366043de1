//! The public names of the packages that `pub get` fetched. Each file is read once, when it is first needed.

use std::{
    collections::HashMap,
    fs,
    sync::{Arc, Mutex},
};

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use super::{Export, Symbol};
use crate::{
    path::RelPath,
    project::Resolution,
    syntax::{DirectiveKind, Source},
};

/// What a library exports. The names of extension members start with a dot.
type Namespace = HashMap<Arc<str>, Export>;

/// Flutter keeps the source of `dart:ui` in a package.
const DART_UI: &str = "sky_engine/ui/ui.dart";

#[derive(Debug, Default)]
pub struct Dependencies {
    libs: HashMap<String, Utf8PathBuf>,
    /// By `PACKAGE/PATH`.
    namespaces: Mutex<HashMap<RelPath, Arc<Namespace>>>,
}

impl Dependencies {
    /// Empty if the package in `folder` has not been resolved.
    pub(in crate::project) fn of(folder: &Utf8Path) -> Self {
        let roots = Resolution::nearest(folder)
            .map(|resolution| resolution.roots)
            .unwrap_or_default();
        Self {
            libs: roots
                .into_iter()
                .map(|(name, root)| (name, root.join("lib")))
                .collect(),
            ..Self::default()
        }
    }

    /// The URIs of the libraries directly in a package's `lib/`.
    pub fn public_libraries(&self, package: &str) -> Vec<String> {
        let entries = self
            .libs
            .get(package)
            .and_then(|lib| lib.read_dir_utf8().ok())
            .into_iter()
            .flatten()
            .flatten();
        let libraries = entries.filter(|entry| entry.path().extension() == Some("dart"));
        libraries
            .map(|entry| format!("package:{package}/{}", entry.file_name()))
            .sorted()
            .collect()
    }

    pub fn has_package(&self, name: &str) -> bool {
        self.libs.contains_key(name)
    }

    pub fn has_library(&self, uri: &str) -> bool {
        key(uri)
            .and_then(|key| self.file(&key))
            .is_some_and(|file| file.is_file())
    }

    pub fn text_of(&self, uri: &str) -> Option<String> {
        fs::read_to_string(self.file(&key(uri)?)?).ok()
    }

    /// How many names a library exports.
    pub fn breadth(&self, uri: &str) -> usize {
        key(uri).map_or(0, |key| self.namespace(&key).len())
    }

    pub(super) fn export(&self, uri: &str, symbol: Symbol<'_>) -> Option<Export> {
        let namespace = self.namespace(&key(uri)?);
        match symbol {
            Symbol::Name(name) => namespace.get(name).cloned(),
            Symbol::Member(name) => namespace.get(format!(".{name}").as_str()).cloned(),
        }
    }

    fn file(&self, key: &RelPath) -> Option<Utf8PathBuf> {
        let (package, inside) = key.as_str().split_once('/')?;
        Some(self.libs.get(package)?.join(inside))
    }

    fn namespace(&self, key: &RelPath) -> Arc<Namespace> {
        // The lock is held throughout, or another thread would take a placeholder for the answer.
        self.namespace_in(
            &mut self
                .namespaces
                .lock()
                .expect("no panic while the map is locked"),
            key,
        )
    }

    fn namespace_in(
        &self,
        known: &mut HashMap<RelPath, Arc<Namespace>>,
        key: &RelPath,
    ) -> Arc<Namespace> {
        if let Some(namespace) = known.get(key) {
            return namespace.clone();
        }
        // A cycle of exports ends at this placeholder.
        known.insert(key.clone(), Arc::default());
        let namespace = Arc::new(self.read(known, key));
        known.insert(key.clone(), namespace.clone());
        namespace
    }

    fn read(&self, known: &mut HashMap<RelPath, Arc<Namespace>>, library: &RelPath) -> Namespace {
        let text = self
            .file(library)
            .and_then(|file| fs::read_to_string(file).ok())
            .unwrap_or_default();
        let outline = Source::new(library.clone(), text).outline();
        let mut namespace = Namespace::new();
        for link in &outline.exports_and_parts {
            let linked = if link.uri.contains(':') {
                key(&link.uri)
            } else {
                library.parent().join(&link.uri).ok()
            };
            let Some(linked) = linked else { continue };
            let names = self.namespace_in(known, &linked);
            let admitted = names
                .iter()
                .filter(|(_, it)| link.kind == DirectiveKind::Part || link.admits(&it.name));
            namespace.extend(admitted.map(|(key, export)| (key.clone(), export.clone())));
        }
        let export = |name: &str| Export {
            name: name.into(),
            origin: library.clone(),
        };
        namespace.extend(
            outline
                .names
                .iter()
                .map(|name| (name.as_str().into(), export(name))),
        );
        let members = outline.extension_members.iter();
        namespace.extend(
            members.map(|(extension, member)| (format!(".{member}").into(), export(extension))),
        );
        namespace
    }
}

fn key(uri: &str) -> Option<RelPath> {
    RelPath::new(if uri == "dart:ui" {
        DART_UI
    } else {
        uri.strip_prefix("package:")?
    })
    .ok()
}
