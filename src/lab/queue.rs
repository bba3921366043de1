//! The order in which experiments get the one scratch copy.

use std::{
    cell::{Cell, RefCell},
    rc::{Rc, Weak},
    time::Duration,
};

use anyhow::Result;
use tokio::{
    sync::{Mutex, MutexGuard, Notify},
    time::{Instant, sleep_until, timeout},
};

use super::{
    executor::Executor,
    experiment::{Experiment, Observation},
};

/// How long an experiment that can share its run waits for others.
const GATHERING: Duration = Duration::from_secs(1);
/// Idle time begins once nothing has run for this many times what a start of the runner costs.
const IDLE_AFTER: f32 = 1.5;

pub(super) struct Queue {
    /// Whoever holds this has the turn. Tokio hands it on in the order of asking.
    executor: Mutex<Box<dyn Executor>>,
    /// A caller may give up at any time, which drops its ticket.
    waiting: RefCell<Vec<Weak<Ticket>>>,
    /// How many searches may yet bring an experiment.
    searches: Cell<usize>,
    changed: Notify,
    shortest_run: Cell<Duration>,
    idle_from: Cell<Instant>,
}

struct Ticket {
    experiment: Rc<Experiment>,
    /// Set if a shared run has answered it.
    observation: Cell<Option<Observation>>,
}

pub(super) struct Turn<'q> {
    queue: &'q Queue,
    executor: MutexGuard<'q, Box<dyn Executor>>,
    own: Rc<Ticket>,
    others: Vec<Rc<Ticket>>,
}

impl Queue {
    pub fn new(executor: Box<dyn Executor>) -> Self {
        Self {
            executor: Mutex::new(executor),
            waiting: RefCell::default(),
            searches: Cell::new(0),
            changed: Notify::new(),
            shortest_run: Cell::new(Duration::MAX),
            idle_from: Cell::new(Instant::now()),
        }
    }

    pub async fn executor(&self) -> MutexGuard<'_, Box<dyn Executor>> {
        self.executor.lock().await
    }

    pub async fn side_by_side<T>(
        &self,
        searches: Vec<impl Future<Output = Result<T>>>,
    ) -> Result<Vec<T>> {
        self.searches.set(searches.len());
        let counted = searches.into_iter().map(|search| async {
            let found = search.await;
            self.searches.update(|count| count - 1);
            self.changed.notify_waiters();
            found
        });
        futures_util::future::try_join_all(counted).await
    }

    /// The turn, or the observation if another's run has answered the experiment meanwhile.
    pub async fn wait_for_turn(&self, experiment: Experiment) -> Result<Turn<'_>, Observation> {
        if experiment.waits_for_idle_time {
            self.idle_time().await;
        }
        let can_share = experiment.sharing.is_some();
        let own = Rc::new(Ticket {
            experiment: Rc::new(experiment),
            observation: Cell::new(None),
        });
        self.waiting.borrow_mut().push(Rc::downgrade(&own));
        self.changed.notify_waiters();
        let executor = self.executor().await;
        if let Some(observation) = own.observation.take() {
            return Err(observation);
        }
        if can_share && self.is_waiting(&own) {
            let _ = timeout(GATHERING, self.all_searches_wait()).await;
        }
        Ok(Turn {
            queue: self,
            executor,
            own,
            others: Vec::new(),
        })
    }

    pub async fn timed<T>(&self, run: impl Future<Output = T>) -> T {
        let started = Instant::now();
        let outcome = run.await;
        self.shortest_run
            .update(|shortest| shortest.min(started.elapsed()));
        self.idle_from
            .set(Instant::now() + self.shortest_run.get().mul_f32(IDLE_AFTER));
        outcome
    }

    async fn idle_time(&self) {
        loop {
            drop(self.executor().await);
            if self.idle_from.get() <= Instant::now() {
                return;
            }
            sleep_until(self.idle_from.get()).await;
        }
    }

    async fn all_searches_wait(&self) {
        while self.tickets().len() < self.searches.get() {
            self.changed.notified().await;
        }
    }

    fn tickets(&self) -> Vec<Rc<Ticket>> {
        self.waiting
            .borrow()
            .iter()
            .filter_map(Weak::upgrade)
            .collect()
    }

    fn is_waiting(&self, ticket: &Rc<Ticket>) -> bool {
        self.tickets()
            .iter()
            .any(|waiting| Rc::ptr_eq(waiting, ticket))
    }
}

impl Turn<'_> {
    pub fn executor(&mut self) -> &mut dyn Executor {
        self.executor.as_mut()
    }

    pub fn experiment(&self) -> Rc<Experiment> {
        self.own.experiment.clone()
    }

    /// This experiment with the waiting ones that can share its run, if there are any. Each gets one such chance.
    pub fn join_others(&mut self) -> Option<Experiment> {
        let (mut joined, mut left) = (None::<Experiment>, Vec::new());
        let has_chance = self.queue.is_waiting(&self.own);
        for other in self
            .queue
            .tickets()
            .into_iter()
            .filter(|other| !Rc::ptr_eq(other, &self.own))
        {
            match joined
                .as_ref()
                .unwrap_or(&self.own.experiment)
                .joined(&other.experiment)
                .filter(|_| has_chance)
            {
                Some(with_other) => {
                    joined = Some(with_other);
                    self.others.push(other);
                }
                None => left.push(Rc::downgrade(&other)),
            }
        }
        self.queue.waiting.replace(left);
        joined
    }

    /// Gives each experiment that was joined its share of the run, and returns this one's.
    pub fn hand_out(
        &mut self,
        share_of: impl Fn(&Experiment) -> Option<Observation>,
    ) -> Option<Observation> {
        for other in self.others.drain(..) {
            other.observation.set(share_of(&other.experiment));
        }
        share_of(&self.own.experiment)
    }
}
