//! The user's project: its packages, files, settings, SDK and git history. Nothing here writes.

mod codebase;
pub mod config;
mod constraint;
mod dependencies;
mod files;
mod git;
mod history;
mod json;
mod layout;
mod lock;
mod manifest;
mod notes;
mod package;
mod pin;
mod resolution;
mod sdk;
mod secrets;
mod types;

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};

pub use codebase::Codebase;
pub use dependencies::{Dependencies, Export, Namespaces};
pub use files::{Ignored, Listing, is_heavy};
pub use git::{ChangedFile, Git, INHERITED as GIT_VARIABLES};
pub use history::History;
pub use package::Package;
pub use resolution::Resolution;
pub use sdk::{Sdk, Tool, program_for};

use crate::path::RelPath;

/// The packages that a command concerns, and the folder that holds them all.
#[derive(Clone, Debug)]
pub struct Project {
    /// The lowest folder that holds every package. Each [`RelPath`] starts here.
    pub root: Utf8PathBuf,
    /// The top of the repository, which tests may read beyond their own package.
    pub repository: Utf8PathBuf,
    /// The package or workspace in which the command was run.
    pub home: RelPath,
    /// Every package tied to `home` by a workspace or a path dependency, in either direction.
    pub packages: Vec<Package>,
}

impl Project {
    /// Finds the project that holds `folder`.
    pub fn find(folder: &Utf8Path) -> Result<Self> {
        layout::discover(folder)
    }

    /// Lists the files. Their text is read when it is first needed.
    pub fn codebase(&self) -> Result<Codebase> {
        Ok(Codebase::on_disk(
            self.root.clone(),
            self.packages.clone(),
            Listing::of(self)?,
        ))
    }

    /// The packages whose tests the user asked for. The others run only to prove a patch.
    pub fn selected_packages(&self) -> impl Iterator<Item = &Package> {
        self.packages.iter().filter(|package| package.is_selected)
    }
}
