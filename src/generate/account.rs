//! The result of `generate`: the JSON document, and the source of its text.

use serde::Serialize;

use crate::{
    path::RelPath, probe::Risks, scan::Confidence, store::SnapshotId, syntax::Declaration,
};

#[derive(Debug, Default, Serialize)]
pub struct Generation {
    pub files: Vec<TestFile>,
    pub subjects: Vec<Subject>,
    /// Sources that were passed over as a whole.
    pub untouched: Vec<Untouched>,
    pub diff: String,
    /// The snapshot that undoes it, once it is written.
    pub applied: Option<SnapshotId>,
}

#[derive(Debug, Serialize)]
pub struct TestFile {
    pub path: RelPath,
    pub source: RelPath,
    pub tests: usize,
    /// High with real dependencies, medium with fakes, low if a repair rule had to mend the set-up.
    pub confidence: Confidence,
    /// The rules that did.
    pub repairs: Vec<String>,
}

/// A widget, function, member or type that could have tests.
#[derive(Debug, Serialize)]
pub struct Subject {
    pub name: String,
    pub path: RelPath,
    pub line: usize,
    pub tests: usize,
    /// Why it has none.
    pub skipped: Option<Skip>,
}

#[derive(Debug, Serialize)]
pub struct Untouched {
    pub path: RelPath,
    pub reason: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Skip {
    pub kind: SkipKind,
    pub reason: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum SkipKind {
    Unsafe,
    /// Private, or called only by a framework.
    Indirect,
    Varies,
    NoInput,
    Fails,
    NothingToAssert,
}

impl SkipKind {
    pub fn because(self, reason: impl ToString) -> Skip {
        let reason = reason.to_string();
        Skip { kind: self, reason }
    }
}

impl Skip {
    pub(super) fn for_risks(Risks { hazard, chance }: &Risks) -> Option<Self> {
        match hazard {
            Some(hazard) => Some(SkipKind::Unsafe.because(hazard)),
            None => Some(SkipKind::Varies.because(chance.as_ref()?)),
        }
    }
}

impl Subject {
    pub(super) fn new(name: String, declaration: Declaration<'_>) -> Self {
        let at = declaration.name_node().unwrap_or(declaration.node());
        Self {
            name,
            path: at.source().path().clone(),
            line: at.line(),
            tests: 0,
            skipped: None,
        }
    }
}

impl Generation {
    /// Completes "Write …".
    pub fn what(&self) -> String {
        if self.files.is_empty() {
            "the harness".to_owned()
        } else {
            crate::words::counted(self.tests(), "test")
        }
    }

    pub fn tests(&self) -> usize {
        self.files.iter().map(|file| file.tests).sum()
    }
}
