//! Where set-up goes: into the hook that is there, or a new one around the failing tests.

use std::iter::successors;

use itertools::Itertools;

use crate::{
    patch::Edit,
    repair::{
        edit::statement::{after, after_evaluating, before, hook, make_async, own_statement},
        runtime::script::{Phase, Script},
    },
    semantic::library::Role,
    syntax::{Function, Kind, Node, TestBlockKind},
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
pub enum Reach {
    Suite,
    FailingTests,
}

impl<'a> Insertion<'a> {
    /// As early in `phase` as can be, or earlier if that is where the failure is. `scripts` are of one suite.
    pub fn at_start(scripts: &[Script<'a>], phase: Phase, reach: Reach) -> Option<Self> {
        let script = scripts.first()?;
        if phase == Phase::Declaring {
            return script.main()?.children().next().map(Self::Above);
        }
        Self::before_early_failure(script, phase).or_else(|| {
            let scope = match reach {
                _ if phase == Phase::SetUpAll => script.main()?,
                Reach::Suite => suite_scope(script)?,
                Reach::FailingTests => scope(scripts)?,
            };
            let hook = hook_in(scope, phase);
            let first = hook
                .and_then(|hook| hook.block()?.children().next())
                .map(Self::Before);
            let only = hook
                .and_then(Function::expression)
                .filter(|only| is_registration(*only))
                .map(Self::InArrow);
            first.or(only).or_else(|| Self::new_hook(scope, phase))
        })
    }

    /// After the hooks of `phase` around the failing tests.
    pub fn at_end(scripts: &[Script<'a>], phase: Phase) -> Option<Self> {
        let scope = scope(scripts)?;
        let last = hook_in(scope, phase).and_then(|hook| hook.block()?.children().last());
        last.filter(|last| !last.is(Kind::Return))
            .map(Self::After)
            .or_else(|| {
                let first_test = scope
                    .children()
                    .find(|statement| declares_tests(*statement))?;
                Some(Self::NewHook(hook_name(phase), first_test))
            })
    }

    /// Right before the statement that failed, if a hook of `phase` might run after it.
    pub fn before_early_failure(script: &Script<'a>, phase: Phase) -> Option<Self> {
        let stop = script
            .stop_in_main()
            .filter(|stop| script.phase_of(*stop) <= phase)?;
        let in_new_hook = || {
            Some(Self::NewHook(
                hook_name(script.phase_of(stop)),
                stop.statement()?,
            ))
        };
        own_statement(stop).map(Self::Before).or_else(in_new_hook)
    }

    fn new_hook(scope: Node<'a>, phase: Phase) -> Option<Self> {
        let is_later = |statement: &Node<'_>| {
            let kind = statement.test_blocks().next().map(|block| block.kind);
            declares_tests(*statement) || (kind.is_some() && kind != Some(TestBlockKind::SetUpAll))
        };
        Some(Self::NewHook(
            hook_name(phase),
            scope.children().find(is_later)?,
        ))
    }

    /// A node that sees what the new code will.
    pub fn node(self) -> Node<'a> {
        match self {
            Self::Before(next)
            | Self::Above(next)
            | Self::InArrow(next)
            | Self::NewHook(_, next) => next,
            Self::After(last) => last
                .parent()
                .and_then(|block| {
                    block
                        .all_children()
                        .find(|next| next.range().start >= last.range().end)
                })
                .unwrap_or(last),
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
        let function = self
            .node()
            .enclosing_function()
            .filter(|_| lines.iter().any(|line| line.starts_with("await ")));
        function
            .into_iter()
            .flat_map(make_async)
            .chain([edit])
            .collect()
    }
}

/// The body of the innermost group, or of `main`, that holds all the tests.
pub fn scope<'a>(scripts: &[Script<'a>]) -> Option<Node<'a>> {
    let first = scripts.first()?;
    let groups = first
        .test()
        .into_iter()
        .flat_map(Node::enclosing_test_blocks)
        .filter(|block| block.kind == TestBlockKind::Group);
    let holds_all = |body: &Node<'_>| {
        scripts
            .iter()
            .all(|script| script.test().is_some_and(|test| body.contains(test)))
    };
    groups
        .filter_map(|group| group.callback()?.block())
        .find(holds_all)
        .or(first.main())
}

/// The body of `main`, or of the group that is all that it declares.
fn suite_scope<'a>(script: &Script<'a>) -> Option<Node<'a>> {
    let only_group = |body: &Node<'a>| {
        let only = body
            .children()
            .filter(|statement| declares_tests(*statement))
            .exactly_one()
            .ok()?;
        only.test_blocks()
            .next()
            .filter(|block| block.kind == TestBlockKind::Group)?
            .callback()?
            .block()
    };
    successors(script.main(), only_group).last()
}

pub fn declares_tests(statement: Node<'_>) -> bool {
    match statement.test_blocks().next() {
        _ if !statement.declared().is_empty() => false,
        Some(block) => matches!(block.kind, TestBlockKind::Test | TestBlockKind::Group),
        None => statement.calls().any(|call| {
            call.positional(0)
                .is_some_and(|first| first.is(Kind::String))
        }),
    }
}

/// A call that mocks need before they are stubbed. Nothing depends on its order, or waits for it.
fn is_registration(node: Node<'_>) -> bool {
    node.as_call()
        .is_some_and(|call| Role::Placeholder.has(call.name()))
}

/// The callback of the hook that `scope` itself registers for `phase`.
fn hook_in(scope: Node<'_>, phase: Phase) -> Option<Function<'_>> {
    let mut hooks = scope
        .children()
        .filter_map(|statement| statement.children().next()?.as_call()?.as_test_block());
    hooks
        .find(|hook| hook.call.name() == hook_name(phase))?
        .callback()
}

fn hook_name(phase: Phase) -> &'static str {
    match phase {
        Phase::Declaring | Phase::SetUpAll => "setUpAll",
        Phase::SetUp | Phase::Test => "setUp",
        Phase::TearDown => "tearDown",
    }
}
