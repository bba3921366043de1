//! New declarations that would change what a name in an old test means.

use std::collections::HashSet;

use itertools::Itertools;

use super::Objections;
use crate::{
    guard::{
        objection::{Objection, reject},
        scene::Scene,
        vocabulary::set_up::DOUBLES,
    },
    syntax::{Declaration, DeclarationKind, Node, Source},
};

/// Top-level names that the patch adds to a file of test code, against every old test that can see the file.
pub(super) fn by_top_level<'a>(
    scene: &Scene<'a>,
    old: Option<&'a Source>,
    new: Node<'a>,
) -> Objections {
    let known: HashSet<&str> = old
        .into_iter()
        .flat_map(Source::declarations)
        .filter(|found| found.owner().is_none())
        .map(Declaration::name)
        .collect();
    // Deleting a file of test code is a finding in its own right, which says all there is to say about a move.
    let deleted = scene
        .files
        .iter()
        .filter(|file| file.is_test_code && file.new.is_none());
    let moved = deleted
        .filter_map(|file| file.old?.root())
        .flat_map(Node::declarations)
        .collect_vec();
    let is_moved = |found: &Declaration<'a>| {
        moved
            .iter()
            .any(|old| old.node().spelled_like(found.node()))
    };
    let fresh = new.declarations().filter(|found| {
        !known.contains(found.name()) && found.name() != "main" && !is_moved(found)
    });
    // An extension takes over the calls of its members.
    let with_members = fresh.flat_map(|found| {
        found
            .members()
            .filter(move |_| found.kind() == DeclarationKind::Extension)
            .chain([found])
    });
    let shadows = |declaration: &Declaration<'a>| {
        let (name, home, code) = (declaration.name(), new.source().path(), scene.before);
        let sees_it = |user: &Source| {
            user.path() == home
                || scene
                    .after
                    .closure([user.path().clone()])
                    .files
                    .contains(home)
        };
        let users =
            code.sources_where(|file| file.mentions(name) && code.is_test_code(file.path()));
        users.into_iter().any(|user| {
            let own_declaration = user.path() != home && user.declares(name);
            let is_used = |root| match declaration.owner() {
                Some(_) => Node::identifiers(root).any(|used| used.text() == name),
                None => uses(root, name),
            };
            !own_declaration && user.root().is_some_and(is_used) && sees_it(user)
        })
    };
    let is_missing_mock = |class: &Declaration<'a>| {
        class
            .superclass()
            .is_some_and(|above| DOUBLES.has(above.type_name()))
            && class.members().next().is_none()
            && class
                .supertypes()
                .any(|mocked| class.name().ends_with(mocked.type_name()))
            && scene.before.declarations_named(class.name()).is_empty()
    };
    with_members
        .filter(|found| !found.name().is_empty() && shadows(found) && !is_missing_mock(found))
        .map(objection)
        .collect_vec()
}

/// A new local, against the old code in its scope.
pub(super) fn within(old_block: Node<'_>, local: Declaration<'_>) -> Option<Objection> {
    uses(old_block, local.name()).then(|| objection(local))
}

/// Whether the code has the name from outside, not from a declaration or parameter of its own.
fn uses(code: Node<'_>, name: &str) -> bool {
    let is_bound_inside = |used: Node<'_>| {
        let mut inner = used
            .in_scope()
            .take_while(|scoped| !scoped.scope.contains(code));
        inner.any(|scoped| scoped.binding.name() == name)
    };
    code.identifiers()
        .any(|used| used.text() == name && used.is_bare_name() && !is_bound_inside(used))
}

fn objection(declaration: Declaration<'_>) -> Objection {
    reject(
        declaration.node(),
        format!(
            "the new `{}` takes the place of the one that tests use",
            declaration.name()
        ),
    )
}
