//! The packages that `pub get` fetched.

use std::{
    collections::HashMap,
    fs,
    sync::{Arc, Mutex},
};

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;

use super::Resolution;
use crate::path::RelPath;

/// What each library exports, by its URI and then by name. The names of extension members start with a dot.
pub type Namespaces = HashMap<String, Arc<HashMap<Arc<str>, Export>>>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Export {
    /// The name that `show` and `hide` know it by: for a member, its extension's.
    pub name: Arc<str>,
    /// The file that declares it. For a dependency, that is `PACKAGE/PATH`.
    pub origin: RelPath,
}

#[derive(Debug, Default)]
pub struct Dependencies {
    libs: HashMap<String, Utf8PathBuf>,
    /// The semantic model keeps here what it has read, since no patch changes a dependency.
    pub namespaces: Mutex<Namespaces>,
}

impl Dependencies {
    /// Empty if the package in `folder` has not been resolved.
    pub(super) fn of(folder: &Utf8Path) -> Self {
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
        self.file(uri).is_some_and(|file| file.is_file())
    }

    pub fn text_of(&self, uri: &str) -> Option<String> {
        fs::read_to_string(self.file(uri)?).ok()
    }

    /// `PACKAGE/PATH` for a URI. Flutter keeps the source of `dart:ui` in a package.
    pub fn path_of(uri: &str) -> Option<RelPath> {
        let path = match uri {
            "dart:ui" => "sky_engine/ui/ui.dart",
            _ => uri.strip_prefix("package:")?,
        };
        RelPath::new(path).ok()
    }

    fn file(&self, uri: &str) -> Option<Utf8PathBuf> {
        let path = Self::path_of(uri)?;
        let (package, inside) = path.as_str().split_once('/')?;
        Some(self.libs.get(package)?.join(inside))
    }
}
