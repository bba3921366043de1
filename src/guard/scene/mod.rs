//! What the checks see: the project on both sides of a patch, and the code that came and went.

mod answers;
mod constant;
mod delta;

use std::cell::OnceCell;

use itertools::Itertools;

pub use answers::{Answers, Sample};
pub use constant::{Constant, is_fixed};
pub use delta::Delta;

use super::Submission;
use crate::{
    patch::Origin,
    path::RelPath,
    project::{Codebase, History, config::Settings},
    syntax::{Declaration, Kind, Node, Source},
};

/// Checks look around each node, which takes longer the deeper it lies. Written code stays far below this.
const MAX_HEIGHT: usize = 400;

pub struct Scene<'a> {
    pub before: &'a Codebase,
    pub after: &'a Codebase,
    pub origin: &'a Origin,
    pub history: &'a History,
    pub settings: &'a Settings,
    pub files: Vec<Revision<'a>>,
    /// What changed in code that is not test code.
    pub app: Delta<'a>,
    /// What changed in test code.
    pub tests: Delta<'a>,
    answers: OnceCell<Answers>,
}

/// One file on both sides of the patch.
#[derive(Clone, Copy)]
pub struct Revision<'a> {
    pub path: &'a RelPath,
    pub old: Option<&'a Source>,
    pub new: Option<&'a Source>,
    pub is_test_code: bool,
}

/// A function, field or other declaration without members that the patch adds or changes.
#[derive(Clone, Copy)]
pub struct Rewrite<'a> {
    pub old: Option<Declaration<'a>>,
    pub new: Declaration<'a>,
}

impl<'a> Scene<'a> {
    /// The scene of those files of the patch that `judged` selects.
    pub fn new(
        submission: Submission<'a>,
        after: &'a Codebase,
        judged: impl Fn(&RelPath) -> bool,
    ) -> Self {
        let Submission {
            before,
            patch,
            origin,
            history,
            settings,
        } = submission;
        let revision = |path: &'a RelPath| Revision {
            path,
            old: before.source(path),
            new: after.source(path),
            // A file cannot change sides by what the patch writes into it.
            is_test_code: if before.exists(path) { before } else { after }.is_test_code(path),
        };
        let files = patch
            .paths()
            .filter(|path| judged(path))
            .map(revision)
            .collect_vec();
        let [app, tests] = [false, true].map(|is_test_code| {
            Delta::between(
                files
                    .iter()
                    .filter(|file| file.is_test_code == is_test_code)
                    .map(|file| (file.old, file.new)),
            )
        });
        Self {
            before,
            after,
            origin,
            history,
            settings,
            files,
            app,
            tests,
            answers: OnceCell::new(),
        }
    }

    pub fn app_files(&self) -> impl Iterator<Item = Revision<'a>> {
        self.files.iter().copied().filter(|file| !file.is_test_code)
    }

    /// The inputs and expected values of the tests that can reach the changed code.
    pub fn answers(&self) -> &Answers {
        self.answers.get_or_init(|| Answers::about(self))
    }

    /// The declarations outside test code that are new or changed.
    pub fn rewrites(&self) -> impl Iterator<Item = Rewrite<'a>> {
        let outer = self
            .app
            .added()
            .filter(|node| node.is(Kind::Member) || node.is_top_level());
        let declared = outer
            .flat_map(Node::declared)
            .filter(|new| !new.is_type() && self.app.has(new.node()));
        declared.map(|new| Rewrite {
            old: counterpart(self.before, new),
            new,
        })
    }

    /// The declaration around `node`, as it was before the patch.
    pub fn former_home(&self, node: Node<'a>) -> Option<Declaration<'a>> {
        counterpart(self.before, node.enclosing_declaration()?)
    }

    /// Whether the changed files already held the value, as a literal or in a comment.
    pub fn was_known(&self, value: &Constant) -> bool {
        let holds = |node: Node<'_>| match node.kind() {
            Kind::Comment => value.is_part_of(&Constant::Text(node.text().to_owned())),
            _ => Constant::literal(node).is_some_and(|literal| literal.resembles(value)),
        };
        self.app_files()
            .filter_map(|file| file.old?.root())
            .flat_map(Node::descendants)
            .any(holds)
    }
}

/// The tree of a file, unless it is too large or too deep to judge.
pub fn readable_root(file: &Source) -> Option<Node<'_>> {
    file.root().filter(|root| root.height() <= MAX_HEIGHT)
}

/// The declaration of the same name and kind in the same file of another version of the project.
pub fn counterpart<'a>(
    code: &'a Codebase,
    declaration: Declaration<'_>,
) -> Option<Declaration<'a>> {
    let root = code.source(declaration.node().source().path())?.root()?;
    let is_same = |found: &Declaration<'_>| {
        found.kind() == declaration.kind() && found.name() == declaration.name()
    };
    match declaration.owner() {
        Some(owner) => root
            .declarations()
            .filter(|found| found.name() == owner.name())
            .flat_map(Declaration::members)
            .find(is_same),
        None => root.declarations().find(is_same),
    }
}
