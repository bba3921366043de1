//! Pairing the declarations that have no namesake, by what else they have in common.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::{
    ApiChange,
    likeness::{self, Words, best_pairs, places},
};
use crate::{
    path::RelPath,
    project::Codebase,
    syntax::{Declaration, DeclarationKind, Node},
};

/// What each sign adds to the score of a pair, and the score that a pair needs.
const SAME_WORDS: f32 = 0.8;
const SAME_FEW_WORDS: f32 = 0.65;
const SAME_NAME: f32 = 0.3;
const SAME_MEMBERS: f32 = 0.3;
const SAME_PLACE: f32 = 0.1;
const REPLACED_IN_USES: f32 = 0.6;
const OTHER_SCOPE: f32 = -0.08;
const MIN_SCORE: f32 = 0.695;
/// The share of its words that a function keeps if it goes on under a new name while another has the old one.
const MIN_KEPT: f32 = 0.6;
/// Many declarations share this few words by chance.
const FEW_WORDS: usize = 5;

/// A declaration that has no partner yet.
struct Single<'a> {
    declaration: Declaration<'a>,
    words: Words,
    /// Its owner and file, and the declaration before it, all as they are now.
    owner: Option<Declaration<'a>>,
    file: &'a RelPath,
    place: Option<(Option<Declaration<'a>>, usize, usize)>,
}

impl<'a> ApiChange<'a> {
    pub(super) fn pair_alike(&mut self, of_types: bool) {
        let renamed = self
            .pairs()
            .filter(|(old, new)| old.name() != new.name())
            .collect_vec();
        let (mut gone, come) = (
            self.singles(&self.deleted, of_types),
            self.singles(&self.added, of_types),
        );
        for (single, (old, new)) in (0..gone.len()).cartesian_product(&renamed) {
            gone[single].words.rename(old.name(), new.name());
        }
        let best = best_pairs(gone.len(), come.len(), |old, new| {
            self.score(&gone[old], &come[new])
        });
        let pairs = best
            .into_iter()
            .map(|(old, new)| (gone[old].declaration, come[new].declaration));
        self.record(pairs.collect());
    }

    fn singles(&self, unpaired: &[Declaration<'a>], of_types: bool) -> Vec<Single<'a>> {
        let open: HashSet<_> = unpaired.iter().copied().collect();
        let mut place_of = HashMap::new();
        for holder in unpaired
            .iter()
            .filter_map(|found| found.node().parent())
            .unique()
        {
            let siblings = Vec::from_iter(
                holder
                    .declarations()
                    .filter(|one| one.is_type() == of_types),
            );
            let partners = siblings
                .iter()
                .map(|one| (!open.contains(one)).then(|| self.current(*one)));
            place_of.extend(
                siblings
                    .iter()
                    .copied()
                    .filter(|one| open.contains(one))
                    .zip(places(partners)),
            );
        }
        let single = |&declaration: &Declaration<'a>| Single {
            declaration,
            words: Words::of_declared(declaration),
            owner: declaration.owner().map(|owner| self.current(owner)),
            file: declaration.path(),
            place: place_of.get(&declaration).copied(),
        };
        unpaired
            .iter()
            .filter(|found| found.is_type() == of_types)
            .map(single)
            .collect()
    }

    fn score(&self, gone: &Single<'a>, come: &Single<'a>) -> Option<f32> {
        let (old, new) = (gone.declaration, come.declaration);
        if new.is_private() && !old.is_private() || !may_take_form(old, new) {
            return None;
        }
        let is_replaced = self.replaced_names.contains(&(old.name(), new.name()));

        let is_same_scope = gone.owner == come.owner
            && (gone.owner.is_some() || self.is_same_file(gone.file, come.file));
        let (words, names) = (
            gone.words.likeness(&come.words),
            likeness::of_names(old.name(), new.name()),
        );
        let has_few_words = gone.words.count() <= FEW_WORDS;
        let mut score = words
            * if has_few_words {
                SAME_FEW_WORDS
            } else {
                SAME_WORDS
            }
            + names * SAME_NAME;
        score += SAME_MEMBERS * likeness::of_members(old, new);
        score += if is_replaced { REPLACED_IN_USES } else { 0.0 };
        score += match is_same_scope {
            true if gone.place == come.place => SAME_PLACE,
            true => 0.0,
            false => OTHER_SCOPE,
        };
        if score < MIN_SCORE {
            return None;
        }
        let is_known_elsewhere =
            !has_few_words || is_replaced || likeness::is_longer_form(old.name(), new.name());
        let may_be = is_same_scope || is_known_elsewhere && self.may_move(old, new);
        (may_be && (names > 0.0 || self.may_hold_the_same(old, new))).then_some(score)
    }

    /// A deleted file may be any new one.
    fn is_same_file(&self, old: &RelPath, new: &RelPath) -> bool {
        old == new || !self.now.exists(old) && !self.base.exists(new)
    }

    /// The members of a deleted class go with it, however like those of a new class they are.
    fn may_move(&self, old: Declaration<'a>, new: Declaration<'a>) -> bool {
        let needs_object = |found: Declaration<'_>| {
            found.is_instance_member() || found.is(DeclarationKind::Constructor)
        };
        let Some(from) = old
            .owner()
            .filter(|owner| needs_object(old) && !owner.is(DeclarationKind::Extension))
        else {
            return true;
        };
        let knows =
            |one: Declaration<'_>, other: Declaration<'_>| one.node().has_name(other.name());
        match (
            self.successors.get(&from),
            new.owner().filter(|_| needs_object(new)),
        ) {
            (Some(from), Some(to)) => knows(*from, to) || knows(to, *from),
            (None, Some(_)) => false,
            (_, None) => true,
        }
    }

    fn may_hold_the_same(&self, old: Declaration<'a>, new: Declaration<'a>) -> bool {
        let types = old
            .type_()
            .map(Node::as_type)
            .zip(new.type_().map(Node::as_type));
        let types = types.filter(|_| old.is(DeclarationKind::Variable));
        types.is_none_or(|(old, new)| likeness::of_types(&self.renamed_type(&old), &new) > 0.0)
    }

    /// A declaration whose body was rewritten too is known by a name that only gained or lost words.
    pub(super) fn pair_longer_names(&mut self) {
        let (gone, come) = (&self.deleted, &self.added);
        let score = |old: usize, new: usize| {
            let (old, new) = (gone[old], come[new]);
            let results = [old, new].map(|found| found.type_().map(Node::as_type));
            let gives_the_same = match &results {
                [Some(old), Some(new)] => likeness::of_types(&self.renamed_type(old), new) > 0.0,
                _ => {
                    old.kind() == new.kind()
                        && (!old.is_type() || likeness::of_members(old, new) > 0.0)
                }
            };
            (gives_the_same
                && !old.is(DeclarationKind::EnumValue)
                && may_take_form(old, new)
                && self.is_longer_name(old, new))
            .then(|| likeness::of_names(old.name(), new.name()))
        };
        let best = best_pairs(gone.len(), come.len(), score).into_iter();
        self.record(best.map(|(old, new)| (gone[old], come[new])).collect());
    }

    /// Whether `new` is public, stands beside where `old` stood, and has its name with more or fewer words.
    pub(super) fn is_longer_name(&self, old: Declaration<'a>, new: Declaration<'a>) -> bool {
        let is_beside = old.owner().map(|owner| self.current(owner)) == new.owner()
            && (new.owner().is_some() || self.is_same_file(old.path(), new.path()));
        is_beside && !new.is_private() && likeness::is_longer_form(old.name(), new.name())
    }

    /// A function may leave its name to one that takes something else, and go on under a new name.
    pub(super) fn pair_displaced(&mut self) {
        let required = |code: &Codebase, found: Declaration<'a>| {
            Vec::from_iter(
                code.required_types(found)
                    .iter()
                    .map(|own| self.renamed_type(own)),
            )
        };
        let displaced = self.pairs().filter_map(|(old, namesake)| {
            let is_beside = |new: &&Declaration<'a>| {
                new.owner() == namesake.owner()
                    && new.path() == namesake.path()
                    && !new.is_private()
            };
            let mut beside = self.added.iter().filter(is_beside).peekable();
            beside.peek()?;
            let (was, is) = (required(self.base, old), required(self.now, namesake));
            let kept =
                |new: Declaration<'a>| Words::of_declared(old).likeness(&Words::of_declared(new));
            let is_heir = |new: &&Declaration<'a>| {
                required(self.now, **new) == was && kept(**new) > kept(namesake).max(MIN_KEPT)
            };
            let heir = was
                .iter()
                .any(|own| !is.contains(own))
                .then(|| beside.filter(is_heir).exactly_one().ok())??;
            Some((old, *heir))
        });
        let displaced = displaced.collect_vec();
        let freed = Vec::from_iter(displaced.iter().map(|(old, _)| self.current(*old)));
        self.added.extend(freed);
        self.record(displaced);
    }
}

/// A setter or an operator can only take the place of a function that has as many parameters, or give way to one.
fn may_take_form(old: Declaration<'_>, new: Declaration<'_>) -> bool {
    let is_setter = |found: Declaration<'_>| found.is(DeclarationKind::Setter);
    let is_special = |found: Declaration<'_>| is_setter(found) || found.is_operator();
    let takes_one =
        |found: Declaration<'_>| found.is_instance_member() && found.parameters().len() == 1;
    !old.is_operator()
        && (!is_special(old) && !is_special(new)
            || is_setter(old) && is_setter(new)
            || takes_one(old) && takes_one(new))
}
