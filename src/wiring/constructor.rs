//! What a class's constructors take.

use itertools::Itertools;

use crate::{
    project::{Codebase, type_arguments},
    syntax::{Declaration, DeclarationKind, Parameter},
};

/// The public ones, the unnamed one first. Parsers such as `fromJson` are no way to make one up.
pub(super) fn constructors(class: Declaration<'_>) -> Vec<Declaration<'_>> {
    let is_usable = |it: &Declaration<'_>| {
        it.kind() == DeclarationKind::Constructor
            && (it.name() == class.name() || !(it.is_private() || it.name().starts_with("from")))
    };
    class
        .members()
        .filter(is_usable)
        .sorted_by_key(|it| it.name() != class.name())
        .collect()
}

/// `this.items` and `super.items` have the type of their field.
pub(super) fn parameter_type(
    code: &Codebase,
    class: Declaration<'_>,
    parameter: &Parameter<'_>,
) -> Option<String> {
    let field = || {
        code.lineage(class)
            .into_iter()
            .find_map(|it| it.member(parameter.name))?
            .type_()
    };
    Some(parameter.type_.or_else(field)?.text().to_owned())
}

/// `written` with the type variables of `class` replaced by the arguments of `type_`.
pub(super) fn substituted(written: &str, class: Declaration<'_>, type_: &str) -> String {
    let after_name =
        &class.node().source().text()[class.name_node().unwrap_or(class.node()).range().end..];
    let variables = if after_name.starts_with('<') {
        type_arguments(after_name)
    } else {
        Vec::new()
    };
    let position = variables
        .iter()
        .position(|variable| variable.split(' ').next() == Some(written));
    position
        .and_then(|index| type_arguments(type_).get(index).copied())
        .unwrap_or(written)
        .to_owned()
}
