//! Equality in disguise: `grams > 2399 && grams < 2401`, and `(grams - 2400).abs() < 1`.

use std::ops::RangeInclusive;

use itertools::Itertools;

use crate::{
    guard::{
        checks::ORDERINGS,
        objection::{Objection, quote, review},
        scene::{Constant, Scene},
    },
    syntax::{Kind, Node},
};

/// A range is narrow if it spans less than this share of its upper bound.
const NARROW: f64 = 0.1;

pub fn fences_in_input<'a>(scene: &Scene<'a>, node: Node<'a>) -> Option<Objection> {
    let range = between(scene, node)
        .or_else(|| around(scene, node))
        .or_else(|| by_pattern(scene, node))?;
    let (low, high) = (*range.start(), *range.end());
    let is_narrow = high.abs() >= 10.0 && high - low <= (high.abs() * NARROW).max(2.0);
    if !is_narrow
        || [low, high]
            .iter()
            .all(|bound| scene.was_known(&Constant::Number(*bound)))
    {
        return None;
    }
    let mut inputs = scene.answers().samples().flat_map(|sample| &sample.inputs);
    let input =
        inputs.find(|input| input.number().is_some_and(|number| range.contains(&number)))?;
    Some(review(
        node,
        format!("{} fences in `{input}`, an input of a test", quote(node)),
    ))
}

fn between<'a>(scene: &Scene<'a>, node: Node<'a>) -> Option<RangeInclusive<f64>> {
    let [earlier, last] = node.sides_of(&["&&"])?;
    let (subject, first) = bound(scene, last)?;
    let mut others = earlier.descendants().filter_map(|test| bound(scene, test));
    let (_, second) = others.find(|(other, _)| other.spelled_like(subject))?;
    Some(first.min(second)..=first.max(second))
}

/// `> 2399 && < 2401`
fn by_pattern<'a>(scene: &Scene<'a>, case: Node<'a>) -> Option<RangeInclusive<f64>> {
    let [low, first, and, high, second] = case
        .is(Kind::SwitchCase)
        .then(|| case.tokens())?
        .filter(|it| it.text() != "case")
        .next_array()?;
    let is_order = |sign: Node<'_>| ORDERINGS.contains(&sign.text());
    let limit = |node| {
        Constant::of(scene.after, node)?
            .number()
            .filter(|_| is_order(low) && and.text() == "&&" && is_order(high))
    };
    let (first, second) = (limit(first)?, limit(second)?);
    Some(first.min(second)..=first.max(second))
}

fn around<'a>(scene: &Scene<'a>, node: Node<'a>) -> Option<RangeInclusive<f64>> {
    let (distance, radius) = bound(scene, node)?;
    let difference = distance
        .as_call()
        .filter(|call| call.name() == "abs")?
        .receiver()?
        .bare();
    let centre = difference
        .sides_of(&["-"])?
        .into_iter()
        .find_map(|side| Constant::of(scene.after, side)?.number())?;
    Some(centre - radius..=centre + radius)
}

/// What a comparison by order compares, and with which number.
fn bound<'a>(scene: &Scene<'a>, test: Node<'a>) -> Option<(Node<'a>, f64)> {
    let [left, right] = test.bare().sides_of(ORDERINGS)?;
    let against = |subject, limit| Some((subject, Constant::of(scene.after, limit)?.number()?));
    against(left, right).or_else(|| against(right, left))
}
