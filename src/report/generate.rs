//! The result of `generate` as text.

use itertools::Itertools;

use super::{BOLD, DIM, GOOD, WARNING, coloured_diff, paragraph, safe_line};
use crate::{
    generate::{Generation, SkipKind, Subject},
    words::counted,
};

/// The plan: each file with its confidence, and each skip with its reason.
pub fn details(generation: &Generation, with_diff: bool) -> String {
    let mut text = if with_diff {
        coloured_diff(&generation.diff)
    } else {
        String::new()
    };
    for file in &generation.files {
        let tested = generation
            .subjects
            .iter()
            .filter(|subject| subject.path == file.source && subject.tests > 0);
        let rules = if file.repairs.is_empty() {
            String::new()
        } else {
            format!(", mended by {}", file.repairs.join(", "))
        };
        let (path, tests) = (safe_line(file.path.as_str()), counted(file.tests, "test"));
        text += &format!(
            "{BOLD}{path}{BOLD:#}  {tests}, {} confidence{rules}\n",
            file.confidence
        );
        text += &paragraph(2, &tested.map(|subject| &subject.name).join(", "));
    }
    let skipped = generation
        .subjects
        .iter()
        .filter_map(|subject| Some((subject, subject.skipped.as_ref()?)));
    for (path, all) in &skipped.chunk_by(|(subject, _)| &subject.path) {
        text += &format!(
            "{WARNING}Skipped{WARNING:#} in {}\n",
            safe_line(path.as_str())
        );
        text.extend(
            all.map(|(subject, skip)| paragraph(2, &format!("{}: {}", subject.name, skip.reason))),
        );
    }
    for (reason, all) in generation
        .untouched
        .iter()
        .into_group_map_by(|untouched| &untouched.reason)
        .into_iter()
        .sorted_by_key(|(reason, _)| *reason)
    {
        let more = if all.len() > 1 {
            format!(" and {} more", all.len() - 1)
        } else {
            String::new()
        };
        text += &format!(
            "{DIM}Left {}{more}: {}{DIM:#}\n",
            safe_line(all[0].path.as_str()),
            safe_line(reason)
        );
    }
    if text.is_empty() { text } else { text + "\n" }
}

pub fn summary(generation: &Generation) -> String {
    if generation.diff.is_empty() {
        return "There are no tests to write.\n".to_owned();
    }
    if generation.files.is_empty() {
        return match generation.applied {
            Some(_) => "Refreshed the harness. `testmend rollback` undoes this.\n",
            None => "Only the harness would change. `--apply` refreshes it.\n",
        }
        .to_owned();
    }
    let is_safe = |subject: &&Subject| {
        subject
            .skipped
            .as_ref()
            .is_none_or(|skip| !matches!(skip.kind, SkipKind::Unsafe | SkipKind::Indirect))
    };
    let (safe, covered) = (
        generation.subjects.iter().filter(is_safe).count(),
        generation
            .subjects
            .iter()
            .filter(|subject| subject.tests > 0)
            .count(),
    );
    let tests = format!(
        "{} in {}",
        counted(generation.tests(), "test"),
        counted(generation.files.len(), "file")
    );
    let (headline, next) = match generation.applied {
        Some(_) => (
            format!("Wrote {tests}."),
            "`testmend rollback` removes them.",
        ),
        None => (
            format!("Ready to write {tests}."),
            "`--apply` writes them, and `--verbose` shows them.",
        ),
    };
    let meaning = format!(
        "They pass, and cover {covered} of the {safe} widgets and functions that are safe to run. \
         They record what the code does today, so read them before you trust them. {next}"
    );
    format!("{GOOD}{headline}{GOOD:#}\n{}", paragraph(0, &meaning))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_to_the_harness_alone_counts_no_tests() {
        let generation = Generation {
            diff: "a diff".to_owned(),
            ..Generation::default()
        };
        assert!(summary(&generation).starts_with("Only the harness"));
    }
}
