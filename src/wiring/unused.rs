//! Values that are passed around and never used. They stand where no type is expected, so none can be inferred.

use itertools::Itertools;

use super::{Writer, instance::Recipe};
use crate::{
    project::{base_name, type_arguments},
    syntax::Node,
};

/// The placeholders that would otherwise be taken for another type.
const EXPLICIT: &[(&str, &str)] = &[
    ("double", "0.0"),
    ("List", "const <Never>[]"),
    ("Iterable", "const <Never>[]"),
    ("Set", "const <Never>{}"),
    ("Map", "const <Never, Never>{}"),
    ("Stream", "const Stream<Never>.empty()"),
];

impl Writer<'_> {
    pub fn unused(&mut self, type_: &str) -> Option<String> {
        if let Some(fields) = type_
            .strip_prefix('(')
            .and_then(|rest| rest.strip_suffix(')'))
        {
            return self.record(fields);
        }
        if let Some((_, value)) = EXPLICIT.iter().find(|(name, _)| *name == base_name(type_)) {
            return Some((*value).to_owned());
        }
        let recipe = Recipe::new(&[], true);
        let visible = self.file.root().into_iter().flat_map(Node::declarations);
        let doubles = visible
            .filter(|it| {
                it.supertypes()
                    .any(|written| written.type_name() == base_name(type_))
            })
            .collect_vec();
        self.placeholder(type_, recipe)
            .or_else(|| {
                doubles
                    .iter()
                    .find_map(|it| self.construct(*it, type_, recipe))
            })
            .or_else(|| self.fake(type_))
            .or_else(|| self.sample(type_, &[]))
    }

    /// `fields` are as Dart prints them: `int, {String name}`.
    fn record(&mut self, fields: &str) -> Option<String> {
        let list = format!("<{}>", fields.replace(['{', '}'], ""));
        let is_name = |word: &str| word.chars().all(|it| it.is_alphanumeric() || it == '_');
        let field = |field: &str| match field.rsplit_once(' ').filter(|(_, name)| is_name(name)) {
            Some((type_, name)) => Some(format!("{name}: {}", self.unused(type_)?)),
            None => self.unused(field),
        };
        let values = type_arguments(&list)
            .into_iter()
            .map(field)
            .collect::<Option<Vec<_>>>()?;
        let is_lone = values.len() == 1 && !fields.starts_with('{');
        Some(format!(
            "({}{})",
            values.join(", "),
            if is_lone { "," } else { "" }
        ))
    }
}
