//! Which sources get tests, and in which files.

use anyhow::{Result, bail, ensure};
use itertools::Itertools;
use rayon::prelude::*;

use super::{Request, account::Untouched};
use crate::{
    path::RelPath,
    project::{Codebase, Package, Project, config::Settings},
    runner, scan,
    semantic::marks,
    semantic::suites_for,
    syntax::Source,
};

pub struct Target<'a> {
    pub source: &'a Source,
    pub package: &'a Package,
    pub suite: RelPath,
}

pub fn find<'a>(
    project: &Project,
    code: &'a Codebase,
    settings: &Settings,
    request: &Request,
) -> Result<(Vec<Target<'a>>, Vec<Untouched>)> {
    let is_asked_for = |path: &RelPath| request.paths.iter().any(|asked| path.is_under(asked));
    let is_concerned = |package: &&Package| match request.paths.as_slice() {
        [] => package.is_selected,
        paths => {
            is_asked_for(&package.folder)
                || paths
                    .iter()
                    .any(|path| code.package_of(path) == Some(package))
        }
    };
    let packages = code
        .packages()
        .iter()
        .filter(is_concerned)
        .filter(|package| package.is_dart())
        .collect_vec();
    ensure!(
        !packages.is_empty(),
        "`generate` writes tests for Dart and Flutter packages only"
    );

    let (mut targets, mut untouched, mut seen) = (Vec::new(), Vec::new(), Vec::new());
    for package in packages {
        let mut sources = scan::sources_of(code, settings, package);
        sources.retain(|source| request.paths.is_empty() || is_asked_for(source.path()));
        seen.extend(sources.iter().map(|source| source.path()));
        let mut suites = runner::suites_of(&project.root, code, package)?;
        suites.retain(|suite| !is_generated(code, suite));
        let names: Vec<_> = sources
            .par_iter()
            .map(|source| source.peek(scan::public_names).unwrap_or_default())
            .collect();
        let tested = scan::tested_files(
            code,
            &suites,
            sources
                .iter()
                .zip(&names)
                .map(|(source, names)| (source.path(), &names[..])),
        );
        for (source, _) in sources
            .into_iter()
            .zip(&names)
            .filter(|(_, names)| !names.is_empty())
        {
            let suite = suites_for(package, source.path()).and_then(|paths| available(code, paths));
            let suite = match suite {
                Some(suite) if code.exists(&suite) && !request.force => {
                    Err("it has generated tests, which `--force` refreshes")
                }
                Some(suite)
                    if !code.exists(&suite)
                        && tested.contains(source.path())
                        && !request.paths.contains(source.path()) =>
                {
                    Err("it has tests; name the file to get more")
                }
                Some(suite) if !settings.wants_suite(&suite) => {
                    Err("`exclude` or `testPatterns` leaves its tests out")
                }
                suite => suite.ok_or("the names for its tests are taken"),
            };
            match suite {
                Ok(suite) => targets.push(Target {
                    source,
                    package,
                    suite,
                }),
                Err(reason) => untouched.push(Untouched {
                    path: source.path().clone(),
                    reason: reason.to_owned(),
                }),
            }
        }
    }
    if let Some(barren) = request
        .paths
        .iter()
        .find(|asked| !seen.iter().any(|path| path.is_under(asked)))
    {
        bail!(
            "{barren} is no source to test: those lie under lib/, and are neither generated nor excluded"
        );
    }
    if let Some(Target { package, .. }) = targets
        .iter()
        .find(|target| test_library(target.package).is_none())
    {
        let wanted = if package.tool == crate::project::Tool::Flutter {
            "dev:flutter_test --sdk=flutter"
        } else {
            "dev:test"
        };
        bail!(
            "{} has no test framework, and `generate` adds no dependency; run `{} pub add {wanted}`",
            package.name,
            package.tool
        );
    }
    Ok((targets, untouched))
}

pub fn test_library(package: &Package) -> Option<&'static str> {
    let libraries = [
        ("flutter_test", crate::wiring::FLUTTER_TEST),
        ("test", "package:test/test.dart"),
    ];
    libraries
        .into_iter()
        .find(|(name, _)| package.depends_on(name))
        .map(|(_, uri)| uri)
}

fn is_generated(code: &Codebase, path: &RelPath) -> bool {
    code.source(path)
        .is_some_and(|file| marks::region(file.text()).is_some())
}

/// The first of `paths` that is already generated, or else the first that is free.
pub fn available(code: &Codebase, paths: [RelPath; 2]) -> Option<RelPath> {
    let own = paths.iter().find(|path| is_generated(code, path));
    own.or_else(|| {
        paths
            .iter()
            .find(|path| !code.exists(path) && !code.is_unseen(path))
    })
    .cloned()
}
