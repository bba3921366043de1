//! What a check has against a patch.

use super::{Check, Finding, Quoted, Verdict};
use crate::{path::RelPath, syntax::Node};

const MAX_QUOTED_CHARS: usize = 60;

#[derive(Debug)]
pub struct Objection {
    pub verdict: Verdict,
    path: RelPath,
    line: usize,
    source: Option<String>,
    reason: String,
}

/// Something that an objection can point at.
pub trait Place {
    fn object(self, verdict: Verdict, reason: String) -> Objection;
}

impl Place for Node<'_> {
    fn object(self, verdict: Verdict, reason: String) -> Objection {
        let (file, line) = (self.source(), self.line());
        Objection {
            verdict,
            path: file.path().clone(),
            line,
            source: file.line_text(line).map(str::to_owned),
            reason,
        }
    }
}

impl Place for &RelPath {
    fn object(self, verdict: Verdict, reason: String) -> Objection {
        Objection {
            verdict,
            path: self.clone(),
            line: 1,
            source: None,
            reason,
        }
    }
}

pub fn reject(place: impl Place, reason: impl Into<String>) -> Objection {
    place.object(Verdict::Reject, reason.into())
}

pub fn review(place: impl Place, reason: impl Into<String>) -> Objection {
    place.object(Verdict::Review, reason.into())
}

/// Code as a reason quotes it: on one line, shortened and in backticks.
pub fn quote(node: Node<'_>) -> String {
    // Masked first, since half a secret is no longer recognised.
    let text = crate::mask::mask(node.text())
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ");
    let cut = text
        .char_indices()
        .nth(MAX_QUOTED_CHARS)
        .map(|(end, _)| format!("`{}…`", &text[..end]));
    cut.unwrap_or_else(|| format!("`{text}`"))
}

impl Objection {
    pub fn on_line(self, line: usize) -> Self {
        Self { line, ..self }
    }

    pub fn raised_by(self, check: &Check) -> Quoted {
        let Self {
            verdict,
            path,
            line,
            source,
            reason,
        } = self;
        Quoted {
            finding: Finding {
                check: check.name.to_owned(),
                verdict,
                path,
                line,
                reason,
            },
            source,
        }
    }
}
