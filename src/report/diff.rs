//! Unified diffs for the terminal.

use anstyle::{AnsiColor, Style};

use super::{BOLD, safe};

pub fn coloured_diff(diff: &str) -> String {
    let mut is_header = false;
    let mut coloured = String::new();
    for line in safe(diff).lines() {
        is_header = line.starts_with("diff --git ") || (is_header && !line.starts_with("@@"));
        let style = match line.as_bytes().first() {
            Some(b'd') if is_header => continue,
            _ if is_header => BOLD,
            Some(b'+') => AnsiColor::Green.on_default(),
            Some(b'-') => AnsiColor::Red.on_default(),
            Some(b'@') => AnsiColor::Cyan.on_default(),
            _ => Style::new(),
        };
        coloured += &format!("{style}{line}{style:#}\n");
    }
    coloured
}
