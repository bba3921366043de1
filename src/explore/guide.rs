//! Finding steps with a model, which picks each from the list that the test allows.

use std::{collections::HashMap, fmt::Write};

use anyhow::Result;
use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Action, Evidence, GoalEnding, Step, Trail,
    app::{App, Effect, Goal, Move, Screen, Shape},
};
use crate::{
    event::{Event, Events},
    model::{Model, shortened},
};

const INSTRUCTIONS: &str = include_str!("guide_instructions.txt");
/// Of a screen's lines, and of its moves.
const MAX_LISTED: usize = 120;
const MAX_LINE_BYTES: usize = 160;
/// Choosing one step on one screen more often than this is going in circles.
const MAX_REPEATS: usize = 2;

/// Numbers count from 1, as in the prompt.
#[derive(Deserialize)]
struct Choice {
    reason: String,
    evidence: Vec<usize>,
    reached: bool,
    action: usize,
}

/// One walk of at most `goal.attempts` steps. Without `verify`, it is the model that says when the goal is reached.
pub(super) async fn guide(
    app: &mut impl App,
    goal: &Goal,
    model: &Model,
    events: &Events,
) -> Result<Trail> {
    let mut screen = app.restart().await?;
    let (mut steps, mut earlier, mut history) = (Vec::new(), Vec::new(), Vec::new());
    let mut repeats: HashMap<(u64, Step), usize> = HashMap::new();
    loop {
        let is_spent = history.len() == goal.attempts;
        if goal.has_verify && (screen.objection.is_none() || is_spent || screen.moves.is_empty()) {
            let ending = if is_spent {
                GoalEnding::BudgetSpent
            } else {
                GoalEnding::NoActionLeft
            };
            return Ok(if screen.objection.is_none() {
                Trail::reached(steps)
            } else {
                Trail::ended(ending, steps)
            });
        }
        let (prompt, schema) = (prompt(goal, &history, &screen), schema(&screen));
        let show = |sent: &str| events(Event::Prompt(sent.to_owned()));
        let choice: Choice = match app
            .idle(model.fill_in(INSTRUCTIONS, &prompt, &schema, &show))
            .await
        {
            Ok(choice) => choice,
            Err(error) => {
                return Ok(Trail::ended(GoalEnding::NeedsModel, steps).noting(format!("{error:#}")));
            }
        };
        if choice.reached && !goal.has_verify {
            let cited = choice
                .evidence
                .iter()
                .filter_map(|number| screen.lines.get(number.checked_sub(1)?));
            return Ok(match Evidence::gather(&cited.collect_vec(), &earlier, &screen) {
                Some(evidence) => Trail { judged: Some((evidence, screen)), ..Trail::reached(steps) },
                None => Trail::ended(GoalEnding::NotReplayed, steps)
                    .noting("The model says that it is reached, but no text on the screen shows it. Add a `verify`."),
            });
        }
        let chosen = choice
            .action
            .checked_sub(1)
            .and_then(|index| screen.moves.get(index));
        let Some(step) = chosen
            .map(|offered| offered.step.clone())
            .filter(|_| !is_spent)
        else {
            let ending = if is_spent {
                GoalEnding::BudgetSpent
            } else {
                GoalEnding::NoActionLeft
            };
            return Ok(
                Trail::ended(ending, steps).noting(format!("The model said: {}", choice.reason))
            );
        };
        let repeat = repeats
            .entry((screen.fingerprint(), step.clone()))
            .or_default();
        *repeat += 1;
        if *repeat > MAX_REPEATS {
            return Ok(Trail::ended(GoalEnding::GoingInCircles, steps));
        }
        match app.take(&step).await? {
            Effect::Screen(next) => {
                let is_idle = next.fingerprint() == screen.fingerprint();
                history.push(format!(
                    "{step}{}",
                    if is_idle { " (changed nothing)" } else { "" }
                ));
                steps.push(step);
                earlier.push(std::mem::replace(&mut screen, next));
            }
            Effect::Missing | Effect::Crash(_) => {
                history.push(format!("{step} (failed, and was undone)"));
                let Some((again, _)) = app.walk(&steps, |_| false).await? else {
                    return Ok(Trail::ended(GoalEnding::NoActionLeft, steps));
                };
                screen = again;
            }
        }
    }
}

fn prompt(goal: &Goal, history: &[String], screen: &Screen) -> String {
    let mut text = format!("Goal: {}\n", goal.text);
    text.extend(
        goal.instruction
            .iter()
            .map(|instruction| format!("Instruction: {instruction}\n")),
    );
    if goal.has_verify {
        text += "The test's own check says that the goal is not reached yet.\n";
    }
    let _ = writeln!(text, "Steps left: {}", goal.attempts - history.len());
    text + &list("Steps so far", history.iter().cloned())
        + &list("Screen", screen.lines.iter().take(MAX_LISTED).cloned())
        + &list(
            "Actions",
            screen
                .moves
                .iter()
                .take(MAX_LISTED)
                .map(|offered| describe(goal, offered)),
        )
}

fn list(heading: &str, items: impl Iterator<Item = String>) -> String {
    let line =
        |(number, item): (usize, String)| format!("{number}. {}", shortened(&item, MAX_LINE_BYTES));
    let lines = (1..).zip(items).map(line).join("\n");
    format!(
        "\n{heading}:\n{}\n",
        if lines.is_empty() { "(none)" } else { &lines }
    )
}

fn describe(goal: &Goal, Move { step, state, .. }: &Move) -> String {
    if let Some(state) = state.as_ref().filter(|_| step.action == Action::Tap) {
        return format!("{step} (now {state})");
    }
    match step
        .input()
        .and_then(|number| goal.inputs.get(number.checked_sub(1)?))
    {
        Some(Shape::Email) => format!("{step} (an email address)"),
        Some(Shape::Number) => format!("{step} (a number)"),
        Some(Shape::Text) | None => step.to_string(),
    }
}

/// Admits only the numbers that the prompt lists.
fn schema(screen: &Screen) -> Value {
    let numbers = |first: usize, count: usize| json!({ "type": "integer", "enum": (first..=count.clamp(first, MAX_LISTED)).collect_vec() });
    json!({
        "type": "object",
        "properties": {
            "reason": { "type": "string" },
            "evidence": { "type": "array", "items": numbers(1, screen.lines.len()) },
            "reached": { "type": "boolean" },
            "action": numbers(0, screen.moves.len()),
        },
        "required": ["reason", "evidence", "reached", "action"],
        "additionalProperties": false,
    })
}
