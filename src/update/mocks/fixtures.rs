//! JSON and map fixtures that lack a key which the changed code now reads.

use itertools::Itertools;
use serde_json::{Value, json};

use super::{Told, json::WrittenMap, suite::Suite};
use crate::{
    patch::Edit,
    project::Codebase,
    repair::edit::Draft,
    semantic::value::{Slot, Writer},
    syntax::{Call, Declaration, DeclarationKind, Field, Kind, Node, Parameter, Source, Type},
    update::{
        Outdated,
        supply::{
            former::{namesake, predecessor},
            invented::invented,
        },
    },
};

/// How many objects deep a new value is made.
const MAX_DEPTH: usize = 3;

/// One `map['key']`.
struct Read<'a> {
    node: Node<'a>,
    map: &'a str,
    key: String,
}

impl<'a> Read<'a> {
    fn all_in(function: Declaration<'a>) -> Vec<Self> {
        let read = |node: Node<'a>| {
            let (map, key) = (
                node.children().next()?.text(),
                node.field(Field::Index)?.string_value()?,
            );
            Some(Self { node, map, key })
        };
        function
            .node()
            .descendants_of(Kind::Index)
            .filter_map(read)
            .collect()
    }

    fn cast(&self) -> Option<Type> {
        let cast = self
            .node
            .ancestors()
            .skip(1)
            .find(|outer| !outer.is(Kind::NullAssertion))?
            .if_kind(Kind::Cast)?;
        Some(
            cast.descendants_of(Kind::Type)
                .find(|written| !self.node.contains(*written))?
                .as_type(),
        )
    }

    /// Whether the code shows that it can do without the key.
    fn is_optional(&self) -> bool {
        let mut around = self
            .node
            .ancestors()
            .take_while(|outer| !matches!(outer.kind(), Kind::NamedArgument | Kind::Block));
        let allows_null = |outer: Node<'_>| {
            outer.sides_of(&["??", "==", "!="]).is_some()
                || matches!(outer.kind(), Kind::Conditional | Kind::TypeTest)
        };
        self.cast().is_some_and(|type_| type_.is_nullable) || around.any(allows_null)
    }
}

pub fn complete<'a>(outdated: Outdated<'a>, suite: &Suite<'a>, draft: &mut Draft<'a>) -> Told {
    let (code, base, mut told) = (outdated.code, outdated.base, Vec::new());
    let is_changed = |found: &&Declaration<'a>| {
        !found.is_type()
            && outdated.change.change(found.path()).is_some()
            && !code.is_in_tests(found.node())
    };
    let maps = std::cell::LazyCell::new(|| maps_of(code, suite));
    for function in suite.reached.iter().filter(is_changed) {
        let (reads, before) = (
            Read::all_in(*function),
            namesake(base, *function)
                .map(Read::all_in)
                .unwrap_or_default(),
        );
        for read in reads.iter().unique_by(|read| (read.map, &read.key)) {
            let siblings = before
                .iter()
                .filter(|old| old.map == read.map)
                .collect_vec();
            if siblings.iter().any(|old| old.key == read.key) {
                continue;
            }
            let old_key = predecessor(base, read.node)
                .and_then(|old| siblings.iter().find(|sibling| sibling.node == old));
            let old_key = old_key
                .map(|old| &old.key)
                .filter(|old| reads.iter().all(|kept| kept.key != **old));
            let was_read = |map: &&WrittenMap<'a>| {
                let has = |old: &&Read<'a>| map.place_of(&old.key).is_some();
                map.place_of(&read.key).is_none()
                    && siblings.iter().any(has)
                    && siblings.iter().all(|old| has(old) || old.is_optional())
            };
            for map in maps.iter().filter(was_read) {
                let edit = match old_key {
                    Some(old) => map
                        .place_of(old)
                        .map(|place| Edit::replace(place, &read.key)),
                    None if read.is_optional() => None,
                    None => value_for(code, suite, read, MAX_DEPTH)
                        .map(|value| map.adding(&read.key, &value)),
                };
                let (name, key) = (function.qualified_name(), &read.key);
                told.extend(edit.as_ref().map(|_| {
                    (
                        format!("{name} now reads the key `{key}`, which the tests' data lacks."),
                        format!("Give the fixtures the key `{key}`"),
                    )
                }));
                draft.edit_file(map.file, edit);
            }
        }
    }
    told
}

/// The maps that the failing tests give to the code. Those that they expect are left to a recording.
fn maps_of<'a>(code: &'a Codebase, suite: &Suite<'a>) -> Vec<WrittenMap<'a>> {
    let own = suite
        .tests
        .iter()
        .flat_map(|test| test.script.nodes.clone());
    let shared = suite
        .reached
        .iter()
        .filter(|found| !found.is_type())
        .map(|found| found.node());
    let roots = own.chain(shared.filter(|node| code.is_in_tests(*node) && !suite.tests.is_empty()));
    let nodes = roots
        .flat_map(Node::descendants)
        .filter(|node| matches!(node.kind(), Kind::SetOrMap | Kind::String))
        .unique();
    let is_expected = |node: &Node<'a>| {
        let mut checks = node
            .enclosing_calls()
            .filter(|call| call.name().starts_with("expect"));
        checks.any(|call| {
            call.positional(1)
                .is_some_and(|matcher| matcher.contains(*node))
        })
    };
    let nodes = nodes.filter(|node| !is_expected(node)).collect_vec();
    let names = nodes
        .iter()
        .filter_map(|node| node.string_value())
        .collect_vec();
    let is_named = |file: &str| {
        names.iter().any(|name| {
            name.rsplit('/')
                .next()
                .is_some_and(|name| name == file || format!("{name}.json") == file)
        })
    };
    let package = code.package_of(suite.source.path());
    let files = code
        .paths()
        .filter(|path| path.extension() == Some("json") && is_named(path.file_name()));
    let files = files.filter(|path| code.is_test_code(path) && code.package_of(path) == package);
    let in_files = files
        .filter_map(|path| code.source(path))
        .flat_map(|file| WrittenMap::all_in_json(file, 0..file.text().len()));
    nodes
        .iter()
        .flat_map(|node| WrittenMap::all_at(*node))
        .chain(in_files)
        .collect()
}

/// The constructor and the parameter that get the value of `read`.
fn destination<'a>(code: &'a Codebase, read: Node<'a>) -> Option<(Declaration<'a>, Parameter<'a>)> {
    let fed = |call: Call<'a>| {
        let declared = code.declaration_of(call.name_node()?)?;
        let callee = if declared.is_type() {
            declared.member(call.name())?
        } else {
            declared
        };
        let parameters = callee.parameters();
        let is_fed = |parameter: &&Parameter<'a>| {
            call.argument_for(parameter.name, &parameters)
                .is_some_and(|value| value.contains(read))
        };
        let parameter = *parameters.iter().find(is_fed)?;
        (callee.is(DeclarationKind::Constructor) && !callee.name().starts_with("from"))
            .then_some((callee, parameter))
    };
    read.enclosing_calls().find_map(fed)
}

/// The value that reads as what the tests give their own objects for the same field.
fn value_for<'a>(
    code: &'a Codebase,
    suite: &Suite<'a>,
    read: &Read<'a>,
    depth: usize,
) -> Option<Value> {
    let (fed, mut writer) = (
        destination(code, read.node),
        Writer::new(code, suite.source),
    );
    let slot = match &fed {
        Some((callee, parameter)) => Slot::of(code, *callee, parameter),
        None => Slot::new(&read.key, read.cast()?, read.node.source()),
    };
    let class = slot.class(code);
    if let Some(class) = class.filter(|class| class.is(DeclarationKind::Class)) {
        let parsers = class
            .members()
            .filter(|member| member.name().starts_with("from"));
        let generated = code.declarations_named(&format!("_${}FromJson", class.name()));
        let inner = parsers
            .chain(generated)
            .flat_map(Read::all_in)
            .filter(|inner| !inner.is_optional());
        let entries = inner.map(|inner| {
            Some((
                inner.key.clone(),
                value_for(code, suite, &inner, depth.checked_sub(1)?)?,
            ))
        });
        return entries.collect::<Option<_>>().map(Value::Object);
    }
    writer.near = slot.file;
    let passed = fed.and_then(|(callee, parameter)| {
        writer
            .passed_in(&suite.files, callee, &parameter)
            .or_else(|| writer.copied(parameter.default_value()?))
    });
    let made = invented(
        &mut writer,
        &Slot {
            type_: slot.type_.non_null(),
            ..slot.clone()
        },
        &[],
    );
    let is_numbered = read
        .cast()
        .is_some_and(|type_| matches!(type_.name(), "int" | "num"));
    let as_json = |code: String| {
        let parsed = Source::new(suite.source.path().clone(), format!("var value = {code};"));
        let value = parsed.top_level().next()?.value()?;
        match slot.type_.name() {
            "List" | "Set" | "Iterable" => Some(json!([])),
            "Map" => Some(json!({})),
            "double" if !is_numbered => value.number_value().map(Value::from),
            "int" | "num" | "double" | "bool" => code.parse().ok(),
            _ if is_numbered => Some(json!(0)),
            "DateTime" => Some(json!("2000-01-01T00:00:00.000")),
            "Uri" => Some(json!("")),
            _ if class.is_some() => Some(json!(value.last_name()?.text())),
            _ => value.string_value().map(Value::from),
        }
    };
    passed
        .into_iter()
        .chain(made)
        .find_map(|value| as_json(value.code))
}
