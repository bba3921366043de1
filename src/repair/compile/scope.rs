//! The names that could stand where an unknown one does.

use itertools::Itertools;

use super::site::{Site, callees};
use crate::{
    diagnose::{Problem, explain::Situation},
    project::Codebase,
    semantic::{Symbol, Target},
    syntax::{Binding, Declaration, DeclarationKind, DirectiveKind, Node, Source},
};

/// The project's names that are in scope at `site` and fit the way in which the word is used.
pub fn names_at<'a>(code: &'a Codebase, site: Site<'a>) -> Vec<&'a str> {
    if matches!(site.problem, Problem::UnknownLabel(_)) {
        let Some(call) = site.call() else {
            return Vec::new();
        };
        let parameters = callees(code, call)
            .into_iter()
            .flat_map(Declaration::parameters);
        return parameters
            .filter(|parameter| parameter.is_named && call.named(parameter.name).is_none())
            .map(|parameter| parameter.name)
            .unique()
            .collect();
    }
    let members = site
        .owner(code)
        .into_iter()
        .flat_map(|owner| code.lineage(owner))
        .flat_map(Declaration::members);
    let is_own = |found: &Declaration<'_>| {
        code.library_of(found.node().source()).path() == code.library_of(site.source).path()
    };
    let mut declarations = members
        .filter(|member| !member.is_private() || is_own(member))
        .collect_vec();
    let mut locals = Vec::new();
    if site.receiver().is_none() {
        declarations.extend(top_level(code, site));
        let in_scope = site
            .node()
            .into_iter()
            .flat_map(Node::locals)
            .map(|local| local.binding);
        locals.extend(
            in_scope
                .filter(|local| local.node().range().end <= site.offset)
                .map(Binding::name),
        );
    }
    let is_called = site.after_word().starts_with('(');
    let fits = |found: &Declaration<'_>| match found.kind() {
        DeclarationKind::Getter | DeclarationKind::Setter | DeclarationKind::EnumValue => {
            !is_called
        }
        _ => {
            !found.node().range().contains(&site.offset)
                || found.node().source().path() != site.source.path()
                || found.is_type()
        }
    };
    declarations
        .into_iter()
        .filter(fits)
        .map(Declaration::name)
        .chain(locals)
        .unique()
        .collect()
}

/// The top-level declarations of the library and of the project's files that it imports.
fn top_level<'a>(code: &'a Codebase, site: Site<'a>) -> Vec<Declaration<'a>> {
    let library = code.library_of(site.source);
    let imported = code.linked(library, DirectiveKind::Import);
    let files = code
        .library_files(library)
        .into_iter()
        .chain(imported.flat_map(|import| code.provided_files(import)));
    files
        .unique_by(|file| file.path())
        .filter_map(Source::root)
        .flat_map(Node::declarations)
        .collect()
}

/// The word at `site`, if it is unknown for a reason of its own: an import that is missing or broken
/// also takes away names and inherited members.
pub fn stray_name<'a>(situation: Situation<'a>, site: Site<'a>) -> Option<&'a str> {
    let (code, word) = (situation.code, site.unknown_name()?);
    let symbol = if site.receiver().is_some() {
        Symbol::Member(word)
    } else {
        Symbol::Name(word)
    };
    let is_label = matches!(site.problem, Problem::UnknownLabel(_));
    let library = code.library_of(site.source);
    let is_lost = |(_, target)| matches!(target, Target::File(file) if !code.exists(&file));
    let was_unknown = |supertype: Node<'_>| {
        let mut errors = situation.cause.compile_errors();
        errors.any(|error| matches!(error.problem(), Problem::Undefined { name, .. } if name == supertype.type_name()))
    };
    let mut supertypes = site
        .owner(code)
        .into_iter()
        .flat_map(|owner| code.lineage(owner))
        .flat_map(Declaration::supertypes);
    let is_explained = (!is_label && code.can_see(site.source, None, symbol))
        || code.links(library).any(is_lost)
        || supertypes.any(|supertype| supertype.type_name() != word && was_unknown(supertype));
    (!is_explained).then_some(word)
}
