//! The user's own change is not a bug to undo: it may be the test that is out of date.

use std::collections::HashSet;

use crate::{
    guard::{Finding, code_diff::Delta, prelude::*},
    patch::{Change, Origin, Patch},
};

const ADVICE: &str = Finding::UNDO_ADVICE;

pub fn run(diff: &CodeDiff<'_>) -> Vec<Objection> {
    if diff.settings.allows_undo {
        return Vec::new();
    }
    if *diff.origin == Origin::PutBack {
        let reason = format!("this takes back part of your change; {ADVICE}");
        let objection =
            |(path, change): (_, &Change)| review(path, &reason).on_line(change.first_line());
        return diff.patch.changes().map(objection).collect();
    }
    let judge = |file: &Revision<'_>| {
        undoes(*file, &diff.history.uncommitted, "uncommitted changes")
            .or_else(|| undoes(*file, &diff.history.branch, "changes on this branch"))
    };
    diff.files.iter().filter_map(judge).collect()
}

fn undoes(file: Revision<'_>, own: &Patch, called: &str) -> Option<Objection> {
    let change = own.change(file.path)?;
    let [base, current] = [&change.before, &change.after]
        .map(|text| Some(Source::new(file.path.clone(), text.clone()?)));
    let users = Delta::between([(Some(base.as_ref()?), current.as_ref())]);
    let patch = Delta::between([(file.old, file.new)]);

    let taken_out: HashSet<_> = users.removed().filter(is_substantial).map(key).collect();
    let added = patch.added().filter(is_substantial);
    let restored = added.filter(|node| taken_out.contains(&key(*node))).last();
    if let Some(node) = restored.filter(|_| !restores_only_punctuation(file)) {
        let code = quote(node);
        let reason = format!("this puts back {code}, which your {called} took out; {ADVICE}");
        return Some(review(node, reason));
    }
    let put_in: HashSet<_> = users.added().filter(is_statement).map(key).collect();
    let mut removed = patch.removed().filter(is_statement);
    let dropped = removed.find(|node| put_in.contains(&key(*node)))?;
    let is_replaced = patch
        .added()
        .any(|node| node.is_leaf() || node.is(dropped.kind()));
    require(!is_replaced && file.new?.root().is_some())?;
    let code = quote(dropped);
    let reason = format!("this takes out {code}, which your {called} put in; {ADVICE}");
    Some(review(dropped, reason))
}

/// What is equal for the same code in the same declaration.
fn key(node: Node<'_>) -> (Option<String>, u64) {
    let home = node
        .enclosing_declaration()
        .map(Declaration::qualified_name);
    (home, Delta::fingerprint(node))
}

/// Whether the node is no import, and more than a name or a digit, which any edit may happen to share.
fn is_substantial(node: &Node<'_>) -> bool {
    let is_code = !node.is(Kind::Comment) && node.enclosing(Kind::Directive).is_none();
    let is_telling = || Constant::literal(*node).is_some_and(|value| value.is_telling());
    is_code && (node.tokens().nth(2).is_some() || is_telling())
}

fn is_statement(node: &Node<'_>) -> bool {
    use Kind::{Assert, ExpressionStatement, If, SwitchCase};
    matches!(node.kind(), ExpressionStatement | If | SwitchCase | Assert)
}

/// The old file does not parse, so only its text can tell.
fn restores_only_punctuation(Revision { old, new, .. }: Revision<'_>) -> bool {
    let is_directive = |line: &str| {
        matches!(
            line.split_once(' '),
            Some(("import" | "export" | "part", _))
        )
    };
    let is_punctuation = |c: char| c.is_whitespace() || ";,(){}[]'\"".contains(c);
    let words = |file: &Source| {
        let mut code = file.text().lines().filter(|line| !is_directive(line));
        code.join("").replace(is_punctuation, "")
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
