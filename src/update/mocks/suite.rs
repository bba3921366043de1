//! A failing suite, and what the code that it reaches asks of other objects.

use itertools::Itertools;

use crate::{
    diagnose::{CompileError, Failure},
    project::Codebase,
    repair::runtime::script::{Script, TestCall},
    semantic::{Names, mocking::MockCall},
    syntax::{Declaration, Node, Source},
    update::{
        Outdated,
        supply::former::{namesake, predecessor},
    },
};

/// How many references away from a test the code is read.
const REACH: usize = 8;

pub struct Suite<'a> {
    pub source: &'a Source,
    /// The suite and the test code that it imports, apart from generated files.
    pub files: Vec<&'a Source>,
    pub compile_errors: Vec<&'a CompileError>,
    /// Those that ran and failed.
    pub tests: Vec<Test<'a>>,
    pub reached: Vec<Declaration<'a>>,
    /// The name at each use of a member in the app's code that is reached.
    pub uses: Vec<Node<'a>>,
    /// Those whose function did not use the member at the base.
    pub new_uses: Vec<Node<'a>>,
}

pub struct Test<'a> {
    pub script: Script<'a>,
    pub steps: Vec<TestCall<'a>>,
}

impl<'a> Test<'a> {
    pub fn mock_calls(&self) -> impl Iterator<Item = MockCall<'a>> {
        self.steps
            .iter()
            .flat_map(|step| MockCall::all_of(step.call))
    }

    /// The members of a mock or a fake that the test's errors show to have no answer.
    pub fn unanswered(&self, double: Declaration<'_>) -> impl Iterator<Item = &'a str> {
        const SIGNS: Names = Names("*'Null'* *MissingStubError* *UnimplementedError*");
        let Failure {
            exception, later, ..
        } = self.script.failure;
        let errors = [exception].into_iter().chain(later);
        let errors = errors.filter(|error| SIGNS.has(&error.message) || SIGNS.has(&error.preamble));
        let frames = errors.flat_map(|error| error.frames.iter().chain(&error.quoted_frames));
        let members = frames.filter_map(|frame| frame.member.split_once('.'));
        members
            .filter(move |(class, _)| *class == double.name())
            .map(|(_, member)| member)
    }
}

impl<'a> Suite<'a> {
    pub fn all(outdated: Outdated<'a>) -> Vec<Self> {
        let scripts = outdated.situations().flat_map(Script::all);
        let mut scripts = scripts.into_group_map_by(|script| script.suite.path());
        let paths = outdated
            .causes
            .iter()
            .flat_map(|cause| cause.suites())
            .unique();
        let suites = paths.filter_map(|path| Self::of(outdated, scripts.remove(path)?));
        suites
            .filter(|suite| !suite.source.is_javascript())
            .collect()
    }

    fn of(outdated: Outdated<'a>, scripts: Vec<Script<'a>>) -> Option<Self> {
        let (code, first) = (outdated.code, scripts.first()?);
        let (source, mut files) = (first.suite, first.files.clone());
        files.retain(|file| !code.is_generated(file.path()));
        let compile_errors = scripts
            .iter()
            .flat_map(|script| &script.failure.compile_errors)
            .collect_vec();
        let nodes = scripts
            .iter()
            .flat_map(|script| script.nodes.clone())
            .unique()
            .collect_vec();
        let start = if nodes.is_empty() {
            Vec::from_iter(source.root())
        } else {
            nodes
        };
        let reached = code
            .reach(start, REACH)
            .iter()
            .map(|found| found.declaration)
            .collect_vec();
        let in_app = reached
            .iter()
            .filter(|found| !found.is_type() && !code.is_in_tests(found.node()));
        let uses = in_app
            .flat_map(|found| member_names(found.node()))
            .unique()
            .collect_vec();
        let is_new = |name: &Node<'a>| {
            outdated.change.change(name.path()).is_some()
                && former_uses(outdated.base, *name).is_empty()
        };
        let new_uses = uses.iter().copied().filter(is_new).collect();
        let ran = scripts.into_iter().filter(|script| script.test().is_some());
        let tests = ran
            .map(|script| Test {
                steps: script.steps(),
                script,
            })
            .collect();
        Some(Self {
            source,
            files,
            compile_errors,
            tests,
            reached,
            uses,
            new_uses,
        })
    }

    /// The compile errors that lie in `node`.
    pub fn errors_in(&self, node: Node<'a>) -> impl Iterator<Item = &'a CompileError> {
        self.compile_errors.iter().copied().filter(move |error| {
            let place = error.location.iter().filter(|at| at.path == *node.path());
            let mut offsets = place.filter_map(|at| node.source().offset_of(at.line, at.column));
            offsets.any(|offset| node.range().contains(&offset))
        })
    }
}

fn member_names(node: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    node.identifiers().filter(|name| name.is_member_name())
}

/// The uses of members in the function around `name`, as it was at the base.
fn former_names<'a>(base: &'a Codebase, name: Node<'_>) -> impl Iterator<Item = Node<'a>> {
    let old = name
        .enclosing_declaration()
        .and_then(|found| namesake(base, found));
    old.into_iter().flat_map(|old| member_names(old.node()))
}

fn has_same_receiver(one: Node<'_>, other: Node<'_>) -> bool {
    let receiver = |name: Node<'_>| Some(name.qualifier()?.spelling().join(""));
    receiver(one) == receiver(other)
}

/// Where the function around `name` used the same member of the same object at the base.
pub fn former_uses<'a>(base: &'a Codebase, name: Node<'_>) -> Vec<Node<'a>> {
    former_names(base, name)
        .filter(|old| old.text() == name.text() && has_same_receiver(*old, name))
        .collect()
}

/// The use of another member of the same object that `name` has taken the place of.
pub fn replaced_use<'a>(base: &'a Codebase, name: Node<'_>) -> Option<Node<'a>> {
    let function = name.enclosing_declaration()?.node();
    let is_kept = |old: Node<'_>| {
        member_names(function).any(|new| new.text() == old.text() && has_same_receiver(old, new))
    };
    let lost = former_names(base, name)
        .filter(|old| has_same_receiver(*old, name) && !is_kept(*old))
        .collect_vec();
    let gained = member_names(function)
        .filter(|new| has_same_receiver(*new, name) && former_uses(base, *new).is_empty());
    let is_only =
        gained.map(Node::text).all_equal() && lost.iter().map(|old| old.text()).all_equal();
    predecessor(base, name)
        .filter(|old| lost.contains(old))
        .or(lost.first().copied().filter(|_| is_only))
}
