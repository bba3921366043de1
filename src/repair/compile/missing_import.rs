use std::collections::HashSet;

use itertools::Itertools;

use super::{
    need::{Need, needs},
    offer::{Importer, Offer},
    site::described,
};
use crate::{
    diagnose::explain::Situation,
    patch::{Edit, Patch},
    project::{Codebase, History},
    repair::{
        Proposal, Rule,
        edit::import::{add_directive, extend_clause},
    },
    semantic::Target,
    syntax::{DirectiveKind, Kind, Node, Source},
};

pub const RULE: Rule = Rule {
    name: "missing-import",
    about: "Imports unknown names from the project, the SDK or a dependency, with their prefix or through a `show`. \
            Of several libraries it prefers the one that history or similar files use, and the project's own.",
    propose,
};

fn propose(situation: Situation<'_>) -> Vec<Proposal> {
    let Situation { code, history, .. } = situation;
    let needs = needs(situation);
    let importers = needs.iter().map(|(library, needs)| Importer {
        code,
        history,
        library,
        needs,
    });
    let plans = importers
        .map(|importer| (importer.plans(), importer))
        .collect_vec();
    let nth = |rank: usize| {
        let (mut patch, mut steps) = (Patch::default(), Vec::new());
        for (importer, plan) in plans
            .iter()
            .filter_map(|(plans, it)| Some((it, plans.get(rank).or(plans.first())?)))
        {
            patch = patch.then(&importing(importer.library, plan));
            steps.extend(plan.iter().map(|offer| describe(importer, offer)));
        }
        described(patch, steps)
    };
    (0..plans
        .iter()
        .map(|(plans, _)| plans.len())
        .max()
        .unwrap_or(0))
        .filter_map(nth)
        .collect()
}

fn describe(importer: &Importer<'_>, offer: &Offer<'_>) -> (String, String) {
    let names = offer
        .meets
        .keys()
        .map(|need| importer.needs[*need].name)
        .unique()
        .take(3)
        .map(|name| format!("`{name}`"));
    let (path, uri) = (importer.library.path(), &offer.uri);
    (
        format!(
            "{path} uses {} from {uri} without importing it.",
            names.format(", ")
        ),
        format!("Import {uri} in {path}"),
    )
}

fn importing(library: &Source, plan: &[Offer<'_>]) -> Patch {
    plan.iter().fold(Patch::default(), |patch, offer| {
        let text = patch
            .change(library.path())
            .and_then(|change| change.after.clone());
        let current = Source::new(
            library.path().clone(),
            text.unwrap_or_else(|| library.text().clone()),
        );
        patch.then(&Patch::editing(&current, edit(&current, offer)).unwrap_or_default())
    })
}

fn edit(library: &Source, offer: &Offer<'_>) -> Option<Edit> {
    let names = offer
        .meets
        .values()
        .map(|export| &*export.name)
        .unique()
        .collect_vec();
    if let Some(narrow) = library
        .imports()
        .find(|it| it.uri == offer.uri && it.prefix.as_deref() == offer.prefix)
    {
        return (!narrow.shown.is_empty()).then(|| extend_clause(library, narrow, "show", &names));
    }
    let mut clauses = offer
        .prefix
        .map(|prefix| format!(" as {prefix}"))
        .unwrap_or_default();
    if let Some(former) = offer
        .former
        .as_ref()
        .filter(|former| names.iter().all(|name| former.admits(name)))
    {
        for (keyword, listed) in [("show", &former.shown), ("hide", &former.hidden)] {
            clauses
                .extend((!listed.is_empty()).then(|| format!(" {keyword} {}", listed.join(", "))));
        }
    }
    add_directive(library, DirectiveKind::Import, &offer.uri, &clauses)
}

/// The imports for the names that `patch` brings into its files. It applies to the patched code.
pub fn imports_lacking_in(patch: &Patch, before: &Codebase, history: &History) -> Patch {
    let mut added = Patch::default();
    for path in patch.paths() {
        let code = &before.with(patch).with(&added);
        let Some(file) = code.source(path) else {
            continue;
        };
        let library = code.library_of(file);
        let mut needs = new_names(file, before.source(path))
            .into_iter()
            .map(Need::of_name)
            .collect_vec();
        needs.retain(|need| !need.is_met(code, library));
        if !needs.is_empty()
            && library
                .imports()
                .all(|import| is_readable(code, library, &import.uri))
        {
            let plans = Importer {
                code,
                history,
                library,
                needs: &needs,
            }
            .plans();
            added = added.then(&importing(
                library,
                plans.first().map_or(&[], Vec::as_slice),
            ));
        }
    }
    added
}

/// A library that cannot be read may provide anything.
fn is_readable(code: &Codebase, library: &Source, uri: &str) -> bool {
    match code.resolve(library.path(), uri) {
        Target::File(file) => code.exists(&file),
        Target::Sdk(_) => true,
        _ => code.dependencies(library.path()).has_library(uri),
    }
}

/// The types, functions and values that `file` names, did not name before and does not declare.
fn new_names<'a>(file: &'a Source, before: Option<&Source>) -> Vec<&'a str> {
    let Some(root) = file.valid_root() else {
        return Vec::new();
    };
    let old: HashSet<&str> = before
        .and_then(Source::root)
        .into_iter()
        .flat_map(Node::identifiers)
        .map(Node::text)
        .collect();
    let is_unbound = |name: &Node<'a>| {
        name.in_scope()
            .all(|scoped| scoped.binding.name() != name.text())
    };
    let new = root
        .identifiers()
        .filter(|name| !old.contains(name.text()) && is_top_level(*name));
    new.filter(is_unbound).map(Node::text).unique().collect()
}

fn is_top_level(name: Node<'_>) -> bool {
    if !name.is_bare_name() || name.enclosing(Kind::Directive).is_some() {
        return false;
    }
    if name.text().starts_with(char::is_uppercase) {
        // A single capital is a type parameter.
        return name.text().len() > 1;
    }
    // A subclass may inherit a member of any name.
    name.enclosing_type()
        .is_none_or(|owner| owner.supertypes().next().is_none())
}

#[cfg(test)]
mod tests;
