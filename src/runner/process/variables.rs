//! Variables that every process of one run gets in place of the user's.

use std::{ffi::OsString, path::PathBuf};

tokio::task_local! {
    static VARIABLES: Vec<(OsString, PathBuf)>;
}

pub async fn with_variables<T>(
    variables: Vec<(OsString, PathBuf)>,
    run: impl Future<Output = T>,
) -> T {
    VARIABLES.scope(variables, run).await
}

/// Sets them, except those that `command` has its own value for.
pub(super) fn apply(command: &mut tokio::process::Command) {
    for (name, value) in VARIABLES.try_with(Clone::clone).unwrap_or_default() {
        if command.as_std().get_envs().all(|(own, _)| own != name) {
            command.env(name, value);
        }
    }
}
