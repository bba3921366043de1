//! The names that a library uses and cannot see.

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::site::{Site, all_sites};
use crate::{
    diagnose::{Problem, explain::Situation},
    project::Codebase,
    semantic::Symbol,
    syntax::{DeclarationKind, Node, Source},
};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Missing<'a> {
    pub name: &'a str,
    /// What an import could supply, under which prefix. `json.decode` needs `json`, or `decode` under that prefix.
    pub ways: Vec<(Option<&'a str>, Symbol<'a>)>,
    /// Whether it is called with a string first, which tells a `log` of messages from a logarithm.
    pub takes_text: bool,
}

/// Each library with what it lacks. The needs of a part, even a generated one, are its library's.
pub fn missing_names(situation: Situation<'_>) -> Vec<(&Source, Vec<Missing<'_>>)> {
    let code = situation.code;
    let (mut libraries, mut by_library) = (HashMap::new(), IndexMap::new());
    for site in all_sites(situation) {
        let known = libraries.entry(site.source.path());
        let library = *known.or_insert_with(|| code.library_of(site.source));
        let entry = by_library.entry(library.path());
        let (_, needs) = entry.or_insert((library, IndexSet::new()));
        needs.extend(need_at(code, site));
    }
    let unmet = by_library.into_values().map(|(library, mut needs)| {
        needs.retain(|need| !need.is_met(code, library));
        (library, Vec::from_iter(needs))
    });
    unmet
        .filter(|(library, needs)| !needs.is_empty() && !code.is_generated(library.path()))
        .collect()
}

/// All that an import could supply for `needs`.
pub fn symbols_of<'n, 'a: 'n>(needs: impl IntoIterator<Item = &'n Missing<'a>>) -> Vec<Symbol<'a>> {
    let ways = needs.into_iter().flat_map(|need| &need.ways);
    ways.map(|(_, symbol)| *symbol).unique().collect()
}

pub fn files_declaring<'a>(code: &'a Codebase, symbols: &[Symbol<'_>]) -> Vec<&'a Source> {
    code.sources_where(|file| {
        symbols
            .iter()
            .any(|symbol| symbol.declared_in(file).is_some())
    })
}

impl<'a> Missing<'a> {
    pub fn of_name(name: &'a str) -> Self {
        Self {
            name,
            ways: vec![(None, Symbol::Name(name))],
            takes_text: false,
        }
    }

    pub fn is_met(&self, code: &Codebase, library: &Source) -> bool {
        let mut ways = self.ways.iter();
        ways.any(|(prefix, symbol)| code.can_see(library, *prefix, *symbol))
    }
}

fn need_at<'a>(code: &'a Codebase, site: Site<'a>) -> Option<Missing<'a>> {
    let name = match site.problem {
        Problem::Undefined { .. } => site.unknown_name()?,
        Problem::NotConstant
            if site
                .node()
                .is_some_and(|node| is_bound_at(node, site.word())) =>
        {
            return None;
        }
        Problem::NotConstant => Some(site.word()).filter(|word| !word.is_empty())?,
        _ => return None,
    };
    let is_prefix = |word: &str| {
        let is_reported = matches!(site.problem, Problem::Undefined { name, .. }
            if name.starts_with(word) && name.contains('.'));
        code.library_of(site.source).has_prefix(word)
            || is_reported && word.starts_with(char::is_lowercase)
    };
    let mut need = Missing::of_name(name);
    match site.receiver() {
        Some(prefix) if is_prefix(prefix) => need.ways = vec![(Some(prefix), Symbol::Name(name))],
        Some(_) if !may_be_extension_member(code, site) => return None,
        Some(_) => need.ways = vec![(None, Symbol::Member(name))],
        None => {
            if let Some(member) = site
                .selected()
                .filter(|_| !name.starts_with(char::is_uppercase))
            {
                need.ways.push((Some(name), Symbol::Name(member)));
            }
            let owner = site.node().and_then(Node::enclosing_type);
            if owner.is_some_and(|owner| owner.kind() == DeclarationKind::Extension) {
                need.ways.push((None, Symbol::Member(name)));
            }
        }
    }
    let arguments = site.after_word().strip_prefix('(');
    need.takes_text = arguments.is_some_and(|rest| rest.trim_start().starts_with(['\'', '"']));
    Some(need)
}

/// No dependency extends one of the project's own plain classes.
fn may_be_extension_member(code: &Codebase, site: Site<'_>) -> bool {
    let owner = site.owner(code);
    let is_plain = owner.is_some_and(|owner| owner.supertypes().next().is_none());
    matches!(site.problem, Problem::Undefined { in_type, .. } if in_type.is_some())
        && (!is_plain || !files_declaring(code, &[Symbol::Member(site.word())]).is_empty())
}

pub fn is_bound_at(place: Node<'_>, name: &str) -> bool {
    place.in_scope().any(|scoped| scoped.binding.name() == name)
}
