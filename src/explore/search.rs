//! Finding steps with no model: best first, over the screens seen so far.
//!
//! The app cannot be rewound, so the search goes on from where it stands unless a move elsewhere looks clearly better.
//! Then it restarts the app and retraces the path to that screen. It ends because restarts are counted and no walk is
//! longer than the goal's budget.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    hash::Hash,
};

use anyhow::Result;
use indexmap::IndexMap;

use super::{
    GoalEnding, Step, Trail,
    app::{App, Effect, Goal, Move, Screen},
    evidence::Criterion,
    rank::Ranking,
    words::Words,
};

/// How often the app may be restarted for each step of the goal's budget.
pub const RESTARTS_PER_ATTEMPT: usize = 25;
/// A restart that needs a new process counts as this many.
const SLOW_RESTART: usize = 8;

/// A state of the app, as far as it can be told from others.
struct Place {
    screen: Screen,
    /// The steps to it, without the detours of the walk that found it.
    path: Vec<Step>,
    /// That walk, in case a detour mattered after all.
    witness: Vec<Step>,
    past: Past,
    cost: f64,
    /// Places that have come equally far share one, which tires as they are tried.
    plateau: usize,
    untried: Vec<Untried>,
}

/// What the path to a place has done.
#[derive(Clone, Default)]
struct Past {
    /// The goal's words that it has acted on.
    served: Words,
    deeds: Deeds,
    /// How unlikely its steps were among their alternatives. It keeps the search out of calendars and keypads.
    surprise: f64,
    /// For its steps that showed nothing new.
    staleness: f64,
}

/// Steps that seem to have changed the app's data, each with the goal's words on that page. The effect of one,
/// such as "Add to cart", may outlast any sign of it.
type Deeds = BTreeSet<(Step, Words)>;

struct Untried {
    offered: Move,
    cost: f64,
    surprise: f64,
    record: usize,
}

/// How one step has fared, on whatever screen.
#[derive(Clone, Copy, Default)]
struct Record {
    tries: u32,
    /// The tries that led to no new place.
    in_vain: u32,
}

struct Search<'a> {
    goal: &'a Goal,
    ranking: Ranking<'a>,
    places: Vec<Place>,
    place_of: HashMap<(u64, Deeds), usize>,
    /// The first place with each screen.
    first_with: HashMap<u64, usize>,
    records: IndexMap<Step, Record>,
    plateaus: IndexMap<(Words, Option<String>), u32>,
    /// Every line and step that any screen has had.
    seen: HashSet<String>,
    /// Where the app stands, unless it must be restarted.
    here: Option<usize>,
    /// The steps since the last restart.
    walk: Vec<Step>,
    was_cut_short: bool,
    has_circled: bool,
    crash: Option<String>,
}

/// Looks for a walk of at most `goal.attempts` steps that meets `criterion`. `hints` are steps that used to.
pub(super) async fn search(
    app: &mut impl App,
    goal: &Goal,
    criterion: Criterion<'_>,
    hints: &[Step],
) -> Result<Trail> {
    let start = app.restart().await?;
    if criterion.is_met(&start) {
        return Ok(Trail::reached(Vec::new()));
    }
    let mut search = Search::new(goal, Ranking::new(goal, criterion, hints), start);
    let mut restarts_left = goal.attempts.saturating_mul(RESTARTS_PER_ATTEMPT);
    loop {
        let restart_cost = if app.restarts_slowly() {
            SLOW_RESTART
        } else {
            1
        };
        let Some((from, index)) = search.best_move(restart_cost) else {
            return Ok(search.give_up(false));
        };
        if !search.can_go_on_from(from) {
            let Some(left) = restarts_left.checked_sub(restart_cost) else {
                return Ok(search.give_up(true));
            };
            restarts_left = left;
            if !search.return_to(app, from).await? {
                continue;
            }
        }
        let Untried {
            offered,
            record,
            surprise,
            ..
        } = search.places[from].untried.remove(index);
        search.plateaus[search.places[from].plateau] += 1;
        let known = search.places.len();
        match app.take(&offered.step).await? {
            Effect::Screen(screen) => {
                search.walk.push(offered.step.clone());
                if criterion.is_met(&screen) {
                    let shortcut = [&search.places[from].path[..], &[offered.step]].concat();
                    return Ok(Trail {
                        shortcut: Some(shortcut),
                        ..Trail::reached(search.walk)
                    });
                }
                search.arrive(from, &offered, surprise, screen);
            }
            Effect::Missing => {}
            Effect::Crash(error) => {
                search.here = None;
                search.crash.get_or_insert_with(|| {
                    format!("The app threw after {}: {error}", offered.step)
                });
            }
        }
        let record = &mut search.records[record];
        record.tries += 1;
        record.in_vain += u32::from(search.places.len() == known);
    }
}

impl<'a> Search<'a> {
    fn new(goal: &'a Goal, ranking: Ranking<'a>, start: Screen) -> Self {
        let mut search = Self {
            goal,
            ranking,
            places: Vec::new(),
            place_of: HashMap::from([((start.fingerprint(), Deeds::new()), 0)]),
            first_with: HashMap::new(),
            records: IndexMap::new(),
            plateaus: IndexMap::new(),
            seen: HashSet::new(),
            here: Some(0),
            walk: Vec::new(),
            was_cut_short: false,
            has_circled: false,
            crash: None,
        };
        search.add(start, Vec::new(), Past::default());
        search
    }

    fn can_go_on_from(&self, place: usize) -> bool {
        self.here == Some(place) && self.walk.len() < self.goal.attempts
    }

    /// A place, and the index of one of its untried moves.
    fn best_move(&self, restart_cost: usize) -> Option<(usize, usize)> {
        let tiredness = |count: u32| f64::from(count).ln_1p();
        let costs = self.places.iter().enumerate().flat_map(|(number, place)| {
            let travel = if self.can_go_on_from(number) {
                0.0
            } else {
                1.0 + (restart_cost as f64).ln()
            };
            let base = place.cost + travel + tiredness(self.plateaus[place.plateau]);
            place
                .untried
                .iter()
                .enumerate()
                .map(move |(index, untried)| {
                    let Record { tries, in_vain } = self.records[untried.record];
                    (
                        base + untried.cost + 0.5 * tiredness(tries) + 0.5 * tiredness(in_vain),
                        (number, index),
                    )
                })
        });
        costs
            .min_by(|(one, _), (other, _)| one.total_cmp(other))
            .map(|(_, best)| best)
    }

    /// Returns whether the app now stands there.
    async fn return_to(&mut self, app: &mut impl App, number: usize) -> Result<bool> {
        let place = &mut self.places[number];
        let arrival = app.walk(&place.path, |_| false).await?;
        let is_same = arrival
            .as_ref()
            .is_some_and(|(screen, _)| screen.fingerprint() == place.screen.fingerprint());
        self.here = None;
        if !is_same && place.path != place.witness {
            place.path.clone_from(&place.witness);
            if place.path.len() >= self.goal.attempts {
                place.untried.clear();
            }
        } else if arrival.is_none() {
            place.untried.clear();
        } else {
            // A screen with a clock on it is never quite the same, and will do.
            self.here = Some(number);
            self.walk.clone_from(&place.path);
        }
        Ok(self.here.is_some())
    }

    fn arrive(&mut self, from: usize, offered: &Move, surprise: f64, screen: Screen) {
        let parent = &self.places[from];
        let path = [&parent.path[..], std::slice::from_ref(&offered.step)].concat();
        let mut past = parent.past.clone();
        past.surprise += surprise;
        past.served.extend(self.ranking.served_by(offered));
        if self
            .ranking
            .may_last(offered, is_same_page(&parent.screen, &screen))
        {
            let subject =
                &self.ranking.wanted_on(&parent.screen) | &self.ranking.served_by(offered);
            past.deeds.insert((offered.step.recurring(), subject));
        }
        // Back on a known screen, nothing is left of the way but its deeds.
        if let Some(&twin) = self.first_with.get(&screen.fingerprint()) {
            let is_kept =
                |word: &String| past.deeds.iter().any(|(_, subject)| subject.contains(word));
            past.served
                .retain(|word| is_kept(word) || self.places[twin].past.served.contains(word));
        }
        let new = self.places.len();
        let number = *self
            .place_of
            .entry((screen.fingerprint(), past.deeds.clone()))
            .or_insert(new);
        self.here = Some(number);
        if number == new {
            self.add(screen, path, past);
            return;
        }
        self.has_circled = true;
        let known = &mut self.places[number];
        if path.len() < known.path.len() {
            let was_too_deep = known.path.len() >= self.goal.attempts;
            known.path = path;
            if was_too_deep {
                self.open(number);
            }
        }
    }

    fn add(&mut self, screen: Screen, path: Vec<Step>, mut past: Past) {
        self.ranking.learn_from(&screen);
        self.first_with
            .entry(screen.fingerprint())
            .or_insert(self.places.len());
        let steps = screen
            .moves
            .iter()
            .map(|offered| offered.step.recurring().to_string());
        let known = self.seen.len();
        self.seen.extend(screen.lines.iter().cloned().chain(steps));
        past.staleness = if self.seen.len() > known {
            past.staleness / 2.0
        } else {
            past.staleness + 0.5
        };
        let shown = &self.ranking.wanted_on(&screen) - &past.served;
        let hints = self.ranking.hints_taken(&path);
        let progress = past.served.len() as f64 + 0.3 * shown.len() as f64 + 2.0 * hints as f64;
        let cost = 0.1 * path.len() as f64 + 0.4 * past.surprise + past.staleness - progress;
        let plateau = number_in(
            &mut self.plateaus,
            (past.served.clone(), screen.objection.as_deref().map(gist)),
        );
        self.places.push(Place {
            screen,
            path,
            witness: self.walk.clone(),
            past,
            cost,
            plateau,
            untried: Vec::new(),
        });
        self.open(self.places.len() - 1);
    }

    /// Lists the moves of a place, if the budget allows one more.
    fn open(&mut self, number: usize) {
        let Place {
            screen,
            path,
            past,
            untried,
            ..
        } = &mut self.places[number];
        if path.len() >= self.goal.attempts {
            self.was_cut_short |= !screen.moves.is_empty();
            return;
        }
        let costs: Vec<f64> = screen
            .moves
            .iter()
            .map(|it| self.ranking.cost(it, path, &past.served))
            .collect();
        // A move's chance is e^-cost over the sum of them all, and its surprise the negative logarithm of that.
        let scale = costs.iter().map(|cost| (-cost).exp()).sum::<f64>().ln();
        untried.extend(
            screen
                .moves
                .iter()
                .zip(costs)
                .map(|(offered, cost)| Untried {
                    cost: cost + 0.5 * scale,
                    surprise: cost + scale,
                    record: number_in(&mut self.records, offered.step.recurring()),
                    offered: offered.clone(),
                }),
        );
    }

    /// Ends with the path that looked best.
    fn give_up(self, is_out_of_restarts: bool) -> Trail {
        let ending = match () {
            () if is_out_of_restarts || self.was_cut_short => GoalEnding::BudgetSpent,
            () if self.has_circled => GoalEnding::GoingInCircles,
            () => GoalEnding::NoActionLeft,
        };
        let has_moved = self.places.len() > 1;
        let closest = self
            .places
            .into_iter()
            .skip(has_moved.into())
            .min_by(|one, other| one.cost.total_cmp(&other.cost));
        let closest = closest.expect("the start is a place");
        let objection = closest.screen.objection.filter(|_| self.goal.has_verify);
        let notes = objection
            .map(|objection| format!("There, `verify` said: {objection}"))
            .into_iter()
            .chain(self.crash);
        Trail {
            notes: notes.collect(),
            ..Trail::ended(ending, closest.path)
        }
    }
}

/// Whether most of what could be done before still can.
fn is_same_page(before: &Screen, after: &Screen) -> bool {
    let offered: HashSet<Step> = after
        .moves
        .iter()
        .map(|offered| offered.step.recurring())
        .collect();
    2 * before
        .moves
        .iter()
        .filter(|earlier| offered.contains(&earlier.step.recurring()))
        .count()
        > before.moves.len()
}

/// Which assertion failed, without the widgets that it lists and their changing hash codes.
fn gist(objection: &str) -> String {
    objection.split('[').next().unwrap_or_default().to_owned()
}

fn number_in<K: Eq + Hash, V: Default>(map: &mut IndexMap<K, V>, key: K) -> usize {
    let entry = map.entry(key);
    let number = entry.index();
    entry.or_default();
    number
}
