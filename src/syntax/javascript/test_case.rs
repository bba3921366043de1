//! The test blocks of Jest, Vitest, Mocha and node:test, which share their words.

use crate::{
    syntax::{Call, Field, Kind, Node, TestBlock, TestBlockKind},
    words::Names,
};

/// Modifiers that take arguments of their own, and return the function that declares the test.
const CURRIED: Names = Names("each for skipIf runIf");
const PLAIN: Names = Names("skip only todo concurrent sequential failing fails");

pub fn kind_of(call: Call<'_>) -> Option<TestBlockKind> {
    let (word, modifiers) = words(call)?;
    let is_known = |modifier: &&str| PLAIN.has(modifier) || CURRIED.has(modifier);
    if CURRIED.has(call.name()) || !modifiers.iter().all(is_known) {
        return None;
    }
    Some(match word {
        "it" | "test" | "specify" | "xit" | "xtest" | "fit" => TestBlockKind::Test,
        "describe" | "suite" | "context" | "xdescribe" | "fdescribe" => TestBlockKind::Group,
        "beforeEach" => TestBlockKind::SetUp,
        "before" | "beforeAll" => TestBlockKind::SetUpAll,
        "afterEach" => TestBlockKind::TearDown,
        "after" | "afterAll" => TestBlockKind::TearDownAll,
        _ => return None,
    })
}

pub fn will_run(block: TestBlock<'_>) -> Option<bool> {
    let (word, modifiers) = words(block.call)?;
    let mut arguments = block.call.arguments();
    let has_options = arguments.any(|argument| argument.value.is(Kind::SetOrMap));
    match modifiers[..] {
        _ if word.starts_with('x') => Some(false),
        ["skip" | "todo"] => Some(false),
        [] if !has_options => block.callback().map(|_| true),
        _ => None,
    }
}

/// `it` and `[each, skip]` in `it.skip.each(rows)(…)`.
fn words(call: Call<'_>) -> Option<(&str, Vec<&str>)> {
    let mut modifiers = Vec::new();
    let mut callee = call.node().grammar_field("function")?;
    while !callee.is(Kind::Identifier) {
        modifiers.extend(callee.field(Field::Property).map(Node::text));
        let object = callee.field(Field::Object);
        callee = object.or_else(|| callee.grammar_field("function"))?;
    }
    Some((callee.text(), modifiers))
}
