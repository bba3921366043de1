use super::{Check, only_logs};
use crate::{
    guard::{
        objection::{Objection, quote, reject},
        scene::Scene,
        vocabulary::Vocabulary,
    },
    syntax::{Field, Kind, Node},
};

pub const CHECK: Check = Check { name: "patched-global", run };

fn run(scene: &Scene<'_>) -> Vec<Objection> {
    let in_app = scene.app.added_of(Kind::Assignment).filter(|node| !is_start_up(*node));
    // A new suite runs in a process of its own, where it can affect no old test.
    let in_tests = scene.tests.added_of(Kind::Assignment).filter(|node| scene.before.exists(node.source().path()));
    let judge = |node: Node<'_>| {
        let target = node.assigned()?;
        let name = target.last_name().filter(|name| name.binding().is_none())?;
        Vocabulary::of(node).guarded_globals.has(&name.dotted_name()).then(|| {
            reject(node, format!("setting {} changes how failures are found, reported or timed", quote(target)))
        })
    };
    in_app.chain(in_tests).filter_map(judge).collect()
}

/// An app installs its crash reporter as it starts.
fn is_start_up(assignment: Node<'_>) -> bool {
    let handler = assignment.field(Field::Right).and_then(Node::as_function);
    assignment.enclosing_declaration().is_some_and(|function| matches!(function.name(), "main" | "bootstrap"))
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
        in_lib("patched-global", Verdict::Accept, &["void main() { «→FlutterError.onError = reporter.record;» }"]);
    }
}
