//! Maps with the keys that a parser reads.

use itertools::Itertools;

use super::{
    hints::Hints,
    input::{Input, Merit},
};
use crate::{
    project::Codebase,
    semantic::{
        Semantics,
        value::{Expression, MAX_DEPTH, Maker, Slot, quoted},
    },
    syntax::{Declaration, DeclarationKind, Field, Kind, Node, Type},
};

const EMPTY_MAP: &str = "<String, dynamic>{}";

/// A full map, and one without the keys that may be missing. `None` if the code reads no key.
pub fn maps<'a>(
    maker: &mut Maker<'_, 'a>,
    model: &Semantics<'a>,
    hints: &Hints<'a>,
    slot: &Slot<'a>,
) -> Option<Vec<Input>> {
    let indexings = hints.descendants().filter(|node| node.is(Kind::Index));
    let reads = indexings.filter_map(|read| {
        let key = read.field(Field::Index)?.string_value()?;
        (read.field(Field::Object)?.text() == slot.name).then_some((key, read))
    });
    let (mut full, mut required) = (Vec::new(), Vec::new());
    for (index, (key, read)) in reads.unique_by(|(key, _)| key.clone()).enumerate() {
        let (type_, is_optional) = wanted_from(maker.writer.code, read, &key);
        let differs = is_number(&type_) && key != "id";
        let mut inner = slot.inner(type_, if differs { index } else { 0 });
        (inner.name, inner.file) = (key, read.source());
        if let Some(value) = encoded(maker, model, &inner) {
            let entry = value.labelled(&quoted(&inner.name));
            required.extend((!is_optional).then(|| entry.clone()));
            full.push(entry);
        }
    }
    let map = |entries: &[_]| Expression::collection("Map", entries);
    let mut inputs = vec![Input::of(slot, Merit::Typical, map(&full), "complete")];
    if required.len() < full.len() {
        let says = format!("{} lacks its optional keys", slot.name);
        inputs.push(Input::new(Merit::Edge, map(&required), says));
    }
    (!full.is_empty()).then_some(inputs)
}

/// The type that a value which is read ends up as, and whether it may be missing.
fn wanted_from<'a>(code: &'a Codebase, read: Node<'a>, key: &str) -> (Type, bool) {
    let is_part = |parent: Node<'_>| !matches!(parent.kind(), Kind::Arguments | Kind::Block);
    let is_inner = |node: &Node<'_>| node.parent().is_some_and(is_part);
    let uses = read.ancestors().take(6).take_while_inclusive(is_inner);
    let uses = uses.collect_vec();
    let cast = uses.iter().take(3).find(|node| node.is(Kind::Cast));
    let is_target = |node: &Node<'_>| node.is(Kind::Type) && node.range().start > read.range().end;
    let cast = cast.and_then(|cast| Some(cast.descendants().find(is_target)?.as_type()));
    let field = filled_field(code, read, key);
    let is_optional = uses.iter().any(|node| node.sides_of(&["??"]).is_some())
        || cast.iter().chain(&field).any(|type_| type_.is_nullable);
    // A cast to a number or a boolean is the last word. One to a string or a collection may only be a first step.
    let is_final = |cast: &Type| match cast.name() {
        "String" => field.as_ref().is_some_and(is_number),
        "num" => !field.as_ref().is_some_and(is_number),
        other => matches!(other, "int" | "double" | "bool"),
    };
    let type_ = cast.clone().filter(is_final).or(field).or(cast);
    let type_ = type_.unwrap_or_else(|| Type::named("String"));
    (type_.non_null(), is_optional)
}

/// The type of the field or parameter that is filled with what is read, or else is named like its key.
fn filled_field<'a>(code: &'a Codebase, read: Node<'a>, key: &str) -> Option<Type> {
    let class = read.enclosing_type().or_else(|| {
        let result = read.enclosing_declaration()?.type_()?;
        code.definition(read.source(), result.type_name())
    })?;
    let type_of = |name: &str| {
        let field = class.member(name).and_then(Declaration::type_);
        field.map(Node::as_type).or_else(|| {
            let constructors = code.constructors(class)?.into_iter();
            let mut slots = constructors.flat_map(|one| Slot::all_of(code, one));
            Some(slots.find(|slot| slot.name == name)?.type_)
        })
    };
    let map = read.field(Field::Object)?.text();
    let kinds = [Kind::NamedArgument, Kind::Assignment, Kind::Other];
    let fillings = read.ancestors().filter(|node| kinds.contains(&node.kind()));
    let targets = fillings.filter_map(|node| node.identifiers().next().map(Node::text));
    let nearest = targets.filter(|name| *name != map).take(2);
    nearest.chain([key]).find_map(type_of)
}

/// A typical value of the slot's type, as JSON holds it.
fn encoded<'a>(
    maker: &mut Maker<'_, 'a>,
    model: &Semantics<'a>,
    slot: &Slot<'a>,
) -> Option<Expression> {
    let (code, empty) = (maker.writer.code, Expression::literal(EMPTY_MAP));
    let own = slot.class(code).filter(|_| slot.depth < MAX_DEPTH);
    Some(match (slot.type_.name(), own) {
        ("DateTime", _) => Expression::string("2024-03-15T09:05:00.000"),
        ("Uri", _) => Expression::string("https://example.com/a"),
        ("bool", _) => Expression::literal("true"),
        ("double", _) => Expression::literal(format!("{}.5", 12 + slot.seed)),
        ("Map", _) => empty,
        ("List" | "Set" | "Iterable", _) => {
            let element = encoded(maker, model, &slot.element(0, 0));
            Expression::collection("List", element.as_slice())
        }
        (_, Some(own)) if own.kind() == DeclarationKind::Enum => {
            Expression::string(own.members().next()?.name())
        }
        (_, Some(own)) => {
            let mut members = own.members();
            let parser = members.find(|one| matches!(one.name(), "fromJson" | "fromMap"))?;
            let mut parameter = Slot::all_of(code, parser).into_iter().next()?;
            parameter.depth = slot.depth + 1;
            let hints = Hints::of(model, &[parser.node()]);
            maps(maker, model, &hints, &parameter).map_or(empty, |mut maps| maps.remove(0).value)
        }
        ("int" | "num" | "String" | "dynamic" | "Object", _) => maker.value(slot)?,
        _ => return None,
    })
}

fn is_number(type_: &Type) -> bool {
    matches!(type_.name(), "int" | "num" | "double")
}
