//! Deciding whether a patch is safe and honest, before it is ever executed.

use serde::{Deserialize, Serialize};

use crate::{
    patch::{Origin, Patch},
    path::RelPath,
    project::{Codebase, History, config::Settings},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Accept,
    /// Not provably safe. A person may approve it; `--apply` never does.
    Review,
    Reject,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// The name of the check, as `--allow` takes it.
    pub check: String,
    pub verdict: Verdict,
    pub path: RelPath,
    pub line: usize,
    pub reason: String,
}

/// A patch, and all that the guard may know about it.
#[derive(Clone, Copy)]
pub struct Submission<'a> {
    /// The project without the patch.
    pub before: &'a Codebase,
    pub patch: &'a Patch,
    pub origin: &'a Origin,
    pub history: &'a History,
    pub settings: &'a Settings,
}

/// A patch that the guard did not reject. Only these are ever run or written.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Cleared {
    patch: Patch,
    findings: Vec<Finding>,
}

impl Cleared {
    pub fn patch(&self) -> &Patch {
        &self.patch
    }

    /// Why a person must approve it. Empty if it is accepted.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// The same change, carried over to `code`.
    pub fn rebased(&self, code: &Codebase) -> Option<Self> {
        Some(Self { patch: code.rebase(&self.patch).ok()?, findings: self.findings.clone() })
    }
}

/// Every finding of every check.
pub fn inspect(submission: Submission<'_>) -> Vec<Finding> {
    let outside = submission
        .patch
        .paths()
        .filter(|path| submission.before.package_of(path).is_none() || submission.before.is_linked(path));
    let finding = |path: &RelPath| Finding {
        check: "path".to_owned(),
        verdict: Verdict::Reject,
        path: path.clone(),
        line: 1,
        reason: "the file lies outside the project or behind a link".to_owned(),
    };
    outside.map(finding).collect()
}

/// Clears the patch, or gives the findings that reject it.
pub fn clear(submission: Submission<'_>) -> Result<Cleared, Vec<Finding>> {
    let findings = inspect(submission);
    if findings.iter().any(|finding| finding.verdict == Verdict::Reject) {
        return Err(findings);
    }
    Ok(Cleared { patch: submission.patch.clone(), findings })
}
