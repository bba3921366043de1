//! Finding `dart` and `flutter`.

use std::{fmt, fs};

use anyhow::{Context, Result, bail};
use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;
use serde_json::Value;

use crate::platform::canonical;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Tool {
    Dart,
    Flutter,
    Node,
    /// Whatever `customTestCommand` names.
    Other,
}

impl fmt::Display for Tool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Dart => "dart",
            Self::Flutter => "flutter",
            Self::Node => "node",
            Self::Other => "other",
        })
    }
}

/// The executables for one package.
#[derive(Clone, Debug)]
pub struct Sdk {
    /// `flutter` or `dart`, whichever runs the tests.
    pub runner: Utf8PathBuf,
    /// The `dart` that belongs to it.
    pub dart: Utf8PathBuf,
}

impl Default for Sdk {
    fn default() -> Self {
        Self { runner: "dart".into(), dart: "dart".into() }
    }
}

impl Sdk {
    /// The SDK that fvm pins for `folder`, else the one on `PATH`.
    pub fn find(folder: &Utf8Path, tool: Tool) -> Result<Self> {
        let name = tool.to_string();
        let runner = match pinned_by_fvm(folder)? {
            Some(sdk) => executable_in(&sdk.join("bin"), &name)
                .with_context(|| format!("{sdk} holds no `{tool}`; run `fvm install`"))?,
            None => which::which(&name)
                .ok()
                .and_then(|path| path.try_into().ok())
                .with_context(|| format!("`{tool}` is not on PATH; install the SDK, or pin one with fvm"))?,
        };
        let beside = canonical(&runner).ok().and_then(|real| executable_in(real.parent()?, "dart"));
        // Version managers put one shim behind every name.
        let dart = beside.or_else(|| executable_in(runner.parent()?, "dart")).unwrap_or_else(|| "dart".into());
        Ok(Self { runner, dart })
    }

    /// The version of Dart, if the SDK's files tell it.
    pub fn dart_version(&self) -> Option<String> {
        let bin = canonical(&self.dart).ok()?.parent()?.to_owned();
        let version = ["cache/dart-sdk/version", "../version"]
            .into_iter()
            .find_map(|file| fs::read_to_string(bin.join(file)).ok())?;
        Some(version.trim().to_owned())
    }
}

fn executable_in(folder: &Utf8Path, name: &str) -> Option<Utf8PathBuf> {
    which::which_in(name, Some(folder), folder).ok()?.try_into().ok()
}

fn pinned_by_fvm(folder: &Utf8Path) -> Result<Option<Utf8PathBuf>> {
    let files = folder
        .ancestors()
        .flat_map(|folder| [".fvmrc", ".fvm/fvm_config.json"].map(|name| (folder, folder.join(name))));
    let Some((folder, file)) = files.into_iter().find(|(_, file)| file.is_file()) else { return Ok(None) };
    let settings: Value = serde_json::from_str(fs::read_to_string(&file)?.trim_start_matches('\u{feff}'))
        .with_context(|| format!("cannot read {file}"))?;
    let Some(version) = settings["flutter"].as_str().or(settings["flutterSdkVersion"].as_str()) else {
        return Ok(None);
    };

    let configured =
        ["FVM_CACHE_PATH", "FVM_HOME"].into_iter().filter_map(|name| std::env::var(name).ok().map(Utf8PathBuf::from));
    let default = std::env::home_dir().and_then(|home| Utf8PathBuf::try_from(home.join("fvm")).ok());
    let caches = [folder.join(".fvm")].into_iter().chain(configured).chain(default);
    // The link comes last: it goes stale when a pull changes the pin.
    let mut places = caches.map(|cache| cache.join("versions").join(version)).chain([folder.join(".fvm/flutter_sdk")]);
    match places.find_map(|place| canonical(&place).ok()) {
        Some(sdk) => Ok(Some(sdk)),
        // CI commonly installs the pinned version without fvm.
        None if which::which("fvm").is_err() => Ok(None),
        None => bail!("{file} pins Flutter {version}, which is not installed; run `fvm install`"),
    }
}
