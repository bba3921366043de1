//! Set-up repairs that may hide a fault of the app, and the probes that can tell by running it.

mod ancestor;
mod animation;

use serde::de::DeserializeOwned;

use super::start_up::unregistered_service;
use crate::{
    diagnose::{TestId, explain::Situation},
    patch::Patch,
    project::Codebase,
};

/// Starts the line on which a probe prints what it saw, as JSON.
pub(super) const MARK: &str = "testmend-probe:";

pub struct Doubt<'a> {
    /// What a person must check, unless the probe settles it.
    pub question: String,
    pub probe: Option<Probe<'a>>,
}

/// A run with testmend's own code added. Its tests fail on purpose, since only a failing test's output is kept.
pub struct Probe<'a> {
    pub instruments: Patch,
    pub tests: Vec<TestId>,
    judge: Judge<'a>,
}

type Judge<'a> = Box<dyn Fn(&str) -> Option<Evidence> + 'a>;

/// Ordered from the best to the worst.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    AppIsRight,
    Inconclusive,
    AppIsWrong(String),
}

/// The doubt about any repair of the cause that changes only test code and leaves the project as `repaired`.
pub fn about<'a>(situation: Situation<'a>, repaired: &'a Codebase) -> Option<Doubt<'a>> {
    let of_service = || {
        let (question, probe) = (unregistered_service::question(situation)?, None);
        Some(Doubt { question, probe })
    };
    ancestor::doubt(situation)
        .or_else(of_service)
        .or_else(|| animation::doubt(situation, repaired))
}

impl<'a> Probe<'a> {
    fn new<Report: DeserializeOwned>(
        instruments: Patch,
        tests: Vec<TestId>,
        judge: impl Fn(Report) -> Evidence + 'a,
    ) -> Self {
        Self {
            instruments,
            tests,
            judge: Box::new(move |json| serde_json::from_str(json).ok().map(&judge)),
        }
    }

    /// What the output of one of its tests shows.
    pub fn evidence(&self, printed: &str) -> Evidence {
        let report = printed.lines().find_map(|line| line.strip_prefix(MARK));
        let evidence = report.and_then(&self.judge);
        evidence.unwrap_or(Evidence::Inconclusive)
    }
}
