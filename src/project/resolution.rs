//! The result of `pub get`. testmend checks it and never runs `pub get` itself:
//! without a network, the runner's implicit one hangs for many minutes.

use std::fs;

use anyhow::{Context, Result, bail, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use url::Url;

use super::{Package, Sdk, Tool};
use crate::platform::canonical;

/// A `package_config.json`.
#[derive(Debug)]
pub struct Resolution {
    pub file: Utf8PathBuf,
    /// Each package's name and root folder.
    pub roots: Vec<(String, Utf8PathBuf)>,
    dart_version: Option<String>,
    pub_cache: Option<Utf8PathBuf>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PackageConfig {
    packages: Vec<Entry>,
    generator_version: Option<String>,
    pub_cache: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    name: String,
    root_uri: String,
}

impl Resolution {
    pub const FILE: &str = ".dart_tool/package_config.json";

    /// The resolution that the runner will use for `package`, if it is fit to use.
    pub fn of(root: &Utf8Path, package: &Package, sdk: &Sdk) -> Result<Self> {
        let folder = package.folder.on_disk(root);
        let resolution =
            Self::nearest(&folder).and_then(|resolution| resolution.check(&folder, package, sdk).map(|()| resolution));
        resolution.map_err(|problem| {
            anyhow::anyhow!(
                "the packages of {} are not resolved ({problem:#}); run `{} pub get` in {folder}. \
                 If that says \"version solving failed\", the constraints that it names clash and one must change",
                package.name,
                package.tool
            )
        })
    }

    /// A workspace keeps one file at its root.
    pub fn nearest(folder: &Utf8Path) -> Result<Self> {
        let file = folder.ancestors().map(|above| above.join(Self::FILE)).find(|file| file.is_file());
        let file = file.with_context(|| format!("{} is missing", Self::FILE))?;
        let config: PackageConfig =
            serde_json::from_slice(&fs::read(&file)?).with_context(|| format!("{file} is damaged"))?;
        let base = Url::from_file_path(&file).ok();
        let path_of = |uri: &str| Utf8PathBuf::try_from(base.as_ref()?.join(uri).ok()?.to_file_path().ok()?).ok();
        Ok(Self {
            roots: config
                .packages
                .into_iter()
                .filter_map(|entry| Some((entry.name, path_of(&entry.root_uri)?)))
                .collect(),
            dart_version: config.generator_version,
            pub_cache: config.pub_cache.as_deref().and_then(path_of),
            file,
        })
    }

    pub fn pub_cache(&self) -> Option<&Utf8Path> {
        self.pub_cache.as_deref()
    }

    pub fn root_of(&self, name: &str) -> Option<&Utf8Path> {
        self.roots.iter().find(|(listed, _)| listed == name).map(|(_, root)| root.as_path())
    }

    fn check(&self, folder: &Utf8Path, package: &Package, sdk: &Sdk) -> Result<()> {
        // The file of a package further up may list another `example`, or none.
        let listed = self.root_of(&package.name).and_then(|root| canonical(root).ok());
        ensure!(self.file.starts_with(folder) || listed == canonical(folder).ok(), "{} is missing", Self::FILE);
        for name in [&package.name].into_iter().chain(&package.dependencies).chain(&package.dev_dependencies) {
            self.root_of(name).with_context(|| format!("{name} has not been fetched"))?;
        }
        // Flutter lists a package for generated code before it exists.
        if let Some((name, root)) = self.roots.iter().find(|(name, root)| name != "flutter_gen" && !root.is_dir()) {
            bail!("{name} is no longer at {root}");
        }
        // `flutter test --no-pub` makes do; `dart test` would start resolving.
        if package.tool == Tool::Dart {
            let minor = |version: &str| version.split('.').take(2).collect::<Vec<_>>().join(".");
            if let (Some(then), Some(now)) = (&self.dart_version, sdk.dart_version())
                && minor(then) != minor(&now)
            {
                bail!("they were resolved for Dart {then}, and this is Dart {now}");
            }
            if let (Some(then), Ok(now)) = (&self.pub_cache, std::env::var("PUB_CACHE"))
                && Utf8Path::new(&now).is_absolute()
                && then != Utf8Path::new(&now)
            {
                bail!("they were resolved in the pub cache {then}, and PUB_CACHE is now {now}");
            }
        }
        Ok(())
    }
}
