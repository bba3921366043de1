//! The assertions whose arguments say what a test expects.

use std::collections::HashMap;

use crate::{
    semantic::{Names, Semantics, assertions_in},
    syntax::{Call, Kind, Node},
};

/// The names of `pumpWidget` and of the helpers that stand for it.
pub const PUMP_HELPERS: Names = Names("pump*");

/// Whose code an assertion calls.
#[derive(PartialEq)]
pub enum Asserter {
    Library,
    Helper,
}

/// The assertions in `scope`, less the helpers that pump a widget or declare a test. What those are given is
/// set-up, whatever they also assert.
pub fn expectations_in<'a>(model: &Semantics<'a>, scope: Node<'a>) -> HashMap<Node<'a>, Asserter> {
    let classify = |(call, is_from_library): (Call<'a>, bool)| {
        if is_from_library {
            return Some((call.node(), Asserter::Library));
        }
        let is_set_up = PUMP_HELPERS.has(call.name()) || declares_test(model, call);
        (!is_set_up).then_some((call.node(), Asserter::Helper))
    };
    let assertions = assertions_in(model, scope).into_iter();
    assertions.filter_map(classify).collect()
}

fn declares_test<'a>(model: &Semantics<'a>, call: Call<'a>) -> bool {
    let is_given_code = call.values().any(|value| value.is(Kind::Closure));
    let name = call.name_node().filter(|_| is_given_code);
    let helper = name.and_then(|name| model.meaning(name).declarations().first().copied());
    helper.is_some_and(|helper| helper.node().test_blocks().next().is_some())
}
