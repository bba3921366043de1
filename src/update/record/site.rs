//! The places in test code that say what a test expects.

use super::claim::Claim;
use crate::{
    project::Codebase,
    semantic::{
        Names,
        mocking::{MockCall, is_argument_matcher},
    },
    syntax::{Argument, Call, Field, Kind, Node, TestBlockKind},
};

/// The finders that can follow a change, with the kind of each operand.
const FINDERS: &[(&str, &[&str])] = &[
    ("text", &["text"]),
    ("textContaining", &["part"]),
    ("byTooltip", &["tooltip"]),
    ("bySemanticsLabel", &["label"]),
    ("byKey", &["key"]),
    ("byIcon", &["icon"]),
    ("byType", &["type"]),
    ("widgetWithText", &["type", "text"]),
    ("widgetWithIcon", &["type", "icon"]),
];

/// The matchers whose operands can be updated.
pub const MATCHERS: Names = Names(
    "allOf closeTo completion contains containsAll containsAllInOrder containsPair emits \
     emitsError emitsInOrder endsWith equals equalsIgnoringCase equalsIgnoringWhitespace \
     everyElement findsExactly findsNWidgets hasLength isSameColorAs moreOrLessEquals \
     orderedEquals startsWith throwsA unorderedEquals",
);

#[derive(Clone, Copy, Debug)]
pub enum Site<'a> {
    /// `expect` or `expectLater`.
    Check(Call<'a>),
    /// An `expect` that has a literal first, and then the actual value.
    Swapped(Call<'a>),
    Claim(Claim<'a>),
    /// The `expect` or `errors` of a `blocTest`.
    States(Argument<'a>),
    /// `verify(…)`, with the `called(…)` that follows it.
    Verify(Call<'a>, Option<Call<'a>>),
    /// A call with arguments in a `when` or a `verifyInOrder`.
    Described(MockCall<'a>),
    Finder(Call<'a>, &'static [&'static str]),
}

impl<'a> Site<'a> {
    pub fn at(code: &'a Codebase, node: Node<'a>) -> Option<Self> {
        if let Some(label) = node.argument_label() {
            let call = node.enclosing_calls().next()?;
            let is_bloc_test =
                call.as_test_block()?.kind == TestBlockKind::Test && call.name() == "blocTest";
            let argument = call.arguments().find(|argument| argument.node == node)?;
            return (is_bloc_test && Names("expect errors").has(label.text()))
                .then_some(Self::States(argument));
        }
        if let Some(claim) = Claim::at(code, node) {
            return Some(Self::Claim(claim));
        }
        let call = node.as_call()?;
        if let Some(described) = described(code, call) {
            return Some(Self::Described(described));
        }
        match call.name() {
            "expect" | "expectLater" => {
                let is_plain = has_only(call, 2, Names("reason skip"));
                let site = if is_literal(call.positional(0)?) {
                    Self::Swapped
                } else {
                    Self::Check
                };
                (is_plain && is_from_library(code, call)).then(|| site(call))
            }
            "verify" if is_from_library(code, call) && !node.has(Kind::Await) => {
                let called = call_on(node)
                    .filter(|next| next.name() == "called" && has_only(*next, 1, Names("")));
                let parent = called.map_or(node, Call::node).parent()?;
                let is_whole = matches!(
                    parent.kind(),
                    Kind::ExpressionStatement | Kind::FunctionBody
                );
                is_whole.then_some(Self::Verify(call, called))
            }
            name => {
                let (_, kinds) = FINDERS.iter().find(|(finder, _)| *finder == name)?;
                let is_plain = has_only(call, kinds.len(), Names("skipOffstage findRichText"));
                let find = call
                    .receiver()?
                    .last_name()
                    .filter(|name| name.text() == "find")?;
                (is_plain && code.binding_of(find).is_none()).then_some(Self::Finder(call, kinds))
            }
        }
    }

    /// The expressions that hold what is expected.
    pub fn expectations(self) -> Vec<Node<'a>> {
        match self {
            Self::Check(call) => Vec::from_iter(call.positional(1)),
            Self::Swapped(call) => Vec::from_iter(call.positional(0)),
            Self::Claim(claim) => vec![claim.expected],
            Self::Described(described) => vec![described.expression],
            Self::States(argument) => vec![argument.value],
            Self::Verify(verify, called) => {
                let call = verified_call(verify).map(Call::node);
                call.into_iter()
                    .chain(called.map(Call::argument_list))
                    .collect()
            }
            Self::Finder(call, kinds) => (0..kinds.len())
                .filter_map(|index| call.positional(index))
                .collect(),
        }
    }
}

fn is_literal(node: Node<'_>) -> bool {
    matches!(node.kind(), Kind::Number | Kind::Boolean) || node.string_value().is_some()
}

fn described<'a>(code: &Codebase, call: Call<'a>) -> Option<MockCall<'a>> {
    call.receiver().filter(|_| call.has_arguments())?;
    let outer = call.node().enclosing_calls().nth(1)?;
    let is_meant =
        ["when", "verifyInOrder"].contains(&outer.name()) && is_from_library(code, outer);
    let mut all = is_meant.then(|| MockCall::all_of(outer))?.into_iter();
    all.find(|described| described.expression == call.node())
}

/// Whether `call` is of a top-level function that the project does not declare.
pub fn is_from_library(code: &Codebase, call: Call<'_>) -> bool {
    call.name_node().is_some_and(|name| {
        let is_prefix = |receiver: Node<'_>| receiver.source().has_prefix(receiver.text());
        call.receiver().map_or(name.is_bare_name(), is_prefix) && code.binding_of(name).is_none()
    })
}

fn has_only(call: Call<'_>, positional: usize, labels: Names) -> bool {
    let mut named = call.arguments().filter_map(|argument| argument.label);
    let count = call
        .arguments()
        .filter(|argument| argument.label.is_none())
        .count();
    count == positional && named.all(|label| labels.has(label))
}

/// The call of a method of `receiver`.
pub fn call_on(receiver: Node<'_>) -> Option<Call<'_>> {
    let access = receiver.parent()?.if_kind(Kind::Access)?;
    let call = access.enclosing_calls().next()?;
    (call.name_node() == access.field(Field::Property) && call.receiver() == Some(receiver))
        .then_some(call)
}

/// The mock's call in `verify(() => mock.call())` or `verify(mock.call())`.
pub fn verified_call(verify: Call<'_>) -> Option<Call<'_>> {
    let argument = verify.positional(0)?;
    let block = argument.as_function().and_then(|closure| closure.block());
    let statement = block.and_then(|block| block.children().next());
    statement
        .filter(|first| !first.is(Kind::Return))
        .unwrap_or(argument.produced())
        .sole_call()
}

/// The arguments of a call by position or label, as the Dart library names them.
pub fn keyed_arguments(call: Call<'_>) -> impl Iterator<Item = (String, Node<'_>)> {
    let mut positions = 0..;
    call.arguments().map(move |argument| {
        let position = || positions.next().unwrap_or_default().to_string();
        (
            argument.label.map_or_else(position, str::to_owned),
            argument.value,
        )
    })
}

/// The matcher in `any(that: …)` or `argThat(…)`.
pub fn inner_matcher(argument: Node<'_>) -> Option<Node<'_>> {
    let call = argument
        .as_call()
        .filter(|_| is_argument_matcher(argument))?;
    call.named("that")
        .or(call.positional(0).filter(|_| call.name().ends_with("That")))
}
