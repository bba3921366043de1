//! New tests beside old ones. They may check what they like, but not work on the old ones' behalf.

use super::{
    insertion::{hooks_around, runs_at_registration},
    proof::{Objections, Proof},
};
use crate::{
    guard::prelude::*,
    syntax::TestBlockKind::{SetUp, TearDown, Test},
};

pub fn judge(proof: &Proof<'_>, test: Node<'_>) -> Objections {
    let flags = test
        .test_blocks()
        .filter_map(|block| block.call.named("solo"));
    let solos = flags.map(|flag| reject(flag, "`solo` skips every other test"));
    // Tests run in order, so the last one can prepare nothing. Statements of a group run before them all.
    let is_last = proof.old_root.test_blocks().all(|block| block.kind != Test) || runs_last(test);
    let early = test
        .descendants()
        .filter(|node| !is_last || runs_at_registration(*node));
    let leaks = early.filter_map(|node| leaves_state(proof, test, node));
    solos.chain(leaks).collect()
}

fn runs_last(test: Node<'_>) -> bool {
    test.enclosing_declaration().is_some_and(|home| {
        let mut calls = home.node().descendants_of(Kind::Call);
        home.name() == "main" && calls.all(|call| call.range().start < test.range().end)
    })
}

/// An assignment or a call on something that outlives the test.
fn leaves_state(proof: &Proof<'_>, test: Node<'_>, node: Node<'_>) -> Option<Objection> {
    let may_change = |call: &Call<'_>| {
        (node.is(Kind::ExpressionStatement) || call.class_name().is_none())
            && !proof.diff.after.is_library_assertion(*call)
    };
    let receiver = || node.sole_call().filter(may_change)?.receiver();
    let object = node.assigned().or_else(receiver)?.first_name()?;
    let is_screen_setting =
        |name: Node<'_>| name.is_member_name() && Role::ScreenSetting.has(name.text());
    let outlives = match proof.diff.declaration(object) {
        Some(found) if test.contains(found.node()) => false,
        Some(found) if found.is_type() => true,
        Some(found) if node.is(Kind::Call) && holds_no_state(proof, found) => false,
        Some(found) => !proof.is_new(found) && !is_renewed(found, test),
        None => node.identifiers().any(is_screen_setting),
    };
    require(outlives && !is_torn_down(test))?;
    let predicate = "in a new test leaves state behind for the old ones";
    Some(review_code(node, predicate))
}

/// Whether the variable holds an object of the app that no call can change.
fn holds_no_state(proof: &Proof<'_>, variable: Declaration<'_>) -> bool {
    let is_immutable = |written: Node<'_>| Role::Immutable.has(written.type_name());
    let is_frozen = |member: Declaration<'_>| {
        !member.is(DeclarationKind::Variable)
            || member.has_modifier("const")
            || member.has_modifier("final") && member.type_().is_some_and(is_immutable)
    };
    let class = variable
        .value()
        .and_then(|value| proof.class_of(value.as_call()?));
    class.is_some_and(|class| class.supertypes().next().is_none() && class.members().all(is_frozen))
}

fn is_torn_down(test: Node<'_>) -> bool {
    test.calls().any(|call| call.name() == "addTearDown")
        || hooks_around(test, TearDown).next().is_some()
}

/// Whether each test gets a fresh value in the variable.
fn is_renewed(variable: Declaration<'_>, test: Node<'_>) -> bool {
    let mut targets = hooks_around(test, SetUp).flat_map(Node::assignment_targets);
    targets.any(|target| target.text() == variable.name())
}
