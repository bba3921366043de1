//! Making drafts runnable, and reading what they report.

use std::fs;

use anyhow::{Context, Result};
use camino::Utf8PathBuf;
use itertools::Itertools;

use super::{Observation, Observations};
use crate::{
    generate::{
        draft::{Case, Suite},
        files::Files,
        inputs::quoted,
        targets::test_library,
    },
    path::RelPath,
    project::{Codebase, Package},
    semantic::marks,
    syntax::{Declaration, DeclarationKind},
    wiring::{FLUTTER_TEST, widget},
};

const MAX_FIELDS: usize = 12;
pub const NO_LINTS: &str = "\n// ignore_for_file: type=lint\n";

pub struct Probe {
    /// Where the probes write. A test's prints are kept only if it fails.
    folder: Utf8PathBuf,
    library: (RelPath, String),
    _guard: tempfile::TempDir,
}

impl Probe {
    pub fn new(code: &Codebase, package: &Package, suites: &[Suite]) -> Result<Self> {
        let guard = tempfile::Builder::new().prefix("testmend").tempdir()?;
        let folder = Utf8PathBuf::try_from(guard.path().to_owned())?;
        let library = test_library(package).context("there is no test framework")?;
        // The first widget of a process is slow to build.
        let start_seconds = if library == FLUTTER_TEST { "15" } else { "3" };
        let [imports, values, functions] = match library == FLUTTER_TEST {
            true => [
                "import 'package:flutter/widgets.dart' as w;",
                "if (value is Finder) return {'found': value.evaluate().length};\n  \
                 if (value is w.Color) return {'color': (value as dynamic).value};",
                include_str!("probe_widgets.dart"),
            ],
            false => [""; 3],
        };
        let text = include_str!("probe.dart")
            .replacen("TEST_LIBRARY", &quoted(library), 1)
            .replacen("WIDGET_IMPORTS", imports, 1)
            .replacen("WIDGET_VALUES", values, 1)
            .replacen("START_SECONDS", start_seconds, 1)
            .replacen("FIELDS", &field_table(code, suites), 1)
            .replacen("= FOLDER", &format!("= {}", quoted(folder.as_str())), 1);
        let watchdog = include_str!("probe_watchdog.dart");
        let text = format!(
            "{}\n{}\n{text}{functions}{watchdog}{}\n",
            marks::OWNER,
            marks::BEGIN,
            marks::END
        );
        Ok(Self {
            folder,
            library: (
                package.folder.child("test/support/testmend_probe.dart"),
                text,
            ),
            _guard: guard,
        })
    }

    /// `files` as they run. No line moves, so a failure points to the right place in the draft.
    pub fn instrumented<'a>(&self, files: &Files<'a>, suites: &[Suite]) -> Files<'a> {
        let (mut files, prefix) = (files.clone(), Case::PROBE.trim_end_matches('.'));
        for (index, suite) in suites.iter().enumerate() {
            let region = files.region(&suite.path);
            let first_import = files
                .source(&suite.path)
                .directives()
                .iter()
                .find(|it| !it.uri.is_empty())
                .map(|it| it.range.end);
            let Some((text, first_import)) = files.texts.get_mut(&suite.path).zip(first_import)
            else {
                continue;
            };
            let last = text[..region.end].trim_end().len();
            let first = text[region.clone()]
                .find('\n')
                .map_or(last, |it| region.start + it);
            let opening = format!("{prefix}.twice({index}, () {{");
            text.insert_str(last, " });");
            // Before the first line's ending, unless that line opens a group.
            text.insert_str(
                if text[region.start..first].ends_with(';') {
                    first
                } else {
                    region.start
                },
                &opening,
            );
            let uri = quoted(&self.library.0.relative_to(&suite.path.parent()));
            text.insert_str(first_import, &format!(" import {uri} as {prefix};"));
        }
        files.texts.extend([self.library.clone()]);
        files
    }

    /// The series and case of each probe of the suite at `index` that has ever been stopped for its time or memory.
    pub fn endless(&self, index: usize, suite: &Suite) -> Vec<(usize, usize)> {
        let (text, prefix) = (
            fs::read_to_string(self.folder.join("endless")).unwrap_or_default(),
            format!("{index} "),
        );
        text.lines()
            .filter_map(|line| suite.place_of(line.strip_prefix(&prefix)?))
            .collect()
    }

    /// What the probes of the suite at `index` saw in both of their runs. It is then forgotten.
    pub fn take(&self, index: usize, suite: &Suite) -> Observations {
        let file = self.folder.join(index.to_string());
        let text = fs::read_to_string(&file).unwrap_or_default();
        let _ = fs::remove_file(&file);
        let records = text
            .lines()
            .filter_map(|line| serde_json::from_str::<Observation>(line).ok());
        let by_probe = records.into_group_map_by(|it| it.probe.clone());
        let merged = |(name, runs): (String, Vec<Observation>)| {
            let (second, first) = runs.into_iter().rev().next_tuple()?;
            Some((suite.place_of(&name)?, first.agreeing_with(&second)?))
        };
        by_probe.into_iter().filter_map(merged).collect()
    }
}

/// The public class that stands for `class`: freezed, for one, makes only private ones.
pub fn public_face<'a>(code: &'a Codebase, class: Declaration<'a>) -> Option<Declaration<'a>> {
    code.lineage(class).into_iter().find(|it| !it.is_private())
}

/// Only fields are listed, since reading one runs no code.
fn field_table(code: &Codebase, suites: &[Suite]) -> String {
    let files = code
        .closure(
            suites
                .iter()
                .filter_map(|it| Some(code.library_of(code.source(&it.source)?).path().clone())),
        )
        .files;
    let declared = files
        .iter()
        .filter_map(|it| code.source(it)?.root())
        .flat_map(|root| root.declarations());
    let classes =
        declared.filter(|it| it.kind() == DeclarationKind::Class && !widget::is_widget(code, *it));
    let row = |class: Declaration<'_>| {
        public_face(code, class)?;
        let members = code
            .lineage(class)
            .into_iter()
            .flat_map(Declaration::members)
            .collect_vec();
        // A mixin can put a getter in front of a field.
        let has_getter = |name| {
            members
                .iter()
                .any(|it| it.name() == name && it.function().is_some())
        };
        let members = members
            .iter()
            .copied()
            .unique_by(|it| it.name())
            .filter(|it| !has_getter(it.name()));
        let fields = members.filter(|it| {
            it.kind() == DeclarationKind::Variable
                && !(it.is_private()
                    || it.has_modifier("static")
                    || it.has_modifier("late") && it.value().is_some())
                && (!class.is_private() || it.is_override())
        });
        let mut readers = fields
            .take(MAX_FIELDS)
            .map(|it| format!("{}: (it) => it.{}", quoted(it.name()), it.name()));
        Some(format!(
            "\n  {}: {{{}}},",
            quoted(class.name()),
            readers.join(", ")
        ))
    };
    // At run time, two classes of one name cannot be told apart.
    let by_name = classes.into_group_map_by(|it| it.name());
    by_name
        .into_values()
        .filter_map(|it| row(it.into_iter().exactly_one().ok()?))
        .sorted()
        .join("")
}
