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
        let callees = callees(code, call).into_iter();
        let parameters = callees.flat_map(Declaration::parameters);
        let open = parameters.filter(|open| open.is_named && call.named(open.name).is_none());
        return open.map(|parameter| parameter.name).unique().collect();
    }

    let is_own = |found: &Declaration<'_>| {
        code.library_of(found.node().source()).path() == code.library_of(site.source).path()
    };
    let mut declarations = Vec::from_iter(lineage(code, site).flat_map(Declaration::members));
    declarations.retain(|member| !member.is_private() || is_own(member));
    let mut locals = Vec::new();
    if site.receiver().is_none() {
        declarations.extend(top_level(code, site));
        let in_scope = site.node().into_iter().flat_map(Node::locals);
        locals.extend(in_scope.map(|local| local.binding));
        locals.retain(|local| local.node().range().end <= site.offset);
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
    let declared = declarations.into_iter().filter(fits).map(Declaration::name);
    let locals = locals.into_iter().map(Binding::name);
    declared.chain(locals).unique().collect()
}

/// The type in which the compiler looked for the word, and its supertypes.
fn lineage<'a>(code: &'a Codebase, site: Site<'a>) -> impl Iterator<Item = Declaration<'a>> {
    let owner = site.owner(code).into_iter();
    owner.flat_map(|owner| code.lineage(owner))
}

/// The top-level declarations of the library and of the project's files that it imports.
fn top_level<'a>(code: &'a Codebase, site: Site<'a>) -> Vec<Declaration<'a>> {
    let library = code.library_of(site.source);
    let imported = code.linked(library, DirectiveKind::Import);
    let mut files = code.library_files(library);
    files.extend(imported.flat_map(|import| code.provided_files(import)));
    let files = files.into_iter().unique_by(|file| file.path());
    files.flat_map(Source::top_level).collect()
}

/// The word at `site`, if it is unknown for a reason of its own: an import that is missing or broken
/// also takes away names and inherited members.
pub fn stray_name<'a>(situation: Situation<'a>, site: Site<'a>) -> Option<&'a str> {
    let (code, word) = (situation.code, site.unknown_name()?);
    let symbol = site
        .receiver()
        .map_or(Symbol::Name(word), |_| Symbol::Member(word));
    let is_label = matches!(site.problem, Problem::UnknownLabel(_));
    let library = code.library_of(site.source);
    let is_lost = |(_, target)| matches!(target, Target::File(file) if !code.exists(&file));
    let was_unknown = |supertype: Node<'_>| {
        let mut errors = situation.cause.compile_errors();
        errors.any(|error| matches!(error.problem(), Problem::Undefined { name, .. } if name == supertype.type_name()))
    };
    let mut supertypes = lineage(code, site).flat_map(Declaration::supertypes);
    let is_explained = (!is_label && code.can_see(site.source, None, symbol))
        || code.links(library).any(is_lost)
        || supertypes.any(|supertype| supertype.type_name() != word && was_unknown(supertype));
    (!is_explained).then_some(word)
}
