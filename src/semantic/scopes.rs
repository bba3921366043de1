//! What the files and types of a project declare or import under each name.

use std::{collections::HashMap, rc::Rc};

use itertools::Itertools;

use super::{dart::exports::Exports, meaning::Meaning, memo::Memo, room::Room};
use crate::{
    path::RelPath,
    project::Codebase,
    syntax::{Declaration, Node, Scoped, Source},
};

pub struct Scopes<'a> {
    pub code: &'a Codebase,
    pub(super) exports: Exports<'a>,
    top_level: Memo<(&'a RelPath, Option<&'a str>, &'a str), Meaning<'a>>,
    members: Memo<Declaration<'a>, Rc<Members<'a>>>,
    lineages: Memo<Declaration<'a>, Rc<[Declaration<'a>]>>,
    locals: Memo<Node<'a>, Rc<[Scoped<'a>]>>,
}

type Members<'a> = HashMap<&'a str, Vec<Declaration<'a>>>;

impl<'a> Scopes<'a> {
    pub fn new(code: &'a Codebase) -> Self {
        Self {
            code,
            exports: Exports::new(code),
            top_level: Memo::default(),
            members: Memo::default(),
            lineages: Memo::default(),
            locals: Memo::default(),
        }
    }

    /// Like [`Node::locals`], but each block is read only once.
    pub(super) fn locals(&self, node: Node<'a>) -> Vec<Scoped<'a>> {
        let mut locals = Vec::new();
        for scope in node.ancestors().skip(1) {
            let bound = self.locals.get(scope, || scope.bound_locally().into());
            locals.extend(bound.iter().filter(|own| own.holds_at(node)).cloned());
        }
        locals
    }

    /// What a name means at the top level of `source`, after `prefix` if there is one.
    pub(super) fn top_level(
        &self,
        source: &'a Source,
        prefix: Option<&'a str>,
        name: &'a str,
    ) -> Meaning<'a> {
        self.top_level.get((source.path(), prefix, name), || {
            let fits = |imported: Option<&str>| imported == prefix;
            let found = (Room::of(source).top_level)(&self.exports, source, name, &fits);
            if !found.is_empty() {
                Meaning::TopLevel {
                    declarations: found.iter().map(|found| found.declaration).collect(),
                    switch: found.iter().find_map(|found| found.switch),
                }
            } else if prefix.is_none() && self.exports.library_of(source).has_prefix(name) {
                Meaning::Prefix
            } else {
                Meaning::Outside { prefix }
            }
        })
    }

    /// The project's top-level declaration that `name` means in `source`, under any import prefix.
    pub fn definition(&self, source: &'a Source, name: &str) -> Option<Declaration<'a>> {
        Room::definition(&self.exports, source, name)
    }

    /// A type, then those of its supertypes that the project declares.
    pub fn lineage(&self, class: Declaration<'a>) -> Rc<[Declaration<'a>]> {
        self.lineages.get(class, || {
            let (mut lineage, mut next) = (vec![class], 0);
            while let Some(below) = lineage.get(next).copied() {
                for written in below.supertypes() {
                    let above = self.definition(written.source(), written.type_name());
                    lineage.extend(above.filter(|above| !lineage.contains(above)));
                }
                next += 1;
            }
            lineage.into()
        })
    }

    /// The members that a type itself declares under a name.
    pub fn members(&self, owner: Declaration<'a>, name: &str) -> Vec<Declaration<'a>> {
        let by_name = || Rc::new(owner.members().into_group_map_by(|member| member.name()));
        let members = self.members.get(owner, by_name);
        members.get(name).cloned().unwrap_or_default()
    }

    /// The members so named of a type, then those of its supertypes as far as the project declares them.
    pub fn all_members(&self, owner: Declaration<'a>, name: &str) -> Vec<Declaration<'a>> {
        let declared_in = |above: &Declaration<'a>| self.members(*above, name);
        self.lineage(owner).iter().flat_map(declared_in).collect()
    }
}
