//! The widgets and logic classes of a package, and what each must be given.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use rayon::prelude::*;
use serde::Serialize;

use crate::{
    path::RelPath,
    project::Codebase,
    semantic::{library::Role, value::is_plain},
    syntax::{Declaration, DeclarationKind, Node, Source},
    wiring::{self, Need},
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
        let signs = || Role::LookupSign.all();
        let may_find = |source: &&&Source| signs().any(|sign| source.text().contains(sign));
        let files = sources.par_iter().filter(may_find);
        let names = files.flat_map_iter(|source| source.declared_names());
        let mut finders: HashSet<&str> = names.map(|name| &**name).collect();
        for sign in signs() {
            finders.insert(sign);
        }
        Self { code, finders }
    }

    pub fn read(&self, root: Node<'_>) -> Vec<Draft> {
        let mut classes = root.declarations().collect_vec();
        classes.retain(|found| found.kind() == DeclarationKind::Class);
        let draft = |class: Declaration<'_>| {
            let is_state = |other: &&Declaration<'_>| state_of(**other) == Some(class.name());
            let parts = [&class].into_iter().chain(classes.iter().filter(is_state));
            let looked_up = parts.flat_map(|part| self.looked_up(*part));
            let mut routines = class.members().filter(|member| member.function().is_some());
            Draft {
                has_behaviour: routines.any(|routine| !Role::Equality.has(routine.name())),
                class: Class {
                    name: class.name().to_owned(),
                    path: root.source().path().clone(),
                    line: class.name_node().unwrap_or(class.node()).line(),
                    kind: ClassKind::Logic,
                    extends: class.superclass().map(|above| above.type_name().into()),
                    needs: given(self.code, class).chain(looked_up).unique().collect(),
                },
            }
        };
        let is_listed = |class: &Declaration<'_>| !class.is_private() && state_of(*class).is_none();
        classes
            .iter()
            .copied()
            .filter(is_listed)
            .map(draft)
            .collect()
    }

    fn looked_up(&self, class: Declaration<'_>) -> Vec<Injected> {
        // Resolving every name would parse each file again.
        let is_finder = |name: &&str| self.finders.contains(name);
        let calls = class.node().calls().filter(|call| {
            call.type_arguments().is_some()
                || call.names().first().is_some_and(is_finder)
                || Role::UntypedLookup.has(call.name())
        });
        let needs = calls.filter_map(|call| wiring::looked_up_by(self.code, call));
        let inherited = wiring::inherited_need(class).into_iter();
        inherited.chain(needs).filter_map(injected).collect()
    }
}

/// The widget that a `State` class belongs to.
fn state_of(class: Declaration<'_>) -> Option<&str> {
    let written = class.superclass()?;
    let widget = written.type_parameters().next()?.type_name();
    Role::WidgetState.has(written.type_name()).then_some(widget)
}

/// The objects that the first constructor requires. Numbers, strings and callbacks are data, not dependencies.
fn given(code: &Codebase, class: Declaration<'_>) -> impl Iterator<Item = Injected> {
    let mut members = class.members();
    let first = members.find(|member| member.kind() == DeclarationKind::Constructor);
    let types = first.map_or(Vec::new(), |first| code.required_types(first));
    types
        .into_iter()
        .filter(|type_| !is_plain(type_) && !matches!(type_.name(), "Key" | "Widget"))
        .map(|type_| Injected {
            type_: type_.to_string(),
            through: "constructor",
        })
}

fn injected(need: Need) -> Option<Injected> {
    let (type_, through) = match need {
        Need::Provided(type_) => (type_.to_string(), "provider"),
        Need::Service(locator, type_) => (type_.to_string(), locator.library()),
        Need::Store(state) => (format!("Store<{state}>"), "provider"),
        Need::ProviderScope => ("ProviderScope".to_owned(), "ancestor"),
        Need::Inherited(type_) => (type_.to_string(), "ancestor"),
        Need::Localizations(class) => (class, "ancestor"),
        _ => return None,
    };
    Some(Injected { type_, through })
}

/// Tells the widgets from the rest, and leaves out classes that only hold data.
pub(super) fn settle(drafts: Vec<Draft>) -> Vec<Class> {
    let parents: HashMap<String, String> = drafts
        .iter()
        .filter_map(|draft| Some((draft.class.name.clone(), draft.class.extends.clone()?)))
        .collect();
    let settled = |mut draft: Draft| {
        let above = std::iter::successors(draft.class.extends.as_ref(), |name| parents.get(*name));
        let mut above = above.take(parents.len());
        if above.any(|name| Role::WidgetBase.has(name)) {
            draft.class.kind = ClassKind::Widget;
        }
        (draft.has_behaviour || draft.class.kind == ClassKind::Widget).then_some(draft.class)
    };
    drafts.into_iter().filter_map(settled).collect()
}
