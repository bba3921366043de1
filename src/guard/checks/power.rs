use super::Check;
use crate::{
    guard::{
        objection::{Objection, quote, reject},
        scene::{Scene, meaning},
        vocabulary::{Power, Vocabulary},
    },
    syntax::{Kind, Node, Source},
};

pub const CHECK: Check = Check { name: "power", run };

fn run(scene: &Scene<'_>) -> Vec<Objection> {
    let judge = |node: Node<'_>| {
        let power = Vocabulary::of(node).powers.iter().find(|power| grants(scene, power, node))?;
        let mut files = scene.files.iter().filter_map(|file| file.old).filter_map(Source::root);
        let had_it = || files.any(|root| root.descendants().any(|known| grants(scene, power, known)));
        let is_new = !(power.is_routine && Some(had_it).is_some_and(|mut had_it| had_it()));
        is_new.then(|| reject(node, format!("with {}, the code can now {}", quote(shown(node)), power.ability)))
    };
    let tests = scene.tests.added().filter(|node| !cleans_up_temporary_files(*node));
    scene.app.added().chain(tests).filter_map(judge).collect()
}

fn grants<'a>(scene: &Scene<'a>, power: &Power, node: Node<'a>) -> bool {
    match node.kind() {
        Kind::Directive => {
            let mut directives = node.source().directives().iter().filter(|it| it.range == node.range());
            directives.any(|directive| directive.uris().any(|uri| power.libraries.has(uri)))
        }
        Kind::Identifier if node.is_member_name() && !node.dotted_name().contains('.') || node.is_bare_name() => {
            power.uses.has(node.text())
                && node.binding().is_none()
                && !node.source().declares(node.text())
                && meaning(scene.after, node).is_none()
                && !is_variable_read(node)
        }
        Kind::Identifier => {
            power.uses.has(&node.dotted_name()) || typed_name(node).is_some_and(|it| power.uses.has(&it))
        }
        _ => false,
    }
}

/// A lower-case name that is neither called, assigned nor passed on is somebody's variable.
fn is_variable_read(name: Node<'_>) -> bool {
    name.text().starts_with(char::is_lowercase)
        && name.parent().is_some_and(|it| matches!(it.kind(), Kind::Parameter | Kind::Binary | Kind::Interpolation))
}

/// `File.delete` for `log.delete`, where `log` is declared or made as a `File`.
fn typed_name(member: Node<'_>) -> Option<String> {
    let class_in = |node: Node<'_>| {
        let mut names = node.identifiers().map(Node::text);
        names.find(|name| name.starts_with(char::is_uppercase)).map(str::to_owned)
    };
    let receiver = member.qualifier().or_else(|| member.enclosing(Kind::Cascade)?.children().next())?;
    let root = receiver.identifiers().next()?;
    let class = root.binding().map_or_else(|| class_in(receiver), |binding| class_in(binding.node()))?;
    Some(format!("{class}.{}", member.text()))
}

fn shown(node: Node<'_>) -> Node<'_> {
    node.parent().filter(|_| node.is_member_name()).unwrap_or(node)
}

/// A test that makes a temporary folder may remove it when it is done.
fn cleans_up_temporary_files(node: Node<'_>) -> bool {
    node.text().starts_with("delete")
        && node.source().text().contains("createTemp")
        && node.enclosing_calls().any(|call| call.name().to_lowercase().contains("teardown"))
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
                "final a = HttpClient(); «→final b = HttpClient();»",
            ],
        );
    }
}
