//! Adding a library's start-up step to the suites that lack it.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::insertion::{Extent, Insertion};
use crate::{
    diagnose::explain::Situation,
    patch::Patch,
    path::RelPath,
    repair::{
        Proposal,
        edit::{
            Draft,
            statement::{before, own_statement, remove},
            wrap::unindented,
        },
        runtime::script::{Phase, Script},
    },
    syntax::{Node, Source},
    wiring::{App, Writer},
};

/// A library's start-up step.
pub struct StartUp<'s> {
    pub phase: Phase,
    /// A name by which the step is known in a test that has it. Empty if a test may have several.
    pub mark: &'s str,
    /// Its statements, as templates for [`filled`].
    pub lines: &'s [&'s str],
    pub diagnosis: &'s str,
    pub summary: &'s str,
}

impl StartUp<'_> {
    pub fn propose_if(&self, applies: bool, situation: Situation<'_>) -> Vec<Proposal> {
        let proposals = applies.then(|| self.propose(situation, |_| Some(String::new())));
        proposals.unwrap_or_default()
    }

    /// `value` spells what stands for `VALUE` in its lines.
    /// The step sets global state, so one hook serves all of a suite's groups, unless that disturbs one of them.
    pub fn propose(
        &self,
        situation: Situation<'_>,
        value: impl Fn(&mut Writer<'_>) -> Option<String>,
    ) -> Vec<Proposal> {
        let extents = [Extent::Suite, Extent::FailingTests];
        let patches = extents.map(|extent| self.patch(situation, extent, &value));
        let proposal = |patch| Proposal::new(self.diagnosis, self.summary, patch);
        patches.into_iter().dedup().map(proposal).collect()
    }

    /// Adds the step to each failing suite, or moves it up where it comes too late.
    fn patch(
        &self,
        situation: Situation<'_>,
        extent: Extent,
        value: impl Fn(&mut Writer<'_>) -> Option<String>,
    ) -> Patch {
        let mut draft = Draft::of(situation);
        for scripts in Script::all(situation).chunk_by(|a, b| a.suite.path() == b.suite.path()) {
            let (script, stop) = (&scripts[0], scripts[0].stop_in_main());
            let mut nodes = script.phases();
            let in_main = script.main().into_iter().flat_map(Node::children);
            nodes.extend(in_main.filter(|statement| statement.test_blocks().next().is_none()));
            let names = nodes.iter().flat_map(|node| node.identifiers());
            let existing = names.filter(|name| name.text() == self.mark).collect_vec();
            let is_in_time =
                |step: &Node<'_>| stop.is_none_or(|stop| script.runs_before(*step, stop));
            if existing.iter().any(is_in_time) {
                tracing::debug!("the test already has {}", self.mark);
                continue;
            }
            // Groups that have the step may rely on what they set.
            let extent = if script.suite.mentions(self.mark) {
                Extent::FailingTests
            } else {
                extent
            };
            let late = existing.first().copied().and_then(own_statement);
            if let Some((step, stop)) = late.zip(stop.and_then(own_statement))
                && step.parent() == stop.parent()
                && step != stop
            {
                draft.edit(stop, [before(stop, &[unindented(step)]), remove(step)]);
            } else if let Some(insertion) = Insertion::at_start(scripts, self.phase, extent)
                && let Some(value) = value(draft.writer(insertion.node()))
            {
                let writer = draft.writer(insertion.node());
                let line = |line: &&str| filled(writer, line).replace("VALUE", &value);
                let lines = self.lines.iter().map(line).collect_vec();
                if !lines.iter().all(|line| is_called_in(&nodes, line)) {
                    draft.edit(insertion.node(), insertion.insert(&lines));
                }
            }
        }
        draft.finish()
    }
}

/// `template`, with each `#name` spelled as the table of libraries gives it.
pub fn filled(writer: &mut Writer<'_>, template: &str) -> String {
    static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"#(\w+)").unwrap());
    let spelled = |name: &regex::Captures<'_>| writer.library_name(&name[1]);
    NAME.replace_all(template, spelled).into_owned()
}

/// Whether one of `nodes` already makes the outermost call of `statement`, in any layout.
fn is_called_in(nodes: &[Node<'_>], statement: &str) -> bool {
    let parsed = Source::new(
        RelPath::root().child("step.dart"),
        format!("step() {{ {statement} }}"),
    );
    let mut made = nodes.iter().flat_map(|node| node.calls());
    let new = parsed.calls().next();
    new.is_some_and(|new| made.any(|call| call.node().spelled_like(new.node())))
}

/// The app's start, if it leads to the code that failed, and nothing in `lib/` mentions any of `steps`.
pub fn app_skips(
    Situation { code, cause, .. }: Situation<'_>,
    steps: &[&str],
    what: &str,
) -> Option<String> {
    let (failed, app) = (
        cause.exception().place_in_app(code)?,
        App::around(code, cause.suite()),
    );
    let start = app.start_reaching(&failed.path)?.node().location();
    let fault =
        format!("The app that starts at {start} never {what}, so it fails at {failed} too.");
    let mut users = steps.iter().flat_map(|step| app.mentioning(step));
    users.next().is_none().then_some(fault)
}
