//! Hiding secrets from prompts, the terminal and reports.

use std::{borrow::Cow, sync::LazyLock};

use regex::Regex;

use crate::path::RelPath;

/// The variables that hold provider keys. No test process sees them.
pub const KEY_VARIABLES: &[&str] = &[
    "TESTMEND_API_KEY",
    "OPENAI_API_KEY",
    "GEMINI_API_KEY",
    "GOOGLE_API_KEY",
    "XAI_API_KEY",
    "GROK_API_KEY",
    "OLLAMA_API_KEY",
];

const MASK: &str = "[masked]";

/// `text` with each secret replaced by a mask. Lines keep their numbers.
pub fn mask(text: &str) -> Cow<'_, str> {
    static KEY: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\b(?:sk[-_]|AIza|ghp_|AKIA)[\w-]{16,}").unwrap());
    KEY.replace_all(text, MASK)
}

/// The byte ranges of the secrets in `text`, in order, each with the mask that [`mask`] puts there.
pub fn secrets(text: &str) -> Vec<(std::ops::Range<usize>, String)> {
    static KEY: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\b(?:sk[-_]|AIza|ghp_|AKIA)[\w-]{16,}").unwrap());
    KEY.find_iter(text).map(|key| (key.range(), MASK.to_owned())).collect()
}

/// Whether `text` holds a mask, which must never be written to a file.
pub fn holds_mask(text: &str) -> bool {
    text.contains(MASK)
}

/// Whether a file exists to hold secrets, so that it is never read into a prompt.
pub fn is_secret_file(path: &RelPath) -> bool {
    path.file_name().starts_with(".env")
}
