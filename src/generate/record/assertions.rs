//! Recordings as `expect` statements.

use itertools::{Itertools, chain};

use super::choose::Seen;
use crate::{
    generate::draft::{Callee, Form, SETTLE, Series},
    probe::{Recording, Topic, Value, matcher},
    semantic::value::Writer,
    syntax::Type,
};

const MAX_TEXTS: usize = 6;
const MAX_READINGS: usize = 5;

/// The statements that end the test of one among `all` cases. `None` if they would assert nothing that means anything.
pub fn of(
    writer: &mut Writer<'_>,
    series: &Series,
    (case, seen): Seen<'_>,
    all: &[Seen<'_>],
) -> Option<Vec<String>> {
    let (mut statements, names) = (Vec::new(), telling_readings(series, seen, all));
    let mut is_telling = false;
    if let Form::Call(callee) = &series.form {
        let call = &series.cases[case].call;
        if let Some(thrown) = &seen.thrown {
            // An argument taken from an empty list throws before the call.
            let mut topics = series.inputs(case).into_iter().map(|input| input.topic);
            (thrown != "StateError" || !topics.contains(&Topic::OwnElement)).then_some(())?;
            return Some(vec![throwing(writer, callee, call, thrown)?]);
        }
        let call = if callee.is_future { "await " } else { "" }.to_owned() + call;
        let type_ = callee.result.as_ref();
        let checked = type_.and_then(|type_| returning(writer, &call, type_, &seen.result));
        is_telling = checked.is_some();
        statements = checked.unwrap_or_else(|| vec![format!("{call};")]);
        statements.extend(callee.settles.then(|| SETTLE.to_owned()));
        statements.extend((type_.is_none() && !names.is_empty()).then(String::new));
    }
    let shows_absence = matches!(series.form, Form::Gesture) || case > 0;
    for name in names {
        let subject = match Recording::text_in(name) {
            Some(text) => matcher::text(text).map(|text| format!("find.text({text})")),
            None => Some(name.to_owned()),
        };
        let value = changed_part(seen.earlier(name), seen.now(name));
        if let Some((subject, matcher)) = subject.zip(matcher::of(writer, &value, 0)) {
            is_telling |= shows_absence || value != Value::Found(0);
            statements.push(format!("expect({subject}, {matcher});"));
        }
    }
    is_telling.then_some(statements)
}

/// The names of the readings that are worth asserting.
fn telling_readings<'r>(series: &Series, seen: &'r Recording, all: &[Seen<'r>]) -> Vec<&'r str> {
    let (typical, others) = (all[0].1, all.iter().map(|(_, other)| *other));
    let is_typical = std::ptr::eq(typical, seen);
    let is_text = |name: &&str| Recording::text_in(name).is_some();
    let is_shown = |name: &&str| seen.shows(name);
    let varies = |name: &&str| others.clone().any(|one| one.now(name) != seen.now(name));
    let names: Vec<&str> = match &series.form {
        Form::Start => seen.names().collect(),
        Form::Show { steady, is_chancy } if *is_chancy => {
            let is_steady = |name: &&str| {
                steady
                    .iter()
                    .any(|text| Recording::text_in(name) == Some(text))
            };
            seen.names().filter(is_steady).collect()
        }
        Form::Show { .. } if is_typical => {
            let shown = seen.names().filter(is_shown);
            shown.sorted_by_key(|name| !varies(name)).collect()
        }
        Form::Show { .. } => {
            let is_new = |name: &&str| typical.now(name) != seen.now(name);
            let is_gone = |name: &&str| !is_shown(name) && *typical.now(name) != Value::Found(0);
            let gone = typical.names().filter(is_gone).take(2);
            // A case that looks like the typical one can still be one side of a limit.
            let varying = seen.names().filter(|name| !is_text(name) && varies(name));
            chain!(seen.names().filter(is_new), gone, varying).collect()
        }
        Form::Gesture if seen.changes().next().is_some() => {
            let (shown, gone): (Vec<_>, Vec<_>) = seen.changes().partition(is_shown);
            shown.into_iter().chain(gone.into_iter().take(2)).collect()
        }
        Form::Gesture if !is_typical => Vec::new(),
        // That nothing changes means something only for what other cases do change.
        _ => {
            let changing = others.flat_map(Recording::changes).filter(is_shown);
            seen.changes().chain(changing).collect()
        }
    };
    let (mut texts, rest): (Vec<_>, Vec<_>) = names.into_iter().unique().partition(is_text);
    texts.truncate(MAX_TEXTS);
    texts.extend(rest.into_iter().take(MAX_READINGS));
    texts
}

/// An object of the very type that is written is checked field by field.
fn returning(
    writer: &mut Writer<'_>,
    call: &str,
    type_: &Type,
    value: &Value,
) -> Option<Vec<String>> {
    if let Value::Object(class, fields) = value
        && matcher::class(writer, class).is_some_and(|name| *type_ == Type::named(&name))
    {
        let mut statements = vec![format!("final result = {call};"), String::new()];
        for (name, field) in fields {
            let matcher = matcher::of(writer, field, 1);
            statements.extend(matcher.map(|matcher| format!("expect(result.{name}, {matcher});")));
        }
        return (statements.len() > 2).then_some(statements);
    }
    let matcher = matcher::of(writer, value, 0)?;
    Some(vec![format!("expect({call}, {matcher});")])
}

/// `None` for a crash, which is no behaviour to record.
fn throwing(writer: &mut Writer<'_>, callee: &Callee, call: &str, thrown: &str) -> Option<String> {
    let name = thrown.trim_start_matches('_');
    let is_own = writer.class_named(thrown).is_some();
    (is_own || callee.throws.iter().any(|meant| meant == name)).then_some(())?;
    let matcher = match name {
        "Exception" | "ArgumentError" | "FormatException" | "RangeError" | "StateError"
        | "UnsupportedError" => format!("throws{name}"),
        "UnimplementedError" => return None,
        _ => format!("throwsA(isA<{}>())", writer.type_(&Type::parse(name)?)?),
    };
    Some(match callee.is_future {
        true => format!("await expectLater(() => {call}, {matcher});"),
        false => format!("expect(() => {call}, {matcher});"),
    })
}

/// Of an object that stays of its class, the fields that changed.
fn changed_part(before: &Value, after: &Value) -> Value {
    let mut changed = after.clone();
    if let (Value::Object(class, old), Value::Object(same, new)) = (before, &mut changed)
        && class == same
        && old != new
    {
        new.retain(|name, value| old.get(name) != Some(value));
    }
    changed
}
