//! Recorded values as Dart code: the matchers and literals that a test can compare them with.

use super::recording::Value;
use crate::{
    mask::mask,
    project::Codebase,
    semantic::{
        library::MATERIAL,
        value::{Expression, Writer, quoted},
    },
    syntax::{Declaration, Type},
};

const MAX_MATCHER_BYTES: usize = 700;

/// The public class that stands for `class`: freezed, for one, makes only private ones.
pub fn public_face<'a>(code: &'a Codebase, class: Declaration<'a>) -> Option<Declaration<'a>> {
    let mut lineage = code.lineage(class).into_iter();
    lineage.find(|above| !above.is_private())
}

/// How a test names the class that an object had at run time.
pub fn class(writer: &mut Writer<'_>, name: &str) -> Option<String> {
    writer.declared(public_face(writer.code, writer.class_named(name)?)?)
}

/// The matcher for a value that lies `depth` objects and collections deep.
pub fn of(writer: &mut Writer<'_>, value: &Value, depth: usize) -> Option<String> {
    let is_object = |element: &Value| matches!(element, Value::Object(..));
    Some(match value {
        Value::Code(code) if code == "null" => "isNull".to_owned(),
        Value::Code(code) if code == "true" => "isTrue".to_owned(),
        Value::Code(code) if code == "false" => "isFalse".to_owned(),
        Value::Found(0) => "findsNothing".to_owned(),
        Value::Found(1) => "findsOneWidget".to_owned(),
        Value::Found(count) => format!("findsNWidgets({count})"),
        Value::Real(digits) if digits == "NaN" => "isNaN".to_owned(),
        // The last digits may differ between machines.
        Value::Real(digits) if digits.len() > 10 && !digits.contains('e') => {
            let rounded = format!("{:.6}", digits.parse::<f64>().ok()?);
            let rounded = rounded.trim_end_matches('0').trim_end_matches('.');
            format!("closeTo({rounded}, 1e-6)")
        }
        Value::Color(argb) => {
            let color = writer.name("Color", MATERIAL);
            format!("isSameColorAs(const {color}(0x{argb:08X}))")
        }
        Value::List(all) if all.len() > 3 && all.iter().any(is_object) => has_length(all.len()),
        Value::List(all) => collection(all, ['[', ']'], |one| element(writer, one, depth)),
        Value::Set(all) => collection(all, ['{', '}'], |one| literal(writer, one)),
        Value::Map(all) => collection(all, ['{', '}'], |(key, value)| {
            let (key, value) = (literal(writer, key)?, element(writer, value, depth));
            Some(format!("{key}: {}", value.as_deref().unwrap_or("anything")))
        }),
        Value::Length(count) => has_length(*count),
        Value::Object(name, fields) => {
            let mut matcher = format!("isA<{}>()", class(writer, name)?);
            for (name, field) in fields.iter().filter(|_| depth < 3) {
                let having =
                    |inner| format!(".having((it) => it.{name}, {}, {inner})", quoted(name));
                let check = of(writer, field, depth + 1).map(having);
                let room = MAX_MATCHER_BYTES.saturating_sub(matcher.len());
                matcher.extend(check.filter(|check| check.len() <= room));
            }
            matcher
        }
        _ => return literal(writer, value),
    })
}

/// The literal with what `spell` makes of `all`. If that fails or is too long, a matcher for their number.
fn collection<T>(
    all: &[T],
    [open, close]: [char; 2],
    spell: impl FnMut(&T) -> Option<String>,
) -> String {
    let parts: Option<Vec<_>> = all.iter().map(spell).collect();
    match parts.map(|parts| format!("{open}{}{close}", parts.join(", "))) {
        _ if all.is_empty() => "isEmpty".to_owned(),
        Some(code) if code.len() <= MAX_MATCHER_BYTES => code,
        _ => has_length(all.len()),
    }
}

fn has_length(length: usize) -> String {
    format!("hasLength({length})")
}

fn element(writer: &mut Writer<'_>, value: &Value, depth: usize) -> Option<String> {
    match value {
        Value::Code(code) => Some(code.clone()),
        _ => of(writer, value, depth + 1),
    }
}

/// The expression for a value that has no parts.
pub fn literal(writer: &mut Writer<'_>, value: &Value) -> Option<String> {
    Some(match value {
        Value::Code(code) => code.clone(),
        Value::Real(digits) => {
            let digits = digits.trim_end_matches(".0");
            digits.replace("Infinity", "double.infinity")
        }
        Value::Text(string) => text(string)?,
        Value::Uri(uri) => format!("Uri.parse({})", text(uri)?),
        Value::Enum(class, name) => format!("{}.{name}", writer.type_(&Type::parse(class)?)?),
        Value::Micros(micros) => Expression::duration(*micros).code,
        _ => return None,
    })
}

/// A secret must not be copied into a test, and a default `toString` tells nothing.
pub fn text(text: &str) -> Option<String> {
    let is_fit = text.len() <= 400 && mask(text) == text && !text.contains("Instance of '");
    is_fit.then(|| quoted(text))
}
