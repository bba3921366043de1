//! One round of repair for the causes that are open.

use std::collections::BTreeSet;

use anyhow::Result;
use itertools::Itertools;

use super::{
    goals,
    mender::{Mender, Stage},
    reading,
    repair::{Repair, combined, diagnosis},
    revise,
    search::{
        self, Search,
        put_back::{self, PutBack},
    },
    triage,
};
use crate::{
    diagnose::{
        Cause, Symptom,
        explain::{GOLDEN, explain, needs_generator},
    },
    event::{Event, Reason},
    guard::Intent,
    lab::{self, Experiment, Footprint},
    model::{self, Connection, Model},
    outcome::{CauseEnding, CauseOutcome},
    patch::Origin,
    path::RelPath,
    platform,
    repair::{candidates, fault_in_app},
    words::sentence,
};

/// An answer that comes while the lab uses idle time waits for that run's end, so such runs are short.
const IDLE_SUITES_PER_CORE: usize = 12;

/// Repairs or closes each of `causes`, except those that must wait a round for another's repair.
pub(super) async fn run(mender: &mut Mender<'_>, causes: Vec<Cause>) -> Result<()> {
    // Another repair may be all that a goal's steps need, so goals come last.
    let (of_goals, causes): (Vec<_>, Vec<_>) = causes.into_iter().partition(goals::can_heal);
    if causes.is_empty() {
        return goals::heal(mender, of_goals).await;
    }
    let (patchable, others): (Vec<_>, Vec<_>) = causes
        .into_iter()
        .partition(|cause| is_patchable(mender, cause));
    let causes = [without_flaky(mender, patchable).await?, others].concat();
    mender
        .blames
        .find(mender.workspace, causes.iter().flat_map(Cause::tests))
        .await?;
    let searches = reading::searches(mender, causes)?;
    let searches = close_unpatchable(mender, searches);

    let (mut solved, stuck) = try_rules(mender, without_consequences(mender, searches)).await?;
    // What the rules repaired may repair the rest too, so the model waits for a round in which they add nothing.
    if solved.is_empty() {
        solved = beyond_rules(mender, stuck).await?;
    }
    let first_new = mender.repairs.len();
    keep(mender, solved);
    revise::drop_needless_steps(mender, first_new).await
}

/// A slip is put back at once. Anything larger waits for the model, which may keep more of the user's work.
async fn beyond_rules(mender: &mut Mender<'_>, stuck: Vec<Search>) -> Result<Vec<Search>> {
    let (mut slips, mut larger) = (Vec::new(), Vec::new());
    for search in reading::by_culprit(mender, stuck.iter().filter(|search| !search.is_update())) {
        match put_back::find(mender, &search).await? {
            Some(found) if found.is_slip => slips.push((search, found)),
            found => larger.extend(found.map(|found| (search, found))),
        }
    }
    let solved = put_back_all(mender, slips).await?;
    if !solved.is_empty() {
        return Ok(solved);
    }
    let askable = close_unaskable(mender, stuck).await?;
    let mut solved = ask_model(mender, askable).await?;
    larger.retain(|(search, _)| !solved.iter().any(|other| other.shares_a_culprit(search)));
    solved.extend(put_back_all(mender, larger).await?);
    Ok(solved)
}

async fn put_back_all(mender: &Mender<'_>, found: Vec<(Search, PutBack)>) -> Result<Vec<Search>> {
    let offers = found
        .into_iter()
        .map(|(search, found)| put_back::offer(mender, search, found));
    let mut searches = mender.lab().side_by_side(offers.collect()).await?;
    searches.retain(|search| search.best.is_some());
    Ok(searches)
}

fn is_patchable(mender: &Mender<'_>, cause: &Cause) -> bool {
    let has_generator = mender.workspace.settings.generate_command.is_some();
    mender.explain(cause).is_patchable
        || (has_generator && needs_generator(mender.situation(cause)))
}

/// Where there is a culprit, the tests can still follow it, or it can be put back.
fn close_unpatchable(mender: &mut Mender<'_>, searches: Vec<Search>) -> Vec<Search> {
    let (open, hopeless): (Vec<_>, Vec<_>) = searches
        .into_iter()
        .partition(|search| search.breakage.is_some() || is_patchable(mender, search.cause()));
    for search in hopeless {
        mender.close(search.cause(), mender.explain(search.cause()), None);
    }
    open
}

async fn without_flaky(mender: &mut Mender<'_>, causes: Vec<Cause>) -> Result<Vec<Cause>> {
    let new = causes
        .iter()
        .filter(|cause| !mender.is_reproduced(cause))
        .collect_vec();
    for failure in triage::reproduce(mender.lab(), &mender.variant, &new).await? {
        let signature = failure.signature(mender.variant.code());
        mender
            .state_of(signature)
            .reproduced
            .insert(failure.test.clone());
    }
    let doubted = new
        .into_iter()
        .filter(|cause| !mender.is_reproduced(cause))
        .collect_vec();
    mender
        .flaky
        .extend(triage::find_flaky(mender.lab(), &mender.variant, &doubted).await?);
    Ok(causes
        .into_iter()
        .filter_map(|cause| cause.without(&mender.flaky))
        .collect())
}

/// The rules can only guess at a failed assertion, and each guess costs a run. One that relies on the code of another,
/// at which they cannot even guess, is likely to pass once that one does.
fn without_consequences(mender: &Mender<'_>, searches: Vec<Search>) -> Vec<Search> {
    let (assertions, others): (Vec<_>, Vec<_>) = searches
        .into_iter()
        .partition(|search| !search.is_update() && search.cause().symptom == Symptom::Assertion);
    if assertions.len() < 2 {
        return others.into_iter().chain(assertions).collect();
    }
    let has_guess = |search: &Search| !candidates(mender.situation(search.cause())).is_empty();
    let (mut guessable, plain): (Vec<_>, Vec<_>) = assertions.into_iter().partition(has_guess);
    guessable.retain(|search| {
        !plain.iter().any(|other| {
            search
                .uses
                .covers_in_app(mender.variant.code(), &other.uses)
        })
    });
    others.into_iter().chain(guessable).chain(plain).collect()
}

/// The searches in which the rules got a test to pass, and the others.
async fn try_rules(
    mender: &mut Mender<'_>,
    searches: Vec<Search>,
) -> Result<(Vec<Search>, Vec<Search>)> {
    let follow = async |search: Search| match mender.stage(search.cause()) {
        Stage::BeyondRules { note } if !search.is_update() => Ok(Search {
            note: note.clone(),
            ..search
        }),
        _ => search::by_rules(mender, search).await,
    };
    let searches = mender
        .lab()
        .side_by_side(searches.into_iter().map(&follow).collect())
        .await?;
    let (solved, stuck): (Vec<_>, Vec<_>) = searches
        .into_iter()
        .partition(|search| search.best.is_some());

    mender.reopen_for_rules();
    let found = solved.iter().filter_map(|search| search.best.as_ref());
    let touched = found
        .map(|best| Footprint::of_patch(&combined(&best.steps)))
        .collect_vec();
    for search in &stuck {
        let is_untouched =
            !touched.is_empty() && touched.iter().all(|parts| !parts.meets(&search.uses));
        if is_untouched
            && search.furthest.steps.is_empty()
            && search.cause().symptom != Symptom::CompileError
        {
            mender.state(search.cause()).stage = Stage::BeyondRules {
                note: search.note.clone(),
            };
        }
    }
    Ok((solved, stuck))
}

/// Closes the causes that no patch would be right for, and returns the other searches.
async fn close_unaskable(mender: &mut Mender<'_>, stuck: Vec<Search>) -> Result<Vec<Search>> {
    let doubted = stuck
        .iter()
        .filter(|search| !search.is_update())
        .map(Search::cause)
        .filter(|cause| !mender.is_reproduced(cause))
        .collect_vec();
    let order_dependent =
        triage::find_order_dependent(mender.lab(), &mender.variant, &doubted).await?;
    let mut askable = Vec::new();
    for search in stuck {
        let (cause, furthest) = (search.cause(), &search.furthest);
        let mut ahead = furthest
            .causes
            .iter()
            .map(|next| explain(mender.workspace.situation(furthest.variant.code(), next)));
        if search.is_update() {
            match why_no_model(mender, &search) {
                Some(note) => search.causes.iter().for_each(|cause| {
                    mender.close(cause, mender.explain(cause), Some(note.clone()))
                }),
                None => askable.push(search),
            }
        } else if order_dependent.contains(&cause.first().test) {
            mender.close(cause, triage::order_dependent(&cause.first().test), None);
        } else if let Some(obstacle) = ahead.find(|explanation| !explanation.is_patchable) {
            let last = furthest.steps.last();
            let note = last.map(|step| {
                format!(
                    "After \"{}\", this is in the way: {}",
                    step.summary, obstacle.text
                )
            });
            mender.close(cause, mender.explain(cause), note.or(search.note.clone()));
        } else {
            askable.push(search);
        }
    }
    Ok(askable)
}

/// Why no edit by a model would be a right update.
fn why_no_model(mender: &Mender<'_>, search: &Search) -> Option<String> {
    if let Some(seen) = &search.accident {
        return Some(format!(
            "This looks like an accident, so no test is updated. {seen}"
        ));
    }
    let explained = |cause| {
        explain(
            mender
                .workspace
                .situation(search.furthest.variant.code(), cause),
        )
    };
    let mut left = search
        .furthest
        .causes
        .iter()
        .map(|cause| (cause.symptom, explained(cause)));
    let is_editable = left.any(|(symptom, told)| {
        told.is_patchable || symptom == Symptom::Assertion && told.kind != GOLDEN
    });
    let is_as_it_was = search.furthest.steps.is_empty();
    (!is_editable).then(|| match &search.furthest.causes[..] {
        [next, ..] if !is_as_it_was => format!(
            "After the edits that testmend can make, this is in the way: {}",
            explained(next).text
        ),
        _ => "No edit of the test code can mend this.".to_owned(),
    })
}

/// Returns the searches that the model got somewhere with, and closes the causes of the others.
async fn ask_model(mender: &mut Mender<'_>, mut searches: Vec<Search>) -> Result<Vec<Search>> {
    if searches.is_empty() {
        return Ok(searches);
    }
    let connection = mender.workspace.connection().await;
    let without_model = match connection {
        Ok(Connection::Ready(model)) => {
            searches = one_for_each_conversation(mender, searches);
            searches = converse(mender, searches, model).await?;
            None
        }
        Ok(Connection::Absent { hint }) => Some(
            hint.clone()
                .unwrap_or("A model might: see `--provider`.".to_owned()),
        ),
        Err(error) => Some(format!("The model could not be reached: {error:#}")),
    };
    mender.provider_failed |=
        connection.is_err() || searches.iter().any(|search| search.provider_failed);
    let (solved, unsolved): (Vec<_>, Vec<_>) = searches
        .into_iter()
        .partition(|search| search.best.is_some());
    for search in &unsolved {
        give_up(mender, search, without_model.as_deref());
    }
    Ok(solved)
}

/// Searches that rules have advanced are about code of their own, and stay apart.
fn one_for_each_conversation(mender: &mut Mender<'_>, searches: Vec<Search>) -> Vec<Search> {
    let (fresh, mut searches): (Vec<_>, Vec<_>) = searches
        .into_iter()
        .partition(|search| search.furthest.steps.is_empty() && !search.is_update());
    let groups = model::related(
        mender.variant.code(),
        fresh.into_iter().flat_map(|search| search.causes).collect(),
    );
    searches.extend(groups.into_iter().map(|causes| mender.search(causes)));
    for search in &mut searches {
        search.conversation = mender.state(search.cause()).conversation.take();
    }
    searches
}

/// While the model thinks, the lab runs what will be needed whatever it answers.
async fn converse(
    mender: &Mender<'_>,
    searches: Vec<Search>,
    model: &Model,
) -> Result<Vec<Search>> {
    let in_app = |search: &Search| {
        search
            .uses
            .files()
            .filter(|path| !mender.variant.code().lies_among_tests(path))
            .cloned()
            .collect_vec()
    };
    let suspected = searches.iter().map(in_app).collect_vec();
    // A test that leads to none of the app's code gives no clue to what the model will edit.
    let can_foresee =
        !suspected.iter().any(Vec::is_empty) && !mender.workspace.runners.choose_own_suites();
    let suspected = suspected.into_iter().flatten().collect();
    let conversations = searches
        .into_iter()
        .map(|search| search::by_model(mender, search, model))
        .collect();
    tokio::select! {
        found = mender.lab().side_by_side(conversations) => found,
        Err(error) = run_ahead(mender, &suspected), if can_foresee => Err(error),
    }
}

/// Runs the suites that an edit of `suspected` cannot affect, and then those whose tests the proof must count unpatched.
async fn run_ahead(mender: &Mender<'_>, suspected: &BTreeSet<RelPath>) -> Result<()> {
    let (lab, pending) = (mender.lab(), mender.pending());
    let exposed = lab.affected_by(&mender.variant, suspected, &pending);
    let unaffected = pending
        .iter()
        .filter(|suite| !exposed.contains(suite))
        .cloned()
        .collect_vec();
    for (variant, suites) in [
        (&mender.variant, unaffected),
        (lab.original(), lab::uncounted(lab, &exposed)),
    ] {
        for batch in suites.chunks(IDLE_SUITES_PER_CORE * platform::cores()) {
            lab.run(Experiment::results(variant, batch, Reason::UseIdleTime).when_idle())
                .await?;
            mender.workspace.emit(Event::WaitingForModel);
        }
    }
    Ok(())
}

fn give_up(mender: &mut Mender<'_>, search: &Search, without_model: Option<&str>) {
    let progress = search
        .furthest
        .steps
        .last()
        .zip(search.furthest.causes.first())
        .map(|(step, next)| {
            sentence(&format!(
                "After \"{}\", the error becomes: {}",
                step.summary,
                next.exception().headline()
            ))
        });
    let verb = if search.is_update() {
        "updates"
    } else {
        "repairs"
    };
    let no_rule = without_model.map(|hint| format!("No rule {verb} this. {hint}"));
    for cause in &search.causes {
        let mut explanation = mender.explain(cause);
        explanation.text = fault_in_app(mender.situation(cause)).unwrap_or(explanation.text);
        let withdrawal = mender.state(cause).last_withdrawal.take();
        let note = [&withdrawal, &progress, &search.note, &no_rule]
            .into_iter()
            .flatten()
            .join(" ");
        mender.close(cause, explanation, Some(note));
    }
}

fn keep(mender: &mut Mender<'_>, solved: Vec<Search>) {
    let mut variant = mender.variant.clone();
    for search in solved {
        let Some(best) = search.best else { continue };
        let Some(with_it) = variant.with_all(best.steps.iter().map(|step| &step.cleared)) else {
            continue;
        };
        variant = with_it;
        let still_failing = best
            .causes
            .iter()
            .flat_map(|left| &left.failures)
            .map(|failure| &failure.test)
            .collect_vec();
        let outcome_of = |cause: &Cause| {
            let mut explanation = mender.explain(cause);
            explanation.text = match best.steps[0].cleared.origin() {
                Origin::PutBack => explanation.text,
                _ if search.intent != Intent::Repair => explanation.text,
                Origin::Model(_) => format!("{} {}", explanation.text, diagnosis(&best.steps[..1])),
                _ => diagnosis(&best.steps),
            };
            let mut outcome = CauseOutcome::new(
                mender.variant.code(),
                cause,
                explanation,
                CauseEnding::Repaired,
            );
            outcome.tests.retain(|test| !still_failing.contains(&test));
            outcome
        };
        let causes = search
            .causes
            .iter()
            .map(outcome_of)
            .filter(|outcome| !outcome.tests.is_empty())
            .collect();
        let signatures = search
            .causes
            .iter()
            .map(|cause| mender.signature(cause))
            .collect();
        let Search {
            uses, conversation, ..
        } = search;
        mender.repairs.push(Repair {
            steps: best.steps,
            causes,
            gained: best.gained,
            signatures,
            uses,
            conversation,
        });
    }
    mender.variant = variant;
}
