//! The result of `explore` as text.

use std::fmt::Write;

use itertools::Itertools;

use super::{
    BAD, BOLD, DIM, GOOD, coloured_diff, escape::printable, outcome::model_use, paragraph,
    safe_line,
};
use crate::{
    explore::Exploration,
    explore::{Finder, GoalEnding, GoalOutcome},
    outcome::State,
    path::RelPath,
    words::counted,
};

const MAX_NOTE_CHARACTERS: usize = 400;
const EXAMPLE: &str = "
  await tester.pumpWidget(const ShopApp());
  await reachGoal(
    tester,
    goal: 'the cart holds one green tea',
    actions: [Allow.tap(), Allow.enterText(['green tea']), Allow.scroll(), Allow.back()],
    verify: () => expect(find.text('1 item'), findsOneWidget),
  );

";

pub fn initialised(file: &RelPath, is_new: bool) -> String {
    if !is_new {
        return paragraph(
            0,
            &format!("{file} is there already. `testmend explore` keeps it up to date."),
        );
    }
    paragraph(
        0,
        &format!(
            "Wrote {file}. Import it in a widget test or an integration test, and state a goal:"
        ),
    ) + EXAMPLE
        + &paragraph(
            0,
            "Then run `testmend explore`. Its actions really happen in your app, so use test accounts.",
        )
}

/// Each goal that was explored, then the diff.
pub fn details(exploration: &Exploration) -> String {
    let goals: String = exploration
        .goals
        .iter()
        .filter(|goal| goal.ending != GoalEnding::Kept)
        .map(goal)
        .collect();
    if exploration.diff.is_empty() {
        goals
    } else {
        goals + &coloured_diff(&exploration.diff) + "\n"
    }
}

fn goal(outcome: &GoalOutcome) -> String {
    let style = if outcome.is_reached() { GOOD } else { BAD };
    let title = safe_line(outcome.goal.as_ref().unwrap_or(&outcome.test.name));
    let mut text = format!(
        "{style}{}:{style:#} {BOLD}{title}{BOLD:#}\n",
        outcome.ending
    );
    let _ = writeln!(
        text,
        "  {DIM}- {}{DIM:#}",
        safe_line(&outcome.test.to_string())
    );
    if let Some(finder) = outcome.found_by {
        let who = if finder == Finder::Model {
            "With the model, it"
        } else {
            "The search"
        };
        let effort = format!(
            "{who} took {} in {}",
            counted(outcome.actions, "action"),
            counted(outcome.starts, "start")
        );
        let lead = if outcome.is_reached() || outcome.steps.is_empty() {
            ""
        } else {
            " These came closest:"
        };
        text += &paragraph(2, &format!("{effort} of the app.{lead}"));
    }
    text.extend(
        (1..)
            .zip(&outcome.steps)
            .map(|(number, step)| paragraph(4, &format!("{number}. {step}"))),
    );
    if let Some(evidence) = outcome.evidence.as_ref().filter(|_| outcome.is_reached()) {
        let shown = evidence.shows.iter().map(|line| format!("\"{line}\""));
        let all = shown
            .chain(evidence.hides.iter().map(|line| format!("no \"{line}\"")))
            .join(", ");
        text += &paragraph(
            2,
            &format!(
                "There is no `verify`, so a model judged the goal. Replay asserts that the screen shows {all}."
            ),
        );
    }
    for note in &outcome.notes {
        let note = printable(note);
        text += &paragraph(
            2,
            &note
                .split_whitespace()
                .join(" ")
                .chars()
                .take(MAX_NOTE_CHARACTERS)
                .collect::<String>(),
        );
    }
    text + "\n"
}

/// Where things stand, and what to do next.
pub fn summary(exploration: &Exploration) -> String {
    let goals = &exploration.goals;
    let count = |ending| goals.iter().filter(|goal| goal.ending == ending).count();
    let (found, kept) = (count(GoalEnding::Found), count(GoalEnding::Kept));
    let style = if exploration.status == State::Failing {
        BAD
    } else {
        GOOD
    };
    let headline = format!(
        "Goals: {found} found, {kept} still replaying, {} not reached.",
        goals.len() - found - kept
    );
    let judged = goals
        .iter()
        .filter(|goal| goal.is_reached() && goal.evidence.is_some())
        .count();
    let files = counted(exploration.files.len(), "file");
    let remarks = [
        (judged > 0).then(|| {
            format!(
                "{} judged by a model, with no `verify`.",
                counted(judged, "goal")
            )
        }),
        model_use(exploration.model.as_ref()),
        match exploration.applied {
            Some(_) => Some(format!(
                "Changed {files}; `flutter test` now replays the steps. `testmend rollback` undoes this."
            )),
            None if exploration.files.is_empty() => None,
            None => {
                Some("No file was changed; `testmend explore --apply` saves the steps.".to_owned())
            }
        },
    ];
    let not_run = exploration
        .not_run
        .iter()
        .map(|left_out| format!("Did not run {}: {}.", left_out.suite, left_out.reason));
    let remarks = not_run.chain(remarks.into_iter().flatten());
    format!(
        "{style}{headline}{style:#}\n{}",
        remarks.map(|remark| paragraph(0, &remark)).join("")
    )
}
