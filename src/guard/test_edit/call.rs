//! Finding an old call again in a new one.

use itertools::Itertools;

use super::{
    Objections, Proof, addition::Spot, compare::changed, is_assertion, is_in_assertion, when,
};
use crate::{
    guard::{
        objection::{quote, reject, review},
        vocabulary::{
            Vocabulary,
            set_up::{APP_SETTINGS, APPS, REGISTRATIONS},
        },
    },
    syntax::{Argument, Call, Declaration, Kind, Node},
};

impl<'a> Proof<'_, 'a> {
    pub(super) fn calls(&self, old: Call<'a>, new: Call<'a>) -> Objections {
        let same_receiver = || old.receiver().map(Node::text) == new.receiver().map(Node::text);
        let callee = match (old.name(), new.name()) {
            _ if is_in_assertion(old.node()) => self.callees(old, new),
            ("pumpAndSettle", "pump") | ("pump", "pumpAndSettle") if same_receiver() => {
                return self.pump(new);
            }
            ("pump", "pump") if same_receiver() && old.arguments().next().is_none() => {
                return self.pump(new);
            }
            ("pumpAndSettle", "pumpAndSettle")
                if same_receiver()
                    && old.arguments().next().is_none()
                    && new.arguments().count() == 1 =>
            {
                return self.pump(new);
            }
            ("setUpAll", "setUp") | ("tearDownAll", "tearDown") if same_receiver() => {
                Some(Vec::new())
            }
            ("pumpWidget", name) if name != "pumpWidget" && name.starts_with("pump") => {
                return self
                    .pumped_by_helper(old, new)
                    .unwrap_or_else(|| vec![changed(old.node(), new.node())]);
            }
            (old_name, new_name) if APPS.has(old_name) && APPS.has(new_name) => Some(Vec::new()),
            _ => self.callees(old, new),
        };
        let Some(mut objections) = callee else {
            return vec![changed(old.node(), new.node())];
        };
        objections.extend(self.type_arguments(old, new));
        objections.extend(self.arguments(old, new));
        objections.extend(self.shared_constant(old, new));
        objections
    }

    /// `None` if the two call different things.
    pub(super) fn callees(&self, old: Call<'a>, new: Call<'a>) -> Option<Objections> {
        let computed = |call: Call<'a>| {
            call.receiver().filter(|receiver| {
                call.node().contains(*receiver) && !receiver.is(Kind::Identifier)
            })
        };
        let receivers = old
            .receiver()
            .zip(computed(new))
            .filter(|(receiver, _)| old.node().contains(*receiver));
        let words = |call: Call<'a>, receiver: Option<Node<'a>>| {
            let apart = [Some(call.argument_list()), call.type_arguments(), receiver];
            let own = call
                .node()
                .tokens()
                .filter(|token| !apart.iter().flatten().any(|part| part.contains(*token)));
            own.filter(|token| !matches!(token.text(), "const" | "new"))
                .collect_vec()
        };
        let (old_words, new_words) = (
            words(old, receivers.map(|it| it.0)),
            words(new, receivers.map(|it| it.1)),
        );
        let is_same = |(old, new): (&Node<'a>, &Node<'a>)| {
            old.text() == new.text() || self.is_renamed(*old, *new)
        };
        (old_words.len() == new_words.len() && old_words.iter().zip(&new_words).all(is_same)).then(
            || {
                receivers
                    .map(|(old, new)| self.compare(old, new))
                    .unwrap_or_default()
            },
        )
    }

    /// Type arguments may be spelled out. They may be changed where they say what is provided or registered.
    pub(super) fn type_arguments(&self, old: Call<'a>, new: Call<'a>) -> Objections {
        let is_free =
            |written: Node<'_>| !is_in_assertion(old.node()) && !written.has_word("dynamic");
        let provides = REGISTRATIONS.has(old.name())
            || old.class_name().is_some_and(|it| it.ends_with("Provider"));
        match (old.type_arguments(), new.type_arguments()) {
            (None, None) => Vec::new(),
            (None, Some(written)) if is_free(written) => Vec::new(),
            (Some(_), Some(written)) if is_free(written) && provides => Vec::new(),
            (Some(before), Some(after)) => self.compare(before, after),
            _ => vec![changed(old.node(), new.node())],
        }
    }

    fn arguments(&self, old: Call<'a>, new: Call<'a>) -> Objections {
        let mut unmatched = new.arguments().collect_vec();
        let mut objections = Vec::new();
        for argument in old.arguments() {
            let is_same = |other: &Argument<'a>| other.label == argument.label;
            let is_renamed = |other: &Argument<'a>| match (label(argument), label(*other)) {
                (Some(before), Some(after)) => {
                    old.named(after.text()).is_none() && self.is_renamed(before, after)
                }
                _ => false,
            };
            match unmatched
                .iter()
                .position(is_same)
                .or_else(|| unmatched.iter().position(is_renamed))
            {
                Some(index) => {
                    objections.extend(self.compare(argument.value, unmatched.remove(index).value))
                }
                None => objections.push(reject(
                    argument.node,
                    format!("the argument {} is gone", quote(argument.node)),
                )),
            }
        }
        objections.extend(unmatched.into_iter().flat_map(|argument| {
            match argument.value.as_function() {
                Some(hook) if argument.label == Some("setUp") && new.as_test_block().is_some() => {
                    self.additions(
                        Some(hook.body()),
                        Spot {
                            block: old.node(),
                            earlier: &[],
                            later: &[],
                        },
                    )
                }
                _ => self.new_argument(new, argument),
            }
        }));
        objections
    }

    fn new_argument(&self, call: Call<'a>, argument: Argument<'a>) -> Objections {
        let (node, shown) = (argument.node, quote(argument.node));
        let is_app =
            call.class_name().is_some_and(|class| APPS.has(class)) && !is_in_assertion(node);
        match argument.label {
            Some("reason") if is_assertion(call) && argument.value.string_value().is_some() => {
                Vec::new()
            }
            Some(label) if is_app && APP_SETTINGS.has(label) => self.value(argument.value),
            _ if call.as_test_block().is_some() => {
                vec![reject(
                    node,
                    format!("{shown} changes whether or how often the test runs"),
                )]
            }
            _ if self.is_required(call, argument) => {
                vec![review(
                    node,
                    format!("the signature asks for {shown}, but only you know the right value"),
                )]
            }
            _ => vec![reject(
                node,
                format!("the new argument {shown} changes what the test does"),
            )],
        }
    }

    fn is_required(&self, call: Call<'a>, argument: Argument<'a>) -> bool {
        let position = call
            .arguments()
            .filter(|it| it.label.is_none())
            .position(|it| it.node == argument.node);
        let requires = |callee: Declaration<'a>| {
            callee
                .parameters()
                .into_iter()
                .enumerate()
                .any(|(index, parameter)| {
                    parameter.is_required
                        && if parameter.is_named {
                            argument.label == Some(parameter.name)
                        } else {
                            position == Some(index)
                        }
                })
        };
        self.scene
            .after
            .declarations_named(call.name())
            .into_iter()
            .any(requires)
    }

    /// Equal constants are one object, so a new `const` can make two values equal that have no `==`.
    pub(super) fn shared_constant(&self, old: Call<'a>, new: Call<'a>) -> Objections {
        let is_constant = |call: Call<'_>| {
            let holders = call
                .node()
                .ancestors()
                .take_while(|node| !node.is(Kind::Block));
            holders
                .into_iter()
                .any(|node| node.token("const").is_some())
        };
        let has_twin = || {
            let mut others = new
                .node()
                .enclosing(Kind::Block)
                .into_iter()
                .flat_map(Node::calls);
            others.any(|it| {
                it != new
                    && it.names() == new.names()
                    && it.argument_list().spelled_like(new.argument_list())
            })
        };
        let lacks_equality = |class: Declaration<'_>| {
            class.superclass().is_none()
                && !class
                    .members()
                    .any(|it| Vocabulary::of(it.node()).equality.has(it.name()))
        };
        when(
            is_constant(new)
                && !is_constant(old)
                && has_twin()
                && self.class_of(new).is_some_and(lacks_equality),
            || {
                review(
                    new.node(),
                    "`const` makes two values one object, which hides that their class has no `==`",
                )
            },
        )
    }
}

fn label(argument: Argument<'_>) -> Option<Node<'_>> {
    argument
        .label
        .and_then(|_| argument.node.identifiers().next())
}
