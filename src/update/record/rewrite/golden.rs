//! Expected texts and JSON that lie in files of their own.

use itertools::Itertools;
use serde::Serialize;
use serde_json::{Serializer, Value as Json, ser::PrettyFormatter};

use super::{Change, Changes, Rewriter};
use crate::{
    patch::Edit,
    probe::Value,
    syntax::{Kind, Node, Source},
    update::record::{observation::Difference, trace::Traced, value::may_be_written},
};

impl<'a> Rewriter<'_, 'a> {
    pub(super) fn golden(
        &mut self,
        at: &Traced<'a>,
        difference: &Difference,
    ) -> Option<Changes<'a>> {
        let code = self.context.code;
        let nodes = at.node.bare().is(Kind::Call).then(|| at.nodes())?;
        let data = code
            .paths()
            .filter(|path| code.lies_among_tests(path) && !code.is_code(path));
        let (name, file, text) = data
            .filter_map(|path| {
                let name = *nodes
                    .iter()
                    .find(|node| is_name_of(**node, path.file_name()))?;
                let file = code.source(path)?;
                Some((name, file, renewed(file, difference)?))
            })
            .exactly_one()
            .ok()?;
        self.vet(&difference.old, &difference.new)?;
        let (file_name, stem) = (file.path().file_name(), stem(file.path().file_name()));
        let readers = code
            .roots_where(|reader| reader.text().contains(stem) && code.is_test_code(reader.path()));
        let mut mentions = readers
            .flat_map(Node::descendants)
            .filter(|node| is_name_of(*node, file_name));
        let edit = Edit::replace(0..file.text().len(), &text);
        (may_be_written(&text) && mentions.all(|mention| self.may_edit(mention))).then(|| {
            vec![Change {
                node: name,
                file,
                edit,
            }]
        })
    }
}

fn stem(file_name: &str) -> &str {
    file_name.split('.').next().unwrap_or(file_name)
}

/// Whether `node` is a string that ends with a file's name, with or without the extension.
fn is_name_of(node: Node<'_>, file_name: &str) -> bool {
    let last = node.fixed_texts().and_then(|mut texts| texts.pop());
    last.is_some_and(|path| {
        path.rsplit('/')
            .next()
            .is_some_and(|name| name == file_name || name == stem(file_name))
    })
}

/// The text of `file` for the new value, if it holds the old one.
fn renewed(file: &Source, difference: &Difference) -> Option<String> {
    let text = file
        .text()
        .trim_start_matches('\u{feff}')
        .replace("\r\n", "\n");
    let (old, new) = match (&difference.old, &difference.new) {
        (Value::Text(old), Value::Text(new)) => (old.replace("\r\n", "\n"), new.clone()),
        (old, new) => {
            (serde_json::from_str::<Json>(&text).ok()? == json(old)?).then_some(())?;
            (text.trim().to_owned(), laid_out_like(&text, &json(new)?)?)
        }
    };
    (text.trim() == old.trim()).then(|| text.replacen(&old, &new, 1))
}

fn laid_out_like(old: &str, new: &Json) -> Option<String> {
    let Some(line) = old.trim().lines().nth(1) else {
        return Some(new.to_string());
    };
    let indent = &line[..line.len() - line.trim_start().len()];
    let mut serializer =
        Serializer::with_formatter(Vec::new(), PrettyFormatter::with_indent(indent.as_bytes()));
    new.serialize(&mut serializer).ok()?;
    String::from_utf8(serializer.into_inner()).ok()
}

fn json(value: &Value) -> Option<Json> {
    Some(match value {
        Value::Code(code) | Value::Real(code) => serde_json::from_str(code).ok()?,
        Value::Text(text) => Json::from(text.as_str()),
        Value::List(all) => Json::Array(all.iter().map(json).collect::<Option<_>>()?),
        Value::Map(all) => {
            let entry = |(key, value): &(Value, Value)| {
                Some((json(key)?.as_str()?.to_owned(), json(value)?))
            };
            Json::Object(all.iter().map(entry).collect::<Option<_>>()?)
        }
        _ => return None,
    })
}
