//! The one place where the model forks on the language. Each has a folder, and a [`Room`] that leads into it.

use super::{
    dart::{
        self,
        exports::{Exports, Found, Prefixes},
    },
    effect::Ability,
    javascript::{effects, modules},
    meaning::Target,
    mention::Mention,
};
use crate::{
    path::RelPath,
    project::Codebase,
    syntax::{Declaration, Language, Node, Source},
};

pub struct Room {
    /// Where a URI points that is written in a file.
    pub resolve: fn(&Codebase, &RelPath, &str) -> Target,
    /// What a name means at the top level of a file.
    pub top_level: for<'a> fn(&Exports<'a>, &'a Source, &str, Prefixes<'_>) -> Vec<Found<'a>>,
    /// The members of a name that no class declares, given the files that are imported at any depth.
    pub added_members: for<'a> fn(&Exports<'a>, &[&'a Source], Node<'a>) -> Vec<Declaration<'a>>,
    /// How a name may reach outside the test.
    pub breach: for<'a> fn(&Exports<'a>, &Mention<'a>) -> Option<String>,
    pub outside: fn() -> &'static [Ability],
    pub chance: fn() -> &'static [Ability],
    /// Whether a member can be named without `this`.
    pub has_implicit_this: bool,
    /// Whether one name stands both for a module and for its default export.
    pub prefix_is_default_export: bool,
}

const DART: Room = Room {
    resolve: dart::uri::resolve,
    top_level: |exports, source, name, fits| exports.top_level(source, name, fits),
    added_members: |exports, _, name| exports.extension_members(name.source(), name.text()),
    breach: dart::containment::breach,
    outside: || &dart::library::OUTSIDE,
    chance: || &dart::library::CHANCE,
    has_implicit_this: true,
    prefix_is_default_export: false,
};

const JAVASCRIPT: Room = Room {
    resolve: modules::resolve,
    top_level: |exports, source, name, _| {
        Vec::from_iter(modules::definition(exports.code, source, name).map(Found::directly))
    },
    added_members: |_, imported, name| modules::assigned_members(imported, name.text()),
    breach: |_, mention| Some(mention.listed_in(effects::OUTSIDE)?.predicate().to_owned()),
    outside: || effects::OUTSIDE,
    chance: || effects::CHANCE,
    has_implicit_this: false,
    prefix_is_default_export: true,
};

impl Room {
    pub fn of(source: &Source) -> &'static Self {
        Self::of_language(source.language())
    }

    /// The project's top-level declaration that `name` means in `source`, under any import prefix.
    pub fn definition<'a>(
        exports: &Exports<'a>,
        source: &'a Source,
        name: &str,
    ) -> Option<Declaration<'a>> {
        let found = (Self::of(source).top_level)(exports, source, name, &|_| true);
        Some(found.first()?.declaration)
    }

    pub fn of_language(language: Option<Language>) -> &'static Self {
        match language {
            Some(Language::JavaScript) => &JAVASCRIPT,
            Some(Language::Dart) | None => &DART,
        }
    }
}

/// What reaches outside in a file's language.
pub fn outside_table(source: &Source) -> &'static [Ability] {
    (Room::of(source).outside)()
}

/// What depends on chance in a file's language.
pub fn chance_table(source: &Source) -> &'static [Ability] {
    (Room::of(source).chance)()
}
