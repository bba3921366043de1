//! Many small fixes as one proposal.

use itertools::Itertools;

use crate::{
    patch::{Edit, Patch},
    repair::Proposal,
    syntax::{Directive, Source},
};

/// Edits to one file, and what to tell the user about them.
pub struct Fix<'a> {
    source: &'a Source,
    edits: Vec<Edit>,
    diagnosis: String,
    summary: String,
}

impl<'a> Fix<'a> {
    pub fn new(source: &'a Source, edits: Vec<Edit>, diagnosis: String, summary: String) -> Self {
        Self {
            source,
            edits,
            diagnosis,
            summary,
        }
    }

    /// Its diagnosis and summary.
    pub fn told(&self) -> (String, String) {
        (self.diagnosis.clone(), self.summary.clone())
    }
}

/// All fixes as one proposal. Several errors often ask for the same edit.
pub fn proposal<'a>(fixes: impl IntoIterator<Item = Fix<'a>>) -> Vec<Proposal> {
    let fixes = fixes.into_iter().collect_vec();
    let mut patch = Patch::default();
    for Fix { source, .. } in fixes.iter().unique_by(|fix| fix.source.path()) {
        let own = fixes
            .iter()
            .filter(|fix| fix.source.path() == source.path());
        let edits = own.flat_map(|fix| fix.edits.clone());
        let edits = edits.unique_by(|edit| (edit.range.clone(), edit.text.clone()));
        patch = patch.then(&Patch::editing(source, edits).unwrap_or_default());
    }
    Vec::from_iter(described(patch, fixes.iter().map(Fix::told).collect()))
}

/// A patch with the diagnosis and summary of each of its steps.
pub fn described(patch: Patch, steps: Vec<(String, String)>) -> Option<Proposal> {
    const TOLD: usize = 3;
    let steps = steps.into_iter().unique_by(|(_, summary)| summary.clone());
    let (diagnoses, summaries): (Vec<_>, Vec<_>) = steps.unzip();
    let mut summary = summaries.iter().take(TOLD).join("; ");
    if summaries.len() > TOLD {
        summary += &format!("; and {} more", summaries.len() - TOLD);
    }
    let diagnosis = diagnoses.iter().unique().take(TOLD).join(" ");
    (!patch.is_empty()).then(|| Proposal::new(diagnosis, summary, patch))
}

/// The fixes of the imports of `files` as one proposal.
pub fn import_fixes<'a>(
    files: impl IntoIterator<Item = &'a Source>,
    fix: impl Fn(&'a Source, &Directive) -> Option<Fix<'a>>,
) -> Vec<Proposal> {
    let imports = |file: &'a Source| file.imports().map(move |import| (file, import));
    let all = files.into_iter().flat_map(imports);
    proposal(all.filter_map(|(file, import)| fix(file, import)))
}
