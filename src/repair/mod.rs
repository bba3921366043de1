//! From causes to candidate patches, by rule. Rules read text and evidence, and perform no I/O.

pub mod compile;
pub mod edit;
#[cfg(test)]
pub mod harness;
pub mod put_back;
pub mod runtime;

pub use runtime::{doubt, fault_in_app};

use crate::{
    diagnose::{Symptom, explain::Situation},
    patch::Patch,
    project::Package,
};

/// One kind of failure that has a known repair.
pub struct Rule {
    pub name: &'static str,
    /// What it repairs and how, for the table of rules in the docs.
    #[cfg_attr(not(test), expect(dead_code, reason = "a test holds the docs to it"))]
    pub about: &'static str,
    /// The likeliest repair first. Empty if the rule does not apply.
    pub propose: fn(Situation<'_>) -> Vec<Proposal>,
}

impl Rule {
    /// What the questions that it asks log within this span says why it stayed silent.
    fn proposals(&self, situation: Situation<'_>) -> Vec<Proposal> {
        let _span = tracing::debug_span!("rule", name = self.name).entered();
        let proposals = (self.propose)(situation);
        tracing::debug!(test = %situation.cause.first().test, proposals = proposals.len());
        proposals
    }
}

#[derive(Clone, Debug)]
pub struct Proposal {
    /// Why the tests fail, in a sentence or two.
    pub diagnosis: String,
    /// What the patch does, such as "Wrap CouponField in a Scaffold".
    pub summary: String,
    pub patch: Patch,
}

impl Proposal {
    pub fn new(diagnosis: impl Into<String>, summary: impl Into<String>, patch: Patch) -> Self {
        Self {
            diagnosis: diagnosis.into(),
            summary: summary.into(),
            patch,
        }
    }
}

/// A proposal that has yet to pass the guard and a trial.
#[derive(Clone, Debug)]
pub struct Candidate {
    pub rule: &'static str,
    pub proposal: Proposal,
}

pub fn candidates(situation: Situation<'_>) -> Vec<Candidate> {
    let package = situation.code.package_of(situation.cause.suite());
    if !package.is_some_and(Package::is_dart) {
        return Vec::new();
    }
    if situation.cause.symptom == Symptom::CompileError {
        return compile::candidates(situation);
    }
    let mut candidates = Vec::new();
    for rule in runtime::RULES {
        let (rule, proposals) = (rule.name, rule.proposals(situation));
        candidates.extend(
            proposals
                .into_iter()
                .map(|proposal| Candidate { rule, proposal }),
        );
    }
    candidates.retain(|candidate| !candidate.proposal.patch.is_empty());
    candidates
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn the_manual_lists_every_rule_as_it_describes_itself() {
        let listed = include_str!("../../docs/rules.md")
            .lines()
            .filter(|line| line.starts_with("| `"))
            .join("\n");
        let rules = compile::RULES.iter().chain(runtime::RULES);
        let rows = rules
            .map(|rule| format!("| `{}` | {} |", rule.name, rule.about))
            .join("\n");
        assert!(
            listed == rows,
            "the rows of docs/rules.md should be:\n{rows}"
        );
    }
}
