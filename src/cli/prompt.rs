//! Asking the user which repairs to apply.

use std::io::{self, IsTerminal};

use anyhow::Result;

use crate::{
    outcome::Outcome,
    plan::Choice,
    report::{self, BOLD, outcome},
};

pub fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}

/// Shows the proposal, and returns the repairs that the user wants.
pub fn choose(proposed: &Outcome) -> Result<Choice> {
    report::print(&outcome::details(proposed));
    let count = proposed.repairs.len();
    let question = if count == 1 {
        "Apply this repair? [y/N]".to_owned()
    } else {
        format!("Apply these {count} repairs? [y/N, or p to pick]")
    };
    let answer = ask(&question)?;
    if !matches!(answer.as_str(), "p" | "pick") {
        return Ok((0..count).filter(|_| is_yes(&answer)).collect());
    }
    let mut chosen = Choice::new();
    for (index, repair) in proposed.repairs.iter().enumerate() {
        report::print(&format!("\n{}", outcome::repair(repair)));
        if confirm(&format!("Apply repair {} of {count}?", index + 1))? {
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
    report::print(&format!("{BOLD}{question}{BOLD:#} "));
    let line = io::stdin().lines().next().transpose()?;
    Ok(line.unwrap_or_default().trim().to_lowercase())
}
