//! Describing a project from its text alone. Nothing runs, and no package need be resolved.

mod classes;
mod node;
mod state;
mod tested;

use std::collections::BTreeSet;

use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

pub use classes::{Class, ClassKind};
pub use node::NodeFacts;
pub use state::{Confidence, Usage};
pub use tested::tested_files;

use crate::{
    path::RelPath,
    project::{Codebase, Package, Project, Sdk, Tool, config::Settings},
    runner,
    syntax::{Declaration, DeclarationKind, Node, Source},
};

#[derive(Debug, Serialize)]
pub struct Survey {
    pub packages: Vec<PackageSurvey>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PackageSurvey {
    pub name: String,
    pub folder: RelPath,
    pub sdk: Tool,
    /// Of the installed SDK, if its files tell.
    pub dart_version: Option<String>,
    pub runner: Option<String>,
    pub node: Option<NodeFacts>,
    pub dependencies: BTreeSet<String>,
    pub dev_dependencies: BTreeSet<String>,
    pub test_files: Vec<RelPath>,
    pub source_files: usize,
    pub untested_sources: Vec<RelPath>,
    /// The likeliest first. Empty if it is unknown.
    pub state_management: Vec<Usage>,
    pub classes: Vec<Class>,
}

/// What one pass over a file's tree yields, so that the tree need not be kept.
#[derive(Default)]
struct Reading {
    names: Vec<String>,
    classes: Vec<classes::Draft>,
    signs: Vec<state::Sign>,
}

pub fn survey(project: &Project, code: &Codebase, settings: &Settings) -> Result<Survey> {
    let packages = project
        .selected_packages()
        .map(|package| survey_package(project, code, settings, package));
    Ok(Survey {
        packages: packages.try_collect()?,
    })
}

/// The hand-written files of a package that are no tests, tools or configuration.
pub fn sources_of<'a>(
    code: &'a Codebase,
    settings: &Settings,
    package: &Package,
) -> Vec<&'a Source> {
    code.sources_where(|source| {
        let path = source.path();
        let is_source = if package.is_dart() {
            path.is_under(&package.lib())
        } else {
            node::is_source(path)
        };
        is_source
            && code.package_of(path) == Some(package)
            && !(code.is_test_code(path)
                || code.is_generated(path)
                || settings.exclude.is_match(path.as_str()))
    })
}

/// The public top-level names of a file.
pub fn public_names(root: Node<'_>) -> Vec<String> {
    let public = root.declarations().filter(|found| !found.is_private());
    let names = public.map(Declaration::name);
    names.filter(|name| !name.is_empty()).map_into().collect()
}

fn survey_package(
    project: &Project,
    code: &Codebase,
    settings: &Settings,
    package: &Package,
) -> Result<PackageSurvey> {
    let mut test_files = runner::suites_of(&project.root, code, package)?;
    test_files.retain(|suite| settings.wants_suite(suite));
    let sources = sources_of(code, settings, package);
    let reader = classes::Reader::new(code, &sources);
    let read = |root: Node<'_>| {
        let dart = package
            .is_dart()
            .then(|| (reader.read(root), state::signs(package, root)));
        let (mut names, (classes, signs)) = (public_names(root), dart.unwrap_or_default());
        // A test uses an extension by the names of its members.
        let extensions = root
            .declarations()
            .filter(|found| found.is(DeclarationKind::Extension) && !found.is_private());
        let members = extensions
            .flat_map(Declaration::members)
            .filter(|member| !member.is_private());
        names.extend(members.map(|member| member.name().to_owned()));
        Reading {
            names,
            classes,
            signs,
        }
    };
    let readings = sources.par_iter().map(|source| source.peek(read));
    let readings: Vec<Reading> = readings.map(Option::unwrap_or_default).collect();

    let names = readings.iter().map(|reading| reading.names.as_slice());
    let named = sources.iter().copied().zip(names);
    let tested = tested_files(code, &test_files, named.clone());
    let untested = named.filter(|(file, names)| !names.is_empty() && !tested.contains(file.path()));
    let sdk = package
        .is_dart()
        .then(|| Sdk::find(&package.folder.on_disk(&project.root), package.tool).ok());
    Ok(PackageSurvey {
        name: package.name.clone(),
        folder: package.folder.clone(),
        sdk: package.tool,
        dart_version: sdk.flatten().and_then(|sdk| sdk.dart_version()),
        runner: runner_of(code, settings, package),
        node: (package.tool == Tool::Node).then(|| NodeFacts::of(project, code, package)),
        dependencies: package.dependencies.clone(),
        dev_dependencies: package.dev_dependencies.clone(),
        source_files: sources.len(),
        untested_sources: untested.map(|(file, _)| file.path().clone()).collect(),
        test_files,
        state_management: state::usages(package, readings.iter().flat_map(|one| &one.signs)),
        classes: classes::settle(readings.into_iter().flat_map(|one| one.classes).collect()),
    })
}

fn runner_of(code: &Codebase, settings: &Settings, package: &Package) -> Option<String> {
    match &settings.custom_test_command {
        Some(command) => Some(command.0.join(" ")),
        None if package.is_dart() => Some(format!("{} test", package.tool)),
        None => runner::framework_of(code, package).map(str::to_owned),
    }
}
