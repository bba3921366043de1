//! Asking the user which repairs to apply.

use std::io::{self, IsTerminal};

use anyhow::Result;

use crate::{
    mend::Outcome,
    report::{self, BOLD, outcome},
};

pub fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}

/// Shows the proposal, and returns for each repair whether the user wants it.
pub async fn choose(proposed: &Outcome) -> Result<Vec<bool>> {
    report::print(&outcome::details(proposed));
    let count = proposed.repairs.len();
    let question = if count == 1 {
        "Apply this repair? [y/N]".to_owned()
    } else {
        format!("Apply these {count} repairs? [y/N, or p to pick]")
    };
    let answer = ask(&question).await?;
    if !matches!(answer.as_str(), "p" | "pick") {
        return Ok(vec![is_yes(&answer); count]);
    }
    let mut wanted = Vec::new();
    for (number, repair) in (1..).zip(&proposed.repairs) {
        report::print(&format!("\n{}", outcome::repair(repair)));
        wanted.push(is_yes(
            &ask(&format!("Apply repair {number} of {count}? [y/N]")).await?,
        ));
    }
    Ok(wanted)
}

pub async fn confirm(question: &str) -> Result<bool> {
    Ok(is_yes(&ask(&format!("{question} [y/N]")).await?))
}

fn is_yes(answer: &str) -> bool {
    matches!(answer, "y" | "yes")
}

async fn ask(question: &str) -> Result<String> {
    report::print(&format!("{BOLD}{question}{BOLD:#} "));
    let line = tokio::task::spawn_blocking(|| io::stdin().lines().next().transpose()).await??;
    Ok(line.unwrap_or_default().trim().to_lowercase())
}
