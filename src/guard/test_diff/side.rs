//! The test code on one side of a patch.

use std::{collections::HashSet, iter, rc::Rc};

use super::{
    claim::Claim,
    link::{Link, chain_around},
};
use crate::{
    guard::prelude::*,
    project::Codebase,
    semantic::{Meaning, Memo, Semantics, assertions_in, uses_of},
    syntax::{Binding, TestBlockKind},
};

/// How many variables and helpers are read for one expression.
const MAX_SOURCES: usize = 40;

pub struct Side<'a> {
    pub code: &'a Codebase,
    model: Semantics<'a>,
    meanings: Memo<Node<'a>, Meaning<'a>>,
    reads: Memo<Node<'a>, Rc<[Node<'a>]>>,
    sources: Memo<Node<'a>, Vec<Node<'a>>>,
    values: Memo<Declaration<'a>, Vec<Node<'a>>>,
    assertions: Memo<Node<'a>, Vec<Node<'a>>>,
    namesakes: Memo<&'a str, Vec<Declaration<'a>>>,
}

impl<'a> Side<'a> {
    pub fn new(code: &'a Codebase) -> Self {
        let (meanings, reads, sources, values, assertions, namesakes) = Default::default();
        Self {
            code,
            model: Semantics::new(code),
            meanings,
            reads,
            sources,
            values,
            assertions,
            namesakes,
        }
    }

    fn meaning(&self, name: Node<'a>) -> Meaning<'a> {
        self.meanings.get(name, || self.model.meaning(name))
    }

    pub fn is_from_library(&self, name: Node<'a>) -> bool {
        !self.meaning(name).is_in_project()
    }

    pub fn declaration(&self, name: Node<'a>) -> Option<Declaration<'a>> {
        self.meaning(name).declarations().first().copied()
    }

    /// Like [`Self::declaration`], but also for a parameter or the variable of a loop.
    pub fn binding(&self, name: Node<'a>) -> Option<Binding<'a>> {
        match self.meaning(name) {
            Meaning::Local(binding) => Some(binding),
            _ => self.declaration(name).map(Binding::Declared),
        }
    }

    /// All that the project declares under a name.
    pub fn namesakes(&self, name: &'a str) -> Vec<Declaration<'a>> {
        self.namesakes
            .get(name, || self.code.declarations_named(name))
    }

    /// Where the value that is declared as `name` is read: in `scope`, or else in any test code.
    pub fn reads(&self, name: Node<'a>, scope: Option<Node<'a>>) -> Rc<[Node<'a>]> {
        let means_other = |used: Node<'a>| {
            let own = self.binding(used).map(Binding::node);
            own.is_some_and(|own| {
                !own.contains(name) && scope.is_none_or(|scope| scope.contains(own))
            })
        };
        let is_set = |used: Node<'a>| {
            let is_target = |around: Node<'a>| {
                around
                    .assigned()
                    .is_some_and(|target| target.text() == used.text() && target.contains(used))
            };
            used == name
                || used.is_declared_here()
                || used.is_label()
                || used.ancestors().take(3).any(is_target)
        };
        let code = self.code;
        self.reads.get(name, || {
            let namesakes = match scope {
                Some(scope) => scope
                    .identifiers()
                    .filter(|used| used.text() == name.text() && used.is_bare_name())
                    .collect_vec(),
                None => uses_of(code, name.text(), |path| code.is_test_code(path)).collect_vec(),
            };
            namesakes
                .into_iter()
                .filter(|used| !is_set(*used) && !means_other(*used))
                .collect()
        })
    }

    /// What test code declares under a name. A member of a value counts if only test code has one so named.
    pub fn helper(&self, name: Node<'a>) -> Option<Declaration<'a>> {
        let is_test_code = |found: &Declaration<'a>| self.code.is_test_code(found.path());
        match self.meaning(name) {
            Meaning::OfValue => {
                let namesakes = self.namesakes(name.text());
                let members = namesakes
                    .into_iter()
                    .filter(|found| found.owner().is_some())
                    .collect_vec();
                let is_own = |found: &Declaration<'a>| is_test_code(found) && !found.is_override();
                members
                    .first()
                    .copied()
                    .filter(|_| members.iter().all(is_own))
            }
            meaning => meaning.declarations().first().copied().filter(is_test_code),
        }
    }

    /// What the app declares under a name.
    pub fn in_app(&self, name: Node<'a>) -> Option<Declaration<'a>> {
        self.declaration(name)
            .filter(|found| !self.code.is_test_code(found.path()))
    }

    /// The expression, then the values of the variables and the bodies of the helpers that it leads to.
    pub fn sources(&self, expression: Node<'a>) -> Vec<Node<'a>> {
        self.sources.get(expression, || {
            let (mut sources, mut next) = (vec![expression], 0);
            let mut seen = HashSet::new();
            while let Some(source) = sources.get(next).filter(|_| next < MAX_SOURCES) {
                let names = source.bare_names().filter(|name| !name.is_declared_here());
                let fresh = names
                    .filter_map(|name| self.helper(name))
                    .filter(|found| seen.insert(*found));
                for found in fresh.collect_vec() {
                    sources.extend(
                        self.values
                            .get(found, || values_of(found).take(MAX_SOURCES).collect()),
                    );
                }
                next += 1;
            }
            sources
        })
    }

    /// Whether the expression is a variable or a helper of the tests that gives a matcher.
    pub fn names_matcher(&self, expression: Node<'a>) -> bool {
        let value = |node: &Node<'a>| {
            let found = self.helper(Link::of(*node)?.name)?;
            found
                .function()
                .map_or(found.value(), |function| function.result())
        };
        let mut behind = iter::successors(Some(expression), value).take(MAX_SOURCES);
        // A matcher is not read here, since it may be made of this very helper.
        behind.any(|node| {
            let first = Link::chain(node).first().map(|link| link.name);
            first.is_some_and(|name| self.matcher(name).is_some())
        })
    }

    /// The outermost matchers in an expression and in what it leads to.
    pub fn matchers_behind(&self, expression: Node<'a>) -> Vec<Claim<'a>> {
        let sources = self.sources(expression).into_iter();
        let parts = sources
            .flat_map(|source| source.descendants_entering(|part| self.matcher(part).is_none()));
        parts.filter_map(|part| self.matcher(part)).collect()
    }

    /// The outermost assertions in some code, be they a library's or calls of helpers that assert.
    pub fn assertions(&self, code: Node<'a>) -> Vec<Node<'a>> {
        self.assertions.get(code, || {
            let known = assertions_in(&self.model, code).into_iter();
            let of_helpers = known.filter(|(call, _)| call.as_any_test_block().is_none());
            let chains: HashSet<_> = of_helpers
                .map(|(call, _)| chain_around(call.node()))
                .collect();
            let asserts = |node: Node<'a>| match self.claim(node) {
                Some(claim) => claim.is_assertion(),
                None => chains.contains(&node),
            };
            let parts = code.descendants_entering(|node| !asserts(node));
            parts.filter(|node| asserts(*node)).collect()
        })
    }

    pub fn is_assertion(&self, node: Node<'a>) -> bool {
        match self.claim(node) {
            Some(claim) => claim.is_assertion(),
            None => node.as_call().is_some_and(|call| {
                call.as_any_test_block().is_none() && self.code.is_assertion(call)
            }),
        }
    }

    /// Whether the code declares a test or makes an assertion.
    pub fn checks_something(&self, code: Node<'a>) -> bool {
        tests_in(code).next().is_some() || !self.assertions(code).is_empty()
    }
}

/// All that a variable is given, the body of a function, or what a class stands for.
fn values_of(found: Declaration<'_>) -> impl Iterator<Item = Node<'_>> {
    let scope = found
        .node()
        .parent()
        .filter(|_| found.is(DeclarationKind::Variable));
    let assigned = scope
        .into_iter()
        .flat_map(move |scope| scope.assignments_to(found.name()));
    found
        .body()
        .or(found.value())
        .into_iter()
        .chain(assigned)
        .chain(found.supertypes())
}

pub fn is_test(node: Node<'_>) -> bool {
    let block = node.as_call().and_then(Call::as_any_test_block);
    block.is_some_and(|block| block.kind == TestBlockKind::Test)
}

pub fn tests_in(code: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    code.descendants().filter(|node| is_test(*node))
}

/// The test, hook or helper that the node is a part of.
pub fn home_of(node: Node<'_>) -> Option<Node<'_>> {
    let is_home = |around: &Node<'_>| {
        let is_block = around.as_call().and_then(Call::as_any_test_block).is_some();
        is_block
            || around
                .declared()
                .iter()
                .any(|found| found.function().is_some())
    };
    node.ancestors().skip(1).find(is_home)
}
