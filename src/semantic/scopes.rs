//! What the files and types of a project declare or import under each name.

use std::{cell::OnceCell, collections::HashMap, rc::Rc};

use itertools::Itertools;

use super::{
    dart::{
        exports::{Exports, Found, Link},
        sdk,
    },
    javascript,
    meaning::{Meaning, Symbol},
    memo::Memo,
};
use crate::{
    path::RelPath,
    project::{Codebase, Export},
    syntax::{Declaration, DeclarationKind, Node, Source},
};

pub struct Scopes<'a> {
    pub code: &'a Codebase,
    pub(super) exports: Exports<'a>,
    /// By URI, whether a library stays inside the test.
    pub(super) contained: Memo<&'a str, bool>,
    top_level: Memo<(&'a RelPath, Option<&'a str>, &'a str), Meaning<'a>>,
    extended: Memo<(&'a RelPath, &'a str), Vec<Declaration<'a>>>,
    members: Memo<Declaration<'a>, Rc<Members<'a>>>,
    lineages: Memo<Declaration<'a>, Rc<[Declaration<'a>]>>,
    all_extension_members: OnceCell<Vec<Declaration<'a>>>,
}

type Members<'a> = HashMap<&'a str, Vec<Declaration<'a>>>;

impl<'a> Scopes<'a> {
    pub fn new(code: &'a Codebase) -> Self {
        Self {
            code,
            exports: Exports::new(code),
            contained: Memo::default(),
            top_level: Memo::default(),
            extended: Memo::default(),
            members: Memo::default(),
            lineages: Memo::default(),
            all_extension_members: OnceCell::new(),
        }
    }

    /// What a name means at the top level of `source`, after `prefix` if there is one.
    pub(super) fn top_level(
        &self,
        source: &'a Source,
        prefix: Option<&'a str>,
        name: &'a str,
    ) -> Meaning<'a> {
        self.top_level.get((source.path(), prefix, name), || {
            let found = self.find(source, name, |imported| imported == prefix);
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
        Some(self.find(source, name, |_| true).first()?.declaration)
    }

    /// The top-level declarations of a name under the prefixes that `fits` selects. The library's own have none.
    fn find(
        &self,
        source: &'a Source,
        name: &str,
        fits: impl Fn(Option<&str>) -> bool,
    ) -> Vec<Found<'a>> {
        if source.is_javascript() {
            let found = javascript::modules::definition(self.code, source, name);
            return Vec::from_iter(found.map(Found::directly));
        }
        let symbol = Symbol::Name(name);
        let own = fits(None).then(|| self.exports.own(source, symbol));
        own.filter(|own| !own.is_empty()).unwrap_or_else(|| {
            self.exports
                .imported(source, symbol, |import| fits(import.prefix()))
        })
    }

    /// The libraries outside the project that give a Dart file `symbol`, each by its URI. Unlike
    /// `Semantics::meaning`, this reads the dependencies, and knows nothing of those that were not fetched.
    pub fn libraries(
        &self,
        source: &'a Source,
        prefix: Option<&str>,
        symbol: Symbol<'_>,
    ) -> Vec<(&'a str, Export)> {
        let links = self.exports.outside(source);
        let fitting = links
            .iter()
            .filter(|link| symbol.fits(prefix, link.prefix()));
        let provide =
            |link: &Link<'a>| Some((link.uri, self.exports.fetched_through(link, symbol)?));
        let core = sdk::export(sdk::CORE, symbol).filter(|_| prefix.is_none());
        let core = core.map(|export| (sdk::CORE, export));
        fitting.filter_map(provide).chain(core).collect()
    }

    /// The members that a type itself declares under a name.
    pub fn members(&self, owner: Declaration<'a>, name: &str) -> Vec<Declaration<'a>> {
        let by_name = || Rc::new(owner.members().into_group_map_by(|member| member.name()));
        let members = self.members.get(owner, by_name);
        members.get(name).cloned().unwrap_or_default()
    }

    /// The members so named of a type, then those of its supertypes as far as the project declares them.
    pub fn all_members(&self, owner: Declaration<'a>, name: &str) -> Vec<Declaration<'a>> {
        let lineage = self.lineages.get(owner, || self.code.lineage(owner).into());
        lineage
            .iter()
            .flat_map(|above| self.members(*above, name))
            .collect()
    }

    /// The members so named of the project's extensions that a Dart file can see.
    pub fn extension_members(&self, source: &'a Source, name: &'a str) -> Vec<Declaration<'a>> {
        self.extended.get((source.path(), name), || {
            let symbol = Symbol::Member(name);
            let extensions = [
                self.exports.own(source, symbol),
                self.exports.imported(source, symbol, |_| true),
            ];
            let extensions = extensions.into_iter().flatten();
            extensions
                .flat_map(|found| self.members(found.declaration, name))
                .collect()
        })
    }

    pub(super) fn all_extension_members(&self) -> &[Declaration<'a>] {
        self.all_extension_members.get_or_init(|| {
            let files = self
                .code
                .sources_where(|file| file.mentions("extension") && file.mentions("on"));
            let declared = files
                .into_iter()
                .filter_map(Source::root)
                .flat_map(Node::declarations);
            let extensions = declared.filter(|found| found.kind() == DeclarationKind::Extension);
            extensions.flat_map(Declaration::members).collect()
        })
    }
}
