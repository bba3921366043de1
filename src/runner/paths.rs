//! Taking the place of the project out of what a run says, so that a copy and the original say the same.

use camino::Utf8Path;
use url::Url;

use crate::path::RelPath;

#[derive(Default)]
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
            let absolute = folder.on_disk(root);
            let up = "../".repeat(package.components().count() - folder.components().count());
            let url = Url::from_directory_path(&absolute).map(String::from);
            let native = format!("{absolute}{}", std::path::MAIN_SEPARATOR);
            let slashed = format!("{}/", absolute.as_str().replace('\\', "/"));
            let spellings = url.into_iter().chain([native, slashed]);
            prefixes.extend(spellings.map(|spelling| (spelling, up.clone())));
        }
        let package = package.clone();
        Self { package, prefixes }
    }

    /// `text` with its paths relative to the package.
    pub fn relative(&self, text: &str) -> String {
        let replace = |text: String, (absolute, up): &(String, String)| text.replace(absolute, up);
        self.prefixes.iter().fold(text.to_owned(), replace)
    }

    /// The project file that a runner names.
    pub fn file(&self, name: &str) -> Option<RelPath> {
        let url = Url::parse(name).ok();
        let file = url.and_then(|url| url.to_file_path().ok());
        let name = file.as_ref().and_then(|file| file.to_str()).unwrap_or(name);
        let relative = self.relative(name).replace('\\', "/");
        self.package.join(&relative).ok()
    }
}
