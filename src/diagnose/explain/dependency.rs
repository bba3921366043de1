//! Packages that are absent, clash, do not compile or do not suit the runner.

use itertools::Itertools;

use super::{
    Situation, Topic,
    evidence::{at, captured},
};
use crate::{
    diagnose::{CompileError, Problem, Symptom},
    path::RelPath,
    semantic::Names,
};

pub const VERSION_CONFLICT: Topic = Topic {
    kind: "version-conflict",
    is_patchable: false,
    find: |Situation { cause, .. }| {
        let message = (cause.symptom == Symptom::NotStarted).then(|| cause.message())?;
        let reason = captured!(
            r"((?:Because |The current \w+ SDK).*version solving failed)",
            &message
        );
        let bare = captured!("(version solving failed)", &message);
        let reason = reason.or(bare)?;
        Some(format!(
            "The dependencies' version constraints clash: {reason}."
        ))
    },
    next_step: "Relax or upgrade one of the constraints in `pubspec.yaml`, or change the SDK. `pub outdated` shows what fits.",
};

pub const UNRESOLVED: Topic = Topic {
    kind: "unresolved-package",
    is_patchable: false,
    find: unresolved,
    next_step: "List the package in `pubspec.yaml` if it is not there, and run `pub get`.",
};

pub const BROKEN: Topic = Topic {
    kind: "dependency-error",
    is_patchable: false,
    find: |situation| {
        let mut errors = situation.cause.compile_errors();
        let (error, package) = errors.find_map(|error| Some((error, dependency_of(error)?)))?;
        Some(format!(
            "The dependency {package} does not compile with this SDK and these packages: {}",
            error.message
        ))
    },
    next_step: "Upgrade that package with `pub upgrade`, or use the SDK that it was written for. Do not edit the pub cache.",
};

pub const WRONG_RUNNER: Topic = Topic {
    kind: "wrong-runner",
    is_patchable: false,
    find: |Situation { cause, .. }| {
        let mut problems = cause.compile_errors().map(CompileError::problem);
        let suite = cause.suite();
        problems
            .contains(&Problem::UnavailableLibrary("dart:ui"))
            .then(|| format!("{suite} needs Flutter's `dart:ui`, but ran on plain Dart."))
    },
    next_step: "Run it with `flutter test`: depend on the Flutter SDK in `pubspec.yaml`, or correct `customTestCommand`.",
};

pub const WEB_ONLY: Topic = Topic {
    kind: "web-only-library",
    is_patchable: true,
    find: |situation| {
        let for_web = Names("dart:html* dart:js* dart:ui_web dart:svg dart:web_* dart:indexed_db");
        let mut errors = situation.cause.compile_errors();
        errors.find_map(|error| match error.problem() {
            Problem::UnavailableLibrary(uri) if for_web.has(uri) => Some(format!(
                "`{uri}` is imported{}, but exists only in a browser.",
                at(error.location.as_ref())
            )),
            _ => None,
        })
    },
    next_step: "Put it behind a conditional import, or mark the suite `@TestOn('browser')` and run it with `--platform chrome`.",
};

fn unresolved(situation: Situation<'_>) -> Option<String> {
    let Situation { code, cause, .. } = situation;
    let package = code.package_of(cause.suite())?;

    // These are mistakes in an import: a package that was renamed, and the wrong test package.
    let is_misnamed = |name: &str, error: &CompileError| {
        let uri = error.message.trim_end_matches(['.', '\'']);
        let file = uri.rsplit('/').next().unwrap_or_default();
        let is_own = |path: &RelPath| path.file_name() == file && code.package_uri(path).is_some();
        !package.depends_on(name)
            && (code.paths().any(is_own) || name == "test" && package.depends_on("flutter_test"))
    };
    let missing = cause
        .compile_errors()
        .filter_map(|error| match error.problem() {
            Problem::UnknownPackage(name) if !is_misnamed(name, error) => Some(name),
            _ => None,
        });
    let findings = missing.unique().map(|name| match package.depends_on(name) {
        true => format!("The package `{name}` is a dependency, but has not been fetched."),
        false => format!(
            "The package `{name}` is imported, but is missing from the dependencies of {}.",
            package.name
        ),
    });
    Some(findings.format(" ").to_string()).filter(|findings| !findings.is_empty())
}

/// The name and version of the package outside the project that holds an error.
fn dependency_of(error: &CompileError) -> Option<String> {
    let file = error.file.replace('\\', "/");
    let folder = captured!(r"^package:(\w+)/|^.*?([^/]+)/lib/", &file)?;
    error
        .location
        .is_none()
        .then(|| folder.replacen('-', " ", 1))
}
