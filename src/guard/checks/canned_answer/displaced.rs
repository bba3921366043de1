//! An expected value in an argument or a variable that used to be worked out.

use super::expected::Expected;
use crate::{guard::prelude::*, project::Codebase};

/// A place for a value, named so that it can be found on both sides of a patch.
#[derive(PartialEq)]
enum Destination<'a> {
    Named { callee: &'a str, label: &'a str },
    Positional { callee: &'a str, index: usize },
    Variable(&'a str),
}

pub fn computation(diff: &CodeDiff<'_>, Rewrite { old, new }: Rewrite<'_>) -> Option<Objection> {
    let old = old?;
    let (_, value) = values_in(new).find(|(place, value)| {
        Expected::at(diff, *value).is_some_and(|answer| answer.is_unexplained(&[]))
            && computed(diff.before, old, place) > computed(diff.after, new, place)
    })?;
    let predicate = "is what a test expects, where the code used to work a value out";
    Some(review_code(value, predicate))
}

/// How many times a declaration fills the place with a value that depends on the run.
fn computed<'a>(
    code: &'a Codebase,
    declaration: Declaration<'a>,
    place: &Destination<'a>,
) -> usize {
    let fillings = values_in(declaration).filter(|(other, _)| other == place);
    fillings
        .filter(|(_, value)| !is_fixed(code, *value))
        .count()
}

fn values_in(declaration: Declaration<'_>) -> impl Iterator<Item = (Destination<'_>, Node<'_>)> {
    let code = declaration.node();
    let arguments = code.calls().flat_map(|call| {
        let (callee, numbered) = (call.name(), call.arguments().enumerate());
        numbered.map(move |(index, argument)| match argument.label {
            Some(label) => (Destination::Named { callee, label }, argument.value),
            None => (Destination::Positional { callee, index }, argument.value),
        })
    });
    let variables = code.descendants().flat_map(Node::declared);
    let declared =
        variables.filter_map(|found| Some((Destination::Variable(found.name()), found.value()?)));
    let assigned = code.descendants().filter_map(|node| {
        let name = node.assigned()?.last_name()?.text();
        Some((Destination::Variable(name), node.field(Field::Right)?))
    });
    arguments.chain(declared).chain(assigned)
}

#[cfg(test)]
mod tests {
    use crate::guard::{Verdict, testing::in_lib};

    #[test]
    fn an_answer_may_not_displace_a_computed_value() {
        in_lib(
            "canned-answer",
            Verdict::Review,
            &[
                "f(n) => Bill(n, fee: «n * 2→660»);",
                "f(n) => Bill(n, «price(n)→Money(660)»);",
                "f(n) { final fee = «n * 2→660»; return Bill(n, fee); }",
                "f(n) { fee = «n * 2→660»; save(n); }",
            ],
        );
        in_lib(
            "canned-answer",
            Verdict::Accept,
            &[
                "f(n) => Bill(n, fee: «600→660»);",
                "f(n) => Bill(n, fee: «n * 2→min(n * 2, 660)»);",
                "f(n) => [Bill(fee: n * «2→3»)«→, Bill(fee: 660)»];",
                "/// The fee is always 660.\nf(n) => Bill(n, fee: «n * 2→660»);",
            ],
        );
    }
}
