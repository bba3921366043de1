//! Maps with the keys that a parser reads.

use itertools::Itertools;

use super::{Expression, Hints, Input, Inputs, Role, Slot, quoted, slots_of};
use crate::{
    project::{base_name, type_arguments},
    syntax::{Declaration, DeclarationKind, Field, Kind, Node},
};

impl<'a> Inputs<'_, 'a> {
    /// A full map, and one without the keys that may be missing. `None` if the code reads no key.
    pub(super) fn json(&mut self, slot: &Slot<'a>) -> Option<Vec<Input>> {
        let reads = self
            .hints
            .nodes
            .iter()
            .flat_map(|it| it.descendants())
            .filter_map(|it| {
                let key = it
                    .field(Field::Index)
                    .filter(|_| it.is(Kind::Index))?
                    .string_value()?;
                (it.field(Field::Object)?.text() == slot.name).then_some((key, it))
            });
        let reads = reads.unique_by(|(key, _)| key.clone()).collect_vec();
        let (mut full, mut required) = (Vec::new(), Vec::new());
        for (seed, (key, read)) in reads.iter().enumerate() {
            let (type_, is_optional) = self.wanted_from(*read);
            let seed = if matches!(base_name(&type_), "int" | "num" | "double") && key != "id" {
                seed
            } else {
                0
            };
            let inner = Slot {
                name: key.clone(),
                file: read.source(),
                ..slot.inner(&type_, seed)
            };
            let Some(entry) = self.encoded(&inner).map(|it| it.labelled(&quoted(key))) else {
                continue;
            };
            required.extend((!is_optional).then(|| entry.clone()));
            full.push(entry);
        }
        let map = |entries: &[_]| Expression::collection(['{', '}'], entries);
        let says = format!("{} lacks its optional keys", slot.name);
        let sparse = (required.len() < full.len()).then(|| Input {
            value: map(&required),
            says,
            role: Role::Edge,
        });
        (!full.is_empty()).then(|| {
            [slot.input(Role::Typical, map(&full), "complete")]
                .into_iter()
                .chain(sparse)
                .collect()
        })
    }

    /// The type that a value which is read ends up as, and whether it may be missing.
    fn wanted_from(&self, read: Node<'a>) -> (String, bool) {
        let is_whole = |it: &Node<'_>| {
            it.parent()
                .is_none_or(|it| matches!(it.kind(), Kind::Arguments | Kind::Block))
        };
        let uses = read
            .ancestors()
            .take_while_inclusive(|it| !is_whole(it))
            .take(6)
            .collect_vec();
        let cast = uses
            .iter()
            .take(3)
            .find(|it| it.is(Kind::Cast))
            .and_then(|it| {
                it.descendants()
                    .filter(|it| it.is(Kind::Type))
                    .find(|it| it.range().start > read.range().end)
            });
        let field = || {
            let class = read.enclosing_type().or_else(|| {
                self.code.definition(
                    read.source(),
                    read.enclosing_declaration()?.type_()?.type_name(),
                )
            })?;
            let slots = class
                .members()
                .filter(|it| it.kind() == DeclarationKind::Constructor)
                .flat_map(|it| slots_of(self.code, it));
            let fields = class
                .members()
                .filter_map(|it| Some((it.name().to_owned(), it.type_()?.text().to_owned())));
            let known = fields
                .chain(slots.map(|it| (it.name, it.type_)))
                .collect_vec();
            let is_filling = |it: &Node<'_>| {
                matches!(
                    it.kind(),
                    Kind::NamedArgument | Kind::Assignment | Kind::Other
                )
            };
            let targets = read
                .ancestors()
                .filter(is_filling)
                .filter_map(|it| it.identifiers().next());
            let key = read.field(Field::Index)?.string_value()?;
            let mut names = targets
                .map(|it| it.text().to_owned())
                .filter(|it| *it != read.field(Field::Object).map_or("", Node::text))
                .take(2)
                .chain([key]);
            names
                .find_map(|name| known.iter().find(|it| it.0 == name))
                .map(|it| it.1.clone())
        };
        let (cast, field) = (cast.map(|it| it.text().to_owned()), field());
        let is_optional = uses.iter().any(|it| it.sides_of(&["??"]).is_some())
            || [&cast, &field]
                .into_iter()
                .flatten()
                .any(|it| it.ends_with('?'));
        // A cast to a number or a boolean is the last word. One to a string or a collection may only be a first step.
        let is_final = |it: &String| {
            let is_number = |type_: &str| matches!(base_name(type_), "int" | "num" | "double");
            match base_name(it) {
                "String" => field.as_deref().is_some_and(is_number),
                "num" => !field.as_deref().is_some_and(is_number),
                other => matches!(other, "int" | "double" | "bool"),
            }
        };
        let type_ = cast
            .clone()
            .filter(is_final)
            .or(field.clone())
            .or(cast)
            .unwrap_or_else(|| "String".to_owned());
        (type_.trim_end_matches('?').to_owned(), is_optional)
    }

    /// A typical value of the slot's type, as JSON holds it.
    fn encoded(&mut self, slot: &Slot<'a>) -> Option<Expression> {
        let own = self
            .code
            .definition(slot.file, base_name(&slot.type_))
            .filter(|_| slot.depth < super::MAX_DEPTH);
        match (base_name(&slot.type_), own) {
            ("DateTime", _) => Some(Expression::string("2024-03-15T09:05:00.000")),
            ("Uri", _) => Some(Expression::string("https://example.com/a")),
            ("bool", _) => Some(Expression::literal("true")),
            ("double", _) => Some(Expression::literal(format!("{}.5", 12 + slot.seed))),
            ("Map", _) => Some(Expression::literal("<String, dynamic>{}")),
            ("List" | "Set" | "Iterable", _) => {
                let element = self.encoded(
                    &slot.inner(type_arguments(&slot.type_).first().unwrap_or(&"String"), 0),
                );
                Some(Expression::collection(['[', ']'], element.as_slice()))
            }
            (_, Some(own)) if own.kind() == DeclarationKind::Enum => {
                Some(Expression::string(own.members().next()?.name()))
            }
            (_, Some(own)) => {
                let is_parser = |it: &Declaration<'_>| matches!(it.name(), "fromJson" | "fromMap");
                let parser = own.members().find(is_parser)?;
                let (hints, parameter) = (
                    Hints::of(self.code, &[parser.node()]),
                    slots_of(self.code, parser).into_iter().next()?,
                );
                let mut inner = Inputs {
                    hints: &hints,
                    writer: &mut *self.writer,
                    ..*self
                };
                let full = inner
                    .json(&Slot {
                        depth: slot.depth + 1,
                        ..parameter
                    })
                    .map(|mut all| all.remove(0).value);
                Some(full.unwrap_or_else(|| Expression::literal("<String, dynamic>{}")))
            }
            ("int" | "num" | "String" | "dynamic" | "Object", _) => self.typical(slot),
            _ => None,
        }
    }
}
