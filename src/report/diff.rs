//! Unified diffs for the terminal.

use anstyle::{AnsiColor, Style};

use super::{BOLD, escape::safe_block};

pub fn coloured_diff(diff: &str) -> String {
    let mut is_header = false;
    let mut coloured = String::new();
    for line in safe_block(diff).lines() {
        is_header = line.starts_with("diff --git ") || (is_header && !line.starts_with("@@"));
        let style = match line.as_bytes().first() {
            Some(b'-' | b'+') if is_header => BOLD,
            // The other headers are for git.
            _ if is_header => continue,
            Some(b'+') => AnsiColor::Green.on_default(),
            Some(b'-') => AnsiColor::Red.on_default(),
            Some(b'@') => AnsiColor::Cyan.on_default(),
            _ => Style::new(),
        };
        coloured += &format!("{style}{line}{style:#}\n");
    }
    coloured
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{patch::Patch, testing::path};

    #[test]
    fn a_new_file_is_shown_without_gits_headers() {
        let coloured = coloured_diff(&Patch::creating(path("a.dart"), "a\n").unified_diff());
        assert!(
            anstream::adapter::strip_str(&coloured)
                .to_string()
                .starts_with("--- /dev/null\n+++ b/a.dart\n@@")
        );
    }
}
