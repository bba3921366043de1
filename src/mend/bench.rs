//! Lets independent patches share one test run, since starting the runner is most of a small run's cost.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
    time::Duration,
};

use anyhow::Result;
use itertools::Itertools;
use tokio::{
    sync::Mutex,
    time::{Instant, sleep},
};

use super::{
    chain::{Step, combined, patches_of},
    footprint::Footprint,
};
use crate::{
    path::RelPath,
    runner::SuiteResult,
    trial::{Known, Lab, Variant},
};

/// How long a trial waits for others to join it.
const GATHERING: Duration = Duration::from_secs(1);
const PURPOSE: &str = "Trying a repair";

/// The searches that use it must all start from one variant.
pub struct Bench<'a> {
    lab: &'a Lab<'a>,
    /// How many searches may yet ask for a trial.
    searching: Cell<usize>,
    waiting: RefCell<Vec<Rc<Request>>>,
    turn: Mutex<()>,
}

struct Request {
    variant: Variant,
    steps: Vec<Step>,
    suites: Vec<RelPath>,
    touches: Footprint,
    uses: Footprint,
    answer: Cell<Option<Trial>>,
}

pub struct Trial {
    pub results: Known,
    /// What their line numbers refer to. It may hold other searches' patches too.
    pub ran_on: Variant,
}

impl<'a> Bench<'a> {
    pub fn new(lab: &'a Lab<'a>) -> Self {
        Self {
            lab,
            searching: Cell::new(0),
            waiting: RefCell::default(),
            turn: Mutex::new(()),
        }
    }

    /// Runs searches side by side.
    pub async fn host<T>(
        &self,
        searches: impl IntoIterator<Item = impl Future<Output = Result<T>>>,
    ) -> Result<Vec<T>> {
        let counted = |search| {
            self.searching.update(|count| count + 1);
            async move {
                let found: Result<T> = search.await;
                self.searching.update(|count| count - 1);
                found
            }
        };
        futures_util::future::try_join_all(searches.into_iter().map(counted).collect_vec()).await
    }

    /// The results of `suites` on `variant`, which `steps` led to. `uses` is what the failing tests use.
    pub async fn trial(
        &self,
        variant: &Variant,
        steps: &[Step],
        suites: &[RelPath],
        uses: &Footprint,
    ) -> Result<Trial> {
        let touches = Footprint::of_patch(&combined(steps));
        let request = Rc::new(Request {
            variant: variant.clone(),
            steps: steps.to_vec(),
            suites: suites.to_vec(),
            touches,
            uses: uses.clone(),
            answer: Cell::new(None),
        });
        self.waiting.borrow_mut().push(request.clone());
        let _turn = self.turn.lock().await;
        if self
            .waiting
            .borrow()
            .iter()
            .any(|waiting| Rc::ptr_eq(waiting, &request))
        {
            let until = Instant::now() + GATHERING;
            while self.waiting.borrow().len() < self.searching.get() && Instant::now() < until {
                sleep(Duration::from_millis(10)).await;
            }
            self.run_together(&request).await?;
        }
        match request.answer.take() {
            Some(trial) => Ok(trial),
            None => Ok(Trial {
                results: self.lab.results(variant, suites, PURPOSE).await?,
                ran_on: variant.clone(),
            }),
        }
    }

    async fn run_together(&self, first: &Rc<Request>) -> Result<()> {
        let mut members = vec![first.clone()];
        let mut merged = first.variant.clone();
        self.waiting.borrow_mut().retain(|other| {
            if Rc::ptr_eq(other, first) {
                return false;
            }
            let is_independent = members.iter().all(|member| {
                !member.touches.meets(&other.uses) && !other.touches.meets(&member.uses)
            });
            let Some(with_other) = merged
                .with_all(patches_of(&other.steps))
                .filter(|_| is_independent)
            else {
                return true;
            };
            merged = with_other;
            members.push(other.clone());
            false
        });
        let suites = members
            .iter()
            .flat_map(|member| member.suites.clone())
            .sorted()
            .dedup()
            .collect_vec();
        let results = self.lab.results(&merged, &suites, PURPOSE).await?;
        for member in members {
            let own: Known = results
                .clone()
                .into_iter()
                .filter(|(suite, _)| member.suites.contains(suite))
                .collect();
            // A suite that did not load or finish may be another member's doing. Its member then runs alone.
            let is_telling = own.values().map(Rc::as_ref).all(SuiteResult::ran_its_tests)
                || self
                    .lab
                    .look_alike(&merged, &member.variant, &member.suites);
            member.answer.set(is_telling.then(|| Trial {
                results: own,
                ran_on: merged.clone(),
            }));
        }
        Ok(())
    }
}
