//! In which order suspects are shown, and how long a first prompt they need.

use super::suspects::{Suspect, own_text};

/// A small model loses its way in a long prompt, so the first one stays short even where more would fit.
pub const USUAL_OPENING: usize = 17_800;
/// For when a short prompt would too often lack the fault, as in a parser that a test runs from end to end.
pub const LONG_OPENING: usize = 45_000;
/// What the failures, the tests and the imports take of either.
const BESIDE_SUSPECTS: usize = USUAL_OPENING / 4;
/// The share of all suspicion that a long prompt must add to a short one.
const WORTH_THE_LENGTH: f64 = 0.14;
/// So many of the likeliest suspects are shown first, whatever their size, and with their comments.
pub const PRIME_SUSPECTS: usize = 4;

/// The prime suspects, then the others by what they are worth for their size.
pub fn by_worth(mut suspects: Vec<Suspect<'_>>) -> Vec<Suspect<'_>> {
    let worth = |suspect: &Suspect<'_>| suspect.weight / cost(suspect) as f64;
    let others = suspects.get_mut(PRIME_SUSPECTS..).unwrap_or_default();
    others.sort_by(|a, b| worth(b).total_cmp(&worth(a)));
    suspects
}

/// The most bytes that the first prompt should take.
pub fn opening_for(suspects: &[Suspect<'_>]) -> usize {
    let [usual, long] =
        [USUAL_OPENING, LONG_OPENING].map(|bytes| share_within(suspects, bytes - BESIDE_SUSPECTS));
    if long - usual > WORTH_THE_LENGTH {
        LONG_OPENING
    } else {
        USUAL_OPENING
    }
}

/// Roughly the bytes that a suspect adds to a prompt, with the headings and gaps around it.
fn cost(Suspect { declaration, .. }: &Suspect<'_>) -> usize {
    own_text(*declaration).len() + if declaration.is_type() { 300 } else { 80 }
}

/// The share of all suspicion that lies on the first `bytes` of the suspects.
fn share_within(suspects: &[Suspect<'_>], bytes: usize) -> f64 {
    let all: f64 = suspects.iter().map(|suspect| suspect.weight).sum();
    let (mut spent, mut beyond) = (0, 0.0);
    for suspect in suspects {
        spent += cost(suspect);
        if spent > bytes {
            beyond += suspect.weight / all;
        }
    }
    1.0 - beyond
}
