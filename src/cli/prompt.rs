//! Asking the user whether a change was meant, and which repairs to apply.

use std::{
    cell::Cell,
    io::{self, IsTerminal},
};

use anyhow::Result;

use crate::{
    mend::Reading,
    outcome::{CauseOutcome, Outcome},
    plan::Choice,
    report::{self, BOLD, outcome},
};

pub fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}

/// Shows the lines that broke `causes`, and asks whether they were meant, unless there is an answer `for_all`.
pub fn reading(causes: &[CauseOutcome], for_all: &Cell<Option<Reading>>) -> Result<Reading> {
    if let Some(reading) = for_all.get() {
        return Ok(reading);
    }
    report::print(&outcome::breakage(causes));
    loop {
        let answer = ask_as_typed(
            "Did you mean this change? [u]pdate the tests, [r]epair the code or [s]kip (U, R or S for all)",
        )?;
        let reading = match answer.to_lowercase().as_str() {
            "u" | "update" => Reading::ChangeWasMeant,
            "r" | "repair" => Reading::TestsAreRight,
            "s" | "skip" | "" => Reading::LeaveAlone,
            _ => continue,
        };
        for_all.set(matches!(answer.as_str(), "U" | "R" | "S").then_some(reading));
        return Ok(reading);
    }
}

/// Shows the proposal, and returns the repairs that the user wants.
pub fn choose(proposed: &Outcome) -> Result<Choice> {
    report::print(&outcome::details(proposed));
    let count = proposed.repairs.len();
    let kind = if proposed.repairs.iter().all(|repair| repair.is_update) {
        "update"
    } else {
        "repair"
    };
    let question = if count == 1 {
        format!("Apply this {kind}? [y/N]")
    } else {
        format!("Apply these {count} {kind}s? [y/N, or p to pick]")
    };
    let answer = ask(&question)?;
    if !matches!(answer.as_str(), "p" | "pick") {
        return Ok((0..count).filter(|_| is_yes(&answer)).collect());
    }
    let mut chosen = Choice::new();
    for (index, repair) in proposed.repairs.iter().enumerate() {
        report::print(&format!("\n{}", outcome::repair(repair)));
        if confirm(&format!("Apply {kind} {} of {count}?", index + 1))? {
            chosen.insert(index);
        }
    }
    Ok(chosen)
}

pub fn confirm(question: &str) -> Result<bool> {
    Ok(is_yes(&ask(&format!("{question} [y/N]"))?))
}

fn is_yes(answer: &str) -> bool {
    matches!(answer, "y" | "yes")
}

fn ask(question: &str) -> Result<String> {
    Ok(ask_as_typed(question)?.to_lowercase())
}

fn ask_as_typed(question: &str) -> Result<String> {
    report::print(&format!("{BOLD}{question}{BOLD:#} "));
    let line = io::stdin().lines().next().transpose()?;
    Ok(line.unwrap_or_default().trim().to_owned())
}
