//! One goal's way to its steps: the saved ones, else a model's, else the search's.

use anyhow::Result;

use super::{
    app::{App, Goal},
    evidence::Criterion,
    guide::guide,
    outcome::{Finder, GoalEnding, SearchResult},
    saved::SavedGoal,
    search::search,
};
use crate::{event::Events, model::Model};

/// `saved` is what reached the goal before. Its evidence binds like an assertion: no model may judge anew.
pub(super) async fn seek(
    app: &mut impl App,
    goal: &Goal,
    saved: Option<&SavedGoal>,
    model: Option<&Model>,
    events: &Events,
) -> Result<SearchResult> {
    let by_model = async |app: &mut _, model| {
        let mut result = guide(app, goal, model, events).await?;
        result.finder = Some(Finder::Model);
        anyhow::Ok(result)
    };
    let criterion = match (saved, model) {
        _ if goal.has_verify => Criterion::Verify,
        (Some(saved), _) if !saved.evidence.is_empty() => Criterion::Evidence(&saved.evidence),
        (_, Some(model)) => return by_model(app, model).await,
        (_, None) => {
            let advice = "Without `verify`, a model must judge the goal. \
                Add a `verify`, or name a --provider.";
            return Ok(SearchResult::new(GoalEnding::NeedsModel, Vec::new()).noting(advice));
        }
    };
    let hints = saved.map(|saved| &saved.steps[..]).unwrap_or_default();
    let mut result = SearchResult::new(GoalEnding::Kept, hints.to_vec());
    let still_work = saved.is_some()
        && hints.len() <= goal.attempts
        && app
            .replay(hints)
            .await?
            .is_some_and(|end| criterion.is_met(&end));
    if !still_work {
        tracing::debug!("no saved steps reach \"{}\"", goal.text);
        let mut model_note = None;
        if let Some(model) = model.filter(|_| goal.has_verify) {
            let guided = by_model(app, model).await?;
            if guided.ending == GoalEnding::Found {
                return Ok(guided);
            }
            let (ending, notes) = (guided.ending, guided.notes.join(" "));
            model_note = Some(format!("The model did not get there: {ending}. {notes}"));
        }
        result = search(app, goal, criterion, hints).await?;
        result.finder = Some(Finder::Search);
        result.notes.extend(model_note);
    }
    if let Criterion::Evidence(evidence) = criterion {
        result.evidence = evidence.clone();
        if !still_work && result.ending != GoalEnding::Found {
            let advice = "No screen showed the saved evidence. \
                `testmend explore --again` lets a model judge anew.";
            return Ok(result.noting(advice));
        }
    }
    Ok(result)
}
