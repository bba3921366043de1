//! The places in test code that say what a test expects.

use crate::{
    project::Codebase,
    semantic::Names,
    syntax::{Argument, Call, Declaration, Field, Kind, Node, TestBlockKind},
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
    "allOf closeTo completion contains containsAll containsAllInOrder containsPair emits emitsError emitsInOrder \
     endsWith equals equalsIgnoringCase equalsIgnoringWhitespace everyElement findsExactly findsNWidgets hasLength isSameColorAs moreOrLessEquals \
     orderedEquals startsWith throwsA unorderedEquals",
);

const ANY_ARGUMENT: Names = Names("any anyNamed argThat captureAny captureAnyNamed captureThat");

#[derive(Clone, Copy, Debug)]
pub enum Site<'a> {
    /// `expect` or `expectLater`.
    Check(Call<'a>),
    /// The `expect` or `errors` of a `blocTest`.
    States(Argument<'a>),
    /// `verify(…)`, with the `called(…)` that follows it.
    Verify(Call<'a>, Option<Call<'a>>),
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
        let call = node.as_call()?;
        match call.name() {
            "expect" | "expectLater" => {
                let is_plain = has_only(call, 2, Names("reason skip"));
                (is_plain && is_from_library(code, call)).then_some(Self::Check(call))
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

/// Whether `call` is of a top-level function that the project does not declare.
pub fn is_from_library(code: &Codebase, call: Call<'_>) -> bool {
    let is_prefix = |receiver: Node<'_>| receiver.source().has_prefix(receiver.text());
    call.receiver().is_none_or(is_prefix)
        && call
            .name_node()
            .is_some_and(|name| code.binding_of(name).is_none())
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

/// Whether a verified call's argument is such as `any()` or `argThat(…)`.
pub fn is_argument_matcher(argument: Node<'_>) -> bool {
    ANY_ARGUMENT.has(argument.as_call().map_or(argument.text(), Call::name))
}

/// The matcher in `any(that: …)` or `argThat(…)`.
pub fn inner_matcher(argument: Node<'_>) -> Option<Node<'_>> {
    let call = argument
        .as_call()
        .filter(|_| is_argument_matcher(argument))?;
    call.named("that")
        .or(call.positional(0).filter(|_| call.name().ends_with("That")))
}

/// The name by which a function is called, also where a variable holds it.
pub fn helper_name(function: Node<'_>) -> Option<&str> {
    match function.kind() {
        Kind::Closure => Some(variable_holding(function)?.name()),
        _ => Some(
            function
                .declared()
                .pop()
                .filter(|found| found.function().is_some())?
                .name(),
        ),
    }
}

/// The variable that starts with `value`.
pub fn variable_holding(value: Node<'_>) -> Option<Declaration<'_>> {
    let mut around = value.ancestors().skip(1).take(4).flat_map(Node::declared);
    around.find(|variable| variable.value() == Some(value))
}

/// What a loop or the closure of a `forEach` runs over.
pub fn iterated(repetition: Node<'_>) -> Option<Node<'_>> {
    match repetition.kind() {
        Kind::Loop => repetition.field(Field::Value),
        Kind::Closure => repetition
            .parent()?
            .parent()?
            .as_call_of(&["forEach"])?
            .receiver(),
        _ => None,
    }
}
