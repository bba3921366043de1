//! Rules for tests that look too early, wait too long or reach for what is not on screen.

mod duration;
pub mod endless_animation;
pub mod lazy_row;
pub mod missing_await;
pub mod missing_pump;
pub mod off_screen;
pub mod pending_delay;
pub mod undisposed_object;

use itertools::Itertools;

use super::script::{Script, is_tester_method};
use crate::{
    diagnose::explain::Situation,
    patch::Edit,
    project::Codebase,
    repair::{Proposal, edit::Draft},
    semantic::Names,
    syntax::{Binding, Call, Declaration, Kind, Node},
};

/// One way to repair one test.
struct Change<'a> {
    summary: String,
    /// Each with a node of its file.
    edits: Vec<(Node<'a>, Edit)>,
}

/// One proposal with the first change of each failing test, one with the second, and so on.
fn proposals<'a>(
    situation: Situation<'a>,
    diagnosis: &str,
    changes: impl Fn(&Script<'a>) -> Vec<Change<'a>>,
) -> Vec<Proposal> {
    let all = Script::all(situation).iter().map(changes).collect_vec();
    let nth = |rank: usize| {
        let mut draft = Draft::new(situation.code, &situation.cause.first().test.suite);
        let changes = all
            .iter()
            .filter_map(|changes| changes.get(rank))
            .collect_vec();
        for (node, edit) in changes.iter().flat_map(|change| &change.edits) {
            draft.edit(*node, [edit.clone()]);
        }
        Some(Proposal {
            diagnosis: diagnosis.to_owned(),
            summary: changes.first()?.summary.clone(),
            patch: draft.finish(),
        })
    };
    (0..)
        .map_while(nth)
        .unique_by(|proposal| proposal.patch.clone())
        .collect()
}

/// What goes before `pump()` at `place`: `tester.`, or nothing in an extension. `None` where nothing can be awaited.
fn tester_at(code: &Codebase, place: Node<'_>) -> Option<String> {
    place
        .enclosing_function()
        .filter(|function| function.is_async())
        .and_then(|_| tester_in(code, place))
}

fn tester_in(code: &Codebase, place: Node<'_>) -> Option<String> {
    let is_tester = |binding: &Binding<'_>| match (binding.type_(), binding) {
        (Some(written), _) => written.type_name() == "WidgetTester",
        (None, Binding::Parameter(parameter, function)) => {
            let owner = function
                .body()
                .enclosing_calls()
                .next()
                .map(Call::name)
                .unwrap_or_default();
            let uses = function.body().calls().any(|call| {
                call.receiver()
                    .is_some_and(|object| object.text() == parameter.name)
                    && Names("pump* tap*").has(call.name())
            });
            owner.starts_with("testWidgets") || owner == "testGoldens" || uses
        }
        _ => false,
    };
    let extended = || {
        let mut bases = place.enclosing_type()?.bases();
        bases
            .any(|base| base.type_name() == "WidgetTester")
            .then(String::new)
    };
    // Robots often share a base class that holds it.
    let lineage = place
        .enclosing_type()
        .into_iter()
        .flat_map(|class| code.lineage(class));
    let fields = lineage
        .flat_map(Declaration::members)
        .filter(|member| member.parameters().is_empty())
        .map(Binding::Declared);
    place
        .bindings()
        .chain(fields)
        .find(is_tester)
        .map(|tester| format!("{}.", tester.name()))
        .or_else(extended)
}

/// The statements that run before `statement` in its function, the nearest first.
fn earlier(statement: Node<'_>) -> Vec<Node<'_>> {
    let own = statement
        .ancestors()
        .take_while(|around| !around.is(Kind::FunctionBody));
    let in_blocks =
        own.filter_map(|own| Some((own, own.parent().filter(|parent| parent.is(Kind::Block))?)));
    in_blocks
        .flat_map(|(own, block)| {
            block
                .children()
                .take_while(|earlier| *earlier != own)
                .collect_vec()
                .into_iter()
                .rev()
        })
        .collect()
}

fn is_assertion(call: Call<'_>) -> bool {
    ["expect", "verify", "check"]
        .iter()
        .any(|start| call.name().starts_with(start))
}

/// Whether the test's name says that it is about what happens at once, so that waiting would defeat it.
fn forbids_waiting(script: &Script<'_>) -> bool {
    let name = script.failure.test.name.to_lowercase();
    [
        "immediate",
        "instant",
        "at once",
        "right away",
        "synchronous",
        "optimistic",
        "first frame",
        "without waiting",
    ]
    .iter()
    .any(|word| name.replace("asynchronous", "").contains(word))
}
