//! What the guard tells about a patch.

use serde::{Deserialize, Serialize};

use crate::path::RelPath;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Accept,
    /// Not provably safe. A person may approve it; `--apply` never does.
    Review,
    Reject,
}

impl Verdict {
    /// That of the gravest finding.
    pub fn of<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Self {
        let verdicts = findings.into_iter().map(|finding| finding.verdict);
        verdicts.max().unwrap_or(Self::Accept)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Finding {
    /// The name of the check, as `--allow` takes it.
    pub check: String,
    pub verdict: Verdict,
    pub path: RelPath,
    /// A line of the patched file or, if the finding is about removed code, of the unpatched one.
    pub line: usize,
    pub reason: String,
}

impl Finding {
    pub const UNDO: &str = "undo";
    pub(super) const UNDO_ADVICE: &str = "if you meant the change, the test is out of date";

    /// A patch that `does` something to the user's own change.
    pub fn undo(path: RelPath, line: usize, does: &str) -> Self {
        Self {
            check: Self::UNDO.to_owned(),
            verdict: Verdict::Review,
            path,
            line,
            reason: format!("{does}; {}", Self::UNDO_ADVICE),
        }
    }

    /// A gap in a proof, which only a person can accept.
    pub fn unproven(path: RelPath, reason: String) -> Self {
        Self {
            check: "unproven".to_owned(),
            verdict: Verdict::Review,
            path,
            line: 1,
            reason,
        }
    }
}

/// A finding, with the line of code that it is about.
#[derive(Clone, Debug, Serialize)]
pub struct Quoted {
    #[serde(flatten)]
    pub finding: Finding,
    /// Absent if the finding is about the whole file.
    pub source: Option<String>,
}
