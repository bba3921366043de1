//! The system's table of processes: which of them belong to a tree, and what they hold.

use std::{collections::BTreeSet, path::Path, time::Duration};

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System};

use crate::platform;

pub struct Table(System);

impl Table {
    /// `None` on a system that does not list its processes.
    pub fn read() -> Option<Self> {
        Self::of(ProcessesToUpdate::All)
    }

    pub fn of(which: ProcessesToUpdate<'_>) -> Option<Self> {
        let mut table = Self(System::new().ok()?);
        table.refresh(which);
        Some(table)
    }

    pub fn refresh(&mut self, which: ProcessesToUpdate<'_>) {
        let kind = ProcessRefreshKind::nothing().without_tasks().with_memory();
        self.0.refresh_processes_specifics(which, true, kind);
    }

    /// All that `leader` started, including what has moved to a group or session of its own.
    pub fn tree(&self, leader: u32) -> Vec<Pid> {
        let leader = Pid::from_u32(leader);
        self.with_descendants(|process| platform::is_in_tree(process, leader))
    }

    /// Git is the one program that testmend starts outside a tree. Other children, such as the `tee` of a shell's
    /// redirection, are inherited.
    pub fn running_git(&self) -> Vec<Pid> {
        let testmend = Pid::from_u32(std::process::id());
        self.with_descendants(|process| {
            process.parent() == Some(testmend)
                && Path::new(process.name()).file_stem() == Some("git".as_ref())
        })
    }

    pub fn is_running(&self, pid: u32) -> bool {
        let process = self.0.process(Pid::from_u32(pid));
        process.is_some_and(|process| process.status() != ProcessStatus::Zombie)
    }

    /// The bytes that the largest of `processes` holds.
    pub fn largest(&self, processes: &[Pid]) -> u64 {
        let found = processes.iter().filter_map(|pid| self.0.process(*pid));
        found.map(Process::memory).max().unwrap_or_default()
    }

    /// What `processes` have used since they started.
    pub fn processor_time(&mut self, processes: &[Pid]) -> Duration {
        let kind = ProcessRefreshKind::nothing().without_tasks().with_cpu();
        self.0
            .refresh_processes_specifics(ProcessesToUpdate::Some(processes), true, kind);
        let found = processes.iter().filter_map(|pid| self.0.process(*pid));
        Duration::from_millis(found.map(Process::accumulated_cpu_time).sum())
    }

    /// The bytes of the machine, or of the container in which testmend runs.
    pub fn machine_memory(&mut self) -> u64 {
        self.0.refresh_memory();
        let own = self.0.process(Pid::from_u32(std::process::id()));
        let container = own.and_then(|own| Some(own.cgroup_limits()?.total_memory));
        let sizes = container.into_iter().chain([self.0.total_memory()]);
        sizes.filter(|bytes| *bytes > 0).min().unwrap_or(u64::MAX)
    }

    /// All are stopped first, or a shell could see its command die and go on to the next.
    pub fn kill(&self, processes: &[Pid]) {
        let all = || processes.iter().filter_map(|pid| self.0.process(*pid));
        for process in all() {
            process.kill_with(Signal::Stop);
        }
        for process in all() {
            process.kill();
        }
    }

    fn with_descendants(&self, is_root: impl Fn(&Process) -> bool) -> Vec<Pid> {
        let all = || self.0.processes().values();
        let mut unvisited: Vec<&Process> = all().filter(|process| is_root(process)).collect();
        let mut found = BTreeSet::new();
        while let Some(parent) = unvisited.pop() {
            if found.insert(parent.pid()) {
                // Windows keeps the id of a parent that has ended, and gives that id to younger processes.
                let is_child = |child: &&Process| {
                    child.parent() == Some(parent.pid())
                        && child.start_time() >= parent.start_time()
                };
                unvisited.extend(all().filter(is_child));
            }
        }
        found.into_iter().collect()
    }
}
