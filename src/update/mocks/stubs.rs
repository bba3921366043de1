//! Stubs for the members that the changed code now uses.

use indexmap::IndexMap;
use itertools::Itertools;

use super::{
    Told,
    suite::{Suite, Test, replaced_use},
};
use crate::{
    patch::Edit,
    repair::{
        edit::{
            Draft,
            statement::{after, after_evaluating, own_statement},
            wrap::unindented,
        },
        runtime::{
            Insertion,
            script::{HeldMock, Phase, mocks_held},
        },
    },
    semantic::{
        mocking::{MockCall, is_argument_matcher},
        value::{Signature, Slot},
    },
    syntax::{Call, Declaration, Field, Kind, Node},
    update::{Outdated, supply::member::Member},
};

pub fn add<'a>(outdated: Outdated<'a>, suite: &Suite<'a>, draft: &mut Draft<'a>) -> Told {
    let (code, mut told) = (outdated.code, Vec::new());
    let mut lines: IndexMap<Place<'a>, Vec<String>> = IndexMap::new();
    for test in &suite.tests {
        for mock in held_by(test) {
            let (Some(mocker), Some(owner)) = (
                code.mocker(mock.class.node().source()),
                Slot::doubled_by(mock.class).into_iter().next(),
            ) else {
                continue;
            };
            let mut members = wanted(outdated, suite, test, &mock, &owner);
            members.retain(|member| {
                member.needs_stub(mocker) && !is_stubbed(outdated, test, &mock, member)
            });
            let Some(place) = Place::of(test, &mock) else {
                continue;
            };
            for member in members {
                let writer = draft.writer(place.node());
                writer.near = member.signature.result.file;
                let copied =
                    sibling_stub(&mock, &member, place.node()).map(|stub| (stub, Vec::new()));
                let Some((stub, edits)) = copied.or_else(|| {
                    member.stub(outdated, writer, mocker, &mock.expression, place.node())
                }) else {
                    continue;
                };
                draft.edit(place.node(), edits);
                lines.entry(place).or_default().push(stub);
                let name = format!("{}.{}", owner.type_.name(), member.name);
                told.push((
                    format!("The code now uses {name}, for which the tests have no stub."),
                    format!("Stub {name}"),
                ));
            }
        }
    }
    for (place, lines) in lines {
        draft.edit(
            place.node(),
            place
                .insert(&lines.into_iter().unique().collect_vec())
                .unwrap_or_default(),
        );
    }
    told
}

/// The mocks of the test and its hooks, and those that its helpers make.
fn held_by<'a>(test: &Test<'a>) -> Vec<HeldMock<'a>> {
    let (code, held) = (test.script.code, mocks_held(&test.script));
    let in_helpers = test
        .steps
        .iter()
        .filter(|step| !step.via.is_empty())
        .filter_map(|step| {
            let (filled_by, holder) = (step.call.node(), step.call.node().parent()?);
            let name = holder.field(Field::Left).or(holder.field(Field::Name))?;
            let class = code
                .double_in(filled_by)
                .filter(|class| code.is_mock(*class))?;
            Some(HeldMock {
                expression: name.text().to_owned(),
                filled_by,
                class,
            })
        });
    held.into_iter().chain(in_helpers).collect()
}

/// The members that the code did not use before, that give something else now, or that the test's error names.
fn wanted<'a>(
    outdated: Outdated<'a>,
    suite: &Suite<'a>,
    test: &Test<'a>,
    mock: &HeldMock<'a>,
    owner: &Slot<'a>,
) -> Vec<Member<'a>> {
    let (code, base) = (outdated.code, outdated.base);
    let class = owner.class(code);
    let is_changed = class.is_some_and(|class| {
        code.lineage(class)
            .iter()
            .any(|above| outdated.change.change(above.path()).is_some())
    });
    let is_retyped = |name: &&str| {
        let result = |code| Some(Signature::of(code, owner, name, &[])?.result.type_);
        result(base)
            .zip(result(code))
            .is_some_and(|(old, new)| old != new)
    };
    let declared = class
        .filter(|_| is_changed)
        .into_iter()
        .flat_map(|class| class.members());
    let retyped = declared.map(|member| member.name()).filter(is_retyped);
    let state = Member::named(code, owner, "state", Vec::new()).filter(|state| {
        let error = format!(
            "type 'Null' is not a subtype of type '{}'",
            state.signature.result.type_
        );
        test.script
            .failure
            .exception
            .flat_message()
            .contains(&error)
    });
    let unanswered = test.unanswered(mock.class).collect_vec();
    let names = retyped.chain(unanswered.clone()).collect_vec();
    let others = suite
        .uses
        .iter()
        .filter(|used| names.contains(&used.text()));
    let members = Member::all_in(
        code,
        owner,
        suite.new_uses.iter().chain(others).copied().unique(),
    );
    let unseen = unanswered
        .into_iter()
        .filter_map(|name| Member::named(code, owner, name, Vec::new()));
    itertools::chain!(members, unseen, state)
        .unique_by(|member| member.name)
        .collect()
}

fn is_on(call: &MockCall<'_>, mock: &HeldMock<'_>) -> bool {
    call.receiver.text() == mock.expression
}

/// A stub of the member that this one has replaced counts, since it will follow.
fn is_stubbed<'a>(
    outdated: Outdated<'a>,
    test: &Test<'a>,
    mock: &HeldMock<'a>,
    member: &Member<'a>,
) -> bool {
    let replaced = member
        .uses
        .iter()
        .filter_map(|used| replaced_use(outdated.base, *used));
    let names = replaced.map(Node::text).chain([member.name]).collect_vec();
    // A helper knows the mock by a name of its own.
    let is_parameter = |call: &MockCall<'_>| {
        call.receiver
            .binding()
            .is_some_and(|binding| binding.variable().is_none())
    };
    let mut stubs = test
        .mock_calls()
        .filter(|call| call.is_stub() && (is_on(call, mock) || is_parameter(call)));
    let gives_state = |call: Call<'_>| {
        let is_own = call
            .positional(0)
            .is_some_and(|bloc| bloc.text() == mock.expression);
        call.name() == "whenListen" && is_own && call.named("initialState").is_some()
    };
    stubs.any(|stub| names.contains(&stub.name.text()))
        || member.name == "state" && test.steps.iter().any(|step| gives_state(step.call))
}

/// The answer that the suite's other tests agree on for every call of the member, if it can stand at `place`.
fn sibling_stub<'a>(mock: &HeldMock<'a>, member: &Member<'a>, place: Node<'a>) -> Option<String> {
    let all = place.source().calls().flat_map(MockCall::all_of);
    let stubs =
        all.filter(|call| call.is_stub() && is_on(call, mock) && call.name.text() == member.name);
    let is_general = |stub: &MockCall<'a>| {
        stub.expression
            .as_call()
            .is_none_or(|call| call.values().all(is_argument_matcher))
    };
    let succeeds = |answer: &Node<'a>| !answer.has(Kind::Throw) && !answer.has_name("thenThrow");
    let answers = stubs
        .filter(is_general)
        .filter_map(|stub| Some(stub.answer()?.node()))
        .filter(succeeds);
    let stub = answers
        .unique_by(|answer| answer.spelling().join(""))
        .exactly_one()
        .ok()?;
    let outer = stub
        .bare_names()
        .filter_map(Node::binding)
        .filter(|binding| !stub.contains(binding.node()));
    let mut others = outer.filter(|binding| binding.name() != mock.expression);
    let is_ready = |variable: Declaration<'a>| {
        variable.value().is_some() && place.bindings().any(|seen| seen.node() == variable.node())
    };
    others
        .all(|binding| {
            binding.variable().is_none_or(is_ready)
                && place.bindings().any(|seen| seen.name() == binding.name())
        })
        .then(|| unindented(stub) + ";")
}

/// Where the stubs of one mock go.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place<'a> {
    /// After the statement or the one-line hook that holds this node.
    After(Node<'a>),
    /// In the `setUp` of this body of `main` or a group.
    SetUp(Node<'a>),
}

impl<'a> Place<'a> {
    /// Right after the mock is made and stubbed, unless a hook may reset it before the test.
    fn of(test: &Test<'a>, mock: &HeldMock<'a>) -> Option<Self> {
        let made = mock.filled_by;
        let is_reset = test
            .script
            .nodes
            .iter()
            .any(|node| node.has_name("reset") || node.has_name("resetMocktailState"));
        let is_once = made.runs_while_declaring()
            || made.enclosing_function().is_none()
            || is_reset && test.script.phase_of(made) == Phase::SetUpAll;
        if is_once {
            let mut scopes = test
                .script
                .test()?
                .ancestors()
                .filter(|outer| outer.is(Kind::Block));
            let declaring = scopes.find(|scope| scope.contains(made));
            return declaring.or(test.script.main()).map(Self::SetUp);
        }
        let Some(statement) = own_statement(made) else {
            return Some(Self::After(made));
        };
        let later = statement
            .parent()?
            .children()
            .skip_while(|other| *other != statement)
            .skip(1);
        let stubs = |other: &Node<'a>| {
            other
                .calls()
                .flat_map(MockCall::all_of)
                .filter(|call| call.is_stub())
                .collect_vec()
        };
        let makes_double = |other: &Node<'a>| {
            other
                .calls()
                .exactly_one()
                .is_ok_and(|call| test.script.code.double_in(call.node()).is_some())
        };
        let prepares = later
            .take_while(|other| {
                makes_double(other)
                    || other.is(Kind::ExpressionStatement) && !stubs(other).is_empty()
            })
            .collect_vec();
        let own = prepares
            .iter()
            .rfind(|other| stubs(other).iter().any(|call| is_on(call, mock)));
        Some(Self::After(*own.or(prepares.last()).unwrap_or(&statement)))
    }

    /// A node that sees what the stubs will.
    fn node(self) -> Node<'a> {
        match self {
            Self::After(node) => {
                own_statement(node).map_or(node, |statement| Insertion::After(statement).node())
            }
            Self::SetUp(scope) => {
                Insertion::first_in_hook(scope, Phase::SetUp).map_or(scope, Insertion::node)
            }
        }
    }

    fn insert(self, lines: &[String]) -> Option<Vec<Edit>> {
        match self {
            Self::After(node) => Some(vec![after_evaluating(node, lines)?]),
            Self::SetUp(scope) => Some(match Insertion::first_in_hook(scope, Phase::SetUp)? {
                Insertion::Before(first) => {
                    let reset = first
                        .parent()?
                        .children()
                        .filter(|other| other.has_name("reset"))
                        .last();
                    reset.map_or_else(
                        || Insertion::Before(first).insert(lines),
                        |reset| vec![after(reset, lines)],
                    )
                }
                other => other.insert(lines),
            }),
        }
    }
}
