//! Test code in a language whose set-up the proof does not know. Only its layout may change.

use crate::{
    guard::prelude::*,
    syntax::{TestBlock, TestBlockKind},
};

pub fn judge<'a>(old_root: Option<Node<'a>>, new_root: Node<'a>) -> Option<Objection> {
    let path = new_root.path();
    let Some(old_root) = old_root else {
        if path.components().contains("__mocks__") {
            let reason = "a new mock stands in for the real module without any test asking for it";
            return Some(reject(path, reason));
        }
        let reason =
            "new test code shares its process, or its set-up, with the tests that were there";
        return Some(review(path, reason));
    };
    let known = Vec::from_iter(old_root.test_blocks().filter_map(TestBlock::full_name));
    let new_test = |block: TestBlock<'a>| {
        require(matches!(
            block.kind,
            TestBlockKind::Test | TestBlockKind::Group
        ))?;
        require(block.call.receiver().is_none() && !known.contains(&block.full_name()?))?;
        let statement = block.call.node().parent();
        statement.filter(|statement| statement.is(Kind::ExpressionStatement))
    };
    let added = new_root.test_blocks().filter_map(new_test).collect_vec();

    // A line break after `return` ends the statement.
    let is_bare_return = |statement: Node<'_>| statement.is(Kind::Return) && statement.is_leaf();
    let meaning = |word: Node<'a>| (word.text(), word.parent().is_some_and(is_bare_return));
    let is_kept = |word: &Node<'_>| !added.iter().any(|test| test.contains(*word));
    let mut pairs = new_root
        .tokens()
        .filter(is_kept)
        .zip_longest(old_root.tokens());
    let changed = pairs.find_map(|pair| {
        let (new, old) = pair.left_and_right();
        new.or(old).filter(|_| new.map(meaning) != old.map(meaning))
    });
    Some(match changed {
        Some(word) => reject(word, "the patch changes test code, which is frozen"),
        None => review(*added.first()?, "a new test can affect those after it"),
    })
}
