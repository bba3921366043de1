//! Observations as `expect` statements.

use itertools::Itertools;

use super::{Observation, probe::public_face, value::Value};
use crate::{
    generate::draft::{Form, SETTLE, Series},
    mask::mask,
    semantic::{
        library::MATERIAL,
        value::{Expression, Writer, quoted},
    },
    syntax::Type,
};

const MAX_TEXTS: usize = 6;
const MAX_READINGS: usize = 5;
const MAX_MATCHER_BYTES: usize = 700;

pub struct Speller<'w, 'a> {
    pub writer: &'w mut Writer<'a>,
    pub series: &'w Series,
    /// By case.
    pub seen: &'w [(usize, &'w Observation)],
}

impl Speller<'_, '_> {
    /// The statements that end a test. `None` if they would assert nothing that means anything.
    pub fn statements(&mut self, case: usize, seen: &Observation) -> Option<Vec<String>> {
        let call = &self.series.cases[case].call;
        let (mut statements, names) = (Vec::new(), self.telling_readings(seen));
        let mut is_telling = false;
        if let Form::Call {
            result,
            is_future,
            settles,
            throws,
            ..
        } = &self.series.form
        {
            if let Some(thrown) = &seen.thrown {
                // An argument taken from an empty list throws before the call.
                (thrown != "StateError" || !call.contains(".first")).then_some(())?;
                let function = if *is_future {
                    "await expectLater"
                } else {
                    "expect"
                };
                return Some(vec![format!(
                    "{function}(() => {call}, {});",
                    self.throws(thrown, throws)?
                )]);
            }
            let call = if *is_future {
                format!("await {call}")
            } else {
                call.clone()
            };
            let checked = result
                .as_ref()
                .and_then(|type_| self.result(&call, type_, &seen.result));
            is_telling = checked.is_some();
            statements = checked.unwrap_or_else(|| vec![format!("{call};")]);
            statements.extend(settles.then(|| SETTLE.to_owned()));
            statements.extend((result.is_none() && !names.is_empty()).then(String::new));
        }
        let shows_absence = matches!(self.series.form, Form::Gesture) || case > 0;
        for name in names {
            let subject = match name.strip_prefix(Observation::TEXT) {
                Some(text) => literal_text(text).map(|text| format!("find.text({text})")),
                None => Some(name.to_owned()),
            };
            let value = changed_part(seen.earlier(name), seen.now(name));
            if let Some((subject, matcher)) = subject.zip(self.matcher(&value, 0)) {
                is_telling |= shows_absence || value != Value::Found(0);
                statements.push(format!("expect({subject}, {matcher});"));
            }
        }
        is_telling.then_some(statements)
    }

    /// The names of the readings that are worth asserting.
    fn telling_readings<'o>(&self, seen: &'o Observation) -> Vec<&'o str>
    where
        Self: 'o,
    {
        let is_text = |name: &&str| name.starts_with(Observation::TEXT);
        let is_there = |name: &&str| !matches!(seen.now(name), Value::Found(0) | Value::Opaque);
        let all = seen.after.keys().map(String::as_str);
        let names: Vec<&str> = match &self.series.form {
            Form::Start => all.collect(),
            Form::Show {
                steady,
                is_chancy: true,
            } => all
                .filter(|name| {
                    name.strip_prefix(Observation::TEXT)
                        .is_some_and(|shown| steady.iter().any(|text| text == shown))
                })
                .collect(),
            Form::Show { .. } => {
                let typical = self.seen[0].1;
                let differs = |name: &&str| {
                    self.seen
                        .iter()
                        .any(|(_, other)| other.now(name) != seen.now(name))
                };
                let gone = typical
                    .after
                    .keys()
                    .map(String::as_str)
                    .filter(|name| !is_there(name) && *typical.now(name) != Value::Found(0));
                let new = all
                    .clone()
                    .filter(|name| typical.now(name) != seen.now(name));
                match std::ptr::eq(typical, seen) {
                    true => all
                        .filter(is_there)
                        .sorted_by_key(|name| !differs(name))
                        .collect(),
                    // A case that looks like the typical one can still be one side of a limit.
                    false => new
                        .chain(gone.take(2))
                        .chain(all.filter(|name| !is_text(name)).filter(differs))
                        .collect(),
                }
            }
            Form::Gesture if seen.changes().next().is_some() => {
                let (there, gone): (Vec<_>, Vec<_>) = seen.changes().partition(is_there);
                there.into_iter().chain(gone.into_iter().take(2)).collect()
            }
            Form::Gesture if !std::ptr::eq(self.seen[0].1, seen) => Vec::new(),
            // That nothing changes means something only for what other cases do change.
            _ => seen
                .changes()
                .chain(
                    self.seen
                        .iter()
                        .flat_map(|(_, other)| other.changes())
                        .filter(is_there),
                )
                .collect(),
        };
        let (texts, others): (Vec<_>, Vec<_>) = names.into_iter().unique().partition(is_text);
        texts
            .into_iter()
            .take(MAX_TEXTS)
            .chain(others.into_iter().take(MAX_READINGS))
            .collect()
    }

    fn result(&mut self, call: &str, type_: &Type, value: &Value) -> Option<Vec<String>> {
        match value {
            Value::Object(class, fields)
                if self
                    .class(class)
                    .is_some_and(|name| *type_ == Type::named(&name)) =>
            {
                let checks = fields.iter().filter_map(|(name, it)| {
                    Some(format!("expect(result.{name}, {});", self.matcher(it, 1)?))
                });
                let checks = checks.collect_vec();
                (!checks.is_empty()).then(|| {
                    [
                        vec![format!("final result = {call};"), String::new()],
                        checks,
                    ]
                    .concat()
                })
            }
            _ => Some(vec![format!(
                "expect({call}, {});",
                self.matcher(value, 0)?
            )]),
        }
    }

    /// A crash is no behaviour to record.
    fn throws(&mut self, thrown: &str, intended: &[String]) -> Option<String> {
        let name = thrown.trim_start_matches('_');
        let is_own = self.writer.class_named(thrown).is_some();
        (is_own || intended.iter().any(|intended| intended == name)).then_some(())?;
        match name {
            "Exception" | "ArgumentError" | "FormatException" | "RangeError" | "StateError"
            | "UnsupportedError" => Some(format!("throws{name}")),
            "UnimplementedError" => None,
            _ => Some(format!(
                "throwsA(isA<{}>())",
                self.writer.type_(&Type::parse(name)?)?
            )),
        }
    }

    fn class(&mut self, name: &str) -> Option<String> {
        let class = public_face(self.writer.code, self.writer.class_named(name)?)?;
        self.writer.declared(class)
    }

    fn matcher(&mut self, value: &Value, depth: usize) -> Option<String> {
        let length = |length: usize| format!("hasLength({length})");
        let short = |code: &String| code.len() <= MAX_MATCHER_BYTES;
        Some(match value {
            Value::Code(code) => match code.as_str() {
                "null" => "isNull",
                "true" => "isTrue",
                "false" => "isFalse",
                other => other,
            }
            .to_owned(),
            Value::Found(0) => "findsNothing".to_owned(),
            Value::Found(1) => "findsOneWidget".to_owned(),
            Value::Found(count) => format!("findsNWidgets({count})"),
            Value::Real(digits) if digits == "NaN" => "isNaN".to_owned(),
            // The last digits may differ between machines.
            Value::Real(digits) if digits.len() > 10 && !digits.contains('e') => {
                let rounded = format!("{:.6}", digits.parse::<f64>().ok()?);
                format!(
                    "closeTo({}, 1e-6)",
                    rounded.trim_end_matches('0').trim_end_matches('.')
                )
            }
            Value::Color(argb) => format!(
                "isSameColorAs(const {}(0x{argb:08X}))",
                self.writer.name("Color", MATERIAL)
            ),
            Value::List(all) | Value::Set(all) if all.is_empty() => "isEmpty".to_owned(),
            Value::Map(all) if all.is_empty() => "isEmpty".to_owned(),
            Value::List(all)
                if all.len() > 3
                    && all
                        .iter()
                        .any(|element| matches!(element, Value::Object(..))) =>
            {
                length(all.len())
            }
            Value::List(all) => {
                let elements: Option<Vec<_>> = all
                    .iter()
                    .map(|element| self.element(element, depth))
                    .collect();
                elements
                    .map(|elements| format!("[{}]", elements.join(", ")))
                    .filter(short)
                    .unwrap_or_else(|| length(all.len()))
            }
            Value::Set(all) => {
                let elements: Option<Vec<_>> =
                    all.iter().map(|element| self.literal(element)).collect();
                elements.map_or_else(
                    || length(all.len()),
                    |elements| format!("{{{}}}", elements.join(", ")),
                )
            }
            Value::Map(all) => {
                let mut entry = |(key, value): &(Value, Value)| {
                    Some(format!(
                        "{}: {}",
                        self.literal(key)?,
                        self.element(value, depth)
                            .unwrap_or_else(|| "anything".to_owned())
                    ))
                };
                let entries: Option<Vec<_>> = all.iter().map(&mut entry).collect();
                entries
                    .map(|entries| format!("{{{}}}", entries.join(", ")))
                    .filter(short)
                    .unwrap_or_else(|| length(all.len()))
            }
            Value::Length(count) => length(*count),
            Value::Object(class, fields) => {
                let mut matcher = format!("isA<{}>()", self.class(class)?);
                for (name, field) in fields.iter().filter(|_| depth < 3) {
                    let check = self.matcher(field, depth + 1).map(|inner| {
                        format!(".having((it) => it.{name}, {}, {inner})", quoted(name))
                    });
                    matcher.extend(
                        check.filter(|check| matcher.len() + check.len() <= MAX_MATCHER_BYTES),
                    );
                }
                matcher
            }
            _ => return self.literal(value),
        })
    }

    fn element(&mut self, value: &Value, depth: usize) -> Option<String> {
        if matches!(value, Value::Code(_)) {
            self.literal(value)
        } else {
            self.matcher(value, depth + 1)
        }
    }

    fn literal(&mut self, value: &Value) -> Option<String> {
        Some(match value {
            Value::Code(code) => code.clone(),
            Value::Real(digits) => digits
                .replace("Infinity", "double.infinity")
                .trim_end_matches(".0")
                .to_owned(),
            Value::Text(text) => literal_text(text)?,
            Value::Uri(text) => format!("Uri.parse({})", literal_text(text)?),
            Value::Enum(class, name) => {
                format!("{}.{name}", self.writer.type_(&Type::parse(class)?)?)
            }
            Value::Micros(micros) => Expression::duration(*micros).code,
            _ => return None,
        })
    }
}

/// A secret must not be copied into a test, and a default `toString` tells nothing.
fn literal_text(text: &str) -> Option<String> {
    (text.len() <= 400 && mask(text) == text && !text.contains("Instance of '"))
        .then(|| quoted(text))
}

/// Of an object that stays of its class, the fields that changed.
fn changed_part(before: &Value, after: &Value) -> Value {
    match (before, after) {
        (Value::Object(class, old), Value::Object(same, new)) if class == same && old != new => {
            let changed = new
                .iter()
                .filter(|(name, value)| old.get(*name) != Some(value));
            Value::Object(
                class.clone(),
                changed
                    .map(|(name, value)| (name.clone(), value.clone()))
                    .collect(),
            )
        }
        _ => after.clone(),
    }
}
