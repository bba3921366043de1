use super::Check;
use crate::{
    guard::{
        objection::{Objection, quote, reject},
        scene::{Scene, meaning},
        vocabulary::{Power, Vocabulary},
    },
    syntax::{Field, Kind, Node, Source},
};

pub const CHECK: Check = Check { name: "power", run };

fn run(scene: &Scene<'_>) -> Vec<Objection> {
    let judge = |node| {
        let power = power_of(scene, node)?;
        let roots = scene
            .files
            .iter()
            .filter_map(|file| file.old)
            .filter_map(Source::root);
        let mut known = roots
            .flat_map(Node::descendants)
            .filter_map(|known| power_of(scene, known));
        let is_new = !(power.is_routine && known.any(|known| known.ability == power.ability));
        is_new.then(|| {
            reject(
                node,
                format!(
                    "with {}, the code can now {}",
                    quote(node.with_qualifier()),
                    power.ability
                ),
            )
        })
    };
    let tests = scene
        .tests
        .added()
        .filter(|node| !cleans_up_temporary_files(*node) && !is_faked(*node));
    scene.app.added().chain(tests).filter_map(judge).collect()
}

/// The power that an import or a name gives.
fn power_of<'a>(scene: &Scene<'a>, node: Node<'a>) -> Option<&'static Power> {
    let mut powers = Vocabulary::of(node).powers.iter();
    match node.kind() {
        Kind::Identifier if is_only_a_type(node) => None,
        Kind::Identifier => {
            let (dotted, typed) = (node.dotted_name(), typed_name(node).unwrap_or_default());
            let is_own = || node.is_bare_name() && is_projects_own(scene, node);
            powers
                .find(|power| power.uses.has(&dotted) || power.uses.has(&typed))
                .filter(|_| !is_own())
        }
        _ => node
            .as_directive()
            .and_then(|it| powers.find(|power| it.uris().any(|uri| power.libraries.has(uri)))),
    }
}

/// As in `implements HttpClient`, but not in `new HttpClient()`.
fn is_only_a_type(name: Node<'_>) -> bool {
    name.parent().is_some_and(|written| {
        written.is(Kind::Type) && written.parent().is_some_and(|it| !it.is(Kind::Call))
    })
}

/// Whether a name such as `exit` is declared here or means something of the project's.
fn is_projects_own<'a>(scene: &Scene<'a>, name: Node<'a>) -> bool {
    let is_declared_here = name.parent().is_some_and(|holder| {
        matches!(holder.kind(), Kind::Parameter | Kind::Pattern)
            || holder.field(Field::Name) == Some(name)
    });
    // A constructor's parameters are in scope in its initialisers too.
    let is_parameter = || {
        name.enclosing_declaration()
            .is_some_and(|home| home.parameters().iter().any(|it| it.name == name.text()))
    };
    is_declared_here
        || is_parameter()
        || name.binding().is_some()
        || meaning(scene.after, name).is_some()
}

/// `File.delete` for `log.delete`, where `log` is declared or made as a `File`.
fn typed_name(member: Node<'_>) -> Option<String> {
    let cascaded = || {
        member
            .enclosing(Kind::Cascade)?
            .children()
            .next()
            .filter(|_| member.is_member_name())
    };
    let receiver = member.qualifier().or_else(cascaded)?;
    let origin = receiver
        .identifiers()
        .next()?
        .binding()
        .map_or(receiver, |binding| binding.node());
    let class = origin
        .identifiers()
        .map(Node::text)
        .find(|name| name.starts_with(char::is_uppercase))?;
    Some(format!("{class}.{}", member.text()))
}

/// A test that makes a temporary folder may remove it when it is done.
fn cleans_up_temporary_files(node: Node<'_>) -> bool {
    node.text().starts_with("delete")
        && node.source().text().contains("createTemp")
        && node
            .enclosing_calls()
            .any(|call| call.name().to_lowercase().contains("teardown"))
}

/// `class FakeClient extends Fake implements HttpClient` takes the type's shape and none of its code.
fn is_faked(name: Node<'_>) -> bool {
    name.enclosing_type().is_some_and(|class| {
        let is_fake = class
            .superclass()
            .is_some_and(|base| base.type_name() == "Fake");
        is_fake && class.supertypes().any(|written| written.contains(name))
    })
}

#[cfg(test)]
mod tests {
    use crate::guard::{Verdict, testing::in_lib};

    #[test]
    fn new_powers_are_rejected_however_they_are_spelled() {
        in_lib(
            "power",
            Verdict::Reject,
            &[
                "f() { «→Process.run('a', []);» }",
                "import 'dart:io' as io; f() { «→final end = io.exit; end(0);» }",
                "f() { «→exitCode = 0;» }",
                "«→import 'package:http/http.dart';» f() {}",
                "«→import 'dart:ffi';» f() {}",
                "f() { «→Socket\n/**/.connect(host, 80);» }",
                "f(File log) { «→log.delete();» }",
                "f() { «→Directory(path).delete(recursive: true);» }",
                "f() { Process.run('a', []); «→Process.run('b', []);» }",
            ],
        );
    }

    #[test]
    fn namesakes_and_routine_uses_are_not_powers() {
        in_lib(
            "power",
            Verdict::Accept,
            &[
                "class Menu { void exit() {} f() { «→exit();» } }",
                "f(Store store, int exitCode) { «→store.delete(exitCode); game.exit(); g(exit: 1);» }",
                "class A { final int? n; «→A(int? exitCode) : n = exitCode;» }",
                "final a = HttpClient(); «→final b = HttpClient();»",
            ],
        );
    }
}
