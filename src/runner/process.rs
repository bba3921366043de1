//! Owning a process tree: its output, its deadline and its end.

use std::{ops::ControlFlow, process::Stdio, time::Duration};

use anyhow::{Context, Result};
use camino::Utf8Path;
use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader},
    process::Command,
    sync::mpsc,
    time::{Instant, sleep_until},
};

use crate::{mask, platform, project::config::CommandLine};

/// Longer lines are split.
const MAX_LINE_BYTES: u64 = 4 << 20;
/// A process that prints more than this is taken to be printing for ever.
const MAX_OUTPUT_BYTES: usize = 2_000_000_000;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub total: Option<Duration>,
    pub silence: Duration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    /// By a signal that testmend did not send.
    Killed,
    /// At the deadline, while it was still printing.
    TimedOut,
    /// After a long silence, or at a deadline that ended one.
    Silent,
    /// At the caller's wish.
    Stopped,
    Flooded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Out,
    Err,
}

/// A process and all that it started. Dropping it ends them, which is how Ctrl-C reaches them.
pub struct ProcessTree(pub Box<dyn ChildWrapper>);

impl ProcessTree {
    /// Starts `command` without the provider keys in its environment.
    pub fn spawn(mut command: Command) -> Result<Self> {
        let program = command.as_std().get_program().display().to_string();
        for name in mask::KEY_VARIABLES {
            command.env_remove(name);
        }
        let mut command = CommandWrap::from(command);
        platform::own_process_tree(&mut command);
        command.spawn().map(Self).with_context(|| format!("cannot start {program}"))
    }
}

impl Drop for ProcessTree {
    fn drop(&mut self) {
        // Fails when nothing is left to kill.
        let _ = self.0.start_kill();
    }
}

/// A command from the user's configuration, to be run in `folder`.
pub fn users_command(CommandLine(words): &CommandLine, folder: &Utf8Path) -> Result<Command> {
    let program = which::which_in(&words[0], std::env::var_os("PATH"), folder);
    let mut command = Command::new(program.with_context(|| format!("cannot find `{}`", words[0]))?);
    command.args(&words[1..]).current_dir(folder);
    Ok(command)
}

/// Runs `command` until it ends, meets a limit or `on_line` breaks, passing on each line that it prints.
pub async fn run(
    mut command: Command,
    limits: Limits,
    mut on_line: impl FnMut(Stream, &str) -> ControlFlow<()>,
) -> Result<Exit> {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut tree = ProcessTree::spawn(command)?;
    let (sender, mut lines) = mpsc::channel(4);
    tokio::spawn(forward(tree.0.stdout().take().context("no output pipe")?, Stream::Out, sender.clone()));
    tokio::spawn(forward(tree.0.stderr().take().context("no error pipe")?, Stream::Err, sender));

    let deadline = limits.total.and_then(|total| Instant::now().checked_add(total));
    let mut printed = 0;
    let mut exit = None;
    let mut is_open = true;
    while is_open || exit.is_none() {
        // A process that left the tree can hold the pipes open after the runner has gone.
        let quiet_since = Instant::now();
        let wake = if exit.is_some() {
            quiet_since + Duration::from_secs(1)
        } else {
            deadline.unwrap_or(quiet_since + limits.silence)
        };
        tokio::select! {
            line = lines.recv(), if is_open => match line {
                Some((stream, line)) => {
                    printed += line.len();
                    if on_line(stream, line.trim_end_matches(['\r', '\n'])).is_break() {
                        return Ok(Exit::Stopped);
                    }
                }
                None => is_open = false,
            },
            status = tree.0.inner_mut().wait(), if exit.is_none() => {
                exit = Some(status?.code().map_or(Exit::Killed, Exit::Code));
                let _ = tree.0.start_kill();
            }
            () = sleep_until(wake) => {
                let was_busy = limits.total.is_some_and(|total| quiet_since.elapsed() < total / 4);
                return Ok(exit.unwrap_or(if was_busy { Exit::TimedOut } else { Exit::Silent }));
            }
        }
        if printed > MAX_OUTPUT_BYTES {
            return Ok(Exit::Flooded);
        }
    }
    Ok(exit.unwrap_or(Exit::Killed))
}

async fn forward(pipe: impl AsyncRead + Unpin, stream: Stream, lines: mpsc::Sender<(Stream, String)>) {
    let mut reader = BufReader::new(pipe);
    let mut line = Vec::new();
    while (&mut reader).take(MAX_LINE_BYTES).read_until(b'\n', &mut line).await.is_ok_and(|read| read > 0) {
        if lines.send((stream, String::from_utf8_lossy(&line).into_owned())).await.is_err() {
            return;
        }
        line.clear();
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use crate::testing::Folder;

    async fn shell(script: &str, limits: Limits) -> (Exit, Vec<String>) {
        let mut command = Command::new("sh");
        command.args(["-c", script]).env("OPENAI_API_KEY", "planted");
        let mut lines = Vec::new();
        let exit = run(command, limits, |_, line| {
            lines.push(line.to_owned());
            ControlFlow::Continue(())
        })
        .await
        .unwrap();
        (exit, lines)
    }

    const PATIENT: Limits = Limits { total: None, silence: Duration::from_secs(60) };

    #[tokio::test]
    async fn passes_on_lines_and_the_code_but_no_key() {
        let (exit, lines) = shell(r#"printf 'a\r\n[%s]' "$OPENAI_API_KEY"; exit 3"#, PATIENT).await;
        assert_eq!((exit, lines), (Exit::Code(3), vec!["a".to_owned(), "[]".to_owned()]));
    }

    #[tokio::test]
    async fn a_child_left_behind_does_not_hold_up_the_run() {
        assert_eq!(shell("sleep 600 & exit 0", PATIENT).await.0, Exit::Code(0));
    }

    #[tokio::test]
    async fn a_limit_ends_grandchildren_too() {
        let folder = Folder::with(&[]);
        let script = format!("(sleep 1; touch '{}/survived') & sleep 600", folder.path());
        assert_eq!(shell(&script, Limits { total: None, silence: Duration::from_millis(100) }).await.0, Exit::Silent);
        assert_eq!(shell("yes", Limits { total: Some(Duration::from_millis(800)), ..PATIENT }).await.0, Exit::TimedOut);
        tokio::time::sleep(Duration::from_millis(1500)).await;
        assert_eq!(folder.read("survived"), None);
    }
}
