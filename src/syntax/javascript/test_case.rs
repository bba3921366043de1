//! The test blocks of Jest, Vitest, Mocha and node:test, which share their words.

use crate::syntax::{Call, Field, Kind, TestBlock, TestBlockKind};

/// Modifiers that take arguments of their own, and return the function that declares the test.
const CURRIED: [&str; 4] = ["each", "for", "skipIf", "runIf"];
const PLAIN: [&str; 7] = [
    "skip",
    "only",
    "todo",
    "concurrent",
    "sequential",
    "failing",
    "fails",
];

pub fn kind_of(call: Call<'_>) -> Option<TestBlockKind> {
    let (word, modifiers) = words(call)?;
    if CURRIED.contains(&call.name())
        || !modifiers
            .iter()
            .all(|it| PLAIN.contains(it) || CURRIED.contains(it))
    {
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
    let has_options = block
        .call
        .arguments()
        .any(|argument| argument.value.is(Kind::SetOrMap));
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
        modifiers.extend(
            callee
                .field(Field::Property)
                .map(|property| property.text()),
        );
        callee = callee
            .field(Field::Object)
            .or_else(|| callee.grammar_field("function"))?;
    }
    Some((callee.text(), modifiers))
}
