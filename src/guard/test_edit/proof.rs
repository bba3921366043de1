//! What every part of the proof for one file may ask.

use std::{cell::Cell, collections::HashMap};

use crate::{
    guard::{
        assertions::{Asserter, expectations_in},
        prelude::*,
    },
    semantic::Semantics,
};

/// The proof recurses, and tries several readings of a node. These keep any input from exhausting it.
const MAX_DEPTH: usize = 150;
const MAX_STEPS: usize = 200_000;

/// What speaks against a change. It is empty if the proof holds.
pub type Objections = Vec<Objection>;

/// Finds an old node again in a new one.
type Compare = fn(&Proof<'_>, Node<'_>, Node<'_>) -> Objections;

pub struct Proof<'a> {
    pub diff: &'a CodeDiff<'a>,
    pub old_root: Node<'a>,
    pub new_root: Node<'a>,
    /// Where the rules for calls, statements and widgets hand back the nodes inside those.
    compare: Compare,
    /// The assertions of the file, on both sides of the patch.
    assertions: HashMap<Node<'a>, Asserter>,
    depth: Cell<usize>,
    steps: Cell<usize>,
}

impl<'a> Proof<'a> {
    pub fn new(diff: &'a CodeDiff<'a>, old: Node<'a>, new: Node<'a>, compare: Compare) -> Self {
        let mut assertions = expectations_in(&Semantics::new(diff.before), old);
        assertions.extend(expectations_in(&Semantics::new(diff.after), new));
        Self {
            diff,
            old_root: old,
            new_root: new,
            compare,
            assertions,
            depth: Cell::new(0),
            steps: Cell::new(0),
        }
    }

    /// Takes one step of the proof, unless it has gone too deep or too far.
    pub fn step(&self, at: Node<'_>, step: impl FnOnce() -> Objections) -> Objections {
        self.steps.set(self.steps.get() + 1);
        if self.depth.get() >= MAX_DEPTH || self.steps.get() > MAX_STEPS {
            // No other branch is tried, or a recursion would use up every step.
            self.steps.set(MAX_STEPS);
            return vec![reject(at, "the change is too intricate to prove")];
        }
        self.depth.set(self.depth.get() + 1);
        let objections = step();
        self.depth.set(self.depth.get() - 1);
        objections
    }

    /// What speaks against `new` in place of `old`.
    pub fn compare(&self, old: Node<'_>, new: Node<'_>) -> Objections {
        if old.text() == new.text() {
            return Vec::new();
        }
        self.step(new, || (self.compare)(self, old, new))
    }

    /// Whether a call in this file is an assertion.
    pub fn is_assertion(&self, call: Call<'a>) -> bool {
        self.assertions.contains_key(&call.node())
    }

    pub fn is_in_assertion(&self, node: Node<'a>) -> bool {
        let is_expectation = |label: Node<'_>| Vocabulary::of(label).expectations.has(label.text());
        node.ancestors().any(|around| {
            self.assertions.contains_key(&around)
                || around.argument_label().is_some_and(is_expectation)
        })
    }

    /// The project's class that a call names.
    pub fn class_of(&self, call: Call<'a>) -> Option<Declaration<'a>> {
        let (code, file) = (self.diff.after, call.node().source());
        let found = code.definition(file, call.class_name()?);
        found.filter(|found| found.is_type())
    }

    pub fn is_test_code(&self, declaration: Declaration<'_>) -> bool {
        self.diff.after.is_test_code(declaration.path())
    }

    /// Whether the patch brings this declaration into its file, group or test.
    pub fn is_new(&self, declaration: Declaration<'a>) -> bool {
        let place = |own: Declaration<'_>| {
            let block = own.node().enclosing_test_blocks().next();
            let description = block.and_then(|block| block.call.positional(0)?.string_value());
            (own.kind(), description)
        };
        !self
            .old_namesakes(declaration)
            .any(|old| place(old) == place(declaration))
    }

    pub fn is_new_test_code(&self, declaration: Declaration<'a>) -> bool {
        self.is_test_code(declaration) && self.is_new(declaration)
    }

    /// What had the same name before the patch, at any depth of the same file.
    pub fn old_namesakes(&self, own: Declaration<'a>) -> impl Iterator<Item = Declaration<'a>> {
        let file = self.diff.before.source(own.path()).into_iter();
        let known = file.flat_map(Source::nodes).flat_map(Node::declared);
        known.filter(move |old| old.name() == own.name())
    }

    pub fn is_named_by_old_code(&self, name: &str) -> bool {
        let users = self.diff.before.sources_where(|file| file.mentions(name));
        !users.is_empty()
    }
}

/// What a file or a type declares, without its directives.
pub fn items(holder: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    holder.children().filter(|item| !item.is(Kind::Directive))
}

pub fn rejects(objections: &[Objection]) -> bool {
    objections.iter().any(Objection::rejects)
}

/// The objection as a list, if the condition holds.
pub fn when(condition: bool, objection: impl FnOnce() -> Objection) -> Objections {
    Vec::from_iter(condition.then(objection))
}
