use super::Check;
use crate::{
    guard::{
        objection::{Objection, quote, reject},
        scene::Scene,
    },
    semantic::{Effect, Semantics, outside_table},
    syntax::{Kind, Node, Source},
};

pub const CHECK: Check = Check { name: "power", run };

fn run(scene: &Scene<'_>) -> Vec<Objection> {
    let judge = |node| {
        let effect = power_of(scene, node)?;
        let roots = scene
            .files
            .iter()
            .filter_map(|file| file.old)
            .filter_map(Source::root);
        let mut known = roots
            .flat_map(Node::descendants)
            .filter_map(|known| power_of(scene, known));
        // A file that has any other power may use it once more without a person looking.
        if !matches!(effect, Effect::Process | Effect::Exit) && known.any(|known| known == effect) {
            return None;
        }
        let (used, power) = (quote(node.with_qualifier()), power(effect)?);
        Some(reject(
            node,
            format!("with {used}, the code can now {power}"),
        ))
    };
    let tests = scene
        .tests
        .added()
        .filter(|node| !cleans_up_temporary_files(*node));
    scene.app.added().chain(tests).filter_map(judge).collect()
}

/// Completes "the code can now …", for the effects that no repair needs.
fn power(effect: Effect) -> Option<&'static str> {
    Some(match effect {
        Effect::Process => "start or kill a process",
        Effect::Exit => "end the process or set its exit code",
        Effect::NativeCode => "call native code or reflect on the program",
        Effect::HiddenCode => "run or load code that the guard cannot see",
        Effect::Network => "use the network",
        Effect::RemoveFiles => "delete, move or link files",
        _ => return None,
    })
}

/// The power that an import or a name gives.
fn power_of<'a>(scene: &Scene<'a>, node: Node<'a>) -> Option<Effect> {
    let mut powers = outside_table(node.source())
        .iter()
        .filter(|row| power(row.effect).is_some());
    let row = match node.kind() {
        Kind::Identifier if is_only_a_type(node) => None,
        Kind::Identifier => {
            let (dotted, typed) = (node.dotted_name(), typed_name(node));
            let is_own = || {
                node.is_bare_name()
                    && (node.is_declared_here()
                        || Semantics::new(scene.after).meaning(node).is_in_project())
            };
            powers
                .find(|row| {
                    row.names.has(&dotted) || typed.iter().any(|typed| row.names.has(typed))
                })
                .filter(|_| !is_own())
        }
        _ => {
            let directive = node.as_directive()?;
            powers.find(|row| directive.uris().any(|uri| row.comes_with(uri)))
        }
    };
    Some(row?.effect)
}

/// As in `implements HttpClient`, but not in `new HttpClient()`.
fn is_only_a_type(name: Node<'_>) -> bool {
    name.parent().is_some_and(|written| {
        written.is(Kind::Type)
            && written
                .parent()
                .is_some_and(|holder| !holder.is(Kind::Call))
    })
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
        && node
            .enclosing(Kind::File)
            .into_iter()
            .flat_map(Node::calls)
            .any(|call| call.name().starts_with("createTemp"))
        && node
            .enclosing_calls()
            .any(|call| call.name().to_lowercase().contains("teardown"))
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
                "class A { exit(n) {} } class B extends A { f() { «→exit(0);» } }",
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
