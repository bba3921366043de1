//! Rules for what the app does when it starts, and a test has to do for itself.

pub mod already_registered;
pub mod binding;
pub mod database_factory;
pub mod dotenv;
pub mod fallback_value;
pub mod hydrated_storage;
mod insertion;
pub mod locale_data;
pub mod missing_dummy;
pub mod missing_plugin;
pub mod network_image;
pub mod preferences;
pub mod unregistered_service;
pub mod unset_variable;

use itertools::Itertools;

use self::insertion::{Insertion, Reach};
use super::script::{Phase, Script};
use crate::{
    diagnose::explain::Situation,
    patch::Patch,
    repair::{
        Proposal,
        edit::{
            Draft,
            statement::{before, own_statement, remove},
            wrap::unindented,
        },
    },
    syntax::Node,
    wiring::{App, Writer},
};

/// A library's start-up step.
struct StartUp<'s> {
    phase: Phase,
    /// A name by which the step is known in a test that has it. Empty if a test may have several.
    mark: &'s str,
    diagnosis: &'s str,
    summary: &'s str,
}

impl StartUp<'_> {
    /// The step sets global state, so one hook serves all of a suite's groups, unless that disturbs one of them.
    fn propose(
        &self,
        situation: Situation<'_>,
        write: impl Fn(&mut Writer<'_>) -> Vec<String>,
    ) -> Vec<Proposal> {
        let proposal = |patch| Proposal {
            diagnosis: self.diagnosis.to_owned(),
            summary: self.summary.to_owned(),
            patch,
        };
        [Reach::Suite, Reach::FailingTests]
            .into_iter()
            .map(|reach| self.patch(situation, reach, &write))
            .dedup()
            .map(proposal)
            .collect()
    }

    /// Adds the step to each failing suite, or moves it up where it comes too late.
    fn patch(
        &self,
        situation: Situation<'_>,
        reach: Reach,
        write: impl Fn(&mut Writer<'_>) -> Vec<String>,
    ) -> Patch {
        let mut draft = Draft::new(situation.code, &situation.cause.first().test.suite);
        for scripts in Script::all(situation).chunk_by(|a, b| a.suite.path() == b.suite.path()) {
            let (script, stop) = (&scripts[0], scripts[0].stop_in_main());
            let around = script
                .main()
                .into_iter()
                .flat_map(Node::children)
                .filter(|it| it.test_blocks().next().is_none());
            let nodes = script.phases().into_iter().chain(around).collect_vec();
            let existing = nodes
                .iter()
                .flat_map(|node| node.identifiers())
                .filter(|name| name.text() == self.mark)
                .collect_vec();
            if existing
                .iter()
                .any(|step| stop.is_none_or(|stop| script.runs_before(*step, stop)))
            {
                continue;
            }
            // Groups that have the step may rely on what they set.
            let reach = if script.suite.mentions(self.mark) {
                Reach::FailingTests
            } else {
                reach
            };
            let late = existing
                .first()
                .and_then(|step| own_statement(*step))
                .zip(stop.and_then(own_statement));
            if let Some((step, stop)) =
                late.filter(|(step, stop)| step.parent() == stop.parent() && step != stop)
            {
                draft.edit(stop, [before(stop, &[unindented(step)]), remove(step)]);
            } else if let Some(insertion) = Insertion::at_start(scripts, self.phase, reach) {
                let lines = write(draft.writer(insertion.node()));
                let is_new = |line: &String| {
                    !nodes
                        .iter()
                        .any(|node| node.text().contains(line.trim_end_matches(';')))
                };
                if lines.iter().any(is_new) {
                    draft.edit(insertion.node(), insertion.insert(&lines));
                }
            }
        }
        draft.finish()
    }
}

/// The app's start, if it leads to the code that failed, and nothing in `lib/` mentions any of `steps`.
fn app_skips(
    Situation { code, cause, .. }: Situation<'_>,
    steps: &[&str],
    what: &str,
) -> Option<String> {
    let failed = cause
        .exception()
        .locations()
        .find(|at| !code.is_test_code(&at.path))?;
    let app = App::around(code, &cause.first().test.suite);
    let start = app.start_reaching(&failed.path).filter(|_| {
        steps
            .iter()
            .all(|step| app.mentioning(step).next().is_none())
    })?;
    Some(format!(
        "The app that starts at {} never {what}, so it fails at {failed} too.",
        start.node().location()
    ))
}

pub fn fault_in_app(situation: Situation<'_>) -> Option<String> {
    [
        locale_data::fault,
        dotenv::fault,
        hydrated_storage::fault,
        unregistered_service::fault,
    ]
    .iter()
    .find_map(|fault| fault(situation))
}
