//! Keeping the few cases that each show something of their own.

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;

use super::{Observation, value::Value};
use crate::generate::{
    draft::{Form, Series, words},
    inputs::Role,
};

const MAX_TESTS: usize = 12;
const MAX_WIDGET_TESTS: usize = 6;

type Seen<'o> = (usize, &'o Observation);

/// The typical case; pairs that differ in one input and in what happens; and one case of each other kind of outcome.
pub fn cases<'o>(series: &Series, seen: &[Seen<'o>]) -> Vec<Seen<'o>> {
    let by_choice: HashMap<&[usize], Seen<'_>> = seen
        .iter()
        .map(|it| (&series.cases[it.0].choice[..], *it))
        .collect();
    let mut kept: Vec<usize> = seen.iter().take(1).map(|it| it.0).collect();
    let shape = |it: &Observation| shape(series, it);
    let is_command = matches!(series.form, Form::Call { result: None, .. });
    let is_idle =
        |it: &Observation| is_command && it.thrown.is_none() && it.changes().next().is_none();
    let contrasts = |role: Role, kept: &mut Vec<usize>| {
        let inputs = series
            .dimensions
            .iter()
            .enumerate()
            .flat_map(|(at, all)| all.iter().enumerate().map(move |it| (at, it)));
        for (at, (index, input)) in inputs.filter(|(_, (_, input))| input.role == role) {
            let pairs = seen
                .iter()
                .filter(|it| series.cases[it.0].choice[at] == index)
                .filter_map(|one| {
                    let mut choice = series.cases[one.0].choice.clone();
                    choice[at] = if role == Role::Below { index + 1 } else { 0 };
                    let other = by_choice.get(&choice[..])?;
                    let is_alike = shape(one.1) == shape(other.1);
                    // Any other text on a screen, and any longer history, changes the outcome a little.
                    let must_differ_in_kind = if role == Role::Below {
                        input.says.starts_with("after ")
                    } else {
                        series.is_widget()
                    };
                    let is_idle_again = role != Role::Below
                        && is_idle(one.1)
                        && seen.iter().any(|it| kept.contains(&it.0) && is_idle(it.1));
                    let is_telling = outcome(series, one.1) != outcome(series, other.1)
                        && !(must_differ_in_kind && is_alike)
                        && !is_idle_again;
                    is_telling.then_some((is_alike, [one.0, other.0]))
                });
            let best = pairs.min_by_key(|(is_alike, pair)| {
                (
                    *is_alike,
                    pair.iter().filter(|it| !kept.contains(it)).count(),
                )
            });
            kept.extend(best.into_iter().flat_map(|it| it.1));
        }
    };
    contrasts(Role::Below, &mut kept);
    contrasts(Role::Named, &mut kept);
    let mut shapes: HashSet<String> = seen
        .iter()
        .filter(|it| kept.contains(&it.0))
        .map(|it| shape(it.1))
        .collect();
    let novel = seen
        .iter()
        .filter(|it| shapes.insert(shape(it.1)))
        .map(|it| it.0);
    kept.extend(novel.take(if series.is_widget() { 2 } else { 5 }));
    contrasts(Role::Edge, &mut kept);

    let inputs = |case: &usize| {
        series.cases[*case]
            .choice
            .iter()
            .zip(&series.dimensions)
            .map(|(at, all)| &all[*at].value.code)
            .collect_vec()
    };
    let limit = if series.is_widget() {
        MAX_WIDGET_TESTS
    } else {
        MAX_TESTS
    };
    let kept: BTreeSet<usize> = kept.into_iter().unique_by(inputs).take(limit).collect();
    seen.iter()
        .filter(|it| kept.contains(&it.0))
        .copied()
        .collect()
}

fn readings<'o>(series: &Series, seen: &'o Observation) -> Vec<(&'o str, &'o Value)> {
    match series.form {
        Form::Start | Form::Show { .. } => seen
            .after
            .iter()
            .map(|(name, value)| (name.as_str(), value))
            .collect(),
        _ => seen.changes().map(|name| (name, seen.now(name))).collect(),
    }
}

fn outcome<'o>(series: &Series, seen: &'o Observation) -> impl PartialEq + use<'o> {
    (&seen.result, &seen.thrown, readings(series, seen))
}

/// An outcome without the numbers and words that only echo the inputs.
fn shape(series: &Series, seen: &Observation) -> String {
    let readings = readings(series, seen).into_iter().map(|(name, value)| {
        match name.strip_prefix(Observation::TEXT) {
            Some(text) => format!("{}={}", own_words(series, text), *value == Value::Found(0)),
            None => format!("{name}={}", value_shape(series, value, 1)),
        }
    });
    format!(
        "{:?} {} {}",
        seen.thrown,
        value_shape(series, &seen.result, 0),
        readings.sorted().format(" ")
    )
}

fn own_words(series: &Series, text: &str) -> String {
    words(text)
        .filter(|word| series.vocabulary.contains(*word))
        .join(" ")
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
            format!(
                "[{}]",
                all.iter()
                    .map(|it| value_shape(series, it, depth + 2))
                    .sorted()
                    .dedup()
                    .format(" ")
            )
        }
        Value::List(all) | Value::Set(all) => format!("[{}]", all.is_empty()),
        Value::Map(all) => format!("{{{}}}", all.len()),
        Value::Object(class, fields) => {
            format!(
                "{class}({})",
                fields
                    .values()
                    .map(|it| value_shape(series, it, depth + 1))
                    .format(" ")
            )
        }
        Value::Found(count) => format!("{}", *count > 0),
        Value::Color(_) if depth > 0 => String::new(),
        Value::Enum(..) | Value::Color(_) => format!("{value:?}"),
        _ => String::new(),
    }
}
