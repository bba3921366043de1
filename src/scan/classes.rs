//! The widgets and logic classes of a package, and what each must be given.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use crate::{
    path::RelPath,
    project::{Codebase, base_name},
    syntax::{Call, Declaration, DeclarationKind, Node, Source},
    wiring::{self, Locator, Need, widget},
};

#[derive(Debug, Serialize)]
pub struct Class {
    pub name: String,
    pub path: RelPath,
    pub line: usize,
    pub kind: ClassKind,
    pub extends: Option<String>,
    pub needs: Vec<Injected>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ClassKind {
    Widget,
    Logic,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Injected {
    #[serde(rename = "type")]
    pub type_: String,
    pub through: &'static str,
}

/// A class as its own file shows it. Whether it is a widget may depend on other files.
pub(super) struct Draft {
    class: Class,
    has_behaviour: bool,
}

pub(super) struct Reader<'a> {
    code: &'a Codebase,
    /// The names that may be a get_it instance or have an `of` that looks something up.
    finders: HashSet<&'a str>,
}

impl<'a> Reader<'a> {
    pub fn new(code: &'a Codebase, sources: &[&'a Source]) -> Self {
        let may_find = |source: &&&Source| {
            ["GetIt", "InheritedWidgetOfExactType", "Localizations.of<"]
                .iter()
                .any(|it| source.text().contains(it))
        };
        let names = sources
            .par_iter()
            .filter(may_find)
            .flat_map_iter(|source| source.declared_names());
        Self {
            code,
            finders: names.map(|name| &**name).collect(),
        }
    }

    pub fn read(&self, root: Node<'_>) -> Vec<Draft> {
        let classes = root
            .declarations()
            .filter(|it| it.kind() == DeclarationKind::Class)
            .collect_vec();
        let draft = |class: &Declaration<'_>| {
            let states = classes
                .iter()
                .filter(|it| state_of(**it) == Some(class.name()));
            let looked_up = [class]
                .into_iter()
                .chain(states)
                .flat_map(|part| self.looked_up(*part));
            let is_code = |it: Declaration<'_>| it.function().is_some() && it.name() != "props";
            Draft {
                has_behaviour: class.members().any(is_code),
                class: Class {
                    name: class.name().to_owned(),
                    path: root.source().path().clone(),
                    line: class.name_node().unwrap_or(class.node()).line(),
                    kind: ClassKind::Logic,
                    extends: class.superclass().map(|it| it.type_name().to_owned()),
                    needs: given(*class).chain(looked_up).unique().collect(),
                },
            }
        };
        classes
            .iter()
            .filter(|it| !it.is_private() && state_of(**it).is_none())
            .map(draft)
            .collect()
    }

    fn looked_up(&self, class: Declaration<'_>) -> Vec<Injected> {
        // Resolving every name would parse each file again.
        let may_look_up = |call: &Call<'_>| {
            call.type_arguments().is_some()
                || matches!(call.name(), "select" | "find" | "Consumer")
                || call
                    .names()
                    .first()
                    .is_some_and(|name| self.finders.contains(name) || *name == "GetIt")
        };
        let calls = class
            .node()
            .calls()
            .filter(may_look_up)
            .filter_map(|it| wiring::looked_up_by(self.code, it));
        wiring::inherited_need(class)
            .into_iter()
            .chain(calls)
            .filter_map(injected)
            .collect()
    }
}

/// The widget that a `State` class belongs to.
fn state_of(class: Declaration<'_>) -> Option<&str> {
    let written = class
        .superclass()
        .filter(|it| matches!(it.type_name(), "State" | "ConsumerState"))?;
    Some(written.type_parameters().next()?.type_name())
}

/// The objects that the first constructor requires. Numbers, strings and callbacks are data, not dependencies.
fn given(class: Declaration<'_>) -> impl Iterator<Item = Injected> {
    let constructor = class
        .members()
        .find(|it| it.kind() == DeclarationKind::Constructor);
    let parameters = constructor.map(Declaration::parameters).unwrap_or_default();
    let types = parameters
        .into_iter()
        .filter(|it| it.is_required)
        .filter_map(move |it| it.type_.or_else(|| class.member(it.name)?.type_()));
    let objects = types
        .map(Node::text)
        .filter(|it| !wiring::is_plain(it) && !matches!(base_name(it), "Key" | "Widget"));
    objects.map(|type_| Injected {
        type_: type_.to_owned(),
        through: "constructor",
    })
}

fn injected(need: Need) -> Option<Injected> {
    let (type_, through) = match need {
        Need::Provided(type_) => (type_, "provider"),
        Need::Service(Locator::GetIt, type_) => (type_, "get_it"),
        Need::Service(Locator::GetX, type_) => (type_, "GetX"),
        Need::Store(state) => (format!("Store<{state}>"), "provider"),
        Need::ProviderScope => ("ProviderScope".to_owned(), "ancestor"),
        Need::Inherited(type_) | Need::Localizations(type_) => (type_, "ancestor"),
        _ => return None,
    };
    Some(Injected { type_, through })
}

/// Tells the widgets from the rest, and leaves out classes that only hold data.
pub(super) fn settle(drafts: Vec<Draft>) -> Vec<Class> {
    let parents: HashMap<String, String> = drafts
        .iter()
        .filter_map(|it| Some((it.class.name.clone(), it.class.extends.clone()?)))
        .collect();
    let settled = |Draft {
                       class,
                       has_behaviour,
                   }| {
        let above = std::iter::successors(class.extends.as_ref(), |name| parents.get(*name));
        match above.take(parents.len()).any(|name| widget::is_base(name)) {
            true => Some(Class {
                kind: ClassKind::Widget,
                ..class
            }),
            false => has_behaviour.then_some(class),
        }
    };
    drafts.into_iter().filter_map(settled).collect()
}
