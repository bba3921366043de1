//! Small pieces of English, and lists of names.

mod names;

pub use names::Names;

/// Such as "1 test" or "3 suites".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `text` with a full stop, unless it has an ending. What a tool or a test says often has none.
pub fn sentence(text: &str) -> String {
    let text = text.trim_end();
    format!(
        "{text}{}",
        if text.ends_with(['.', '?', '!', '…']) {
            ""
        } else {
            "."
        }
    )
}
