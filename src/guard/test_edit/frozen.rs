//! Test code in a language whose set-up the proof does not know. Only its layout may change.

use super::Objections;
use crate::{
    guard::objection::{reject, review},
    syntax::{Kind, Node, TestBlock, TestBlockKind},
};

pub fn judge<'a>(old_root: Option<Node<'a>>, new_root: Node<'a>) -> Objections {
    let path = new_root.source().path();
    let Some(old_root) = old_root else {
        return vec![
            match path.components().any(|folder| folder == "__mocks__") {
                true => reject(
                    path,
                    "a new mock stands in for the real module without any test asking for it",
                ),
                false => review(
                    path,
                    "new test code shares its process, or its set-up, with the tests that were there",
                ),
            },
        ];
    };
    let known: Vec<String> = old_root
        .test_blocks()
        .filter_map(TestBlock::full_name)
        .collect();
    let is_new_test = |block: &TestBlock<'_>| {
        matches!(block.kind, TestBlockKind::Test | TestBlockKind::Group)
            && block.call.receiver().is_none()
            && block.full_name().is_some_and(|name| !known.contains(&name))
    };
    let statements = new_root
        .test_blocks()
        .filter(is_new_test)
        .filter_map(|block| block.call.node().parent());
    let added: Vec<Node<'a>> = statements
        .filter(|statement| statement.is(Kind::ExpressionStatement))
        .collect();

    let mut old_words = old_root.tokens();
    let mut kept = new_root
        .tokens()
        .filter(|word| added.iter().all(|test| !test.contains(*word)));
    // A line break after `return` ends the statement.
    let returns_nothing = |word: Node<'a>| {
        word.parent()
            .is_some_and(|it| it.is(Kind::Return) && it.children().next().is_none())
    };
    let meaning = |word: Node<'a>| (word.text(), returns_nothing(word));
    let changed = kept.find(|word| {
        old_words
            .next()
            .is_none_or(|old| meaning(old) != meaning(*word))
    });
    match changed.or_else(|| old_words.next()) {
        Some(word) => vec![reject(word, "the patch changes test code, which is frozen")],
        None => added
            .first()
            .map(|test| review(*test, "a new test can affect those after it"))
            .into_iter()
            .collect(),
    }
}
