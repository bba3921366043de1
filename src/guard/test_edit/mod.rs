//! The proof that a change to test code is made only of set-up.
//!
//! Lists of forbidden edits leak, so nothing here looks for cheats. The old tree is walked beside the new one:
//! every old node must be found again, and whatever the new tree has besides must be of an allowed kind.

mod addition;
mod ancestor;
mod call;
mod compare;
mod frozen;
mod imports;
mod multi_provider;
mod new_test;
mod rename;
mod sequence;
mod set_up;
mod shadow;
mod stub;
#[cfg(test)]
mod tests;
mod value;
mod wait;

use std::cell::Cell;

use super::{
    Check, Verdict,
    objection::{Objection, reject, review},
    scene::{Revision, Scene, readable_root},
    vocabulary::Vocabulary,
};
use crate::{
    path::RelPath,
    syntax::{Call, Declaration, Kind, Language, Node, Source},
};

pub const CHECK: Check = Check {
    name: "test-edit",
    run,
};

/// The proof recurses, and tries several readings of a node. These keep any input from exhausting it.
const MAX_DEPTH: usize = 150;
const MAX_STEPS: usize = 200_000;

/// Empty if the proof holds.
type Objections = Vec<Objection>;

/// The proof for one file.
struct Proof<'s, 'a> {
    scene: &'s Scene<'a>,
    old_root: Node<'a>,
    new_root: Node<'a>,
    depth: Cell<usize>,
    steps: Cell<usize>,
}

fn run(scene: &Scene<'_>) -> Objections {
    let code = scene
        .files
        .iter()
        .filter(|file| file.is_test_code && Language::of(file.path).is_some());
    code.flat_map(|file| prove(scene, *file)).collect()
}

fn prove<'a>(scene: &Scene<'a>, Revision { path, old, new, .. }: Revision<'a>) -> Objections {
    let Some(new) = new else {
        return vec![match old.and_then(|old| new_home(scene, old)) {
            Some(home) => review(
                path,
                format!("the patch moves this helper of the tests to {home}"),
            ),
            None => reject(path, "the patch deletes or moves a file of test code"),
        }];
    };
    let Some(new_root) = readable_root(new).filter(|root| !root.has_error()) else {
        return vec![review(
            path,
            "the patched test code does not parse, so nothing about it can be proven",
        )];
    };
    if !Language::is_dart(path) {
        return frozen::judge(old.and_then(|old| old.root()), new_root);
    }
    let mut objections = shadow::by_top_level(scene, old, new_root);
    let Some(old) = old else { return objections };
    match old.valid_root() {
        Some(old_root) => {
            let proof = Proof {
                scene,
                old_root,
                new_root,
                depth: Cell::new(0),
                steps: Cell::new(0),
            };
            objections.extend(proof.imports());
            objections.extend(proof.declarations(old_root, new_root));
        }
        None if adds_only_punctuation(old.text(), new.text()) => {}
        None => objections.push(review(
            path,
            "the test code did not parse, so nothing about the change can be proven",
        )),
    }
    objections
}

/// The new file of test code that declares just what the Dart `helper` did.
fn new_home<'a>(scene: &Scene<'a>, helper: &'a Source) -> Option<&'a RelPath> {
    let code = |file: &'a Source| {
        let parts = file
            .valid_root()?
            .children()
            .filter(|node| !node.is(Kind::Directive));
        Some(
            parts
                .flat_map(Node::tokens)
                .map(Node::text)
                .collect::<Vec<_>>(),
        )
    };
    let moved =
        code(helper).filter(|_| Language::is_dart(helper.path()) && !helper.declares("main"))?;
    let mut created = scene
        .files
        .iter()
        .filter(|file| file.is_test_code && file.old.is_none());
    created
        .find(|file| file.new.and_then(code).as_ref() == Some(&moved))
        .map(|file| file.path)
}

/// Whether one text becomes the other by closing brackets, commas and semicolons at the ends of lines.
fn adds_only_punctuation(old: &str, new: &str) -> bool {
    let is_completed = |(old, new): (&str, &str)| {
        let added = new.trim_end().strip_prefix(old.trim_end());
        // `if (…);` would cut a statement off from its condition.
        let first_word = old
            .split(|c: char| !c.is_alphanumeric() && c != '_')
            .find(|word| !word.is_empty());
        let ends_header = matches!(first_word, Some("if" | "else" | "for" | "while"));
        added.is_some_and(|added| {
            added.is_empty() || !ends_header && added.chars().all(|c| ";,)]".contains(c))
        })
    };
    old.lines().count() == new.lines().count() && old.lines().zip(new.lines()).all(is_completed)
}

impl<'a> Proof<'_, 'a> {
    /// Takes one step of the proof, unless it has gone too deep or too far.
    fn step(&self, at: Node<'a>, step: impl FnOnce() -> Objections) -> Objections {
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

    /// What a name in the patched code means, if the project declares it.
    fn meaning(&self, name: Node<'a>) -> Option<Declaration<'a>> {
        self.scene.after.declaration_of(name)
    }

    /// What the project declares under the name that a call uses.
    fn callee(&self, call: Call<'a>) -> Option<Declaration<'a>> {
        self.meaning(call.name_node()?)
    }

    /// The project's class that a call names.
    fn class_of(&self, call: Call<'a>) -> Option<Declaration<'a>> {
        self.scene
            .after
            .definition(call.node().source(), call.class_name()?)
            .filter(|found| found.is_type())
    }

    fn is_test_code(&self, declaration: Declaration<'a>) -> bool {
        self.scene
            .after
            .is_test_code(declaration.node().source().path())
    }

    /// Whether the patch brings this declaration into its file, group or test.
    fn is_new(&self, declaration: Declaration<'a>) -> bool {
        let place = |it: Declaration<'_>| {
            let block = it.node().enclosing_test_blocks().next();
            (
                it.kind(),
                block.and_then(|block| block.call.positional(0)?.string_value()),
            )
        };
        let old = self
            .scene
            .before
            .source(declaration.node().source().path())
            .and_then(|old| old.root());
        let mut known = old
            .into_iter()
            .flat_map(Node::descendants)
            .flat_map(Node::declared);
        !known.any(|known| known.name() == declaration.name() && place(known) == place(declaration))
    }
}

fn is_assertion(call: Call<'_>) -> bool {
    // `verify(…).called(1)` is one assertion.
    let first = std::iter::successors(Some(call), |call| call.receiver()?.as_call())
        .last()
        .unwrap_or(call);
    first.receiver().is_none() && Vocabulary::of(call.node()).assertions.has(first.name())
}

fn is_in_assertion(node: Node<'_>) -> bool {
    let is_expectation = |node: Node<'_>| {
        node.is(Kind::NamedArgument)
            && node
                .identifiers()
                .next()
                .is_some_and(|label| Vocabulary::of(node).expectations.has(label.text()))
    };
    node.ancestors()
        .any(|around| is_expectation(around) || around.as_call().is_some_and(is_assertion))
}

/// The call that a statement consists of, awaited or not.
fn call_of(statement: Node<'_>) -> Option<Call<'_>> {
    statement.without_semicolon().bare().as_call()
}

fn rejects(objections: &[Objection]) -> bool {
    objections
        .iter()
        .any(|objection| objection.verdict == Verdict::Reject)
}

/// The objection as a list, if the condition holds.
fn when(condition: bool, objection: impl FnOnce() -> Objection) -> Objections {
    if condition {
        vec![objection()]
    } else {
        Vec::new()
    }
}
