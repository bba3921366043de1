//! Finding the secrets that a test can read, so that they are masked wherever it prints them.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use rayon::prelude::*;

use super::{
    Codebase, Git, Project,
    config::Settings,
    files::{is_tool_folder, paths_in, unfiltered_walk},
};
use crate::{mask, path::RelPath, syntax::Language};

/// How far below each folder on the way to the top of the repository the search goes.
const SEARCH_DEPTH: usize = 6;
/// Larger files are data.
const MAX_BYTES: u64 = 1_000_000;
const DEFINES_FILE: &str = "--dart-define-from-file";

impl Project {
    /// Has the secrets in and around the project masked from now on.
    pub fn learn_secrets(&self, code: &Codebase, settings: &Settings) {
        let in_a_language = code.paths().filter(|path| Language::of(path).is_some());
        let paths = in_a_language.collect_vec().into_par_iter();
        let sources = paths.filter_map(|path| code.source(path));
        sources.for_each(|source| mask::learn(source.text()));

        let top = self.repository.parent().unwrap_or(&self.repository);
        let listed = code.paths().chain(&code.listing().links);
        let listed = listed.map(|path| path.on_disk(&self.root));
        let (secret, other): (Vec<_>, Vec<_>) = listed
            .chain(files_around(self))
            .filter_map(|file| RelPath::under(top, &file))
            .filter(|path| mask::is_secret_file(path) || mask::is_settings_file(path))
            .unique()
            .partition(mask::is_secret_file);
        for path in secret {
            mask::learn_secret_file(&path, &read(&path.on_disk(top)));
        }
        // People keep a file of settings out of git because of what it holds.
        let in_repository = |path: &RelPath| RelPath::under(&self.repository, &path.on_disk(top));
        let other = other.iter().filter_map(in_repository).collect_vec();
        let ignored = Git::ignored(&self.repository, &other).into_iter();
        let ignored = ignored.map(|path| path.on_disk(&self.repository));
        for file in ignored.chain(defines_files(self, &settings.test_args)) {
            let name = RelPath::root().child(file.file_name().unwrap_or_default());
            mask::learn_settings_file(&name, &read(&file));
        }
        for argument in &settings.test_args {
            let define = argument.trim_start_matches("--dart-define=");
            let (name, value) = define.split_once('=').unwrap_or_default();
            mask::learn_variable(name, value);
        }
    }
}

/// The files in each folder from the package up to the top of the repository, and in the folders beside those.
fn files_around(project: &Project) -> impl Iterator<Item = Utf8PathBuf> {
    let way = project.folders_upwards().map(|step| (step, SEARCH_DEPTH));
    // Without a repository to draw the line, `../.env` is still the project's.
    let top = &project.repository;
    let above = top.parent().filter(|_| !top.join(".git").exists());
    let searches = way.chain(above.map(|above| (above.to_owned(), 1)));
    searches.flat_map(|(folder, depth)| {
        let (home, mut walk) = (project.home.on_disk(&project.root), unfiltered_walk(folder));
        walk.filter_entry(move |entry| !home.starts_with(entry.path()) && !is_tool_folder(entry));
        paths_in(walk.max_depth(Some(depth)))
    })
}

fn defines_files(project: &Project, arguments: &[String]) -> Vec<Utf8PathBuf> {
    let words = arguments.iter().flat_map(|word| word.splitn(2, '='));
    let pairs = words.tuple_windows();
    let named = pairs.filter(|(option, _)| *option == DEFINES_FILE);
    let places = named.cartesian_product(&project.packages);
    let files = places.map(|((_, name), package)| package.folder.on_disk(&project.root).join(name));
    files.collect()
}

/// Links are followed, since tests follow them. What cannot be read here, no test can print.
fn read(file: &Utf8Path) -> String {
    let is_small = |metadata: fs::Metadata| metadata.is_file() && metadata.len() <= MAX_BYTES;
    let bytes = file
        .metadata()
        .is_ok_and(is_small)
        .then(|| fs::read(file).ok());
    let bytes = bytes.flatten().unwrap_or_default();
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    // Key stores are binary, and their bytes would pass for random words.
    if text.contains('\0') { "" } else { &text }.to_owned()
}
