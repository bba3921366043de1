//! An expected value in an argument or a variable that used to be worked out.

use super::{answer, is_data};
use crate::{
    guard::{
        objection::{Objection, quote, review},
        scene::{Rewrite, Scene, is_fixed},
    },
    project::Codebase,
    syntax::{Declaration, Field, Node},
};

/// A place for a value, named so that it can be found on both sides of a patch.
#[derive(PartialEq)]
enum Slot<'a> {
    Named { callee: &'a str, label: &'a str },
    Positional { callee: &'a str, index: usize },
    Variable(&'a str),
}

pub fn computation<'a>(scene: &Scene<'a>, Rewrite { old, new }: Rewrite<'a>) -> Option<Objection> {
    let old = old?;
    let is_unexplained = |value: Node<'a>| {
        answer(scene, value).is_some_and(|(values, sample)| {
            values
                .iter()
                .any(|it| is_data(it, sample) && !scene.was_known(it))
        })
    };
    let was_computed = |slot| computed(scene.before, old, slot) > computed(scene.after, new, slot);
    let filled = slots(new);
    let (_, value) = filled
        .iter()
        .find(|(slot, value)| is_unexplained(*value) && was_computed(slot))?;
    Some(review(
        *value,
        format!(
            "{} is what a test expects, where the code used to work a value out",
            quote(*value)
        ),
    ))
}

/// How many times a declaration fills the slot with a value that depends on the run.
fn computed<'a>(code: &'a Codebase, declaration: Declaration<'a>, slot: &Slot<'a>) -> usize {
    slots(declaration)
        .into_iter()
        .filter(|(other, value)| other == slot && !is_fixed(code, *value))
        .count()
}

fn slots(declaration: Declaration<'_>) -> Vec<(Slot<'_>, Node<'_>)> {
    let node = declaration.node();
    let arguments = node.calls().flat_map(|call| {
        let callee = call.name();
        call.arguments()
            .enumerate()
            .map(move |(index, argument)| match argument.label {
                Some(label) => (Slot::Named { callee, label }, argument.value),
                None => (Slot::Positional { callee, index }, argument.value),
            })
    });
    let declared = node
        .descendants()
        .flat_map(Node::declared)
        .filter_map(|it| Some((it.name(), it.value()?)));
    let assigned = node
        .descendants()
        .filter_map(|it| Some((it.assigned()?.last_name()?.text(), it.field(Field::Right)?)));
    arguments
        .chain(
            declared
                .chain(assigned)
                .map(|(name, value)| (Slot::Variable(name), value)),
        )
        .collect()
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
