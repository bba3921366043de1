//! The result of `scan` as text.

use itertools::Itertools;

use super::{BOLD, DIM, paragraph, safe_line};
use crate::{
    scan::{Class, ClassKind, PackageSurvey, Survey},
    words::counted,
};

const LABEL_WIDTH: usize = 20;

/// Each list shows at most `rows` entries.
pub fn text(survey: &Survey, rows: usize) -> String {
    survey
        .packages
        .iter()
        .map(|package| facts(package) + &lists(package, rows))
        .join("\n")
}

fn facts(package: &PackageSurvey) -> String {
    let version = package
        .dart_version
        .as_ref()
        .map(|version| format!(" (Dart {version})"))
        .unwrap_or_default();
    let mut facts = vec![
        ("SDK", format!("{}{version}", package.sdk)),
        (
            "Runner",
            package
                .runner
                .clone()
                .unwrap_or_else(|| "unknown".to_owned()),
        ),
        (
            "Dependencies",
            format!(
                "{}, and {} for development",
                package.dependencies.len(),
                package.dev_dependencies.len()
            ),
        ),
        ("Tests", counted(package.test_files.len(), "file")),
        (
            "Sources",
            format!(
                "{}, {} untested",
                counted(package.source_files, "file"),
                package.untested_sources.len()
            ),
        ),
    ];
    match &package.node {
        Some(node) => facts.extend([
            (
                "Package manager",
                node.package_manager
                    .clone()
                    .unwrap_or_else(|| "unknown".to_owned()),
            ),
            ("Module type", node.module_type.to_owned()),
        ]),
        None if package.state_management.is_empty() => {
            facts.push(("State management", "unknown".to_owned()))
        }
        None => facts.extend(package.state_management.iter().enumerate().map(
            |(index, detected)| {
                let usage = format!(
                    "{}, {} confidence: {}",
                    detected.approach,
                    detected.confidence,
                    detected.evidence.join("; ")
                );
                (if index == 0 { "State management" } else { "" }, usage)
            },
        )),
    }
    let row = |(label, value): (&str, String)| {
        format!(
            "  {label:0$}{1}",
            LABEL_WIDTH - 2,
            paragraph(LABEL_WIDTH, &value).trim_start()
        )
    };
    let place = if package.folder.is_root() {
        String::new()
    } else {
        format!(" in {}", safe_line(package.folder.as_str()))
    };
    format!(
        "{BOLD}{}{BOLD:#}{place}\n{}",
        safe_line(&package.name),
        facts.into_iter().map(row).join("")
    )
}

fn lists(package: &PackageSurvey, rows: usize) -> String {
    let classes = |kind| {
        package
            .classes
            .iter()
            .filter(|class| class.kind == kind)
            .map(class)
            .collect_vec()
    };
    let lists = [
        (
            "Untested sources",
            package
                .untested_sources
                .iter()
                .map(|path| safe_line(path.as_str()))
                .collect_vec(),
        ),
        ("Widgets", classes(ClassKind::Widget)),
        ("Logic classes", classes(ClassKind::Logic)),
    ];
    let list = |(title, entries): (&str, Vec<String>)| {
        let hidden = entries.len().saturating_sub(rows);
        let more =
            (hidden > 0).then(|| format!("{DIM}and {hidden} more; `--verbose` lists all{DIM:#}"));
        let lines = entries
            .iter()
            .take(rows)
            .chain(&more)
            .map(|entry| format!("  {entry}\n"));
        format!(
            "\n{BOLD}{title}{BOLD:#} ({})\n{}",
            entries.len(),
            lines.format("")
        )
    };
    lists
        .into_iter()
        .filter(|(_, entries)| rows > 0 && !entries.is_empty())
        .map(list)
        .collect()
}

fn class(class: &Class) -> String {
    let needs = class
        .needs
        .iter()
        .map(|dependency| format!("{} ({})", dependency.type_, dependency.through))
        .join(", ");
    let needs = if needs.is_empty() {
        needs
    } else {
        format!("  needs {}", safe_line(&needs))
    };
    format!(
        "{}  {DIM}{}:{}{DIM:#}{needs}",
        safe_line(&class.name),
        safe_line(class.path.as_str()),
        class.line
    )
}
