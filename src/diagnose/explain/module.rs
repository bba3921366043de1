//! Node packages that are not installed.

use std::sync::LazyLock;

use regex::Regex;

use super::{Situation, Topic};
use crate::semantic::Target;

pub const NOT_INSTALLED: Topic = Topic {
    kind: "unresolved-dependency",
    is_patchable: false,
    find: |Situation { code, cause, .. }| {
        static MISSING: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(
                r#"(?:Cannot find (?:module|package)|Failed to resolve import) ['"]([@\w][^'"]*)"#,
            )
            .unwrap()
        });
        let (suite, message) = (&cause.first().test.suite, cause.exception().flat_message());
        let Target::Dependency(name) = code.resolve_module(suite, &MISSING.captures(&message)?[1])
        else {
            return None;
        };
        // A name that no manifest lists is more likely misspelt.
        let package = code
            .packages()
            .iter()
            .find(|package| package.depends_on(&name))?;
        Some(format!(
            "{} depends on {name}, which is not installed.",
            package.manifest
        ))
    },
    next_step: "Run `npm install`, `pnpm install` or `yarn install`.",
};
