//! Taking the place of the project out of what a run says, so that a copy and the original say the same.

use camino::Utf8Path;
use url::Url;

use crate::path::RelPath;

pub(super) struct Paths {
    package: RelPath,
    /// Absolute prefixes, each with the relative one that replaces it.
    prefixes: Vec<(String, String)>,
}

impl Paths {
    /// For a run in `package`, in a copy of the project at `root`.
    pub fn new(root: &Utf8Path, package: &RelPath) -> Self {
        let mut prefixes = Vec::new();
        for folder in [package.clone(), RelPath::root()] {
            let (absolute, up) = (
                folder.on_disk(root),
                "../".repeat(package.components().count() - folder.components().count()),
            );
            prefixes.extend(
                Url::from_directory_path(&absolute).map(|url| (url.to_string(), up.clone())),
            );
            prefixes.push((
                format!("{absolute}{}", std::path::MAIN_SEPARATOR),
                up.clone(),
            ));
            prefixes.push((format!("{}/", absolute.as_str().replace('\\', "/")), up));
        }
        Self {
            package: package.clone(),
            prefixes,
        }
    }

    /// `text` with its paths relative to the package.
    pub fn relative(&self, text: &str) -> String {
        self.prefixes
            .iter()
            .fold(text.to_owned(), |text, (absolute, relative)| {
                text.replace(absolute, relative)
            })
    }

    /// The project file that a runner names.
    pub fn file(&self, name: &str) -> Option<RelPath> {
        let file = url::Url::parse(name)
            .ok()
            .and_then(|url| url.to_file_path().ok());
        let name = file
            .as_deref()
            .and_then(|file| file.to_str())
            .unwrap_or(name);
        self.package
            .join(&self.relative(name).replace('\\', "/"))
            .ok()
    }
}
