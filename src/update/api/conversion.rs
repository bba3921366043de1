//! Turning a value into one of another type that means the same.

use heck::{ToPascalCase, ToSnakeCase};
use itertools::Itertools;

use super::{
    arguments::{const_keyword, is_literal},
    follower::{Follower, is_callable},
};
use crate::{
    semantic::{
        Names,
        value::{Slot, quoted},
    },
    syntax::{Declaration, DeclarationKind, Kind, Node, Part, Shape, Type},
};

pub const COLLECTIONS: Names = Names("List Set Iterable");
/// Each argument of `Duration`, with the words by which a name tells it.
const TIME_UNITS: [(&str, Names); 6] = [
    ("microseconds", Names("micro*")),
    ("milliseconds", Names("ms milli* msec*")),
    ("seconds", Names("sec secs second seconds")),
    ("minutes", Names("mins minute minutes")),
    ("hours", Names("hrs hour hours")),
    ("days", Names("day days")),
];

impl<'a> Follower<'a> {
    /// The text of `value` for a `slot` whose type may be another.
    pub fn passed(
        &mut self,
        value: Node<'a>,
        from: Option<&Type>,
        slot: &Slot<'a>,
        hint: &str,
    ) -> String {
        let converted = from.and_then(|from| self.converted(value, from, slot, hint));
        converted.unwrap_or_else(|| self.editor.text(value))
    }

    /// `value`, which was written for a `from`, as a value for `slot`. `hint` holds the names that it went by.
    pub fn converted(
        &mut self,
        value: Node<'a>,
        from: &Type,
        slot: &Slot<'a>,
        hint: &str,
    ) -> Option<String> {
        let to = &slot.type_;
        let has_new_type = || {
            from.name() != to.name()
                && self
                    .resolver
                    .type_of(value)
                    .is_some_and(|own| own.name() == to.name())
        };
        if from.shape == to.shape || value.is(Kind::Null) || has_new_type() {
            return None;
        }
        let text = self.editor.text(value);
        match (from.name(), to.name()) {
            _ if matches!(to.shape, Shape::Function(..))
                || matches!(from.shape, Shape::Function(..)) =>
            {
                self.function(value, from, slot, hint)
            }
            (old, new) if COLLECTIONS.has(old) || COLLECTIONS.has(new) => self
                .collection(value, from, slot, hint)
                .or_else(|| self.wrapped(value, from, slot)),
            ("int" | "num" | "double", "Duration") => {
                let keyword = if is_literal(value) {
                    const_keyword(value)
                } else {
                    ""
                };
                Some(format!(
                    "{keyword}Duration({}: {text})",
                    self.time_unit(hint)?
                ))
            }
            ("Duration", "int") => Some(format!(
                "{}.in{}",
                self.editor.operand(value),
                self.time_unit(&slot.name)?.to_pascal_case()
            )),
            ("int" | "num", "double") => (!value.is(Kind::Number))
                .then(|| format!("{}.toDouble()", self.editor.operand(value))),
            ("double", "int") => value
                .number_value()
                .filter(|number| number.fract() == 0.0)
                .map(|number| number.to_string()),
            ("int", "String") if value.is(Kind::Number) => Some(quoted(&text)),
            ("int" | "Uri", "String") => Some(format!("{}.toString()", self.editor.operand(value))),
            ("String", "int") => value
                .string_value()
                .map_or(Some(format!("int.parse({text})")), |digits| {
                    Some(digits.parse::<i64>().ok()?.to_string())
                }),
            ("String", parsed @ ("Uri" | "DateTime")) => Some(format!("{parsed}.parse({text})")),
            (_, "Either") if to.arguments().last()?.shape == from.shape => {
                Some(format!("Right({text})"))
            }
            (_, "Future") if to.arguments().first()?.shape == from.shape => {
                Some(format!("Future.value({text})"))
            }
            _ => self.wrapped(value, from, slot).or_else(|| {
                let from = Slot::new(
                    "",
                    from.clone(),
                    self.writer.class_named(from.name())?.node().source(),
                );
                Some(self.editor.operand(value) + &self.selector(&from, to, &slot.name)?)
            }),
        }
    }

    /// What must follow a value in `holder` to get the `wanted` that it holds, such as `.value`.
    pub fn selector(&self, holder: &Slot<'a>, wanted: &Type, hint: &str) -> Option<String> {
        let (code, type_) = (self.outdated.code, &holder.type_);
        let fits = |own: &Type| own.shape == wanted.shape;
        let fields: Vec<(String, Type)> = match (&type_.shape, holder.class(code)) {
            (Shape::Record(parts), _) => {
                let name = |index: usize, part: &Part| {
                    part.label.clone().unwrap_or(format!("${}", index + 1))
                };
                parts
                    .iter()
                    .enumerate()
                    .map(|(index, part)| (name(index, part), part.type_.clone()))
                    .collect()
            }
            (_, Some(class)) => {
                let is_field = |member: &Declaration<'_>| {
                    member.is_instance_member()
                        && !is_callable(*member)
                        && !member.is_private()
                        && !member.is_override()
                };
                let (stored, computed): (Vec<_>, Vec<_>) = class
                    .members()
                    .filter(is_field)
                    .partition(|member| member.is(DeclarationKind::Variable));
                let typed = |member: Declaration<'_>| {
                    Some((
                        member.name().to_owned(),
                        member
                            .type_()?
                            .as_type()
                            .in_instance_of(class, type_.arguments()),
                    ))
                };
                let named = class
                    .is(DeclarationKind::Enum)
                    .then(|| ("name".to_owned(), Type::named("String")));
                let mut groups = [stored, computed]
                    .into_iter()
                    .map(|group| group.into_iter().filter_map(typed).collect_vec())
                    .chain([Vec::from_iter(named)]);
                groups.find(|group| group.iter().any(|(_, own)| fits(own)))?
            }
            _ if type_.name() == "Duration" => vec![(
                format!("in{}", self.time_unit(hint)?.to_pascal_case()),
                Type::named("int"),
            )],
            _ if COLLECTIONS.has(type_.name()) => {
                let fields = [
                    ("single", type_.arguments().first()?.clone()),
                    ("length", Type::named("int")),
                ];
                fields.map(|(name, own)| (name.to_owned(), own)).to_vec()
            }
            _ => return None,
        };
        let fitting = fields.into_iter().filter(|(_, own)| fits(own));
        let best =
            fitting.max_set_by_key(|(name, _)| hint.to_lowercase().contains(&name.to_lowercase()));
        let (name, own) = best.into_iter().exactly_one().ok()?;
        Some(format!(
            ".{name}{}",
            if own.is_nullable && !wanted.is_nullable {
                "!"
            } else {
                ""
            }
        ))
    }

    /// The unit that a name tells, or that the app used to give a number of that name.
    fn time_unit(&self, hint: &str) -> Option<&'static str> {
        let words = hint.to_snake_case();
        let told = words
            .split('_')
            .find_map(|word| TIME_UNITS.iter().find(|(_, names)| names.has(word)));
        told.map(|(unit, _)| *unit).or_else(|| {
            let mut durations = self
                .api
                .rewrites()
                .iter()
                .flat_map(|rewrite| [rewrite.old, rewrite.new])
                .filter_map(|node| node.as_call_of(&["Duration"]));
            let is_given = |value: Node<'_>| {
                hint.split(' ')
                    .any(|name| value.names().any(|own| own.trim_start_matches('_') == name))
            };
            durations.find_map(|call| {
                TIME_UNITS
                    .iter()
                    .map(|(unit, _)| *unit)
                    .find(|unit| call.named(unit).is_some_and(is_given))
            })
        })
    }

    fn collection(
        &mut self,
        value: Node<'a>,
        from: &Type,
        slot: &Slot<'a>,
        hint: &str,
    ) -> Option<String> {
        let to = &slot.type_;
        let [open, close] = if to.name() == "Set" {
            ["{", "}"]
        } else {
            ["[", "]"]
        };
        let literal =
            Some(value).filter(|value| matches!(value.kind(), Kind::List | Kind::SetOrMap));
        if !COLLECTIONS.has(from.name()) {
            return (to.arguments().first()?.shape == from.shape)
                .then(|| format!("{open}{}{close}", self.editor.text(value)));
        }
        let old_element = from.arguments().first()?;
        if !COLLECTIONS.has(to.name()) {
            let only = literal.and_then(|list| list.elements().exactly_one().ok());
            let text = only.map_or_else(
                || format!("{}.single", self.editor.operand(value)),
                |only| self.editor.text(only),
            );
            return (old_element.shape == to.shape).then_some(text);
        }
        let is_other_kind = from.name() != to.name() && to.name() != "Iterable";
        let Some(literal) = literal else {
            return is_other_kind
                .then(|| format!("{}.to{}()", self.editor.operand(value), to.name()));
        };
        let element = slot.element(0, 0).unaliased(self.outdated.code);
        for own in literal.elements().filter(|own| {
            !own.text().starts_with("...") && !matches!(own.kind(), Kind::If | Kind::Loop)
        }) {
            if let Some(converted) = self.converted(own, old_element, &element, hint) {
                self.editor.replace(own, converted);
            }
        }
        if let Some(written) = literal
            .child(Kind::TypeArguments)
            .filter(|_| old_element.shape != element.type_.shape)
        {
            self.editor.replace(written, format!("<{}>", element.type_));
        }
        let brackets = literal
            .all_children()
            .filter(|part| ["[", "]", "{", "}"].contains(&part.text()) && is_other_kind);
        for (bracket, text) in brackets.zip([open, close]) {
            self.editor.replace(bracket, text);
        }
        Some(self.editor.text(literal))
    }

    fn function(
        &mut self,
        value: Node<'a>,
        from: &Type,
        slot: &Slot<'a>,
        hint: &str,
    ) -> Option<String> {
        let (text, closure) = (self.editor.text(value), value.as_function());
        let Shape::Function(result, parameters) = &slot.type_.shape else {
            let gives_it = matches!(&from.shape, Shape::Function(result, parameters) if parameters.is_empty() && result.shape == slot.type_.shape);
            let given = closure.and_then(|closure| closure.expression());
            return gives_it.then(|| {
                given.map_or_else(
                    || format!("{}()", self.editor.operand(value)),
                    |given| self.editor.text(given),
                )
            });
        };
        let former = match &from.shape {
            Shape::Function(_, former) => former.as_slice(),
            _ => &[],
        };
        // A parameter of the closure stays where one of its type does. The others are not used.
        let own = closure
            .map(|closure| closure.parameters())
            .unwrap_or_default();
        let mut open = former.iter().zip(0..).collect_vec();
        let mut passed = Vec::new();
        let names = parameters.iter().enumerate().map(|(index, part)| {
            let is_same = |(was, position): &(&Part, usize)| {
                was.label == part.label
                    && (was.type_ == part.type_
                        || former.len() == parameters.len() && *position == index)
            };
            let position = open
                .iter()
                .position(is_same)
                .map(|found| open.remove(found).1);
            let name = match position.and_then(|position| own.get(position)) {
                Some(kept) if former.len() != parameters.len() => self.editor.text(kept.node),
                Some(kept) => kept.name.to_owned(),
                None => part.label.clone().unwrap_or(if position.is_some() {
                    format!("p{index}")
                } else {
                    "_".repeat(index + 1)
                }),
            };
            passed.extend(position.map(|_| name.clone()));
            if part.label.is_some() && !part.is_optional {
                format!("required {name}")
            } else {
                name
            }
        });
        let names = names.collect_vec();
        let list = Part::list(parameters, |index, _| names[index].clone());
        let was_future = |type_: &Type| matches!(&type_.shape, Shape::Function(result, _) if result.name() == "Future");
        let keyword = if result.name() == "Future"
            && !was_future(from)
            && !closure.is_some_and(|closure| closure.is_async())
        {
            "async "
        } else {
            ""
        };
        match (&from.shape, closure) {
            (Shape::Function(..), _) if former.len() == parameters.len() && keyword.is_empty() => {
                None
            }
            (Shape::Function(..), Some(closure)) => Some(format!(
                "({list}) {keyword}{}",
                self.editor.text(closure.body())
            )),
            (Shape::Function(..), None) => open
                .is_empty()
                .then(|| format!("({list}) {keyword}=> {text}({})", passed.join(", "))),
            _ => {
                let given = if keyword.is_empty() {
                    (**result).clone()
                } else {
                    result.arguments().first()?.clone()
                };
                let inner = if given.shape == from.shape {
                    text
                } else {
                    self.converted(value, from, &slot.inner(given, 0), hint)?
                };
                closure
                    .is_none()
                    .then(|| format!("({list}) {keyword}=> {inner}"))
            }
        }
    }

    /// The project's enum value of that name, or its object that holds only this value.
    fn wrapped(&mut self, value: Node<'a>, from: &Type, slot: &Slot<'a>) -> Option<String> {
        let (code, text) = (self.outdated.code, self.editor.text(value));
        let class = slot.class(code)?;
        if class.is(DeclarationKind::Enum) {
            let name = self.writer.declared(class)?;
            let is_meant = |entry: &Declaration<'_>| {
                let is_named_so = value
                    .string_value()
                    .is_some_and(|word| word.to_snake_case() == entry.name().to_snake_case());
                is_named_so
                    || entry
                        .node()
                        .tokens()
                        .skip(1)
                        .any(|token| token.text() == text)
            };
            let entry = class
                .members_of(DeclarationKind::EnumValue)
                .filter(is_meant)
                .exactly_one()
                .ok();
            let looked_up = (from.name() == "String" && !is_literal(value))
                .then(|| format!("{name}.values.byName({text})"));
            return entry
                .map(|entry| format!("{name}.{}", entry.name()))
                .or(looked_up);
        }
        let takes_it = |constructor: Declaration<'a>| {
            let parameters = constructor.parameters();
            let has_its_type = |own: &&_| {
                self.slot(constructor, own)
                    .type_
                    .in_instance_of(constructor.owner().unwrap_or(class), slot.type_.arguments())
                    .shape
                    == from.shape
            };
            let taking = *parameters
                .iter()
                .filter(has_its_type)
                .max_set_by_key(|own| own.is_required)
                .into_iter()
                .exactly_one()
                .ok()?;
            let is_enough = parameters
                .iter()
                .all(|own| own.node == taking.node || !own.is_required);
            (is_enough && (taking.is_named || parameters[0].node == taking.node))
                .then_some((constructor, taking))
        };
        // A sealed result is made through one of its cases.
        let cases = class
            .has_modifier("sealed")
            .then(|| code.implementations(class));
        let constructors = [class]
            .into_iter()
            .chain(cases.into_iter().flatten())
            .filter_map(|own| code.constructors(own));
        let is_usable = |own: &Declaration<'_>| {
            own.owner() != Some(class) || !class.is_abstract() || own.has_modifier("factory")
        };
        let (constructor, parameter) = constructors
            .flatten()
            .filter(is_usable)
            .find_map(takes_it)?;
        let name = self.writer.declared(constructor.owner()?)?;
        let keyword = if constructor.has_modifier("const") && is_literal(value) {
            const_keyword(value)
        } else {
            ""
        };
        let suffix = if constructor.is_unnamed_constructor() {
            String::new()
        } else {
            format!(".{}", constructor.name())
        };
        let label = if parameter.is_named {
            format!("{}: ", parameter.label())
        } else {
            String::new()
        };
        Some(format!("{keyword}{name}{suffix}({label}{text})"))
    }
}
