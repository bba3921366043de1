//! The result of `pub get`. testmend checks it and never runs `pub get` itself:
//! without a network, the runner's implicit one hangs for many minutes.

use std::{collections::BTreeMap, fs};

use anyhow::{Context, Result, bail, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use semver::Version;
use serde::Deserialize;
use url::Url;

use super::{
    Package, Sdk, Tool,
    lock::{self, GENERATED_PACKAGE},
};
use crate::platform::canonical;

/// A `package_config.json`.
#[derive(Debug)]
pub struct Resolution {
    pub file: Utf8PathBuf,
    /// Each package's name and root folder.
    pub roots: Vec<(String, Utf8PathBuf)>,
    pub(super) language_versions: BTreeMap<String, String>,
    pub(super) dart_version: Option<Version>,
    flutter_version: Option<String>,
    pub_cache: Option<Utf8PathBuf>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PackageConfig {
    packages: Vec<Entry>,
    generator_version: Option<String>,
    flutter_version: Option<String>,
    pub_cache: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    name: String,
    root_uri: String,
    language_version: Option<String>,
}

impl Resolution {
    pub const FILE: &str = ".dart_tool/package_config.json";

    /// The resolution that `sdk` will use for `package`, if it is fit to use.
    pub fn of(root: &Utf8Path, package: &Package, sdk: &Sdk) -> Result<Self> {
        Self::checked(root, package, Some(sdk))
    }

    /// The same for a command whose SDK is not known, and which may fetch the packages itself if there are none.
    pub fn if_any(root: &Utf8Path, package: &Package) -> Result<Option<Self>> {
        let folder = package.folder.on_disk(root);
        let serves = |found: Self| found.serves(&folder, package);
        let is_resolved = package.is_dart() && Self::nearest(&folder).is_ok_and(serves);
        let checked = is_resolved.then(|| Self::checked(root, package, None));
        checked.transpose()
    }

    fn checked(root: &Utf8Path, package: &Package, sdk: Option<&Sdk>) -> Result<Self> {
        let folder = package.folder.on_disk(root);
        let resolution = Self::nearest(&folder)
            .and_then(|resolution| resolution.check(&folder, package, sdk).map(|()| resolution));
        resolution.map_err(|problem| {
            anyhow::anyhow!(
                "the packages of {} are not resolved, or out of date ({problem:#}); run `{} pub get` in {folder}. \
                 If that says \"version solving failed\", the constraints that it names clash and one must change",
                package.name,
                package.tool
            )
        })
    }

    /// A workspace keeps one file at its root.
    pub fn nearest(folder: &Utf8Path) -> Result<Self> {
        let mut files = folder.ancestors().map(|above| above.join(Self::FILE));
        let file = files.find(|file| file.is_file());
        let file = file.with_context(|| format!("{} is missing", Self::FILE))?;
        let config: PackageConfig = serde_json::from_slice(&fs::read(&file)?)
            .with_context(|| format!("{file} is damaged"))?;
        let base = Url::from_file_path(&file).ok();
        let path_of = |uri: &str| {
            Utf8PathBuf::try_from(base.as_ref()?.join(uri).ok()?.to_file_path().ok()?).ok()
        };
        let language = |entry: &Entry| Some((entry.name.clone(), entry.language_version.clone()?));
        let root = |entry: &Entry| Some((entry.name.clone(), path_of(&entry.root_uri)?));
        Ok(Self {
            language_versions: config.packages.iter().filter_map(language).collect(),
            roots: config.packages.iter().filter_map(root).collect(),
            dart_version: config.generator_version.and_then(|text| text.parse().ok()),
            flutter_version: config.flutter_version,
            pub_cache: config.pub_cache.as_deref().and_then(path_of),
            file,
        })
    }

    pub fn pub_cache(&self) -> Option<&Utf8Path> {
        self.pub_cache.as_deref()
    }

    pub fn root_of(&self, name: &str) -> Option<&Utf8Path> {
        let (_, root) = self.roots.iter().find(|(listed, _)| listed == name)?;
        Some(root)
    }

    pub(super) fn fetched(&self, name: &str) -> Result<&Utf8Path> {
        let root = self.root_of(name);
        root.with_context(|| format!("{name} has not been fetched"))
    }

    pub(super) fn real_root_of(&self, name: &str) -> Option<Utf8PathBuf> {
        canonical(self.root_of(name)?).ok()
    }

    /// The package or workspace that was resolved.
    pub(super) fn folder(&self) -> &Utf8Path {
        self.file.ancestors().nth(2).unwrap_or(&self.file)
    }

    /// The file of a package further up may list another `example`, or none.
    fn serves(&self, folder: &Utf8Path, package: &Package) -> bool {
        self.file.starts_with(folder) || self.real_root_of(&package.name) == canonical(folder).ok()
    }

    fn check(&self, folder: &Utf8Path, package: &Package, sdk: Option<&Sdk>) -> Result<()> {
        ensure!(self.serves(folder, package), "{} is missing", Self::FILE);
        for name in package.dependencies.iter().chain(&package.dev_dependencies) {
            self.fetched(name)?;
        }
        for (name, root) in &self.roots {
            let is_there = name == GENERATED_PACKAGE || root.is_dir();
            ensure!(is_there, "{name} is no longer at {root}");
        }
        let dart = sdk.and_then(|sdk| sdk.dart_version()?.parse::<Version>().ok());
        if let Some((then, now)) = self.dart_version.as_ref().zip(dart.as_ref()) {
            let is_same = (then.major, then.minor) == (now.major, now.minor);
            ensure!(
                is_same,
                "they were resolved for Dart {then}, and this is Dart {now}"
            );
        }
        match (sdk, package.tool) {
            (Some(sdk), Tool::Flutter) => self.check_flutter(sdk)?,
            // `flutter test --no-pub` makes do with another cache; `dart test` would start resolving.
            (Some(_), _) => self.check_pub_cache()?,
            (None, _) => {}
        }
        lock::ensure_current(self, dart.as_ref())
    }

    fn check_flutter(&self, sdk: &Sdk) -> Result<()> {
        let shipped = || canonical(&sdk.folder()?.join("packages/flutter")).ok();
        if let Some((then, now)) = self.real_root_of("flutter").zip(shipped()) {
            ensure!(
                then == now,
                "they were resolved for the Flutter in {then}, and this is the one in {now}"
            );
        }
        if let Some((then, now)) = self.flutter_version.as_ref().zip(sdk.flutter_version()) {
            ensure!(
                *then == now,
                "they were resolved for Flutter {then}, and this is Flutter {now}"
            );
        }
        Ok(())
    }

    fn check_pub_cache(&self) -> Result<()> {
        if let (Some(then), Ok(now)) = (&self.pub_cache, std::env::var("PUB_CACHE"))
            && Utf8Path::new(&now).is_absolute()
            && then != Utf8Path::new(&now)
        {
            bail!("they were resolved in the pub cache {then}, and PUB_CACHE is now {now}");
        }
        Ok(())
    }
}
