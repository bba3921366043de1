//! Making the files compile, and then making them clean under `dart analyze`.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use itertools::Itertools;

use super::Workshop;
use crate::{
    event::Event,
    generate::{account::SkipKind, files::Files, record::NO_LINTS},
    patch::Edit,
    path::RelPath,
    repair::edit::import::remove_directive,
    semantic::marks,
    syntax::Declaration,
    tools::Finding,
};

/// Each pass removes something, which may leave something else unused or undefined.
const MAX_PASSES: usize = 12;
const IGNORE: &str = "// ignore_for_file: ";

type Findings = BTreeMap<RelPath, Vec<Finding>>;

impl Workshop<'_> {
    pub(super) async fn drop_what_does_not_compile(&mut self) -> Result<()> {
        for _ in 0..MAX_PASSES {
            let findings = self
                .findings(without_lints(
                    self.probe.instrumented(&self.files, &self.suites),
                ))
                .await?;
            if !self.drop_errors(&findings)? {
                break;
            }
        }
        Ok(())
    }

    pub(super) async fn polish(&mut self) -> Result<()> {
        for index in self.standing() {
            self.drop_tests(index, |_, _| None);
        }
        for _ in 0..MAX_PASSES {
            self.prune_harness();
            let findings = self.findings(without_lints(self.files.clone())).await?;
            if !self.drop_errors(&findings)? && !self.drop_imports(&findings) {
                break;
            }
        }
        if !self
            .files
            .texts
            .keys()
            .any(|path| self.imports_harness(path))
        {
            self.files.texts.remove(&self.harness);
        }
        let patch = self.files.patch();
        let formatted = self.workspace.tools.formatted(patch.clone()).await;
        // A file that comes out as it is on disk is missing from `formatted`.
        self.files.absorb(&patch.reversed());
        self.files.absorb(&formatted);
        for (path, findings) in self.findings(self.files.clone()).await? {
            self.ignore(&path, &findings);
        }
        Ok(())
    }

    async fn findings(&self, files: Files<'_>) -> Result<Findings> {
        let paths: BTreeSet<RelPath> = self.files.texts.keys().cloned().collect();
        let findings = self.workspace.tools.findings(&files.code(), &paths).await?;
        Ok(findings
            .into_iter()
            .into_group_map_by(|it| it.location.path.clone())
            .into_iter()
            .collect())
    }

    /// Whether anything was dropped.
    fn drop_errors(&mut self, findings: &Findings) -> Result<bool> {
        // A test must not use what is meant for subclasses or is on its way out.
        let is_fatal = |it: &&Finding| it.is_error() || it.code().starts_with("invalid_use_of");
        let errors_in = |path: &RelPath| {
            findings
                .get(path)
                .into_iter()
                .flatten()
                .filter(is_fatal)
                .collect_vec()
        };
        let skip = |error: &Finding| {
            SkipKind::Fails.because(format!("its test does not compile: {}", error.message()))
        };
        if let Some(error) = errors_in(&self.harness).first() {
            let harness = self.files.source(&self.harness);
            let is_wrong = |it: &Declaration<'_>| {
                errors_in(&self.harness).iter().any(|error| {
                    (it.node().line()..=it.node().last_line()).contains(&error.location.line)
                })
            };
            let wrong = self
                .added_to_harness(&harness)
                .into_iter()
                .filter(is_wrong)
                .map(|it| Edit::delete(it.node().range()))
                .collect_vec();
            self.workspace.emit(Event::DraftError {
                location: error.location.clone(),
                message: error.message().to_owned(),
            });
            if wrong.is_empty() {
                bail!(
                    "the harness does not compile: {}: {}",
                    error.location,
                    error.message()
                );
            }
            self.files.edit(&self.harness, wrong);
            return Ok(true);
        }
        let mut has_dropped = false;
        for index in self.standing() {
            let errors = errors_in(&self.suites[index].path);
            let Some(first) = errors.first() else {
                continue;
            };
            self.workspace.emit(Event::DraftError {
                location: first.location.clone(),
                message: first.message().to_owned(),
            });
            let why = |_: &str, [first, last]: [usize; 2]| {
                errors
                    .iter()
                    .find(|it| (first..=last).contains(&it.location.line))
                    .map(|it| skip(it))
            };
            if self.drop_tests(index, why) == 0 {
                self.drop_suite(index, &skip(first));
            }
            has_dropped = true;
        }
        Ok(has_dropped)
    }

    fn drop_imports(&mut self, findings: &Findings) -> bool {
        let mut has_dropped = false;
        for (path, findings) in findings {
            let with = |code: &'static str| findings.iter().filter(move |it| it.code() == code);
            // Two imports can each make the other unnecessary.
            let lines = with("unused_import")
                .chain(with("unnecessary_import").take(1))
                .map(|it| it.location.line);
            for line in lines.sorted().rev().dedup() {
                let file = self.files.source(path);
                let import = file
                    .directives()
                    .iter()
                    .find(|it| file.location_of(it.range.start).line == line);
                self.files
                    .edit(path, import.map(|it| remove_directive(&file, it)));
                has_dropped |= import.is_some();
            }
        }
        has_dropped
    }

    fn imports_harness(&self, path: &RelPath) -> bool {
        let uri = self.harness.relative_to(&path.parent());
        self.files
            .source(path)
            .directives()
            .iter()
            .any(|it| it.uri == uri)
    }

    fn added_to_harness<'f>(&self, harness: &'f crate::syntax::Source) -> Vec<Declaration<'f>> {
        let (old, region) = (
            self.files.original.source(&self.harness),
            self.files.region(&self.harness),
        );
        let declared = harness
            .root()
            .into_iter()
            .flat_map(|root| root.declarations());
        declared
            .filter(|it| {
                region.contains(&it.node().range().start)
                    && old.is_none_or(|old| !old.declares(it.name()))
            })
            .collect()
    }

    /// Removes the new fakes and functions that no test has kept a use for.
    fn prune_harness(&mut self) {
        let harness = self.files.source(&self.harness);
        let (mut unused, mut users) = (self.added_to_harness(&harness), Vec::new());
        let fixed = harness
            .declarations()
            .into_iter()
            .filter(|it| it.owner().is_none() && !unused.contains(it));
        users.extend(
            fixed
                .map(|it| it.node().text().to_owned())
                .chain(self.paths().iter().map(|it| self.files.texts[it].clone())),
        );
        while let Some(user) = users
            .pop()
            .map(|text| crate::syntax::Source::new(self.harness.clone(), text))
        {
            users.extend(
                unused
                    .extract_if(.., |it| user.mentions(it.name()))
                    .map(|it| it.node().text().to_owned()),
            );
        }
        self.files.edit(
            &self.harness,
            unused.iter().map(|it| Edit::delete(it.node().range())),
        );
        self.files.tidy(&self.harness);
    }

    /// A project may ask for any style, so the lints that remain are switched off by name.
    fn ignore(&mut self, path: &RelPath, findings: &[Finding]) {
        let Some(text) = self.files.texts.get(path) else {
            return;
        };
        let header = text.find(marks::OWNER).unwrap_or_default();
        let comments = text[header..]
            .split_inclusive('\n')
            .take_while(|line| line.starts_with("//"));
        let end = header + comments.map(str::len).sum::<usize>();
        let codes = findings
            .iter()
            .map(Finding::code)
            .filter(|it| *it != "todo")
            .sorted()
            .dedup();
        self.files.edit(
            path,
            codes.map(|code| Edit::insert(end, format!("{IGNORE}{code}\n"))),
        );
    }
}

/// A project may count its lints as errors.
fn without_lints(mut files: Files<'_>) -> Files<'_> {
    files.texts.values_mut().for_each(|text| *text += NO_LINTS);
    files
}
