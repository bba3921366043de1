//! One goal's way to its steps: the saved ones, else a model's, else the search's, and then as few as will do.

use anyhow::Result;

use super::{
    Evidence, Finder, GoalEnding, SavedGoal, Step,
    app::{App, Goal, Screen},
    evidence::Criterion,
    guide::guide,
    search::search,
    shorten::shorten,
};
use crate::{event::Events, model::Model};

/// Where one way of looking for steps ended.
#[derive(Debug)]
pub struct Trail {
    pub ending: GoalEnding,
    /// Those that reach the goal, or else those that came closest.
    pub steps: Vec<Step>,
    /// Fewer steps that probably do the same.
    pub shortcut: Option<Vec<Step>>,
    /// If a model judged: its evidence, and the screen that it saw.
    pub judged: Option<(Evidence, Screen)>,
    pub notes: Vec<String>,
}

impl Trail {
    pub fn reached(steps: Vec<Step>) -> Self {
        Self::ended(GoalEnding::Found, steps)
    }

    pub fn ended(ending: GoalEnding, steps: Vec<Step>) -> Self {
        Self {
            ending,
            steps,
            shortcut: None,
            judged: None,
            notes: Vec::new(),
        }
    }

    #[must_use]
    pub fn noting(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }
}

#[derive(Debug)]
pub struct Sought {
    pub trail: Trail,
    pub finder: Option<Finder>,
    /// Empty for a goal with `verify`.
    pub evidence: Evidence,
}

/// `saved` is what reached the goal before. Its evidence binds like an assertion: no model may judge anew.
pub(super) async fn seek(
    app: &mut impl App,
    goal: &Goal,
    saved: Option<&SavedGoal>,
    model: Option<&Model>,
    events: &Events,
) -> Result<Sought> {
    let evidence = saved
        .filter(|_| !goal.has_verify)
        .map(|saved| saved.evidence.clone())
        .unwrap_or_default();
    let criterion = match () {
        () if goal.has_verify => Criterion::Verify,
        () if !evidence.is_empty() => Criterion::Evidence(&evidence),
        () => return judged(app, goal, model, events).await,
    };
    let hints = saved.map(|saved| &saved.steps[..]).unwrap_or_default();
    if saved.is_some()
        && hints.len() <= goal.attempts
        && app
            .walk(hints, |_| false)
            .await?
            .is_some_and(|(end, _)| criterion.is_met(&end))
    {
        return Ok(Sought {
            trail: Trail::ended(GoalEnding::Kept, hints.to_vec()),
            finder: None,
            evidence,
        });
    }

    let guided = match model.filter(|_| goal.has_verify) {
        Some(model) => Some(guide(app, goal, model, events).await?),
        None => None,
    };
    let (mut trail, finder) = match guided {
        Some(trail) if trail.ending == GoalEnding::Found => (trail, Finder::Model),
        failed => {
            let mut trail = search(app, goal, criterion, hints).await?;
            let note = |Trail { ending, notes, .. }| {
                format!("The model did not get there: {ending}. {}", notes.join(" "))
            };
            trail.notes.extend(failed.map(note));
            (trail, Finder::Search)
        }
    };
    if trail.ending == GoalEnding::Found {
        trail.steps = shorten(app, trail.steps, trail.shortcut.take(), |screen| {
            criterion.is_met(screen)
        })
        .await?;
    } else if !goal.has_verify {
        trail =
            trail.noting("No screen showed the saved evidence. `testmend explore --again` lets a model judge anew.");
    }
    Ok(Sought {
        trail,
        finder: Some(finder),
        evidence,
    })
}

/// For a goal that has neither `verify` nor evidence.
async fn judged(
    app: &mut impl App,
    goal: &Goal,
    model: Option<&Model>,
    events: &Events,
) -> Result<Sought> {
    let Some(model) = model else {
        let trail = Trail::ended(GoalEnding::NeedsModel, Vec::new()).noting(
            "Without `verify`, a model must judge the goal. Add a `verify`, or name a --provider.",
        );
        return Ok(Sought {
            trail,
            finder: None,
            evidence: Evidence::default(),
        });
    };
    let mut trail = guide(app, goal, model, events).await?;
    let (evidence, end) = trail.judged.take().unwrap_or_default();
    if trail.ending == GoalEnding::Found {
        // The model's word covers the screen that it saw, and not every screen with the same evidence.
        trail.steps = shorten(app, trail.steps, None, |screen| screen.lines == end.lines).await?;
    }
    Ok(Sought {
        trail,
        finder: Some(Finder::Model),
        evidence,
    })
}
