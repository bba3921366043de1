//! Carrying the places of failures over to another version of the code.

use std::collections::HashMap;

use super::{Cause, Exception, Failure};
use crate::{patch::Shift, path::Location, project::Codebase};

/// Moves the places that `causes` name in `ran_on` to where the same text stands in `code`.
pub fn relocate(causes: &mut [Cause], ran_on: &Codebase, code: &Codebase) {
    let mut shifts = HashMap::new();
    for place in causes
        .iter_mut()
        .flat_map(|cause| &mut cause.failures)
        .flat_map(Failure::locations_mut)
    {
        let versions = ran_on.source(&place.path).zip(code.source(&place.path));
        let Some((from, to)) = versions.filter(|(from, to)| from.text() != to.text()) else {
            continue;
        };
        let shift = shifts
            .entry(from.path())
            .or_insert_with(|| Shift::between(from.text(), to.text()));
        if let Some(moved) = shift.carry(place, from, to) {
            *place = moved;
        }
    }
}

impl Failure {
    fn locations_mut(&mut self) -> impl Iterator<Item = &mut Location> {
        let thrown = [&mut self.exception]
            .into_iter()
            .chain(&mut self.later)
            .flat_map(Exception::locations_mut);
        let compiled = self
            .compile_errors
            .iter_mut()
            .flat_map(|error| &mut error.location);
        let printed = self
            .printed_frames
            .iter_mut()
            .flat_map(|frame| &mut frame.location);
        thrown
            .chain(compiled)
            .chain(printed)
            .chain(&mut self.declared_at)
    }
}

impl Exception {
    fn locations_mut(&mut self) -> impl Iterator<Item = &mut Location> {
        let frames = self.frames.iter_mut().chain(&mut self.quoted_frames);
        frames
            .flat_map(|frame| &mut frame.location)
            .chain(&mut self.widget)
    }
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
