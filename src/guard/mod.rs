//! Deciding whether a patch is safe and honest, before it is ever executed.
//!
//! A change to test code must be proven to consist of set-up ([`test_edit`]). Any other code may change
//! freely, except in the ways that [`checks`] look for. No check performs I/O.

mod checks;
mod foreign;
#[cfg(test)]
mod javascript_tests;
mod objection;
mod scene;
mod test_edit;
#[cfg(test)]
mod testing;
#[cfg(test)]
mod tests;
mod vocabulary;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub use checks::{CHECKS, Check};
pub use foreign::{Folders, Foreign};

use self::{objection::Objection, scene::Scene};
use crate::{
    patch::{Origin, Patch},
    path::RelPath,
    project::{Codebase, History, config::Settings},
    semantic::marks,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Accept,
    /// Not provably safe. A person may approve it; `--apply` never does.
    Review,
    Reject,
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
#[derive(Clone, Debug)]
pub struct Cleared {
    patch: Patch,
    origin: Origin,
    findings: Vec<Finding>,
}

impl Cleared {
    pub fn patch(&self) -> &Patch {
        &self.patch
    }

    /// The same edits, as they read in `code`, unless they overlap what is there.
    pub fn rebased(&self, code: &Codebase) -> Option<Self> {
        Some(Self {
            patch: code.rebase(&self.patch).ok()?,
            ..self.clone()
        })
    }

    pub fn origin(&self) -> &Origin {
        &self.origin
    }

    /// The same patch, with more reasons for a person to look at it.
    #[must_use]
    pub fn doubting(mut self, findings: impl IntoIterator<Item = Finding>) -> Self {
        self.findings = self.findings.into_iter().chain(findings).unique().collect();
        self
    }

    /// Why a person must approve it. Empty if it is accepted.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }
}

/// Every finding of every check, the gravest first.
pub fn inspect(submission: Submission<'_>) -> Vec<Finding> {
    inspect_and_quote(submission)
        .into_iter()
        .map(|quoted| quoted.finding)
        .collect()
}

/// Like [`inspect`], with the code of each finding.
pub fn inspect_and_quote(submission: Submission<'_>) -> Vec<Quoted> {
    let after = submission.before.with(submission.patch);
    let scene = Scene::new(submission, &after, |path| {
        !is_owned(submission, &after, path)
    });
    let quoted = CHECKS.iter().flat_map(|check| {
        (check.run)(&scene)
            .into_iter()
            .map(|it| it.raised_by(check))
    });
    let place = |Quoted { finding, .. }: &Quoted| {
        (finding.path.clone(), finding.line, finding.check.clone())
    };
    quoted
        .sorted_by_key(|it| (std::cmp::Reverse(it.finding.verdict), place(it)))
        .unique_by(place)
        .collect()
}

/// Whether a rename in older commits could answer the finding.
pub fn may_need_history(finding: &Finding) -> bool {
    finding.check == test_edit::CHECK.name
}

/// Clears the patch, or gives the findings that reject it.
pub fn clear(submission: Submission<'_>) -> Result<Cleared, Vec<Finding>> {
    let findings = inspect(submission);
    if findings
        .iter()
        .any(|finding| finding.verdict == Verdict::Reject)
    {
        return Err(findings);
    }
    Ok(Cleared {
        patch: submission.patch.clone(),
        origin: submission.origin.clone(),
        findings,
    })
}

/// Whether the patch's author has the right to write this file as it likes. It never has outside the project.
fn is_owned(
    Submission { before, origin, .. }: Submission<'_>,
    after: &Codebase,
    path: &RelPath,
) -> bool {
    let has_right = match origin {
        Origin::Generator => before.is_generated(path) || after.is_generated(path),
        Origin::Generate => {
            after.is_test_code(path)
                && after
                    .source(path)
                    .is_some_and(|it| marks::is_regenerated(before.source(path), it))
        }
        Origin::Explore => before.is_goal_file(path),
        Origin::Rule(_) | Origin::Model(_) | Origin::External => false,
    };
    has_right && checks::path::unsafe_place(before, path).is_none()
}
