//! Plain data: numbers, strings, collections, callbacks, records, enums, and the values of libraries.

use heck::ToSnakeCase;
use itertools::Itertools;

use super::{Data, Expression, Maker, Slot, slot::library_alias};
use crate::{
    semantic::Names,
    semantic::library::{self, Role},
    syntax::{Declaration, DeclarationKind, Part, Shape, Type},
};

/// The empty value of each of the SDK's types of data.
const EMPTY: &[(&str, &str)] = &[
    ("int double num", "0"),
    ("bool", "false"),
    ("String Pattern", "''"),
    ("List Iterable", "const []"),
    ("Set Map", "const {}"),
    ("Stream", "const Stream.empty()"),
    ("Duration", "Duration.zero"),
    ("DateTime", "DateTime(2000)"),
    ("Uri", "Uri()"),
    ("StackTrace", "StackTrace.empty"),
    ("Exception", "Exception()"),
    ("Object", "Object()"),
    ("dynamic void", "null"),
];

/// No two add, subtract, multiply or divide to the same result.
pub const TYPICAL_NUMBERS: [f64; 5] = [7.0, 3.0, 12.0, 5.0, 20.0];
pub const TYPICAL_DOUBLES: [f64; 5] = [12.5, 4.0, 30.0, 7.25, 50.0];

/// Typical strings, by a word of the slot's name.
const TYPICAL_TEXTS: &[(&str, [&str; 2])] = &[
    ("email mail", ["ada@example.com", "bob@example.org"]),
    ("password secret", ["Passw0rd!", "Other-Passw0rd"]),
    (
        "url uri link",
        ["https://example.com/a", "https://example.org/b"],
    ),
    ("phone mobile", ["5550100123", "5550100456"]),
    ("date time at", ["2024-03-15", "2023-11-02"]),
    ("id key code", ["a1", "b2"]),
    ("color colour hex", ["#336699", "#ff8800"]),
];

/// Whether a type is data, of which any variable that happens to be around is no object to reuse.
pub fn is_plain(type_: &Type) -> bool {
    matches!(type_.name(), "" | "Future" | "FutureOr")
        || empty(type_).is_some()
        || library_alias(type_).is_some()
}

/// Whether a library's entry says how to make a type.
pub(super) fn is_known(type_: &Type) -> bool {
    let roles = [Role::Blank, Role::FrameworkMade];
    roles.iter().any(|role| role.has(type_.name())) || library_values(type_).is_some()
}

fn empty(type_: &Type) -> Option<&'static str> {
    let is_meant = |(names, _): &&(&'static str, &str)| Names(names).has(type_.name());
    EMPTY.iter().find(is_meant).map(|(_, value)| *value)
}

fn library_values(type_: &Type) -> Option<&'static [&'static str]> {
    let values = |role| match role {
        Role::Values(values) => Some(values),
        _ => None,
    };
    let full_name = Type::generic(type_.name(), type_.arguments().to_vec()).to_string();
    library::details(&full_name, values).next()
}

impl<'a> Maker<'_, 'a> {
    pub(super) fn invents(&self) -> bool {
        matches!(self.data, Data::Empty | Data::Typical)
    }

    pub(super) fn plain(&mut self, slot: &Slot<'a>) -> Option<Expression> {
        if !self.invents() {
            return None;
        }
        if let Some(class) = self.class_of(slot) {
            return Some(self.enum_values(class).into_iter().next()?.1);
        }
        match (&slot.type_.shape, slot.type_.name()) {
            (Shape::Function(result, parameters), _) => self.callback(slot, result, parameters),
            (Shape::Record(fields), _) => record(fields, |index, type_| {
                self.value(&slot.inner(type_.clone(), index))
            }),
            (_, "Future" | "FutureOr") => self.wrapped("Future.value", slot),
            _ if self.data == Data::Typical => self.typical(slot),
            _ => empty(&slot.type_).map(Expression::written),
        }
    }

    fn typical(&mut self, slot: &Slot<'a>) -> Option<Expression> {
        let by_seed = |values: [&str; 2]| Expression::written(values[slot.seed % 2]);
        Some(match slot.type_.name() {
            "int" | "num" | "double" => Expression::number(typical_number(slot)),
            "String" | "Pattern" | "dynamic" | "Object" => {
                Expression::string(&typical_text(slot, ""))
            }
            "Duration" => by_seed([
                "const Duration(seconds: 3725)",
                "const Duration(seconds: 65)",
            ]),
            "DateTime" => by_seed([
                "DateTime(2024, 3, 15, 9, 5)",
                "DateTime(2024, 11, 2, 18, 30)",
            ]),
            "Uri" => Expression::computed("Uri.parse('https://example.com/a?b=c')"),
            "Exception" => Expression::computed("Exception('failed')"),
            "Stream" => self.wrapped("Stream.value", slot)?,
            name @ ("List" | "Iterable" | "Set") => {
                let elements = self.elements(slot);
                Expression::collection(name, &elements[..typical_length(&elements)])
            }
            "Map" => {
                let entry = |seed| {
                    let value = self.value(&slot.element(1, seed))?;
                    Some(value.labelled(&self.value(&slot.element(0, seed))?.code))
                };
                Expression::collection("Map", &(0..2).filter_map(entry).unique().collect_vec())
            }
            _ => Expression::written(empty(&slot.type_)?),
        })
    }

    /// Up to three different values for a list or a set.
    pub fn elements(&mut self, slot: &Slot<'a>) -> Vec<Expression> {
        let values = (0..3).filter_map(|seed| self.value(&slot.element(0, seed)));
        values.unique().collect()
    }

    /// The name and spelling of each value of an enum.
    pub fn enum_values(&mut self, class: Declaration<'a>) -> Vec<(&'a str, Expression)> {
        let prefix = self.writer.declared(class);
        let spelled = |name| Some(Expression::literal(format!("{}.{name}", prefix.as_ref()?)));
        let values = class.members_of(DeclarationKind::EnumValue);
        let names = values.map(Declaration::name);
        Vec::from_iter(names.filter_map(|name| Some((name, spelled(name)?))))
    }

    fn wrapped(&mut self, constructor: &str, slot: &Slot<'a>) -> Option<Expression> {
        let content = self.value(&slot.element(0, 0))?;
        Some(Expression::call(constructor, &[content], false))
    }

    /// A closure that ignores its arguments.
    fn callback(
        &mut self,
        slot: &Slot<'a>,
        result: &Type,
        parameters: &[Part],
    ) -> Option<Expression> {
        let parameters = Part::list(parameters, |index, part| match &part.label {
            Some(label) if part.is_optional => label.clone(),
            Some(label) => format!("required {label}"),
            None => "_".repeat(index + 1),
        });
        let (body, reads_context) = match (result.name(), result.arguments()) {
            ("void" | "dynamic", _) => ("{}".to_owned(), false),
            ("Future", [awaited]) if awaited.name() == "void" => ("async {}".to_owned(), false),
            _ => {
                let value = self.value(&slot.inner(result.clone(), 0))?;
                (format!("=> {}", value.code), value.reads_context)
            }
        };
        let mut closure = Expression::computed(format!("({parameters}) {body}"));
        closure.reads_context = reads_context;
        Some(closure)
    }

    /// A value that a library's entry gives.
    pub(super) fn of_library(&mut self, slot: &Slot<'a>) -> Option<Expression> {
        let name = slot.type_.name();
        let text = match library_values(&slot.type_).filter(|_| self.invents()) {
            Some(values) => values[slot.seed % values.len()].replace("NAME", &slot.name),
            None => Role::Blank.has(name).then(|| format!("{name}()"))?,
        };
        let head = text.trim_start_matches("const ").split(['(', '.']).next()?;
        let has_flutter = self.writer.depends_on("flutter");
        let spelled = has_flutter.then(|| self.writer.library_name(head))?;
        Some(Expression::written(&text.replacen(head, &spelled, 1)))
    }

    /// A value that is passed around and never used. It stands where no type is expected, so none can be inferred.
    pub fn unused(&mut self, type_: &Type) -> Option<Expression> {
        let slot = self.slot_for(type_).unaliased(self.writer.code);
        let code = match (&slot.type_.shape, slot.type_.name()) {
            (Shape::Record(fields), _) => return record(fields, |_, type_| self.unused(type_)),
            (_, "double") => "0.0",
            (_, "List" | "Iterable") => "const <Never>[]",
            (_, "Set") => "const <Never>{}",
            (_, "Map") => "const <Never, Never>{}",
            (_, "Stream") => "const Stream<Never>.empty()",
            _ => return self.data(&slot).or_else(|| self.stand_in(&slot)),
        };
        Some(Expression::written(code))
    }

    /// The file's own double for the type in a slot, else a new fake, else the real thing.
    fn stand_in(&mut self, slot: &Slot<'a>) -> Option<Expression> {
        let (own, name) = (self.writer.file.top_level(), slot.type_.name());
        let doubles = own.filter(|class| class.supertypes().any(|above| above.type_name() == name));
        self.first_of(doubles, slot)
            .or_else(|| self.fake(&slot.type_))
            .or_else(|| self.value(slot))
    }
}

fn record(
    fields: &[Part],
    mut make: impl FnMut(usize, &Type) -> Option<Expression>,
) -> Option<Expression> {
    let field = |(index, field): (usize, &Part)| {
        Some(make(index, &field.type_)?.with_label(field.label.as_deref()))
    };
    let values: Option<Vec<_>> = fields.iter().enumerate().map(field).collect();
    let close = if Part::is_lone(fields) { ",)" } else { ")" };
    Some(Expression::enclosed("(", &values?, close))
}

/// How many of `elements` a typical collection has: fewer if they are long to spell.
pub fn typical_length(elements: &[Expression]) -> usize {
    let is_short = elements.first().is_some_and(Expression::is_literal);
    elements.len().min(if is_short { 3 } else { 2 })
}

pub fn typical_number(slot: &Slot<'_>) -> f64 {
    match slot.type_.name() {
        "double" if has_word(&slot.name, "opacity progress fraction ratio rate") => 0.25,
        "double" => TYPICAL_DOUBLES[slot.seed % TYPICAL_DOUBLES.len()],
        _ if has_word(&slot.name, "index id position page") => (1 + slot.seed) as f64,
        _ => TYPICAL_NUMBERS[slot.seed % TYPICAL_NUMBERS.len()],
    }
}

/// A text that fits the slot's name, or that of its `function` if the slot's says nothing.
pub fn typical_text(slot: &Slot<'_>, function: &str) -> String {
    let is_vague = has_word(&slot.name, "value input text this s v");
    let fits = |words| has_word(&slot.name, words) || is_vague && has_word(function, words);
    let fitting = TYPICAL_TEXTS.iter().find(|(words, _)| fits(words));
    let text = fitting.map(|(_, texts)| texts[slot.seed % 2]);
    let ordinal = ["first", "second", "third", "fourth"][slot.seed % 4];
    match (text, slot.seed / 2) {
        (Some(id), round @ 1..) if id.len() < 3 => format!("{id}{round}"),
        (Some(text), _) => text.to_owned(),
        (None, _) if is_vague => format!("{ordinal} text"),
        (None, _) => format!("{ordinal} {}", slot.name.to_snake_case().replace('_', " ")),
    }
}

/// Whether one of `words` is a word of the identifier `name`.
pub fn has_word(name: &str, words: &'static str) -> bool {
    let name = name.to_snake_case();
    name.split('_').any(|part| Names(words).has(part))
}
