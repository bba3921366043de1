//! Where the mock of a new collaborator is made: beside the others that the same call is given.

use itertools::Itertools;

use crate::{
    project::Codebase,
    repair::{
        edit::statement::own_statement,
        runtime::{Insertion, script::Phase},
    },
    semantic::mocking::MockCall,
    syntax::{Binding, Call, Declaration, DeclarationKind, Field, Kind, Node, TestBlockKind},
};

/// Where a mock is made and stubbed.
pub struct Home<'a> {
    pub insertion: Insertion<'a>,
    /// The body of `main` or a group that declares its variable. Without one, the variable is a local.
    pub shared_in: Option<Node<'a>>,
}

impl<'a> Home<'a> {
    pub fn of(code: &'a Codebase, place: Node<'a>) -> Option<Self> {
        let passed = place.as_call().into_iter().flat_map(Call::values);
        let others = passed.filter_map(|value| value.binding().and_then(Binding::variable));
        let sibling = others
            .filter(|variable| holds_double(code, *variable))
            .last();
        let block = sibling.and_then(|variable| variable.node().parent()?.if_kind(Kind::Block));
        let is_local = sibling.is_some_and(|variable| {
            variable.value().is_some() || !variable.node().runs_while_declaring()
        });
        let is_in_set_up_all = place
            .enclosing_test_blocks()
            .any(|block| block.kind == TestBlockKind::SetUpAll);
        let local = |block: Node<'a>| {
            Some(Self {
                insertion: among_doubles(code, block, place)?,
                shared_in: None,
            })
        };
        if let Some(block) = block.filter(|_| is_local) {
            return local(block);
        }
        let blocks = place.ancestors().filter(|outer| outer.is(Kind::Block));
        let scopes = blocks
            .filter(|block| block.runs_while_declaring())
            .collect_vec();
        if scopes.is_empty() || place.runs_while_declaring() || is_in_set_up_all {
            return local(own_statement(place)?.parent()?);
        }
        let is_alike = |other: &Call<'a>| match place.as_call() {
            Some(call) => other.names() == call.names(),
            None => other
                .as_test_block()
                .is_some_and(|block| block.kind == TestBlockKind::Test),
        };
        let alike = place.source().calls().filter(is_alike).collect_vec();
        let holds_all = |scope: &&Node<'a>| alike.iter().all(|call| scope.contains(call.node()));
        let has_doubles = |scope: &&Node<'a>| {
            scope
                .declarations()
                .any(|variable| holds_double(code, variable))
        };
        let scope = block.or(scopes
            .iter()
            .find(has_doubles)
            .or(scopes.iter().find(holds_all))
            .or(scopes.last())
            .copied())?;
        let insertion = match Insertion::first_in_hook(scope, Phase::SetUp)? {
            Insertion::Before(first) => among_doubles(code, first.parent()?, place)?,
            _ => Insertion::new_hook(scope, Phase::SetUp)?,
        };
        Some(Self {
            insertion,
            shared_in: Some(scope),
        })
    }
}

/// After the first run of statements in `block` that make and stub doubles, if that comes before `place`.
fn among_doubles<'a>(
    code: &'a Codebase,
    block: Node<'a>,
    place: Node<'a>,
) -> Option<Insertion<'a>> {
    let prepares = |statement: &Node<'a>| {
        let assigned = statement.without_semicolon().field(Field::Right);
        let mut values = statement
            .declared()
            .into_iter()
            .filter_map(Declaration::value)
            .chain(assigned);
        let is_stub = statement.is(Kind::ExpressionStatement)
            && statement.test_blocks().next().is_none()
            && statement
                .calls()
                .flat_map(MockCall::all_of)
                .any(MockCall::is_stub);
        is_stub || values.any(|value| code.double_in(value).is_some())
    };
    let last = block
        .children()
        .skip_while(|statement| !prepares(statement))
        .take_while(prepares)
        .last();
    match last.filter(|last| !block.contains(place) || last.range().end <= place.range().start) {
        Some(last) => Some(Insertion::After(last)),
        None => block.children().next().map(Insertion::Before),
    }
}

pub fn holds_double<'a>(code: &'a Codebase, variable: Declaration<'a>) -> bool {
    let scope = variable
        .node()
        .parent()
        .filter(|_| variable.is(DeclarationKind::Variable));
    let assigned = scope
        .into_iter()
        .flat_map(|scope| scope.assignments_to(variable.name()));
    variable
        .value()
        .into_iter()
        .chain(assigned)
        .any(|value| code.double_in(value).is_some())
}
