//! Which combinations of inputs to try.

use itertools::Itertools;

use super::inputs::{Input, Merit, Topic};

/// For each thing that varies, its inputs, the typical one first.
pub type Dimensions = Vec<Vec<Input>>;

/// Each is an index into every dimension. The first is all typical, and there are at most `budget`.
pub fn choices(dimensions: &[Vec<Input>], budget: usize) -> Vec<Vec<usize>> {
    let ranges = dimensions.iter().map(|inputs| 0..inputs.len());
    let sizes = dimensions.iter().map(Vec::len);
    if sizes.fold(1, usize::saturating_mul) <= budget {
        let varied = |choice: &Vec<usize>| choice.iter().filter(|index| **index > 0).count();
        let all = ranges.multi_cartesian_product();
        return all.sorted_by_key(varied).collect();
    }
    let mut changes = places(dimensions).collect_vec();
    changes.sort_by_key(|(at, index)| dimensions[*at][*index].merit.max(Merit::Above));
    let with = |base: &[usize], (at, index): (usize, usize)| {
        let mut choice = base.to_vec();
        choice[at] = index;
        choice
    };
    // One condition can hide another, so the changes are also made from where conditions have turned.
    let typical = vec![0; dimensions.len()];
    let turned = dimensions.iter().map(|all| turning(all)).collect_vec();
    let mut bases = vec![typical.clone(), turned.clone()];
    bases.extend((0..).zip(turned).map(|change| with(&typical, change)));
    let around = |base: Vec<usize>| changes.iter().map(move |change| with(&base, *change));
    let all = std::iter::once(typical).chain(bases.into_iter().flat_map(around));
    all.unique().take(budget).collect()
}

/// The dimension and index of every input.
pub fn places(dimensions: &[Vec<Input>]) -> impl Iterator<Item = (usize, usize)> {
    let all = dimensions.iter().enumerate();
    all.flat_map(|(at, inputs)| (0..inputs.len()).map(move |index| (at, index)))
}

/// The input that `choice` takes from each dimension.
pub fn chosen<'i>(all: &'i [Vec<Input>], choice: &[usize]) -> Vec<&'i Input> {
    all.iter().zip(choice).map(|(all, at)| &all[*at]).collect()
}

/// The index of the input that is likeliest to turn a condition.
fn turning(inputs: &[Input]) -> usize {
    let is_history = |input: &Input| input.merit == Merit::Spare && input.topic == Topic::History;
    let above = inputs.iter().rposition(|input| input.merit == Merit::Above);
    let named = inputs.iter().position(|input| input.merit == Merit::Named);
    let history = inputs.iter().position(is_history);
    above.or(named).or(history).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::seeded;

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn every_input_is_tried_once_the_budget_allows(sizes in prop::collection::vec(1..6_usize, 0..5)) {
            let input = Input::new(Merit::Named, Default::default(), String::new());
            let all = choices(&sizes.iter().map(|size| vec![input.clone(); *size]).collect_vec(), 25);
            prop_assert!(all.len() <= 25 && all.iter().all_unique() && all[0] == vec![0; sizes.len()]);
            for (at, size) in sizes.iter().enumerate() {
                prop_assert_eq!(all.iter().map(|choice| choice[at]).unique().count(), *size);
            }
        }
    }
}
