//! One file for each check. `docs/safety.md` says what each one looks for.

pub(super) mod path;
mod syntax;

use super::{Objection, Scene, test_edit};

pub struct Check {
    /// As findings show it and `--allow` takes it.
    pub name: &'static str,
    pub(super) run: fn(&Scene<'_>) -> Vec<Objection>,
}

pub const CHECKS: &[Check] = &[path::CHECK, syntax::CHECK, test_edit::CHECK];
