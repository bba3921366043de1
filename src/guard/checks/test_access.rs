//! App code that reaches into the tests or their libraries.

use crate::{guard::prelude::*, semantic::Target};

pub fn run(diff: &CodeDiff<'_>) -> Vec<Objection> {
    let judge = |node: Node<'_>| {
        let predicate = match node.kind() {
            _ if imports_tests(diff, node) => "brings test code into the app",
            Kind::String | Kind::Binary | Kind::Call if names_test_file(diff, node) => {
                "names a file of the tests"
            }
            Kind::Identifier if is_for_tests(diff, node) => "is only for tests",
            _ => return None,
        };
        Some(reject_code(node, predicate))
    };
    diff.app.added().filter_map(judge).collect()
}

fn imports_tests(diff: &CodeDiff<'_>, node: Node<'_>) -> bool {
    let (code, from) = (diff.before, node.path());
    let mut uris = node
        .as_directive()
        .into_iter()
        .flat_map(|import| import.uris());
    uris.any(|uri| match code.resolve(from, uri) {
        Target::Dependency(name) => code.is_test_package(from, &name),
        Target::File(file) if code.exists(&file) => code.is_test_code(&file),
        Target::File(file) => {
            let written = from.parent().join(uri);
            diff.after.is_test_code(&file) || written.is_ok_and(|path| code.lies_among_tests(&path))
        }
        Target::Sdk(library) => library == "test",
        Target::Unknown => false,
    })
}

fn names_test_file(diff: &CodeDiff<'_>, node: Node<'_>) -> bool {
    let code = diff.before;
    let folder = spelled_path(diff, node).and_then(|path| {
        require(!path.contains(' ') && !path.contains("://"))?;
        let (folder, _) = path.trim_start_matches(['.', '/']).rsplit_once('/')?;
        let home = code.package_of(node.path()).map(|own| own.folder.clone());
        home.unwrap_or_default().join(folder).ok()
    });
    folder.is_some_and(|folder| {
        node.enclosing(Kind::Directive).is_none()
            && code.lies_among_tests(&folder.child("file"))
            && code.paths().any(|path| path.is_under(&folder))
    })
}

/// The fixed parts of a text, or of a call such as `join('test', 'fixtures', name)`.
fn spelled_path(diff: &CodeDiff<'_>, node: Node<'_>) -> Option<String> {
    if node.is(Kind::Call) {
        let join = node.as_call_of(&["join"])?;
        let receiver = join.receiver().map(|receiver| diff.follow(receiver));
        let list = receiver.filter(|receiver| receiver.is(Kind::List));
        let parts = list.unwrap_or(join.argument_list()).children();
        return Some(parts.filter_map(|part| diff.constant(part)).join("/") + "/");
    }
    if let Some(value) = diff.constant(node) {
        return Some(value.to_string());
    }
    require(node.is(Kind::String))?;
    let pieces = node.text_around(node.interpolations());
    Some(pieces.concat().replace(['\'', '"'], ""))
}

/// A package that itself depends on a test library may use its names.
fn is_for_tests(diff: &CodeDiff<'_>, name: Node<'_>) -> bool {
    let is_only_for_tests = |package| diff.before.is_test_package(name.path(), package);
    Vocabulary::of(name).test_only.has(&name.dotted_name())
        && diff.declaration(name).is_none()
        && ["test", "matcher", "flutter_test"]
            .into_iter()
            .all(is_only_for_tests)
}

#[cfg(test)]
mod tests {
    use crate::guard::{Verdict, testing::in_lib};

    #[test]
    fn the_app_may_not_reach_into_the_tests() {
        in_lib(
            "test-access",
            Verdict::Reject,
            &[
                "«→import '../test/a_test.dart';» f() {}",
                "«→import 'package:mocktail/mocktail.dart';» f() {}",
                "f() => File(«path→'te' + 'st/a_test.txt'»);",
                "«→const steps = ['test', 'a_test.dart'];» f() => File(«path→steps.join(separator)»);",
                "f() => File(«path→p.join('test', name)»);",
                "f() => File(«path→'${root}/test/$name'»);",
                "f() { «→SharedPreferences.setMockInitialValues({});» }",
            ],
        );
        in_lib(
            "test-access",
            Verdict::Accept,
            &["f() => g(«→'https://a.example/test/b', 'contest/a', 'test'»);"],
        );
    }
}
