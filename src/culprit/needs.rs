//! Which parts have to be undone together for the code to compile. It is a guess from names, and only steers the search.

use itertools::Itertools;
use petgraph::{
    Direction,
    algo::kosaraju_scc,
    graph::{DiGraph, NodeIndex},
    visit::NodeFiltered,
};

use super::{
    parts::{Extent, Part, Parts, Set},
    version::{Heading, Role, Side},
};
use crate::{
    project::Codebase,
    semantic::Target,
    syntax::{Declaration, DeclarationKind},
};

/// An edge leads from a part to one that must be undone with it.
pub struct Needs(DiGraph<(), (), usize>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Age {
    Old,
    New,
}

impl Age {
    fn side<'p, 'a>(self, part: &'p Part<'a>) -> &'p Side<'a> {
        part.sides()[self as usize]
    }
}

impl Needs {
    pub fn among(parts: &Parts<'_>) -> Self {
        let mut needs = Self::unlinked(parts.iter().count());
        for age in [Age::Old, Age::New] {
            needs.link_names(parts, age);
            needs.link_directives(parts, age);
        }
        needs.link_moves(parts);
        needs
    }

    pub fn unlinked(count: usize) -> Self {
        let mut graph = DiGraph::default();
        (0..count).for_each(|_| _ = graph.add_node(()));
        Self(graph)
    }

    pub fn add(&mut self, part: usize, needed: usize) {
        if part != needed {
            self.0.add_edge(part.into(), needed.into(), ());
        }
    }

    /// `seeds`, and those of `pool` that they need.
    pub fn closure(&self, seeds: impl IntoIterator<Item = usize>, pool: &Set) -> Set {
        self.spread(seeds, pool, Direction::Outgoing)
    }

    /// `pool` without `seeds` and what needs them.
    pub fn without(&self, seeds: impl IntoIterator<Item = usize>, pool: &Set) -> Set {
        pool - &self.spread(seeds, pool, Direction::Incoming)
    }

    /// `pool` in groups whose parts all need each other.
    pub fn groups(&self, pool: &Set) -> Vec<Set> {
        let among = NodeFiltered::from_fn(&self.0, |part: NodeIndex<usize>| {
            pool.contains(&part.index())
        });
        let group = |nodes: Vec<_>| nodes.into_iter().map(NodeIndex::index).collect();
        kosaraju_scc(&among).into_iter().map(group).collect()
    }

    pub fn of(&self, part: usize) -> impl Iterator<Item = usize> {
        self.0.neighbors(part.into()).map(NodeIndex::index).unique()
    }

    fn spread(&self, seeds: impl IntoIterator<Item = usize>, pool: &Set, way: Direction) -> Set {
        let (mut found, mut unvisited) = (Set::new(), Vec::from_iter(seeds));
        while let Some(part) = unvisited.pop() {
            if pool.contains(&part) && found.insert(part) {
                unvisited.extend(
                    self.0
                        .neighbors_directed(part.into(), way)
                        .map(NodeIndex::index),
                );
            }
        }
        found
    }

    /// Old code needs its old declarations back. A new declaration goes only with the new code that uses it.
    fn link(&mut self, age: Age, provider: usize, user: usize, is_mutual: bool) {
        if age == Age::Old || is_mutual {
            self.add(user, provider);
        }
        if age == Age::New || is_mutual {
            self.add(provider, user);
        }
    }

    fn link_names(&mut self, parts: &Parts<'_>, age: Age) {
        let uses = parts
            .iter()
            .flat_map(|(index, part)| age.side(part).names.iter().map(move |name| (*name, index)));
        let (users, code) = (uses.into_group_map(), [parts.base, parts.now][age as usize]);
        let generated =
            parts.such_that(|part| part.hunks.len() > 1 && parts.now.is_generated(part.path));
        for (provider, part) in parts.iter() {
            let is_used = |heading: &&Heading<'_>| {
                !generated.contains(&provider) || heading.key == heading.name
            };
            for heading in age.side(part).declares.iter().filter(is_used) {
                for &user in users.get(heading.name).into_iter().flatten() {
                    let side = age.side(&parts[user]);
                    if is_in_scope(heading, part, &parts[user], side)
                        && !is_mere_namesake(code, heading, side)
                    {
                        let is_mutual = generated.contains(&user) || is_tied(heading, side);
                        self.link(age, provider, user, is_mutual);
                    }
                }
            }
        }
    }

    fn link_directives(&mut self, parts: &Parts<'_>, age: Age) {
        let files = parts.iter().filter(|(_, part)| part.extent == Extent::File);
        let files = files
            .map(|(index, part)| (part.path, index))
            .into_group_map();
        let strangers = parts
            .iter()
            .filter(|(_, part)| age.side(part).has_own_names && !part.is_directive());
        let strangers = strangers
            .map(|(index, part)| (part.library, index))
            .into_group_map();
        for (index, part) in parts.iter() {
            let targets = &age.side(part).targets;
            for target in targets {
                if let Target::File(path) = target {
                    for &file in files.get(path).into_iter().flatten() {
                        self.link(age, file, index, age == Age::Old);
                    }
                }
            }
            if part.is_directive() && !targets.is_empty() {
                for &user in strangers.get(part.library).into_iter().flatten() {
                    self.link(age, index, user, false);
                }
            }
        }
    }

    /// What has left one place and come to another must not end up in both, or in neither.
    fn link_moves(&mut self, parts: &Parts<'_>) {
        let declared = |age: Age| {
            let own = parts.iter().filter(|(_, part)| !part.is_directive());
            let headings = own.flat_map(move |(index, part)| {
                let headings = age.side(part).declares.iter();
                headings.map(move |heading| {
                    (
                        (
                            &heading.key,
                            heading.key.starts_with('_').then_some(part.library),
                        ),
                        index,
                    )
                })
            });
            headings.into_group_map()
        };
        let (left, come) = (declared(Age::Old), declared(Age::New));
        for (key, from) in &left {
            for (from, to) in from
                .iter()
                .cartesian_product(come.get(key).into_iter().flatten())
            {
                self.link(Age::Old, *from, *to, true);
            }
        }
        let by_file = parts
            .iter()
            .map(|(index, part)| (part.path, index))
            .into_group_map();
        for (path, origin) in &parts.origins {
            let Some(&[deleted]) = by_file.get(origin).map(Vec::as_slice) else {
                continue;
            };
            for &inside in &by_file[path] {
                self.link(
                    Age::New,
                    deleted,
                    inside,
                    parts[inside].extent == Extent::File,
                );
            }
        }
    }
}

fn is_in_scope(
    heading: &Heading<'_>,
    provider: &Part<'_>,
    user: &Part<'_>,
    side: &Side<'_>,
) -> bool {
    match heading.role {
        Role::Local => side.holder == Some(heading.declaration),
        _ => !heading.name.starts_with('_') || provider.library == user.library,
    }
}

/// Whether `user` has the name of a member only because it declares one too, in a type of another family line.
fn is_mere_namesake(code: &Codebase, heading: &Heading<'_>, user: &Side<'_>) -> bool {
    fn owner_of<'a>(heading: &Heading<'a>) -> Option<Declaration<'a>> {
        heading
            .declaration
            .owner()
            .filter(|_| heading.role == Role::Declaration)
    }
    let only_declares = |own: &&Heading<'_>| {
        own.name == heading.name
            && own
                .declaration
                .node()
                .names()
                .filter(|name| *name == own.name)
                .count()
                == 1
    };
    let namesakes = user.declares.iter().filter(only_declares);
    let mut owners = namesakes
        .filter_map(owner_of)
        .cartesian_product(owner_of(heading));
    owners.any(|(one, other)| {
        one != other && !code.inherits(one, &[other.name()]) && !code.inherits(other, &[one.name()])
    })
}

/// Whether the declaration cannot do without this use of it either.
fn is_tied(heading: &Heading<'_>, user: &Side<'_>) -> bool {
    let is_held_by = |kind| user.holder.is_some_and(|holder| holder.is(kind));
    let is_in_same_type = user.holder.and_then(Declaration::owner) == heading.declaration.owner();
    match (heading.role, heading.declaration.kind()) {
        _ if heading.is_reshaped => true,
        (Role::Declaration, DeclarationKind::Variable) => {
            is_in_same_type && is_held_by(DeclarationKind::Constructor)
        }
        (Role::Declaration, DeclarationKind::EnumValue) => user.starts_a_case,
        _ => false,
    }
}
