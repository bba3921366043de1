//! The SDK version that fvm, puro, mise or asdf pins for a folder, and where each of them installs it.

use std::{env, fs, iter::once, path::PathBuf};

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use etcetera::BaseStrategy;
use itertools::Itertools;
use serde_json::Value;
use toml_edit::{Document, Item};

use super::{document::read_document, tool::Tool};

pub(super) struct Pin {
    pub file: Utf8PathBuf,
    /// A Flutter SDK also runs plain Dart packages.
    pub tool: Tool,
    /// A version, the start of one, a channel, a commit or a name.
    pub version: String,
    /// Where the SDK is, if it is installed.
    pub places: Vec<Utf8PathBuf>,
    /// A link that the manager made once. It goes stale when a pull changes the pin.
    pub link: Option<Utf8PathBuf>,
    pub install_command: String,
}

type Reader = fn(&Utf8Path, &Utf8Path, Tool) -> Result<Option<Pin>>;

/// Within one folder, the first that pins the tool counts.
const FILES: [(&str, Reader); 12] = [
    (".fvmrc", fvm),
    (".fvm/fvm_config.json", fvm),
    (".puro.json", puro),
    ("mise.local.toml", mise),
    (".mise.local.toml", mise),
    ("mise.toml", mise),
    (".mise.toml", mise),
    ("mise/config.toml", mise),
    (".mise/config.toml", mise),
    (".config/mise.toml", mise),
    (".config/mise/config.toml", mise),
    (".tool-versions", tool_versions),
];

impl Pin {
    /// The nearest pin, which may lie above the repository.
    pub fn find(folder: &Utf8Path, tool: Tool) -> Result<Option<Self>> {
        let pinnable = [tool, Tool::Flutter].into_iter().dedup();
        let places = itertools::iproduct!(folder.ancestors(), pinnable, FILES);
        for (folder, tool, (name, read)) in places {
            let file = folder.join(name);
            if file.is_file()
                && let Some(pin) = read(folder, &file, tool)?
            {
                return Ok(Some(pin).filter(|pin| pin.version != "system"));
            }
        }
        Ok(None)
    }

    /// Whether an SDK that is known by `name`, which is its version, channel or commit, is the pinned one.
    pub fn is_met_by(&self, name: &str) -> bool {
        let (pinned, name) = (without_channel(&self.version), without_channel(name));
        let is_commit = pinned.len() >= 7 && pinned.chars().all(|digit| digit.is_ascii_hexdigit());
        name.strip_prefix(pinned)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('.') || is_commit)
    }

    fn new(file: &Utf8Path, tool: Tool, version: &str, install_command: &str) -> Self {
        Self {
            file: file.to_owned(),
            tool,
            version: version.to_owned(),
            places: Vec::new(),
            link: None,
            install_command: install_command.to_owned(),
        }
    }
}

fn without_channel(version: &str) -> &str {
    let (version, _) = version.split_once('@').unwrap_or((version, ""));
    let version = version.trim_start_matches('v').trim_end_matches("-stable");
    version.trim_end_matches("-beta")
}

fn fvm(folder: &Utf8Path, file: &Utf8Path, tool: Tool) -> Result<Option<Pin>> {
    let settings: Value = read_document(file)?;
    let older = settings["flutterSdkVersion"].as_str();
    let version = settings["flutter"].as_str().or(older);
    let Some(version) = version.filter(|_| tool == Tool::Flutter) else {
        return Ok(None);
    };
    let global = etcetera::base_strategy::choose_native_strategy().into_iter();
    let global = global.flat_map(|folders| [folders.config_dir(), folders.data_dir()]);
    let read = |home: PathBuf| read_document(Utf8Path::from_path(&home.join("fvm/.fvmrc"))?).ok();
    let all = once(settings.clone()).chain(global.filter_map(read));
    let configured = all.filter_map(|settings| Some(folder.join(settings["cachePath"].as_str()?)));
    let named = ["FVM_CACHE_PATH", "FVM_HOME"]
        .into_iter()
        .flat_map(variable);
    let caches = itertools::chain!([folder.join(".fvm")], configured, named, at_home("fvm"));
    let places = caches.map(|cache| cache.join("versions").join(version));
    Ok(Some(Pin {
        places: places.collect(),
        link: Some(folder.join(".fvm/flutter_sdk")),
        ..Pin::new(file, tool, version, "fvm install")
    }))
}

fn puro(_: &Utf8Path, file: &Utf8Path, tool: Tool) -> Result<Option<Pin>> {
    let settings: Value = read_document(file)?;
    let root = variable("PURO_ROOT").or_else(|| at_home(".puro"));
    let name = settings["env"].as_str().filter(|_| tool == Tool::Flutter);
    Ok(name.map(|name| Pin {
        places: Vec::from_iter(root.map(|root| root.join("envs").join(name).join("flutter"))),
        ..Pin::new(file, tool, name, &format!("puro create {name}"))
    }))
}

fn mise(folder: &Utf8Path, file: &Utf8Path, tool: Tool) -> Result<Option<Pin>> {
    let document = Document::parse(fs::read_to_string(file)?)
        .with_context(|| format!("cannot read {file}"))?;
    let table = document.get("tools").and_then(Item::as_table_like);
    let mut tools = table.into_iter().flat_map(|tools| tools.iter());
    // A name may say its backend, as in `vfox:version-fox/vfox-flutter`.
    let entry = tools.find(|(name, _)| match name.split_once(':') {
        Some((_, plugin)) => plugin.rsplit(['/', '-']).next() == Some(&tool.to_string()),
        None => *name == tool.to_string(),
    });
    Ok(entry.and_then(|(_, entry)| {
        let first = entry.get(0).unwrap_or(entry);
        let version = first.get("version").unwrap_or(first).as_str()?;
        Some(installed(
            folder,
            Pin::new(file, tool, version, "mise install"),
        ))
    }))
}

fn tool_versions(folder: &Utf8Path, file: &Utf8Path, tool: Tool) -> Result<Option<Pin>> {
    let text = fs::read_to_string(file).with_context(|| format!("cannot read {file}"))?;
    let lines = text.trim_start_matches('\u{feff}').lines();
    let mut pins = lines.filter_map(|line| line.split('#').next()?.split_whitespace().next_tuple());
    let version = pins.find(|(name, _)| *name == tool.to_string());
    let pin = |(_, version)| Pin::new(file, tool, version, "asdf install` or `mise install");
    Ok(version.map(pin).map(|pin| installed(folder, pin)))
}

/// `pin` with its places under mise and asdf, the newest first.
fn installed(folder: &Utf8Path, pin: Pin) -> Pin {
    if let Some(path) = pin.version.strip_prefix("path:") {
        let places = vec![folder.join(path)];
        return Pin { places, ..pin };
    }
    let shared = variable("XDG_DATA_HOME").or_else(|| variable("LOCALAPPDATA"));
    let shared = shared.or_else(|| at_home(".local/share"));
    let mise = variable("MISE_DATA_DIR").or(shared.map(|shared| shared.join("mise")));
    let asdf = variable("ASDF_DATA_DIR").or_else(|| at_home(".asdf"));
    let inside = |folder: Utf8PathBuf| folder.read_dir_utf8().into_iter().flatten().flatten();
    let managers = mise.into_iter().chain(asdf);
    let plugins = managers.flat_map(|data| inside(data.join("installs")));
    let places = plugins
        .filter(|plugin| plugin.file_name().rsplit('-').next() == Some(&pin.tool.to_string()))
        .flat_map(|plugin| inside(plugin.into_path()))
        .filter(|place| {
            pin.is_met_by(place.file_name()) || place.file_name() == pin.version.replace(':', "-")
        })
        .sorted_by_key(|place| {
            std::cmp::Reverse(semver::Version::parse(without_channel(place.file_name())).ok())
        })
        .flat_map(|place| [place.path().join("dart-sdk"), place.into_path()])
        .collect();
    Pin { places, ..pin }
}

fn variable(name: &str) -> Option<Utf8PathBuf> {
    let value = env::var(name).ok()?;
    (!value.is_empty()).then(|| value.into())
}

fn at_home(path: &str) -> Option<Utf8PathBuf> {
    env::home_dir()?.join(path).try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Folder;

    #[test]
    fn reads_each_managers_file_from_a_folder_below() {
        for (name, text) in [
            (".fvmrc", "\u{feff}{\"flutter\": \"3.19.6@stable\"}"),
            (".fvm/fvm_config.json", r#"{"flutterSdkVersion": "3.19.6"}"#),
            (".puro.json", r#"{"env": "3.19.6"}"#),
            (
                "mise.toml",
                "[tools]\r\nnode = '20'\r\nflutter = ['3.19', '3.10']",
            ),
            (
                ".mise.toml",
                "\u{feff}[tools.'vfox:version-fox/vfox-flutter']\nversion = '3.19.6'",
            ),
            (
                ".tool-versions",
                "# flutter 1.0.0\r\nruby 3.3.0\r\nflutter 3.19.6-stable # ours\r\n",
            ),
        ] {
            let folder = Folder::with(&[(name, text)]);
            let pin = Pin::find(&folder.path().join("packages/core"), Tool::Dart)
                .unwrap()
                .unwrap();
            assert!(
                pin.tool == Tool::Flutter && pin.is_met_by("3.19.6") && !pin.is_met_by("3.190.6"),
                "{name}"
            );
        }
    }
}
