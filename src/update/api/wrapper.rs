//! Putting a value into a type that holds it, and taking it out.

use heck::{ToPascalCase, ToSnakeCase};
use itertools::Itertools;

use super::{
    arguments::{const_keyword, is_literal},
    conversion::COLLECTIONS,
    follower::{Follower, is_callable},
};
use crate::{
    semantic::value::Slot,
    syntax::{Declaration, DeclarationKind, Node, Part, Shape, Type},
};

impl<'a> Follower<'a> {
    /// The project's enum value of that name, or its object that holds only this value.
    pub fn wrapped(&mut self, value: Node<'a>, from: &Type, slot: &Slot<'a>) -> Option<String> {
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
        let is_extension_type = class.has_modifier("extension") && class.has_modifier("type");
        if is_extension_type {
            let keyword = if class.has_modifier("const") && is_literal(value) {
                const_keyword(value)
            } else {
                ""
            };
            return Some(format!("{keyword}{}({text})", self.writer.declared(class)?));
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
}
