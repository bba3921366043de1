//! The declarations that some code leads to, found without type inference.
//!
//! A bare name means what the imports say. A name after a dot means the members so named of the types that
//! were reached, whichever of the two is seen first. So a hundred classes that share a member's name stay
//! apart: only those that the code can have made or been handed count.

mod scope;

use std::{
    collections::{HashMap, HashSet, VecDeque},
    iter,
};

use itertools::Itertools;

use self::scope::Scope;
use super::Codebase;
use crate::{
    path::Location,
    syntax::{Call, Declaration, DeclarationKind, Kind, Node, Source, TestBlockKind},
};

#[derive(Clone, Copy, Debug)]
pub struct Reached<'a> {
    pub declaration: Declaration<'a>,
    /// How many references away it is. What the starting nodes name is at 1.
    pub depth: usize,
}

impl Codebase {
    /// The types, members, functions and variables that `from` leads to, nearest first.
    /// Reaching a type does not reach all its members.
    pub fn reach<'a>(
        &'a self,
        from: impl IntoIterator<Item = Node<'a>>,
        max_depth: usize,
    ) -> Vec<Reached<'a>> {
        let from = from.into_iter().collect_vec();
        let mut walk = Walk {
            scope: Scope::around(self, from.iter().map(|node| node.source())),
            seen: HashSet::new(),
            unread: VecDeque::new(),
            selected: HashSet::new(),
            unselected: HashMap::new(),
        };
        for node in from {
            walk.read(node, 1);
        }
        let mut reached = Vec::new();
        while let Some(next) = walk
            .unread
            .pop_front()
            .filter(|next| next.depth <= max_depth)
        {
            if next.depth < max_depth {
                walk.read_declaration(next.declaration, next.depth + 1);
            }
            reached.push(next);
        }
        reached
    }

    /// The test declared at a place, then the hooks and the variables of the groups around it.
    /// Functions that it calls are left to [`Self::reach`], unless they are local ones.
    pub fn test_nodes(&self, at: &Location) -> Vec<Node<'_>> {
        let Some(start) = self.source(&at.path).and_then(|source| source.node_at(at)) else {
            return Vec::new();
        };
        let Some(test) = start.enclosing_calls().next().map(Call::node) else {
            return Vec::new();
        };
        let in_blocks = test
            .ancestors()
            .filter(|node| node.is(Kind::Block))
            .flat_map(Node::children);
        let in_file = test
            .enclosing(Kind::File)
            .into_iter()
            .flat_map(Node::children);
        let around =
            in_blocks.chain(in_file.filter(|statement| statement.is(Kind::ExpressionStatement)));
        let (mut unused, others): (Vec<_>, Vec<_>) = around
            .filter(|statement| !statement.contains(test))
            .partition(|node| !node.declared().is_empty());

        let mut nodes = vec![test];
        nodes.extend(others.into_iter().filter(|statement| is_set_up(*statement)));
        // A loop that registers the test supplies its inputs.
        let loops = test.ancestors().filter(|node| node.is(Kind::Loop));
        nodes.extend(
            loops
                .flat_map(Node::children)
                .filter(|part| !part.contains(test)),
        );
        let mut next = 0;
        while let Some(node) = nodes.get(next) {
            let names: HashSet<&str> = node.identifiers().map(Node::text).collect();
            nodes.extend(unused.extract_if(.., |local| {
                local.declared().iter().any(|it| names.contains(it.name()))
            }));
            next += 1;
        }
        nodes
    }
}

/// A hook, or a statement such as `ensureInitialized()` that runs while tests are registered.
fn is_set_up(statement: Node<'_>) -> bool {
    match statement.test_blocks().next() {
        Some(block) => !matches!(block.kind, TestBlockKind::Test | TestBlockKind::Group),
        // A call with a description is the project's own way to declare a test.
        None => !statement.calls().any(|call| {
            call.positional(0)
                .is_some_and(|first| first.is(Kind::String))
        }),
    }
}

struct Walk<'a> {
    scope: Scope<'a>,
    seen: HashSet<Declaration<'a>>,
    unread: VecDeque<Reached<'a>>,
    /// The names seen after a dot.
    selected: HashSet<&'a str>,
    /// The members of reached types, waiting for their names to be seen.
    unselected: HashMap<&'a str, Vec<Declaration<'a>>>,
}

impl<'a> Walk<'a> {
    fn add(&mut self, declaration: Declaration<'a>, depth: usize) {
        if !self.seen.insert(declaration) {
            return;
        }
        self.unread.push_back(Reached { declaration, depth });
        for member in declaration
            .members()
            .filter(|member| member.kind() != DeclarationKind::Constructor)
        {
            if self.selected.contains(member.name()) {
                self.add(member, depth);
            } else {
                self.unselected
                    .entry(member.name())
                    .or_default()
                    .push(member);
            }
        }
    }

    fn select(&mut self, name: &'a str, depth: usize) {
        self.selected.insert(name);
        for member in self.unselected.remove(name).unwrap_or_default() {
            self.add(member, depth);
        }
    }

    /// A name after a dot, which may also be that of an extension's member.
    fn select_in(&mut self, source: &'a Source, name: &'a str, depth: usize) {
        self.select(name, depth);
        for member in self.scope.extension_members(source, name) {
            self.add(member, depth);
        }
    }

    fn read_declaration(&mut self, declaration: Declaration<'a>, depth: usize) {
        if let Some(owner) = declaration
            .owner()
            .filter(|_| declaration.kind() == DeclarationKind::Constructor)
        {
            self.read_delegation(declaration, owner, depth);
        }
        let Some(body) = declaration.type_body() else {
            return self.read(declaration.node(), depth);
        };
        for part in declaration.node().children().filter(|part| *part != body) {
            self.read(part, depth);
        }
        let visible = self.scope.members_of(declaration);
        for member in declaration.members() {
            let is_named_by_project = visible[member.name()]
                .iter()
                .any(|it| !declaration.node().contains(it.node()));
            if runs_unnamed(member) || (overrides(member) && !is_named_by_project) {
                self.add(member, depth);
            }
        }
    }

    /// The constructors that one hands over to: those that it names, and the plain ones above it.
    fn read_delegation(
        &mut self,
        constructor: Declaration<'a>,
        owner: Declaration<'a>,
        depth: usize,
    ) {
        let visible = self.scope.members_of(owner);
        let names = constructor
            .node()
            .identifiers()
            .chain(owner.supertypes().flat_map(Node::identifiers));
        for member in names.filter_map(|name| visible.get(name.text())).flatten() {
            if member.kind() == DeclarationKind::Constructor && member.name() != owner.name() {
                self.add(*member, depth);
            }
        }
    }

    fn read(&mut self, node: Node<'a>, depth: usize) {
        let source = node.source();
        let locals = local_names(node);
        let owner = node.enclosing_type();
        let members = owner
            .map(|owner| self.scope.members_of(owner))
            .unwrap_or_default();
        let mut last_type: Option<Declaration<'a>> = None;
        for identifier in node.identifiers() {
            let name = identifier.text();
            let receiver =
                receiver_of(identifier).filter(|receiver| !self.scope.is_prefix(source, receiver));
            let named_type = last_type
                .take()
                .filter(|named| receiver == Some(named.name()));
            if let Some(member) = named_type.and_then(|named| named.member(name)) {
                self.add(member, depth);
            } else if receiver.is_some() {
                self.select_in(source, name, depth);
            } else if locals.contains(name) || identifier.is_argument_label() {
                continue;
            } else if let Some(own) = members
                .get(name)
                .filter(|own| own[0].kind() != DeclarationKind::Constructor)
            {
                self.select(name, depth);
                for member in own {
                    self.add(*member, depth);
                }
            } else if let Some(found) = self.scope.definition(source, name) {
                for variant in iter::once(found).chain(self.scope.variants(source, found)) {
                    self.add(variant, depth);
                    if let Some(constructor) =
                        variant.member(name).filter(|_| is_called(identifier))
                    {
                        self.add(constructor, depth);
                    }
                }
                last_type = Some(found);
            } else if owner.is_some_and(|owner| owner.kind() == DeclarationKind::Extension) {
                // It belongs to the extended value, as if `this.` stood before it.
                self.select_in(source, name, depth);
            }
        }
    }
}

/// Operators, `call`, and the field initialisers that run when an object is made.
fn runs_unnamed(member: Declaration<'_>) -> bool {
    let is_operator = !member
        .name()
        .starts_with(|c: char| c.is_alphabetic() || c == '_' || c == '$');
    is_operator
        || matches!(member.name(), "call" | "constructor")
        || (member.value().is_some() && !member.has_modifier("static"))
}

/// Such as `build` or `props`, which a framework calls.
fn overrides(member: Declaration<'_>) -> bool {
    matches!(member.name(), "build" | "createState" | "toString")
        || member
            .node()
            .tokens()
            .take_while(|token| token.text() != member.name())
            .any(|it| it.text() == "override")
}

fn local_names(node: Node<'_>) -> HashSet<&str> {
    let functions = node
        .descendants()
        .filter(|inner| inner.is(Kind::Closure) || *inner == node);
    let parameters = functions
        .filter_map(Node::as_function)
        .flat_map(|function| function.parameters());
    let variables = node
        .descendants()
        .filter(|inner| inner.is(Kind::Block))
        .flat_map(Node::declarations);
    parameters
        .map(|parameter| parameter.name)
        .chain(variables.map(Declaration::name))
        .collect()
}

/// The word before the dot that precedes a name. It is empty where an expression stands there.
fn receiver_of(identifier: Node<'_>) -> Option<&str> {
    let before =
        identifier.source().text()[..identifier.range().start].trim_end_matches([' ', '\t']);
    let before = before
        .strip_suffix('.')
        .filter(|rest| !rest.ends_with(".."))?
        .trim_end();
    let before = before
        .strip_suffix('>')
        .and_then(|rest| rest.split_at_checked(rest.rfind('<')?))
        .map_or(before, |it| it.0);
    before
        .rsplit(|c: char| !c.is_alphanumeric() && c != '_' && c != '$')
        .next()
}

fn following(identifier: Node<'_>) -> &str {
    &identifier.source().text()[identifier.range().end..]
}

fn is_called(identifier: Node<'_>) -> bool {
    following(identifier).starts_with(".new")
        || identifier
            .ancestors()
            .take(4)
            .filter_map(Node::as_call)
            .any(|call| call.name_node() == Some(identifier))
}

#[cfg(test)]
mod tests;
