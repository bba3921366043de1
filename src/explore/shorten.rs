//! Dropping the steps that a goal is reached without.

use anyhow::Result;

use super::{
    app::{App, Screen},
    outcome::{GoalEnding, SearchResult},
    step::GoalStep,
};

/// A detour is seldom longer than opening a page, doing one thing there and leaving it.
const LONGEST_DETOUR: usize = 4;

/// A find of steps that also end on a screen for which `is_reached` holds, of which no single one can be dropped.
/// The `shortcut` is tried first.
pub(super) async fn shorten(
    app: &mut impl App,
    mut steps: Vec<GoalStep>,
    shortcut: Option<Vec<GoalStep>>,
    is_reached: impl Fn(&Screen) -> bool,
) -> Result<SearchResult> {
    if let Some(shortcut) = shortcut.filter(|shortcut| shortcut.len() < steps.len()) {
        steps = working(app, shortcut, &is_reached).await?.unwrap_or(steps);
    }
    loop {
        let before = steps.len();
        let is_slow = app.restarts_slowly();
        for length in 1..=if is_slow { 2 } else { LONGEST_DETOUR } {
            // Without its last step, the walk is known to fall short.
            let mut start = 0;
            while start + length < steps.len() {
                let rest = [&steps[..start], &steps[start + length..]].concat();
                match working(app, rest, &is_reached).await? {
                    Some(shorter) => steps = shorter,
                    None => start += 1,
                }
            }
        }
        if steps.len() == before {
            return Ok(SearchResult::new(GoalEnding::Found, steps));
        }
    }
}

/// As many of `steps` as it takes to reach the goal, if they do.
async fn working(
    app: &mut impl App,
    mut steps: Vec<GoalStep>,
    is_reached: &impl Fn(&Screen) -> bool,
) -> Result<Option<Vec<GoalStep>>> {
    let Some((end, taken)) = app.walk(&steps, is_reached).await? else {
        return Ok(None);
    };
    steps.truncate(taken);
    Ok(is_reached(&end).then_some(steps))
}
