//! Looking for a chain of steps that makes a cause's tests pass: by rules first, then with a model.

mod attempt;
mod evidence;
mod track;

use std::collections::{BTreeSet, HashSet};

use anyhow::Result;
use itertools::Itertools;

pub use attempt::{breaks, reason};
pub use track::Track;

use super::{Session, bench::Bench, toolbox::Toolbox};
use crate::{
    diagnose::explain::{explain, needs_generator},
    event::Event,
    guard::Cleared,
    model::{Conversation, Feedback, Model, Question, Reply},
    patch::{Origin, Patch},
    path::RelPath,
    repair::{self, Candidate, Proposal, runtime::fault_in_app},
    trial::Lab,
};
use track::Position;

/// The longest known chain is app, Material, localisations, and a provider for each dependency.
const MAX_STEPS: usize = 8;

pub struct Search<'a> {
    pub session: &'a Session,
    pub lab: &'a Lab<'a>,
    pub toolbox: &'a Toolbox,
    pub bench: Bench<'a>,
    /// Patches that were found to do harm.
    pub banned: &'a HashSet<Patch>,
    /// The suites that showed it. Every later trial that can affect one runs it.
    pub tripwires: &'a BTreeSet<RelPath>,
}

impl Search<'_> {
    pub async fn by_rules(&self, mut track: Track) -> Result<Track> {
        let start = track.furthest.clone();
        self.follow_rules(&mut track, &start).await?;
        // A rule edits every test of a cause. Those that still fail must not keep their edits.
        if let Some(mut narrow) = track.without_stragglers() {
            let start = narrow.furthest.clone();
            self.follow_rules(&mut narrow, &start).await?;
            if narrow.is_done() {
                return Ok(narrow);
            }
        }
        Ok(track)
    }

    /// Depth first: a step that only changes the error is followed up before its siblings are tried.
    async fn follow_rules(&self, track: &mut Track, at: &Position) -> Result<()> {
        for cause in &at.causes {
            let situation = self.session.situation(at.variant.code(), cause);
            if needs_generator(situation)
                && let Some(output) = self.generated(track, at, &cause.first().test.suite).await
            {
                self.try_rule(track, at, Origin::Generator, output).await?;
            }
            if !explain(situation).is_patchable {
                continue;
            }
            let mut has_advanced = false;
            for Candidate { rule, proposal } in repair::candidates(situation) {
                has_advanced |= self
                    .try_rule(track, at, Origin::Rule(rule.to_owned()), proposal)
                    .await?;
            }
            // The server takes seconds to start, so it waits until the rules have got nowhere.
            if !has_advanced
                && track.wants_rules()
                && let Some(Candidate { rule, proposal }) =
                    self.toolbox.quick_fixes(situation).await
            {
                self.try_rule(track, at, Origin::Rule(rule.to_owned()), proposal)
                    .await?;
            }
            if !track.wants_rules() {
                break;
            }
        }
        Ok(())
    }

    /// Returns whether the proposal made a test pass or changed an error.
    async fn try_rule(
        &self,
        track: &mut Track,
        at: &Position,
        origin: Origin,
        proposal: Proposal,
    ) -> Result<bool> {
        if !track.wants_rules() {
            return Ok(false);
        }
        track.rule_trials += 1;
        let Ok(next) = self.attempt(track, at, origin, proposal).await? else {
            return Ok(false);
        };
        self.follow_up(track, &next).await?;
        Ok(true)
    }

    async fn follow_up(&self, track: &mut Track, next: &Position) -> Result<()> {
        track.consider(next);
        if next.gained.is_empty() && next.steps.len() < MAX_STEPS {
            Box::pin(self.follow_rules(track, next)).await?;
        }
        Ok(())
    }

    /// Asks the model from as far as the rules got. A provider's failure ends only this track.
    pub async fn by_model(&self, mut track: Track, model: &Model) -> Result<Track> {
        let at = track.furthest.clone();
        let code = at.variant.code();
        let app_faults = at
            .causes
            .iter()
            .filter_map(|cause| fault_in_app(self.session.situation(code, cause)))
            .collect_vec();
        let question = Question {
            code,
            history: &self.session.history,
            settings: &self.session.settings,
            causes: &at.causes,
            hints: &app_faults,
        };
        let mut conversation = track
            .conversation
            .take()
            .unwrap_or_else(|| Conversation::new(model, &question));

        while !track.is_done() {
            self.session
                .emit(Event::Step(format!("Asking {}", model.name())));
            let reply = conversation
                .next(model, &|prompt| {
                    self.session.emit(Event::Prompt(prompt.to_owned()))
                })
                .await;
            let ending = match reply {
                Ok(Reply::Patch { patch, diagnosis }) => {
                    let feedback = match app_faults
                        .first()
                        .filter(|_| patch.paths().all(|path| code.is_test_code(path)))
                    {
                        Some(fault) => Some(Feedback::HidesAppFault(fault.clone())),
                        None => {
                            self.try_answer(&mut track, &at, model, patch, diagnosis)
                                .await?
                        }
                    };
                    feedback.inspect(|feedback| conversation.discard(feedback));
                    continue;
                }
                Ok(Reply::TestIsWrong(reason)) => {
                    format!("The model thinks that the test is wrong: {reason}")
                }
                Ok(Reply::CannotFix(reason)) => format!("The model found no repair: {reason}"),
                Ok(Reply::OutOfAttempts(last)) => {
                    format!("The model's attempts are used up. {last}")
                }
                Err(error) => {
                    track.provider_failed = true;
                    format!("The model could not be asked: {error:#}")
                }
            };
            track.note = Some(ending);
            break;
        }
        track.conversation = Some(conversation);
        Ok(track)
    }

    /// Tries the model's patch. Returns what to tell it, unless the track is done.
    async fn try_answer(
        &self,
        track: &mut Track,
        at: &Position,
        model: &Model,
        patch: Patch,
        diagnosis: String,
    ) -> Result<Option<Feedback>> {
        let summary = format!("Edit {}", patch.paths().join(", "));
        let next = match self
            .attempt(
                track,
                at,
                Origin::Model(model.name()),
                Proposal {
                    diagnosis,
                    summary,
                    patch,
                },
            )
            .await?
        {
            Ok(next) => next,
            Err(feedback) => return Ok(Some(feedback)),
        };
        self.follow_up(track, &next).await?;
        let findings = next.steps[at.steps.len()..]
            .iter()
            .map(|step| &step.cleared)
            .flat_map(Cleared::findings)
            .cloned()
            .collect_vec();
        Ok(match () {
            () if track.is_done() || (next.causes.is_empty() && findings.is_empty()) => {
                track.is_settled = true;
                None
            }
            () if next.causes.is_empty() => Some(Feedback::Refused(findings)),
            () => Some(attempt::still_failing(&next.causes)),
        })
    }
}
