//! Rules for tests that look too early, wait too long or reach for what is not on screen.

pub mod bloc_wait;
mod duration;
pub mod endless_animation;
pub mod lazy_row;
pub mod missing_await;
pub mod missing_pump;
pub mod off_screen;
pub mod pending_delay;
pub mod undisposed_object;

use itertools::Itertools;

use super::script::Script;
use crate::{
    diagnose::explain::Situation,
    patch::Edit,
    project::Codebase,
    repair::{
        Proposal,
        edit::{
            Draft,
            statement::{after, before},
        },
    },
    semantic::Names,
    syntax::{Binding, Call, Declaration, Kind, Node},
};

const AT_ONCE: &[&str] = &[
    "immediate",
    "instant",
    "at once",
    "right away",
    "synchronous",
    "optimistic",
    "first frame",
    "without waiting",
];

/// One way to repair one test.
struct Remedy<'a> {
    summary: String,
    /// Each with a node of its file.
    edits: Vec<(Node<'a>, Edit)>,
}

impl<'a> Remedy<'a> {
    /// Runs `lines` before `statement`.
    fn before(statement: Node<'a>, lines: &[String], summary: String) -> Self {
        let edits = vec![(statement, before(statement, lines))];
        Self { summary, edits }
    }

    fn after(statement: Node<'a>, lines: &[String], summary: String) -> Self {
        let edits = vec![(statement, after(statement, lines))];
        Self { summary, edits }
    }

    /// Ends the test with `line`, unless it already does.
    fn at_end(last: Node<'a>, line: String, summary: String) -> Option<Self> {
        (last.text() != line).then(|| Self::after(last, &[String::new(), line], summary))
    }
}

/// One proposal with the first remedy of each failing test, one with the second, and so on.
fn proposals<'a, Remedies: IntoIterator<Item = Remedy<'a>>>(
    situation: Situation<'a>,
    diagnosis: &str,
    remedies: impl Fn(&Script<'a>) -> Remedies,
) -> Vec<Proposal> {
    let of_script = |script| remedies(&script).into_iter().collect_vec();
    let all = Vec::from_iter(Script::all(situation).into_iter().map(of_script));
    let nth = |rank: usize| {
        let mut draft = Draft::of(situation);
        let chosen = all
            .iter()
            .filter_map(|remedies| remedies.get(rank))
            .collect_vec();
        for (node, edit) in chosen.iter().flat_map(|remedy| &remedy.edits) {
            draft.edit(*node, [edit.clone()]);
        }
        Some(Proposal::new(
            diagnosis,
            &chosen.first()?.summary,
            draft.finish(),
        ))
    };
    let ranked = (0..).map_while(nth);
    ranked
        .unique_by(|proposal| proposal.patch.clone())
        .collect()
}

/// What goes before `pump()` at `place`: `tester.`, or nothing in an extension. `None` where nothing can be awaited.
fn tester_at(code: &Codebase, place: Node<'_>) -> Option<String> {
    let can_await = place.enclosing_function()?.is_async();
    can_await.then(|| tester_in(code, place))?
}

fn tester_in(code: &Codebase, place: Node<'_>) -> Option<String> {
    let is_tester = |binding: &Binding<'_>| match (binding.type_(), binding) {
        (Some(written), _) => written.type_name() == "WidgetTester",
        (None, Binding::Parameter(parameter, function)) => {
            let owner = function.body().enclosing_calls().next();
            let is_own = |object: Node<'_>| object.text() == parameter.name;
            let uses = |call: Call<'_>| {
                call.receiver().is_some_and(is_own) && Names("pump* tap*").has(call.name())
            };
            owner.is_some_and(|owner| Names("testWidgets* testGoldens").has(owner.name()))
                || function.body().calls().any(uses)
        }
        _ => false,
    };
    let class = place.enclosing_type();
    // Robots often share a base class that holds it.
    let lineage = class.into_iter().flat_map(|class| code.lineage(class));
    let members = lineage.flat_map(Declaration::members);
    let fields = members.filter(|member| member.parameters().is_empty());
    let mut bindings = place.bindings().chain(fields.map(Binding::Declared));
    match bindings.find(is_tester) {
        Some(tester) => Some(format!("{}.", tester.name())),
        None => class?
            .bases()
            .any(|base| base.type_name() == "WidgetTester")
            .then(String::new),
    }
}

/// The statements that run before `statement` in its function, the nearest first.
fn earlier(statement: Node<'_>) -> Vec<Node<'_>> {
    let mut earlier = Vec::new();
    for own in statement
        .ancestors()
        .take_while(|around| !around.is(Kind::FunctionBody))
    {
        if let Some(block) = own.parent().filter(|parent| parent.is(Kind::Block)) {
            let above = block.children().take_while(|above| *above != own);
            earlier.extend(above.collect_vec().into_iter().rev());
        }
    }
    earlier
}

/// Whether the test's name says that it is about what happens at once, so that waiting would defeat it.
fn forbids_waiting(script: &Script<'_>) -> bool {
    let name = script.failure.test.name.to_lowercase();
    let name = name.replace("asynchronous", "");
    let Some(phrase) = AT_ONCE.iter().find(|phrase| name.contains(*phrase)) else {
        return false;
    };
    tracing::debug!("no wait is added: the test's name says {phrase:?}");
    true
}
