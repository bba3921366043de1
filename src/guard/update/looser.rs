//! Values that more results satisfy than satisfied the old ones.

use super::{Update, reject_edit, review_edit};
use crate::{
    guard::{
        prelude::*,
        test_diff::{BROAD_TYPES, Claim, Edit, Purpose, Side, Strictness, Use, is_regex, label_of},
    },
    project::Codebase,
};

pub(super) const LOOSER: &str = "which is looser";

/// What lets a pattern match more.
const WILDCARDS: [&str; 7] = [".*", ".+", "|", r"\d", r"\w", r"\s", "?"];

impl<'a> Update<'_, 'a> {
    /// What speaks against `new` because more values satisfy it.
    pub(super) fn loosened(
        &self,
        edit: &Edit<'a>,
        old: Option<Node<'a>>,
        new: Node<'a>,
        used: &Use<'a>,
    ) -> Option<Objection> {
        let Some(old) = old else {
            return self.loose_addition(edit, new, used);
        };
        let weakest = |matchers: Vec<Claim<'a>>| {
            matchers
                .iter()
                .map(Claim::strictness)
                .min()
                .unwrap_or(Strictness::Exact)
                .min(Strictness::Exact)
        };
        let is_looser =
            weakest(self.after.matchers_behind(new)) < weakest(self.before.matchers_behind(old));
        let is_pattern = |node: Node<'a>| is_regex(node) || node.as_call_of(&["RegExp"]).is_some();
        let becomes_pattern =
            is_pattern(new) && !is_pattern(old) && used.purpose == Purpose::Expected;
        if is_looser || becomes_pattern || self.is_wider_type(old, new) {
            return Some(reject_edit(edit, LOOSER));
        }
        let unsure = || Some(review_edit(edit, "which cannot be shown to be as strict"));
        let numbers = self
            .number_around(self.diff.before, old)
            .zip(self.number_around(self.diff.after, new));
        match (used.purpose, numbers) {
            (Purpose::Count, Some((_, 0.0))) => {
                Some(review_edit(edit, "which expects the opposite"))
            }
            (Purpose::Floor | Purpose::Ceiling, None) => unsure(),
            (Purpose::Floor | Purpose::Ceiling, Some((was, is)))
                if is != was && (is > was) == (used.purpose == Purpose::Ceiling) =>
            {
                if self.keeps_width(old, new) {
                    None
                } else {
                    Some(reject_edit(edit, "which widens a bound or a tolerance"))
                }
            }
            (Purpose::Fragment, _) => self.shorter_fragment(edit, old, new, used),
            _ if matches!(edit, Edit::Unwrapped { .. }) && self.before.claim(old).is_some() => {
                unsure()
            }
            _ => None,
        }
    }

    fn loose_addition(&self, edit: &Edit<'a>, new: Node<'a>, used: &Use<'a>) -> Option<Objection> {
        let number = Constant::of(self.diff.after, new).and_then(|value| value.number());
        let (holder, _) = edit.surroundings()?;
        // A check that is new has no tolerance to widen.
        let extends_check = self.before.claim(holder).is_some_and(|claim| {
            claim
                .checks
                .iter()
                .any(|check| check.rank.least == Strictness::Near)
        });
        if extends_check
            && (used.purpose == Purpose::Ceiling
                || used.purpose == Purpose::Floor && number < Some(2.0))
        {
            return Some(reject_edit(edit, "which widens a tolerance"));
        }
        let strictness = self
            .after
            .matchers_behind(new)
            .iter()
            .map(Claim::strictness)
            .min()
            .filter(|own| *own < Strictness::Exact)?;
        let mut neighbours = self
            .before
            .matchers_behind(holder)
            .into_iter()
            .map(|claim| claim.strictness());
        let label = edit.after().and_then(label_of);
        let is_argument = edit.after()?.is_child_of(Kind::Arguments)
            && self
                .before
                .claim(holder)
                .is_none_or(|claim| claim.is_assertion());
        match used.purpose {
            // The stub did not answer a call with this argument at all.
            Purpose::Stubbed => (!label.is_some_and(|label| self.change.puts_in(&label)))
                .then(|| review_edit(edit, "so the stub answers more calls")),
            _ if strictness > Strictness::Presence
                && neighbours.any(|known| known <= strictness) =>
            {
                None
            }
            _ if strictness <= Strictness::Presence && (is_argument || label.is_none()) => Some(
                reject_edit(edit, "which allows anything where the test did not"),
            ),
            _ => Some(review_edit(
                edit,
                "which is looser than what stands beside it",
            )),
        }
    }

    /// A text to look for that is a part of the old one, or a pattern with more wildcards.
    fn shorter_fragment(
        &self,
        edit: &Edit<'a>,
        old: Node<'a>,
        new: Node<'a>,
        used: &Use<'a>,
    ) -> Option<Objection> {
        let text = |code, node: Node<'a>| match is_regex(node) {
            true => node.text().split('/').nth(1).map(str::to_owned),
            false => Constant::of(code, node)?.as_text().map(str::to_owned),
        };
        let (was, is) = (text(self.diff.before, old)?, text(self.diff.after, new)?);
        let is_pattern = is_regex(new)
            || new
                .enclosing_calls()
                .next()
                .is_some_and(|call| Names("RegExp matches").has(call.name()));
        let wildcards = |text: &str| {
            WILDCARDS
                .iter()
                .map(|mark| text.matches(mark).count())
                .sum::<usize>()
        };
        if is_pattern && wildcards(&is) > wildcards(&was) {
            return Some(reject_edit(edit, "which matches more"));
        }
        require(used.is_whole || is_pattern)?;
        let is_whole_text = self
            .change
            .app
            .added_of(Kind::String)
            .any(|text| text.string_value().as_ref() == Some(&is));
        match was.contains(&is) && was != is {
            true if is_whole_text => None,
            true => Some(reject_edit(edit, "which is only a part of it")),
            false => (is.len() * 3 < was.len() && !is_whole_text)
                .then(|| review_edit(edit, "which is much shorter, and so may match more")),
        }
    }

    fn is_wider_type(&self, old: Node<'a>, new: Node<'a>) -> bool {
        let is_built = |name: Node<'a>| {
            name.parent().is_some_and(|holder| holder.is(Kind::Call))
                || name.enclosing_calls().next().and_then(Call::name_node) == Some(name)
        };
        let (was, is) = (old.type_name(), new.type_name());
        let is_heir = self
            .change
            .base
            .declarations_named(was)
            .into_iter()
            .any(|class| class.is_type() && self.change.base.inherits(class, &[is]));
        let is_made = self
            .change
            .app
            .added_calls()
            .any(|call| call.class_name() == Some(is));
        was != is
            && old.is_capitalised()
            && !new.is(Kind::Call)
            && !is_built(new)
            && !is_made
            && (is_heir || BROAD_TYPES.has(is) && !BROAD_TYPES.has(was))
    }

    /// The value of the arithmetic that the node is a part of.
    fn number_around(&self, code: &'a Codebase, node: Node<'a>) -> Option<f64> {
        let arithmetic = node.ancestors().skip(1).take_while(|around| {
            matches!(
                around.kind(),
                Kind::Unary | Kind::Binary | Kind::Parenthesized
            )
        });
        Constant::of(code, arithmetic.last().unwrap_or(node))?.number()
    }

    /// Whether both ends of a range move, and it gets no wider.
    fn keeps_width(&self, old: Node<'a>, new: Node<'a>) -> bool {
        let width = |side: &Side<'a>, end: Node<'a>| {
            let range = end.enclosing_calls().next()?;
            let claim = side.claim(range.node())?;
            let (low, high) = range.values().next_tuple()?;
            require(claim.purpose_of(low) == Some(Purpose::Floor))?;
            Some(self.number_around(side.code, high)? - self.number_around(side.code, low)?)
        };
        width(self.before, old)
            .zip(width(self.after, new))
            .is_some_and(|(was, is)| is <= was)
    }
}
