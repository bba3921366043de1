//! Dropping the imports that edits have made useless.

use std::collections::HashSet;

use itertools::Itertools;

use super::Edited;
use crate::{
    patch::{Edit, Patch},
    project::Codebase,
    repair::edit::import::remove_directive,
    semantic::Symbol,
    syntax::{Directive, DirectiveKind, Kind, Node, Source},
    update::Outdated,
};

/// Drops each import, and each name in a `show`, that served `file` before it was edited and no longer does.
pub fn drop_unused(outdated: Outdated<'_>, code: &Codebase, file: &Source) -> Edited {
    let before = outdated.code.source(file.path());
    let Some(before) = before.filter(|before| before.text() != file.text()) else {
        return Edited::default();
    };
    let (used_before, used) = (symbols(outdated.code, before), symbols(code, file));
    one_by_one(file, |file, import| {
        let serves = |code: &Codebase, used: &HashSet<Symbol<'_>>| {
            let provides = |symbol: &Symbol<'_>| code.export_through(file.path(), import, *symbol);
            used.iter().any(|symbol| provides(symbol).is_some())
        };
        let is_lost = code.resolve_source(file.path(), &import.uri).is_none();
        // The import of a deleted file stays while the file's names do, as the sign of what is wrong.
        let is_useless = import.kind == DirectiveKind::Import
            && !serves(if is_lost { outdated.base } else { code }, &used)
            && serves(outdated.base, &used_before);
        let edit = match is_useless {
            true => remove_directive(file, import),
            false => narrowed(file, import, |name| {
                let symbol = Symbol::Name(name);
                let is_provided = code.export(file.path(), &import.uri, symbol).is_some();
                used.contains(&symbol) || is_provided && !used_before.contains(&symbol)
            })?,
        };
        Some((vec![edit], None))
    })
}

/// The edit that leaves only the names which are `needed` in the `show` of an import.
fn narrowed(file: &Source, import: &Directive, needed: impl Fn(&str) -> bool) -> Option<Edit> {
    let shown = import
        .shown
        .iter()
        .filter(|name| needed(name))
        .collect_vec();
    if import.kind != DirectiveKind::Import || shown.len() == import.shown.len() {
        return None;
    }
    let clauses = import.uri_range.end..import.range.end - 1;
    let start = clauses.start + file.text()[clauses.clone()].find("show")?;
    Some(match shown[..] {
        [] => remove_directive(file, import),
        _ => Edit::replace(
            start..clauses.end,
            format!("show {}", shown.iter().join(", ")),
        ),
    })
}

/// All that the imports of `library` may be there for.
fn symbols<'a>(code: &'a Codebase, library: &'a Source) -> HashSet<Symbol<'a>> {
    let roots = code
        .library_files(library)
        .into_iter()
        .filter_map(Source::root);
    let parts = roots
        .flat_map(Node::children)
        .filter(|part| !part.is(Kind::Directive));
    let symbol = |name: Node<'a>| {
        let is_prefixed = name
            .qualifier()
            .is_some_and(|before| library.has_prefix(before.text()));
        match name.is_member_name() && !is_prefixed {
            true => Symbol::Member(name.text()),
            false => Symbol::Name(name.text()),
        }
    };
    let annotations = library
        .nodes()
        .take_while(|node| node.declared().is_empty());
    let annotations = annotations.filter(|node| node.is(Kind::Annotation));
    parts
        .chain(annotations)
        .flat_map(Node::identifiers)
        .map(symbol)
        .collect()
}

/// Edits directives until none needs it. An edited one may move, so each edit is made on fresh text.
pub fn one_by_one(
    file: &Source,
    edit: impl Fn(&Source, &Directive) -> Option<(Vec<Edit>, Option<(String, String)>)>,
) -> Edited {
    let (mut patch, mut steps) = Edited::default();
    for _ in file.directives() {
        let text = patch
            .change(file.path())
            .and_then(|change| change.after.clone());
        let edited = text.map(|text| Source::new(file.path().clone(), text));
        let current = edited.as_ref().unwrap_or(file);
        let Some((edits, step)) = current
            .directives()
            .iter()
            .find_map(|directive| edit(current, directive))
        else {
            break;
        };
        patch = patch.then(&Patch::editing(current, edits).unwrap_or_default());
        steps.extend(step);
    }
    (patch, steps)
}
