//! Which combinations of inputs to try.

use itertools::Itertools;

use crate::generate::inputs::{Input, Role};

/// Each is an index into every dimension. The first is all typical, and there are at most `budget`.
pub fn choices(dimensions: &[Vec<Input>], budget: usize) -> Vec<Vec<usize>> {
    let size = dimensions
        .iter()
        .fold(1_usize, |size, inputs| size.saturating_mul(inputs.len()));
    if size <= budget {
        let all = dimensions
            .iter()
            .map(|inputs| 0..inputs.len())
            .multi_cartesian_product();
        return all
            .sorted_by_key(|choice| choice.iter().filter(|index| **index > 0).count())
            .collect();
    }
    let steps = dimensions
        .iter()
        .enumerate()
        .flat_map(|(at, inputs)| (0..inputs.len()).map(move |index| (at, index)));
    let steps = steps
        .sorted_by_key(|(at, index)| dimensions[*at][*index].role.max(Role::Above))
        .collect_vec();
    // One condition can hide another, so the steps are also taken from where conditions have turned.
    let turned = |inputs: &Vec<Input>| {
        let named = || inputs.iter().position(|it| it.role == Role::Named);
        let spare = || {
            inputs
                .iter()
                .position(|it| it.role == Role::Spare && it.value.code.ends_with(';'))
        };
        inputs
            .iter()
            .rposition(|it| it.role == Role::Above)
            .or_else(named)
            .or_else(spare)
            .unwrap_or(0)
    };
    let (typical, turned) = (
        vec![0; dimensions.len()],
        dimensions.iter().map(turned).collect_vec(),
    );
    let with = |base: &[usize], (at, index): (usize, usize)| {
        let mut choice = base.to_vec();
        choice[at] = index;
        choice
    };
    let each_turned = turned
        .iter()
        .copied()
        .enumerate()
        .map(|step| with(&typical, step));
    let bases = [typical.clone(), turned.clone()]
        .into_iter()
        .chain(each_turned);
    let around = |base: Vec<usize>| steps.iter().map(move |step| with(&base, *step));
    [typical.clone()]
        .into_iter()
        .chain(bases.flat_map(around))
        .unique()
        .take(budget)
        .collect()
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
            let input = Input { value: Default::default(), says: String::new(), role: Role::Named };
            let all = choices(&sizes.iter().map(|size| vec![input.clone(); *size]).collect_vec(), 25);
            prop_assert!(all.len() <= 25 && all.iter().all_unique() && all[0] == vec![0; sizes.len()]);
            for (at, size) in sizes.iter().enumerate() {
                prop_assert_eq!(all.iter().map(|choice| choice[at]).unique().count(), *size);
            }
        }
    }
}
