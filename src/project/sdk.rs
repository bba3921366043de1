//! Finding `dart` and `flutter`.

use std::{
    fmt, fs,
    process::{Command, Stdio},
};

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;
use serde_json::Value;

use super::{manifest, pin::Pin};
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
        Self {
            runner: "dart".into(),
            dart: "dart".into(),
        }
    }
}

impl Sdk {
    /// The SDK that is pinned for `folder`, else the one on `PATH`. `folder` is in the real project.
    pub fn find(folder: &Utf8Path, tool: Tool) -> Result<Self> {
        let name = tool.to_string();
        let Some(pin) = Pin::find(folder, tool)? else {
            let on_path = program_for(folder, &name).map(Self::around);
            return on_path.with_context(|| {
                format!("`{tool}` is not on PATH; install the SDK, or pin one with fvm")
            });
        };
        let inside = |place: &Utf8PathBuf| {
            executable_in(&canonical(place).ok()?.join("bin"), &name).map(Self::around)
        };
        let is_pinned = |sdk: &Self| sdk.names(pin.tool).iter().any(|name| pin.is_met_by(name));
        let linked = || {
            inside(pin.link.as_ref()?)
                .filter(|sdk| sdk.names(pin.tool).is_empty() || is_pinned(sdk))
        };
        // CI commonly installs the pinned version without its manager.
        let global = || {
            let sdk = program_for(folder, &pin.tool.to_string()).map(Self::around)?;
            let is_met = pin.version == "latest"
                || is_pinned(&sdk)
                || (sdk.names(pin.tool).is_empty()
                    && sdk
                        .banner(folder)
                        .split(' ')
                        .any(|word| pin.is_met_by(word)));
            is_met.then(|| {
                if pin.tool == tool {
                    sdk
                } else {
                    Self::around(sdk.dart)
                }
            })
        };
        pin.places
            .iter()
            .find_map(inside)
            .or_else(linked)
            .or_else(global)
            .with_context(|| {
                let Pin {
                    file,
                    tool,
                    version,
                    install_command,
                    ..
                } = &pin;
                format!(
                    "{file} pins {tool} {version}, which is not installed; run `{install_command}`"
                )
            })
    }

    fn around(runner: Utf8PathBuf) -> Self {
        let beside = canonical(&runner)
            .ok()
            .and_then(|real| executable_in(real.parent()?, "dart"));
        // Version managers put one shim behind every name.
        let dart = beside
            .or_else(|| executable_in(runner.parent()?, "dart"))
            .unwrap_or_else(|| "dart".into());
        Self { runner, dart }
    }

    pub(super) fn folder(&self) -> Option<Utf8PathBuf> {
        Some(canonical(&self.runner).ok()?.parent()?.parent()?.to_owned())
    }

    /// All that a pin of `tool` may call this SDK.
    fn names(&self, tool: Tool) -> Vec<String> {
        if tool == Tool::Dart {
            return self.dart_version().into_iter().collect();
        }
        let release = self.flutter_release();
        let told =
            ["channel", "frameworkRevision"].map(|key| release[key].as_str().map(str::to_owned));
        // An SDK that has never run has no files that tell, but fvm names its folder.
        let managed = self.folder().filter(|folder| {
            folder
                .parent()
                .is_some_and(|above| above.ends_with("versions"))
        });
        let label = managed.and_then(|folder| folder.file_name().map(str::to_owned));
        told.into_iter()
            .chain([self.flutter_version(), label])
            .flatten()
            .collect()
    }

    /// The line in which it gives its version. A wrapper, as Snap installs, has no files that tell.
    fn banner(&self, folder: &Utf8Path) -> String {
        let answer =
            answer_of(Command::new(&self.runner).arg("--version"), folder).unwrap_or_default();
        let line = answer
            .lines()
            .find(|line| line.starts_with("Flutter ") || line.starts_with("Dart SDK"));
        line.unwrap_or_default().to_owned()
    }

    fn flutter_release(&self) -> Value {
        let file = self
            .folder()
            .map(|folder| folder.join("bin/cache/flutter.version.json"));
        file.and_then(|file| manifest::read(&file).ok())
            .unwrap_or_default()
    }

    pub(super) fn flutter_version(&self) -> Option<String> {
        let folder = self
            .folder()
            .filter(|folder| executable_in(&folder.join("bin"), "flutter").is_some())?;
        let older = || {
            Some(
                fs::read_to_string(folder.join("version"))
                    .ok()?
                    .trim()
                    .to_owned(),
            )
        };
        self.flutter_release()["frameworkVersion"]
            .as_str()
            .map(str::to_owned)
            .or_else(older)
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
    which::which_in(name, Some(folder), folder)
        .ok()?
        .try_into()
        .ok()
}

fn answer_of(command: &mut Command, folder: &Utf8Path) -> Option<String> {
    String::from_utf8(
        command
            .current_dir(folder)
            .stdin(Stdio::null())
            .output()
            .ok()?
            .stdout,
    )
    .ok()
}

/// The program that `name` starts in `folder`. A shim would choose anew, or refuse, in the scratch copy.
pub fn program_for(folder: &Utf8Path, name: &str) -> Option<Utf8PathBuf> {
    let found = Utf8PathBuf::try_from(which::which(name).ok()?).ok()?;
    let is_shim = found.parent().is_some_and(|above| above.ends_with("shims"));
    let ask = |manager: &&str| {
        let answer = answer_of(Command::new(manager).args(["which", name]), folder)?;
        Some(Utf8PathBuf::from(answer.trim())).filter(|program| program.is_file())
    };
    let managers = if found.as_str().contains("asdf") {
        ["asdf", "mise"]
    } else {
        ["mise", "asdf"]
    };
    managers
        .iter()
        .filter(|_| is_shim)
        .find_map(ask)
        .or(Some(found))
}
