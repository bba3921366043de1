//! The packages that `pub get` fetched, and their public names. Each file is read once, when it is first needed.

use std::{
    collections::HashMap,
    fs,
    sync::{Arc, Mutex},
};

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use crate::{
    path::RelPath,
    project::{Export, Resolution},
    semantic::Symbol,
    syntax::Source,
};

/// What a library exports, by [`Symbol::key`].
type Namespace = HashMap<Arc<str>, Export>;
/// By URI.
type Namespaces = HashMap<String, Arc<Namespace>>;

#[derive(Debug, Default)]
pub struct Dependencies {
    roots: HashMap<String, Utf8PathBuf>,
    namespaces: Mutex<Namespaces>,
}

impl Dependencies {
    /// Empty if the package in `folder` has not been resolved.
    pub fn of(folder: &Utf8Path) -> Self {
        let roots = Resolution::nearest(folder).map(|resolution| resolution.roots);
        let (roots, namespaces) = (roots.into_iter().flatten().collect(), Mutex::default());
        Self { roots, namespaces }
    }

    /// The URIs of the libraries directly in a package's `lib/`.
    pub fn public_libraries(&self, package: &str) -> Vec<String> {
        let lib = self.lib(package).and_then(|lib| lib.read_dir_utf8().ok());
        let entries = lib.into_iter().flatten().flatten();
        let libraries = entries.filter(|entry| entry.path().extension() == Some("dart"));
        let uris = libraries.map(|entry| format!("package:{package}/{}", entry.file_name()));
        uris.sorted().collect()
    }

    pub fn has_package(&self, name: &str) -> bool {
        self.roots.contains_key(name)
    }

    pub fn has_library(&self, uri: &str) -> bool {
        self.file(uri).is_some_and(|(_, file)| file.is_file())
    }

    pub fn source(&self, uri: &str) -> Option<Source> {
        let (path, file) = self.file(uri)?;
        Some(Source::new(path, fs::read_to_string(file).ok()?))
    }

    pub fn export(&self, uri: &str, symbol: Symbol<'_>) -> Option<Export> {
        self.namespace(uri).get(&*symbol.key()).cloned()
    }

    pub fn namespace(&self, uri: &str) -> Arc<Namespace> {
        // The lock is held throughout, or another thread would take a placeholder for the answer.
        let mut known = self.namespaces.lock().expect("no panic under the lock");
        self.read(&mut known, uri)
    }

    fn read(&self, known: &mut Namespaces, uri: &str) -> Arc<Namespace> {
        if let Some(namespace) = known.get(uri) {
            return namespace.clone();
        }
        // A cycle of exports ends at this placeholder.
        known.insert(uri.to_owned(), Arc::default());
        let Some(library) = self.source(uri) else {
            return Arc::default();
        };
        let (outline, mut namespace) = (library.outline(), Namespace::new());
        for link in &outline.exports_and_parts {
            let names = self.read(known, &absolute(library.path(), &link.uri));
            let admitted = names.iter().filter(|(_, export)| link.admits(&export.name));
            namespace.extend(admitted.map(|(key, export)| (key.clone(), export.clone())));
        }
        let names = outline.names.iter().map(|name| (Symbol::Name(name), name));
        let members = outline.extension_members.iter();
        for (symbol, name) in
            names.chain(members.map(|(owner, name)| (Symbol::Member(name), owner)))
        {
            let (name, origin) = (name.as_str().into(), library.path().clone());
            namespace.insert(symbol.key().into(), Export { name, origin });
        }
        let namespace = Arc::new(namespace);
        known.insert(uri.to_owned(), namespace.clone());
        namespace
    }

    fn lib(&self, package: &str) -> Option<Utf8PathBuf> {
        Some(self.roots.get(package)?.join("lib"))
    }

    /// `PACKAGE/PATH` for a URI, and where that is. Flutter keeps the source of `dart:ui` in a package.
    fn file(&self, uri: &str) -> Option<(RelPath, Utf8PathBuf)> {
        let path = match uri {
            "dart:ui" => "sky_engine/ui/ui.dart",
            _ => uri.strip_prefix("package:")?,
        };
        let path = RelPath::new(path).ok()?;
        let (package, inside) = path.as_str().split_once('/')?;
        let file = self.lib(package)?.join(inside);
        Some((path, file))
    }
}

/// `uri`, written in the dependency's file `from`, as any other file would write it.
pub fn absolute(from: &RelPath, uri: &str) -> String {
    match from.parent().join(uri) {
        Ok(path) if !uri.contains(':') => format!("package:{path}"),
        _ => uri.to_owned(),
    }
}
