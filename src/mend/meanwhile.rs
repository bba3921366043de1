//! Putting the time in which a model thinks to use, on runs that will be needed whatever it answers.

use std::collections::BTreeSet;

use anyhow::Result;
use itertools::Itertools;

use super::{Mender, search::Track};
use crate::{event::Event, model::Model, path::RelPath, platform, trial::Variant};

/// An answer that comes during a batch waits for its end, so batches are short.
const SUITES_PER_CORE: usize = 12;

impl Mender<'_> {
    /// Has `model` search along each of `tracks`.
    pub(super) async fn search_by_model(
        &self,
        tracks: Vec<Track>,
        model: &Model,
    ) -> Result<Vec<Track>> {
        let in_app = |track: &Track| {
            track
                .uses
                .files()
                .filter(|path| !self.variant.code().lies_among_tests(path))
                .cloned()
                .collect_vec()
        };
        let suspected = tracks.iter().map(in_app).collect_vec();
        // A test that leads to none of the app's code gives no clue to what the model will edit.
        let can_foresee = !suspected.iter().any(Vec::is_empty) && !self.session.fleet.has_roster();
        let (search, suspected) = (self.search(), suspected.into_iter().flatten().collect());
        tokio::select! {
            found = search.bench.host(tracks.into_iter().map(|track| search.by_model(track, model))) => found,
            Err(error) = self.run_ahead(&suspected), if can_foresee => Err(error),
        }
    }

    /// Runs a batch whenever the lab stands idle, until nothing is left that an edit of `suspected` would not void.
    async fn run_ahead(&self, suspected: &BTreeSet<RelPath>) -> Result<()> {
        let size = SUITES_PER_CORE * platform::cores();
        loop {
            self.lab.lull().await;
            let (variant, mut batch) = self.needed_anyway(suspected);
            batch.truncate(size);
            if batch.is_empty() {
                return Ok(());
            }
            self.lab
                .results(
                    variant,
                    &batch,
                    "Running other tests while the model thinks",
                )
                .await?;
            self.session
                .emit(Event::Step("Waiting for the model".to_owned()));
        }
    }

    /// The suites that `suspected` cannot affect, or else those whose tests the proof must count unpatched.
    fn needed_anyway(&self, suspected: &BTreeSet<RelPath>) -> (&Variant, Vec<RelPath>) {
        let (pending, code) = (self.pending(), self.variant.code());
        let exposed: BTreeSet<&RelPath> = suspected
            .iter()
            .flat_map(|path| self.session.impact().affected(code, &[], path, &pending))
            .collect();
        let unaffected = pending
            .iter()
            .filter(|suite| !exposed.contains(suite))
            .cloned()
            .collect_vec();
        if unaffected.is_empty() {
            (self.lab.original(), self.lab.uncounted(&pending))
        } else {
            (&self.variant, unaffected)
        }
    }
}
