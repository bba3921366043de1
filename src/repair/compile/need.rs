//! The names that a library uses and cannot see.

use indexmap::IndexMap;
use itertools::Itertools;

use super::site::{Site, all_sites};
use crate::{
    diagnose::{Problem, explain::Situation},
    project::Codebase,
    semantic::Symbol,
    syntax::{DeclarationKind, Node, Source},
};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Need<'a> {
    pub name: &'a str,
    /// What an import could supply, under which prefix. `json.decode` needs `json`, or `decode` under that prefix.
    pub ways: Vec<(Option<&'a str>, Symbol<'a>)>,
    /// Whether it is called with a string first, which tells a `log` of messages from a logarithm.
    pub takes_text: bool,
}

/// Each library with what it lacks. The needs of a part, even a generated one, are its library's.
pub fn needs(situation: Situation<'_>) -> Vec<(&Source, Vec<Need<'_>>)> {
    let code = situation.code;
    let mut by_file: IndexMap<_, (&Source, Vec<Need<'_>>)> = IndexMap::new();
    for site in all_sites(situation) {
        by_file
            .entry(site.source.path())
            .or_insert((site.source, Vec::new()))
            .1
            .extend(need_at(code, site));
    }
    let mut by_library: IndexMap<_, (&Source, Vec<Need<'_>>)> = IndexMap::new();
    for (file, needs) in by_file.into_values() {
        let library = code.library_of(file);
        let known = &mut by_library
            .entry(library.path())
            .or_insert((library, Vec::new()))
            .1;
        let unmet = needs
            .into_iter()
            .unique()
            .filter(|need| !known.contains(need) && !need.is_met(code, library));
        known.extend(unmet.collect_vec());
    }
    by_library
        .into_values()
        .filter(|(library, needs)| !needs.is_empty() && !code.is_generated(library.path()))
        .collect()
}

impl<'a> Need<'a> {
    pub fn of_name(name: &'a str) -> Self {
        Self {
            name,
            ways: vec![(None, Symbol::Name(name))],
            takes_text: false,
        }
    }

    pub fn is_met(&self, code: &Codebase, library: &Source) -> bool {
        self.ways
            .iter()
            .any(|(prefix, symbol)| code.can_see(library, *prefix, *symbol))
    }
}

fn need_at<'a>(code: &'a Codebase, site: Site<'a>) -> Option<Need<'a>> {
    let name = match site.problem {
        Problem::Undefined { .. } => site.unknown_name()?,
        Problem::NotConstant => {
            Some(site.word()).filter(|word| !word.is_empty() && !is_bound_around(site, word))?
        }
        _ => return None,
    };
    let is_prefix = |word: &str| {
        code.library_of(site.source).has_prefix(word)
            || matches!(site.problem, Problem::Undefined { name, .. } if name.starts_with(word) && name.contains('.') && word.starts_with(char::is_lowercase))
    };
    let ways = match site.receiver() {
        Some(prefix) if is_prefix(prefix) => vec![(Some(prefix), Symbol::Name(name))],
        Some(_) => may_be_extension_member(code, site)
            .then_some((None, Symbol::Member(name)))
            .into_iter()
            .collect(),
        None => {
            let under_prefix = site
                .selected()
                .filter(|_| !name.starts_with(char::is_uppercase));
            let enclosing = site.node().and_then(Node::enclosing_type);
            let on_this = enclosing.filter(|owner| owner.kind() == DeclarationKind::Extension);
            let others = [
                under_prefix.map(|member| (Some(name), Symbol::Name(member))),
                on_this.map(|_| (None, Symbol::Member(name))),
            ];
            std::iter::once((None, Symbol::Name(name)))
                .chain(others.into_iter().flatten())
                .collect()
        }
    };
    let takes_text = site
        .after_word()
        .strip_prefix('(')
        .is_some_and(|rest| rest.trim_start().starts_with(['\'', '"']));
    (!ways.is_empty()).then_some(Need {
        name,
        ways,
        takes_text,
    })
}

/// No dependency extends one of the project's own plain classes.
fn may_be_extension_member(code: &Codebase, site: Site<'_>) -> bool {
    let is_plain = site
        .owner(code)
        .is_some_and(|owner| owner.supertypes().next().is_none());
    let is_extended = || {
        !code
            .sources_where(|file| Symbol::Member(site.word()).declared_in(file).is_some())
            .is_empty()
    };
    matches!(
        site.problem,
        Problem::Undefined {
            in_type: Some(_),
            ..
        }
    ) && (!is_plain || is_extended())
}

fn is_bound_around(site: Site<'_>, name: &str) -> bool {
    let mut in_scope = site.node().into_iter().flat_map(Node::in_scope);
    in_scope.any(|scoped| scoped.binding.name() == name)
}
