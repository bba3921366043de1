//! Projects whose tests a change has left behind.

use itertools::Itertools;

use super::Outdated;
use crate::{
    diagnose::Culprit,
    guard::{self, Finding, Intent, Submission, Verdict},
    patch::{Change, Origin, Patch, hunks},
    project::{Base, Codebase, config::Settings},
    repair::{Proposal, harness::Sample},
    testing::path,
};

pub struct Scenario {
    /// The project now, and how it fails.
    pub sample: Sample,
    base: Codebase,
    culprits: Vec<Culprit>,
}

/// `sample` after a change to the files of `before`. One that was empty is new. Every hunk is a culprit.
pub fn outdated(before: &[(&str, &str)], mut sample: Sample) -> Scenario {
    let change_of = |(name, text): &(&str, &str)| {
        let before = (!text.is_empty()).then(|| (*text).into());
        (
            path(name),
            Change::new(before, sample.code.text(&path(name))),
        )
    };
    let change: Patch = before.iter().map(change_of).collect();
    let culprits = change.changes().flat_map(|(path, change)| {
        let [before, after] = change.texts();
        hunks(before, after).into_iter().map(|hunk| Culprit {
            path: path.clone(),
            hunk,
        })
    });
    let (base, culprits) = (sample.code.with(&change.reversed()), culprits.collect_vec());
    sample.history.uncommitted = change.clone();
    sample.history.bases = vec![Base {
        name: "HEAD".to_owned(),
        change,
        ..Base::default()
    }];
    Scenario {
        sample,
        base,
        culprits,
    }
}

impl Scenario {
    pub const INTENT: Intent = Intent::Update { base: 0 };

    pub fn outdated(&self) -> Outdated<'_> {
        let Sample {
            code,
            history,
            cause,
            ..
        } = &self.sample;
        let (change, causes) = (&history.bases[0].change, std::slice::from_ref(cause));
        Outdated {
            code,
            base: &self.base,
            change,
            history,
            causes,
            culprits: &self.culprits,
            has_generator: false,
        }
    }

    /// What the guard has against `patch` as an update.
    pub fn findings(&self, patch: &Patch) -> Vec<Finding> {
        guard::inspect(Submission {
            before: &self.sample.code,
            patch,
            origin: &Origin::Rule("update".to_owned()),
            intent: Self::INTENT,
            history: &self.sample.history,
            settings: &Settings::default(),
        })
    }

    #[track_caller]
    pub fn assert_verdict(&self, patch: &Patch, expected: Verdict) {
        let findings = self.findings(patch);
        let verdict = Verdict::of(&findings);
        assert_eq!(verdict, expected, "{findings:#?}\n{}", patch.unified_diff());
    }

    /// The text of `file` after the first of `rule`'s proposals, if it has any. The guard must accept it.
    pub fn after(&self, rule: fn(Outdated<'_>) -> Vec<Proposal>, file: &str) -> Option<String> {
        let patch = rule(self.outdated()).into_iter().next()?.patch;
        self.assert_verdict(&patch, Verdict::Accept);
        let patched = self.sample.code.with(&patch);
        Some(patched.text(&path(file)).unwrap_or_default().to_string())
    }
}
