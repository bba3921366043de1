//! The shell in which npm runs scripts: `sh`, or `cmd.exe` on Windows.

use tokio::process::Command;

#[cfg(unix)]
pub fn command(line: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", line]);
    command
}

#[cfg(windows)]
pub fn command(line: &str) -> Command {
    let mut command = Command::new("cmd.exe");
    command
        .args(["/d", "/s", "/c"])
        .raw_arg(format!("\"{line}\""));
    command
}

pub fn quote(word: &str) -> String {
    if cfg!(windows) {
        format!("\"{}\"", word.replace('"', "\"\""))
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// A word as a person would type it: quoted only if it must be.
pub fn typed(word: &str) -> String {
    let is_plain = word
        .chars()
        .all(|c| c.is_alphanumeric() || "_-./".contains(c));
    if is_plain {
        word.to_owned()
    } else {
        quote(word)
    }
}

/// A command that keeps `NAME=value` in force for those after it.
pub fn export(assignment: &str) -> String {
    if cfg!(windows) {
        format!("set \"{}\"", assignment.replace('"', ""))
    } else {
        format!("export {assignment}")
    }
}
