//! Removing the declarations of test code that edits have left without a use.

use std::collections::HashSet;

use itertools::Itertools;

use super::{cutting, usage::Usage};
use crate::{
    patch::{Edit, Patch},
    project::Codebase,
    semantic::mocking::MockCall,
    syntax::{Call, Declaration, DeclarationKind, Kind, Node, Source, TestBlockKind},
};

/// Removes what `file` declares under one of `names`, if nothing reads it.
pub fn drop(code: &Codebase, file: &Source, names: &HashSet<String>) -> Patch {
    let declared = file.nodes().filter(|node| !node.is(Kind::Member));
    let declared = declared.filter_map(|node| node.declared().into_iter().exactly_one().ok());
    let (mut parts, mut edits) = (Vec::new(), Vec::new());
    for found in declared.filter(|found| names.contains(found.name()) && found.name() != "main") {
        let Some(upkeep) = upkeep_of(code, found) else {
            continue;
        };
        match found
            .value()
            .filter(|value| acts(*value) && !found.node().is_top_level())
        {
            Some(value) => edits.push(Edit::delete(
                found.node().range().start..value.range().start,
            )),
            None => parts.push(found.node()),
        }
        parts.extend(upkeep);
    }
    let hooks = file.calls().filter_map(Call::as_test_block);
    let hooks =
        hooks.filter(|block| !matches!(block.kind, TestBlockKind::Test | TestBlockKind::Group));
    let emptied = hooks.filter_map(|hook| {
        let statements = hook.callback()?.block()?.statements();
        let is_emptied = !statements.is_empty() && statements.iter().all(|own| parts.contains(own));
        hook.call.node().statement().filter(|_| is_emptied)
    });
    let parts = emptied
        .chain(parts.iter().copied())
        .map(Node::range)
        .collect_vec();
    edits.retain(|edit| parts.iter().all(|part| !part.contains(&edit.range.start)));
    Patch::editing(file, cutting(file, parts).into_iter().chain(edits)).unwrap_or_default()
}

/// The statements that only fill or stub `found`. `None` if it has another use.
fn upkeep_of<'a>(code: &'a Codebase, found: Declaration<'a>) -> Option<Vec<Node<'a>>> {
    let (name, file) = (found.name(), found.node().source());
    let scope = found
        .node()
        .parent()
        .filter(|scope| matches!(scope.kind(), Kind::Block | Kind::File))?;
    // No other library imports a suite, and an extension is used without its name.
    let is_shared = !file.declares("main") || code.library_files(file).len() > 1;
    let is_named_elsewhere =
        || code.has_source(|other| other.path() != file.path() && other.mentions(name));
    if scope.is(Kind::File) && is_shared && is_named_elsewhere()
        || found.is(DeclarationKind::Extension)
    {
        return None;
    }
    let is_new_object = |value: Node<'_>| {
        value
            .as_call()
            .is_some_and(|call| call.class_name() == Some(call.name()))
    };
    let is_own_object = || {
        found
            .value()
            .into_iter()
            .chain(scope.assignments_to(name))
            .all(is_new_object)
    };
    let upkeep = |used: Node<'a>| {
        let statement = used.statement()?.if_kind(Kind::ExpressionStatement)?;
        let fills =
            |value: Node<'_>| value.parent() == Some(statement.without_semicolon()) && !acts(value);
        let stubs = |call: MockCall<'a>| {
            call.is_stub()
                && call.receiver == used
                && call.outer.node().range().start == statement.range().start
        };
        let is_upkeep = Usage::of(used).assigned().is_some_and(fills)
            && statement.range().start == used.range().start
            || statement.calls().flat_map(MockCall::all_of).any(stubs) && is_own_object();
        is_upkeep.then_some(statement)
    };
    let is_meant = |used: &Node<'a>| {
        used.binding()
            .is_none_or(|binding| binding.node() == found.node())
    };
    let uses = scope
        .identifiers()
        .filter(|used| used.text() == name && used.is_bare_name() && !found.contains(*used));
    uses.filter(is_meant).map(upkeep).collect()
}

/// Whether evaluating `value` may do more than make an object.
fn acts(value: Node<'_>) -> bool {
    let mut evaluated = value.descendants_entering(|part| !part.is(Kind::Closure));
    evaluated.any(|part| {
        part.is(Kind::Await)
            || part
                .as_call()
                .is_some_and(|call| call.class_name().is_none())
    })
}
