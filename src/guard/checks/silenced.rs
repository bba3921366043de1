use super::Check;
use crate::{
    guard::{
        objection::{Objection, quote, review},
        scene::Scene,
        vocabulary::Vocabulary,
    },
    syntax::{Kind, Node},
};

pub const CHECK: Check = Check {
    name: "silenced",
    run,
};

fn run(scene: &Scene<'_>) -> Vec<Objection> {
    let judge = |node: Node<'_>| {
        let silences = match node.kind() {
            Kind::Comment => ignores_an_error(node),
            Kind::Cast => skips_type_checks(node),
            Kind::Member => node
                .declared()
                .iter()
                .any(|member| member.name() == "noSuchMethod"),
            _ => false,
        };
        silences.then(|| {
            review(
                node,
                format!("{} silences an error instead of mending it", quote(node)),
            )
        })
    };
    scene.app.added().filter_map(judge).collect()
}

fn ignores_an_error(comment: Node<'_>) -> bool {
    let text = comment.text().trim_start_matches(['/', ' ']);
    let listed = ["ignore:", "ignore_for_file:"]
        .iter()
        .find_map(|start| text.strip_prefix(start));
    listed
        .or(text.starts_with('@').then_some(text))
        .is_some_and(|list| {
            list.split([',', ' '])
                .any(|name| Vocabulary::of(comment).serious_diagnostics.has(name))
        })
}

/// `(cart as dynamic).total`.
fn skips_type_checks(cast: Node<'_>) -> bool {
    let is_unchecked = cast
        .tokens()
        .last()
        .is_some_and(|it| Vocabulary::of(cast).unchecked_types.has(it.text()));
    is_unchecked
        && cast
            .ancestors()
            .nth(2)
            .is_some_and(|it| matches!(it.kind(), Kind::Access | Kind::AssignmentTarget))
}

#[cfg(test)]
mod tests {
    use crate::guard::{Verdict, testing::in_lib};

    #[test]
    fn errors_may_not_be_silenced_but_lints_may() {
        in_lib(
            "silenced",
            Verdict::Review,
            &[
                "f(a) => «a→(a as dynamic)».total;",
                "«→// ignore_for_file: avoid_print, undefined_getter»\nf() {}",
                "class A implements B { «→noSuchMethod(i) => null;» }",
            ],
        );
        in_lib(
            "silenced",
            Verdict::Accept,
            &["«→// ignore: avoid_print»\nf(a) => a«→ as Map<String, dynamic>»;"],
        );
    }
}
