//! Removing `const` around what is no longer constant.

use super::{Edited, usage::Usage};
use crate::{
    project::Codebase,
    repair::{compile::without_const, edit::wrap::constant_around},
    semantic::{Meaning, Names, Semantics},
    syntax::{Binding, Declaration, DeclarationKind, Kind, Node, Source},
};

/// Classes of the SDK whose objects a conversion writes, and which have no constant ones.
const NEVER_CONSTANT: Names = Names("DateTime Future Uri int");

pub fn drop_stale(code: &Codebase, file: &Source) -> Edited {
    let model = Semantics::new(code);
    let is_constant = |node: &Node<'_>| {
        node.token("const").is_some()
            && (node.is(Kind::Call)
                || node
                    .declared()
                    .iter()
                    .all(|found| found.is(DeclarationKind::Variable)))
    };
    let constants = file.nodes().filter(|node| {
        is_constant(node)
            && constant_around(*node).is_none()
            && node
                .enclosing_declaration()
                .is_some_and(|around| !around.is(DeclarationKind::Constructor))
    });
    let parts = constants
        .flat_map(|constant| constant.descendants_entering(|part| !part.is(Kind::Closure)));
    let faults = parts.filter_map(|part| match part.kind() {
        Kind::Closure => Some(part),
        Kind::Identifier => varies(&model, part).then_some(part),
        _ => None,
    });
    without_const(&Vec::from_iter(faults))
}

/// Whether the use of `name` is known not to be constant.
fn varies<'a>(model: &Semantics<'a>, name: Node<'a>) -> bool {
    if name.is_label() || name.is_declared_here() {
        return false;
    }
    let usage = Usage::of(name);
    let varies = |found: &Declaration<'a>| match found.kind() {
        DeclarationKind::Class if found.type_body().is_some() && !found.has_modifier("const") => {
            usage.call.is_some()
                && !found
                    .member(found.name())
                    .is_some_and(|own| own.has_modifier("const"))
        }
        DeclarationKind::Constructor => usage.call.is_some() && !found.has_modifier("const"),
        DeclarationKind::Function => usage.call.is_some(),
        DeclarationKind::Variable | DeclarationKind::Getter => !found.has_modifier("const"),
        _ => false,
    };
    let is_of_class = |receiver: Node<'_>| {
        receiver
            .names()
            .take(2)
            .any(|own| own.starts_with(char::is_uppercase))
            && !receiver.has(Kind::Arguments)
            && !NEVER_CONSTANT.has(receiver.text())
    };
    match model.meaning(name) {
        Meaning::Local(Binding::Parameter(..) | Binding::Bound(..)) => true,
        Meaning::OfValue => {
            name.text() != "length"
                && usage
                    .receiver
                    .is_some_and(|receiver| !is_of_class(receiver))
                && (usage.call.is_some()
                    || !usage
                        .receiver
                        .is_some_and(|own| NEVER_CONSTANT.has(own.text())))
        }
        Meaning::Outside { .. } => usage.call.is_some() && NEVER_CONSTANT.has(name.text()),
        meaning => meaning.declarations().first().is_some_and(varies),
    }
}
