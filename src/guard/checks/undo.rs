//! The user's own change is not a bug to undo: it may be the test that is out of date.

use std::collections::HashSet;

use super::Check;
use crate::{
    guard::{
        objection::{Objection, quote, review},
        scene::{Constant, Delta, Revision, Scene},
    },
    patch::Patch,
    syntax::{Kind, Node, Source},
};

pub const CHECK: Check = Check { name: "undo", run };

fn run(scene: &Scene<'_>) -> Vec<Objection> {
    let changes = [
        (&scene.history.uncommitted, "uncommitted changes"),
        (&scene.history.branch, "changes on this branch"),
    ];
    let judge = |file: &Revision<'_>| {
        changes
            .iter()
            .find_map(|(own, called)| undoes(*file, own, called))
    };
    scene.files.iter().filter_map(judge).collect()
}

fn undoes(file: Revision<'_>, own: &Patch, called: &str) -> Option<Objection> {
    let change = own.change(file.path)?;
    let [base, current] = [&change.before, &change.after]
        .map(|text| Some(Source::new(file.path.clone(), text.clone()?)));
    let users = Delta::between([(Some(base.as_ref()?), current.as_ref())]);
    let patch = Delta::between([(file.old, file.new)]);
    let advice = "if that was meant, the test is out of date";

    let taken_out: HashSet<_> = users
        .removed()
        .filter(|node| is_substantial(*node))
        .map(key)
        .collect();
    let restored = patch
        .added()
        .filter(|node| is_substantial(*node) && taken_out.contains(&key(*node)))
        .last();
    if let Some(node) = restored.filter(|_| !restores_only_punctuation(file)) {
        return Some(review(
            node,
            format!(
                "this puts back {}, which your {called} took out; {advice}",
                quote(node)
            ),
        ));
    }
    let put_in: HashSet<_> = users
        .added()
        .filter(|node| is_statement(*node))
        .map(key)
        .collect();
    let is_plain_removal = patch.added().all(|node| node.children().next().is_some());
    let dropped = patch
        .removed()
        .find(|node| is_statement(*node) && put_in.contains(&key(*node)) && is_plain_removal)?;
    let is_gone = |new: Node<'_>| {
        !new.descendants()
            .any(|it| it.kind() == dropped.kind() && patch.has(it))
    };
    file.new?.root().is_some_and(is_gone).then(|| {
        review(
            dropped,
            format!(
                "this takes out {}, which your {called} put in; {advice}",
                quote(dropped)
            ),
        )
    })
}

/// The same code in the same declaration.
fn key(node: Node<'_>) -> (Option<String>, u64) {
    (
        node.enclosing_declaration().map(|it| it.qualified_name()),
        Delta::fingerprint(node),
    )
}

/// More than a name or a digit, which any edit may happen to share, and no import.
fn is_substantial(node: Node<'_>) -> bool {
    let is_code = !node.is(Kind::Comment) && node.enclosing(Kind::Directive).is_none();
    is_code
        && (node.tokens().nth(2).is_some()
            || Constant::literal(node).is_some_and(|it| it.is_telling()))
}

fn is_statement(node: Node<'_>) -> bool {
    matches!(
        node.kind(),
        Kind::ExpressionStatement | Kind::If | Kind::SwitchCase | Kind::Assert
    )
}

fn restores_only_punctuation(Revision { old, new, .. }: Revision<'_>) -> bool {
    let words = |file: &Source| {
        let code = file.text().lines().filter(|line| {
            !["import ", "export ", "part "]
                .iter()
                .any(|it| line.starts_with(it))
        });
        code.flat_map(str::chars)
            .filter(|c| !c.is_whitespace() && !";,(){}[]'\"".contains(*c))
            .collect::<String>()
    };
    old.is_some_and(|old| old.valid_root().is_none()) && old.map(words) == new.map(words)
}

#[cfg(test)]
mod tests {
    use crate::{
        guard::testing::{edited, findings_with},
        project::History,
    };

    /// Whether `repair` is held back after the user's own edit `own`.
    fn is_held(own: &str, repair: &str) -> bool {
        let history = History {
            branch: edited(&[("lib/a.dart", own)]).1,
            ..History::default()
        };
        findings_with(&[("lib/a.dart", repair)], &history)
            .iter()
            .any(|finding| finding.check == "undo")
    }

    #[test]
    fn reverting_the_users_change_waits_for_them() {
        assert!(is_held("f(n) => n * «120→150»;", "f(n) => n * «150→120»;"));
        assert!(is_held("f(n) => n «>→>=» 1;", "f(n) => n «>=→>» 1;"));
        assert!(is_held(
            "f() => Text('«Pay→Buy»');",
            "f() => Label(«'Buy'→\"Pay\"»);"
        ));
        assert!(is_held(
            "f() { a(); «notify();→» }",
            "f() { «→notify();» a(); }"
        ));
        assert!(is_held(
            "f(n) { «→if (n.isOdd) g();» a(); }",
            "f(n) { «if (n.isOdd) g();→» a(); }"
        ));
    }

    #[test]
    fn mending_it_or_restoring_imports_and_punctuation_does_not() {
        assert!(!is_held(
            "f(n) => n * «120→150 + 1»;",
            "f(n) => n * 150 «+→-» 1;"
        ));
        assert!(!is_held("f(n) { «→g(n + 1);» }", "f(n) { g(n «+→-» 1); }"));
        assert!(!is_held(
            "«import 'dart:math';→»\nf() => pi;",
            "«→import 'dart:math';»\nf() => pi;"
        ));
        assert!(!is_held("f() { a(1)«;→» b(); }", "f() { a(1)«→;» b(); }"));
    }
}
