//! The change, with the names that it concerns. No other name is worth resolving.

use std::collections::HashSet;

use itertools::Itertools;

use crate::{
    project::Codebase,
    semantic::{ApiChange, value::Slot},
    syntax::{Declaration, Node},
    update::{Outdated, rewriting::COPY_WITH},
};

pub struct Moves<'a> {
    pub api: ApiChange<'a>,
    /// The old and new names of all that is declared differently now, and of its parameters.
    pub names: HashSet<&'a str>,
    /// The names whose uses the change rewrote. Some may be a dependency's.
    pub rewritten: HashSet<&'a str>,
}

impl<'a> Moves<'a> {
    pub fn of(outdated: Outdated<'a>) -> Self {
        let Outdated {
            base, code, change, ..
        } = outdated;
        let api = ApiChange::between(base, code, change);
        let changed = api
            .pairs()
            .filter(|(old, new)| interface(base, *old) != interface(code, *new));
        // A class has other callers once it has another constructor.
        let constructed = api
            .added()
            .iter()
            .filter(|new| new.is_unnamed_constructor())
            .copied();
        let declared = changed
            .flat_map(|(old, new)| [old, new])
            .chain(api.deleted().iter().copied())
            .chain(constructed);
        let with_fields = |found: Declaration<'a>| {
            let parameters = found.parameters().into_iter();
            parameters.map(|own| own.name).chain([found.name()])
        };
        let names = declared.flat_map(with_fields).chain([COPY_WITH]).collect();
        let used = api
            .rewrites()
            .iter()
            .filter_map(|rewrite| rewrite.old.used_name());
        let rewritten = used.map(Node::text).collect();
        Self {
            api,
            names,
            rewritten,
        }
    }
}

/// All that a user of a declaration relies on.
fn interface<'a>(code: &'a Codebase, found: Declaration<'a>) -> impl PartialEq + use<'a> {
    let inside = found.type_body().or(found.body()).or(found.value());
    let end = inside.map_or(found.node().range().end, |inside| inside.range().start);
    let head = found
        .node()
        .tokens()
        .take_while(|token| token.range().start < end);
    let parameters = found.parameters();
    let types = parameters
        .iter()
        .map(|own| Slot::of(code, found, own).expanded(code).type_);
    (
        found.path(),
        found.qualified_name(),
        head.map(Node::text).collect_vec(),
        types.collect_vec(),
    )
}
