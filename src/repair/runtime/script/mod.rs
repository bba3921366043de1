//! What a failing test does, read through the helpers, robots and builders that it calls.

mod fixture;
mod order;
mod tree;

use itertools::Itertools;

pub use order::{Phase, is_never_set};
pub use tree::Tree;

use crate::{
    diagnose::{Failure, explain::Situation},
    project::Codebase,
    semantic::library::Role,
    syntax::{Binding, Call, Declaration, DeclarationKind, Function, Node, Source, TestBlockKind},
};

/// How many helpers deep a test is followed.
const MAX_DEPTH: usize = 5;

pub struct Script<'a> {
    pub code: &'a Codebase,
    pub failure: &'a Failure,
    pub suite: &'a Source,
    /// The test, then its hooks and the variables that it uses. Empty if the suite failed outside a test.
    pub nodes: Vec<Node<'a>>,
    /// The suite and the test code that it imports.
    pub files: Vec<&'a Source>,
}

/// One call that a test makes.
#[derive(Clone, Debug)]
pub struct Step<'a> {
    pub call: Call<'a>,
    /// The calls of helpers that lead to it, outermost first.
    pub via: Vec<Call<'a>>,
}

impl<'a> Step<'a> {
    /// The call in the test's own text.
    pub fn outermost(&self) -> Call<'a> {
        self.via.first().copied().unwrap_or(self.call)
    }
}

impl<'a> Script<'a> {
    /// One for each failing test. Those that a loop registers count once.
    pub fn all(Situation { code, cause, .. }: Situation<'a>) -> Vec<Self> {
        let failures = cause
            .failures
            .iter()
            .unique_by(|failure| (&failure.test.suite, &failure.declared_at));
        failures
            .filter_map(|failure| Self::of(code, failure))
            .collect()
    }

    pub fn first(Situation { code, cause, .. }: Situation<'a>) -> Option<Self> {
        Self::of(code, cause.first())
    }

    fn of(code: &'a Codebase, failure: &'a Failure) -> Option<Self> {
        let suite = code.source(&failure.test.suite)?;
        let imported = code.closure([suite.path().clone()]).files;
        let helpers = imported
            .iter()
            .filter(|path| code.is_test_code(path) && *path != suite.path());
        let files = [suite]
            .into_iter()
            .chain(helpers.filter_map(|path| code.source(path)))
            .collect();
        let nodes = failure
            .declared_at
            .as_ref()
            .map(|at| code.test_nodes(at))
            .unwrap_or_default();
        Some(Self {
            code,
            failure,
            suite,
            nodes,
            files,
        })
    }

    pub fn test(&self) -> Option<Node<'a>> {
        self.nodes.first().copied()
    }

    /// The `setUp` and `setUpAll` calls that run before the test, outermost first, and then the test.
    pub fn phases(&self) -> Vec<Node<'a>> {
        let sets_up = |node: &Node<'_>| {
            node.test_blocks()
                .next()
                .is_some_and(|it| matches!(it.kind, TestBlockKind::SetUp | TestBlockKind::SetUpAll))
        };
        let hooks = self.nodes.iter().skip(1).copied().filter(sets_up);
        hooks
            .sorted_by_key(|hook| hook.ancestors().count())
            .chain(self.test())
            .collect()
    }

    /// The calls of the set-up and the test, in the order in which they are made.
    pub fn steps(&self) -> Vec<Step<'a>> {
        self.phases()
            .into_iter()
            .flat_map(|phase| self.steps_in(phase))
            .collect()
    }

    pub fn steps_in(&self, node: Node<'a>) -> Vec<Step<'a>> {
        let mut steps = Vec::new();
        self.follow(node, &[], &mut steps);
        steps
    }

    /// The suite and all of the project's files that it imports.
    pub fn imported(&self) -> impl Iterator<Item = &'a Source> {
        self.code
            .closure([self.suite.path().clone()])
            .files
            .into_iter()
            .filter_map(|path| self.code.source(&path))
    }

    /// The trees that the test pumps. One that only unmounts or loads nothing of the app is left out.
    pub fn trees(&self) -> Vec<Tree<'a>> {
        let mut trees = self
            .steps()
            .iter()
            .filter_map(|step| Tree::pumped_by(self, step))
            .collect_vec();
        if trees.iter().any(|tree| tree.subject().is_some()) {
            trees.retain(|tree| tree.subject().is_some());
        }
        trees
    }

    /// The function or method of the test code that `call` runs.
    pub fn helper(&self, call: Call<'a>) -> Option<Function<'a>> {
        let name = call.name_node()?;
        let function = |found: Declaration<'a>| match found.kind() {
            DeclarationKind::Variable => found.value()?.as_function(),
            _ => found.function(),
        };
        if let (None, Some(Binding::Declared(own))) = (call.receiver(), name.binding()) {
            return function(own);
        }
        let class = call.receiver().and_then(|it| self.code.type_of(it));
        if let Some(class) =
            class.and_then(|type_| self.code.type_named(call.node().source(), type_.name()))
        {
            // An override belongs to a fake, which the app calls.
            let is_own = |it: &Declaration<'_>| {
                self.code.is_test_code(it.node().source().path()) && !it.is_override()
            };
            return self
                .code
                .member_of(class, name.text())
                .filter(is_own)
                .and_then(function);
        }
        // A robot often has a `tap` or a `pump` of its own, which is not the one that the tester has.
        if is_tester_method(name.text())
            && (call.receiver().is_some() || call.node().enclosing_type().is_some())
        {
            return None;
        }
        let declaring = self
            .files
            .iter()
            .filter(|file| !self.code.is_generated(file.path()) && file.declares(name.text()));
        let mut named = declaring
            .flat_map(|file| file.declarations())
            .filter(|found| found.name() == name.text());
        named.find(|found| !found.is_override()).and_then(function)
    }

    fn follow(&self, node: Node<'a>, via: &[Call<'a>], steps: &mut Vec<Step<'a>>) {
        // A local function runs where it is called. A call comes after its arguments.
        let run = node.descendants_entering(|inner| {
            inner == node || inner.declared().iter().all(|it| it.function().is_none())
        });
        for call in run
            .filter_map(Node::as_call)
            .sorted_by_key(|call| call.node().range().end)
        {
            steps.push(Step {
                call,
                via: via.to_vec(),
            });
            if let Some(helper) = self
                .helper(call)
                .filter(|it| via.len() < MAX_DEPTH && !it.body().contains(call.node()))
            {
                self.follow(helper.body(), &[via, &[call]].concat(), steps);
            }
        }
    }
}

pub fn is_tester_method(name: &str) -> bool {
    Role::Gesture.has(name) || matches!(name, "pump" | "pumpAndSettle" | "pumpWidget")
}
