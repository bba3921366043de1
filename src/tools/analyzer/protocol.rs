//! The few shapes of the Language Server Protocol that the client reads.

use std::{collections::BTreeMap, ops};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use crate::syntax::Source;

/// From 0, with columns in UTF-16 units.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub line: usize,
    pub character: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Range {
    pub start: Position,
    pub end: Position,
}

impl Range {
    pub fn bytes_in(self, source: &Source) -> ops::Range<usize> {
        let offset = |at: Position| {
            source
                .offset_of(at.line + 1, at.character + 1)
                .unwrap_or(source.text().len())
        };
        offset(self.start)..offset(self.end)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    pub range: Range,
    #[serde(default)]
    pub severity: u8,
    #[serde(default)]
    pub code: Value,
    pub message: String,
}

impl Diagnostic {
    pub fn is_error(&self) -> bool {
        self.severity == 1
    }
}

#[derive(Deserialize)]
pub struct Published {
    pub uri: Url,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Deserialize)]
pub struct CodeAction {
    pub title: String,
    pub kind: String,
    pub diagnostics: Vec<Diagnostic>,
    pub edit: WorkspaceEdit,
}

#[derive(Deserialize)]
pub struct WorkspaceEdit {
    pub changes: BTreeMap<Url, Vec<TextEdit>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TextEdit {
    pub range: Range,
    pub new_text: String,
}
