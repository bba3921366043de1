//! The project's JSON files.

use serde_json::Value;

use super::Codebase;
use crate::path::RelPath;

impl Codebase {
    /// A JSON file, with comments or without. It is null if it is missing or damaged.
    pub fn json(&self, path: &RelPath) -> Value {
        let parse = |text: &str| {
            jsonc_parser::parse_to_serde_value(
                text.trim_start_matches('\u{feff}'),
                &Default::default(),
            )
            .ok()
        };
        self.text(path)
            .and_then(|text| parse(&text))
            .unwrap_or_default()
    }
}
