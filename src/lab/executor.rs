//! Really running things. Unit tests put a fake in its place.

use std::{ops::ControlFlow, rc::Rc, time::Duration};

use anyhow::{Context, Result, bail};
use camino::Utf8Path;
use futures_util::{FutureExt, future::LocalBoxFuture};

use super::{
    inputs::{self, Inputs, Stamps},
    scratch::Scratch,
};
use crate::{
    cache::{Cache, Claim},
    event::{Event, Events},
    patch::{Patch, digest},
    path::RelPath,
    project::{Codebase, Project, config::CommandLine},
    runner::{
        Job, Results, Runners,
        process::{self, Exit, Limits, Workload},
    },
};

const COMMAND_SILENCE: Duration = Duration::from_secs(300);
const COMMAND_LAST_LINES: usize = 5;

pub trait Executor {
    /// Gets ready for the first task. Later calls cost nothing.
    fn prepare(&mut self) -> Result<()>;

    /// Does `task` on a copy of the project that holds `code`.
    fn execute<'a>(
        &'a mut self,
        code: &'a Codebase,
        task: Task<'a>,
    ) -> LocalBoxFuture<'a, Result<Execution>>;

    fn inputs(&mut self) -> Result<Inputs>;
}

#[derive(Clone, Copy)]
pub enum Task<'a> {
    Tests(Tests<'a>),
    Command {
        package: &'a RelPath,
        command: &'a CommandLine,
        timeout: Option<Duration>,
    },
}

#[derive(Clone, Copy)]
pub struct Tests<'a> {
    pub suites: &'a [RelPath],
    /// If not empty, just the tests with these full names.
    pub only: &'a [&'a str],
    pub timeout: Option<Duration>,
    pub stops_if_broken: bool,
    pub workload: Workload,
}

#[derive(Default)]
pub struct Execution {
    pub results: Results,
    /// The project's files that the tests changed.
    pub rewritten: Vec<RelPath>,
    /// What the command changed.
    pub written: Patch,
    pub may_lack_files: bool,
}

/// Runs the project's own runners in its scratch copy.
pub struct ScratchExecutor {
    project: Project,
    code: Codebase,
    runners: Rc<Runners>,
    events: Events,
    opened: Option<Opened>,
}

struct Opened {
    scratch: Scratch,
    /// The files of the dependencies that can change, as they were before the first run.
    dependencies: Stamps,
    _claim: Claim,
}

impl ScratchExecutor {
    pub fn new(project: &Project, code: &Codebase, runners: Rc<Runners>, events: Events) -> Self {
        Self {
            project: project.clone(),
            code: code.clone(),
            runners,
            events,
            opened: None,
        }
    }

    fn open(&mut self) -> Result<&mut Opened> {
        let opened = match self.opened.take() {
            Some(opened) => opened,
            None => {
                (self.events)(Event::UpdatingScratch);
                let cache = Cache::of(&self.project.root)?;
                let local = inputs::local_dependencies(&self.code, &self.runners.resolutions);
                Opened {
                    _claim: cache.claim()?,
                    scratch: Scratch::open(&cache, &self.project, &self.code)?,
                    dependencies: local
                        .into_iter()
                        .flat_map(inputs::stamps_of_package)
                        .collect(),
                }
            }
        };
        Ok(self.opened.insert(opened))
    }

    /// A task that turns out to need what was not copied is void, and starts again.
    async fn execute_until_whole(&mut self, code: &Codebase, task: Task<'_>) -> Result<Execution> {
        let (runners, events, patch) = (self.runners.clone(), self.events.clone(), code.patch());
        let scratch = &mut self.open()?.scratch;
        let results = loop {
            scratch
                .sync(code)
                .context("cannot update the scratch copy")?;
            let finished = tokio::select! {
                results = start(task, scratch.root(), &patch, &runners, &events) => Some(results),
                () = scratch.until_missed() => None,
            };
            match (finished, scratch.fetch_missed().pop()) {
                (_, Some(missed)) => events(Event::Restarting(missed)),
                (Some(results), None) => break results?,
                (None, None) => {}
            }
        };
        let (rewritten, written) = match task {
            Task::Tests(_) => (scratch.tampered_with(code), Patch::default()),
            Task::Command { .. } => (Vec::new(), scratch.changes_from(code)?),
        };
        Ok(Execution {
            results,
            rewritten,
            written,
            may_lack_files: !scratch.observes_use(),
        })
    }
}

impl Executor for ScratchExecutor {
    fn prepare(&mut self) -> Result<()> {
        self.open().map(drop)
    }

    fn execute<'a>(
        &'a mut self,
        code: &'a Codebase,
        task: Task<'a>,
    ) -> LocalBoxFuture<'a, Result<Execution>> {
        self.execute_until_whole(code, task).boxed_local()
    }

    fn inputs(&mut self) -> Result<Inputs> {
        let Opened {
            scratch,
            dependencies,
            ..
        } = self.open()?;
        let stamps = scratch
            .borrowed()
            .iter()
            .chain(&*dependencies)
            .map(|(path, stamp)| (path.clone(), *stamp));
        Ok(Inputs {
            stamps: stamps.collect(),
            digest: digest(format!("{} {dependencies:?}", scratch.surroundings())),
        })
    }
}

async fn start(
    task: Task<'_>,
    root: &Utf8Path,
    patch: &Patch,
    runners: &Runners,
    events: &Events,
) -> Result<Results> {
    match task {
        Task::Tests(Tests {
            suites,
            only,
            timeout,
            stops_if_broken,
            workload,
        }) => {
            let on_test = &|status| events(Event::TestEnded(status));
            workload
                .limit(runners.run(
                    suites,
                    Job {
                        root,
                        patch,
                        only,
                        timeout,
                        stops_if_broken,
                        on_test,
                    },
                ))
                .await
        }
        Task::Command {
            package,
            command,
            timeout,
        } => {
            run_command(command, &package.on_disk(root), timeout).await?;
            Ok(Results::new())
        }
    }
}

async fn run_command(
    command: &CommandLine,
    folder: &Utf8Path,
    timeout: Option<Duration>,
) -> Result<()> {
    let mut said = Vec::new();
    let limits = Limits {
        total: timeout,
        silence: COMMAND_SILENCE,
    };
    let exit = process::run(
        process::users_command(command, folder)?,
        limits,
        |_, line| {
            // A stack trace would push out the message above it.
            if !line.trim().is_empty() && !line.starts_with(['#', '<']) {
                said.push(line.trim().to_owned());
            }
            ControlFlow::Continue(())
        },
    )
    .await?;
    if exit != Exit::Code(0) {
        bail!(
            "`generateCommand` failed: {}",
            said[said.len().saturating_sub(COMMAND_LAST_LINES)..].join(" ")
        );
    }
    Ok(())
}
