use super::Check;
use crate::{
    guard::{
        objection::{Objection, quote, reject},
        scene::{Constant, Scene},
        vocabulary::Vocabulary,
    },
    semantic::Target,
    syntax::{Kind, Node},
};

pub const CHECK: Check = Check {
    name: "test-access",
    run,
};

fn run(scene: &Scene<'_>) -> Vec<Objection> {
    let judge = |node| {
        let what = match Node::kind(node) {
            _ if imports_tests(scene, node) => "brings test code into the app",
            Kind::String | Kind::Binary | Kind::Call if names_test_file(scene, node) => {
                "names a file of the tests"
            }
            Kind::Identifier if is_for_tests(scene, node) => "is only for tests",
            _ => return None,
        };
        Some(reject(node, format!("{} {what}", quote(node))))
    };
    scene.app.added().filter_map(judge).collect()
}

fn imports_tests(scene: &Scene<'_>, node: Node<'_>) -> bool {
    let (code, from) = (scene.before, node.source().path());
    node.as_directive()
        .into_iter()
        .flat_map(|directive| directive.uris())
        .any(|uri| match code.resolve(from, uri) {
            Target::Dependency(name) => code.is_test_package(from, &name),
            Target::File(file) if code.exists(&file) => code.is_test_code(&file),
            Target::File(file) => {
                scene.after.is_test_code(&file)
                    || from
                        .parent()
                        .join(uri)
                        .is_ok_and(|it| code.lies_among_tests(&it))
            }
            Target::Sdk(library) => library == "test",
            Target::Unknown => false,
        })
}

fn names_test_file<'a>(scene: &Scene<'a>, node: Node<'a>) -> bool {
    let spelled = match node.kind() {
        // `join('test', 'fixtures', name)`.
        Kind::Call => node
            .as_call()
            .filter(|call| call.name() == "join")
            .map(|call| {
                let list = call.receiver().map(|it| Constant::follow(scene.after, it));
                let parts = list
                    .filter(|it| it.is(Kind::List))
                    .unwrap_or(call.argument_list())
                    .children();
                parts
                    .filter_map(|part| Some(format!("{}/", Constant::of(scene.after, part)?)))
                    .collect()
            }),
        _ => Constant::of(scene.after, node)
            .map(|it| it.to_string())
            .or_else(|| {
                node.is(Kind::String).then(|| {
                    node.text_around(node.interpolations())
                        .concat()
                        .replace(['\'', '"'], "")
                })
            }),
    };
    let Some(text) = spelled.filter(|text| !text.contains(' ') && !text.contains("://")) else {
        return false;
    };
    let home = scene
        .before
        .package_of(node.source().path())
        .map(|package| package.folder.clone())
        .unwrap_or_default();
    let path = text
        .trim_start_matches(['.', '/'])
        .rsplit_once('/')
        .and_then(|(folder, _)| home.join(folder).ok());
    node.enclosing(Kind::Directive).is_none()
        && path.is_some_and(|folder| {
            scene.before.lies_among_tests(&folder.child("file"))
                && scene.before.paths().any(|it| it.is_under(&folder))
        })
}

fn is_for_tests<'a>(scene: &Scene<'a>, name: Node<'a>) -> bool {
    Vocabulary::of(name).test_only.has(&name.dotted_name())
        && scene.after.declaration_of(name).is_none()
        && !["test", "matcher", "flutter_test"]
            .iter()
            .any(|it| !scene.before.is_test_package(name.source().path(), it))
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
