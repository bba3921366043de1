use std::collections::HashSet;

use itertools::Itertools;

use crate::{
    diagnose::explain::Situation,
    patch::{Edit, Patch},
    project::{Codebase, History},
    repair::{
        Proposal, Rule,
        compile::{
            fix::described,
            missing::{Missing, is_bound_at, missing_names},
            offer::{Importer, Offer},
        },
        edit::import::{add_directive, extend_clause},
    },
    semantic::{Symbol, Target},
    syntax::{Directive, DirectiveKind, Kind, Node, Source},
};

pub const RULE: Rule = Rule {
    name: "missing-import",
    about: "Imports unknown names from the project, the SDK or a dependency, with their prefix or through a `show`. \
            Of several libraries it prefers the one that history or similar files use, and the project's own.",
    propose,
};

fn propose(situation: Situation<'_>) -> Vec<Proposal> {
    let Situation { code, history, .. } = situation;
    let needs = missing_names(situation);
    let importers = needs
        .iter()
        .map(|(library, needs)| Importer::new(code, history, library, needs));
    let planned = Vec::from_iter(importers.map(|importer| (importer.plans(), importer)));
    let nth = |rank: usize| {
        let (mut patch, mut steps) = (Patch::default(), Vec::new());
        for (plans, importer) in &planned {
            if let Some(plan) = plans.get(rank).or(plans.first()) {
                patch = patch.then(&import_patch(importer.library, plan));
                steps.extend(plan.iter().map(|offer| describe(importer, offer)));
            }
        }
        described(patch, steps)
    };
    let most = planned.iter().map(|(plans, _)| plans.len()).max();
    (0..most.unwrap_or(0)).filter_map(nth).collect()
}

fn describe(importer: &Importer<'_>, offer: &Offer<'_>) -> (String, String) {
    let names = offer.meets.keys().map(|need| importer.needs[*need].name);
    let names = names.unique().take(3).join("`, `");
    let (path, uri) = (importer.library.path(), &offer.uri);
    let diagnosis = format!("{path} uses `{names}` from {uri} without importing it.");
    (diagnosis, format!("Import {uri} in {path}"))
}

fn import_patch(library: &Source, plan: &[Offer<'_>]) -> Patch {
    plan.iter().fold(Patch::default(), |patch, offer| {
        let changed = patch
            .change(library.path())
            .and_then(|change| change.after.as_ref());
        let text = changed.unwrap_or(library.text()).clone();
        let current = Source::new(library.path().clone(), text);
        patch.then(&Patch::editing(&current, edit(&current, offer)).unwrap_or_default())
    })
}

fn edit(library: &Source, offer: &Offer<'_>) -> Option<Edit> {
    let names = offer.meets.values().map(|export| &*export.name);
    let names = names.unique().collect_vec();
    let mut same = library.imports().filter(|import| import.uri == offer.uri);
    if let Some(narrow) = same.find(|import| import.prefix.as_deref() == offer.prefix) {
        return (!narrow.shown.is_empty()).then(|| extend_clause(library, narrow, "show", &names));
    }
    let mut clauses = String::from_iter(offer.prefix.map(|prefix| format!(" as {prefix}")));
    let admits_all = |former: &&Directive| names.iter().all(|name| former.admits(name));
    if let Some(former) = offer.former.as_ref().filter(admits_all) {
        for (keyword, listed) in [("show", &former.shown), ("hide", &former.hidden)] {
            clauses
                .extend((!listed.is_empty()).then(|| format!(" {keyword} {}", listed.join(", "))));
        }
    }
    add_directive(library, DirectiveKind::Import, &offer.uri, &clauses)
}

/// The imports that give `library` each symbol under its prefix, with a diagnosis and a summary for each.
pub fn importing(
    code: &Codebase,
    history: &History,
    library: &Source,
    symbols: &[(Option<&str>, Symbol<'_>)],
) -> (Patch, Vec<(String, String)>) {
    let needs = symbols
        .iter()
        .map(|way| Missing {
            ways: vec![*way],
            ..Missing::of_name(way.1.name())
        })
        .collect_vec();
    if needs.is_empty() {
        return Default::default();
    }
    let importer = Importer::new(code, history, library, &needs);
    let plan = importer.plans().into_iter().next().unwrap_or_default();
    let steps = plan.iter().map(|offer| describe(&importer, offer));
    (import_patch(library, &plan), steps.collect())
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
        let names = new_names(file, before.source(path)).into_iter();
        let mut needs = names.map(Missing::of_name).collect_vec();
        needs.retain(|need| !need.is_met(code, library));
        let mut imports = library.imports();
        if !needs.is_empty() && imports.all(|import| is_readable(code, library, &import.uri)) {
            let plans = Importer::new(code, history, library, &needs).plans();
            let plan = plans.into_iter().next().unwrap_or_default();
            added = added.then(&import_patch(library, &plan));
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
    let old = before.into_iter().flat_map(Source::identifiers);
    let old: HashSet<&str> = old.map(Node::text).collect();
    let new = root.identifiers().filter(|name| !old.contains(name.text()));
    let unbound = new.filter(|name| is_top_level(*name) && !is_bound_at(*name, name.text()));
    unbound.map(Node::text).unique().collect()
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
