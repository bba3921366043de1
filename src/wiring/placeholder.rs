//! The plainest value of each of the SDK's types.

use super::{Writer, instance::Recipe};
use crate::{
    project::{base_name, type_arguments},
    syntax::DeclarationKind,
};

const PLAIN: &[(&str, &str)] = &[
    ("int", "0"),
    ("double", "0"),
    ("num", "0"),
    ("bool", "false"),
    ("String", "''"),
    ("List", "const []"),
    ("Iterable", "const []"),
    ("Set", "const {}"),
    ("Map", "const {}"),
    ("Stream", "const Stream.empty()"),
    ("Duration", "Duration.zero"),
    ("DateTime", "DateTime(2000)"),
    ("Uri", "Uri()"),
    ("StackTrace", "StackTrace.empty"),
    ("Exception", "Exception()"),
    ("Object", "Object()"),
    ("dynamic", "null"),
    ("void", "null"),
    ("VoidCallback", "() {}"),
    ("ValueChanged", "(_) {}"),
    ("ValueSetter", "(_) {}"),
];

/// Whether a type is data, of which any variable that happens to be around is no instance to reuse.
pub fn is_plain(type_: &str) -> bool {
    type_.contains('(') || PLAIN.iter().any(|(name, _)| *name == base_name(type_))
}

impl Writer<'_> {
    pub(super) fn placeholder(&mut self, type_: &str, recipe: Recipe<'_>) -> Option<String> {
        if let Some(parameters) = type_
            .strip_prefix("void Function(")
            .and_then(|rest| rest.split(')').next())
        {
            let count = if parameters.is_empty() {
                0
            } else {
                type_arguments(&format!("<{parameters}>")).len()
            };
            let names: Vec<_> = (1..=count).map(|length| "_".repeat(length)).collect();
            return Some(format!("({}) {{}}", names.join(", ")));
        }
        match self.class_named(type_) {
            _ if recipe.may_invent && type_.ends_with('?') => Some("null".to_owned()),
            Some(own) if own.kind() == DeclarationKind::Enum => Some(format!(
                "{}.{}",
                self.declared(own)?,
                own.members().next()?.name()
            )),
            Some(_) => None,
            None => PLAIN
                .iter()
                .find(|(name, _)| *name == base_name(type_))
                .map(|(_, value)| (*value).to_owned()),
        }
    }
}
