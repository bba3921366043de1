//! The maps in a test's data, be they Dart literals, JSON in a string or a JSON file.

use std::ops::Range;

use itertools::Itertools;
use jsonc_parser::{ast, common::Ranged};
use serde_json::Value;

use crate::{
    patch::Edit,
    semantic::value::quoted,
    syntax::{Field, Kind, Node, Source},
};

pub struct WrittenMap<'a> {
    pub file: &'a Source,
    /// Each key, with its place inside its quotes.
    pub keys: Vec<(String, Range<usize>)>,
    last_entry: Range<usize>,
    is_json: bool,
}

impl<'a> WrittenMap<'a> {
    /// The map that `node` is, or those in the JSON that it quotes.
    pub fn all_at(node: Node<'a>) -> Vec<Self> {
        match node.kind() {
            Kind::SetOrMap => Vec::from_iter(Self::literal(node)),
            Kind::String if node.string_value().is_some() || node.has(Kind::Interpolation) => {
                let (text, start) = (node.text(), node.range().start);
                let inside = text.trim_start_matches(['r', '\'', '"']);
                let offset = start + text.len() - inside.len();
                Self::all_in_json(
                    node.source(),
                    offset..offset + inside.trim_end_matches(['\'', '"']).len(),
                )
            }
            _ => Vec::new(),
        }
    }

    fn literal(map: Node<'a>) -> Option<Self> {
        let keys = map.elements().filter_map(|entry| entry.field(Field::Key));
        let keys = keys.filter_map(|key| {
            Some((
                key.string_value()?,
                key.range().start + 1..key.range().end - 1,
            ))
        });
        Some(Self {
            file: map.source(),
            keys: keys.collect(),
            last_entry: map.elements().last()?.range(),
            is_json: false,
        })
    }

    pub fn all_in_json(file: &'a Source, range: Range<usize>) -> Vec<Self> {
        let text = file.text()[range.clone()].trim_start_matches('\u{feff}');
        let offset = range.end - text.len();
        let parsed = jsonc_parser::parse_to_ast(text, &Default::default(), &Default::default());
        let (mut unread, mut maps) = (
            Vec::from_iter(parsed.ok().and_then(|parsed| parsed.value)),
            Vec::new(),
        );
        while let Some(value) = unread.pop() {
            match value {
                ast::Value::Array(list) => unread.extend(list.elements),
                ast::Value::Object(object) => {
                    let key = |entry: &ast::ObjectProp<'_>| {
                        (
                            entry.name.as_str().to_owned(),
                            offset + entry.name.start() + 1..offset + entry.name.end() - 1,
                        )
                    };
                    let keys = object.properties.iter().map(key).collect();
                    let last = object
                        .properties
                        .last()
                        .map(|last| offset + last.name.start()..offset + last.value.end());
                    maps.extend(last.map(|last_entry| Self {
                        file,
                        keys,
                        last_entry,
                        is_json: true,
                    }));
                    unread.extend(object.properties.into_iter().map(|entry| entry.value));
                }
                _ => {}
            }
        }
        maps
    }

    pub fn place_of(&self, key: &str) -> Option<Range<usize>> {
        self.keys
            .iter()
            .find(|(own, _)| own == key)
            .map(|(_, place)| place.clone())
    }

    pub fn adding(&self, key: &str, value: &Value) -> Edit {
        let (start, text) = (self.last_entry.start, self.file.text());
        let indent = self.file.indent_at(start);
        let starts_line = text[..start].ends_with(&format!("\n{indent}"));
        let gap = if starts_line {
            format!("\n{indent}")
        } else {
            " ".to_owned()
        };
        let entry = match self.is_json {
            true => format!("{}: {value}", Value::from(key)),
            false => format!("{}: {}", quoted(key), in_dart(value)),
        };
        Edit::insert(self.last_entry.end, format!(",{gap}{entry}"))
    }
}

/// Empty collections get the types that decoded JSON has.
fn in_dart(value: &Value) -> String {
    match value {
        Value::String(text) => quoted(text),
        Value::Array(_) => "<dynamic>[]".to_owned(),
        Value::Object(entries) => {
            let mut entries = entries
                .iter()
                .map(|(key, value)| format!("{}: {}", quoted(key), in_dart(value)));
            format!("<String, dynamic>{{{}}}", entries.join(", "))
        }
        plain => plain.to_string(),
    }
}
