//! Pairing the parameters of a function with those of its successor.

use itertools::Itertools;

use super::{
    ApiChange,
    likeness::{self, best_pairs, places},
};
use crate::syntax::{Declaration, Parameter};

/// What each sign adds to the score of a pair, and the score that a pair needs.
const SAME_TYPE: f32 = 0.5;
const SAME_NAME: f32 = 0.5;
const SAME_PLACE: f32 = 0.25;
const REPLACED_IN_USES: f32 = 0.5;
const SAME_ARGUMENT: f32 = 1.0;
const MIN_SCORE: f32 = 0.7;

#[derive(Clone, Debug, Default)]
pub struct ParameterChange<'a> {
    /// Each old parameter that lives on, with its successor.
    pub kept: Vec<(Parameter<'a>, Parameter<'a>)>,
    pub removed: Vec<Parameter<'a>>,
    pub added: Vec<Parameter<'a>>,
}

impl<'a> ApiChange<'a> {
    /// What became of the parameters of `old`, whose successor is `new`.
    pub fn parameters(&self, old: Declaration<'a>, new: Declaration<'a>) -> ParameterChange<'a> {
        let (was, is) = (old.parameters(), new.parameters());
        let has = |all: &[Parameter<'_>], one: &Parameter<'_>| {
            all.iter().any(|other| other.label() == one.label())
        };
        let unpaired = |own: &[Parameter<'a>], others: &[Parameter<'a>]| {
            let partners = own.iter().map(|one| has(others, one).then(|| one.label()));
            Vec::from_iter(
                own.iter()
                    .copied()
                    .filter(|one| !has(others, one))
                    .zip(places(partners)),
            )
        };
        let (gone, come) = (unpaired(&was, &is), unpaired(&is, &was));
        let score = |from: usize, to: usize| {
            let place = if gone[from].1 == come[to].1 {
                SAME_PLACE
            } else {
                0.0
            };
            let score = self.parameter_score((old, &gone[from].0), (new, &come[to].0))? + place;
            (score >= MIN_SCORE).then_some(score)
        };
        let renamed = best_pairs(gone.len(), come.len(), score);

        let mut change = ParameterChange {
            added: is,
            ..ParameterChange::default()
        };
        for parameter in was {
            let pair = renamed
                .iter()
                .find(|(from, _)| gone[*from].0.node == parameter.node);
            let label = pair.map_or(parameter.label(), |(_, to)| come[*to].0.label());
            match change.added.iter().position(|other| other.label() == label) {
                Some(index) => change.kept.push((parameter, change.added.remove(index))),
                None => change.removed.push(parameter),
            }
        }
        change
    }

    fn parameter_score(
        &self,
        (old, was): (Declaration<'a>, &Parameter<'a>),
        (new, is): (Declaration<'a>, &Parameter<'a>),
    ) -> Option<f32> {
        let types = match (
            self.base.parameter_type(old, was),
            self.now.parameter_type(new, is),
        ) {
            (Some((was, _)), Some((is, _))) => likeness::of_types(&self.renamed_type(&was), &is),
            _ => 1.0,
        };
        let names = likeness::of_names(was.label(), is.label());
        let field = old
            .owner()
            .and_then(|owner| self.base.member_of(owner, was.name));
        let field = field.and_then(|field| self.successors.get(&field));
        let is_replaced = field.is_some_and(|field| field.name() == is.name)
            || self.replaced_names.contains(&(was.name, is.name));
        let calls = self
            .rewrites
            .iter()
            .filter_map(|rewrite| rewrite.old.as_call().zip(rewrite.new.as_call()));
        let calls = calls
            .filter(|(before, after)| before.name() == old.name() && after.name() == new.name());
        let arguments = calls.filter_map(|(before, after)| {
            before
                .argument_for(was.name, &old.parameters())
                .zip(after.argument_for(is.name, &new.parameters()))
        });
        let gets_the_same = arguments
            .map(|(before, after)| before.spelled_like(after))
            .contains(&true);
        let signs = [
            (is_replaced, REPLACED_IN_USES),
            (gets_the_same, SAME_ARGUMENT),
        ];
        let shown: f32 = signs
            .iter()
            .filter(|(holds, _)| *holds)
            .map(|(_, weight)| weight)
            .sum();
        (types > 0.0 || names > 0.0).then_some(types * SAME_TYPE + names * SAME_NAME + shown)
    }
}
