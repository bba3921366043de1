//! Sparing the probes that would probably not end. Each one that is tried costs a new process.

use std::collections::BTreeSet;

/// After this many, a series keeps only the cases that came before.
const MAX_ENDLESS: usize = 6;

/// The `endless` cases, and later ones that share the inputs to blame: those that no case before had got through.
/// `choices` holds each case's input for every dimension, in the order in which the cases run.
pub fn cases_to_drop(choices: &[&[usize]], endless: &BTreeSet<usize>) -> BTreeSet<usize> {
    let (mut harmless, mut blamed, mut dropped) = (BTreeSet::new(), Vec::new(), BTreeSet::new());
    for (case, choice) in choices.iter().enumerate() {
        let inputs: BTreeSet<(usize, usize)> = choice.iter().copied().enumerate().collect();
        let is_among_inputs =
            |culprits: &BTreeSet<_>| !culprits.is_empty() && culprits.is_subset(&inputs);
        if endless.contains(&case) {
            blamed.push(&inputs - &harmless);
            dropped.insert(case);
        } else if blamed.len() >= MAX_ENDLESS || blamed.iter().any(is_among_inputs) {
            dropped.insert(case);
        } else {
            harmless.extend(inputs);
        }
    }
    dropped
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn an_input_that_loops_is_not_tried_again() {
        let choices: [&[usize]; 6] = [&[0, 0], &[0, 1], &[1, 0], &[2, 0], &[1, 1], &[2, 1]];
        assert_eq!(cases_to_drop(&choices, &[2].into()), [2, 4].into());
        assert_eq!(
            cases_to_drop(&choices, &[4].into()),
            [4].into(),
            "each of its inputs ends elsewhere"
        );
    }

    #[test]
    fn a_function_that_keeps_looping_is_given_up() {
        let choices = (0..10).map(|input| [input]).collect_vec();
        let choices = choices.iter().map(|choice| &choice[..]).collect_vec();
        assert_eq!(
            cases_to_drop(&choices, &(1..=MAX_ENDLESS).collect()),
            (1..10).collect()
        );
    }
}
