//! New tests beside old ones. They may check what they like, but not work on the old ones' behalf.

use super::{Objections, Proof, call_of, is_assertion};
use crate::{
    guard::{
        objection::{Objection, quote, reject, review},
        vocabulary::set_up::{IMMUTABLE_TYPES, SCREEN_SETTINGS},
    },
    syntax::{Call, Declaration, DeclarationKind, Kind, Node, TestBlockKind},
};

pub(super) fn judge<'a>(proof: &Proof<'_, 'a>, test: Node<'a>) -> Objections {
    let solo = test
        .test_blocks()
        .filter_map(|block| block.call.named("solo"));
    let mut objections: Objections = solo
        .map(|flag| reject(flag, "`solo` skips every other test"))
        .collect();
    let mut old_tests = proof
        .old_root
        .test_blocks()
        .filter(|block| block.kind == TestBlockKind::Test);
    // Tests run in order, so the last one can prepare nothing. Statements of a group run before them all.
    let is_last = old_tests.next().is_none() || runs_last(proof, test);
    let runs_early = |node: &Node<'a>| {
        !is_last
            || node
                .enclosing_test_blocks()
                .all(|it| it.kind == TestBlockKind::Group)
    };
    objections.extend(
        test.descendants()
            .filter(runs_early)
            .filter_map(|node| leaves_state(proof, test, node)),
    );
    objections
}

fn runs_last<'a>(proof: &Proof<'_, 'a>, test: Node<'a>) -> bool {
    let is_in_main = test
        .enclosing_declaration()
        .is_some_and(|function| function.name() == "main");
    let mut after = proof
        .new_root
        .calls()
        .filter(|call| call.node().range().start >= test.range().end);
    is_in_main
        && after.all(|call| call.node().enclosing_declaration() != test.enclosing_declaration())
}

/// An assignment or a call on something that outlives the test.
fn leaves_state<'a>(proof: &Proof<'_, 'a>, test: Node<'a>, node: Node<'a>) -> Option<Objection> {
    let may_change =
        |call: &Call<'a>| node.is(Kind::ExpressionStatement) || call.class_name().is_none();
    let effect = || call_of(node).filter(|call| may_change(call) && !is_assertion(*call));
    let root = node
        .assigned()
        .or_else(|| effect().and_then(Call::receiver))?
        .identifiers()
        .next()?;
    let is_undone = || test.calls().any(|call| call.name() == "addTearDown") || has_tear_down(test);
    let outlives = match proof.meaning(root) {
        Some(found) if test.contains(found.node()) => false,
        Some(found) if found.is_type() => !is_undone(),
        Some(found) if node.is(Kind::Call) && holds_no_state(proof, found) => false,
        Some(found) => !proof.is_new(found) && !is_renewed(found, test) && !is_undone(),
        None => {
            node.identifiers()
                .any(|name| name.is_member_name() && SCREEN_SETTINGS.has(name.text()))
                && !is_undone()
        }
    };
    outlives.then(|| {
        review(
            node,
            format!(
                "{} in a new test leaves state behind for the old ones",
                quote(node)
            ),
        )
    })
}

/// Whether the variable holds an object of the app that no call can change.
fn holds_no_state<'a>(proof: &Proof<'_, 'a>, variable: Declaration<'a>) -> bool {
    let is_frozen = |field: Declaration<'a>| {
        field.has_modifier("const")
            || field.has_modifier("final")
                && field
                    .type_()
                    .is_some_and(|it| IMMUTABLE_TYPES.has(it.type_name()))
    };
    let class = variable
        .value()
        .and_then(Node::as_call)
        .and_then(|built| proof.class_of(built));
    class.is_some_and(|class| {
        class.supertypes().next().is_none()
            && class
                .members()
                .filter(|it| it.kind() == DeclarationKind::Variable)
                .all(is_frozen)
    })
}

fn hooks_around(test: Node<'_>, kind: TestBlockKind) -> impl Iterator<Item = Node<'_>> {
    let statements = test
        .ancestors()
        .filter(|node| node.is(Kind::Block))
        .flat_map(Node::children);
    statements.filter(move |it| {
        call_of(*it)
            .and_then(Call::as_test_block)
            .is_some_and(|block| block.kind == kind)
    })
}

fn has_tear_down(test: Node<'_>) -> bool {
    hooks_around(test, TestBlockKind::TearDown).next().is_some()
}

/// Whether each test gets a fresh value in the variable.
fn is_renewed(variable: Declaration<'_>, test: Node<'_>) -> bool {
    let mut targets = hooks_around(test, TestBlockKind::SetUp)
        .flat_map(Node::descendants)
        .filter_map(Node::assigned);
    targets.any(|target| target.text() == variable.name())
}
