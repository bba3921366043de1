//! Numbers and strings on either side of the code's conditions.

use itertools::Itertools;

use super::{Hints, Input, Role, names};
use crate::{
    semantic::value::{
        Expression, Slot, TYPICAL_DOUBLES, TYPICAL_NUMBERS, has_word, typical_number, typical_text,
    },
    syntax::Type,
    words::counted,
};

/// Texts that pass or just fail the usual checks of a form.
const FORMATS: &str = "ada@example.com ada@example Passw0rd! password PASSWORD1 5550100123";

pub(super) fn numbers(slot: &Slot<'_>, hints: &Hints<'_>) -> Vec<Input> {
    let is_whole = slot.type_.name() != "double";
    let mut values = vec![(Role::Typical, typical_number(slot))];
    let limits = hints.limits_on(&slot.name, false);
    for limit in &limits {
        let is_round = limit.value.abs() > 1.0 && limit.value.fract() == 0.0;
        let step = if is_whole || is_round { 1.0 } else { 0.01 };
        let mut below = if is_whole {
            limit.value.floor()
        } else {
            limit.value
        };
        if limit.turns_below && below == limit.value {
            below -= step;
        }
        values.extend([(Role::Below, below), (Role::Above, below + step)]);
    }
    if hints.rivalries.iter().any(|node| names(*node, &slot.name)) {
        let rivals = if is_whole {
            TYPICAL_NUMBERS
        } else {
            TYPICAL_DOUBLES
        };
        values.extend(rivals[..3].iter().map(|rival| (Role::Named, *rival)));
    }
    let ceilings = limits.iter().map(|limit| limit.value.ceil());
    let large = ceilings.reduce(f64::max).unwrap_or(50.0) * 2.0 + 25.0;
    values.push((Role::Edge, 0.0));
    values.extend([large, 1.0, -4.0].map(|value| (Role::Spare, value)));
    let input = |(role, value)| Input::spelled(slot, role, Expression::number(value));
    values.into_iter().map(input).collect()
}

/// The lengths on either side of the code's limits.
pub(super) fn lengths(slot: &Slot<'_>, hints: &Hints<'_>) -> Vec<(Role, usize)> {
    let limits = hints.limits_on(&slot.name, true).into_iter();
    limits
        .map(|limit| limit.value - f64::from(limit.turns_below))
        .filter(|below| (0.0..300.0).contains(below))
        .map(|below| below as usize)
        .flat_map(|below| [(Role::Below, below), (Role::Above, below + 1)])
        .collect()
}

pub(super) fn strings(slot: &Slot<'_>, hints: &Hints<'_>) -> Vec<Input> {
    let subject = hints.nodes.first().and_then(|node| node.declared().pop());
    let function = subject.map_or("", |function| function.name());
    let is_parsed = hints.mentions("parse") || hints.mentions("tryParse");
    let text = |role, text: &str| Input::spelled(slot, role, Expression::string(text));
    let mut inputs = vec![
        text(Role::Typical, &typical_text(slot, function)),
        Input::new(slot, Role::Edge, Expression::string(""), "empty"),
    ];
    let is_digits = is_parsed || has_word(function, "pin zip phone card");
    let filler = if is_digits {
        "1234567890"
    } else {
        "Ab1!cdefgh"
    };
    for (role, length) in lengths(slot, hints) {
        let value = match length {
            ..=24 => Expression::string(&filler.repeat(3)[..length]),
            _ => Expression::computed(format!("'a' * {length}")),
        };
        let says = format!("{} has {}", slot.name, counted(length, "character"));
        inputs.push(Input { value, says, role });
    }
    let words = hints.words_for(&slot.name);
    inputs.extend(words.iter().map(|word| text(Role::Named, word)));
    if slot.depth > 0 {
        return inputs;
    }
    for fragment in hints.fragments.iter().unique().take(3) {
        let around = [("ab", "cd"), ("", "cd"), ("ab", "")];
        inputs.extend(
            around.map(|(start, end)| text(Role::Spare, &format!("{start}{fragment}{end}"))),
        );
    }
    if is_parsed {
        let numbers = numbers(&slot.inner(Type::named("int"), 0), hints).into_iter();
        let telling = numbers.filter(|number| number.role < Role::Named);
        inputs.extend(telling.map(|number| text(number.role, &number.value.code)));
    }
    if hints.mentions("RegExp") || hints.mentions("contains") {
        inputs.extend(FORMATS.split(' ').map(|format| text(Role::Spare, format)));
    }
    inputs.push(Input::new(
        slot,
        Role::Spare,
        Expression::string("  "),
        "blank",
    ));
    inputs
}
