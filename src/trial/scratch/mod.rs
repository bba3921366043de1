//! A copy of the project at a stable path, so that the compiler's cache stays warm between runs.

mod node_modules;
mod pub_state;
mod surroundings;

use std::{collections::BTreeMap, fs, io, sync::Arc};

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use filetime::FileTime;
use rayon::prelude::*;

use crate::{
    patch::{Change, Patch},
    path::RelPath,
    project::{Codebase, Listing, Project, Stamp},
    syntax::Language,
};

/// Smaller files are compared by content, since an edit can keep both size and time.
const TRUSTED_STAMP_BYTES: u64 = 500_000;

pub struct Scratch {
    /// The copy of the project root.
    root: Utf8PathBuf,
    original: Utf8PathBuf,
    packages: Vec<RelPath>,
    /// Each file as testmend last left it, with its text if that is a patch's.
    written: BTreeMap<RelPath, (Stamp, Option<Arc<str>>)>,
}

impl Scratch {
    /// Makes `folder` ready for [`Self::sync`], reusing what an earlier run left there.
    pub fn open(folder: &Utf8Path, project: &Project, code: &Codebase) -> Result<Self> {
        let open = || -> Result<Self> {
            let top = folder.join(project.repository.file_name().unwrap_or("project"));
            let root = RelPath::under(&project.repository, &project.root).unwrap_or_default().on_disk(&top);
            surroundings::mirror(project, &top)?;
            let packages = project.packages.iter().map(|package| package.folder.clone()).collect();
            let mut scratch = Self { root, original: project.root.clone(), packages, written: BTreeMap::new() };
            scratch.sync(code)?;
            pub_state::copy(project, &scratch.root)?;
            node_modules::link(project, &scratch.root)?;
            Ok(scratch)
        };
        // Whatever state an earlier run left, a fresh copy does not have it.
        let afresh = |_| remove(folder).map_err(Into::into).and_then(|()| open());
        open().or_else(afresh).with_context(|| format!("cannot copy the project to {folder}"))
    }

    pub fn root(&self) -> &Utf8Path {
        &self.root
    }

    /// Makes the copy hold exactly `code`, and nothing that a test left behind.
    pub fn sync(&mut self, code: &Codebase) -> Result<()> {
        let (patch, source) = (code.patch(), code.listing());
        let present = self.listing()?;
        let stray_files = present.files.keys().filter(|path| !code.exists(path));
        let stray_folders = present.folders.iter().filter(|folder| {
            source.folders.binary_search(folder).is_err() && !patch.paths().any(|path| path.is_under(folder))
        });
        for stray in stray_files.chain(&present.links).chain(stray_folders) {
            remove(&stray.on_disk(&self.root))?;
        }
        let new_folders =
            source.folders.iter().filter(|folder| present.folders.binary_search(folder).is_err()).cloned();
        for folder in new_folders.chain(patch.paths().map(RelPath::parent)) {
            fs::create_dir_all(folder.on_disk(&self.root))?;
        }
        for link in &source.links {
            surroundings::relink(link, &self.original, &self.root, &self.packages)?;
        }

        let patched_text = |path: &RelPath| patch.change(path).and_then(|change| change.after.clone());
        let is_current = |path: &RelPath| {
            present.files.get(path).is_some_and(|stamp| self.written.get(path) == Some(&(*stamp, patched_text(path))))
        };
        let outdated: Vec<&RelPath> = code.paths().filter(|path| !is_current(path)).collect();
        let refresh = |path: &&RelPath| {
            let text = patched_text(path);
            let refreshed = self.refresh(path, text.as_deref(), source.files.get(*path), present.files.get(*path));
            Ok(refreshed.with_context(|| format!("cannot copy {path}"))?.map(|stamp| ((*path).clone(), (stamp, text))))
        };
        let refreshed: Vec<_> = outdated.par_iter().map(refresh).collect::<Result<_>>()?;
        self.written.retain(|path, _| code.exists(path));
        self.written.extend(refreshed.into_iter().flatten());
        pub_state::mark_fresh(&self.root, &self.packages)
    }

    /// Brings one file up to date. `None` if the user has deleted it meanwhile.
    fn refresh(
        &self,
        path: &RelPath,
        text: Option<&str>,
        source: Option<&Stamp>,
        present: Option<&Stamp>,
    ) -> io::Result<Option<Stamp>> {
        let (from, to) = (path.on_disk(&self.original), path.on_disk(&self.root));
        let is_same = || match source.zip(present) {
            Some((source, present)) if source.bytes > TRUSTED_STAMP_BYTES => source == present,
            Some((source, present)) => source.bytes == present.bytes && fs::read(&from).ok() == fs::read(&to).ok(),
            None => false,
        };
        if let Some(text) = text {
            remove(&to)?;
            fs::write(&to, text)?;
        } else if !is_same() {
            remove(&to)?;
            match reflink_copy::reflink_or_copy(&from, &to) {
                // The tests could not read it either.
                Err(_) if fs::File::open(&from).is_err() => return Ok(None),
                copied => copied?,
            };
            filetime::set_file_mtime(&to, FileTime::from_last_modification_time(&from.metadata()?))?;
            // Flutter rebuilds its asset bundle only for files that are newer than it.
            if present.is_some() && !Language::is_dart(path) {
                self.packages
                    .iter()
                    .try_for_each(|package| remove(&package.child("build/unit_test_assets").on_disk(&self.root)))?;
            }
        }
        Ok(Some(Stamp::from(&to.metadata()?)))
    }

    /// The files that something else has changed or removed since [`Self::sync`].
    pub fn rewritten(&self) -> Result<Vec<RelPath>> {
        let present = self.listing()?;
        let is_rewritten = |(path, (stamp, _)): &(&RelPath, &(Stamp, _))| {
            present.files.get(*path) != Some(stamp) && !pub_state::is_lock_file(path)
        };
        Ok(self.written.iter().filter(is_rewritten).map(|(path, _)| path.clone()).collect())
    }

    /// What a command has done to the text files since the copy held `code`.
    pub fn changes_from(&self, code: &Codebase) -> Result<Patch> {
        let created = self.listing()?.files.into_keys().filter(|path| !self.written.contains_key(path));
        let change = |path: RelPath| {
            let after = fs::read_to_string(path.on_disk(&self.root)).ok().map(Into::into);
            (path.clone(), Change { before: code.text(&path), after })
        };
        Ok(created.chain(self.rewritten()?).map(change).collect())
    }

    fn listing(&self) -> Result<Listing> {
        Listing::below(&self.root, self.packages.iter().filter(|folder| folder.on_disk(&self.root).is_dir()))
    }
}

/// Removes a file, link or folder, if there is one.
fn remove(path: &Utf8Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_file() => fs::remove_file(path),
        // This removes a link itself, never what it leads to.
        Ok(_) => fs::remove_dir_all(path),
        Err(_) => Ok(()),
    }
}

#[cfg(test)]
mod tests;
