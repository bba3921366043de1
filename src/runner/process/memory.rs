//! How much memory one process of a run may hold, and whether the run still works.

use std::{
    sync::atomic::{AtomicU64, Ordering},
    time::{Duration, Instant},
};

use sysinfo::{Pid, ProcessesToUpdate};

use super::table::Table;

/// Enough for a compiler that starts cold.
const ALWAYS_ALLOWED: u64 = 1_200_000_000;
/// A candidate gets this many times what earlier runs held.
const CANDIDATE_GROWTH: u64 = 3;
/// Listing every process costs much more than measuring a few.
const LOOKS_PER_LISTING: u32 = 4;

/// The largest process of any run that ended by itself.
static MOST_NEEDED: AtomicU64 = AtomicU64::new(0);

tokio::task_local! {
    static WORKLOAD: Workload;
}

/// What is known of the code that runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Workload {
    /// The user's own, which is stopped only when the machine is in danger.
    #[default]
    Unpatched,
    /// A candidate, in suites that have not yet been through their tests.
    Unmeasured,
    /// A candidate, in suites that have.
    Measured,
}

impl Workload {
    /// Holds every process that `runs` starts to this workload's limit.
    pub async fn limit<T>(self, runs: impl Future<Output = T>) -> T {
        WORKLOAD.scope(self, runs).await
    }

    pub(super) fn current() -> Self {
        WORKLOAD.try_with(|workload| *workload).unwrap_or_default()
    }

    fn allowed_bytes(self, machine: u64, most_needed: u64) -> u64 {
        let danger = machine / 4 * 3;
        let as_before = ALWAYS_ALLOWED.max(most_needed * CANDIDATE_GROWTH);
        match self {
            Self::Measured if most_needed > 0 => danger.min(as_before),
            Self::Measured | Self::Unmeasured => danger.min(as_before.max(machine / 8)),
            Self::Unpatched => danger,
        }
    }
}

/// Measures one tree while it runs.
pub(super) struct Gauge {
    table: Table,
    leader: u32,
    members: Vec<Pid>,
    looks: u32,
    peak: u64,
    allowed: u64,
    /// When the processor time of the tree was last read, and what it was.
    worked: Option<(Instant, Duration)>,
}

impl Gauge {
    pub fn new(leader: u32, workload: Workload) -> Option<Self> {
        let mut table = Table::read()?;
        let allowed =
            workload.allowed_bytes(table.machine_memory(), MOST_NEEDED.load(Ordering::Relaxed));
        Some(Self {
            members: table.tree(leader),
            table,
            leader,
            looks: 0,
            peak: 0,
            allowed,
            worked: None,
        })
    }

    pub fn measure(&mut self) {
        self.looks += 1;
        if self.looks.is_multiple_of(LOOKS_PER_LISTING) {
            self.table.refresh(ProcessesToUpdate::All);
            self.members = self.table.tree(self.leader);
        } else {
            self.table.refresh(ProcessesToUpdate::Some(&self.members));
        }
        self.peak = self.peak.max(self.table.largest(&self.members));
    }

    /// Whether the tree has used next to no processor time for a while, all of it after `since`.
    pub fn is_idle(&mut self, since: Instant) -> bool {
        const WATCHED: Duration = Duration::from_secs(10);
        let earlier = self.worked.filter(|(then, _)| *then > since);
        if earlier.is_some_and(|(then, _)| then.elapsed() < WATCHED) {
            return false;
        }
        let used = self.table.processor_time(&self.members);
        self.worked = Some((Instant::now(), used));
        earlier.is_some_and(|(_, before)| used.abs_diff(before) < WATCHED / 50)
    }

    pub fn is_over_limit(&self) -> bool {
        self.peak > self.allowed
    }

    /// Notes what a run that ended by itself has needed.
    pub fn record(&self) {
        MOST_NEEDED.fetch_max(self.peak, Ordering::Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_candidate_gets_what_earlier_runs_suggest_and_nothing_gets_the_whole_machine() {
        let megabytes = |machine: u64, most_needed: u64| {
            [
                Workload::Measured,
                Workload::Unmeasured,
                Workload::Unpatched,
            ]
            .map(|workload| {
                workload.allowed_bytes(machine * 1_000_000, most_needed * 1_000_000) / 1_000_000
            })
        };
        assert_eq!(megabytes(32_000, 100), [1200, 4000, 24_000]);
        assert_eq!(megabytes(32_000, 3000), [9000, 9000, 24_000]);
        assert_eq!(megabytes(32_000, 0), [4000, 4000, 24_000]);
        assert_eq!(megabytes(1000, 300), [750; 3]);
    }
}
