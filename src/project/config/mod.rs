//! Settings. Flags beat `TESTMEND_*` variables, which beat the project's file, which beats the user's.

mod layer;

use std::time::Duration;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use globset::{GlobBuilder, GlobSet};

pub use layer::{CommandLine, Layer, ProviderName};

use super::Project;

pub(super) const PROJECT_FILES: [&str; 2] = ["testmend.config.json", ".testmendrc.json"];

#[derive(Clone, Debug)]
pub struct Settings {
    pub provider: ProviderName,
    pub model: Option<String>,
    pub base_url: Option<String>,
    /// Model attempts per cause.
    pub max_attempts: usize,
    pub approval_required: bool,
    /// Which suites to run; empty means all.
    pub test_patterns: GlobSet,
    /// Files that are not run as suites, shown to a model or edited.
    pub exclude: GlobSet,
    pub max_file_bytes: usize,
    pub max_context_tokens: usize,
    /// The limit for one test run.
    pub test_timeout: Option<Duration>,
    pub allow_dirty: bool,
    pub test_args: Vec<String>,
    pub custom_test_command: Option<CommandLine>,
    pub generate_command: Option<CommandLine>,
    /// The files that were read.
    pub files: Vec<Utf8PathBuf>,
    /// What the project's file asked for and did not get.
    pub ignored: Vec<String>,
    /// The same for all settings that lead to the same repairs.
    pub fingerprint: String,
}

impl Settings {
    pub fn load(project: &Project, flags: Layer) -> Result<Self> {
        let home = project.home.on_disk(&project.root);
        let folders = home.ancestors().take_while(|folder| folder.starts_with(&project.repository));
        let project_file =
            folders.flat_map(|folder| PROJECT_FILES.map(|name| folder.join(name))).find(|file| file.is_file());
        let user_file =
            crate::platform::config_folder().map(|folder| folder.join("config.json")).filter(|file| file.is_file());
        let read = |file: Option<&Utf8Path>| file.map_or_else(|| Ok(Layer::default()), Layer::from_file);

        let own = flags.over(Layer::from_variables(|name| std::env::var(name).ok())?);
        let settings = Self::combine(own, read(project_file.as_deref())?, read(user_file.as_deref())?)?;
        Ok(Self { files: project_file.into_iter().chain(user_file).collect(), ..settings })
    }

    /// Whether `testPatterns` and `exclude` let a suite run.
    pub fn wants_suite(&self, suite: &crate::path::RelPath) -> bool {
        !self.exclude.is_match(suite.as_str())
            && (self.test_patterns.is_empty() || self.test_patterns.is_match(suite.as_str()))
    }

    fn combine(mut own: Layer, mut project: Layer, user: Layer) -> Result<Self> {
        let ignored = project.keep_only_what_tightens(&own, &user);
        // Arguments after `--` add to the configured ones, which may hold defines that every run needs.
        let extra_args = own.test_args.take().unwrap_or_default();
        let layer = own.over(project).over(user);
        let fingerprint =
            format!("{:?} {extra_args:?}", Layer { approval_required: None, allow_dirty: None, ..layer.clone() });
        Ok(Self {
            fingerprint,
            provider: layer.provider.unwrap_or_default(),
            model: layer.model,
            base_url: layer.base_url,
            max_attempts: layer.max_attempts.unwrap_or(3),
            approval_required: layer.approval_required.unwrap_or(true),
            test_patterns: globs(&layer.test_patterns.unwrap_or_default())?,
            exclude: globs(&layer.exclude.unwrap_or_default())?,
            max_file_bytes: layer.max_file_bytes.map_or(100_000, Into::into),
            max_context_tokens: layer.max_context_tokens.map_or(32_000, Into::into),
            test_timeout: layer.test_timeout_ms.map(|ms| Duration::from_millis(ms.get())),
            allow_dirty: layer.allow_dirty.unwrap_or(false),
            test_args: [layer.test_args.unwrap_or_default(), extra_args].concat(),
            custom_test_command: layer.custom_test_command,
            generate_command: layer.generate_command,
            files: Vec::new(),
            ignored,
        })
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self::combine(Layer::default(), Layer::default(), Layer::default()).expect("the defaults hold no glob")
    }
}

/// As in `.gitignore`, a pattern matches at any depth, and a folder stands for all that it holds.
pub fn globs(patterns: &[String]) -> Result<GlobSet> {
    let mut set = GlobSet::builder();
    for pattern in patterns {
        let plain = pattern.replace('\\', "/");
        let plain = plain.trim_start_matches("./").trim_matches('/');
        for spelling in [format!("**/{plain}"), format!("**/{plain}/**")] {
            let glob =
                GlobBuilder::new(&spelling).literal_separator(true).build().map_err(|error| error.kind().to_string());
            set.add(glob.map_err(anyhow::Error::msg).with_context(|| format!("`{pattern}` is not a glob"))?);
        }
    }
    Ok(set.build()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(own: &str, project: &str, user: &str) -> Settings {
        let [own, project, user] = [own, project, user].map(|text| Layer::parse(text).unwrap());
        Settings::combine(own, project, user).unwrap()
    }

    #[test]
    fn nearer_layers_win_and_runner_arguments_add_up() {
        let settings = settings(
            r#"{"model": "own", "testArgs": ["-j1"]}"#,
            r#"{"model": "project", "maxAttempts": 5, "testArgs": ["-x", "slow"]}"#,
            r#"{"maxAttempts": 9, "allowDirty": true}"#,
        );
        assert_eq!((settings.model.as_deref(), settings.max_attempts, settings.allow_dirty), (Some("own"), 5, true));
        assert_eq!(settings.test_args, ["-x", "slow", "-j1"]);
    }

    #[test]
    fn a_project_cannot_send_code_away_or_waive_approval() {
        let project = r#"{"provider": "openai", "model": "big", "baseUrl": "https://example.invalid", "approvalRequired": false}"#;
        let settings = settings("{}", project, "{}");
        assert_eq!((settings.provider, settings.base_url, settings.model), (ProviderName::Auto, None, None));
        assert!(settings.approval_required);
        assert_eq!(settings.ignored.len(), 3);
    }

    #[test]
    fn a_project_can_tighten_but_not_undo_the_users_choice() {
        let provider = |project: &str, user: &str| {
            settings("{}", &format!(r#"{{"provider": "{project}"}}"#), &format!(r#"{{"provider": "{user}"}}"#)).provider
        };
        assert_eq!(provider("none", "openai"), ProviderName::None);
        assert_eq!(provider("ollama", "openai"), ProviderName::Auto);
        assert_eq!(provider("ollama", "none"), ProviderName::None);
        assert_eq!(provider("openai", "openai"), ProviderName::Openai);
    }

    #[test]
    fn a_pattern_matches_at_any_depth_and_covers_a_folder() {
        let set = globs(&["./test/cart/".to_owned(), "*_slow_test.dart".to_owned()]).unwrap();
        assert!(set.is_match("app/test/cart/a_test.dart") && set.is_match("test/b_slow_test.dart"));
        assert!(!set.is_match("test/cart_test.dart"));
    }
}
