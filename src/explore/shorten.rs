//! Dropping the steps that a goal is reached without.

use anyhow::Result;

use super::{
    Step,
    app::{App, Screen},
};

/// A detour is seldom longer than opening a page, doing one thing there and leaving it.
const LONGEST_DETOUR: usize = 4;

/// Steps that also end on a screen for which `is_reached` holds, of which no single one can be dropped.
/// The `shortcut` is tried first.
pub(super) async fn shorten(
    app: &mut impl App,
    mut steps: Vec<Step>,
    shortcut: Option<Vec<Step>>,
    is_reached: impl Fn(&Screen) -> bool,
) -> Result<Vec<Step>> {
    if let Some(shortcut) = shortcut.filter(|shortcut| shortcut.len() < steps.len()) {
        steps = working(app, shortcut, &is_reached).await?.unwrap_or(steps);
    }
    loop {
        let before = steps.len();
        for length in 1..=if app.restarts_slowly() {
            2
        } else {
            LONGEST_DETOUR
        } {
            // Without its last step, the walk is known to fall short.
            let mut start = 0;
            while start + length < steps.len() {
                match working(
                    app,
                    [&steps[..start], &steps[start + length..]].concat(),
                    &is_reached,
                )
                .await?
                {
                    Some(shorter) => steps = shorter,
                    None => start += 1,
                }
            }
        }
        if steps.len() == before {
            return Ok(steps);
        }
    }
}

/// As many of `steps` as it takes to reach the goal, if they do.
async fn working(
    app: &mut impl App,
    mut steps: Vec<Step>,
    is_reached: &impl Fn(&Screen) -> bool,
) -> Result<Option<Vec<Step>>> {
    let Some((end, taken)) = app.walk(&steps, is_reached).await? else {
        return Ok(None);
    };
    steps.truncate(taken);
    Ok(is_reached(&end).then_some(steps))
}
