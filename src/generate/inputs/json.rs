//! Maps with the keys that a parser reads.

use itertools::Itertools;

use super::{Hints, Input, Inputs, Role};
use crate::{
    semantic::value::{Expression, MAX_DEPTH, Slot, quoted},
    syntax::{Declaration, DeclarationKind, Field, Kind, Node, Type},
};

const EMPTY_MAP: &str = "<String, dynamic>{}";

impl<'a> Inputs<'_, 'a> {
    /// A full map, and one without the keys that may be missing. `None` if the code reads no key.
    pub(super) fn json(&mut self, slot: &Slot<'a>) -> Option<Vec<Input>> {
        let nodes = self.hints.nodes.iter().flat_map(|node| node.descendants());
        let reads = nodes
            .filter(|node| node.is(Kind::Index))
            .filter_map(|read| {
                let key = read.field(Field::Index)?.string_value()?;
                (read.field(Field::Object)?.text() == slot.name).then_some((key, read))
            });
        let (mut full, mut required) = (Vec::new(), Vec::new());
        for (index, (key, read)) in reads.unique_by(|(key, _)| key.clone()).enumerate() {
            let (type_, is_optional) = self.wanted_from(read, &key);
            let seed = if is_number(&type_) && key != "id" {
                index
            } else {
                0
            };
            let label = quoted(&key);
            let inner = Slot {
                name: key,
                file: read.source(),
                ..slot.inner(type_, seed)
            };
            if let Some(value) = self.encoded(&inner) {
                full.push(value.labelled(&label));
                required.extend((!is_optional).then(|| value.labelled(&label)));
            }
        }
        let map = |entries: &[_]| Expression::collection("Map", entries);
        let mut inputs = vec![Input::new(slot, Role::Typical, map(&full), "complete")];
        inputs.extend((required.len() < full.len()).then(|| Input {
            value: map(&required),
            says: format!("{} lacks its optional keys", slot.name),
            role: Role::Edge,
        }));
        (!full.is_empty()).then_some(inputs)
    }

    /// The type that a value which is read ends up as, and whether it may be missing.
    fn wanted_from(&self, read: Node<'a>, key: &str) -> (Type, bool) {
        let is_inner = |node: &Node<'_>| {
            node.parent()
                .is_some_and(|parent| !matches!(parent.kind(), Kind::Arguments | Kind::Block))
        };
        let uses = read
            .ancestors()
            .take_while_inclusive(is_inner)
            .take(6)
            .collect_vec();
        let cast = uses.iter().take(3).find(|node| node.is(Kind::Cast));
        let is_target =
            |node: &Node<'_>| node.is(Kind::Type) && node.range().start > read.range().end;
        let cast = cast
            .and_then(|cast| cast.descendants().find(is_target))
            .map(Node::as_type);
        let field = self.filled_field(read, key);
        let is_optional = uses.iter().any(|node| node.sides_of(&["??"]).is_some())
            || cast.iter().chain(&field).any(|type_| type_.is_nullable);
        // A cast to a number or a boolean is the last word. One to a string or a collection may only be a first step.
        let is_final = |cast: &Type| match cast.name() {
            "String" => field.as_ref().is_some_and(is_number),
            "num" => !field.as_ref().is_some_and(is_number),
            other => matches!(other, "int" | "double" | "bool"),
        };
        let type_ = cast.clone().filter(is_final).or(field).or(cast);
        (
            type_.unwrap_or_else(|| Type::named("String")).non_null(),
            is_optional,
        )
    }

    /// The type of the field or parameter that is filled with what is read, or else is named like its key.
    fn filled_field(&self, read: Node<'a>, key: &str) -> Option<Type> {
        let class = read.enclosing_type().or_else(|| {
            let result = read.enclosing_declaration()?.type_()?;
            self.code.definition(read.source(), result.type_name())
        })?;
        let type_of = |name: &str| {
            let field = class.member(name).and_then(Declaration::type_);
            field.map(Node::as_type).or_else(|| {
                let constructors = self.code.constructors(class)?.into_iter();
                let mut slots = constructors.flat_map(|one| Slot::all_of(self.code, one));
                Some(slots.find(|slot| slot.name == name)?.type_)
            })
        };
        let map = read.field(Field::Object)?.text();
        let is_filling = |node: &Node<'_>| {
            matches!(
                node.kind(),
                Kind::NamedArgument | Kind::Assignment | Kind::Other
            )
        };
        let fillings = read.ancestors().filter(is_filling);
        let targets = fillings.filter_map(|node| node.identifiers().next().map(Node::text));
        targets
            .filter(|name| *name != map)
            .take(2)
            .chain([key])
            .find_map(type_of)
    }

    /// A typical value of the slot's type, as JSON holds it.
    fn encoded(&mut self, slot: &Slot<'a>) -> Option<Expression> {
        let own = slot.class(self.code).filter(|_| slot.depth < MAX_DEPTH);
        Some(match (slot.type_.name(), own) {
            ("DateTime", _) => Expression::string("2024-03-15T09:05:00.000"),
            ("Uri", _) => Expression::string("https://example.com/a"),
            ("bool", _) => Expression::literal("true"),
            ("double", _) => Expression::literal(format!("{}.5", 12 + slot.seed)),
            ("Map", _) => Expression::literal(EMPTY_MAP),
            ("List" | "Set" | "Iterable", _) => {
                Expression::collection("List", self.encoded(&slot.element(0, 0)).as_slice())
            }
            (_, Some(own)) if own.kind() == DeclarationKind::Enum => {
                Expression::string(own.members().next()?.name())
            }
            (_, Some(own)) => {
                let is_parser =
                    |member: &Declaration<'_>| matches!(member.name(), "fromJson" | "fromMap");
                let parser = own.members().find(is_parser)?;
                let mut parameter = Slot::all_of(self.code, parser).into_iter().next()?;
                parameter.depth = slot.depth + 1;
                let hints = &Hints::of(self.code, &[parser.node()]);
                let writer = &mut *self.writer;
                let maps = Inputs {
                    hints,
                    writer,
                    ..*self
                }
                .json(&parameter);
                maps.map_or(Expression::literal(EMPTY_MAP), |mut maps| {
                    maps.remove(0).value
                })
            }
            ("int" | "num" | "String" | "dynamic" | "Object", _) => self.maker().value(slot)?,
            _ => return None,
        })
    }
}

fn is_number(type_: &Type) -> bool {
    matches!(type_.name(), "int" | "num" | "double")
}
