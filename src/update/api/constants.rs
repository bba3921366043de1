//! Removing `const` around what is no longer constant.

use crate::{
    project::Codebase,
    repair::{compile::without_const, edit::wrap::constant_around},
    semantic::{Meaning, Names, Semantics},
    syntax::{Binding, Declaration, DeclarationKind, Kind, Node, Source},
    update::{
        Outdated,
        rewriting::{Edited, Usage},
    },
};

/// Classes of the SDK whose objects a conversion writes, and which have no constant ones.
const NEVER_CONSTANT: Names = Names("DateTime Future Uri int");

/// What seemed to vary at the base too is constant after all, since the base compiled.
pub fn drop_stale(outdated: Outdated<'_>, code: &Codebase, file: &Source) -> Edited {
    let mut faults = varying_in_constants(code, file);
    if let Some(former) = outdated
        .base
        .source(file.path())
        .filter(|_| !faults.is_empty())
    {
        let misjudged = varying_in_constants(outdated.base, former);
        faults.retain(|fault| misjudged.iter().all(|other| other.text() != fault.text()));
    }
    without_const(&faults)
}

fn varying_in_constants<'a>(code: &'a Codebase, file: &'a Source) -> Vec<Node<'a>> {
    let model = Semantics::new(code);
    let is_constructor = |found: Declaration<'_>| found.is(DeclarationKind::Constructor);
    let keywords = file
        .text()
        .match_indices("const")
        .filter_map(|(start, word)| file.root()?.covering(start..start + word.len()));
    let constants =
        keywords.filter(|node| node.token("const").is_some() && constant_around(*node).is_none());
    let constants =
        constants.filter(|node| !node.enclosing_declaration().is_some_and(is_constructor));
    let parts = constants
        .flat_map(|constant| constant.descendants_entering(|part| !part.is(Kind::Closure)));
    let varying = parts.filter(|part| {
        part.is(Kind::Closure) || part.is(Kind::Identifier) && varies(&model, *part)
    });
    varying.collect()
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
    let is_on_value = |receiver: Node<'a>| {
        receiver
            .last_name()
            .is_none_or(|last| model.meaning(last).is_in_project() && !last.is_capitalised())
    };
    match model.meaning(name) {
        Meaning::Local(Binding::Parameter(..) | Binding::Bound(..)) => true,
        Meaning::OfValue => usage.receiver.is_some_and(|receiver| {
            usage.call.is_some() && NEVER_CONSTANT.has(receiver.text())
                || name.text() != "length" && is_on_value(receiver)
        }),
        Meaning::Outside { .. } => usage.call.is_some() && NEVER_CONSTANT.has(name.text()),
        meaning => meaning.declarations().first().is_some_and(varies),
    }
}
