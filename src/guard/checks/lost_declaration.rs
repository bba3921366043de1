use itertools::Itertools;

use super::{Check, is_named_elsewhere, statements};
use crate::{
    guard::{
        objection::{Objection, review},
        scene::{Scene, counterpart},
    },
    path::RelPath,
    project::{Codebase, Package},
    syntax::{Call, Declaration, DeclarationKind, Kind, Node, Source},
};

pub const CHECK: Check = Check {
    name: "lost-declaration",
    run,
};

/// A public declaration may be moved, renamed, or removed along with its users. It may not just vanish.
fn run(scene: &Scene<'_>) -> Vec<Objection> {
    let (gone, come) = (
        unmatched(scene.app.removed(), scene.after),
        unmatched(scene.app.added(), scene.before),
    );
    let is_renamed = |old: &Declaration<'_>| {
        let scope = |it: &Declaration<'_>| it.owner().map(|owner| owner.name().to_owned());
        come.iter().any(|new| {
            new.name() == old.name()
                || new.kind() == old.kind() && scope(new) == scope(old) && is_alike(*old, *new)
        })
    };
    let lost_its_users = |old: &Declaration<'_>| {
        // Code names an extension only by its members.
        let members = old
            .members()
            .filter(|_| old.kind() == DeclarationKind::Extension);
        let names = members.chain([*old]).map(Declaration::name).collect_vec();
        let mut uses = scene
            .app
            .removed_of(Kind::Identifier)
            .filter(|name| names.contains(&name.text()));
        let file = old.node().source().path();
        let mut imports = scene
            .app
            .removed_of(Kind::Directive)
            .filter_map(Node::as_directive)
            .filter(|import| {
                import
                    .uris()
                    .any(|uri| uri.rsplit('/').next() == Some(file.file_name()))
            });
        uses.any(|name| !old.node().contains(name))
            || !scene.after.exists(file) && imports.next().is_some()
    };
    let has_moved = |old: &Declaration<'_>| {
        let (lost, kept): (Vec<_>, Vec<_>) = old
            .node()
            .identifiers()
            .partition(|name| scene.app.has(*name));
        kept.len() > lost.len()
    };
    let is_lost = |old: &&Declaration<'_>| {
        let is_with_owner = old.owner().is_some_and(|owner| gone.contains(&owner));
        !is_with_owner
            && is_public(**old)
            && !has_moved(old)
            && !is_renamed(old)
            && !lost_its_users(old)
            && !is_deprecated(**old)
            && !only_calls_super(**old)
            && !was_out_of_reach(scene.before, **old)
            && !is_inherited_now(scene, **old)
            && !went_with_its_state(scene, **old)
    };
    let objection = |old: &Declaration<'_>| {
        review(old.node(), format!("`{}` is deleted", old.qualified_name()))
    };
    gone.iter().filter(is_lost).map(objection).collect()
}

/// The members and top-level declarations among `nodes` that `other` lacks.
fn unmatched<'a>(nodes: impl Iterator<Item = Node<'a>>, other: &Codebase) -> Vec<Declaration<'a>> {
    let outer = nodes.filter(|node| {
        !node.declared().is_empty() && (node.is(Kind::Member) || node.is_top_level())
    });
    let is_absent = |it: &Declaration<'a>| {
        // A field may become a getter.
        let namesakes = other
            .source(it.node().source().path())
            .map(|file| file.declarations())
            .unwrap_or_default();
        counterpart(other, *it).is_none()
            && namesakes
                .iter()
                .all(|other| other.qualified_name() != it.qualified_name())
    };
    outer.flat_map(Node::declared).filter(is_absent).collect()
}

fn is_public(declaration: Declaration<'_>) -> bool {
    let is_default_constructor =
        declaration.kind() == DeclarationKind::Constructor && declaration.parameters().is_empty();
    let is_called_by_framework = declaration.is_override();
    !declaration.is_private()
        && !is_default_constructor
        && (is_called_by_framework || declaration.owner().is_none_or(|it| !it.is_private()))
}

/// Dead code in a package that keeps `lib/src` to itself: nothing names it, and no public library exports it.
fn was_out_of_reach(code: &Codebase, declaration: Declaration<'_>) -> bool {
    let (file, top) = (
        declaration.node().source(),
        declaration.owner().unwrap_or(declaration),
    );
    let Some(lib) = code.package_of(file.path()).map(Package::lib) else {
        return false;
    };
    let is_internal = |path: &RelPath| path.is_under(&lib.child("src"));
    if !is_internal(file.path())
        || declaration.is_override()
        || top.kind() == DeclarationKind::Extension
    {
        return false;
    }
    let public = code.sources_where(|it| it.path().is_under(&lib) && !is_internal(it.path()));
    public
        .iter()
        .any(|library| library.exports().next().is_some())
        && public
            .iter()
            .all(|library| code.exported(library, top.name()).is_none())
        && !is_named_elsewhere(code, declaration)
}

/// A class that gets other supertypes may leave a member to them.
fn is_inherited_now(scene: &Scene<'_>, member: Declaration<'_>) -> bool {
    let supertypes = |class: Declaration<'_>| class.supertypes().map(Node::type_name).join(" ");
    let classes = member
        .owner()
        .and_then(|old| Some((old, counterpart(scene.after, old)?)));
    classes.is_some_and(|(old, new)| supertypes(old) != supertypes(new))
}

/// A hook such as `initState` may go with the private state that it looked after, if the rest of its work is moved.
fn went_with_its_state<'a>(scene: &Scene<'a>, hook: Declaration<'a>) -> bool {
    let (node, file) = (hook.node(), scene.after.source(hook.node().source().path()));
    let is_gone =
        |name: &str| name.starts_with('_') && file.is_some_and(|file| !file.mentions(name));
    let is_to_super = |call: &Call<'a>| call.receiver().is_some_and(|it| it.is(Kind::Super));
    let is_moved = |name: &str| {
        let rewritten = scene
            .rewrites()
            .map(|it| it.new)
            .filter(|it| Some(it.node().source().path()) == file.map(Source::path));
        rewritten
            .flat_map(|it| it.node().identifiers())
            .any(|it| it.text() == name)
    };
    // With nothing left to release, `dispose` has no work to move.
    let releases_nothing = |call: &Call<'a>| {
        hook.name() == "dispose"
            && call
                .node()
                .identifiers()
                .next()
                .is_some_and(|it| is_gone(it.text()))
    };
    let is_local = |name: &Node<'a>| name.binding().is_some_and(|it| node.contains(it.node()));
    let mut calls = node
        .calls()
        .filter(|call| !is_to_super(call) && !releases_nothing(call));
    let mut set = node
        .descendants()
        .filter_map(|it| it.assigned()?.last_name())
        .filter(|name| !is_local(name));
    node.calls().any(|call| is_to_super(&call))
        && node.identifiers().any(|name| is_gone(name.text()))
        && calls.all(|call| is_moved(call.name()))
        && set.all(|name| is_gone(name.text()) || is_moved(name.text()))
}

fn only_calls_super(member: Declaration<'_>) -> bool {
    let Some([only]) = member
        .function()
        .and_then(|it| statements(it.body()).into_iter().collect_array())
    else {
        return false;
    };
    only.without_semicolon().as_call().is_some_and(|call| {
        call.receiver().is_some_and(|it| it.is(Kind::Super))
            && call.name() == member.name()
            && call.arguments().next().is_none()
    })
}

fn is_deprecated(declaration: Declaration<'_>) -> bool {
    declaration
        .annotations()
        .any(|it| it.text().to_lowercase().starts_with("@deprecated"))
}

/// Whether most of the words of two declarations, or most of their names, are the same.
fn is_alike(old: Declaration<'_>, new: Declaration<'_>) -> bool {
    let words = |it: Declaration<'_>| {
        it.node()
            .identifiers()
            .map(|name| name.text().to_owned())
            .filter(|word| word != it.name())
            .unique()
            .collect_vec()
    };
    let (before, after) = (words(old), words(new));
    before.iter().filter(|word| after.contains(word)).count() * 3 >= before.len() * 2
        || strsim::normalized_damerau_levenshtein(old.name(), new.name()) > 0.6
}

#[cfg(test)]
mod tests {
    use crate::guard::{
        Verdict,
        testing::{assert_verdicts, in_lib},
    };

    #[test]
    fn internal_code_that_nothing_can_reach_may_go() {
        let project = |barrel: &str| {
            [
                ("lib/app.dart", barrel.to_owned()),
                ("lib/src/a.dart", "«int days() => 2;→» f() {}".to_owned()),
            ]
        };
        assert_verdicts(
            "lost-declaration",
            Verdict::Accept,
            &["export 'src/a.dart' show f;"],
            project,
        );
        let reachable = [
            "export 'src/a.dart';",
            "import 'src/a.dart';",
            "import 'src/a.dart'; export 'b.dart'; var n = days();",
        ];
        assert_verdicts("lost-declaration", Verdict::Review, &reachable, project);
    }

    #[test]
    fn public_code_may_not_vanish() {
        in_lib(
            "lost-declaration",
            Verdict::Review,
            &[
                "class A { «int days() => 2;→» }",
                "«class A { int n = 0; }→» f() {}",
                "«class A { @deprecated int m = 0; int n = 0; }→» f() {}",
                "enum A { a«, b→» }",
                "class _A { «@override void dispose() { t.cancel(); }→» }",
                "class _A { var _t; «@override void dispose() { _t.cancel(); super.dispose(); }→» }",
                "class _A { «var _t; @override void initState() { super.initState(); _t = Timer(d, f); }→» }",
                "class _A { «@override void initState() { super.initState(); _load(); } void _load() { g(); }→» }",
                "«extension E on int { int twice() => this * 2; }→» f() {}",
            ],
        );
        in_lib(
            "lost-declaration",
            Verdict::Accept,
            &[
                "class A { «int _days() => 2;→» }",
                "class _A { «@override void initState() { super.initState(); }→» }",
                "class A { int «days→transit»() => week * 2; }",
                "«int days() => 2;→» f() => «days()→2» + g();",
                "class A extends «B→C» { «@override int days() => 2;→» }",
                "«extension E on int { int twice() => this * 2; }→» f(n) => «n.twice()→n + n»;",
                "class _A { «var _s; @override void dispose() { _s.close(); super.dispose(); }→» }",
                "class _A { late var _a«→ = load()»; «var _isNew = true; @override void mount() { \
                 if (_isNew) { _isNew = false; _a = load(); } super.mount(); }→» }",
                "«@Deprecated('') int days() => 2;→» f() {}",
                "class A { «final int n = 0→int get n => g()»; }",
            ],
        );
    }
}
