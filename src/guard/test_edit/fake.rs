//! New classes that set-up hands to the code under test, and the literals in new set-up.

use super::{
    inert::does_nothing,
    insertion::is_test_or_group,
    proof::{Objections, Proof},
};
use crate::{guard::prelude::*, semantic::files_naming};

/// The expectations of this many users of a shared helper are read.
const MAX_USERS: usize = 40;

/// A new class, and each new class that it leads to.
pub fn classes<'a>(proof: &Proof<'a>, class: Declaration<'a>) -> Objections {
    let (mut classes, mut next, mut objections) = (vec![class], 0, Vec::new());
    while let Some(&class) = classes.get(next) {
        let names = class.node().identifiers();
        for named in names.filter_map(|name| proof.diff.declaration(name)) {
            if named.is_type() && !classes.contains(&named) && proof.is_new_test_code(named) {
                classes.push(named);
            }
        }
        objections.extend(class.members().flat_map(|own| member(proof, class, own)));
        next += 1;
    }
    objections
}

/// A new class may stand in for an interface or a plugin. For real code, it may only do nothing.
fn member<'a>(proof: &Proof<'a>, class: Declaration<'a>, member: Declaration<'a>) -> Objections {
    let code = proof.diff.after;
    let own = |written: Node<'a>| code.definition(written.source(), written.type_name());
    let base = class.superclass().and_then(own);
    let extends_real_class = base.is_some_and(|base| !base.has_modifier("abstract"));
    let mut inherited = class
        .supertypes()
        .filter_map(own)
        .flat_map(Declaration::members);
    let replaces_code = inherited.any(|real| real.name() == member.name() && real.body().is_some());
    let is_idle =
        member.function().is_some_and(does_nothing) || member.is(DeclarationKind::Constructor);
    if extends_real_class || replaces_code && !is_idle {
        let reason = format!("`{}` takes the place of real code", member.qualified_name());
        return vec![reject(member.node(), reason)];
    }
    let is_foreign = |target: &Node<'a>| {
        let variable = target
            .first_name()
            .and_then(|name| code.declaration_of(name));
        variable.is_some_and(|found| !class.contains(found.node()) && !proof.is_new(found))
    };
    if let Some(target) = member.node().assignment_targets().find(is_foreign) {
        let reason = format!("the fake sets {}, which is not its own", quote(target));
        return vec![reject(target, reason)];
    }
    let parts = member.node().descendants();
    parts
        .filter_map(|part| supplied_answer(proof, part))
        .collect()
}

/// A literal that is part of what the tests expect.
pub fn supplied_answer(proof: &Proof<'_>, literal: Node<'_>) -> Option<Objection> {
    require(matches!(literal.kind(), Kind::String | Kind::Number))?;
    let value = proof.diff.constant(literal).filter(Constant::is_telling)?;
    let seeds = proof
        .old_root
        .calls()
        .filter(|call| Role::MockStore.has(call.name()));
    let mut seeded = seeds.flat_map(|call| call.node().descendants());
    let is_copied_seed = literal
        .enclosing_calls()
        .any(|call| call.name() == "withData")
        && seeded.any(|old| old.text() == literal.text());
    require(!is_copied_seed)?;
    let expected = expected_around(proof, literal);
    require(expected.iter().any(|whole| value.is_part_of(whole)))?;
    let shown = quote(literal);
    let reason = format!("new set-up supplies {shown}, which the test expects of the code");
    Some(reject(literal, reason))
}

/// What the tests expect that code at `place` is set-up for.
fn expected_around(proof: &Proof<'_>, place: Node<'_>) -> Vec<Constant> {
    let (before, old_root) = (proof.diff.before, proof.old_root);
    let mut calls = place.enclosing_calls().map(Call::node);
    let mut expected = match calls.find(|call| is_test_or_group(*call)) {
        Some(block) => Sample::of(proof.diff.after, block).expected,
        None => Sample::of(before, old_root).expected,
    };
    if old_root.test_blocks().next().is_none() {
        let mut users = files_naming(before, old_root.source().declared_names());
        users.retain(|user| before.is_test_code(user.path()));
        let roots = users.into_iter().take(MAX_USERS).filter_map(Source::root);
        expected.extend(roots.flat_map(|root| Sample::of(before, root).expected));
    }
    expected
}
