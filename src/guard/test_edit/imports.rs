//! Directives may change as long as each name that the old code uses keeps its meaning.

use super::proof::{Objections, Proof, items};
use crate::{
    guard::prelude::*,
    semantic::Target,
    syntax::{Directive, DirectiveKind},
};

pub fn judge(proof: &Proof<'_>) -> Objections {
    let [old, new] = [proof.old_root, proof.new_root].map(|root| root.source().directives());
    let mut objections = annotations(proof);
    objections.extend(uncovered(old, new).filter_map(|directive| lost(proof, directive)));
    objections.extend(uncovered(new, old).filter_map(|directive| gained(proof, directive)));
    objections
}

/// `@Skip`, `@TestOn`, `@Tags`, `@Timeout` and `@Retry` stand on the first directive.
fn annotations(proof: &Proof<'_>) -> Objections {
    let [old, new] = [proof.old_root, proof.new_root].map(|root| {
        let directives = root.children().filter(|node| node.is(Kind::Directive));
        Vec::from_iter(directives.flat_map(|node| node.descendants_of(Kind::Annotation)))
    });
    let is_in = |side: &[Node<'_>], own| side.iter().any(|other| other.spelled_like(own));
    let all = old.iter().chain(&new).copied();
    let differing = all.filter(|own| !is_in(&old, *own) || !is_in(&new, *own));
    let reason = "an annotation of the file decides whether and how its tests run";
    differing.map(|own| reject(own, reason)).collect()
}

fn lost(proof: &Proof<'_>, directive: &Directive) -> Option<Objection> {
    let (before, after) = (proof.diff.before, proof.diff.after);
    let (old, new) = (proof.old_root.source(), proof.new_root.source());
    let at = proof.old_root.covering(directive.range.clone())?;
    let target = before.resolve(old.path(), &directive.uri);
    if let Target::File(file) = &target {
        // A broken directive may go, and so may one whose file the app no longer has.
        require(before.exists(file) && (after.exists(file) || before.is_test_code(file)))?;
    }
    require(directive.kind != DirectiveKind::Library)?;
    if directive.kind != DirectiveKind::Import || !directive.conditional_uris.is_empty() {
        return Some(reject(at, "only a plain import may be removed or changed"));
    }
    let is_same = |kept: &&Directive| kept.uri == directive.uri && kept.prefix == directive.prefix;
    let is_kept = |name| {
        new.directives()
            .iter()
            .filter(is_same)
            .any(|kept| kept.admits(name))
    };
    let mut names = used_names(proof).filter(|name| directive.admits(name) && !is_kept(name));
    let name = match target {
        Target::File(file) => {
            let library = before.source(&file)?;
            names.find(|name| {
                let (was, now) = (before.exported(library, name), after.definition(new, name));
                let stayed = was.filter(|was| counterpart(after, *was).is_some());
                stayed.is_some_and(|was| now.is_none_or(|now| now.path() != was.path()))
            })?
        }
        _ => names.find(|name| {
            let needs_framework =
                Role::TestFramework.has(&directive.uri) && Role::TestName.has(name);
            let has_stand_in = after.definition(new, name).is_some() && !was_own(proof, name);
            needs_framework && !gets_from_framework(new, name) || has_stand_in
        })?,
    };
    let reason = format!("without this import, `{name}` no longer means what it did");
    Some(reject(at, reason))
}

/// A new import is a danger only to names that it can win: those of `dart:` libraries, and of removed imports.
fn gained(proof: &Proof<'_>, directive: &Directive) -> Option<Objection> {
    let (before, after, path) = (proof.diff.before, proof.diff.after, proof.new_root.path());
    let at = proof.new_root.covering(directive.range.clone())?;
    let mut known = proof.old_root.source().directives().iter();
    let is_part = matches!(directive.kind, DirectiveKind::Part | DirectiveKind::PartOf);
    if is_part || !directive.conditional_uris.is_empty() {
        let is_unresolved = |old: &Directive| before.resolve_source(path, &old.uri).is_none();
        let mends_one = known.any(|old| old.kind == directive.kind && is_unresolved(old));
        return (!mends_one).then(|| reject(at, "only a plain import or export may be added"));
    }
    let library = after.resolve_source(path, &directive.uri)?;
    let is_at_risk =
        |name: &&str| Role::TestName.has(name) && directive.admits(name) && !was_own(proof, name);
    let names = used_names(proof).filter(is_at_risk);
    let brought = Vec::from_iter(names.filter_map(|name| after.exported(library, name)));
    // An app may have a `verify` of its own, and nothing shows what the file that is gone used to declare.
    let was_broken = known.any(
        |old| matches!(before.resolve(path, &old.uri), Target::File(file) if !before.exists(&file)),
    );
    let is_the_apps = |own: Declaration<'_>| {
        let was = counterpart(before, own);
        !proof.is_test_code(own) && was.is_some_and(|was| was.node().spelled_like(own.node()))
    };
    if let Some(stand_in) = brought
        .iter()
        .find(|own| !was_broken || !is_the_apps(**own))
    {
        let name = stand_in.name();
        let reason = format!("this import brings in another `{name}` than the test library's");
        return Some(reject(at, reason));
    }
    let name = brought.first()?.name();
    let reason = format!("`{name}` now means the app's own, not a test library's");
    Some(review(at, reason))
}

/// The names of the old code that an import may have given it.
fn used_names<'a>(proof: &Proof<'a>) -> impl Iterator<Item = &'a str> {
    let names = items(proof.old_root).flat_map(Node::identifiers);
    let unqualified = names.filter(|name| name.dotted_name() == name.text());
    unqualified.map(Node::text).unique()
}

/// Whether the name already meant something of the project's.
fn was_own(proof: &Proof<'_>, name: &str) -> bool {
    let file = proof.old_root.source();
    proof.diff.before.definition(file, name).is_some()
}

/// Whether the file imports all of a test framework, and hides `name` nowhere.
fn gets_from_framework(file: &Source, name: &str) -> bool {
    let is_framework =
        |import: &Directive| Role::TestFramework.has(&import.uri) && import.shown.is_empty();
    let mut hidden = file.directives().iter().flat_map(|import| &import.hidden);
    file.directives().iter().any(is_framework) && !hidden.any(|hidden| hidden == name)
}

/// Those of `these` for which none of `those` lets through as much.
fn uncovered<'a>(
    these: &'a [Directive],
    those: &[Directive],
) -> impl Iterator<Item = &'a Directive> {
    let is_covered = |own| those.iter().any(|other| covers(other, own));
    these.iter().filter(move |own| !is_covered(own))
}

fn covers(wider: &Directive, narrower: &Directive) -> bool {
    let shows_less =
        !narrower.shown.is_empty() && narrower.shown.iter().all(|name| wider.admits(name));
    (wider.kind, &wider.prefix) == (narrower.kind, &narrower.prefix)
        && wider.uris().eq(narrower.uris())
        && wider.hidden.iter().all(|name| !narrower.admits(name))
        && (wider.shown.is_empty() || shows_less)
}
