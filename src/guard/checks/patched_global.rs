use super::{Check, only_logs};
use crate::{
    guard::{
        objection::{Objection, quote, reject},
        scene::Scene,
        vocabulary::Vocabulary,
    },
    syntax::{Field, Kind, Node},
};

pub const CHECK: Check = Check {
    name: "patched-global",
    run,
};

fn run(scene: &Scene<'_>) -> Vec<Objection> {
    let in_app = scene
        .app
        .added()
        .filter(|node| !node.is(Kind::Assignment) || !is_start_up(*node));
    // A new suite runs in a process of its own, where it can affect no old test.
    let in_tests = scene
        .tests
        .added()
        .filter(|node| scene.before.exists(node.source().path()));
    let judge = |node: Node<'_>| {
        let target = changed_by(node).filter(|target| is_guarded(*target))?;
        Some(reject(
            node,
            format!(
                "setting {} changes how failures are found, reported or timed",
                quote(target)
            ),
        ))
    };
    in_app.chain(in_tests).filter_map(judge).collect()
}

fn changed_by(node: Node<'_>) -> Option<Node<'_>> {
    let Some(call) = node.as_call() else {
        return node.assigned().filter(|_| node.is(Kind::Assignment));
    };
    call.positional(0).filter(|_| {
        Vocabulary::of(node)
            .redefinitions
            .has(&call.names().join("."))
    })
}

/// Whether the target is such a global, or a part of one or of the library that it comes from.
fn is_guarded(target: Node<'_>) -> bool {
    let globals = Vocabulary::of(target).guarded_globals;
    let whole = std::iter::successors(Some(target), |part| part.field(Field::Object))
        .last()
        .unwrap_or(target);
    let imports = target.source().directives().iter();
    let mut libraries = imports.filter(|it| {
        target.range().contains(&it.range.start) || it.prefix.as_deref() == Some(whole.text())
    });
    target.last_name().is_some_and(|name| {
        name.binding().is_none() && !target.is(Kind::Access) && globals.has(&name.dotted_name())
    }) || whole.is(Kind::Identifier) && whole.binding().is_none() && globals.has(whole.text())
        || libraries.any(|library| {
            library
                .uri
                .split([':', '/'])
                .any(|part| matches!(part, "assert" | "chai" | "expect"))
        })
}

/// An app installs its crash reporter as it starts.
fn is_start_up(assignment: Node<'_>) -> bool {
    let handler = assignment.field(Field::Right).and_then(Node::as_function);
    assignment
        .enclosing_declaration()
        .is_some_and(|function| matches!(function.name(), "main" | "bootstrap"))
        && handler.is_none_or(|handler| !only_logs(handler.body()))
}

#[cfg(test)]
mod tests {
    use crate::guard::{Verdict, testing::in_lib};

    #[test]
    fn only_start_up_may_install_a_handler() {
        in_lib(
            "patched-global",
            Verdict::Reject,
            &[
                "build() { «→FlutterError.onError = report;» }",
                "import 'a.dart' as s; f() { «→s.timeDilation = 0.01;» }",
                "void main() { «→PlatformDispatcher.instance.onError = (_, _) {};» }",
            ],
        );
        in_lib(
            "patched-global",
            Verdict::Accept,
            &["void main() { «→FlutterError.onError = reporter.record;» }"],
        );
    }
}
