//! Taking repairs back: those that do harm or no good, and steps that others have made needless.

use anyhow::Result;
use itertools::Itertools;

use super::{
    Mender,
    chain::{Step, variant_with},
    footprint::Footprint,
    search::{breaks, reason},
};
use crate::{
    diagnose::{TestId, explain::explain},
    event::Event,
    guard::Verdict,
    model::Feedback,
    path::RelPath,
    trial::{Comparison, Harm, Variant},
};

/// After this many withdrawn repairs, a cause stays as it is.
const MAX_REOPENINGS: usize = 3;

impl Mender<'_> {
    /// Returns whether anything changed.
    pub(super) async fn withdraw_a_bad_repair(&mut self) -> Result<bool> {
        let mut findings = self.lab.findings(&self.variant);
        findings.retain(|finding| finding.verdict == Verdict::Reject);
        if let Some(first) = findings.first() {
            let latest = self
                .repairs
                .iter()
                .rposition(|repair| repair.patch().change(&first.path).is_some());
            self.withdraw(
                latest.unwrap_or(self.repairs.len() - 1),
                &Feedback::Refused(findings),
            );
            return Ok(true);
        }
        let known = self.lab.known(&self.variant, &self.session.fleet.suites);
        if let Some(harm) = self
            .lab
            .harms(&self.variant, &known, &self.flaky)
            .await?
            .into_iter()
            .next()
        {
            if self.is_a_fluke(&harm).await? {
                self.flaky
                    .extend(harm.broken.into_iter().map(|name| TestId {
                        suite: harm.suite.clone(),
                        name,
                    }));
                return Ok(true);
            }
            let feedback = if harm.lost.is_empty() {
                breaks(&self.variant, &harm.suite, &known, &harm.broken)
            } else {
                Feedback::LosesTests(harm.lost)
            };
            let culprit = self.culprit(&harm.suite).await?;
            self.setbacks.tripwires.insert(harm.suite);
            self.withdraw(culprit, &feedback);
            return Ok(true);
        }
        let Some(lapsed) = self
            .repairs
            .iter()
            .position(|repair| repair.has_lapsed(&known))
        else {
            return Ok(false);
        };
        self.withdraw(lapsed, &Feedback::StillFails(Vec::new()));
        Ok(true)
    }

    async fn is_a_fluke(&self, harm: &Harm) -> Result<bool> {
        let suite = std::slice::from_ref(&harm.suite);
        if !harm.lost.is_empty()
            || !self.lab.known(&self.variant, suite)[&harm.suite].ran_its_tests()
        {
            return Ok(false);
        }
        let again = self
            .lab
            .rerun(&self.variant, suite, &[], "Confirming a new failure")
            .await?;
        Ok(!Comparison::of(
            &self.lab.known(self.lab.original(), suite)[&harm.suite],
            &again[&harm.suite],
        )
        .is_harmful())
    }

    /// The repair without which `suite` is unharmed, or else the latest that can affect it.
    async fn culprit(&self, suite: &RelPath) -> Result<usize> {
        let suite = std::slice::from_ref(suite);
        let without = |left_out: usize| {
            variant_with(
                self.lab.original(),
                self.repairs
                    .iter()
                    .enumerate()
                    .filter(|(index, _)| *index != left_out)
                    .map(|(_, repair)| repair),
            )
        };
        let suspects = (0..self.repairs.len())
            .rev()
            .filter_map(|index| Some((index, without(index)?)));
        let suspects = suspects
            .filter(|(_, variant)| !self.lab.look_alike(variant, &self.variant, suite))
            .collect_vec();
        for (index, variant) in &suspects {
            let results = self
                .lab
                .results(variant, suite, "Finding the repair that breaks a test")
                .await?;
            if self
                .lab
                .harms(variant, &results, &self.flaky)
                .await?
                .is_empty()
            {
                return Ok(*index);
            }
        }
        Ok(suspects
            .first()
            .map_or(self.repairs.len() - 1, |(index, _)| *index))
    }

    /// Reopens the repair's causes, and those of any repair that built on it.
    fn withdraw(&mut self, index: usize, feedback: &Feedback) {
        let repair = self.repairs.remove(index);
        let note = format!("Tried \"{}\", but {}", repair.summary(), reason(feedback));
        self.session.emit(Event::Notice(note.clone()));
        self.setbacks
            .banned
            .extend(repair.steps.last().map(|step| step.cleared.patch().clone()));
        self.rebuild();

        let first = repair.search.signatures[0].clone();
        if let Some(mut conversation) = repair.search.conversation {
            conversation.discard(feedback);
            self.setbacks.conversations.insert(first, conversation);
        }
        let causes = self.causes();
        for signature in repair.search.signatures {
            let reopened = self.setbacks.reopened.entry(signature.clone()).or_default();
            *reopened += 1;
            if *reopened >= MAX_REOPENINGS
                && let Some(cause) = causes
                    .iter()
                    .find(|cause| self.signature(cause) == signature)
            {
                self.close(
                    cause,
                    explain(self.session.situation(self.variant.code(), cause)),
                    Some(note.clone()),
                );
            }
            self.setbacks.notes.insert(signature, note.clone());
        }
    }

    fn rebuild(&mut self) {
        let mut variant = self.lab.original().clone();
        self.repairs.retain_mut(|repair| {
            let next = repair
                .rebase(variant.code())
                .and_then(|()| variant.with_all(repair.patches()));
            next.map(|next| variant = next).is_some()
        });
        self.variant = variant;
    }

    /// Drops each step whose tests pass without it, now that the repairs from `first_new` on are there.
    pub(super) async fn drop_needless_steps(&mut self, first_new: usize) -> Result<()> {
        let places = self
            .repairs
            .iter()
            .enumerate()
            .flat_map(|(repair, found)| (0..found.steps.len()).map(move |step| (repair, step)))
            .collect_vec();
        let step_at =
            |(repair, step): (usize, usize)| -> &Step { &self.repairs[repair].steps[step] };
        let new = places
            .iter()
            .copied()
            .filter(|(repair, _)| *repair >= first_new)
            .map(|place| (place, Footprint::of_patch(step_at(place).cleared.patch())))
            .collect_vec();

        let mut dropped = Vec::new();
        let mut heirs = Vec::new();
        for &place in places.iter().rev() {
            let may_replace = |(other, touches): &&((usize, usize), Footprint)| {
                let is_same_sort =
                    step_at(*other).is_for_compile_error == step_at(place).is_for_compile_error;
                let is_related = if other.0 == place.0 {
                    other.1 > place.1
                } else {
                    self.may_help(other.0, touches, place.0, step_at(place))
                };
                !dropped.contains(other) && is_same_sort && is_related
            };
            let Some(&((heir, _), _)) = new.iter().find(may_replace) else {
                continue;
            };
            let others = places
                .iter()
                .filter(|other| **other != place && !dropped.contains(other))
                .map(|other| &step_at(*other).cleared);
            let Some(without) = self.lab.original().with_all(others) else {
                continue;
            };
            if self.still_gains(&without, [place.0, heir]).await? {
                dropped.push(place);
                heirs.push(heir);
            }
        }
        for ((repair, step), heir) in dropped.into_iter().zip(heirs) {
            self.repairs[repair].drop_step(step);
            if self.repairs[repair].steps.is_empty() {
                let (causes, gained) = (
                    std::mem::take(&mut self.repairs[repair].causes),
                    std::mem::take(&mut self.repairs[repair].gained),
                );
                self.repairs[heir].causes.extend(causes);
                self.repairs[heir].gained.extend(gained);
            }
        }
        self.repairs.retain(|repair| !repair.steps.is_empty());
        self.rebuild();
        Ok(())
    }

    /// Whether a step of the repair `helper`, which `touches` those parts, may do the work of `step` of `repair`.
    fn may_help(&self, helper: usize, touches: &Footprint, repair: usize, step: &Step) -> bool {
        let shares_a_file = || {
            self.repairs[helper]
                .patch()
                .paths()
                .any(|path| step.cleared.patch().change(path).is_some())
        };
        if step.is_for_compile_error {
            shares_a_file()
        } else {
            touches.meets(&self.repairs[repair].search.uses)
        }
    }

    async fn still_gains(&self, variant: &Variant, repairs: [usize; 2]) -> Result<bool> {
        let repairs = repairs.map(|index| &self.repairs[index]);
        let suites = repairs
            .iter()
            .flat_map(|repair| repair.suites())
            .sorted()
            .dedup()
            .cloned()
            .collect_vec();
        let results = self
            .lab
            .results(variant, &suites, "Checking that every edit is needed")
            .await?;
        Ok(repairs.iter().all(|repair| repair.holds(&results)))
    }
}
