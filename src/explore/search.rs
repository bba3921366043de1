//! Finding steps with no model: best first, over the screens seen so far.
//!
//! The app cannot be rewound, so the search goes on from where it stands unless a move elsewhere looks clearly better.
//! Then it restarts the app and retraces the path to that screen. It ends because restarts are counted and no walk is
//! longer than the goal's budget.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    hash::Hash,
    slice,
};

use anyhow::Result;
use indexmap::IndexMap;

use super::{
    app::{App, Goal, Move, Response, Screen},
    evidence::Criterion,
    outcome::{GoalEnding, SearchResult},
    rank::Ranking,
    shorten::shorten,
    step::GoalStep,
    weights as weight,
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
    path: Vec<GoalStep>,
    /// That walk, in case a detour mattered after all.
    full_path: Vec<GoalStep>,
    past: Past,
    cost: f64,
    /// Places that have come equally far share one, which costs the more, the more often they are tried.
    stage: usize,
    untried: Vec<Untried>,
}

/// What the path to a place has done.
#[derive(Clone, Default)]
struct Past {
    /// The goal's words that it has acted on.
    served: Words,
    changes: DataChanges,
    /// How unlikely its steps were among their alternatives. It keeps the search out of calendars and keypads.
    surprise: f64,
    /// For its steps that showed nothing new.
    staleness: f64,
}

/// Steps that seem to have changed the app's data, each with the goal's words on that page. The effect of one,
/// such as "Add to cart", may outlast any sign of it.
type DataChanges = BTreeSet<(GoalStep, Words)>;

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
    place_of: HashMap<(u64, DataChanges), usize>,
    /// The first place with each screen.
    first_with: HashMap<u64, usize>,
    records: IndexMap<GoalStep, Record>,
    stages: IndexMap<(Words, Option<String>), u32>,
    /// Every line and step that any screen has had.
    seen: HashSet<String>,
    /// Where the app stands, unless it must be restarted.
    here: Option<usize>,
    /// The steps since the last restart.
    walk: Vec<GoalStep>,
    was_cut_short: bool,
    has_circled: bool,
    crash: Option<String>,
}

/// Looks for a walk of at most `goal.attempts` steps that meets `criterion`. `hints` are steps that used to.
pub(super) async fn search(
    app: &mut impl App,
    goal: &Goal,
    criterion: Criterion<'_>,
    hints: &[GoalStep],
) -> Result<SearchResult> {
    let start = app.restart().await?;
    if criterion.is_met(&start) {
        return Ok(SearchResult::new(GoalEnding::Found, Vec::new()));
    }
    let mut search = Search::new(goal, Ranking::new(goal, criterion, hints), start);
    let mut restarts_left = goal.attempts.saturating_mul(RESTARTS_PER_ATTEMPT);
    loop {
        let is_slow = app.restarts_slowly();
        let restart_cost = if is_slow { SLOW_RESTART } else { 1 };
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
        let tried = search.places[from].untried.remove(index);
        let step = &tried.offered.step;
        search.stages[search.places[from].stage] += 1;
        let known = search.places.len();
        match app.take(step).await? {
            Response::Screen(screen) => {
                search.walk.push(step.clone());
                if criterion.is_met(&screen) {
                    let shortcut = [&search.places[from].path[..], slice::from_ref(step)].concat();
                    let is_reached = |end: &Screen| criterion.is_met(end);
                    return shorten(app, search.walk, Some(shortcut), is_reached).await;
                }
                search.arrive(from, &tried.offered, tried.surprise, screen);
            }
            Response::Missing => {}
            Response::Crash(error) => {
                search.here = None;
                let note = format!("The app threw after {step}: {error}");
                search.crash.get_or_insert(note);
            }
        }
        let record = &mut search.records[tried.record];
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
            place_of: HashMap::from([((start.fingerprint(), DataChanges::new()), 0)]),
            first_with: HashMap::new(),
            records: IndexMap::new(),
            stages: IndexMap::new(),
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
        let log = |count: u32| f64::from(count).ln_1p();
        let restart = weight::RESTART + (restart_cost as f64).ln();
        let costs = self.places.iter().enumerate().flat_map(|(number, place)| {
            let travel = restart * f64::from(!self.can_go_on_from(number));
            let base = place.cost + travel + log(self.stages[place.stage]);
            (0..).zip(&place.untried).map(move |(index, untried)| {
                let Record { tries, in_vain } = self.records[untried.record];
                let cost = base + untried.cost + weight::TRIES * log(tries);
                (cost + weight::TRIES_IN_VAIN * log(in_vain), (number, index))
            })
        });
        Some(costs.min_by(|one, other| one.0.total_cmp(&other.0))?.1)
    }

    /// Returns whether the app now stands there.
    async fn return_to(&mut self, app: &mut impl App, number: usize) -> Result<bool> {
        let place = &mut self.places[number];
        let arrival = app.replay(&place.path).await?.map(|end| end.fingerprint());
        let is_same = arrival == Some(place.screen.fingerprint());
        self.here = None;
        if !is_same && place.path != place.full_path {
            place.path.clone_from(&place.full_path);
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
        let path = [&parent.path[..], slice::from_ref(&offered.step)].concat();
        let mut past = parent.past.clone();
        past.surprise += surprise;
        past.served.extend(self.ranking.served_by(offered));
        let stays = is_same_page(&parent.screen, &screen);
        if self.ranking.may_last(offered, stays) {
            let subject =
                &self.ranking.wanted_on(&parent.screen) | &self.ranking.served_by(offered);
            past.changes.insert((offered.step.recurring(), subject));
        }
        // Back on a known screen, nothing is left of the way but its changes.
        if let Some(&twin) = self.first_with.get(&screen.fingerprint()) {
            let is_kept = |word: &String| {
                past.changes
                    .iter()
                    .any(|(_, subject)| subject.contains(word))
            };
            past.served
                .retain(|word| is_kept(word) || self.places[twin].past.served.contains(word));
        }
        let new = self.places.len();
        let state = (screen.fingerprint(), past.changes.clone());
        let number = *self.place_of.entry(state).or_insert(new);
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

    fn add(&mut self, screen: Screen, path: Vec<GoalStep>, mut past: Past) {
        self.ranking.learn_from(&screen);
        let number = self.places.len();
        self.first_with
            .entry(screen.fingerprint())
            .or_insert(number);
        let steps = screen.steps().map(|step| step.to_string());
        let known = self.seen.len();
        self.seen.extend(screen.lines.iter().cloned().chain(steps));
        past.staleness = if self.seen.len() > known {
            past.staleness * weight::LASTING_STALENESS
        } else {
            past.staleness + weight::STALE_SCREEN
        };
        let shown = &self.ranking.wanted_on(&screen) - &past.served;
        let hints = self.ranking.hints_taken(&path);
        let progress = weight::SERVED_WORD * past.served.len() as f64
            + weight::SHOWN_WORD * shown.len() as f64
            + weight::TAKEN_HINT * hints as f64;
        let effort = weight::PATH_STEP * path.len() as f64 + weight::SURPRISE * past.surprise;
        let cost = effort + past.staleness - progress;
        let attained = (past.served.clone(), screen.objection.as_deref().map(gist));
        let stage = number_in(&mut self.stages, attained);
        self.places.push(Place {
            screen,
            path,
            full_path: self.walk.clone(),
            past,
            cost,
            stage,
            untried: Vec::new(),
        });
        self.open(number);
    }

    /// Lists the moves of a place, if the budget allows one more.
    fn open(&mut self, number: usize) {
        let place = &mut self.places[number];
        let moves = &place.screen.moves;
        if place.path.len() >= self.goal.attempts {
            self.was_cut_short |= !moves.is_empty();
            return;
        }
        let cost = |offered| self.ranking.cost(offered, &place.path, &place.past.served);
        let costs: Vec<f64> = moves.iter().map(cost).collect();
        // A move's chance is e^-cost over the sum of them all, and its surprise the negative logarithm of that.
        let scale = costs.iter().map(|cost| (-cost).exp()).sum::<f64>().ln();
        for (offered, cost) in moves.iter().zip(costs) {
            place.untried.push(Untried {
                cost: cost + weight::RIVALS * scale,
                surprise: cost + scale,
                record: number_in(&mut self.records, offered.step.recurring()),
                offered: offered.clone(),
            });
        }
    }

    /// Ends with the path that looked best.
    fn give_up(self, is_out_of_restarts: bool) -> SearchResult {
        let ending = match (is_out_of_restarts || self.was_cut_short, self.has_circled) {
            (true, _) => GoalEnding::BudgetSpent,
            (false, true) => GoalEnding::GoingInCircles,
            (false, false) => GoalEnding::NoActionLeft,
        };
        let by_cost = |one: &&Place, other: &&Place| one.cost.total_cmp(&other.cost);
        let closest = self.places[1..].iter().min_by(by_cost);
        let closest = closest.unwrap_or(&self.places[0]);
        let mut result = SearchResult::new(ending, closest.path.clone());
        if let Some(objection) = &closest.screen.objection
            && self.goal.has_verify
        {
            result = result.noting(format!("There, `verify` said: {objection}"));
        }
        result.notes.extend(self.crash);
        result
    }
}

/// Whether most of what could be done before still can.
fn is_same_page(before: &Screen, after: &Screen) -> bool {
    let offered: HashSet<GoalStep> = after.steps().collect();
    2 * before.steps().filter(|step| offered.contains(step)).count() > before.moves.len()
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
