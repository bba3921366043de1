//! Numbers and strings on either side of the code's conditions.

use itertools::Itertools;

use super::{
    hints::{Hints, names},
    input::{Input, Merit},
};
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
    let mut values = vec![(Merit::Typical, typical_number(slot))];
    let limits = hints.limits_on(&slot.name, false);
    for limit in &limits {
        let is_round = limit.value.abs() > 1.0 && limit.value.fract() == 0.0;
        let step = if is_whole || is_round { 1.0 } else { 0.01 };
        let value = limit.value;
        let mut below = if is_whole { value.floor() } else { value };
        if limit.turns_below && below == value {
            below -= step;
        }
        values.extend([(Merit::Below, below), (Merit::Above, below + step)]);
    }
    if hints.rivalries.iter().any(|node| names(*node, &slot.name)) {
        let rivals = if is_whole {
            TYPICAL_NUMBERS
        } else {
            TYPICAL_DOUBLES
        };
        values.extend(rivals[..3].iter().map(|rival| (Merit::Named, *rival)));
    }
    let ceilings = limits.iter().map(|limit| limit.value.ceil());
    let large = ceilings.reduce(f64::max).unwrap_or(50.0) * 2.0 + 25.0;
    values.push((Merit::Edge, 0.0));
    values.extend([large, 1.0, -4.0].map(|value| (Merit::Spare, value)));
    let input = |(merit, value)| Input::spelled(slot, merit, Expression::number(value));
    values.into_iter().map(input).collect()
}

/// The lengths on either side of the code's limits.
pub(super) fn lengths(slot: &Slot<'_>, hints: &Hints<'_>) -> Vec<(Merit, usize)> {
    let limits = hints.limits_on(&slot.name, true).into_iter();
    limits
        .map(|limit| limit.below())
        .filter(|below| (0.0..300.0).contains(below))
        .map(|below| below as usize)
        .flat_map(|below| [(Merit::Below, below), (Merit::Above, below + 1)])
        .collect()
}

pub(super) fn strings(slot: &Slot<'_>, hints: &Hints<'_>) -> Vec<Input> {
    let subject = hints.nodes.first().and_then(|node| node.declared().pop());
    let function = subject.map_or("", |function| function.name());
    let is_parsed = hints.mentions("parse") || hints.mentions("tryParse");
    let text = |merit, text: &str| Input::spelled(slot, merit, Expression::string(text));
    let mut inputs = vec![
        text(Merit::Typical, &typical_text(slot, function)),
        Input::of(slot, Merit::Edge, Expression::string(""), "empty"),
    ];
    let is_digits = is_parsed || has_word(function, "pin zip phone card");
    let filler = if is_digits {
        "1234567890"
    } else {
        "Ab1!cdefgh"
    };
    for (merit, length) in lengths(slot, hints) {
        let value = match length {
            ..=24 => Expression::string(&filler.repeat(3)[..length]),
            _ => Expression::computed(format!("'a' * {length}")),
        };
        let says = format!("{} has {}", slot.name, counted(length, "character"));
        inputs.push(Input::new(merit, value, says));
    }
    let words = hints.words_for(&slot.name);
    inputs.extend(words.iter().map(|word| text(Merit::Named, word)));
    if slot.depth > 0 {
        return inputs;
    }
    for fragment in hints.fragments.iter().unique().take(3) {
        let around = [("ab", "cd"), ("", "cd"), ("ab", "")];
        let texts = around.map(|(start, end)| format!("{start}{fragment}{end}"));
        inputs.extend(texts.map(|holder| text(Merit::Spare, &holder)));
    }
    if is_parsed {
        let numbers = numbers(&slot.inner(Type::named("int"), 0), hints).into_iter();
        let telling = numbers.filter(|number| number.merit < Merit::Named);
        inputs.extend(telling.map(|number| text(number.merit, &number.value.code)));
    }
    if hints.mentions("RegExp") || hints.mentions("contains") {
        inputs.extend(FORMATS.split(' ').map(|format| text(Merit::Spare, format)));
    }
    let blank = Expression::string("  ");
    inputs.push(Input::of(slot, Merit::Spare, blank, "blank"));
    inputs
}
