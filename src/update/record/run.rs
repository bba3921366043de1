//! What a run has seen, placed in the code and sorted into what must change, what must stay and what went wrong.

use std::collections::HashSet;

use itertools::Itertools;

use super::{
    instrument::Places,
    observation::{Difference, Observation, Search, Seen},
    site::Site,
    swaps::Swaps,
    trace::Traced,
};
use crate::{
    diagnose::TestId,
    probe::Value,
    project::Codebase,
    syntax::{Node, Source},
    update::Outdated,
};

/// One run of an assertion or a finder.
pub struct Sighting<'o, 'a> {
    observation: &'o Observation,
    pub at: Traced<'a>,
    pub site: Site<'a>,
    /// Set if the test is one of those to update.
    pub test: Option<&'a TestId>,
}

/// Something that should be rewritten.
pub enum Stale<'o, 'a> {
    Assertion(&'o Sighting<'o, 'a>, &'o Seen),
    /// A finder's operand, which need not be in an outdated test.
    Operand(&'o Sighting<'o, 'a>, Node<'a>, &'o Difference),
}

impl<'o, 'a> Stale<'o, 'a> {
    pub fn sighting(&self) -> &'o Sighting<'o, 'a> {
        let (Self::Assertion(sighting, _) | Self::Operand(sighting, ..)) = self;
        sighting
    }
}

pub struct Run<'o, 'a> {
    outdated: Outdated<'a>,
    pub sightings: Vec<Sighting<'o, 'a>>,
}

impl<'o, 'a> Run<'o, 'a> {
    pub fn new(
        outdated: Outdated<'a>,
        tests: &[&'a TestId],
        swaps: &Swaps<'a>,
        places: &Places,
        observations: &'o [Observation],
    ) -> Self {
        let code = outdated.code;
        let is_trusted = |test: &&TestId| {
            !observations
                .iter()
                .any(|one| one.is_of(test) && lacks_stub(code, swaps, test, &one.seen))
        };
        let tests = tests.iter().copied().filter(is_trusted).collect_vec();
        let sighting = |observation: &'o Observation| {
            let node = places
                .node(code, observation.place)
                .filter(|_| !matches!(observation.seen, Seen::Unstubbed { .. }))?;
            let trail = observation
                .trail
                .iter()
                .filter_map(|(place, round)| Some((places.node(code, *place)?, *round)));
            let test = tests.iter().copied().find(|test| observation.is_of(test));
            Some(Sighting {
                observation,
                at: Traced::new(code, node, trail.collect()),
                site: Site::at(code, node)?,
                test,
            })
        };
        Self {
            outdated,
            sightings: observations.iter().filter_map(sighting).collect(),
        }
    }

    /// The nodes of the expectations that have held.
    pub fn pinned(&self) -> HashSet<Node<'a>> {
        let held = self
            .sightings
            .iter()
            .filter(|sighting| match &sighting.observation.seen {
                Seen::Search { result, .. } => matches!(result, Search::Found),
                seen => !is_stale(seen),
            });
        let distinct =
            held.unique_by(|sighting| (sighting.observation.place, &sighting.observation.trail));
        let expectations = distinct.flat_map(|sighting| {
            sighting
                .site
                .expectations()
                .into_iter()
                .map(|node| sighting.at.at(node))
        });
        expectations
            .flat_map(|expectation| expectation.nodes())
            .collect()
    }

    pub fn stale(&'o self) -> Vec<Stale<'o, 'a>> {
        let outdated = self
            .sightings
            .iter()
            .filter(|sighting| sighting.test.is_some());
        let assertions = outdated
            .clone()
            .filter(|sighting| is_stale(&sighting.observation.seen));
        let mut stale = assertions
            .map(|sighting| Stale::Assertion(sighting, &sighting.observation.seen))
            .collect_vec();
        for sighting in outdated {
            let Some((operand, difference, is_guess)) = self.replacement(sighting) else {
                continue;
            };
            stale.extend(
                sighting
                    .site
                    .expectations()
                    .get(operand)
                    .map(|node| Stale::Operand(sighting, *node, difference)),
            );
            if !is_guess
                && !self
                    .searches_for(&difference.old)
                    .any(|(.., result)| matches!(result, Search::Found))
            {
                // A test that wants none of the old widget would otherwise pass for ever.
                let negative = self
                    .searches_for(&difference.old)
                    .filter(|(.., result)| matches!(result, Search::Absent));
                let negative = negative.filter(|(other, ..)| {
                    self.results_of(other)
                        .all(|result| matches!(result, Search::Absent))
                });
                stale.extend(
                    negative.map(|(other, node, _)| Stale::Operand(other, node, difference)),
                );
            }
        }
        stale
    }

    /// The outdated tests that look for a widget which has gone, each with a sentence.
    pub fn losses(&self) -> impl Iterator<Item = (&'a TestId, String)> {
        self.sightings.iter().filter_map(|sighting| {
            let is_lost = match &sighting.observation.seen {
                Seen::Search { result: Search::Missed, .. } => self.results_of(sighting).all(|result| matches!(result, Search::Missed | Search::Absent)),
                Seen::Search { result: Search::Replaced { .. }, .. } => self.replacement(sighting).is_none(),
                _ => false,
            };
            let finder = sighting.at.node.text().split_whitespace().join(" ");
            Some((sighting.test.filter(|_| is_lost)?, format!("`{finder}` finds nothing, and no widget has taken the place of the one that it found.")))
        })
    }

    /// What a finder went on with, if the rest of the run and of the project agrees.
    fn replacement(&self, sighting: &Sighting<'o, 'a>) -> Option<(usize, &'o Difference, bool)> {
        let Seen::Search {
            result:
                Search::Replaced {
                    operand,
                    difference,
                    is_guess,
                },
            ..
        } = &sighting.observation.seen
        else {
            return None;
        };
        let is_backed = match (text_of(&difference.old), text_of(&difference.new)) {
            (Some(old), Some(new)) if *is_guess => self.is_computed(old, new),
            (Some(old), Some(new)) => {
                // Where the change left one text in place of two, it stands for the one that is more like it.
                let likeness = |text: &str| strsim::sorensen_dice(text, new);
                let mut rivals = self.replaced_by(&difference.new).filter_map(text_of);
                rivals.all(|rival| {
                    rival == old || likeness(rival) < likeness(old) || likeness(old) > 0.5
                })
            }
            _ => true,
        };
        is_backed.then_some((*operand, difference, *is_guess))
    }

    fn replaced_by(&self, new: &Value) -> impl Iterator<Item = &'o Value> {
        self.sightings
            .iter()
            .filter_map(move |sighting| match &sighting.observation.seen {
                Seen::Search {
                    result: Search::Replaced { difference, .. },
                    ..
                } if difference.new == *new => Some(&difference.old),
                _ => None,
            })
    }

    /// Whether two texts are worked out. One that the project has spelled out all along belongs to another widget.
    fn is_computed(&self, old: &str, new: &str) -> bool {
        let base = self.outdated.base;
        let spells = |file: &Source, text: &str| {
            ['\'', '"']
                .iter()
                .any(|quote| file.text().contains(&format!("{quote}{text}{quote}")))
        };
        let is_in_app = |text: &str| {
            base.has_source(|file| spells(file, text) && !base.is_test_code(file.path()))
        };
        let is_other_widgets = |text: &str| {
            self.searches_for(&Value::Text(text.to_owned()))
                .any(|(other, _, result)| {
                    matches!(result, Search::Found) && self.has_replaced(other, old)
                })
        };
        let is_number = !new.contains(char::is_alphabetic);
        old.to_lowercase() == new.to_lowercase()
            || is_number
            || !(is_in_app(old) || is_in_app(new) || is_other_widgets(new))
    }

    /// Whether the test of `sighting` has also looked for the text `old`.
    fn has_replaced(&self, sighting: &Sighting<'o, 'a>, old: &str) -> bool {
        self.searches_for(&Value::Text(old.to_owned()))
            .any(|(other, ..)| other.observation.test == sighting.observation.test)
    }

    fn searches_for<'s>(
        &'s self,
        value: &Value,
    ) -> impl Iterator<Item = (&'s Sighting<'o, 'a>, Node<'a>, &'o Search)> {
        self.sightings.iter().filter_map(move |sighting| {
            let Seen::Search { operands, result } = &sighting.observation.seen else {
                return None;
            };
            let index = operands
                .iter()
                .position(|operand| operand == value && *operand != Value::Opaque)?;
            Some((sighting, *sighting.site.expectations().get(index)?, result))
        })
    }

    /// How the very same finder fared at any time.
    fn results_of(&self, sighting: &Sighting<'o, 'a>) -> impl Iterator<Item = &'o Search> {
        let own = sighting.observation;
        let all = self.sightings.iter().map(|other| other.observation);
        let same = all.filter(move |other| {
            (&other.test, other.place, &other.trail) == (&own.test, own.place, &own.trail)
        });
        same.filter_map(|other| match &other.seen {
            Seen::Search { result, .. } => Some(result),
            _ => None,
        })
    }
}

fn is_stale(seen: &Seen) -> bool {
    match seen {
        Seen::Comparison(difference) => difference.is_some(),
        Seen::Verification { arguments, times } => {
            times.is_some() || arguments.values().any(Option::is_some)
        }
        Seen::Search { .. } | Seen::Unstubbed { .. } => false,
    }
}

/// The text that a finder looks for, or that its key holds.
fn text_of(operand: &Value) -> Option<&str> {
    match operand {
        Value::Text(text) => Some(text),
        Value::Object(_, fields) => text_of(fields.get("value")?),
        _ => None,
    }
}

/// Whether the change calls a mock that has no answer. What the test sees after that comes from the error.
fn lacks_stub(code: &Codebase, swaps: &Swaps<'_>, test: &TestId, seen: &Seen) -> bool {
    let Seen::Unstubbed { class, member } = seen else {
        return false;
    };
    let mock = code
        .source(&test.suite)
        .and_then(|suite| code.type_named(suite, class));
    let result = mock
        .and_then(|mock| code.member_of(mock, member)?.type_())
        .map(Node::text);
    swaps.new_names.contains(member.as_str())
        && result
            .is_some_and(|result| !["void", "dynamic"].contains(&result) && !result.ends_with('?'))
}
