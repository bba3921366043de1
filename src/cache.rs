//! A project's folder in the user's cache. Anything in it may be lost at any time.

use std::{
    fs::{self, File, TryLockError},
    io::Write,
    time::SystemTime,
};

use anyhow::{Context, Result, bail};
use camino::{Utf8Path, Utf8PathBuf};
use itertools::Itertools;
use serde::{Serialize, de::DeserializeOwned};

use crate::{patch::digest, platform};

const MAX_PROJECTS: usize = 12;
const MAX_BYTES: u64 = 5_000_000_000;
const LOCK: &str = "lock";
/// Backup tools skip a folder with this file, and so does the listing of a project that holds its own cache.
const TAG: &str = "CACHEDIR.TAG";
/// The tag's text, up to the root of the project that the folder is for.
const TAG_HEADER: &str = "Signature: 8a477f597d28d172789f06886806bc55\n# testmend's cache for ";

#[derive(Clone)]
pub struct Cache {
    folder: Utf8PathBuf,
}

/// Proof that no other testmend process is using the project's scratch copy.
pub struct Claim {
    _lock: File,
}

impl Cache {
    pub fn of(root: &Utf8Path) -> Result<Self> {
        let base =
            platform::cache_folder().context("found no cache folder; set TESTMEND_CACHE_DIR")?;
        Self::in_folder(&base, root)
    }

    pub fn in_folder(base: &Utf8Path, root: &Utf8Path) -> Result<Self> {
        let folder = base.join("projects").join(folder_name(root.as_str()));
        let create = || {
            platform::create_private_folder(&folder)?;
            fs::write(folder.join(TAG), format!("{TAG_HEADER}{root}"))?;
            platform::canonical(&folder)
        };
        Ok(Self {
            folder: create().with_context(|| {
                format!("cannot use the cache folder {base}; set TESTMEND_CACHE_DIR to another")
            })?,
        })
    }

    pub fn folder(&self) -> &Utf8Path {
        &self.folder
    }

    pub fn claim(&self) -> Result<Claim> {
        let is_new = !self.folder.join(LOCK).exists();
        let lock = File::create(self.folder.join(LOCK))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => {
                bail!("another testmend is working on this project; wait for it to end")
            }
            other => other?,
        }
        lock.set_modified(SystemTime::now())?;
        if is_new && let Some(projects) = self.folder.parent() {
            prune(projects, MAX_PROJECTS, MAX_BYTES);
        }
        Ok(Claim { _lock: lock })
    }

    /// A record that is missing, damaged or from another release reads as absent.
    pub fn read<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_slice(&fs::read(self.folder.join(name)).ok()?).ok()
    }

    pub fn write(&self, name: &str, record: &impl Serialize) -> Result<()> {
        let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
        draft.write_all(&serde_json::to_vec(record)?)?;
        draft.persist(self.folder.join(name))?;
        Ok(())
    }

    pub fn forget(&self, name: &str) {
        let _ = fs::remove_file(self.folder.join(name));
    }
}

fn folder_name(root: &str) -> String {
    digest(root)[..16].to_owned()
}

/// The user may point the cache at any folder. Only testmend writes a tag that spells out its own folder's name.
fn is_made_by_testmend(folder: &Utf8Path) -> bool {
    let tag = fs::read_to_string(folder.join(TAG)).unwrap_or_default();
    let root = tag
        .strip_prefix(TAG_HEADER)
        .filter(|_| !folder.is_symlink());
    root.is_some_and(|root| folder.file_name() == Some(&folder_name(root)))
}

/// Removes the projects used longest ago, except those in use, until the rest fit.
fn prune(projects: &Utf8Path, max_projects: usize, max_bytes: u64) {
    let entries = projects.read_dir_utf8().into_iter().flatten().flatten();
    let folders = entries
        .map(camino::Utf8DirEntry::into_path)
        .filter(|folder| is_made_by_testmend(folder));
    let last_used = |folder: &Utf8PathBuf| {
        folder
            .join(LOCK)
            .metadata()
            .or_else(|_| folder.metadata())
            .and_then(|metadata| metadata.modified())
            .ok()
    };
    let mut bytes = 0;
    for (newer, folder) in folders.sorted_by_cached_key(last_used).rev().enumerate() {
        let files = ignore::WalkBuilder::new(&folder)
            .standard_filters(false)
            .build()
            .flatten();
        bytes += files
            .filter_map(|entry| entry.metadata().ok())
            .map(|file| platform::bytes_on_disk(&file))
            .sum::<u64>();
        let lock = File::open(folder.join(LOCK)).ok();
        if (newer >= max_projects || bytes > max_bytes)
            && lock.as_ref().is_none_or(|lock| lock.try_lock().is_ok())
        {
            let _ = fs::remove_dir_all(&folder);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::testing::Folder;

    #[test]
    fn pruning_removes_the_oldest_that_are_not_in_use() {
        let base = Folder::with(&[]);
        let used = |root: &str, age| {
            let cache = Cache::in_folder(base.path(), root.into()).unwrap();
            let lock = File::create(cache.folder().join(LOCK)).unwrap();
            lock.set_modified(SystemTime::now() - Duration::from_secs(age))
                .unwrap();
            (cache, lock)
        };
        let caches = [used("/new", 1), used("/old", 100), used("/busy", 200)];
        caches[2].1.lock().unwrap();
        prune(&base.path().join("projects"), 1, u64::MAX);
        assert_eq!(
            caches.map(|(cache, _)| cache.folder().exists()),
            [true, false, true]
        );
    }

    #[test]
    fn the_users_own_folders_are_neither_pruned_nor_hidden_from_backups() {
        let copied_tag = format!("{TAG_HEADER}/app");
        let own = [
            ("projects/thesis/draft.txt", "work"),
            ("projects/0123456789abcdef/lock", ""),
            ("projects/kept by hand/CACHEDIR.TAG", &copied_tag),
        ];
        let base = Folder::with(&own);
        let cache = Cache::in_folder(base.path(), "/app".into()).unwrap();
        prune(&base.path().join("projects"), 0, 0);
        assert!(!cache.folder().exists());
        assert_eq!(
            own.map(|(name, _)| base.read(name).unwrap()),
            own.map(|(_, text)| text)
        );
        assert_eq!(base.read("projects/CACHEDIR.TAG"), None);
    }
}
