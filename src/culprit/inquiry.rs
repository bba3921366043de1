//! The search for the culprits of all causes at one base. Each round is one start of the runner where that can be.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use itertools::Itertools;

use super::{
    compile::{self, Subjects},
    generated, imported_by, naming,
    needs::Needs,
    parts::{Parts, Set},
    rank::{self, Ranking},
    search::{Search, Verdict},
    verdict::Tests,
};
use crate::{
    diagnose::{Blame, Breakage, Cause, Failure},
    event::Reason,
    lab::{Known, Lab, Tree, Trial},
    patch::Patch,
    path::RelPath,
    project::{Base, Tool},
    semantic::Semantics,
    syntax::Source,
};

/// How many sets a cause tries in one round, where they share a start.
const WIDTH: usize = 8;
/// After this many rounds, or trees for all causes together, the smallest passing sets so far are the answers.
const MAX_ROUNDS: usize = 14;
const MAX_TREES: usize = 150;
/// Flutter restarts its compiler after each suite that does not compile, so a search can afford only so many.
const MAX_RESTARTS: usize = 4;
/// How many of a cause's suites its sets are tried on.
const MAX_SUITES: usize = 4;

/// What the runs at one base show about a cause.
pub enum Finding {
    Settled(Blame),
    /// None of its tests passes there.
    FailsAtBase {
        is_unloaded: bool,
    },
}

pub struct Inquiry<'a> {
    lab: &'a Lab,
    base: &'a Base,
    /// The whole change, undone.
    undoing: &'a Patch,
    parts: &'a Parts<'a>,
    needs: Needs,
    /// The results with each set undone. Causes in one suite learn from each other's.
    results: BTreeMap<Set, Known>,
}

/// One cause, and what is known of it.
struct Case<'a> {
    tests: Tests<'a>,
    /// Those of its suites that the base has.
    suites: Vec<RelPath>,
    /// Those on which sets are tried.
    telling: Vec<RelPath>,
    subjects: Subjects,
    ranking: Ranking,
    /// Ever more parts: the imported code, then data too, then all. The search keeps to the first that passes.
    pools: [Set; 3],
    at_base: Known,
}

impl<'a> Inquiry<'a> {
    pub fn new(lab: &'a Lab, base: &'a Base, undoing: &'a Patch, parts: &'a Parts<'a>) -> Self {
        Self {
            lab,
            base,
            undoing,
            parts,
            needs: Needs::among(parts),
            results: BTreeMap::new(),
        }
    }

    /// `index` is the base's place in the history.
    pub async fn conduct(mut self, causes: &[&'a Cause], index: usize) -> Result<Vec<Finding>> {
        let model = Semantics::new(self.parts.now);
        let mut cases = causes
            .iter()
            .map(|cause| self.open(&model, cause))
            .collect_vec();

        let mut wanted = Vec::new();
        for case in &cases {
            let guesses = self.search(case).guesses(&case.subjects.possible);
            wanted.extend(self.affordable(case, guesses)?);
            wanted.push((case.pools[0].clone(), case.suites.clone()));
        }
        self.run(wanted).await?;
        self.learn_base(&mut cases).await?;

        for _ in 1..MAX_ROUNDS {
            let mut wanted = Vec::new();
            for case in cases.iter().filter(|case| !case.telling.is_empty()) {
                wanted.extend(self.next(case)?);
            }
            if wanted.is_empty() {
                break;
            }
            self.run(wanted).await?;
        }
        Ok(cases.iter().map(|case| self.finding(case, index)).collect())
    }

    fn open(&self, model: &Semantics<'a>, cause: &'a Cause) -> Case<'a> {
        let parts = self.parts;
        let suites = cause
            .suites()
            .into_iter()
            .filter(|suite| parts.base.exists(suite));
        let suites = suites.cloned().collect_vec();
        let files = imported_by([parts.base, parts.now], &suites);
        // A manifest stands for a whole command.
        let runs_anything = suites.iter().any(|suite| !parts.now.is_code(suite));
        let imported = parts
            .such_that(|part| !parts.is_data(part) && (runs_anything || files.contains(part.path)));
        let data = parts.such_that(|part| parts.is_data(part));
        let subjects = compile::subjects(parts, &imported, cause);
        let ranking = Ranking::of(parts, &self.needs, model, cause, &imported, &subjects);

        // Trees that differ in data cannot share a start, so data comes in at once only if it is the first suspect.
        let first = ranking
            .order
            .first()
            .filter(|part| data.contains(part) && ranking.reached.contains(part));
        let mut case = Case {
            tests: Tests {
                cause,
                today: self.lab.known(self.lab.original(), &suites),
                unedited: cause
                    .suites()
                    .into_iter()
                    .filter(|suite| self.undoing.change(suite).is_none())
                    .collect(),
            },
            pools: [
                imported.iter().chain(first).copied().collect(),
                &imported | &data,
                parts.such_that(|_| true),
            ],
            telling: Vec::new(),
            suites,
            subjects,
            ranking,
            at_base: Known::new(),
        };
        case.telling = self.telling(model, &case);
        case
    }

    /// The tests of one exception fail alike. Suites that do not compile may differ in their errors and in what those hide.
    fn telling(&self, model: &Semantics<'a>, case: &Case<'a>) -> Vec<RelPath> {
        let cause = case.tests.cause;
        if case.suites.len() < 2 || cause.compile_errors().next().is_none() {
            let first = cause
                .tests()
                .map(|test| &test.suite)
                .find(|suite| case.suites.contains(suite));
            return Vec::from_iter(first.cloned());
        }
        let tells = |failure: &'a Failure| {
            let suite = &failure.test.suite;
            let root = Vec::from_iter(self.parts.now.source(suite).and_then(Source::root));
            let reached = rank::depths(self.parts, model, &root, &case.pools[0]).into_keys();
            let errors = failure
                .compile_errors
                .iter()
                .map(|error| error.message.as_str());
            (
                suite,
                errors.collect::<BTreeSet<_>>(),
                reached.collect::<Set>(),
            )
        };
        let failures = cause
            .failures
            .iter()
            .filter(|failure| case.suites.contains(&failure.test.suite));
        let (mut left, mut chosen) = (failures.map(tells).collect_vec(), Vec::new());
        while chosen.len() < MAX_SUITES
            && let Some(most) = left
                .iter()
                .position_max_by_key(|(_, errors, parts)| (errors.len(), parts.len()))
        {
            let (suite, told_errors, told_parts) = left.remove(most);
            chosen.push(suite.clone());
            left.retain_mut(|(_, errors, parts)| {
                (*errors, *parts) = (&*errors - &told_errors, &*parts - &told_parts);
                !(errors.is_empty() && parts.is_empty())
            });
        }
        chosen
    }

    /// With all its imported code undone, a suite is as good as at the base. That is run only where it may tell more,
    /// and before any test is said to have failed there.
    async fn learn_base(&mut self, cases: &mut [Case<'a>]) -> Result<()> {
        let data = self.parts.such_that(|part| self.parts.is_data(part));
        let (patch, unread) = self.parts.undoing(&data);
        let with_old_data = self.tree_of(&patch, Vec::new())?;
        let mut doubtful = Vec::new();
        for case in cases.iter_mut() {
            case.at_base = self.results[&case.pools[0]].clone();
            case.at_base.retain(|suite, _| case.suites.contains(suite));
            let is_green = case.at_base.values().all(|result| result.is_green());
            let data_matters = !unread.is_empty()
                || !self
                    .lab
                    .look_alike(self.lab.original(), &with_old_data, &case.suites);
            if case.tests.passing_in(&case.at_base).is_empty() || !is_green && data_matters {
                doubtful.push(case);
            }
        }
        let suites = doubtful
            .iter()
            .flat_map(|case| case.suites.clone())
            .unique()
            .collect_vec();
        if !suites.is_empty() {
            let tree = self.tree_of(self.undoing, unread)?;
            let results = self
                .lab
                .results(&tree, &suites, Reason::FindCulprit)
                .await?;
            for case in doubtful {
                case.at_base = results.clone();
                case.at_base.retain(|suite, _| case.suites.contains(suite));
            }
            // The base itself outranks a side copy of it.
            let all = self.parts.such_that(|_| true);
            self.results.entry(all).or_default().extend(results);
        }
        for case in cases {
            let passing = case.tests.passing_in(&case.at_base);
            let suites = passing
                .into_iter()
                .map(|failure| &failure.test.suite)
                .collect_vec();
            case.telling.retain(|suite| suites.contains(&suite));
            if case.telling.is_empty() {
                case.telling.extend(suites.first().copied().cloned());
            }
        }
        Ok(())
    }

    fn verdict(&self, case: &Case<'_>, set: &Set) -> Option<Verdict> {
        case.tests
            .verdict(&case.telling, self.results.get(set)?, &case.at_base)
    }

    fn search<'s>(&'s self, case: &'s Case<'a>) -> Search<'s> {
        let judged = self
            .results
            .keys()
            .filter_map(|set| Some((set, self.verdict(case, set)?)));
        let mut verdicts: BTreeMap<_, _> = judged.collect();
        let may_pass = |pool: &&Set| {
            let has_passed = |(set, verdict): (&&Set, &Verdict)| {
                *verdict == Verdict::Passes && set.is_subset(pool)
            };
            !verdicts.contains_key(pool) || verdicts.iter().any(has_passed)
        };
        let pool = case.pools.iter().find(may_pass).unwrap_or(&case.pools[2]);
        verdicts.retain(|set, _| set.is_subset(pool));
        Search {
            needs: &self.needs,
            ranking: &case.ranking,
            pool,
            certain: &case.subjects.certain,
            verdicts,
        }
    }

    fn next(&self, case: &Case<'a>) -> Result<Vec<(Set, Vec<RelPath>)>> {
        let search = self.search(case);
        let mut sets = match search.best() {
            None if search.verdicts.contains_key(search.pool) => Vec::new(),
            None => vec![search.pool.clone()],
            Some(best) if self.is_too_costly_to_narrow(best, case) => Vec::new(),
            Some(best) if self.can_share_a_start(best, case)? => search.next(WIDTH),
            Some(_) => search.next(2),
        };
        if let Some(named) = self.costly_to_keep(case) {
            sets.retain(|set| named.is_subset(set));
        }
        self.affordable(case, sets)
    }

    fn is_too_costly_to_narrow(&self, best: &Set, case: &Case<'_>) -> bool {
        let restarts = |results: &Known| {
            let own = results
                .iter()
                .filter(|(suite, _)| case.telling.contains(suite));
            own.filter(|(suite, result)| self.is_flutters(suite) && !result.ran_its_tests())
                .count()
        };
        let with_named_undone = self
            .costly_to_keep(case)
            .and_then(|named| self.results.get(&named));
        // Each part of data costs a start, and is not what the compiler complains of.
        let hides_data = !case.subjects.certain.is_empty() && self.has_data(best);
        hides_data
            || with_named_undone.is_some_and(|results| restarts(results) > 0)
            || self.results.values().map(restarts).sum::<usize>() >= MAX_RESTARTS
            || self.results.len() >= MAX_TREES
    }

    /// The parts that a Flutter suite's compile errors are about. A tree that keeps one is likely to cost a restart.
    fn costly_to_keep(&self, case: &Case<'_>) -> Option<Set> {
        let named = case.subjects.possible.iter().copied();
        let named = self.needs.closure(named, &case.pools[0]);
        (!named.is_empty() && self.is_flutters(case.tests.cause.suite())).then_some(named)
    }

    fn is_flutters(&self, suite: &RelPath) -> bool {
        let package = self.parts.now.package_of(suite);
        package.is_some_and(|package| package.tool == Tool::Flutter)
    }

    /// The first of `sets`, and those that can share its start. Where each costs one, the next is better chosen afterwards.
    fn affordable(&self, case: &Case<'_>, sets: Vec<Set>) -> Result<Vec<(Set, Vec<RelPath>)>> {
        let mut wanted = Vec::new();
        for set in sets {
            let shares = self.can_share_a_start(&set, case)?;
            if shares || wanted.is_empty() {
                wanted.push((set, case.telling.clone()));
            }
            if !shares {
                break;
            }
        }
        Ok(wanted)
    }

    fn has_data(&self, set: &Set) -> bool {
        set.iter()
            .any(|part| self.parts.is_data(&self.parts[*part]))
    }

    fn can_share_a_start(&self, set: &Set, case: &Case<'_>) -> Result<bool> {
        Ok(!self.has_data(set)
            && self
                .lab
                .can_share_a_start(&self.trial(set, case.telling.clone())?))
    }

    async fn run(&mut self, wanted: Vec<(Set, Vec<RelPath>)>) -> Result<()> {
        let mut by_set: BTreeMap<Set, BTreeSet<RelPath>> = BTreeMap::new();
        for (set, suites) in wanted {
            by_set.entry(set).or_default().extend(suites);
        }
        let trials = by_set
            .iter()
            .map(|(set, suites)| self.trial(set, suites.iter().cloned().collect()));
        let trials: Vec<Trial> = trials.try_collect()?;
        tracing::debug!(sets = ?by_set, "undoing parts of the change");
        let results = self
            .lab
            .results_of_trials(&trials, Reason::FindCulprit)
            .await?;
        for ((set, suites), mut results) in by_set.into_iter().zip(results) {
            // A suite that gave no result must not be asked for again.
            for suite in suites {
                results.entry(suite).or_default();
            }
            self.results.entry(set).or_default().extend(results);
        }
        Ok(())
    }

    fn trial(&self, set: &Set, suites: Vec<RelPath>) -> Result<Trial> {
        let (patch, unread) = self.parts.undoing(set);
        let tree = self.tree_of(&patch, unread)?;
        Ok(Trial { tree, suites })
    }

    fn tree_of(&self, patch: &Patch, unread: Vec<RelPath>) -> Result<Tree> {
        let tree = self.lab.original().with_users_own(patch);
        let tree = tree.context("the change does not lead to the files on disk")?;
        Ok(tree.with_binaries(self.base.binaries(unread)?))
    }

    fn finding(&self, case: &Case<'a>, base: usize) -> Finding {
        let Case { tests, at_base, .. } = case;
        if case.telling.is_empty() {
            if tests.are_absent_from(at_base) {
                return Finding::Settled(Blame::NewTest);
            }
            let is_unloaded = at_base.values().any(|result| !result.ran_its_tests());
            return Finding::FailsAtBase { is_unloaded };
        }
        let search = self.search(case);
        let Some(best) = search.best() else {
            let name = &self.base.name;
            let why = format!(
                "It passed at {name}, but undoing the change, apart from comments and layout, does not mend it."
            );
            return Finding::Settled(Blame::Unknown(why));
        };
        let (culprits, is_guess) = match search.next(1).is_empty() {
            true => (search.culprits(best), false),
            false => search.suspects(best, &case.subjects.possible),
        };
        // The rest of the project has to compile too, and a generator must not bring the culprit back.
        let unseen = best | &(&case.pools[2] - search.pool);
        let mut undone = self.needs.closure(best.iter().copied(), &unseen);
        undone.extend(
            culprits
                .iter()
                .filter_map(|part| generated::input_of(self.parts, &self.parts[*part])),
        );
        Finding::Settled(Blame::Change(Breakage {
            base,
            culprits: naming::culprits(self.parts, &culprits, tests.cause),
            is_guess,
            without: self.parts.undoing(&undone).0,
            failed_before: tests.failed_before(self.parts.now, at_base),
        }))
    }
}
