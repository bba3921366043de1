//! Node packages that are not installed.

use super::{Situation, Topic, captured};
use crate::semantic::Target;

pub const NOT_INSTALLED: Topic = Topic {
    kind: "unresolved-dependency",
    is_patchable: false,
    find: |Situation { code, cause, .. }| {
        let specifier = captured!(
            r#"(?:Cannot find (?:module|package)|Failed to resolve import) ['"]([@\w][^'"]*)"#,
            &cause.message()
        )?;
        let Target::Dependency(name) = code.resolve_module(cause.suite(), &specifier) else {
            return None;
        };
        // A name that no manifest lists is more likely misspelt.
        let mut packages = code.packages().iter();
        let manifest = &packages.find(|package| package.depends_on(&name))?.manifest;
        Some(format!(
            "{manifest} depends on {name}, which is not installed."
        ))
    },
    next_step: "Run `npm install`, `pnpm install` or `yarn install`.",
};
