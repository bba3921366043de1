//! The file of steps beside a suite.
//!
//! It is Dart, so that it is compiled into a test that cannot read the host's files. All it holds is one raw string of
//! JSON, which no formatter touches.

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{evidence::ScreenEvidence, step::GoalStep};
use crate::{
    patch::{Change, Patch},
    path::RelPath,
    project::Codebase,
    semantic::STEPS_SUFFIX,
};

const VERSION: u64 = 1;
const QUOTES: &str = "'''";

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
pub struct SavedGoal {
    /// With the names of its groups in front.
    pub test: String,
    pub goal: String,
    pub steps: Vec<GoalStep>,
    #[serde(flatten)]
    pub evidence: ScreenEvidence,
}

pub fn steps_file(suite: &RelPath) -> RelPath {
    let stem = suite.file_name().trim_end_matches(".dart");
    suite.parent().child(&format!("{stem}{STEPS_SUFFIX}"))
}

/// What is saved for `suite`, with each test's goals in the order of their calls.
pub fn saved_for(code: &Codebase, suite: &RelPath) -> Result<Vec<SavedGoal>> {
    let file = steps_file(suite);
    let read = || parse(&code.text(&file).context("it is not UTF-8 text")?);
    if !code.exists(&file) {
        return Ok(Vec::new());
    }
    read().with_context(|| format!("cannot use {file}; mend it, or delete it to explore afresh"))
}

/// The patch that leaves `suites` with no steps.
pub fn forgetting(code: &Codebase, suites: &[RelPath]) -> Patch {
    let emptied = |file: RelPath| {
        let (before, after) = (Some(code.text(&file)?), Some(print(&[]).into()));
        Some((file, Change { before, after }))
    };
    suites.iter().map(steps_file).filter_map(emptied).collect()
}

fn parse(text: &str) -> Result<Vec<SavedGoal>> {
    let (_, json, _) = text
        .split(QUOTES)
        .collect_tuple()
        .context("it does not hold exactly one string of steps")?;
    let file: Value = serde_json::from_str(json)?;
    let version = file["version"].as_u64().context("it has no version")?;
    ensure!(
        version <= VERSION,
        "a later testmend wrote it, in version {version} of the format"
    );
    Ok(Vec::deserialize(&file["goals"])?)
}

/// One step to a line, so that a diff shows which have changed.
pub fn print(goals: &[SavedGoal]) -> String {
    let goal = |saved: &SavedGoal| {
        let (steps, evidence) = (saved.steps.iter().map(one_line), &saved.evidence);
        let mut fields = vec![
            format!("\"test\": {}", json!(saved.test)),
            format!("\"goal\": {}", json!(saved.goal)),
            format!("\"steps\": {}", list(6, steps)),
        ];
        for (name, lines) in [("shows", &evidence.shows), ("hides", &evidence.hides)] {
            let quoted = lines.iter().map(|line| json!(line).to_string());
            fields.extend((!lines.is_empty()).then(|| format!("\"{name}\": {}", list(6, quoted))));
        }
        format!("{{\n      {}\n    }}", fields.join(",\n      "))
    };
    let goals = list(2, goals.iter().map(goal));
    let json = format!("{{\n  \"version\": {VERSION},\n  \"goals\": {goals}\n}}");
    format!(
        "// The steps that `testmend explore` found, for `reachGoal` to replay.\nconst json = r{QUOTES}\n{}\n{QUOTES};\n",
        escaped(&json)
    )
}

fn list(indent: usize, items: impl Iterator<Item = String>) -> String {
    let lines = items
        .map(|item| format!("\n{:indent$}  {item}", ""))
        .join(",");
    if lines.is_empty() {
        "[]".to_owned()
    } else {
        format!("[{lines}\n{:indent$}]", "")
    }
}

fn one_line(step: &GoalStep) -> String {
    let Value::Object(fields) = json!(step) else {
        unreachable!("a step is a struct")
    };
    let field = |(name, value): (&String, &Value)| format!("\"{name}\": {value}");
    format!("{{{}}}", fields.iter().map(field).join(", "))
}

/// Nothing may end the string, or make the analyzer warn of text that reads differently from how it runs.
fn escaped(json: &str) -> String {
    let escape = |c: char| match c {
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' => {
            format!("\\u{:04x}", u32::from(c))
        }
        _ => c.to_string(),
    };
    json.replace("''", r"'\u0027").chars().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::{
        explore::step::Action,
        testing::{dart, seeded},
    };

    const FIRST_FORMAT: &str = include_str!("../../fixtures/formats/steps-1.dart");

    #[test]
    fn opens_the_first_format_however_it_was_saved() {
        let goals = parse(FIRST_FORMAT).unwrap();
        assert_eq!(
            goals[0].steps[2].to_string(),
            r#"tap "Add" near "Green tea" #2"#
        );
        assert_eq!(goals[1].evidence.hides, ["Sign in"]);
        assert_eq!(print(&goals), FIRST_FORMAT);
        assert_eq!(
            parse(&format!("\u{feff}{}", FIRST_FORMAT.replace('\n', "\r\n"))).unwrap(),
            goals
        );
    }

    #[test]
    fn refuses_what_it_would_lose_by_rewriting() {
        let problem = |from, to| {
            parse(&FIRST_FORMAT.replace(from, to))
                .unwrap_err()
                .to_string()
        };
        assert!(problem("\"version\": 1", "\"version\": 2").contains("a later testmend"));
        assert!(problem("\"near\"", "\"beside\"").contains("unknown field `beside`"));
        assert!(problem(QUOTES, "'").contains("one string"));
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn any_text_stays_text(text in "['\"\\\\$a{}é\n\u{202e}]{0,12}") {
            let name = Some(text.clone());
            let step = GoalStep { action: Action::Tap, label: name.clone(), key: None, near: None, index: None, argument: name };
            let evidence = ScreenEvidence { shows: vec![text.clone()], hides: Vec::new() };
            let goals = vec![SavedGoal { test: text.clone(), goal: text, steps: vec![step], evidence }];
            let file = dart(&print(&goals));
            prop_assert!(file.valid_root().is_some() && file.declarations().len() == 1);
            prop_assert_eq!(parse(file.text()).unwrap(), goals);
        }
    }
}
