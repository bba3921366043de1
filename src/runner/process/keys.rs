//! The variables that testmend keeps from the processes that it starts.
//!
//! A test that misses a variable often skips itself, so only keys that are testmend's own are withheld.

use std::{env, fs, sync::OnceLock};

use anyhow::Result;
use regex::bytes::Regex;

use crate::path::RelPath;
use crate::project::{Listing, Project};

const OWN_KEY: &str = "TESTMEND_API_KEY";
/// Anything larger is data.
const MAX_FILE_BYTES: u64 = 2_000_000;

static PROVIDER_KEY: OnceLock<&'static str> = OnceLock::new();

/// Withholds the variable from which this command reads its provider's key, unless it is the app's key too.
pub fn withhold_provider_key(variable: &'static str, project: &Project) -> Result<()> {
    if variable != OWN_KEY && !is_used_by(project, variable)? {
        PROVIDER_KEY.get_or_init(|| variable);
    }
    Ok(())
}

/// The variables that the user has set and that tests do not get.
pub fn withheld_variables() -> Vec<&'static str> {
    let names = [OWN_KEY].into_iter().chain(PROVIDER_KEY.get().copied());
    names.filter(|name| env::var_os(name).is_some()).collect()
}

fn is_used_by(project: &Project, variable: &str) -> Result<bool> {
    let name = Regex::new(&format!(r"(?-u)\b{variable}\b"))?;
    let uses = |path: &RelPath| {
        fs::read(path.on_disk(&project.root))
            .is_ok_and(|text| name.is_match(&text) && !only_mentions(path, &text))
    };
    let mut files = Listing::of(project)?.files.into_iter();
    Ok(files.any(|(path, stamp)| stamp.bytes <= MAX_FILE_BYTES && uses(&path)))
}

/// Prose uses no variable, and a workflow that runs testmend names the key for testmend's sake.
fn only_mentions(path: &RelPath, text: &[u8]) -> bool {
    match path.file_name().rsplit_once('.') {
        Some((_, "md" | "txt" | "rst")) => true,
        Some((_, "yml" | "yaml")) => String::from_utf8_lossy(text).contains("testmend"),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Folder;

    #[test]
    fn a_key_is_the_apps_if_code_scripts_or_configuration_name_it() {
        for (file, text, is_used) in [
            (
                "test/a_test.dart",
                "Platform.environment['XAI_API_KEY']",
                true,
            ),
            ("tool/test.sh", "[ -n \"$XAI_API_KEY\" ]\r\n", true),
            (".env.example", "\u{feff}XAI_API_KEY=", true),
            ("config/app.yaml", "key: ${XAI_API_KEY}", true),
            ("lib/a.dart", "OLD_XAI_API_KEY", false),
            ("README.md", "Set XAI_API_KEY", false),
            (
                ".github/workflows/mend.yml",
                "run: testmend plan\nenv: {XAI_API_KEY: secret}",
                false,
            ),
        ] {
            let folder = Folder::with(&[("pubspec.yaml", "name: app"), (file, text)]);
            assert_eq!(
                is_used_by(&Project::find(folder.path()).unwrap(), "XAI_API_KEY").unwrap(),
                is_used,
                "{file}"
            );
        }
    }
}
