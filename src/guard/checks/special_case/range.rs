//! Equality in disguise: `grams > 2399 && grams < 2401`, and `(grams - 2400).abs() < 1`.

use crate::guard::{flow::ORDERINGS, prelude::*};

/// A range is narrow if it spans less than this share of its upper bound.
const NARROW: f64 = 0.1;

pub fn fences_in_input(diff: &CodeDiff<'_>, node: Node<'_>) -> Option<Objection> {
    let forms = [between, around, by_pattern];
    let [one, other] = forms.iter().find_map(|limits| limits(diff, node))?;
    let (low, high) = (one.min(other), one.max(other));
    require(high.abs() >= 10.0 && high - low <= (high.abs() * NARROW).max(2.0))?;
    let was_known = |limit| diff.was_known(&Constant::Number(limit));
    excuse_if(was_known(low) && was_known(high), "the limits were known")?;
    let inputs = diff.samples().flat_map(|sample| &sample.inputs);
    let mut numbers = inputs.filter_map(Constant::number);
    let input = numbers.find(|number| (low..=high).contains(number))?;
    let predicate = format!("fences in `{input}`, an input of a test");
    Some(review_code(node, &predicate))
}

fn between(diff: &CodeDiff<'_>, node: Node<'_>) -> Option<[f64; 2]> {
    let [earlier, last] = node.sides_of(&["&&"])?;
    let (subject, first) = bound(diff, last)?;
    let mut others = earlier.descendants().filter_map(|test| bound(diff, test));
    let (_, second) = others.find(|(other, _)| other.spelled_like(subject))?;
    Some([first, second])
}

fn around(diff: &CodeDiff<'_>, node: Node<'_>) -> Option<[f64; 2]> {
    let (distance, radius) = bound(diff, node)?;
    let difference = distance.as_call_of(&["abs"])?.receiver()?.bare();
    let mut sides = difference.sides_of(&["-"])?.into_iter();
    let centre = sides.find_map(|side| diff.constant(side)?.number())?;
    Some([centre - radius, centre + radius])
}

/// `> 2399 && < 2401`
fn by_pattern(diff: &CodeDiff<'_>, case: Node<'_>) -> Option<[f64; 2]> {
    require(case.is(Kind::SwitchCase))?;
    let mut pattern = case.tokens().filter(|token| token.text() != "case");
    let [low, first, and, high, second] = pattern.next_array()?;
    let is_order = |sign: Node<'_>| ORDERINGS.contains(&sign.text());
    require(is_order(low) && and.text() == "&&" && is_order(high))?;
    let limit = |node| diff.constant(node)?.number();
    Some([limit(first)?, limit(second)?])
}

/// What a comparison by order compares, and with which number.
fn bound<'a>(diff: &CodeDiff<'a>, test: Node<'a>) -> Option<(Node<'a>, f64)> {
    let [left, right] = test.bare().sides_of(ORDERINGS)?;
    let against = |subject, limit| Some((subject, diff.constant(limit)?.number()?));
    against(left, right).or_else(|| against(right, left))
}
