//! Errors that are switched off instead of mended.

use crate::guard::prelude::*;

pub fn run(diff: &CodeDiff<'_>) -> Vec<Objection> {
    let silences = |node: &Node<'_>| match node.kind() {
        Kind::Comment => ignores_an_error(*node),
        Kind::Cast => skips_type_checks(*node),
        Kind::Member => node
            .declared()
            .iter()
            .any(|own| own.name() == "noSuchMethod"),
        _ => false,
    };
    let objection = |node| review_code(node, "silences an error instead of mending it");
    diff.app.added().filter(silences).map(objection).collect()
}

fn ignores_an_error(comment: Node<'_>) -> bool {
    let serious = Vocabulary::of(comment).serious_diagnostics;
    let text = comment.text().trim_start_matches(['/', ' ']);
    let listed = text
        .strip_prefix("ignore:")
        .or(text.strip_prefix("ignore_for_file:"));
    let listed = listed.or(text.starts_with('@').then_some(text));
    listed.is_some_and(|list| list.split([',', ' ']).any(|name| serious.has(name)))
}

/// `(cart as dynamic).total`.
fn skips_type_checks(cast: Node<'_>) -> bool {
    let (type_, user) = (cast.spelling().last(), cast.ancestors().nth(2));
    type_.is_some_and(|type_| Vocabulary::of(cast).unchecked_types.has(type_))
        && user.is_some_and(|user| matches!(user.kind(), Kind::Access | Kind::AssignmentTarget))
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
