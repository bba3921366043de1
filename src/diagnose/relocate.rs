//! Carrying the places of failures over to another version of the code.

use std::collections::HashMap;

use super::{Cause, Failure};
use crate::{patch::Shift, path::Location, project::Codebase};

/// Moves the places that `causes` name in `ran_on` to where the same text stands in `code`.
pub fn relocate(causes: &mut [Cause], ran_on: &Codebase, code: &Codebase) {
    let mut shifts = HashMap::new();
    let failures = causes.iter_mut().flat_map(|cause| &mut cause.failures);
    for place in failures.flat_map(places) {
        let versions = ran_on.source(&place.path).zip(code.source(&place.path));
        let Some((from, to)) = versions.filter(|(from, to)| from.text() != to.text()) else {
            continue;
        };
        let known = shifts.entry(from.path());
        let shift = known.or_insert_with(|| Shift::between(from.text(), to.text()));
        if let Some(moved) = shift.carry(place, from, to) {
            *place = moved;
        }
    }
}

fn places(failure: &mut Failure) -> Vec<&mut Location> {
    let mut places = vec![&mut failure.declared_at];
    let mut frames = Vec::from_iter(&mut failure.printed_frames);
    for exception in failure.later.iter_mut().chain([&mut failure.exception]) {
        places.push(&mut exception.widget);
        frames.extend(&mut exception.frames);
        frames.extend(&mut exception.quoted_frames);
    }
    places.extend(frames.into_iter().map(|frame| &mut frame.location));
    let errors = failure.compile_errors.iter_mut();
    places.extend(errors.map(|error| &mut error.location));
    places.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        patch::{Edit, Patch},
        testing::Case,
    };

    #[test]
    fn a_failure_stays_the_same_when_lines_move() {
        let Case { code, mut causes } = Case::recorded("flutter-missing-pump-after-tap");
        let (signature, line) = (
            causes[0].first().signature(&code),
            causes[0].location().unwrap().line,
        );
        let suite = code.source(&causes[0].first().test.suite).unwrap();
        let moved =
            code.with(&Patch::editing(suite, [Edit::insert(0, "// One.\n// Two.\n")]).unwrap());
        relocate(&mut causes, &code, &moved);
        assert_eq!(causes[0].location().unwrap().line, line + 2);
        assert_eq!(causes[0].first().signature(&moved), signature);
    }
}
