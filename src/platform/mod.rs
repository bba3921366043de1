//! Everything that differs between Linux, macOS and Windows.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod os;
pub mod shell;
mod stamp;

use std::{
    env, io,
    sync::{Mutex, MutexGuard, PoisonError},
};

use camino::{Utf8Path, Utf8PathBuf};
use etcetera::BaseStrategy;

pub use os::{
    MAX_COMMAND_BYTES, TEMPORARY_FOLDER_VARIABLES, copy_owner, create_private_folder,
    detached_self, hand_over, interrupted, is_in_tree, kill_group, link, make_private,
    make_removable, mode_of, own_process_tree, reaper_program, run_and_reap, set_mode, sync_folder,
};

pub use stamp::{Stamp, bytes_on_disk};

/// The real path, in the form that other programs accept: on Windows, without `\\?\`.
pub fn canonical(path: &Utf8Path) -> io::Result<Utf8PathBuf> {
    dunce::canonicalize(path)?
        .try_into()
        .map_err(camino::FromPathBufError::into_io_error)
}

/// Where the user's own `config.json` lies.
pub fn config_folder() -> Option<Utf8PathBuf> {
    user_folder("TESTMEND_CONFIG_DIR", || {
        Some(etcetera::choose_base_strategy().ok()?.config_dir())
    })
}

/// Where scratch copies and run records lie.
pub fn cache_folder() -> Option<Utf8PathBuf> {
    user_folder("TESTMEND_CACHE_DIR", || {
        Some(etcetera::choose_base_strategy().ok()?.cache_dir())
    })
}

fn user_folder(
    variable: &str,
    base: impl FnOnce() -> Option<std::path::PathBuf>,
) -> Option<Utf8PathBuf> {
    let chosen = env::var_os(variable)
        .filter(|folder| !folder.is_empty())
        .map(Into::into);
    std::path::absolute(chosen.or_else(|| Some(base()?.join("testmend")))?)
        .ok()?
        .try_into()
        .ok()
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, std::num::NonZeroUsize::get)
}

/// Held while git is started, and for good by an interrupt, so that no git starts after the others were ended.
pub fn hold_process_starts() -> MutexGuard<'static, ()> {
    static STARTS: Mutex<()> = Mutex::new(());
    STARTS.lock().unwrap_or_else(PoisonError::into_inner)
}
