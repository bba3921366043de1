//! What decides that a goal is reached: its `verify`, or the evidence that stands in for one.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::app::{Screen, holds_secret};

const MAX_LINES: usize = 5;

/// What the screen was like when a model judged that the goal was reached.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ScreenEvidence {
    #[serde(default)]
    pub shows: Vec<String>,
    #[serde(default)]
    pub hides: Vec<String>,
}

#[derive(Clone, Copy)]
pub enum Criterion<'a> {
    Verify,
    Evidence(&'a ScreenEvidence),
}

impl Criterion<'_> {
    pub fn is_met(self, screen: &Screen) -> bool {
        match self {
            Self::Verify => screen.objection.is_none(),
            Self::Evidence(ScreenEvidence { shows, hides }) => {
                let is_shown = |line| screen.lines.contains(line);
                shows.iter().all(is_shown) && !hides.iter().any(is_shown)
            }
        }
    }
}

impl ScreenEvidence {
    /// The `cited` lines, and as much more as it takes to tell the `end` from the screens `before` it.
    /// `None` if nothing tells it from the first, since a replay would then assert nothing.
    pub fn gather(cited: &[&String], before: &[Screen], end: &Screen) -> Option<Self> {
        let mut evidence = Self::default();
        evidence.shows.extend(usable(cited.iter().copied()));
        for earlier in before {
            if Criterion::Evidence(&evidence).is_met(earlier) {
                evidence.shows.extend(usable(only_on(end, earlier)));
                evidence.hides.extend(usable(only_on(earlier, end)));
            }
        }
        let is_idle = Criterion::Evidence(&evidence).is_met(before.first()?);
        (!is_idle && !evidence.is_empty()).then_some(evidence)
    }

    pub fn is_empty(&self) -> bool {
        self.shows.is_empty() && self.hides.is_empty()
    }
}

fn usable<'l>(lines: impl Iterator<Item = &'l String>) -> impl Iterator<Item = String> {
    let open = lines.filter(|line| !holds_secret(line));
    open.unique().take(MAX_LINES).cloned()
}

fn only_on<'s>(screen: &'s Screen, other: &Screen) -> impl Iterator<Item = &'s String> {
    let lines = screen.lines.iter();
    lines.filter(|line| !other.lines.contains(line))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn screen(lines: &str) -> Screen {
        Screen {
            lines: lines.split(", ").map(str::to_owned).collect(),
            ..Screen::default()
        }
    }

    fn gathered(cited: &str, before: &[&str], end: &str) -> Option<String> {
        let before = before.iter().map(|lines| screen(lines)).collect_vec();
        let ScreenEvidence { shows, hides } =
            ScreenEvidence::gather(&[&cited.to_owned()], &before, &screen(end))?;
        Some(format!("+{} -{}", shows.join(","), hides.join(",")))
    }

    #[test]
    fn telling_lines_are_kept_as_cited() {
        assert_eq!(
            gathered("1 item", &["Shop, 0 items"], "Shop, 1 item, 12:30").unwrap(),
            "+1 item -"
        );
    }

    #[test]
    fn evidence_that_held_before_the_goal_is_made_stronger() {
        assert_eq!(
            gathered("Todos", &["Todos, Milk"], "Todos").unwrap(),
            "+Todos -Milk"
        );
        assert_eq!(
            gathered("Tea", &["Shop", "Tea, Add"], "Tea, Added").unwrap(),
            "+Tea,Added -Add"
        );
    }

    #[test]
    fn an_unchanged_screen_or_a_secret_is_no_evidence() {
        assert_eq!(gathered("Shop", &["Shop"], "Shop"), None);
        let key = format!("sk-{}", "aB3dE5fG7h".repeat(4));
        assert_eq!(gathered(&key, &["Keys"], &format!("Keys, {key}")), None);
    }
}
