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

pub struct Cache {
    folder: Utf8PathBuf,
}

/// Proof that no other testmend process is using the project's scratch copy.
pub struct Claim {
    _lock: File,
}

impl Cache {
    pub fn of(root: &Utf8Path) -> Result<Self> {
        let base = platform::cache_folder().context("found no cache folder; set TESTMEND_CACHE_DIR")?;
        let projects = base.join("projects");
        let name = &digest(root.as_str())[..16];
        let create = || {
            platform::create_private_folder(&projects.join(name))?;
            // Backup tools skip a folder with this tag, and so does the listing of a project that holds its cache.
            fs::write(projects.join("CACHEDIR.TAG"), "Signature: 8a477f597d28d172789f06886806bc55\n")?;
            platform::canonical(&projects.join(name))
        };
        Ok(Self {
            folder: create()
                .with_context(|| format!("cannot use the cache folder {base}; set TESTMEND_CACHE_DIR to another"))?,
        })
    }

    pub fn folder(&self) -> &Utf8Path {
        &self.folder
    }

    pub fn claim(&self) -> Result<Claim> {
        let is_new = !self.folder.join(LOCK).exists();
        let lock = File::create(self.folder.join(LOCK))?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => bail!("another testmend is working on this project; wait for it to end"),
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

/// Removes the projects used longest ago, except those in use, until the rest fit.
fn prune(projects: &Utf8Path, max_projects: usize, max_bytes: u64) {
    let folders = projects
        .read_dir_utf8()
        .into_iter()
        .flatten()
        .flatten()
        .map(camino::Utf8DirEntry::into_path)
        .filter(|path| path.is_dir());
    let last_used = |folder: &Utf8PathBuf| {
        folder.join(LOCK).metadata().or_else(|_| folder.metadata()).and_then(|metadata| metadata.modified()).ok()
    };
    let mut bytes = 0;
    for (newer, folder) in folders.sorted_by_cached_key(last_used).rev().enumerate() {
        let files = ignore::WalkBuilder::new(&folder).standard_filters(false).build().flatten();
        bytes += files.filter_map(|entry| entry.metadata().ok()).map(|metadata| metadata.len()).sum::<u64>();
        let lock = File::open(folder.join(LOCK)).ok();
        if (newer >= max_projects || bytes > max_bytes) && lock.as_ref().is_none_or(|lock| lock.try_lock().is_ok()) {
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
        let folder = Folder::with(&[("new/lock", ""), ("old/lock", ""), ("busy/lock", "")]);
        let open = |name: &str, age| {
            let lock = File::create(folder.path().join(name).join(LOCK)).unwrap();
            lock.set_modified(SystemTime::now() - Duration::from_secs(age)).unwrap();
            lock
        };
        let [_new, _old, busy] = [open("new", 1), open("old", 100), open("busy", 200)];
        busy.lock().unwrap();
        prune(folder.path(), 1, u64::MAX);
        assert_eq!(["new", "old", "busy"].map(|name| folder.path().join(name).exists()), [true, false, true]);
    }
}
