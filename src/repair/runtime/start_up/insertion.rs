//! Where set-up goes: into the hook that is there, or a new one around the failing tests.

use std::iter::successors;

use itertools::Itertools;

use crate::{
    patch::Edit,
    repair::{
        edit::statement::{
            after, after_evaluating, awaits, before, hook, make_async, own_statement,
        },
        runtime::script::{Phase, Script},
    },
    semantic::library::Role,
    syntax::{Function, Kind, Node, TestBlock, TestBlockKind},
};

/// Each but `InArrow` holds a statement.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Insertion<'a> {
    Before(Node<'a>),
    After(Node<'a>),
    /// With a blank line after it.
    Above(Node<'a>),
    /// After this expression, which is all that its hook does.
    InArrow(Node<'a>),
    /// In a new hook of this name, above the statement.
    NewHook(&'static str, Node<'a>),
}

/// The tests that a new step must come before.
#[derive(Clone, Copy)]
pub enum Extent {
    Suite,
    FailingTests,
}

impl<'a> Insertion<'a> {
    /// As early in `phase` as can be, or earlier if that is where the failure is. `scripts` are of one suite.
    pub fn at_start(scripts: &[Script<'a>], phase: Phase, extent: Extent) -> Option<Self> {
        let script = scripts.first()?;
        if phase == Phase::Declaring {
            return script.main()?.children().next().map(Self::Above);
        }
        Self::before_early_failure(script, phase).or_else(|| {
            let scope = match extent {
                _ if phase == Phase::SetUpAll => script.main()?,
                Extent::Suite => suite_scope(script)?,
                Extent::FailingTests => scope(scripts)?,
            };
            Self::first_in_hook(scope, phase)
        })
    }

    /// At the start of the hook that `scope`, the body of `main` or a group, has for `phase`.
    pub fn first_in_hook(scope: Node<'a>, phase: Phase) -> Option<Self> {
        let hook = hook_in(scope, phase);
        let first = hook.and_then(|hook| hook.block()?.children().next());
        let only = hook.and_then(Function::expression).filter(is_registration);
        let in_hook = first.map(Self::Before).or(only.map(Self::InArrow));
        in_hook.or_else(|| Self::new_hook(scope, phase))
    }

    /// After the hooks of `phase` around the failing tests.
    pub fn at_end(scripts: &[Script<'a>], phase: Phase) -> Option<Self> {
        let scope = scope(scripts)?;
        let last = hook_in(scope, phase).and_then(|hook| hook.block()?.children().last());
        match last.filter(|last| !last.is(Kind::Return)) {
            Some(last) => Some(Self::After(last)),
            None => Some(Self::NewHook(hook_name(phase), first_test(scope)?)),
        }
    }

    /// Right before the statement that failed, if a hook of `phase` might run after it.
    pub fn before_early_failure(script: &Script<'a>, phase: Phase) -> Option<Self> {
        let stop = script.stop_in_main()?;
        let failed_in = Some(script.phase_of(stop)).filter(|failed_in| *failed_in <= phase)?;
        let in_new_hook = || Some(Self::NewHook(hook_name(failed_in), stop.statement()?));
        own_statement(stop).map(Self::Before).or_else(in_new_hook)
    }

    pub fn new_hook(scope: Node<'a>, phase: Phase) -> Option<Self> {
        let is_later = |statement: &Node<'_>| {
            let kind = statement.test_blocks().next().map(|block| block.kind);
            declares_tests(*statement) || (kind.is_some() && kind != Some(TestBlockKind::SetUpAll))
        };
        match scope.children().find(is_later) {
            Some(next) => Some(Self::NewHook(hook_name(phase), next)),
            // Where one test is all of `main`, the scope is that test's own body.
            None => scope
                .children()
                .next()
                .filter(|first| !first.runs_while_declaring())
                .map(Self::Before),
        }
    }

    /// A node that sees what the new code will.
    pub fn node(self) -> Node<'a> {
        match self {
            Self::Before(next)
            | Self::Above(next)
            | Self::InArrow(next)
            | Self::NewHook(_, next) => next,
            Self::After(last) => {
                let mut siblings = last.parent().into_iter().flat_map(Node::all_children);
                let next = siblings.find(|next| next.range().start >= last.range().end);
                next.unwrap_or(last)
            }
        }
    }

    pub fn phase(self, script: &Script<'_>) -> Phase {
        match self {
            Self::NewHook(name, _) if name == hook_name(Phase::SetUpAll) => Phase::SetUpAll,
            Self::NewHook(..) => Phase::SetUp,
            _ => script.phase_of(self.node()),
        }
    }

    pub fn insert(self, lines: &[String]) -> Vec<Edit> {
        let edit = match self {
            Self::NewHook(name, next) => {
                return vec![before(next, &[hook(name, lines), String::new()])];
            }
            Self::InArrow(only) => return Vec::from_iter(after_evaluating(only, lines)),
            Self::Above(next) => before(next, &[lines, &[String::new()]].concat()),
            Self::Before(next) => before(next, lines),
            Self::After(last) => after(last, lines),
        };
        let function = self.node().enclosing_function().filter(|_| awaits(lines));
        let header = function.into_iter().flat_map(make_async);
        header.chain([edit]).collect()
    }
}

/// The body of the innermost group, or of `main`, that holds all the tests.
pub fn scope<'a>(scripts: &[Script<'a>]) -> Option<Node<'a>> {
    let first = scripts.first()?;
    let blocks = first
        .test()
        .into_iter()
        .flat_map(Node::enclosing_test_blocks);
    let holds = |body: &Node<'_>, script: &Script<'_>| {
        script.test().is_some_and(|test| body.contains(test))
    };
    let holds_all = |body: &Node<'_>| scripts.iter().all(|script| holds(body, script));
    blocks
        .filter_map(group_body)
        .find(holds_all)
        .or(first.main())
}

/// The body of `main`, or of the group that is all that it declares.
fn suite_scope<'a>(script: &Script<'a>) -> Option<Node<'a>> {
    let only_group = |body: &Node<'a>| {
        let tests = body
            .children()
            .filter(|statement| declares_tests(*statement));
        group_body(tests.exactly_one().ok()?.test_blocks().next()?)
    };
    successors(script.main(), only_group).last()
}

fn group_body(block: TestBlock<'_>) -> Option<Node<'_>> {
    (block.kind == TestBlockKind::Group).then(|| block.callback()?.block())?
}

/// The first statement of `scope` that declares tests.
pub fn first_test(scope: Node<'_>) -> Option<Node<'_>> {
    scope
        .children()
        .find(|statement| declares_tests(*statement))
}

/// A new `tearDown` above `next` that calls the function `reset`.
pub fn reset_hook(next: Node<'_>, reset: &str) -> Edit {
    before(next, &[format!("tearDown({reset});"), String::new()])
}

fn declares_tests(statement: Node<'_>) -> bool {
    match statement.test_blocks().next() {
        _ if !statement.declared().is_empty() => false,
        Some(block) => matches!(block.kind, TestBlockKind::Test | TestBlockKind::Group),
        None => {
            let mut first = statement.calls().filter_map(|call| call.positional(0));
            first.any(|first| first.is(Kind::String))
        }
    }
}

/// A call that mocks need before they are stubbed. Nothing depends on its order, or waits for it.
fn is_registration(node: &Node<'_>) -> bool {
    node.as_call()
        .is_some_and(|call| Role::Placeholder.has(call.name()))
}

/// The callback of the hook that `scope` itself registers for `phase`.
fn hook_in(scope: Node<'_>, phase: Phase) -> Option<Function<'_>> {
    let mut calls = scope
        .children()
        .filter_map(|statement| statement.without_semicolon().as_call());
    let hook = calls.find(|call| call.name() == hook_name(phase))?;
    hook.as_test_block()?.callback()
}

fn hook_name(phase: Phase) -> &'static str {
    match phase {
        Phase::Declaring | Phase::SetUpAll => "setUpAll",
        Phase::SetUp | Phase::Test => "setUp",
        Phase::TearDown => "tearDown",
    }
}
