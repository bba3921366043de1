//! Numbers, strings, and the other types of the SDK and of Flutter.

use heck::ToSnakeCase;
use itertools::Itertools;

use super::{Expression, Hints, Input, Role, Slot, names};
use crate::{
    project::{Codebase, base_name, type_arguments},
    syntax::DeclarationKind,
    wiring::{MATERIAL, Writer},
};

/// No two add, subtract, multiply or divide to the same result.
const TYPICAL_NUMBERS: [f64; 5] = [7.0, 3.0, 12.0, 5.0, 20.0];
const TYPICAL_DOUBLES: [f64; 5] = [12.5, 4.0, 30.0, 7.25, 50.0];

/// Typical strings, by a word of the parameter's name.
const SAMPLES: &[(&str, [&str; 2])] = &[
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

pub(super) fn numbers(slot: &Slot<'_>, hints: &Hints<'_>) -> Vec<Input> {
    let is_whole = base_name(&slot.type_) != "double";
    let is_ordinal = has_word(&slot.name, "index id position page");
    let typical = match (is_ordinal, is_whole) {
        (true, true) => (1 + slot.seed) as f64,
        (_, true) => TYPICAL_NUMBERS[slot.seed % TYPICAL_NUMBERS.len()],
        _ if has_word(&slot.name, "opacity progress fraction ratio rate") => 0.25,
        _ => TYPICAL_DOUBLES[slot.seed % TYPICAL_DOUBLES.len()],
    };
    let mut values = vec![(Role::Typical, typical)];
    let limits = hints.limits_on(&slot.name, false);
    for limit in &limits {
        let step = if is_whole || limit.value.abs() > 1.0 && limit.value.fract() == 0.0 {
            1.0
        } else {
            0.01
        };
        let value = if is_whole {
            limit.value.floor()
        } else {
            limit.value
        };
        let below = if limit.turns_below && value == limit.value {
            value - step
        } else {
            value
        };
        values.extend([(Role::Below, below), (Role::Above, below + step)]);
    }
    if hints.rivalries.iter().any(|it| names(*it, &slot.name)) {
        let rivals = if is_whole {
            TYPICAL_NUMBERS
        } else {
            TYPICAL_DOUBLES
        };
        values.extend(rivals.into_iter().take(3).map(|it| (Role::Named, it)));
    }
    let large = limits
        .iter()
        .map(|it| it.value.ceil())
        .reduce(f64::max)
        .map_or(125.0, |it| it * 2.0 + 25.0);
    values.extend([
        (Role::Edge, 0.0),
        (Role::Spare, large),
        (Role::Spare, 1.0),
        (Role::Spare, -4.0),
    ]);
    let literal = |value: f64| Expression::literal(((value * 1e6).round() / 1e6 + 0.0).to_string());
    values
        .into_iter()
        .map(|(role, value)| slot.spelled(role, literal(value)))
        .collect()
}

/// The lengths on either side of the code's limits.
pub(super) fn lengths(slot: &Slot<'_>, hints: &Hints<'_>) -> Vec<(Role, usize)> {
    let belows = hints
        .limits_on(&slot.name, true)
        .into_iter()
        .map(|it| it.value - f64::from(it.turns_below));
    let sensible = belows
        .filter(|it| (0.0..300.0).contains(it))
        .map(|it| it as usize);
    sensible
        .flat_map(|it| [(Role::Below, it), (Role::Above, it + 1)])
        .collect()
}

pub(super) fn strings(slot: &Slot<'_>, hints: &Hints<'_>) -> Vec<Input> {
    let function = hints
        .nodes
        .first()
        .and_then(|it| it.declared().pop())
        .map_or("", |it| it.name());
    let is_vague = has_word(&slot.name, "value input text this s v");
    let sample = SAMPLES
        .iter()
        .find(|(words, _)| has_word(&slot.name, words) || is_vague && has_word(function, words));
    let typical = match (sample, slot.seed / 2) {
        (Some((_, samples)), 0) => samples[slot.seed].to_owned(),
        (Some((_, samples)), round) if samples[0].len() < 3 => {
            format!("{}{round}", samples[slot.seed % 2])
        }
        (Some((_, samples)), _) => samples[slot.seed % 2].to_owned(),
        _ => {
            let noun = if is_vague {
                "text".to_owned()
            } else {
                slot.name.to_snake_case().replace('_', " ")
            };
            format!(
                "{} {noun}",
                ["first", "second", "third", "fourth"][slot.seed % 4]
            )
        }
    };
    let text = |role, text: &str| slot.spelled(role, Expression::string(text));
    let mut inputs = vec![
        text(Role::Typical, &typical),
        slot.input(Role::Edge, Expression::string(""), "empty"),
    ];
    for (role, length) in lengths(slot, hints) {
        let is_digits = hints.mentions("parse")
            || hints.mentions("tryParse")
            || has_word(function, "pin zip phone card");
        let filler = if is_digits {
            "1234567890"
        } else {
            "Ab1!cdefgh"
        };
        let value = match length {
            ..=24 => Expression::string(&filler.chars().cycle().take(length).collect::<String>()),
            _ => Expression::computed(format!("'a' * {length}")),
        };
        let says = format!(
            "{} has {}",
            slot.name,
            crate::words::counted(length, "character")
        );
        inputs.push(Input { value, says, role });
    }
    inputs.extend(
        hints
            .words_for(&slot.name)
            .iter()
            .map(|word| text(Role::Named, word)),
    );
    if slot.depth == 0 {
        for fragment in hints.fragments.iter().unique().take(3) {
            let around = [
                format!("ab{fragment}cd"),
                format!("{fragment}cd"),
                format!("ab{fragment}"),
            ];
            inputs.extend(around.iter().map(|it| text(Role::Spare, it)));
        }
        let numbers = numbers(&slot.inner("int", 0), hints)
            .into_iter()
            .filter(|it| it.role < Role::Named);
        let numbers = numbers.filter(|_| hints.mentions("parse") || hints.mentions("tryParse"));
        inputs.extend(numbers.map(|it| {
            text(
                if it.role == Role::Typical {
                    Role::Named
                } else {
                    it.role
                },
                &it.value.code,
            )
        }));
        let is_checked = hints.mentions("RegExp") || hints.mentions("contains");
        let formats = [
            "ada@example.com",
            "ada@example",
            "Passw0rd!",
            "password",
            "PASSWORD1",
            "5550100123",
        ];
        inputs.extend(
            formats
                .iter()
                .filter(|_| is_checked)
                .map(|it| text(Role::Spare, it)),
        );
        inputs.push(slot.input(Role::Spare, Expression::string("  "), "blank"));
    }
    inputs
}

fn has_word(name: &str, words: &str) -> bool {
    name.to_snake_case()
        .split('_')
        .any(|part| words.split(' ').any(|word| word == part))
}

/// The inputs for a type of the SDK or of Flutter. `None` if it is not known.
pub(super) fn of_library(slot: &Slot<'_>, writer: &mut Writer<'_>) -> Option<Vec<Input>> {
    let (literal, constant, computed) = (
        Expression::literal,
        Expression::constructed,
        Expression::computed,
    );
    let turn = slot.seed % 2;
    let values: Vec<Expression> = match base_name(&slot.type_) {
        "bool" => vec![literal("false"), literal("true")],
        "Duration" => {
            vec![
                constant(["Duration(seconds: 3725)", "Duration(seconds: 65)"][turn]),
                literal("Duration.zero"),
            ]
        }
        "DateTime" => {
            let dates = [
                "DateTime(2024, 3, 15, 9, 5)",
                "DateTime(2024, 11, 2, 18, 30)",
            ];
            vec![computed(dates[turn]), computed(dates[1 - turn])]
        }
        "Uri" => vec![computed("Uri.parse('https://example.com/a?b=c')")],
        "Exception" => vec![computed("Exception('failed')")],
        "StackTrace" => vec![literal("StackTrace.empty")],
        "BuildContext" | "WidgetRef" | "Ref" | "Key" | "Canvas" => Vec::new(),
        name => {
            let value = match name {
                "Widget" => constant(&format!(
                    "Text('{} {}')",
                    ["first", "second", "third"][slot.seed % 3],
                    slot.name
                )),
                "IconData" => literal("Icons.star"),
                "Icon" => constant("Icon(Icons.star)"),
                "Color" | "MaterialColor" => literal(["Colors.blue", "Colors.red"][turn]),
                "Size" => constant("Size(120, 80)"),
                "Offset" => constant("Offset(12, 5)"),
                "Locale" => constant("Locale('en')"),
                "TimeOfDay" => constant("TimeOfDay(hour: 9, minute: 5)"),
                "TextStyle" => constant("TextStyle()"),
                "EdgeInsets" | "EdgeInsetsGeometry" => literal("EdgeInsets.zero"),
                "Brightness" | "ThemeMode" => literal(&format!("{name}.dark")),
                "Animation" if slot.type_.contains("double") => literal("kAlwaysCompleteAnimation"),
                "TextEditingController"
                | "ScrollController"
                | "PageController"
                | "FocusNode"
                | "GlobalKey"
                | "ThemeData" => computed(&format!("{name}()")),
                _ => return None,
            };
            let spelled = value.constant.as_ref().unwrap_or(&value.code);
            writer.name(spelled.split(['(', '.']).next()?, MATERIAL);
            vec![value]
        }
    };
    let roles = [Role::Typical]
        .into_iter()
        .chain(std::iter::repeat(Role::Named));
    Some(
        roles
            .zip(values)
            .map(|(role, value)| slot.spelled(role, value))
            .collect(),
    )
}

/// The result of a function type, and how many positional arguments it takes.
pub(super) fn signature(code: &Codebase, slot: &Slot<'_>) -> Option<(String, usize)> {
    let alias = code
        .definition(slot.file, base_name(&slot.type_))
        .filter(|it| it.kind() == DeclarationKind::TypeAlias);
    let written = alias
        .and_then(|it| it.node().text().split_once('='))
        .map_or(slot.type_.as_str(), |(_, it)| it);
    if let Some((result, rest)) = written
        .split_once("Function(")
        .filter(|(it, _)| it.matches('<').count() == it.matches('>').count())
    {
        let parameters = format!("<{}>", rest.rsplit_once(')')?.0);
        let count = type_arguments(&parameters)
            .iter()
            .filter(|it| !it.is_empty())
            .count();
        return Some((result.trim().to_owned(), count));
    }
    let (result, count) = match base_name(written) {
        "VoidCallback" | "GestureTapCallback" | "Function" => ("void", 0),
        "ValueChanged" | "ValueSetter" | "FormFieldSetter" => ("void", 1),
        "AsyncCallback" | "RefreshCallback" => ("Future<void>", 0),
        "WidgetBuilder" => ("Widget", 1),
        "IndexedWidgetBuilder" => ("Widget", 2),
        _ => return None,
    };
    Some((result.to_owned(), count))
}
