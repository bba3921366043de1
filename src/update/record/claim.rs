//! Comparisons that a test spells out itself and requires to hold, as in `expect(total == 3, isTrue)`.

use super::value::evaluate;
use crate::{
    project::Codebase,
    semantic::Names,
    syntax::{Call, Declaration, DeclarationKind, Kind, Node},
};

const METHODS: Names = Names("contains containsKey startsWith endsWith");
/// The members of the SDK that ask a question of a value.
const QUESTIONS: Names = Names(
    "contains containsKey containsValue startsWith endsWith any every hasMatch identical isEmpty isNotEmpty isAfter isBefore listEquals mapEquals setEquals",
);

#[derive(Clone, Copy, Debug)]
pub struct Claim<'a> {
    pub relation: Relation<'a>,
    pub actual: Node<'a>,
    /// A value, or a type for [`Relation::Is`].
    pub expected: Node<'a>,
}

#[derive(Clone, Copy, Debug)]
pub enum Relation<'a> {
    Equals,
    Is,
    Method(&'a str),
}

impl<'a> Claim<'a> {
    pub fn at(code: &Codebase, node: Node<'a>) -> Option<Self> {
        let (relation, actual, expected) = match node.kind() {
            Kind::Binary => match node.sides_of(&["=="])? {
                [left, right] if evaluate(right).is_some() => (Relation::Equals, left, right),
                [left, right] if evaluate(left).is_some() => (Relation::Equals, right, left),
                [left, right] if right.is(Kind::Identifier) && !left.is(Kind::Identifier) => {
                    (Relation::Equals, left, right)
                }
                _ => return None,
            },
            Kind::TypeTest => {
                let test = node.children().last().filter(|test| !test.has_word("!"))?;
                (
                    Relation::Is,
                    node.children().next()?,
                    test.child(Kind::Type)?,
                )
            }
            _ => {
                let call = node.as_call().filter(|call| is_plain_method(code, *call))?;
                (
                    Relation::Method(call.name()),
                    call.receiver()?,
                    call.positional(0)?,
                )
            }
        };
        must_hold(node).then_some(Self {
            relation,
            actual,
            expected,
        })
    }
}

/// The library calls it dynamically, which finds no extension.
fn is_plain_method(code: &Codebase, call: Call<'_>) -> bool {
    let is_extension = |owner: Declaration<'_>| owner.is(DeclarationKind::Extension);
    let is_extended = || {
        code.declarations_named(call.name())
            .iter()
            .filter_map(|found| found.owner())
            .any(is_extension)
    };
    METHODS.has(call.name())
        && call.values().count() == 1
        && !call.node().has_word("?.")
        && !is_extended()
}

fn must_hold(condition: Node<'_>) -> bool {
    let joins =
        |outer: &Node<'_>| outer.is(Kind::Parenthesized) || outer.sides_of(&["&&"]).is_some();
    let whole = condition
        .ancestors()
        .skip(1)
        .take_while(joins)
        .last()
        .unwrap_or(condition);
    let mut around = whole.ancestors().skip(1).filter_map(Node::as_call);
    let Some(call) = around.next() else {
        return false;
    };
    match call.name() {
        "expect" => {
            let matcher = call.positional(1).map_or("", Node::text);
            call.positional(0) == Some(whole)
                && ["true", "isTrue", "equals(true)"].contains(&matcher)
        }
        "predicate" => {
            let results = call
                .positional(0)
                .and_then(Node::as_function)
                .map(|test| Vec::from_iter(test.results()));
            let is_required = |user: Call<'_>| ["expect", "throwsA"].contains(&user.name());
            results == Some(vec![whole]) && around.next().is_some_and(is_required)
        }
        _ => false,
    }
}

/// Whether `actual` is the test's own question about a value. The opposite answer would say next to nothing.
pub fn is_question(code: &Codebase, actual: Node<'_>) -> bool {
    let actual = actual.bare().without_negation().bare();
    let name = match actual.kind() {
        Kind::TypeTest => return true,
        Kind::Binary => match actual.operator() {
            "!=" => "==",
            operator => operator,
        },
        _ => match actual.used_name().map(Node::text) {
            Some(name) if QUESTIONS.has(name) => name,
            _ => return false,
        },
    };
    let compares_with_literal =
        actual.is(Kind::Binary) && actual.operands().any(|side| evaluate(side).is_some());
    let mut namesakes = code.declarations_named(name).into_iter();
    compares_with_literal || namesakes.all(|found| code.is_test_code(found.path()))
}
