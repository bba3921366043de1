//! Listing, copying and removing inside the scratch copy. Nothing here follows a link.

use std::{
    fs::{self, Metadata},
    io,
    path::{Path, PathBuf},
};

use filetime::FileTime;
use rayon::prelude::*;

/// What `folder` holds. It is empty if the folder cannot be read.
pub(super) fn children(folder: &Path) -> Vec<(PathBuf, Metadata)> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter_map(|entry| Some((entry.path(), entry.metadata().ok()?)))
        .collect()
}

/// What lies below `folder`, as far down as `enters` allows. A folder comes before what it holds.
pub(super) fn descendants(
    folder: &Path,
    enters: &(impl Fn(&Path) -> bool + Sync),
) -> Vec<(PathBuf, Metadata)> {
    let mut found = children(folder);
    let folders = found
        .par_iter()
        .filter(|(path, metadata)| metadata.is_dir() && enters(path));
    let deeper: Vec<_> = folders
        .flat_map_iter(|(path, _)| descendants(path, enters))
        .collect();
    found.extend(deeper);
    found
}

/// Replaces `to` by a copy of `from` with the same mode and time.
pub(super) fn copy_file(from: &Path, to: &Path) -> io::Result<()> {
    let original = from.metadata()?;
    remove(to)?;
    reflink_copy::reflink_or_copy(from, to)?;
    // Windows refuses this for a read-only file, whose time its own copying has kept.
    let _ = filetime::set_file_mtime(to, FileTime::from_last_modification_time(&original));
    fs::set_permissions(to, original.permissions())
}

/// Removes a file, link or folder, if there is one.
pub(super) fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            crate::platform::make_removable(path);
            fs::remove_dir_all(path)
        }),
        // Windows removes a link to a folder as a folder.
        Ok(_) => fs::remove_file(path).or_else(|_| fs::remove_dir(path)),
        Err(_) => Ok(()),
    }
}
