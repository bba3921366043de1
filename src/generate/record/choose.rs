//! Keeping the few cases that each show something of their own.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use crate::{
    generate::draft::{Form, Series, words},
    probe::{Merit, Recording, Topic, Value, grid},
};

const MAX_TESTS: usize = 12;
const MAX_WIDGET_TESTS: usize = 6;

/// A case, with what its probe saw.
pub type Seen<'r> = (usize, &'r Recording);

/// The typical case; pairs that differ in one input and in what happens; and one case of each other kind of outcome.
pub fn cases<'r>(series: &Series, all: &[Seen<'r>]) -> Vec<Seen<'r>> {
    let (most, most_novel) = match series.is_widget() {
        true => (MAX_WIDGET_TESTS, 2),
        false => (MAX_TESTS, 5),
    };
    let mut kept = all.iter().take(1).copied().collect_vec();
    add_contrasts(series, all, Merit::Below, &mut kept);
    add_contrasts(series, all, Merit::Named, &mut kept);
    let shape_of = |(_, seen): &Seen<'_>| shape(series, seen);
    let known: HashSet<String> = kept.iter().map(shape_of).collect();
    let novel = all.iter().filter(|one| !known.contains(&shape_of(one)));
    kept.extend(novel.unique_by(|one| shape_of(one)).take(most_novel));
    add_contrasts(series, all, Merit::Edge, &mut kept);

    let inputs = |(case, _): &Seen<'_>| {
        let inputs = series.inputs(*case).into_iter();
        inputs.map(|input| &input.value.code).collect_vec()
    };
    let distinct = kept.into_iter().unique_by(inputs).take(most);
    distinct.sorted_by_key(|(case, _)| *case).collect()
}

/// For each input of this `merit`, keeps the best pair of cases in which it makes a difference.
fn add_contrasts<'r>(series: &Series, all: &[Seen<'r>], merit: Merit, kept: &mut Vec<Seen<'r>>) {
    let choice_of = |(case, _): &Seen<'_>| &series.cases[*case].choice;
    let by_choice: HashMap<_, _> = all.iter().map(|one| (choice_of(one), *one)).collect();
    let is_command = matches!(&series.form, Form::Call(callee) if callee.result.is_none());
    let is_idle = |(_, seen): &Seen<'_>| {
        is_command && seen.thrown.is_none() && seen.changes().next().is_none()
    };
    for (at, index) in grid::places(&series.dimensions) {
        let input = &series.dimensions[at][index];
        // Any other text on a screen, and any longer history, changes the outcome a little.
        let (counterpart, must_differ_in_kind) = match merit {
            _ if input.merit != merit => continue,
            Merit::Below => (index + 1, input.topic == Topic::History),
            _ => (0, series.is_widget()),
        };
        let has_idle = merit != Merit::Below && kept.iter().any(is_idle);
        let with_input = all.iter().filter(|one| choice_of(one)[at] == index);
        let pairs = with_input.filter_map(|one| {
            let mut choice = choice_of(one).clone();
            choice[at] = counterpart;
            let other = by_choice.get(&choice)?;
            let is_alike = shape(series, one.1) == shape(series, other.1);
            let is_dull = outcome(series, one.1) == outcome(series, other.1)
                || must_differ_in_kind && is_alike
                || has_idle && is_idle(one);
            (!is_dull).then_some((is_alike, [*one, *other]))
        });
        let is_new = |(case, _): &&Seen<'_>| kept.iter().all(|(other, _)| other != case);
        let best =
            pairs.min_by_key(|(is_alike, pair)| (*is_alike, pair.iter().filter(is_new).count()));
        kept.extend(best.into_iter().flat_map(|(_, pair)| pair));
    }
}

fn readings<'r>(series: &Series, seen: &'r Recording) -> Vec<(&'r str, &'r Value)> {
    let reading = |name| (name, seen.now(name));
    match series.form {
        Form::Start | Form::Show { .. } => seen.names().map(reading).collect(),
        _ => seen.changes().map(reading).collect(),
    }
}

fn outcome<'r>(series: &Series, seen: &'r Recording) -> impl PartialEq + use<'r> {
    (&seen.result, &seen.thrown, readings(series, seen))
}

/// An outcome without the numbers and words that only echo the inputs.
fn shape(series: &Series, seen: &Recording) -> String {
    let reading = |(name, value): (&str, &Value)| match Recording::text_in(name) {
        Some(text) => format!("{}={}", own_words(series, text), *value == Value::Found(0)),
        None => format!("{name}={}", value_shape(series, value, 1)),
    };
    let readings = readings(series, seen).into_iter().map(reading).sorted();
    let result = value_shape(series, &seen.result, 0);
    format!("{:?} {result} {}", seen.thrown, readings.format(" "))
}

fn own_words(series: &Series, text: &str) -> String {
    let mut own = words(text).filter(|word| series.vocabulary.contains(*word));
    own.join(" ")
}

fn value_shape(series: &Series, value: &Value, depth: usize) -> String {
    match value {
        Value::Code(number) | Value::Real(number) => match number.parse::<f64>() {
            Ok(number) if depth == 0 => format!("{:?}", number.partial_cmp(&0.0)),
            Ok(_) => "number".to_owned(),
            Err(_) => number.split('(').next().unwrap_or_default().to_owned(),
        },
        Value::Text(_) if depth > 2 => String::new(),
        Value::Text(text) => format!("'{}'", own_words(series, text)),
        Value::List(all) | Value::Set(all) if depth < 2 => {
            let shapes = all.iter().map(|one| value_shape(series, one, depth + 2));
            format!("[{}]", shapes.sorted().dedup().format(" "))
        }
        Value::List(all) | Value::Set(all) => format!("[{}]", all.is_empty()),
        Value::Map(all) => format!("{{{}}}", all.len()),
        Value::Object(class, fields) => {
            let shape = |field| value_shape(series, field, depth + 1);
            format!("{class}({})", fields.values().map(shape).format(" "))
        }
        Value::Found(count) => format!("{}", *count > 0),
        Value::Color(_) if depth > 0 => String::new(),
        Value::Enum(..) | Value::Color(_) => format!("{value:?}"),
        _ => String::new(),
    }
}
