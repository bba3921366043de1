//! A run whose results arrive only at its end.

use std::{
    collections::VecDeque,
    ops::ControlFlow,
    time::{Duration, Instant},
};

use anyhow::Result;
use itertools::Itertools;
use tokio::process::Command;

use super::{
    Job,
    paths::Paths,
    process::{self, Exit},
};

const LINES_KEPT: usize = 300;
const MAX_LINE_BYTES: usize = 1000;

pub(super) struct Transcript {
    pub exit: Exit,
    pub elapsed: Duration,
    /// The end of what it printed on both streams.
    pub output: String,
}

impl Transcript {
    pub async fn of(
        mut command: Command,
        job: Job<'_>,
        paths: &Paths,
        mut on_line: impl FnMut(&str),
    ) -> Result<Self> {
        command.env("NO_COLOR", "1").env_remove("FORCE_COLOR");
        let (started, mut last_lines) = (Instant::now(), VecDeque::<String>::new());
        let exit = process::run(command, job.limits(), |_, line| {
            on_line(line);
            if line.is_empty() && last_lines.back().is_none_or(String::is_empty) {
                return ControlFlow::Continue(());
            }
            if last_lines.len() == LINES_KEPT {
                last_lines.pop_front();
            }
            last_lines.push_back(line[..line.floor_char_boundary(MAX_LINE_BYTES)].to_owned());
            ControlFlow::Continue(())
        })
        .await?;
        let output = paths
            .relative(&anstream::adapter::strip_str(&last_lines.iter().join("\n")).to_string());
        Ok(Self {
            exit,
            elapsed: started.elapsed(),
            output,
        })
    }
}
