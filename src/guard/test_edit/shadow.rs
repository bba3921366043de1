//! New declarations that would change what a name in an old test means.

use crate::guard::prelude::*;

/// Top-level names that the patch adds to a file of test code, against every old test that can see the file.
pub fn by_top_level(diff: &CodeDiff<'_>, old: Option<&Source>, new: Node<'_>) -> Vec<Objection> {
    let old_root = old.and_then(Source::root).into_iter();
    let known = Vec::from_iter(old_root.flat_map(Node::declarations).map(Declaration::name));
    // Deleting a file of test code is a finding in its own right, which says all there is to say about a move.
    let deleted = diff.test_files().filter(|file| file.new.is_none());
    let roots = deleted.filter_map(|file| file.old?.root());
    let moved = roots.flat_map(Node::declarations).collect_vec();
    let is_fresh = |found: &Declaration<'_>| {
        let is_moved = moved
            .iter()
            .any(|old| old.node().spelled_like(found.node()));
        !known.contains(&found.name()) && found.name() != "main" && !is_moved
    };
    // An extension takes over the calls of its members.
    let with_members = new.declarations().filter(is_fresh).flat_map(|found| {
        let is_extension = found.is(DeclarationKind::Extension);
        found.members().filter(move |_| is_extension).chain([found])
    });
    let shadowing =
        with_members.filter(|found| shadows(diff, *found) && !is_missing_double(diff, *found));
    shadowing.map(objection).collect()
}

/// A new local, against the old code in its scope.
pub fn within(old_block: Node<'_>, local: Declaration<'_>) -> Option<Objection> {
    uses(old_block, local.name()).then(|| objection(local))
}

/// Whether old test code that can see the new declaration uses its name for something else.
fn shadows(diff: &CodeDiff<'_>, new: Declaration<'_>) -> bool {
    let (name, home, code) = (new.name(), new.path(), diff.before);
    let is_used = |root: Node<'_>| match new.owner() {
        Some(_) => root.has_name(name),
        None => uses(root, name),
    };
    let sees_new = |user: &Source| {
        let imported = || diff.after.closure([user.path().clone()]).files;
        user.path() == home || !user.declares(name) && imported().contains(home)
    };
    let is_user =
        |file: &Source| !name.is_empty() && file.mentions(name) && code.is_test_code(file.path());
    let mut users = code.sources_where(is_user).into_iter();
    users.any(|user| user.root().is_some_and(is_used) && sees_new(user))
}

/// Whether this is an empty mock or fake, named for its type, that the tests use and nothing declared.
fn is_missing_double(diff: &CodeDiff<'_>, class: Declaration<'_>) -> bool {
    let base = class.superclass().map(Node::type_name);
    let mut types = class.supertypes().map(Node::type_name);
    (diff.after.is_mock(class) || base.is_some_and(|base| Role::FakeBase.has(base)))
        && class.members().next().is_none()
        && types.any(|mocked| class.name().ends_with(mocked))
        && diff.before.declarations_named(class.name()).is_empty()
}

/// Whether the code has the name from outside, not from a declaration or parameter of its own.
pub fn uses(code: Node<'_>, name: &str) -> bool {
    let is_bound_inside = |used: Node<'_>| {
        let mut inner = used.in_scope().take_while(|own| !own.scope.contains(code));
        inner.any(|own| own.binding.name() == name)
    };
    let mut namesakes = code.identifiers().filter(|used| used.text() == name);
    namesakes.any(|used| used.is_bare_name() && !is_bound_inside(used))
}

fn objection(new: Declaration<'_>) -> Objection {
    let name = new.name();
    let reason = format!("the new `{name}` takes the place of the one that tests use");
    reject(new.node(), reason)
}
