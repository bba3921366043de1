//! Finding the secrets that a test can read, so that they are masked wherever it prints them.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use ignore::WalkBuilder;
use itertools::Itertools;
use rayon::prelude::*;

use super::{Codebase, Git, Project, config::Settings, files::is_tool_folder};
use crate::{mask, path::RelPath, syntax::Language};

/// How far below each folder on the way to the top of the repository the search goes.
const SEARCH_DEPTH: usize = 6;
/// Larger files are data.
const MAX_BYTES: u64 = 1_000_000;
const DEFINES_FILE: &str = "--dart-define-from-file";

impl Project {
    /// Has the secrets in and around the project masked from now on.
    pub fn learn_secrets(&self, code: &Codebase, settings: &Settings) {
        let sources = code
            .paths()
            .filter(|path| Language::of(path).is_some())
            .collect_vec();
        sources
            .into_par_iter()
            .filter_map(|path| code.source(path))
            .for_each(|source| mask::learn(source.text()));

        let top = self.repository.parent().unwrap_or(&self.repository);
        let listed = code
            .paths()
            .chain(&code.listing().links)
            .map(|path| path.on_disk(&self.root));
        let files = listed
            .chain(self.files_around())
            .filter_map(|file| RelPath::under(top, &file));
        let (secret, other): (Vec<_>, Vec<_>) = files
            .filter(|path| mask::is_secret_file(path) || mask::is_settings_file(path))
            .unique()
            .partition(mask::is_secret_file);
        for path in secret {
            mask::learn_secret_file(&path, &read(&path.on_disk(top)));
        }
        for file in self
            .ignored_among(other.iter().map(|path| path.on_disk(top)))
            .chain(self.defines_files(settings))
        {
            mask::learn_settings_file(
                &RelPath::root().child(file.file_name().unwrap_or_default()),
                &read(&file),
            );
        }
        for argument in &settings.test_args {
            let (name, value) = argument
                .trim_start_matches("--dart-define=")
                .split_once('=')
                .unwrap_or_default();
            mask::learn_variable(name, value);
        }
    }

    /// The files in each folder from the package up to the top of the repository, and in the folders beside those.
    fn files_around(&self) -> impl Iterator<Item = Utf8PathBuf> {
        let home = self.home.on_disk(&self.root);
        let way = home
            .ancestors()
            .take_while(|folder| folder.starts_with(&self.repository))
            .map(Utf8Path::to_owned);
        let mut searches = way.map(|folder| (folder, SEARCH_DEPTH)).collect_vec();
        // Without a repository to draw the line, `../.env` is still the project's.
        searches.extend(
            self.repository
                .parent()
                .filter(|_| !self.repository.join(".git").exists())
                .map(|above| (above.to_owned(), 1)),
        );
        searches.into_iter().flat_map(move |(folder, depth)| {
            let home = home.clone();
            let walk = WalkBuilder::new(folder)
                .standard_filters(false)
                .max_depth(Some(depth))
                .filter_entry(move |entry| {
                    !home.starts_with(entry.path()) && !is_tool_folder(entry)
                })
                .build();
            walk.flatten()
                .filter_map(|entry| Utf8PathBuf::from_path_buf(entry.into_path()).ok())
        })
    }

    /// People keep a file of settings out of git because of what it holds.
    fn ignored_among(
        &self,
        files: impl Iterator<Item = Utf8PathBuf>,
    ) -> impl Iterator<Item = Utf8PathBuf> {
        let paths = files
            .filter_map(|file| RelPath::under(&self.repository, &file))
            .collect_vec();
        Git::ignored(&self.repository, &paths)
            .into_iter()
            .map(|path| path.on_disk(&self.repository))
    }

    fn defines_files(&self, settings: &Settings) -> Vec<Utf8PathBuf> {
        let words = settings
            .test_args
            .iter()
            .flat_map(|argument| argument.splitn(2, '='));
        let names = words
            .tuple_windows()
            .filter(|(option, _)| *option == DEFINES_FILE)
            .map(|(_, name)| name);
        let folders = self
            .packages
            .iter()
            .map(|package| package.folder.on_disk(&self.root));
        names
            .cartesian_product(folders)
            .map(|(name, folder)| folder.join(name))
            .collect()
    }
}

/// Links are followed, since tests follow them. What cannot be read here, no test can print.
fn read(file: &Utf8Path) -> String {
    let is_small_file = file
        .metadata()
        .is_ok_and(|metadata| metadata.is_file() && metadata.len() <= MAX_BYTES);
    let bytes = if is_small_file {
        fs::read(file).unwrap_or_default()
    } else {
        Vec::new()
    };
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    // Key stores are binary, and their bytes would pass for random words.
    if text.contains('\0') {
        String::new()
    } else {
        text.into_owned()
    }
}
