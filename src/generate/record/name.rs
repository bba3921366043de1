//! What a test is called: what it does, what comes of it, and when.

use itertools::Itertools;

use super::{Observation, value::Value};
use crate::{
    generate::draft::{Case, Form, Series},
    mask::mask,
    words::counted,
};

const MAX_VALUE_CHARS: usize = 32;

pub fn of(
    series: &Series,
    case: &Case,
    seen: &Observation,
    all: &[(usize, &Observation)],
) -> String {
    let effect = match (&series.form, &seen.thrown) {
        (_, Some(thrown)) => format!("throws {}", thrown.trim_start_matches('_')),
        (
            Form::Call {
                result: Some(_),
                is_getter,
                ..
            },
            _,
        ) if seen.result != Value::Opaque => {
            let verb = match seen.result {
                _ if !is_getter => "returns",
                Value::List(_) | Value::Set(_) | Value::Length(_) => "holds",
                _ => "is",
            };
            format!("{verb} {}", described(&seen.result))
        }
        (Form::Start, _) if case.choice.iter().all(|it| *it == 0) => {
            return "starts with its initial values".to_owned();
        }
        (Form::Start, _) => "derives its values".to_owned(),
        (Form::Show { .. }, _) => shown(seen, all[0].1),
        _ => seen
            .changes()
            .next()
            .map_or("changes nothing".to_owned(), |name| {
                change(name, seen.now(name))
            }),
    };
    let is_reading = matches!(
        series.form,
        Form::Call {
            result: Some(_),
            ..
        }
    ) || effect == "changes nothing";
    let inputs = || {
        series
            .dimensions
            .iter()
            .zip(&case.choice)
            .filter(|(all, _)| all.len() > 1)
    };
    let mut told = inputs()
        .filter(|(_, index)| **index > 0)
        .map(|(all, index)| all[*index].says.as_str())
        .collect_vec();
    if told.is_empty() && !series.is_widget() {
        told = inputs()
            .map(|(all, _)| all[0].says.as_str())
            .filter(|it| !it.ends_with("left out"))
            .collect();
        if told.len() > 2 || told.iter().any(|it| it.ends_with("typical")) {
            told = vec!["for typical input"];
        }
    }
    let is_phrase = |it: &&str| {
        ["after ", "at first", "for typical"]
            .iter()
            .any(|start| it.starts_with(start))
    };
    let (phrases, conditions): (Vec<_>, Vec<_>) = told.into_iter().partition(is_phrase);
    let when = if conditions.is_empty() {
        String::new()
    } else {
        format!("when {}", conditions.join(" and "))
    };
    let phrases = phrases
        .into_iter()
        .filter(|it| *it != "at first" || conditions.is_empty() && is_reading)
        .join(" ");
    let name = [&series.doing, &effect, &when, &phrases]
        .into_iter()
        .filter(|it| !it.is_empty())
        .join(" ");
    mask(&name.split_whitespace().join(" ")).into_owned()
}

fn shown(seen: &Observation, typical: &Observation) -> String {
    let is_new =
        |name: &&String| std::ptr::eq(seen, typical) || seen.now(name) != typical.now(name);
    let is_there = |name: &&String| {
        !matches!(seen.now(name), Value::Found(0) | Value::Opaque) && *name != Observation::TEXT
    };
    let gone = || {
        typical
            .after
            .keys()
            .find(|name| seen.now(name) != typical.now(name))
    };
    match seen
        .after
        .keys()
        .filter(is_there)
        .find(is_new)
        .or_else(gone)
    {
        Some(name) if !std::ptr::eq(seen, typical) => change(name, seen.now(name)),
        _ => "shows its content".to_owned(),
    }
}

fn change(name: &str, value: &Value) -> String {
    if let Value::Found(count) = value {
        let inner = name
            .rsplit('(')
            .next()
            .unwrap_or(name)
            .trim_end_matches(')');
        let thing = name
            .strip_prefix(Observation::TEXT)
            .map_or(inner.replace('\'', "\""), |text| {
                described(&Value::Text(text.into()))
            });
        return format!("{} {thing}", if *count == 0 { "hides" } else { "shows" });
    }
    if let Some(callback) = name.strip_suffix("Calls") {
        return format!("calls {callback}");
    }
    let property = match name.split_once('.') {
        Some(("container", _)) => "state",
        Some(("tester", _)) if name.ends_with("null") => {
            return format!(
                "{} the button",
                if *value == Value::Code("true".into()) {
                    "enables"
                } else {
                    "disables"
                }
            );
        }
        Some(("tester", _)) => "the value",
        Some((_, rest)) => rest.strip_suffix(".value").unwrap_or(rest),
        None => return "notifies its listeners".to_owned(),
    };
    match value {
        Value::List(all) | Value::Set(all) if all.is_empty() => format!("empties {property}"),
        Value::List(_) | Value::Set(_) | Value::Length(_) => {
            format!("leaves {} in {property}", described(value))
        }
        _ => format!("sets {property} to {}", described(value)),
    }
}

fn described(value: &Value) -> String {
    match value {
        Value::Code(code) if code.starts_with("DateTime") => "a date".to_owned(),
        Value::Code(code) => code.clone(),
        Value::Real(digits) if digits.len() > 10 => {
            format!("about {:.2}", digits.parse::<f64>().unwrap_or_default())
        }
        Value::Real(digits) => digits.trim_end_matches(".0").to_owned(),
        Value::Text(text) if text.is_empty() => "an empty string".to_owned(),
        Value::Text(text) if mask(text) != *text => "a text".to_owned(),
        Value::Text(text) if text.chars().count() <= MAX_VALUE_CHARS => format!("\"{text}\""),
        Value::Text(text) => format!(
            "\"{}...\"",
            text.chars().take(MAX_VALUE_CHARS).collect::<String>()
        ),
        Value::Enum(_, name) => name.clone(),
        Value::List(all) | Value::Set(all) if all.is_empty() => "nothing".to_owned(),
        Value::List(all) | Value::Set(all) => counted(all.len(), "element"),
        Value::Length(length) => counted(*length, "element"),
        Value::Map(all) => format!("a map of {}", counted(all.len(), "key")),
        Value::Object(class, _) => {
            let class = class.trim_start_matches(['_', '$']);
            format!(
                "{} {class}",
                if class.starts_with(['A', 'E', 'I', 'O']) {
                    "an"
                } else {
                    "a"
                }
            )
        }
        Value::Micros(_) => "a duration".to_owned(),
        Value::Uri(_) => "a URI".to_owned(),
        Value::Color(argb) => format!("#{argb:08X}"),
        Value::Found(_) | Value::Opaque => "a value".to_owned(),
    }
}
