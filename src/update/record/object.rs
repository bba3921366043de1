//! What the fields of an object have to do with its constructors.

use std::sync::LazyLock;

use indexmap::IndexMap;
use itertools::Itertools;
use regex::Regex;

use super::value::{Speller, is_null, spells};
use crate::{
    probe::Value,
    project::Codebase,
    semantic::{Names, value::Expression},
    syntax::{Declaration, DeclarationKind, Kind, Node, Parameter},
};

/// Classes of libraries that tests compare, with the fields that their constructors take, in order.
const FOREIGN: &[(&str, &str)] = &[
    ("Left Right Some Ok Err AsyncData ValueKey", "value"),
    (
        "_Exception Exception FormatException StateError ArgumentError UnsupportedError UnimplementedError",
        "message",
    ),
    ("Size", "width height"),
    ("Offset", "dx dy"),
    ("Point", "x y"),
    ("Locale", "languageCode countryCode"),
    ("MapEntry", "key value"),
];

pub fn foreign_fields<'a>() -> impl Iterator<Item = (&'a str, Vec<&'a str>)> {
    let rows = FOREIGN.iter();
    rows.flat_map(|(classes, fields)| {
        Names(classes)
            .iter()
            .map(|class| (class, Names(fields).iter().collect()))
    })
}

/// The fields of a library's class, if they are known.
pub fn foreign(class: &str) -> Option<Vec<&'static str>> {
    foreign_fields()
        .find(|(name, _)| *name == class)
        .map(|(_, fields)| fields)
}

/// The public fields of a class, and the getters that a constructor's parameter stands behind.
pub fn readable_fields<'a>(code: &'a Codebase, class: Declaration<'a>) -> Vec<&'a str> {
    let members = code
        .lineage(class)
        .into_iter()
        .flat_map(Declaration::members)
        .collect_vec();
    let constructors = members
        .iter()
        .filter(|member| member.is(DeclarationKind::Constructor));
    let labels = constructors
        .flat_map(|constructor| constructor.parameters())
        .map(|parameter| parameter.label())
        .collect_vec();
    let is_readable = |member: &&Declaration<'a>| match member.kind() {
        _ if member.is_private() || member.has_modifier("static") => false,
        DeclarationKind::Variable => !member.has_modifier("late"),
        DeclarationKind::Getter => labels.contains(&member.name()),
        _ => false,
    };
    members
        .iter()
        .filter(is_readable)
        .map(|member| member.name())
        .unique()
        .collect()
}

/// Whether a field can make two objects of `class` unequal.
pub fn counts_for_equality(code: &Codebase, class: Declaration<'_>, field: &str) -> bool {
    let members = code
        .lineage(class)
        .into_iter()
        .flat_map(Declaration::members);
    let mut equalities = members
        .filter(|member| ["props", "=="].contains(&member.name()))
        .peekable();
    equalities.peek().is_none()
        || equalities.any(|equality| {
            equality
                .node()
                .names()
                .any(|name| name.trim_start_matches('_') == field)
        })
}

/// Whether leaving out the argument for `parameter` gives it `value`.
pub fn is_default(parameter: &Parameter<'_>, value: &Value) -> bool {
    let mut annotations = parameter.node.descendants_of(Kind::Annotation);
    let annotated = annotations.find(|annotation| annotation.has_name("Default"));
    let annotated =
        annotated.and_then(|annotation| annotation.children().last()?.children().next());
    !parameter.is_required
        && parameter
            .default_value()
            .or(annotated)
            .map_or(is_null(value), |default| spells(default, value))
}

/// A call that makes an object of the class `name` with these fields.
pub fn construct(
    speller: &mut Speller<'_, '_>,
    name: &str,
    fields: &IndexMap<String, Value>,
) -> Option<Expression> {
    let code = speller.writer.code;
    let Some(class) = speller.writer.class_named(name) else {
        return construct_foreign(speller, name, fields);
    };
    let lineage = code.lineage(class);
    // freezed makes its objects through a factory that names their class.
    let redirects = |factory: &Declaration<'_>| {
        let after_sign = factory
            .node()
            .tokens()
            .skip_while(|token| token.text() != "=");
        let target = after_sign
            .filter(|token| {
                token.is(Kind::Identifier)
                    && !token.ancestors().any(|outer| outer.is(Kind::TypeArguments))
            })
            .last();
        let is_own = |target: Node<'_>| {
            lineage
                .iter()
                .any(|own| own.name() == target.text() && Some(*own) != factory.owner())
        };
        factory.has_modifier("factory")
            && factory.function().is_none()
            && target.is_some_and(is_own)
    };
    let inherited = lineage
        .iter()
        .skip(1)
        .flat_map(|above| code.constructors(*above))
        .flatten();
    let Some(own) = code.constructors(class) else {
        return Some(Expression::call(
            &speller.writer.declared(class)?,
            &[],
            false,
        ));
    };
    let mut constructors = inherited
        .filter(redirects)
        .chain(own)
        .filter(|constructor| presets_agree(*constructor, fields));
    constructors.find_map(|constructor| {
        let (owner, mut arguments) = (constructor.owner()?, Vec::new());
        let is_counted = |parameter: &Parameter<'_>| {
            parameter.is_required || counts_for_equality(code, class, parameter.label())
        };
        let needed = |parameter: &Parameter<'_>| {
            let value = fields.get(parameter.label());
            value.map_or(parameter.is_required, |value| {
                is_counted(parameter) && !is_default(parameter, value)
            })
        };
        let parameters = constructor.parameters();
        let last = parameters
            .iter()
            .rposition(|parameter| !parameter.is_named && needed(parameter));
        for (index, parameter) in parameters.iter().enumerate() {
            if needed(parameter) || Some(index) < last {
                let value = speller.expression(fields.get(parameter.label())?)?;
                arguments.push(if parameter.is_named {
                    value.labelled(parameter.label())
                } else {
                    value
                });
            }
        }
        let class = speller.writer.declared(owner)?;
        let name = if constructor.name() == owner.name() {
            class
        } else {
            format!("{class}.{}", constructor.name())
        };
        Some(Expression::call(
            &name,
            &arguments,
            constructor.has_modifier("const"),
        ))
    })
}

/// Whether the enums and booleans that a constructor sets by itself, as in `: this._(status: Status.done)`, are in `fields`.
fn presets_agree(constructor: Declaration<'_>, fields: &IndexMap<String, Value>) -> bool {
    static PRESET: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(\w+)\s*[:=]\s*(?:[A-Z]\w*\.(\w+)|(true|false))").unwrap());
    let parameters = constructor.parameters();
    PRESET
        .captures_iter(constructor.node().text())
        .all(|preset| match fields.get(&preset[1]) {
            _ if parameters
                .iter()
                .any(|parameter| parameter.label() == &preset[1]) =>
            {
                true
            }
            Some(Value::Enum(_, value) | Value::Code(value)) => preset
                .iter()
                .skip(2)
                .flatten()
                .any(|set| set.as_str() == value),
            _ => true,
        })
}

fn construct_foreign(
    speller: &mut Speller<'_, '_>,
    name: &str,
    fields: &IndexMap<String, Value>,
) -> Option<Expression> {
    let given = fields.iter().filter(|(_, value)| **value != Value::Opaque);
    if name == "Record" {
        let field = |(label, value): (&String, &Value)| {
            let value = speller.expression(value)?;
            Some(if label.starts_with('$') {
                value
            } else {
                value.labelled(label)
            })
        };
        let fields: Vec<_> = given.map(field).collect::<Option<_>>()?;
        return (fields.len() > 1).then(|| Expression::call("", &fields, false));
    }
    let values = foreign(name)?
        .into_iter()
        .map(|field| fields.get(field))
        .collect::<Option<Vec<_>>>()?;
    let count = values
        .iter()
        .rposition(|value| !is_null(value))
        .map_or(1, |last| last + 1);
    let arguments: Option<Vec<_>> = values[..count]
        .iter()
        .map(|value| speller.expression(value))
        .collect();
    let is_const = !name.ends_with("Error") && name != "Exception";
    Some(Expression::call(
        &speller.class(name)?,
        &arguments?,
        is_const,
    ))
}
