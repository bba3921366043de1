//! The versions of the project that can be run.

use std::{cell::OnceCell, collections::BTreeMap, ops::Deref, rc::Rc};

use super::impact::Keys;
use crate::{
    guard::{Cleared, Finding},
    patch::{Hunk, Origin, Patch},
    path::RelPath,
    project::Codebase,
};

/// What an experiment runs on. It holds only the user's own code, patches that the guard has cleared, and testmend's
/// own instruments.
#[derive(Clone, Debug)]
pub struct Tree {
    code: Codebase,
    pub(super) is_instrumented: bool,
    pub(super) keys: Rc<OnceCell<Keys>>,
}

/// The project with patches that the guard has cleared: the one kind of tree that can be proven.
#[derive(Clone, Debug)]
pub struct Variant {
    tree: Tree,
    /// The files that a rule or a model has edited, with the last of those to do so.
    edited: BTreeMap<RelPath, Origin>,
    pub(super) findings_of_steps: Vec<Finding>,
    pub(super) findings_of_whole: Rc<OnceCell<Vec<Finding>>>,
}

impl Tree {
    pub(super) fn of(code: Codebase) -> Self {
        Self {
            code,
            is_instrumented: false,
            keys: Rc::default(),
        }
    }

    pub fn code(&self) -> &Codebase {
        &self.code
    }

    /// This tree with testmend's own code added, to see what a plain run does not show.
    #[must_use]
    pub fn instrumented(&self, instruments: &Patch) -> Self {
        Self {
            is_instrumented: true,
            ..Self::of(self.code.with(instruments))
        }
    }

    /// This tree with only some hunks of `change`, which led from an earlier commit to the user's files.
    #[cfg_attr(
        not(test),
        expect(
            dead_code,
            reason = "no command looks for the hunk that broke a test yet"
        )
    )]
    pub fn with_part_of(
        &self,
        change: &Patch,
        keeps: impl Fn(&RelPath, &Hunk) -> bool,
    ) -> Option<Self> {
        let undoing = change.reversed().then(&change.with_hunks(keeps));
        Some(Self::of(self.code.with(&self.code.rebase(&undoing).ok()?)))
    }
}

impl Deref for Variant {
    type Target = Tree;

    fn deref(&self) -> &Tree {
        &self.tree
    }
}

impl Variant {
    pub(super) fn original(code: &Codebase) -> Self {
        let (edited, findings_of_steps, findings_of_whole) = Default::default();
        Self {
            tree: Tree::of(code.clone()),
            edited,
            findings_of_steps,
            findings_of_whole,
        }
    }

    /// This variant with one more patch, unless that overlaps what is here.
    pub fn with(&self, cleared: &Cleared) -> Option<Self> {
        let mut edited = self.edited.clone();
        if let origin @ (Origin::Rule(_) | Origin::Model(_)) = cleared.origin() {
            edited.extend(
                cleared
                    .patch()
                    .paths()
                    .map(|path| (path.clone(), origin.clone())),
            );
        }
        Some(Self {
            tree: Tree::of(self.code.with(&self.code.rebase(cleared.patch()).ok()?)),
            edited,
            findings_of_steps: [&self.findings_of_steps, cleared.findings()].concat(),
            findings_of_whole: Rc::default(),
        })
    }

    pub fn with_all<'a>(&self, patches: impl IntoIterator<Item = &'a Cleared>) -> Option<Self> {
        patches
            .into_iter()
            .try_fold(self.clone(), |variant, cleared| variant.with(cleared))
    }

    /// The patch in two parts: what rules and models did, if anything, and the files that have another owner.
    pub(super) fn edits_and_others(&self) -> Option<(&Origin, Patch, Patch)> {
        let whole = self.code.patch();
        let part = |is_edited: bool| {
            let changes = whole
                .changes()
                .filter(|(path, _)| self.edited.contains_key(*path) == is_edited);
            changes
                .map(|(path, change)| (path.clone(), change.clone()))
                .collect()
        };
        Some((self.edited.values().next()?, part(true), part(false)))
    }
}
