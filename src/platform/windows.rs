use std::{fs, io, os::windows::fs as windows_fs};

use camino::Utf8Path;
use cap_std::fs::Dir;
use process_wrap::tokio::{CommandWrap, JobObject};

/// `flutter.bat` runs in cmd.exe, whose lines end at 8,191 characters.
pub const MAX_COMMAND_BYTES: usize = 6_500;

/// Makes a kill reach the command's children too.
pub fn own_process_tree(command: &mut CommandWrap) {
    command.wrap(JobObject);
}

/// Waits for Ctrl-C.
pub async fn interrupted() -> io::Result<()> {
    tokio::signal::ctrl_c().await
}

/// Needs Developer Mode, as Flutter's own plugin links do.
pub fn link(target: &std::path::Path, link: &std::path::Path) -> io::Result<()> {
    if link.with_file_name(target).is_dir() {
        windows_fs::symlink_dir(target, link)
    } else {
        windows_fs::symlink_file(target, link)
    }
}

/// The user's profile folder is private already.
pub fn create_private_folder(folder: &Utf8Path) -> io::Result<()> {
    fs::create_dir_all(folder)
}

/// A new folder inherits who may read the project.
pub fn make_private(_parent: &Dir, _name: &str) -> io::Result<()> {
    Ok(())
}

/// NTFS journals renames itself.
pub fn sync_folder(_folder: &Dir) -> io::Result<()> {
    Ok(())
}
