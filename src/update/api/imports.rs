//! Importing names from where they are now.

use std::collections::HashSet;

use itertools::Itertools;

use super::Moves;
use crate::{
    diagnose::Problem,
    project::Codebase,
    repair::{
        compile::importing,
        edit::import::{remove_directive, retarget, uri_of},
    },
    semantic::{Symbol, Target},
    syntax::{Declaration, DeclarationKind, DirectiveKind, Kind, Node, Source},
    update::{
        Outdated,
        rewriting::{Edited, one_by_one},
    },
};

/// Points each import or export of a library that is gone at the one that took its place, or else removes it.
/// One that gave the file something which is now deleted stays, as the sign of that.
pub fn retarget_moved(
    outdated: Outdated<'_>,
    moves: &Moves<'_>,
    code: &Codebase,
    file: &Source,
) -> Edited {
    let is_part = |file: &Source| file.directives_of(DirectiveKind::PartOf).next().is_some();
    one_by_one(file, |file, directive| {
        let gone = outdated.base.resolve_source(file.path(), &directive.uri)?;
        if code.source(gone.path()).is_some_and(|now| !is_part(now))
            || ![DirectiveKind::Import, DirectiveKind::Export].contains(&directive.kind)
        {
            return None;
        }
        let declared = outdated
            .base
            .provided_files(gone)
            .into_iter()
            .flat_map(Source::top_level)
            .collect_vec();
        let homes = gone
            .top_level()
            .filter(|old| file.mentions(old.name()) || directive.kind == DirectiveKind::Export);
        let homes = homes.filter_map(|old| {
            Some(
                code.library_of(moves.api.successor(old)?.node().source())
                    .path(),
            )
        });
        let created = outdated
            .change
            .changes()
            .filter(|(_, change)| change.before.is_none())
            .map(|(path, _)| path);
        let namesake = created.filter(|path| {
            path.file_name() == gone.path().file_name()
                && code.source(path).is_some_and(|new| !is_part(new))
        });
        let home = namesake.exactly_one().ok().or(homes
            .sorted()
            .dedup_with_count()
            .max()
            .map(|(_, home)| home));
        let is_linked = |home| {
            file.directives_of(directive.kind).any(|other| {
                other.is_plain()
                    && code.resolve(file.path(), &other.uri) == Target::File(Clone::clone(home))
            })
        };
        let (old, diagnosis) = (&directive.uri, format!("{} is gone.", gone.path()));
        match home.filter(|home| !directive.is_plain() || !is_linked(*home)) {
            Some(home) => {
                let uri = if old.contains(':') {
                    uri_of(code, file, home)
                } else {
                    home.relative_to(&file.path().parent())
                };
                Some((
                    retarget(file, directive, &uri),
                    Some((
                        format!("{} is now {home}.", gone.path()),
                        format!("Change {old} to {uri}"),
                    )),
                ))
            }
            None if declared
                .iter()
                .any(|old| moves.api.is_gone(*old) && file.mentions(old.name())) =>
            {
                None
            }
            None => Some((
                vec![remove_directive(file, directive)],
                Some((diagnosis, format!("Remove the import of {old}"))),
            )),
        }
    })
}

/// Imports the names that have moved, and those that the passes before have written.
pub fn add_lacking(
    outdated: Outdated<'_>,
    moves: &Moves<'_>,
    code: &Codebase,
    library: &Source,
) -> Edited {
    if code.library_of(library).path() != library.path() {
        return Edited::default();
    }
    let files = code
        .library_files(library)
        .into_iter()
        .filter(|file| !code.is_generated(file.path()))
        .collect_vec();
    let versions = files
        .iter()
        .filter_map(|file| outdated.code.source(file.path()))
        .collect_vec();
    let written_before: HashSet<&str> = versions
        .iter()
        .flat_map(|file| file.identifiers())
        .map(Node::text)
        .collect();
    let errors = outdated
        .causes
        .iter()
        .flat_map(|cause| cause.compile_errors());
    let unknown: HashSet<&str> = errors
        .filter_map(|error| match error.problem() {
            Problem::Undefined { name, .. } => name.rsplit('.').next(),
            _ => None,
        })
        .collect();
    let former = outdated.base.source(library.path()).unwrap_or(library);
    let may_lack = |name: &Node<'_>| {
        moves.names.contains(name.text())
            || unknown.contains(name.text())
            || !written_before.contains(name.text())
    };
    let used_before: HashSet<_> = versions
        .iter()
        .flat_map(|file| file.identifiers())
        .filter(may_lack)
        .filter_map(|name| symbol_at(name, library))
        .collect();
    let used = files
        .iter()
        .flat_map(|file| file.identifiers())
        .filter(may_lack)
        .filter_map(|name| symbol_at(name, library));
    let is_lacking = |(prefix, symbol): &(Option<&str>, Symbol<'_>)| {
        let is_deleted = |old: Declaration<'_>| moves.api.is_gone(old);
        let is_wanted = || match symbol {
            Symbol::Member(_) => moves.api.pairs().any(|(_, new)| {
                new.name() == symbol.name()
                    && new
                        .owner()
                        .is_some_and(|owner| owner.is(DeclarationKind::Extension))
            }),
            Symbol::Name(name)
                if outdated
                    .base
                    .definition(former, name)
                    .is_some_and(is_deleted) =>
            {
                false
            }
            Symbol::Name(_) => {
                outdated.base.can_see(former, *prefix, *symbol)
                    || !used_before.contains(&(*prefix, *symbol))
            }
        };
        !code.can_see(library, *prefix, *symbol) && is_wanted()
    };
    importing(
        code,
        outdated.history,
        library,
        &used.unique().filter(is_lacking).collect_vec(),
    )
}

/// What an import would have to provide for a name, and under which prefix.
fn symbol_at<'a>(name: Node<'a>, library: &Source) -> Option<(Option<&'a str>, Symbol<'a>)> {
    if name.is_label() || name.is_declared_here() || name.enclosing(Kind::Directive).is_some() {
        return None;
    }
    match name
        .qualifier()
        .map(Node::text)
        .filter(|before| library.has_prefix(before))
    {
        Some(prefix) => Some((Some(prefix), Symbol::Name(name.text()))),
        None if name.is_member_name() => Some((None, Symbol::Member(name.text()))),
        None => name
            .in_scope()
            .all(|own| own.binding.name() != name.text())
            .then_some((None, Symbol::Name(name.text()))),
    }
}
