//! Which sources get tests, and in which files.

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use rayon::prelude::*;

use super::account::Untouched;
use crate::{
    path::RelPath,
    probe::recorder::test_library,
    project::{Codebase, Package, Project, Tool, config::Settings},
    runner, scan,
    semantic::{marks, suites_for},
    syntax::Source,
};

pub struct Options {
    /// Files and folders. Empty means every untested source.
    pub paths: Vec<RelPath>,
    /// Whether the regions of generated files are written anew.
    pub force: bool,
}

pub struct Untested<'a> {
    pub source: &'a Source,
    pub package: &'a Package,
    /// An empty file at the path of its tests.
    pub suite: Source,
}

pub fn find<'a>(
    project: &Project,
    code: &'a Codebase,
    settings: &Settings,
    Options { paths, force }: &Options,
) -> Result<(Vec<Untested<'a>>, Vec<Untouched>)> {
    let is_asked_for = |path: &RelPath| paths.iter().any(|asked| path.is_under(asked));
    let is_concerned = |package: &Package| {
        let holds = |path| code.package_of(path) == Some(package);
        paths.is_empty() && package.is_selected
            || is_asked_for(&package.folder)
            || paths.iter().any(holds)
    };
    let mut packages = code.packages().iter().collect_vec();
    packages.retain(|package| package.is_dart() && is_concerned(package));
    ensure!(
        !packages.is_empty(),
        "`generate` writes tests for Dart and Flutter packages only"
    );

    let (mut targets, mut untouched, mut barren) = (Vec::new(), Vec::new(), paths.clone());
    for package in packages {
        let mut sources = scan::sources_of(code, settings, package);
        sources.retain(|source| paths.is_empty() || is_asked_for(source.path()));
        barren.retain(|asked| !sources.iter().any(|source| source.path().is_under(asked)));
        let mut suites = runner::suites_of(&project.root, code, package)?;
        suites.retain(|suite| !is_generated(code, suite));
        let names_in = |source: &&Source| source.peek(scan::public_names).unwrap_or_default();
        let names: Vec<_> = sources.par_iter().map(names_in).collect();
        let named = sources.into_iter().zip(names.iter().map(Vec::as_slice));
        let tested = scan::tested_files(code, &suites, named.clone());
        for (source, _) in named.filter(|(_, names)| !names.is_empty()) {
            let path = source.path().clone();
            let has_tests = tested.contains(&path) && !paths.contains(&path);
            let reason = match suites_for(package, &path).and_then(|both| available(code, both)) {
                None => "the names for its tests are taken",
                Some(suite) if code.exists(&suite) && !force => {
                    "it has generated tests, which `--force` refreshes"
                }
                Some(suite) if !code.exists(&suite) && has_tests => {
                    "it has tests; name the file to get more"
                }
                Some(suite) if !settings.wants_suite(&suite) => {
                    "`exclude` or `testPatterns` leaves its tests out"
                }
                Some(suite) => {
                    targets.push(Untested {
                        source,
                        package,
                        suite: Source::new(suite, ""),
                    });
                    continue;
                }
            };
            let reason = reason.to_owned();
            untouched.push(Untouched { path, reason });
        }
    }
    if let Some(barren) = barren.first() {
        bail!(
            "{barren} is no source to test: those lie under lib/, and are neither generated nor excluded"
        );
    }
    let mut packages = targets.iter().map(|target| target.package);
    if let Some(Package { name, tool, .. }) = packages.find(|one| test_library(one).is_none()) {
        let wanted = match tool {
            Tool::Flutter => "dev:flutter_test --sdk=flutter",
            _ => "dev:test",
        };
        bail!(
            "{name} has no test framework, and `generate` adds no dependency; run `{tool} pub add {wanted}`"
        );
    }
    Ok((targets, untouched))
}

fn is_generated(code: &Codebase, path: &RelPath) -> bool {
    code.source(path)
        .is_some_and(|file| marks::region(file.text()).is_some())
}

/// The first of `paths` that is already generated, or else the first that is free.
pub fn available(code: &Codebase, paths: [RelPath; 2]) -> Option<RelPath> {
    let is_free = |path: &&RelPath| !code.exists(path) && !code.is_unseen(path);
    let own = paths.iter().find(|path| is_generated(code, path));
    own.or(paths.iter().find(is_free)).cloned()
}
