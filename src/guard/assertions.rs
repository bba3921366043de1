//! The assertions whose arguments say what a test expects.

use crate::{
    project::Codebase,
    semantic::Names,
    syntax::{Call, Kind, Node},
};

/// The names of `pumpWidget` and of the helpers that stand for it.
pub const PUMP_HELPERS: Names = Names("pump*");

/// The assertions in `scope`, less the helpers that pump a widget or declare a test. What those are given is
/// set-up, whatever they also assert.
pub fn expectations_in<'a>(code: &Codebase, scope: Node<'a>) -> impl Iterator<Item = Call<'a>> {
    let assertions = code.assertions_in(scope);
    assertions.filter(|call| !PUMP_HELPERS.has(call.name()) && !declares_test(code, *call))
}

fn declares_test(code: &Codebase, call: Call<'_>) -> bool {
    let is_given_code = call.values().any(|value| value.is(Kind::Closure));
    let name = call.name_node().filter(|_| is_given_code);
    let helper = name.and_then(|name| code.declaration_of(name));
    helper.is_some_and(|helper| helper.node().test_blocks().next().is_some())
}
