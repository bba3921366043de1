//! Ending processes and removing temporary folders, however testmend itself ends.
//!
//! Each [`Leftover`] is cleared when its [`Guard`] drops, or by [`finish`] on an interrupt. For a kill, which testmend
//! cannot answer, a second process is told of them through a pipe, and clears them when the pipe closes.

use std::{
    collections::BTreeSet,
    fs,
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
    sync::{Mutex, MutexGuard, PoisonError},
    thread,
    time::Duration,
};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::{reaper, table::Table};
use crate::platform;

/// The argument that makes testmend its own watchdog.
pub const WATCHDOG_ARGUMENT: &str = "--internal-watchdog";
const REMOVAL_ATTEMPTS: usize = 20;
const REMOVAL_PAUSE: Duration = Duration::from_millis(50);

static PENDING: Mutex<Pending> = Mutex::new(Pending {
    leftovers: BTreeSet::new(),
    has_helpers: false,
    watchdog: None,
});

/// In the order in which they are cleared.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Leftover {
    Tree {
        leader: u32,
        is_reaper: bool,
    },
    /// One that testmend has created.
    Folder(PathBuf),
    /// A setting outside testmend, and the command that takes it back.
    Setting {
        program: PathBuf,
        arguments: Vec<String>,
    },
}

#[must_use]
pub struct Guard(Leftover);

struct Pending {
    leftovers: BTreeSet<Leftover>,
    has_helpers: bool,
    watchdog: Option<Child>,
}

/// Calls `make`, and takes charge of what it leaves. No interrupt comes between the two.
pub fn guarded<T>(make: impl FnOnce() -> Result<(T, Leftover)>) -> Result<(T, Guard)> {
    let mut pending = pending();
    if pending.has_helpers && pending.watchdog.is_none() {
        pending.watchdog = Some(start_watchdog().context("cannot start testmend's watchdog")?);
    }
    let (made, leftover) = make()?;
    pending.leftovers.insert(leftover.clone());
    pending.tell_watchdog();
    Ok((made, Guard(leftover)))
}

/// A new folder. Its name is short because tests make sockets in it, whose paths end at about 100 bytes.
pub fn temporary_folder() -> Result<(PathBuf, Guard)> {
    guarded(|| {
        let base = std::env::temp_dir();
        let folder = tempfile::Builder::new().prefix("tm").tempdir_in(&base);
        let folder = folder
            .with_context(|| format!("cannot make a temporary folder in {}", base.display()))?
            .keep();
        Ok((folder.clone(), Leftover::Folder(folder)))
    })
}

/// Says that the running program is testmend, and so can be started again as a watchdog or a reaper.
pub fn enable_helpers() {
    pending().has_helpers = true;
}

pub(super) fn has_helpers() -> bool {
    pending().has_helpers
}

/// Puts all that `tempfile` makes from now on in one folder, which lasts until [`finish`].
pub fn gather_temporary_files() {
    // A command that needs a temporary file reports the error then.
    if let Ok((folder, guard)) = temporary_folder() {
        let _ = tempfile::env::override_temp_dir(&folder);
        std::mem::forget(guard);
    }
}

/// Clears everything, just before testmend exits. A thread that then starts or ends a process waits for ever.
pub fn finish() {
    let mut pending = pending();
    pending.leftovers.iter().for_each(Leftover::clear);
    if let Some(watchdog) = &mut pending.watchdog {
        let _ = watchdog.kill().and_then(|()| watchdog.wait());
    }
    std::mem::forget(pending);
}

/// Ends the git commands that an interrupt has left running.
pub fn end_git() {
    if let Some(table) = Table::read() {
        table.kill(&table.running_git());
    }
}

/// The watchdog's whole life. Each line of its input lists all leftovers, so the last whole one counts.
pub fn watch() -> ! {
    let lines = io::stdin().lines().map_while(Result::ok);
    let lists = lines.filter_map(|line| serde_json::from_str::<Vec<Leftover>>(&line).ok());
    lists.last().iter().flatten().for_each(Leftover::clear);
    std::process::exit(0)
}

fn start_watchdog() -> io::Result<Child> {
    let mut command = platform::detached_self()?;
    command
        .arg(WATCHDOG_ARGUMENT)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
}

fn pending() -> MutexGuard<'static, Pending> {
    PENDING.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Pending {
    fn tell_watchdog(&mut self) {
        let watchdog = self.watchdog.as_mut();
        let pipe = watchdog.and_then(|watchdog| watchdog.stdin.as_mut());
        if let Some((pipe, list)) = pipe.zip(serde_json::to_string(&self.leftovers).ok()) {
            // Without the watchdog, everything is still cleared unless testmend is killed too.
            let _ = pipe.write_all(format!("{list}\n").as_bytes());
        }
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.0.clear();
        let mut pending = pending();
        pending.leftovers.remove(&self.0);
        pending.tell_watchdog();
    }
}

impl Leftover {
    pub(super) fn clear(&self) {
        match self {
            Self::Tree { leader, is_reaper } => end_tree(*leader, *is_reaper),
            Self::Folder(folder) => remove(folder),
            Self::Setting { program, arguments } => {
                let _ = Command::new(program).args(arguments).output();
            }
        }
    }
}

fn end_tree(leader: u32, is_reaper: bool) {
    if is_reaper {
        reaper::end(leader);
    }
    // Once a parent is dead, nothing shows whose its children were.
    let table = Table::read();
    platform::kill_group(leader);
    if let Some(table) = table {
        table.kill(&table.tree(leader));
    }
}

/// A process that has just been killed can still be writing in `folder`, or on Windows holding it.
fn remove(folder: &Path) {
    for _ in 0..REMOVAL_ATTEMPTS {
        match fs::remove_dir_all(folder) {
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                platform::make_removable(folder)
            }
            Err(error) if error.kind() != ErrorKind::NotFound => {}
            _ => return,
        }
        thread::sleep(REMOVAL_PAUSE);
    }
}
