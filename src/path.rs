//! Paths inside the project, and places in its files.

use std::{borrow::Borrow, fmt, sync::Arc};

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};

/// A normalised, `/`-separated path below the project root. It cannot spell a place outside it.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct RelPath(Arc<str>);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum PathError {
    #[error("the path is absolute")]
    Absolute,
    #[error("the path leaves the project")]
    Escapes,
    #[error("the path holds a NUL character")]
    Nul,
}

impl RelPath {
    /// The project root itself.
    pub fn root() -> Self {
        Self::default()
    }

    pub fn new(path: &str) -> Result<Self, PathError> {
        Self::root().join(path)
    }

    /// `path` as seen from `root`, if it lies inside.
    pub fn under(root: &Utf8Path, path: &Utf8Path) -> Option<Self> {
        let parts: Vec<&str> = path.strip_prefix(root).ok()?.iter().collect();
        Self::new(&parts.join("/")).ok()
    }

    /// Follows `relative` from this folder.
    pub fn join(&self, relative: &str) -> Result<Self, PathError> {
        if is_absolute(relative) {
            return Err(PathError::Absolute);
        }
        if relative.contains('\0') {
            return Err(PathError::Nul);
        }
        let mut parts: Vec<&str> = self.components().collect();
        for part in relative.split('/') {
            match part {
                "" | "." => {}
                ".." => _ = parts.pop().ok_or(PathError::Escapes)?,
                // Windows would read this as a step up.
                _ if part.split('\\').any(|step| step == "..") => return Err(PathError::Escapes),
                _ => parts.push(part),
            }
        }
        let joined = parts.join("/");
        if is_absolute(&joined) {
            Err(PathError::Absolute)
        } else {
            Ok(Self(joined.into()))
        }
    }

    /// Appends names that are known to be plain, such as `lib` or `.dart_tool/version`.
    pub fn child(&self, names: &str) -> Self {
        if self.is_root() {
            Self(names.into())
        } else {
            Self(format!("{self}/{names}").into())
        }
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn components(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.split('/').filter(|part| !part.is_empty())
    }

    pub fn file_name(&self) -> &str {
        self.components().next_back().unwrap_or_default()
    }

    pub fn extension(&self) -> Option<&str> {
        Some(self.file_name().rsplit_once('.')?.1)
    }

    /// The folder that holds this path. The root is its own parent.
    pub fn parent(&self) -> Self {
        let (folder, _) = self.0.rsplit_once('/').unwrap_or_default();
        Self(folder.into())
    }

    /// This path, then each folder above it up to the root.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> + use<> {
        std::iter::successors(Some(self.clone()), |path| {
            (!path.is_root()).then(|| path.parent())
        })
    }

    /// The rest of this path below `folder`.
    pub fn strip_folder(&self, folder: &Self) -> Option<&str> {
        match self.0.strip_prefix(folder.as_str())? {
            rest if folder.is_root() || rest.is_empty() => Some(rest),
            rest => rest.strip_prefix('/'),
        }
    }

    pub fn is_under(&self, folder: &Self) -> bool {
        self.strip_folder(folder).is_some()
    }

    /// How a file in `folder` spells this path, with `..` as needed.
    pub fn relative_to(&self, folder: &Self) -> String {
        let pairs = self.components().zip(folder.components());
        let shared = pairs.take_while(|(own, other)| own == other).count();
        let up = folder.components().skip(shared).map(|_| "..");
        Vec::from_iter(up.chain(self.components().skip(shared))).join("/")
    }

    pub fn on_disk(&self, root: &Utf8Path) -> Utf8PathBuf {
        let mut path = root.to_owned();
        path.extend(self.components());
        path
    }
}

/// Whether any supported system would read `path` as absolute.
fn is_absolute(path: &str) -> bool {
    matches!(path.as_bytes(), [b'/' | b'\\', ..] | [b'a'..=b'z' | b'A'..=b'Z', b':', ..])
}

impl fmt::Display for RelPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl fmt::Debug for RelPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Borrow<str> for RelPath {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for RelPath {
    type Error = PathError;

    fn try_from(path: String) -> Result<Self, PathError> {
        Self::new(&path)
    }
}

impl From<RelPath> for String {
    fn from(path: RelPath) -> Self {
        path.0.to_string()
    }
}

/// A place in a project file, as the Dart tools count: from 1, with columns in UTF-16 units.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Location {
    pub path: RelPath,
    pub line: usize,
    pub column: usize,
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.path, self.line)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{path, seeded};

    #[test]
    fn normalises_dots_and_doubled_separators() {
        assert_eq!(
            path("./lib//src/../café au lait.dart").as_str(),
            "lib/café au lait.dart"
        );
    }

    #[test]
    fn refuses_every_way_out() {
        for absolute in ["/etc/passwd", r"\\host\share", "C:/x", r"c:\x"] {
            assert_eq!(RelPath::new(absolute), Err(PathError::Absolute));
        }
        for escaping in ["..", "lib/../../x", r"lib\..\..\x"] {
            assert_eq!(RelPath::new(escaping), Err(PathError::Escapes));
        }
        assert_eq!(RelPath::new("lib/a\0.dart"), Err(PathError::Nul));
    }

    #[test]
    fn a_folder_is_not_a_prefix_of_its_sibling() {
        assert!(path("lib/a.dart").is_under(&path("lib")));
        assert!(!path("library/a.dart").is_under(&path("lib")));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn a_parsed_path_never_steps_up(text in r"(\.\.|\.|a|é |/|\\){0,10}") {
            if let Ok(parsed) = RelPath::new(&text) {
                prop_assert!(parsed.as_str().split(['/', '\\']).all(|part| part != ".."));
                prop_assert!(!parsed.as_str().starts_with(['/', '\\']));
            }
        }

        #[test]
        fn joining_undoes_relative_to(file in "[ab](/[ab]){0,4}", folder in "[ab](/[ab]){0,4}") {
            let (file, folder) = (path(&file), path(&folder));
            prop_assert_eq!(folder.join(&file.relative_to(&folder)), Ok(file));
        }
    }
}
