//! File access below one root that follows no link, even one swapped in after a check.

use std::{
    fs::File,
    io::{self, ErrorKind, Read, Write},
};

use anyhow::{Context, Result};
use camino::Utf8Path;
use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt};
use cap_std::{
    ambient_authority,
    fs::{Dir, OpenOptions},
};

use crate::{path::RelPath, platform};

const LOCK: &str = "lock";

pub(super) struct Disk {
    root: Dir,
}

impl Disk {
    pub fn open(root: &Utf8Path) -> Result<Self> {
        Ok(Self {
            root: Dir::open_ambient_dir(root, ambient_authority())
                .with_context(|| format!("cannot open {root}"))?,
        })
    }

    /// Opens the lock file in `folder`, which only the project's owner may enter: snapshots hold source text.
    pub fn lock_file(&self, folder: &RelPath) -> io::Result<File> {
        let is_new = !self.has_folder(folder);
        let dir = self.create_folder(folder)?;
        if is_new {
            platform::make_private(&self.root, folder.as_str())?;
        }
        let open = |options: &mut OpenOptions| {
            dir.open_with(LOCK, options.write(true).follow(FollowSymlinks::No))
        };
        match open(OpenOptions::new().create_new(true)) {
            Ok(lock) => platform::hand_over(&dir, LOCK).map(|()| lock.into_std()),
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                Ok(open(&mut OpenOptions::new())?.into_std())
            }
            Err(error) => Err(error),
        }
    }

    /// The bytes of a file, or `None` if there is none.
    pub fn read(&self, path: &RelPath) -> Result<Option<Vec<u8>>> {
        let read = || {
            let mut file = self.folder(&path.parent())?.open_with(
                path.file_name(),
                OpenOptions::new().read(true).follow(FollowSymlinks::No),
            )?;
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes).map(|_| bytes)
        };
        match read() {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            other => other.map(Some).with_context(|| {
                format!("cannot read {path} as a plain file; testmend follows no link")
            }),
        }
    }

    /// Replaces a file in one step, keeping its owner and mode. `None` removes it.
    pub fn write(&self, path: &RelPath, bytes: Option<&[u8]>) -> Result<()> {
        self.write_with_mode(path, bytes, None)
    }

    /// Like [`Self::write`], with the `mode` for a file that does not exist.
    pub fn write_with_mode(
        &self,
        path: &RelPath,
        bytes: Option<&[u8]>,
        mode: Option<u32>,
    ) -> Result<()> {
        let write = || -> io::Result<()> {
            let folder = self.create_folder(&path.parent())?;
            let Some(bytes) = bytes else {
                return folder.remove_file(path.file_name());
            };
            self.discard_draft(path);
            let mut draft = folder.open_with(
                draft_name(path),
                OpenOptions::new().write(true).create_new(true),
            )?;
            if let Ok(existing) = folder.symlink_metadata(path.file_name()) {
                platform::copy_owner(&draft, &existing);
                draft.set_permissions(existing.permissions())?;
            } else {
                platform::hand_over(&folder, &draft_name(path))?;
                mode.map_or(Ok(()), |mode| platform::set_mode(&draft, mode))?;
            }
            draft.write_all(bytes)?;
            draft.sync_all()?;
            drop(draft);
            folder.rename(draft_name(path), &folder, path.file_name())?;
            platform::sync_folder(&folder)
        };
        write()
            .inspect_err(|_| self.discard_draft(path))
            .with_context(|| format!("cannot write {path}"))
    }

    pub fn rename(&self, from: &RelPath, to: &RelPath) -> Result<()> {
        let rename = || {
            self.folder(&from.parent())?.rename(
                from.file_name(),
                &self.create_folder(&to.parent())?,
                to.file_name(),
            )
        };
        rename().with_context(|| format!("cannot write {to}"))
    }

    /// Removes what an interrupted [`Self::write`] left behind, if anything.
    pub fn discard_draft(&self, path: &RelPath) {
        let _ = self
            .folder(&path.parent())
            .and_then(|folder| folder.remove_file(draft_name(path)));
    }

    /// Removes those of `folders`, given outer ones first, that hold nothing.
    pub fn remove_empty(&self, folders: &[RelPath]) {
        for folder in folders.iter().rev() {
            let _ = self
                .folder(&folder.parent())
                .and_then(|parent| parent.remove_dir(folder.file_name()));
        }
    }

    pub fn names_in(&self, folder: &RelPath) -> io::Result<Vec<String>> {
        self.folder(folder)?
            .entries()?
            .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
            .collect()
    }

    pub fn has_folder(&self, folder: &RelPath) -> bool {
        self.folder(folder).is_ok()
    }

    pub fn is_read_only(&self, path: &RelPath) -> bool {
        self.root
            .symlink_metadata(path.as_str())
            .is_ok_and(|metadata| metadata.permissions().readonly())
    }

    pub fn mode(&self, path: &RelPath) -> Option<u32> {
        platform::mode_of(&self.root.symlink_metadata(path.as_str()).ok()?)
    }

    fn folder(&self, path: &RelPath) -> io::Result<Dir> {
        path.components()
            .try_fold(self.root.try_clone()?, |folder, name| {
                folder.open_dir_nofollow(name)
            })
    }

    fn create_folder(&self, path: &RelPath) -> io::Result<Dir> {
        path.components()
            .try_fold(self.root.try_clone()?, |folder, name| {
                match folder.create_dir(name) {
                    Ok(()) => platform::hand_over(&folder, name)
                        .and_then(|()| folder.open_dir_nofollow(name)),
                    Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                        folder.open_dir_nofollow(name)
                    }
                    Err(error) => Err(error),
                }
            })
    }
}

/// The name is fixed so that recovery can find it.
fn draft_name(path: &RelPath) -> String {
    format!(".{}.testmend-draft", path.file_name())
}
