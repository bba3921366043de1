//! What a failing test does, read through the helpers, robots and builders that it calls.

mod at_hand;
mod tree;

use itertools::Itertools;

pub use at_hand::{HeldMock, at_hand_in, is_never_set, mocks_held};
pub use tree::Tree;

use crate::{
    diagnose::{Failure, explain::Situation},
    project::Codebase,
    repair::edit::statement::own_statement,
    semantic::{Semantics, library::Role},
    syntax::{Call, Declaration, Function, Kind, Node, Source, TestBlockKind},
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// In `main` or a group, while the tests are declared.
    Declaring,
    SetUpAll,
    SetUp,
    Test,
    TearDown,
}

/// One call that a test makes.
#[derive(Clone, Debug)]
pub struct TestCall<'a> {
    pub call: Call<'a>,
    /// The calls of helpers that lead to it, outermost first.
    pub via: Vec<Call<'a>>,
}

impl<'a> TestCall<'a> {
    /// The call in the test's own text.
    pub fn outermost(&self) -> Call<'a> {
        self.via.first().copied().unwrap_or(self.call)
    }
}

impl<'a> Script<'a> {
    /// One for each failing test. Those that a loop registers count once.
    pub fn all(Situation { code, cause, .. }: Situation<'a>) -> Vec<Self> {
        let failures = cause.failures.iter();
        let distinct = failures.unique_by(|failure| (&failure.test.suite, &failure.declared_at));
        distinct
            .filter_map(|failure| Self::of(code, failure))
            .collect()
    }

    pub fn first(Situation { code, cause, .. }: Situation<'a>) -> Option<Self> {
        Self::of(code, cause.first())
    }

    fn of(code: &'a Codebase, failure: &'a Failure) -> Option<Self> {
        let suite = code.source(&failure.test.suite)?;
        let files = code.test_files_of(suite);
        let nodes = failure
            .declared_at
            .iter()
            .flat_map(|at| code.test_nodes(at));
        Some(Self {
            code,
            failure,
            suite,
            nodes: nodes.collect(),
            files,
        })
    }

    pub fn test(&self) -> Option<Node<'a>> {
        self.nodes.first().copied()
    }

    /// The `setUp` and `setUpAll` calls that run before the test, outermost first, and then the test.
    pub fn phases(&self) -> Vec<Node<'a>> {
        let sets_up = |node: &Node<'_>| {
            let kind = node.test_blocks().next().map(|block| block.kind);
            matches!(kind, Some(TestBlockKind::SetUp | TestBlockKind::SetUpAll))
        };
        let hooks = self.nodes.iter().skip(1).copied().filter(sets_up);
        let hooks = hooks.sorted_by_key(|hook| hook.ancestors().count());
        hooks.chain(self.test()).collect()
    }

    /// The value that the set-up or the test last assigns to a variable, or else the one that it starts with.
    pub fn value_of(&self, variable: Declaration<'a>) -> Option<Node<'a>> {
        let phases = self.phases().into_iter();
        let assigned = phases.flat_map(|phase| phase.assignments_to(variable.name()));
        assigned.last().or(variable.value())
    }

    pub fn phase_of(&self, node: Node<'_>) -> Phase {
        // The project may have its own way to declare a test.
        let is_own_test =
            |test: Call<'_>| test.node().contains(node) && test.as_test_block().is_none();
        match node.enclosing_test_blocks().next().map(|block| block.kind) {
            Some(TestBlockKind::SetUpAll) => Phase::SetUpAll,
            Some(TestBlockKind::SetUp) => Phase::SetUp,
            Some(TestBlockKind::TearDown | TestBlockKind::TearDownAll) => Phase::TearDown,
            Some(TestBlockKind::Test) => Phase::Test,
            _ if self.test().and_then(Node::as_call).is_some_and(is_own_test) => Phase::Test,
            _ => Phase::Declaring,
        }
    }

    /// Both must be in `main`.
    pub fn runs_before(&self, first: Node<'_>, second: Node<'_>) -> bool {
        let moment = |node: Node<'_>| {
            let phase = self.phase_of(node);
            let depth = (phase != Phase::Declaring).then(|| node.enclosing_test_blocks().count());
            (phase, depth, node.range().start)
        };
        moment(first) < moment(second)
    }

    /// The places in test code that the stack passes through, innermost first.
    pub fn stack(&self) -> Vec<Node<'a>> {
        let places = self.failure.exception.stack_locations();
        let in_tests = places.filter(|at| self.code.is_test_code(&at.path));
        in_tests.filter_map(|at| self.code.node_at(at)).collect()
    }

    /// The statements at which the test and its helpers stopped, innermost first.
    pub fn stops(&self) -> Vec<Node<'a>> {
        let stack = self.stack().into_iter();
        stack.filter_map(own_statement).dedup().collect()
    }

    /// The outermost place in `main` that the stack passes through.
    pub fn stop_in_main(&self) -> Option<Node<'a>> {
        let main = self.main()?;
        self.stack().into_iter().rfind(|node| main.contains(*node))
    }

    /// The block of `main`. For a `main` with an arrow, the outermost block around the test, or else its own.
    pub fn main(&self) -> Option<Node<'a>> {
        let main = self
            .suite
            .top_level()
            .find(|found| found.name() == "main")?;
        main.function()?.block().or_else(|| {
            let test = self.test().or(main.body())?;
            let around = test.ancestors().filter(|node| node.is(Kind::Block)).last();
            around.or_else(|| test.descendants_of(Kind::Block).next())
        })
    }

    /// The statements of the test's own body.
    pub fn statements(&self) -> Vec<Node<'a>> {
        let test = self.test().and_then(Node::as_call);
        let arguments = test.into_iter().flat_map(Call::arguments);
        let mut positional = arguments.filter(|argument| argument.label.is_none());
        let body = positional.find_map(|argument| argument.value.as_function()?.block());
        body.into_iter().flat_map(Node::children).collect()
    }

    /// The calls of the set-up and the test, in the order in which they are made.
    pub fn steps(&self) -> Vec<TestCall<'a>> {
        let phases = self.phases().into_iter();
        phases.flat_map(|phase| self.steps_in(phase)).collect()
    }

    pub fn steps_in(&self, node: Node<'a>) -> Vec<TestCall<'a>> {
        let mut steps = Vec::new();
        self.follow(node, &[], &mut steps);
        steps
    }

    /// The calls that `node` makes, itself or through helpers.
    pub fn calls_in(&self, node: Node<'a>) -> Vec<Call<'a>> {
        self.steps_in(node).iter().map(|step| step.call).collect()
    }

    /// Whether the suite, or one of the project's files that it imports, mentions one of `names`.
    pub fn mentions(&self, names: impl IntoIterator<Item = &'static str>) -> bool {
        let files = self.code.imported_files(self.suite.path());
        let is_mentioned = |name| files.iter().any(|file| file.mentions(name));
        names.into_iter().any(is_mentioned)
    }

    /// The function or method of the test code that `call` runs.
    pub fn helper(&self, call: Call<'a>) -> Option<Function<'a>> {
        let (code, name) = (self.code, call.name_node()?);
        let is_declaring =
            |file: &&&Source| file.declares(name.text()) && !code.is_generated(file.path());
        let mut declaring = self.files.iter().filter(is_declaring).peekable();
        // Resolving a name reads other files, and most calls are a library's.
        if declaring.peek().is_none() && name.binding().is_none() {
            return None;
        }
        let class = || code.type_named(name.source(), code.type_of(call.receiver()?)?.name());
        let found = match Semantics::new(code).meaning(name) {
            meaning if meaning.is_in_project() => *meaning.declarations().first()?,
            // An override belongs to a fake, which the app calls.
            _ => match class() {
                Some(class) => code
                    .member_of(class, name.text())
                    .filter(|member| !member.is_override())?,
                // A robot often has a `tap` or a `pump` of its own, which is not the one that the tester has.
                None if is_tester_method(name.text()) && call.receiver().is_some() => return None,
                None if is_tester_method(name.text()) && name.enclosing_type().is_some() => {
                    return None;
                }
                None => {
                    let mut all = declaring.flat_map(|file| file.declarations());
                    all.find(|found| found.name() == name.text() && !found.is_override())?
                }
            },
        };
        let function = found.function().or_else(|| found.value()?.as_function());
        function.filter(|_| code.is_in_tests(found.node()))
    }

    fn follow(&self, node: Node<'a>, via: &[Call<'a>], steps: &mut Vec<TestCall<'a>>) {
        // A local function runs where it is called. A call comes after its arguments.
        let is_function = |inner: Node<'_>| {
            inner
                .declared()
                .iter()
                .any(|declared| declared.function().is_some())
        };
        let run = node.descendants_entering(|inner| inner == node || !is_function(inner));
        let calls = run.filter_map(Node::as_call);
        for call in calls.sorted_by_key(|call| call.node().range().end) {
            steps.push(TestCall {
                call,
                via: via.to_vec(),
            });
            let helper = self.helper(call).map(Function::body);
            if let Some(body) =
                helper.filter(|body| via.len() < MAX_DEPTH && !body.contains(call.node()))
            {
                self.follow(body, &[via, &[call]].concat(), steps);
            }
        }
    }
}

pub fn is_tester_method(name: &str) -> bool {
    Role::Gesture.has(name) || matches!(name, "pump" | "pumpAndSettle" | "pumpWidget")
}
