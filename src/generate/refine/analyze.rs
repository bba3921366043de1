//! Making the files compile, and then making them clean under `dart analyze`.

use std::collections::HashSet;

use anyhow::{Result, ensure};
use itertools::Itertools;

use super::drafts::Drafts;
use crate::{
    event::Event,
    generate::{account::SkipKind, files::Files},
    patch::{Edit, Patch},
    path::RelPath,
    repair::edit::import::remove_directive,
    semantic::marks,
    syntax::{Declaration, Node, Source},
    tools::Diagnostic,
};

/// Each pass removes something, which may leave something else unused or undefined.
const MAX_PASSES: usize = 12;
const IGNORE: &str = "// ignore_for_file: ";

pub async fn drop_what_does_not_compile(drafts: &mut Drafts<'_>) -> Result<()> {
    for _ in 0..MAX_PASSES {
        let probes = without_lints(drafts.connected()).then(&drafts.recorder.library);
        let found = diagnostics(drafts, &probes).await?;
        if !drop_errors(drafts, &found)? {
            break;
        }
    }
    Ok(())
}

pub async fn polish(drafts: &mut Drafts<'_>) -> Result<()> {
    // This removes the files that have no test left.
    for index in drafts.standing() {
        drafts.drop_tests(index, |_, _, _| None);
    }
    for _ in 0..MAX_PASSES {
        prune_harness(drafts);
        let found = diagnostics(drafts, &without_lints(drafts.files.clone())).await?;
        let has_dropped = drop_errors(drafts, &found)? || drop_imports(&mut drafts.files, &found);
        if !has_dropped {
            break;
        }
    }
    let imports_harness = |path: &RelPath| {
        let (file, uri) = (
            drafts.files.source(path),
            drafts.harness.relative_to(&path.parent()),
        );
        file.imports().any(|import| import.uri == uri)
    };
    if !drafts.files.texts.keys().any(imports_harness) {
        drafts.files.texts.remove(&drafts.harness);
    }
    let patch = drafts.files.patch();
    let formatted = drafts.workspace.tools.formatted(patch.clone()).await;
    // A file that comes out as it is on disk is missing from `formatted`.
    drafts.files.absorb(&patch.reversed());
    drafts.files.absorb(&formatted);
    let lints = diagnostics(drafts, &drafts.files.patch()).await?;
    for (path, lints) in lints.iter().into_group_map_by(|lint| &lint.location.path) {
        ignore(&mut drafts.files, path, &lints);
    }
    Ok(())
}

/// Those in the generated files, as `patch` has them.
async fn diagnostics(drafts: &Drafts<'_>, patch: &Patch) -> Result<Vec<Diagnostic>> {
    let code = drafts.files.original.with(patch);
    let paths = drafts.files.texts.keys().cloned().collect();
    drafts.workspace.tools.diagnostics(&code, &paths).await
}

/// A project may count its lints as errors.
fn without_lints(mut files: Files<'_>) -> Patch {
    for text in files.texts.values_mut() {
        *text += &format!("\n{IGNORE}type=lint\n");
    }
    files.patch()
}

/// Whether anything was dropped.
fn drop_errors(drafts: &mut Drafts<'_>, found: &[Diagnostic]) -> Result<bool> {
    // A test must not use what is meant for subclasses or is on its way out.
    let is_fatal = |one: &&Diagnostic| one.is_error() || one.code().starts_with("invalid_use_of");
    let (workspace, errors) = (drafts.workspace, found.iter().filter(is_fatal));
    let error_in = |node: Node<'_>| {
        errors.clone().find(|Diagnostic { location, .. }| {
            location.path == *node.source().path()
                && (node.line()..=node.last_line()).contains(&location.line)
        })
    };
    let report_first = |path: &RelPath| {
        let error = errors.clone().find(|error| error.location.path == *path)?;
        let (location, message) = (error.location.clone(), error.message().to_owned());
        workspace.emit(Event::DraftError { location, message });
        Some(error)
    };
    if let Some(error) = report_first(&drafts.harness) {
        let harness = drafts.files.source(&drafts.harness);
        let mut wrong = added_to(&harness, &drafts.files);
        wrong.retain(|added| error_in(added.node()).is_some());
        let (at, message) = (&error.location, error.message());
        ensure!(
            !wrong.is_empty(),
            "the harness does not compile: {at}: {message}"
        );
        drafts
            .files
            .edit(&drafts.harness, wrong.iter().map(removal));
        return Ok(true);
    }
    let skip = |error: &Diagnostic| {
        SkipKind::Fails.because(format!("its test does not compile: {}", error.message()))
    };
    let mut has_dropped = false;
    for index in drafts.standing() {
        let Some(first) = report_first(&drafts.suites[index].path) else {
            continue;
        };
        if drafts.drop_tests(index, |_, _, test| error_in(test).map(skip)) == 0 {
            drafts.drop_suite(index, &skip(first));
        }
        has_dropped = true;
    }
    Ok(has_dropped)
}

/// Whether any was dropped.
fn drop_imports(files: &mut Files<'_>, found: &[Diagnostic]) -> bool {
    let with = |code: &'static str| found.iter().filter(move |one| one.code() == code);
    // Two imports can each make the other unnecessary.
    let unnecessary = with("unnecessary_import").unique_by(|one| &one.location.path);
    let places = with("unused_import").chain(unnecessary);
    let places = places.map(|one| (one.location.line, &one.location.path));
    let mut has_dropped = false;
    for (line, path) in places.sorted().rev().dedup() {
        let file = files.source(path);
        let import = file
            .imports()
            .find(|one| file.location_of(one.range.start).line == line);
        files.edit(path, import.map(|import| remove_directive(&file, import)));
        has_dropped |= import.is_some();
    }
    has_dropped
}

/// The declarations that this run has added to the region of the harness.
fn added_to<'f>(harness: &'f Source, files: &Files<'_>) -> Vec<Declaration<'f>> {
    let (old, region) = (
        files.original.source(harness.path()),
        files.region(harness.path()),
    );
    let declared = harness.top_level();
    let inside = declared.filter(|found| region.contains(&found.node().range().start));
    let new = inside.filter(|found| old.is_none_or(|old| !old.declares(found.name())));
    new.collect()
}

fn removal(declaration: &Declaration<'_>) -> Edit {
    Edit::delete(declaration.node().range())
}

/// Removes the new fakes and functions that no test has kept a use for.
fn prune_harness(drafts: &mut Drafts<'_>) {
    let (suites, files) = (drafts.paths(&drafts.standing()), &mut drafts.files);
    let suites = suites.iter().map(|path| files.source(path)).collect_vec();
    let harness = files.source(&drafts.harness);
    let mut unused = added_to(&harness, files);
    let declared = harness.top_level();
    let fixed = declared.filter(|found| !unused.contains(found));
    let mut users = fixed.map(Declaration::node).collect_vec();
    users.extend(suites.iter().filter_map(Source::root));
    while let Some(user) = users.pop() {
        let names: HashSet<&str> = user.identifiers().map(Node::text).collect();
        let used = unused.extract_if(.., |found| names.contains(found.name()));
        users.extend(used.map(Declaration::node));
    }
    files.edit(&drafts.harness, unused.iter().map(removal));
    files.tidy(&drafts.harness);
}

/// A project may ask for any style, so the lints that remain are switched off by name.
fn ignore(files: &mut Files<'_>, path: &RelPath, lints: &[&Diagnostic]) {
    let text = &files.texts[path];
    let header = text.find(marks::OWNER).unwrap_or_default();
    let lines = text[header..].split_inclusive('\n');
    let comments = lines.take_while(|line| line.starts_with("//"));
    let end = header + comments.map(str::len).sum::<usize>();
    let codes = lints.iter().map(|lint| lint.code()).sorted().dedup();
    let lines = codes
        .filter(|code| *code != "todo")
        .map(|code| format!("{IGNORE}{code}\n"));
    files.edit(path, [Edit::insert(end, lines.collect::<String>())]);
}
