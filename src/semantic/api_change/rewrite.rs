//! Lining up two versions of some code, to see what was written in the place of what.

use itertools::Itertools;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::likeness::{Words, best_pairs};
use crate::syntax::{Field, Kind, Node};

/// How alike two statements or arguments among several must be to count as versions of each other.
const MIN_LIKENESS: f32 = 0.4;

/// A name, member access or call of the base, and what stands in its place now.
#[derive(Clone, Copy, Debug)]
pub struct Rewrite<'a> {
    pub old: Node<'a>,
    pub new: Node<'a>,
}

impl<'a> Rewrite<'a> {
    pub(super) fn all_between(old: Node<'a>, new: Node<'a>) -> Vec<Self> {
        let (mut open, mut found) = (vec![(old, new)], Vec::new());
        while let Some((old, new)) = open.pop() {
            if old.spelling().eq(new.spelling()) {
                continue;
            }
            if old.used_name().is_some_and(|name| !name.is_declared_here()) {
                found.push(Self { old, new });
            }
            open.extend(corresponding_parts(old, new).into_iter().rev());
        }
        found
    }

    /// The name that the old code used, with each that the new code has outside its arguments.
    pub(super) fn replaced_names(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let old = name_of(self.old).filter(|name| !self.new.has_name(name));
        let outside = self.new.descendants_entering(|part| {
            part.is_look_up() || matches!(part.kind(), Kind::Type | Kind::Await | Kind::Unary)
        });
        let new = outside
            .filter(move |part| part.is(Kind::Identifier) && !self.old.has_name(part.text()));
        new.filter_map(move |new| Some((old?, new.text())))
    }
}

fn name_of(node: Node<'_>) -> Option<&str> {
    node.used_name().map(Node::text)
}

fn corresponding_parts<'a>(old: Node<'a>, new: Node<'a>) -> Vec<(Node<'a>, Node<'a>)> {
    let receiver = |node: Node<'a>| {
        node.as_call()
            .map_or(node.field(Field::Object), |call| call.receiver())
    };
    let has_same_name = name_of(old) == name_of(new);
    if !has_same_name || old.kind() != new.kind() {
        // The code may have been put inside something, or taken out.
        let inside = |outer: Node<'a>, like: Node<'a>| {
            let is_like = |part: &Node<'a>| {
                part.is(Kind::Call) && like.is(Kind::Call) && name_of(*part) == name_of(like)
            };
            outer.descendants().find(is_like)
        };
        let wrapped = inside(new, old).map(|inner| (old, inner));
        if let Some(pair) = wrapped.or_else(|| Some((inside(old, new)?, new))) {
            return vec![pair];
        }
    }
    // Under another name, the receivers are not the same thing: think of `a.items.length` and `a.count`.
    let receivers = receiver(old).zip(receiver(new)).filter(|_| has_same_name);
    match (old.as_call(), new.as_call()) {
        (Some(old), Some(new)) => {
            let arguments = (old.argument_list(), new.argument_list());
            receivers.into_iter().chain([arguments]).collect()
        }
        _ if old.is(Kind::Access) => Vec::from_iter(receivers),
        _ if old.is_same_construct(new) => corresponding_children(old, new),
        _ => Vec::new(),
    }
}

fn corresponding_children<'a>(old: Node<'a>, new: Node<'a>) -> Vec<(Node<'a>, Node<'a>)> {
    let [old, new] = [old, new].map(|node| node.children().collect_vec());
    let spelled =
        |nodes: &[Node<'a>]| Vec::from_iter(nodes.iter().map(|node| node.spelling().collect_vec()));
    let mut pairs = Vec::new();
    for step in capture_diff_slices(Algorithm::Myers, &spelled(&old), &spelled(&new)) {
        let (DiffTag::Replace, gone, come) = step.as_tag_tuple() else {
            continue;
        };
        let (gone, come) = (&old[gone], &new[come]);
        let words = |nodes: &[Node<'a>]| Vec::from_iter(nodes.iter().map(|node| Words::of(*node)));
        let (gone_words, come_words) = (words(gone), words(come));
        let score = |was: usize, is: usize| {
            let keeps_place = gone.len() == come.len() && was == is;
            let score = gone_words[was].likeness(&come_words[is])
                + if keeps_place { MIN_LIKENESS } else { 0.0 };
            (score >= MIN_LIKENESS).then_some(score)
        };
        let best = best_pairs(gone.len(), come.len(), score).into_iter();
        pairs.extend(best.map(|(was, is)| (gone[was], come[is])));
    }
    pairs
}
