//! Resolving names by scope and imports, without types: a local, then a member, then a top-level name.

use std::{cell::OnceCell, collections::HashMap, rc::Rc};

use itertools::Itertools;

use super::{
    dart::{
        containment::Containment,
        exports::{Exports, Found},
        sdk,
    },
    effect::{Ability, Effects},
    javascript,
    meaning::{Library, Meaning, Symbol},
    memo::Memo,
    mention::{self, Mention},
};
use crate::{
    path::RelPath,
    project::Codebase,
    syntax::{Declaration, DeclarationKind, Kind, Node, Source},
};

pub struct Model<'a> {
    pub code: &'a Codebase,
    pub(super) exports: Exports<'a>,
    containment: Containment,
    top_level: Memo<(&'a RelPath, Option<&'a str>, &'a str), Meaning<'a>>,
    extended: Memo<(&'a RelPath, &'a str), Vec<Declaration<'a>>>,
    members: Memo<Declaration<'a>, Rc<Members<'a>>>,
    lineages: Memo<Declaration<'a>, Rc<[Declaration<'a>]>>,
    mentions: Memo<Node<'a>, Rc<[Rc<Mention<'a>>]>>,
    all_extension_members: OnceCell<Vec<Declaration<'a>>>,
}

type Members<'a> = HashMap<&'a str, Vec<Declaration<'a>>>;

impl<'a> Model<'a> {
    pub fn new(code: &'a Codebase) -> Self {
        Self {
            code,
            exports: Exports::new(code),
            containment: Containment::default(),
            top_level: Memo::default(),
            extended: Memo::default(),
            members: Memo::default(),
            lineages: Memo::default(),
            mentions: Memo::default(),
            all_extension_members: OnceCell::new(),
        }
    }

    /// What a name refers to where it stands.
    pub fn meaning(&self, name: Node<'a>) -> Meaning<'a> {
        // No more than two names can lead to a declaration: `prefix.Type.member`.
        self.meaning_within(name, 2)
    }

    fn meaning_within(&self, name: Node<'a>, dots: usize) -> Meaning<'a> {
        if !name.is_member_name() {
            let local = || {
                name.locals()
                    .map(|local| local.binding)
                    .find(|local| local.name() == name.text())
            };
            return label(name)
                .or_else(|| local().map(Meaning::Local))
                .unwrap_or_else(|| self.beyond_locals(name, name.enclosing_type()));
        }
        let qualifier = name.qualifier().filter(|_| dots > 0);
        if qualifier.is_some_and(|qualifier| qualifier.is(Kind::This)) {
            return self.after_this(name, name.enclosing_type());
        }
        match qualifier.and_then(Node::last_name) {
            Some(before) => self.after_name(before, &self.meaning_within(before, dots - 1), name),
            None => Meaning::OfValue,
        }
    }

    /// What a bare name means in the type `owner`, given that no local has it.
    pub(super) fn beyond_locals(
        &self,
        name: Node<'a>,
        owner: Option<Declaration<'a>>,
    ) -> Meaning<'a> {
        // JavaScript reaches a member only through `this`.
        let owner = owner.filter(|_| !name.source().is_javascript());
        match self.after_this(name, owner) {
            Meaning::OfValue => self.top_level(name.source(), None, name.text()),
            member => member,
        }
    }

    pub(super) fn after_this(&self, name: Node<'a>, owner: Option<Declaration<'a>>) -> Meaning<'a> {
        let mut members = owner
            .map(|owner| self.members(owner, name.text()))
            .unwrap_or_default();
        members.retain(|member| member.kind() != DeclarationKind::Constructor);
        if members.is_empty() {
            Meaning::OfValue
        } else {
            Meaning::Member(members)
        }
    }

    /// What `name` means after a dot that follows `before`.
    pub(super) fn after_name(
        &self,
        before: Node<'a>,
        meaning: &Meaning<'a>,
        name: Node<'a>,
    ) -> Meaning<'a> {
        let prefixed = || self.top_level(name.source(), Some(before.text()), name.text());
        if matches!(meaning, Meaning::Prefix) {
            return prefixed();
        }
        let types = meaning
            .declarations()
            .iter()
            .filter(|found| found.is_type());
        let members = types
            .flat_map(|found| self.members(*found, name.text()))
            .collect_vec();
        if !members.is_empty() {
            return Meaning::Member(members);
        }
        // In JavaScript, one name stands both for a module and for its default export.
        let is_module = matches!(meaning, Meaning::TopLevel { .. })
            && name.source().is_javascript()
            && self.is_prefix(name.source(), before.text());
        is_module
            .then(prefixed)
            .filter(Meaning::is_in_project)
            .unwrap_or(Meaning::OfValue)
    }

    fn top_level(&self, source: &'a Source, prefix: Option<&'a str>, name: &'a str) -> Meaning<'a> {
        self.top_level.get((source.path(), prefix, name), || {
            let found = self.find(source, name, |imported| imported == prefix);
            if !found.is_empty() {
                Meaning::TopLevel {
                    declarations: found.iter().map(|found| found.declaration).collect(),
                    switch: found.iter().find_map(|found| found.switch),
                }
            } else if prefix.is_none() && self.is_prefix(source, name) {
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

    fn is_prefix(&self, source: &'a Source, word: &str) -> bool {
        let mut imports = self.exports.library_of(source).imports();
        imports.any(|import| import.prefix.as_deref() == Some(word))
    }

    /// The libraries outside the project that give a Dart file `symbol`. Unlike [`Self::meaning`], this reads
    /// the dependencies, and it knows nothing of those that were not fetched.
    pub fn libraries(
        &self,
        source: &'a Source,
        prefix: Option<&str>,
        symbol: Symbol<'_>,
    ) -> Vec<Library<'a>> {
        let links = self.exports.outside(source);
        let fitting = links
            .iter()
            .filter(|link| symbol.fits(prefix, link.prefix()));
        let imported = fitting
            .filter_map(|link| Some((link.uri, self.exports.export_from_outside(link, symbol)?)));
        let core = sdk::export(sdk::CORE, symbol).filter(|_| prefix.is_none());
        imported
            .chain(core.map(|export| (sdk::CORE, export)))
            .map(|(uri, export)| Library {
                uri,
                origin: export.origin,
            })
            .collect()
    }

    /// The members that a type itself declares under a name.
    pub fn members(&self, owner: Declaration<'a>, name: &str) -> Vec<Declaration<'a>> {
        let by_name = || Rc::new(owner.members().into_group_map_by(|member| member.name()));
        self.members
            .get(owner, by_name)
            .get(name)
            .cloned()
            .unwrap_or_default()
    }

    /// The members so named of a type, then those of its supertypes as far as the project declares them.
    pub fn members_with_inherited(
        &self,
        owner: Declaration<'a>,
        name: &str,
    ) -> Vec<Declaration<'a>> {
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

    /// Every name in a piece of code, with its meaning.
    pub fn mentions(&self, node: Node<'a>) -> Rc<[Rc<Mention<'a>>]> {
        self.mentions.get(node, || {
            mention::all_in(self, node)
                .into_iter()
                .map(Rc::new)
                .collect()
        })
    }

    /// What using a name can do beyond working out a result.
    pub fn effects<'m>(&self, mention: &'m Mention<'a>) -> &'m Effects {
        let source = mention.name.source();
        mention.effects.get_or_init(|| Effects {
            outside: if source.is_javascript() {
                mention
                    .listed_in(Ability::outside(source))
                    .map(|effect| effect.predicate().to_owned())
            } else {
                self.containment.breach(self, mention)
            },
            chance: mention.listed_in(Ability::chance(source)),
        })
    }
}

/// A label in a pattern calls a getter. Any other refers to nothing.
pub(super) fn label<'a>(name: Node<'_>) -> Option<Meaning<'a>> {
    let is_in_pattern = || {
        name.ancestors()
            .nth(2)
            .is_some_and(|holder| holder.is(Kind::Pattern))
    };
    name.is_label().then(|| {
        if is_in_pattern() {
            Meaning::OfValue
        } else {
            Meaning::Label
        }
    })
}
