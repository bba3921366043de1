use std::{fs::DirBuilder, io, os::unix::fs::DirBuilderExt};

use camino::Utf8Path;
use cap_std::fs::{Dir, Permissions, PermissionsExt};
use process_wrap::tokio::{CommandWrap, ProcessGroup};
use tokio::signal::unix::{SignalKind, signal};

/// Well under `ARG_MAX` on macOS, which the environment shares.
pub const MAX_COMMAND_BYTES: usize = 120_000;

/// Makes a kill reach the command's children too.
pub fn own_process_tree(command: &mut CommandWrap) {
    command.wrap(ProcessGroup::leader());
}

/// Waits for Ctrl-C, a request to terminate or a closed terminal.
pub async fn interrupted() -> io::Result<()> {
    let [mut interrupt, mut terminate, mut hangup] =
        [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?, signal(SignalKind::hangup())?];
    tokio::select! {
        _ = interrupt.recv() => Ok(()),
        _ = terminate.recv() => Ok(()),
        _ = hangup.recv() => Ok(()),
    }
}

pub fn link(target: &std::path::Path, link: &std::path::Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// Creates a folder, and those above it, for this user alone.
pub fn create_private_folder(folder: &Utf8Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

pub fn make_private(parent: &Dir, name: &str) -> io::Result<()> {
    parent.set_permissions(name, Permissions::from_mode(0o700))
}

/// Makes a rename in `folder` survive a power cut.
pub fn sync_folder(folder: &Dir) -> io::Result<()> {
    match folder.open(".")?.sync_all() {
        // Some network and shared-folder file systems cannot sync a folder.
        Err(error) if matches!(error.kind(), io::ErrorKind::InvalidInput | io::ErrorKind::Unsupported) => Ok(()),
        other => other,
    }
}
