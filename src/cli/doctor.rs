//! `testmend doctor`: every check runs, and each failure says how to mend it.

use anyhow::{Context as _, Result};
use globset::GlobSet;
use itertools::Itertools;
use serde::Serialize;
use serde_json::json;

use super::{Context, Exit, options::ModelOptions};
use crate::{
    cache::Cache,
    model,
    project::{
        Git, Package, Project, Resolution, Sdk,
        config::{Layer, Settings},
    },
    report::{BAD, GOOD, paragraph},
    runner::{Runners, Unrunnable, process::users_command},
    syntax::Language,
    words::counted,
    workspace::selected_suites,
};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    model: ModelOptions,
}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    ok: bool,
    detail: String,
}

impl Check {
    fn new(name: &'static str, result: Result<String>) -> Self {
        Self {
            name,
            ok: result.is_ok(),
            detail: result.unwrap_or_else(|error| format!("{error:#}")),
        }
    }

    fn text(&self) -> String {
        let (style, mark) = if self.ok { (GOOD, "ok") } else { (BAD, "no") };
        format!(
            "{style}{mark}{style:#} {:14}{}",
            self.name,
            paragraph(17, &self.detail).trim_start()
        )
    }
}

pub async fn run(context: &Context, args: Args) -> Result<Exit> {
    let checks = match Project::find(&context.folder) {
        Ok(project) => examine(&project, args.model.over(Layer::default())).await,
        Err(error) => vec![Check::new("project", Err(error))],
    };
    let ok = checks.iter().all(|check| check.ok);
    context.print(&json!({ "ok": ok, "checks": checks }), || {
        checks.iter().map(Check::text).collect()
    });
    Ok(if ok { Exit::Done } else { Exit::Unusable })
}

async fn examine(project: &Project, flags: Layer) -> Vec<Check> {
    let names = project
        .packages
        .iter()
        .map(|package| &package.name)
        .join(", ");
    let mut checks = vec![Check::new(
        "project",
        Ok(format!("{names} in {}", project.root)),
    )];
    let settings = Settings::load(project, flags);
    if !settings
        .as_ref()
        .is_ok_and(|settings| settings.custom_test_command.is_some())
    {
        let dart = project
            .selected_packages()
            .filter(|package| package.is_dart());
        checks.extend(
            dart.flat_map(|package| toolchain(project, package))
                .unique_by(|check| check.detail.clone()),
        );
    }
    if checks.iter().all(|check| check.ok) {
        checks.push(Check::new(
            "tests",
            tests(project, settings.as_ref().unwrap_or(&Settings::default())),
        ));
    }
    let history = Git::open(&project.root).map_or(
        "none: renames and your own changes cannot be recognised",
        |_| "available",
    );
    checks.push(Check::new(
        "git history",
        Git::find(&project.root).map(|_| history.to_owned()),
    ));
    checks.push(Check::new(
        "cache",
        Cache::of(&project.root).map(|cache| cache.folder().to_string()),
    ));
    match settings {
        Ok(settings) => checks.extend([
            Check::new("configuration", Ok(configuration(&settings))),
            Check::new("provider", model::check(&settings).await),
        ]),
        Err(error) => checks.push(Check::new("configuration", Err(error))),
    }
    checks
}

fn toolchain(project: &Project, package: &Package) -> Vec<Check> {
    match Sdk::find(&package.folder.on_disk(&project.root), package.tool) {
        Ok(sdk) => {
            let version = sdk
                .dart_version()
                .map(|version| format!(" (Dart {version})"))
                .unwrap_or_default();
            let resolution = Resolution::of(&project.root, package, &sdk)
                .map(|found| format!("resolved in {}", found.file));
            vec![
                Check::new("sdk", Ok(format!("{}{version}", sdk.runner))),
                Check::new("packages", resolution),
            ]
        }
        Err(error) => vec![Check::new("sdk", Err(error))],
    }
}

fn tests(project: &Project, settings: &Settings) -> Result<String> {
    if let Some(command) = &settings.custom_test_command {
        users_command(command, &project.home.on_disk(&project.root))
            .context("install the program of `customTestCommand`, or correct it")?;
    }
    let code = project.codebase()?;
    let runners = Runners::new(project, &code, settings)?;
    let count = selected_suites(project, &code, &runners, &GlobSet::empty())?
        .iter()
        .filter(|suite| Language::of(suite).is_some())
        .count();
    let unready = runners
        .unrunnable
        .values()
        .filter(|why| matches!(why, Unrunnable::NotReady(_)))
        .dedup_with_count();
    let caveats = unready.map(|(count, why)| {
        format!(
            ". A repair needs review if it can affect {} that cannot run: {why}",
            counted(count, "suite")
        )
    });
    Ok(format!(
        "{}, run by {}{}",
        counted(count, "suite"),
        runners.commands().iter().unique().join(" and "),
        caveats.format("")
    ))
}

fn configuration(settings: &Settings) -> String {
    let files = if settings.files.is_empty() {
        "the defaults".to_owned()
    } else {
        settings.files.iter().join(" and ")
    };
    match settings.ignored.as_slice() {
        [] => files,
        ignored => format!(
            "{files}; {} of the project's file is ignored, and counts only from your own flag, variable or file",
            ignored.join(", ")
        ),
    }
}
