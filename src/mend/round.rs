//! One round of repair for the causes that are open.

use anyhow::Result;
use itertools::Itertools;

use super::{
    Account, Ending, Mender, Repair,
    bench::Bench,
    chain::{SearchState, combined, diagnosis, patches_of},
    footprint::Footprint,
    search::{Search, Track},
    triage,
};
use crate::{
    diagnose::{
        Cause, Symptom,
        explain::{Explanation, explain, needs_generator},
    },
    event::{Event, sentence},
    model::{self, Connection, Model},
    patch::Origin,
    repair::{candidates, runtime::fault_in_app},
};

impl Mender<'_> {
    /// Repairs or closes each of `causes`, except those that must wait a round for another's repair.
    pub(super) async fn repair(&mut self, causes: Vec<Cause>) -> Result<()> {
        // Another repair may be all that a goal's steps need, so goals come last.
        let (goals, causes): (Vec<_>, Vec<_>) =
            causes.into_iter().partition(super::goals::can_heal);
        if causes.is_empty() {
            return self.heal(goals).await;
        }
        let causes = self.close_unpatchable(causes);
        let unconfirmed = causes
            .iter()
            .filter(|cause| !self.is_confirmed(cause))
            .cloned()
            .collect_vec();
        self.confirmed
            .extend(triage::confirm(self.lab, &self.variant, &unconfirmed).await?);
        let doubted = unconfirmed
            .iter()
            .filter(|cause| !self.is_confirmed(cause))
            .collect_vec();
        self.flaky
            .extend(triage::find_flaky(self.lab, &self.variant, &doubted).await?);
        let tracks = causes
            .into_iter()
            .filter_map(|cause| cause.without(&self.flaky))
            .map(|cause| Track::new(&self.variant, vec![cause]));
        let tracks = self.without_consequences(tracks.collect());

        let (mut solved, stuck) = self.try_rules(tracks).await?;
        // What the rules repaired may repair the rest too, so the model waits for a round in which they add nothing.
        if solved.is_empty() {
            solved = self.ask_model(stuck).await?;
        }
        let kept_before = self.repairs.len();
        self.keep(solved);
        self.drop_needless_steps(kept_before).await
    }

    /// The tracks that the rules got a test to pass in, and the others.
    async fn try_rules(&mut self, tracks: Vec<Track>) -> Result<(Vec<Track>, Vec<Track>)> {
        let notes = std::mem::take(&mut self.setbacks.beyond_rules);
        let search = self.search();
        let follow = async |mut track: Track| match notes.get(&self.signature(&track.causes[0])) {
            Some(note) => {
                track.note.clone_from(note);
                Ok(track)
            }
            None => search.by_rules(track).await,
        };
        let tracks = search.bench.host(tracks.into_iter().map(&follow)).await?;
        let (solved, stuck): (Vec<_>, Vec<_>) =
            tracks.into_iter().partition(|track| track.best.is_some());

        let steps = solved
            .iter()
            .filter_map(|track| track.best.as_ref())
            .map(|best| combined(&best.steps));
        let touched = steps.map(|patch| Footprint::of_patch(&patch)).collect_vec();
        let would_repeat = |track: &&Track| {
            let is_untouched =
                !touched.is_empty() && touched.iter().all(|parts| !parts.meets(&track.uses));
            is_untouched
                && track.furthest.steps.is_empty()
                && track.causes[0].symptom != Symptom::CompileError
        };
        let notes = stuck
            .iter()
            .filter(would_repeat)
            .map(|it| (self.signature(&it.causes[0]), it.note.clone()));
        self.setbacks.beyond_rules = notes.collect();
        Ok((solved, stuck))
    }

    /// The rules can only guess at a failed assertion, and each guess costs a run. One that relies on the code of
    /// another, at which they cannot even guess, is likely to pass once that one does.
    fn without_consequences(&self, mut tracks: Vec<Track>) -> Vec<Track> {
        let code = self.variant.code();
        let is_assertion = |track: &mut Track| track.causes[0].symptom == Symptom::Assertion;
        let assertions = tracks.extract_if(.., is_assertion).collect_vec();
        if assertions.len() < 2 {
            return tracks.into_iter().chain(assertions).collect();
        }
        let has_guess =
            |track: &Track| !candidates(self.session.situation(code, &track.causes[0])).is_empty();
        let (mut guessable, plain): (Vec<_>, Vec<_>) = assertions.into_iter().partition(has_guess);
        guessable.retain(|track| {
            !plain
                .iter()
                .any(|other| track.uses.covers_in_app(code, &other.uses))
        });
        tracks.into_iter().chain(guessable).chain(plain).collect()
    }

    fn is_confirmed(&self, cause: &Cause) -> bool {
        self.confirmed
            .contains(&(cause.first().test.clone(), self.signature(cause)))
    }

    pub(super) fn search(&self) -> Search<'_> {
        let (banned, tripwires) = (&self.setbacks.banned, &self.setbacks.tripwires);
        Search {
            session: self.session,
            lab: self.lab,
            toolbox: &self.toolbox,
            bench: Bench::new(self.lab),
            banned,
            tripwires,
        }
    }

    pub(super) fn explain(&self, cause: &Cause) -> Explanation {
        triage::environmental(self.session, self.lab, cause)
            .unwrap_or_else(|| explain(self.session.situation(self.variant.code(), cause)))
    }

    fn close_unpatchable(&mut self, mut causes: Vec<Cause>) -> Vec<Cause> {
        causes.retain(|cause| {
            let explanation = self.explain(cause);
            let can_generate = self.session.settings.generate_command.is_some()
                && needs_generator(self.session.situation(self.variant.code(), cause));
            let stays_open = explanation.is_patchable || can_generate;
            if !stays_open {
                self.close(cause, explanation, None);
            }
            stays_open
        });
        causes
    }

    /// Returns the tracks that the model got somewhere with, and closes the causes of the others.
    async fn ask_model(&mut self, stuck: Vec<Track>) -> Result<Vec<Track>> {
        let doubted = stuck
            .iter()
            .map(|track| &track.causes[0])
            .filter(|cause| !self.is_confirmed(cause));
        let dependent =
            triage::find_order_dependent(self.lab, &self.variant, &doubted.collect_vec()).await?;
        let mut askable = Vec::new();
        for track in stuck {
            let (cause, furthest) = (&track.causes[0], &track.furthest);
            let mut ahead = furthest
                .causes
                .iter()
                .map(|cause| explain(self.session.situation(furthest.variant.code(), cause)));
            if dependent.contains(&cause.first().test) {
                self.close(cause, triage::order_dependent(&cause.first().test), None);
            } else if let Some(obstacle) = ahead.find(|explanation| !explanation.is_patchable) {
                let behind = furthest.steps.last().map(|step| {
                    format!(
                        "After \"{}\", this is in the way: {}",
                        step.summary, obstacle.text
                    )
                });
                self.close(cause, self.explain(cause), behind.or(track.note));
            } else {
                askable.push(track);
            }
        }
        if askable.is_empty() {
            return Ok(askable);
        }
        self.connect().await;
        let mut tracks = self.regrouped(askable);
        if let Some(Connection::Ready(model)) = &self.connection {
            tracks = self.search_by_model(tracks, model).await?;
        }
        self.provider_failed |= tracks.iter().any(|track| track.provider_failed);
        let (solved, unsolved): (Vec<_>, Vec<_>) =
            tracks.into_iter().partition(|track| track.best.is_some());
        unsolved.iter().for_each(|track| self.give_up(track));
        Ok(solved)
    }

    pub(super) async fn connect(&mut self) {
        if self.connection.is_none() {
            let connection = Model::connect(&self.session.settings)
                .await
                .unwrap_or_else(|error| {
                    self.provider_failed = true;
                    Connection::Absent {
                        hint: Some(format!("The model could not be reached: {error:#}")),
                    }
                });
            if let Connection::Ready(model) = &connection {
                self.session
                    .emit(Event::Notice(format!("Using the model {}.", model.name())));
            }
            self.connection = Some(connection);
        }
    }

    /// One track for each conversation. Those that rules have advanced are about code of their own, and stay apart.
    fn regrouped(&mut self, tracks: Vec<Track>) -> Vec<Track> {
        if !matches!(self.connection, Some(Connection::Ready(_))) {
            return tracks;
        }
        let (mut tracks, fresh): (Vec<_>, Vec<_>) = tracks
            .into_iter()
            .partition(|track| !track.furthest.steps.is_empty());
        let groups = model::related(
            self.variant.code(),
            fresh.into_iter().flat_map(|track| track.causes).collect(),
        );
        tracks.extend(
            groups
                .into_iter()
                .map(|causes| Track::new(&self.variant, causes)),
        );
        for track in &mut tracks {
            track.conversation = self
                .setbacks
                .conversations
                .remove(&self.signature(&track.causes[0]));
        }
        tracks
    }

    fn give_up(&mut self, track: &Track) {
        for cause in &track.causes {
            let mut explanation = self.explain(cause);
            if let Some(fault) = fault_in_app(self.session.situation(self.variant.code(), cause)) {
                explanation.text = fault;
            }
            let no_model = match &self.connection {
                Some(Connection::Absent { hint }) => Some(format!(
                    "No rule repairs this. {}",
                    hint.as_deref()
                        .unwrap_or("A model might: see `--provider`.")
                )),
                _ => None,
            };
            let progress = track
                .furthest
                .steps
                .last()
                .zip(track.furthest.causes.first())
                .map(|(step, next)| {
                    sentence(&format!(
                        "After \"{}\", the error becomes: {}",
                        step.summary,
                        next.exception().headline()
                    ))
                });
            let notes = [
                self.setbacks.notes.remove(&self.signature(cause)),
                progress,
                track.note.clone(),
                no_model,
            ];
            self.close(
                cause,
                explanation,
                Some(notes.into_iter().flatten().join(" ")),
            );
        }
    }

    fn keep(&mut self, solved: Vec<Track>) {
        let mut variant = self.variant.clone();
        for track in solved {
            let Some(best) = track.best else { continue };
            let Some(with_it) = variant.with_all(patches_of(&best.steps)) else {
                continue;
            };
            variant = with_it;
            let account = |cause: &Cause| {
                let mut explanation = self.explain(cause);
                explanation.text = match best.steps[0].origin {
                    Origin::Model(_) => {
                        format!("{} {}", explanation.text, diagnosis(&best.steps[..1]))
                    }
                    _ => diagnosis(&best.steps),
                };
                let mut account =
                    Account::new(self.variant.code(), cause, explanation, Ending::Repaired);
                account.tests.retain(|test| {
                    best.causes
                        .iter()
                        .flat_map(|left| &left.failures)
                        .all(|failure| failure.test != *test)
                });
                account
            };
            let causes = track
                .causes
                .iter()
                .map(account)
                .filter(|account| !account.tests.is_empty())
                .collect();
            let signatures = track
                .causes
                .iter()
                .map(|cause| self.signature(cause))
                .collect();
            let search = SearchState {
                signatures,
                uses: track.uses,
                conversation: track.conversation,
            };
            self.repairs.push(Repair {
                steps: best.steps,
                causes,
                gained: best.gained,
                search,
            });
        }
        self.variant = variant;
    }
}
