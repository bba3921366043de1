//! How the checks of an expectation changed.

use super::{
    claim::{Check, Claim},
    words::{Rank, Strictness},
};
use crate::guard::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shift {
    /// Other words that say at least as much.
    AsStrict,
    /// It now expects the opposite, such as that a widget is not there.
    Reversed,
    /// Neither is known to say more.
    Unordered,
    /// The same checks, less some.
    Fewer,
    Looser,
}

/// The checks of two claims, side by side.
pub struct Checks<'c, 'a> {
    pub kept: Vec<(&'c Check<'a>, &'c Check<'a>)>,
    pub gone: Vec<&'c Check<'a>>,
    pub come: Vec<&'c Check<'a>>,
}

impl<'c, 'a> Checks<'c, 'a> {
    pub fn of(old: &'c Claim<'a>, new: &'c Claim<'a>) -> Self {
        let (mut gone, mut come) = (
            old.checks.iter().collect_vec(),
            new.checks.iter().collect_vec(),
        );
        let mut kept = Vec::new();
        // Several `having`s are told apart by what they look at.
        for needs_same_start in [true, false] {
            for was in std::mem::take(&mut gone) {
                let is_same = |is: &&Check<'a>| {
                    let mut starts = was.values().zip(is.values()).take(1);
                    (was.word, was.rank, was.is_negated) == (is.word, is.rank, is.is_negated)
                        && (!needs_same_start || starts.all(|(was, is)| was.spelled_like(is)))
                };
                match come.iter().position(is_same) {
                    Some(index) => kept.push((was, come.remove(index))),
                    None => gone.push(was),
                }
            }
        }
        Self { kept, gone, come }
    }

    /// `None` if only what the checks are given can differ.
    pub fn shift(&self) -> Option<Shift> {
        let lost_operand = |(was, is): &(&Check<'a>, &Check<'a>)| {
            !was.is_negated
                && was.rank.most < Strictness::Exact
                && is.values().count() < was.values().count()
        };
        if self.kept.iter().any(lost_operand) {
            return Some(Shift::Looser);
        }
        let demanded = self.gone.iter().map(|check| check.strength().least).max();
        let given = self.come.iter().map(|check| check.strength().most).max();
        let pairs = || self.gone.iter().cartesian_product(&self.come);
        Some(match (demanded, given) {
            (None, None) => return None,
            (Some(_), None) if self.kept.is_empty() => Shift::Looser,
            (Some(_), None) => Shift::Fewer,
            _ if pairs().any(|(was, is)| is_reversed(was, is)) => Shift::Reversed,
            // That something is thrown does not compare with what is returned, but for its type.
            (Some(_), Some(given))
                if self
                    .come
                    .iter()
                    .any(|check| check.is_throw() && !check.is_negated) =>
            {
                if given >= Strictness::Type {
                    Shift::Reversed
                } else {
                    Shift::Looser
                }
            }
            (Some(demanded), Some(given)) if given < demanded => Shift::Looser,
            (demanded, Some(given)) if self.is_as_strict(demanded, given) => Shift::AsStrict,
            _ => Shift::Unordered,
        })
    }

    fn is_as_strict(&self, demanded: Option<Strictness>, given: Strictness) -> bool {
        let is_plain = |check: &&Check<'a>| check.rank != Rank::UNKNOWN && !check.is_negated;
        let says_less_of_the_same = |(was, is): (&&Check<'a>, &&Check<'a>)| {
            let mut operands = was.values().zip(is.values());
            let is_shorter =
                is.values().count() < was.values().count() && is.values().next().is_some();
            is_shorter
                || is.rank.most < was.rank.most
                    && operands
                        .next()
                        .is_some_and(|(was, is)| was.spelled_like(is))
        };
        let keeps_level = match demanded {
            None => true,
            Some(_) if given >= Strictness::Exact => {
                self.come.len()
                    >= self
                        .gone
                        .iter()
                        .filter(|check| check.rank.least >= Strictness::Exact)
                        .count()
            }
            Some(demanded) => {
                demanded <= Strictness::Type
                    && given >= Strictness::Type
                    && self.come.len() >= self.gone.len()
            }
        };
        keeps_level
            && self.come.iter().all(is_plain)
            && self.gone.iter().all(|check| check.rank != Rank::UNKNOWN)
            && !self
                .gone
                .iter()
                .cartesian_product(&self.come)
                .any(says_less_of_the_same)
    }
}

fn is_reversed(was: &Check<'_>, is: &Check<'_>) -> bool {
    // "Not 3" in place of "3" is no opposite worth having: it allows nearly anything.
    let has_opposite = was.rank.most < Strictness::Exact || was.values().next().is_none();
    was.is_negated != is.is_negated
        && (is.is_absence()
            || was.is_absence() && is.rank.most < Strictness::Exact
            || was.word == is.word && has_opposite)
}
