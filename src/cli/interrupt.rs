//! Ending on a signal, whatever the command's own thread is doing.

use std::{
    io::{self, IsTerminal},
    process,
    sync::{Mutex, PoisonError},
    thread,
    time::Duration,
};

use super::{Exit, print_error};
use crate::{platform, report, runner::process::cleanup, store};

/// For the last words, in case nobody reads the pipe that they go to.
const PATIENCE: Duration = Duration::from_secs(2);

/// Whether the command has begun to print its result. An interrupt takes the lock and never gives it back.
static HAS_ANSWERED: Mutex<bool> = Mutex::new(false);

/// From now on, a signal ends the process from the runtime's worker thread.
pub fn listen(json: bool) -> io::Result<()> {
    let interrupted = platform::interrupted()?;
    tokio::spawn(async move {
        interrupted.await;
        end(json);
    });
    Ok(())
}

/// Comes before a result is printed. After an interrupt it never returns, since the result would be that of the kill.
pub fn begin_answer() {
    *HAS_ANSWERED.lock().unwrap_or_else(PoisonError::into_inner) = true;
}

/// Lets the worker see a signal that has come already: Ctrl-C also reaches git, whose failure can be noticed first.
pub async fn catch_up() {
    tokio::time::sleep(Duration::from_millis(10)).await;
}

fn end(json: bool) -> ! {
    let has_answered = HAS_ANSWERED.lock().unwrap_or_else(PoisonError::into_inner);
    let message = match store::stop_writing() {
        Some(written) => format!("interrupted after {written}"),
        None => "interrupted; no file was changed".to_owned(),
    };
    cleanup::finish();
    let _no_new_git = platform::hold_process_starts();
    cleanup::end_git();
    thread::spawn(|| {
        thread::sleep(PATIENCE);
        process::exit(Exit::Interrupted as i32);
    });
    // The lock keeps the spinner from drawing itself again.
    let stderr = io::stderr().lock();
    if stderr.is_terminal() {
        report::eprint(&format!("\r{}\r", " ".repeat(textwrap::termwidth())));
    }
    print_error(&message, json && !*has_answered);
    process::exit(Exit::Interrupted as i32)
}
