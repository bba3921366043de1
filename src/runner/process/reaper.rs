//! A parent for each run, which adopts every process that the run abandons. Only Linux allows that.
//!
//! Without it, a server that a test has detached cannot be found again, and killed processes stay in the table for as
//! long as the system's first process neglects them, which in many containers is for ever.

use std::{env, thread, time::Duration};

use sysinfo::ProcessesToUpdate;
use tokio::process::Command;

use super::table::Table;
use crate::platform;

/// The argument that makes testmend a reaper. The command follows it.
pub const ARGUMENT: &str = "--internal-reaper";
/// What a shell exits with for the same reason.
const CANNOT_START: i32 = 126;
const ATTEMPTS: usize = 200;
const PAUSE: Duration = Duration::from_millis(5);

/// `command` below a reaper. `None` for a program that is missing, so that starting it gives the usual error.
pub(super) fn around(command: &Command) -> Option<Command> {
    let (command, mut reaper) = (command.as_std(), Command::new(platform::reaper_program()?));
    let folder = command.get_current_dir().unwrap_or(".".as_ref());
    which::which_in(command.get_program(), env::var_os("PATH"), folder).ok()?;
    reaper
        .arg(ARGUMENT)
        .arg(command.get_program())
        .args(command.get_args())
        .current_dir(folder);
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => reaper.env(name, value),
            None => reaper.env_remove(name),
        };
    }
    Some(reaper)
}

/// The reaper's whole life: it runs the command in its arguments, ends what is left, and exits as the command did.
pub fn run() -> ! {
    let mut words = env::args_os().skip(2);
    let mut command = std::process::Command::new(words.next().unwrap_or_default());
    let code = platform::run_and_reap(command.args(words), || kill_all_below(std::process::id()));
    std::process::exit(code.unwrap_or_else(|error| {
        eprintln!("cannot start {}: {error}", command.get_program().display());
        CANNOT_START
    }))
}

/// Ends the run below `reaper`, and gives that a moment to collect the dead and go.
pub(super) fn end(reaper: u32) {
    for _ in 0..ATTEMPTS {
        if !Table::of(ProcessesToUpdate::Some(&[sysinfo::Pid::from_u32(reaper)]))
            .is_some_and(|table| table.is_running(reaper))
        {
            return;
        }
        kill_all_below(reaper);
        thread::sleep(PAUSE);
    }
}

fn kill_all_below(reaper: u32) {
    if let Some(table) = Table::read() {
        let mut below = table.tree(reaper);
        below.retain(|pid| pid.as_u32() != reaper);
        table.kill(&below);
    }
}
