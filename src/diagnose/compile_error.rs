//! The compiler's diagnostics.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::{Problem, frame::LogReader};
use crate::path::Location;

pub(super) const COMPILER_ENDED: &str = "Dart compiler exited unexpectedly";

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CompileError {
    /// As printed; empty for an error with no place.
    pub file: String,
    /// Set if the file is in the project.
    pub location: Option<Location>,
    /// The first line, such as `Undefined name 'pi'.`
    pub message: String,
    /// The lines after it: advice, the source line and its marker.
    pub details: String,
}

impl CompileError {
    pub(super) fn all_in(text: &str, reader: LogReader<'_>) -> Vec<Self> {
        static START: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(
                r#"^\s*(?:Failed to load ".*?": )?(?:Compilation failed for testPath=.*?\.dart: )?(?:(?<file>.+?\.dart):(?<line>\d+):(?<column>\d+): )?(?<severity>Error|Context|Warning|Info): (?<message>.*)"#,
            )
            .unwrap()
        });
        let mut errors: Vec<Self> = Vec::new();
        let mut is_in_error = false;
        let is_message = |line: &&str| reader.frame(line).is_none();
        for line in text.lines().take_while(is_message) {
            if let Some(parts) = START.captures(line) {
                is_in_error = &parts["severity"] == "Error";
                let file = parts.name("file").map_or("", |file| file.as_str());
                let number = |name| parts.name(name)?.as_str().parse().ok();
                let location = number("line")
                    .zip(number("column"))
                    .and_then(|(line, column)| reader.locate(file, line, column));
                let error = Self {
                    file: file.to_owned(),
                    location,
                    message: parts["message"].to_owned(),
                    details: String::new(),
                };
                errors.extend(is_in_error.then_some(error));
            } else if let Some(error) = errors.last_mut().filter(|_| is_in_error) {
                error.details += &format!("{line}\n");
                is_in_error = !line.trim_start().starts_with('^');
            }
        }
        // Flutter ends its compiler after any error, and then reports that as one more.
        errors.retain(|error| !error.message.contains(COMPILER_ENDED));
        // Older Flutter prints the errors of all suites in one stream.
        if text.contains("Compilation failed")
            && !errors.iter().map(|error| &error.file).all_equal()
        {
            let code = reader.code;
            let reached = code.closure(code.entry_points(reader.suite));
            let is_unreached =
                |at: &Location| !reached.has_gaps && !reached.files.contains(&at.path);
            let is_elsewhere = |error: &Self| error.location.as_ref().is_some_and(is_unreached);
            if !errors.iter().all(is_elsewhere) {
                errors.retain(|error| !is_elsewhere(error));
            }
        }
        errors.into_iter().unique().collect()
    }

    pub fn problem(&self) -> Problem<'_> {
        Problem::of(&self.message)
    }

    /// What the message goes on to list, such as the members that a class lacks.
    pub fn listed(&self) -> impl Iterator<Item = &str> {
        let items = self
            .details
            .lines()
            .map_while(|line| line.trim_start().strip_prefix("- "));
        // Those that start with a quoted name only say which file declares it.
        items.filter(|item| !item.starts_with('\''))
    }

    /// The names of the members that a class does not implement.
    pub fn missing_members(&self) -> impl Iterator<Item = &str> {
        let listed = self
            .listed()
            .filter(|_| self.problem() == Problem::Unimplemented);
        listed.filter_map(|member| Some(member.split_once('.')?.1.trim_end_matches('=')))
    }

    /// How many UTF-16 units the compiler underlined.
    pub fn marked_length(&self) -> Option<usize> {
        let mut lines = self.details.lines().map(str::trim);
        lines.find(|line| line.starts_with('^')).map(str::len)
    }
}
