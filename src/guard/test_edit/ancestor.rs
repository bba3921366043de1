//! Widgets put around the one that a test pumps.

use itertools::Itertools;

use super::{
    Objections, Proof,
    addition::{Spot, not_set_up, swallows},
    call_of, is_assertion, rejects,
    set_up::screen_setting,
    when,
};
use crate::{
    guard::{
        checks::statements,
        objection::{quote, reject, review},
        vocabulary::set_up::*,
    },
    syntax::{Argument, Call, Declaration, Kind, Node},
};

impl<'a> Proof<'_, 'a> {
    /// What speaks against `new` as an ancestor of `old`, or `None` if `old` is not inside it.
    pub(super) fn wrapped(&self, old: Node<'a>, new: Call<'a>) -> Option<Objections> {
        if is_lifted_out_of(old, new) {
            return Some(Vec::new());
        }
        // An app gives the direction of text too.
        let replaced = old
            .as_call()
            .filter(|old| is_left_to_right(*old) && APPS.has(new.name()));
        let has_grown = || {
            new.node().calls().count() > old.calls().count()
                || new
                    .arguments()
                    .any(|it| self.extracted(old, it.value).is_some())
        };
        let cores = [
            Some(old).filter(|_| has_grown()),
            replaced.and_then(|old| old.named("child")),
        ];
        let is_helper = self.callee(new).is_some_and(|it| self.is_test_code(it));
        let takes_over = is_helper
            || APPS.has(new.name()) && old.as_call().is_some_and(|it| FRAMES.has(it.name()));
        let unframed = std::iter::successors(framed(&old).filter(|_| takes_over), framed);
        let (slot, mut objections) =
            cores
                .into_iter()
                .flatten()
                .chain(unframed)
                .find_map(|core| {
                    let found =
                        |slot: Argument<'a>| Some((slot, self.compare(core, content(slot.value)?)));
                    let mut tried = new
                        .arguments()
                        .filter(|it| it.label.is_none_or(|label| CHILD_LABELS.has(label)));
                    tried.find_map(|slot| {
                        found(slot).filter(|(_, inner)| !rejects(inner) || holds(slot.value, core))
                    })
                })?;
        objections.extend(self.ancestor(new, slot));
        objections.extend(self.provided_twice(old, new.node()));
        objections.extend(self.hidden_context(old, new));
        Some(objections)
    }

    /// Everything about an ancestor but its child.
    fn ancestor(&self, call: Call<'a>, child: Argument<'a>) -> Objections {
        let node = call.node();
        let helper = self.callee(call).filter(|found| !found.is_type());
        let own = helper.or_else(|| self.class_of(call));
        let class = call.class_name().unwrap_or(call.name());
        let mut objections = match own {
            _ if self.is_looked_for(class) => {
                vec![reject(
                    node,
                    format!("the test looks for a `{class}`, which the set-up would now supply"),
                )]
            }
            Some(own) if self.is_test_code(own) && names_a_widget(own.node()) => {
                self.helper(own, node)
            }
            Some(own) if self.is_test_code(own) => vec![not_set_up(node)],
            Some(own) if own.is_type() && child.label.is_some() => when(self.is_new(own), || {
                review(
                    node,
                    format!("`{class}` is new, so the test would not resemble the app"),
                )
            }),
            None if ROOMY_ANCESTORS.has(class) => vec![screen_setting(node)],
            None if ANCESTORS.has(class) => Vec::new(),
            None if child.label.is_some() => {
                vec![review(
                    node,
                    format!("`{class}` is not known to be a mere ancestor"),
                )]
            }
            _ => vec![not_set_up(node)],
        };
        for argument in call
            .arguments()
            .filter(|argument| argument.node != child.node)
        {
            let is_known =
                |label| own.is_some() || ANCESTOR_SETTINGS.has(label) || APP_SETTINGS.has(label);
            objections.extend(match argument.label {
                Some("width" | "height")
                    if argument
                        .value
                        .number_value()
                        .is_none_or(|size| size > SURFACE_SIZE) =>
                {
                    vec![screen_setting(argument.node)]
                }
                Some(label) if !is_known(label) && !is_empty_list(argument.value) => {
                    vec![reject(
                        argument.node,
                        format!(
                            "{} gives the test more than an ancestor",
                            quote(argument.node)
                        ),
                    )]
                }
                _ => self.value(argument.value),
            });
        }
        objections.extend(
            own.filter(|own| own.is_type())
                .into_iter()
                .flat_map(|own| self.overridden_defaults(call, own)),
        );
        objections
    }

    /// A helper of the tests in place of `pumpWidget`. It may take over the app and scaffold around the widget.
    pub(super) fn pumped_by_helper(&self, old: Call<'a>, new: Call<'a>) -> Option<Objections> {
        let helpers = self.scene.after.declarations_named(new.name());
        if helpers.is_empty() || !helpers.iter().all(|helper| self.is_test_code(*helper)) {
            return None;
        }
        let is_tester = |value: &Node<'a>| {
            old.receiver()
                .is_some_and(|tester| tester.text() == value.text())
        };
        let given = new
            .arguments()
            .map(|argument| argument.value)
            .filter(|it| !is_tester(it))
            .exactly_one()
            .ok()?;
        let widgets =
            std::iter::successors(Some(old.arguments().exactly_one().ok()?.value), framed);
        let mut objections = widgets
            .map(|widget| self.compare(widget, given))
            .min_by_key(Vec::len)?;
        objections.extend(
            helpers
                .into_iter()
                .flat_map(|helper| self.helper(helper, new.node())),
        );
        Some(objections)
    }

    /// A function of the tests that wraps or pumps a widget. A new one may do nothing else but set-up.
    fn helper(&self, helper: Declaration<'a>, used_at: Node<'a>) -> Objections {
        if !self.is_new(helper) {
            let is_roomy = |name: Node<'a>| {
                ROOMY_ANCESTORS.has(name.text()) || SCREEN_SETTINGS.has(name.text())
            };
            return match swallows(helper.node()) {
                true => vec![reject(
                    used_at,
                    "this helper can swallow the test's failure",
                )],
                false => when(helper.node().identifiers().any(is_roomy), || {
                    screen_setting(used_at)
                }),
            };
        }
        let Some(function) = helper.function() else {
            return vec![review(
                used_at,
                "a widget written for the test can do the work of the one under test",
            )];
        };
        let parameters = function
            .parameters()
            .into_iter()
            .map(|parameter| parameter.name)
            .collect_vec();
        let judge = |statement: Node<'a>| {
            let returned = statement
                .children()
                .next()
                .filter(|_| statement.is(Kind::Return));
            let call = call_of(returned.unwrap_or(statement));
            match call
                .filter(|call| call.name() == "pumpWidget")
                .and_then(|pump| pump.positional(0))
            {
                Some(widget) => self.ancestors_of_parameter(widget, &parameters),
                None if call.is_some_and(|call| call.class_name() == Some(call.name())) => {
                    self.ancestors_of_parameter(returned.unwrap_or(statement), &parameters)
                }
                None => self.addition(
                    statement,
                    Spot {
                        block: self.old_root,
                        earlier: &[],
                        later: &[],
                    },
                ),
            }
        };
        self.step(used_at, || {
            statements(function.body())
                .into_iter()
                .flat_map(judge)
                .collect()
        })
    }

    fn ancestors_of_parameter(&self, widget: Node<'a>, parameters: &[&str]) -> Objections {
        if parameters.contains(&widget.text()) {
            return Vec::new();
        }
        let leads_on = |slot: &Argument<'a>| {
            slot.label.is_none_or(|label| CHILD_LABELS.has(label))
                && slot
                    .value
                    .identifiers()
                    .any(|name| name.is_bare_name() && parameters.contains(&name.text()))
        };
        let peeled = widget.as_call().and_then(|call| {
            let slot = call.arguments().filter(leads_on).last()?;
            Some((call, slot, content(slot.value)?))
        });
        let Some((call, slot, inner)) = peeled else {
            return vec![not_set_up(widget)];
        };
        self.step(widget, || {
            [
                self.ancestor(call, slot),
                self.ancestors_of_parameter(inner, parameters),
            ]
            .into_iter()
            .flatten()
            .collect()
        })
    }

    /// The nearest ancestor of a kind wins, so a new one can cancel the locale, theme or scale under test.
    fn hidden_context(&self, old: Node<'a>, new: Call<'a>) -> Objections {
        let helper = self.callee(new).filter(|it| !it.is_type());
        let added = helper
            .into_iter()
            .flat_map(|it| it.node().calls())
            .chain([new]);
        let classes = added.filter_map(Call::class_name).collect_vec();
        let is_hidden = |outer: Call<'a>| {
            classes.iter().any(|&class| match outer.class_name() {
                Some(app) if APPS.has(app) => {
                    APPS.has(class) || class == "Theme" && outer.named("theme").is_some()
                }
                known => known == Some(class) && CONTEXTS.has(class),
            })
        };
        when(calls_around(old).any(is_hidden), || {
            reject(
                new.node(),
                "this ancestor takes the place of the one that the test sets up",
            )
        })
    }

    /// A provider below one of the same type takes its place.
    pub(super) fn provided_twice(&self, old: Node<'a>, new: Node<'a>) -> Objections {
        let provided = |call: Call<'a>| {
            let value = call
                .named("create")
                .or(call.named("value"))
                .or(call.named("store"));
            call.type_arguments()
                .into_iter()
                .chain(value)
                .flat_map(|part| self.types_in(part))
                .collect_vec()
        };
        let own = new.as_call().map(provided).unwrap_or_default();
        let siblings = old
            .children()
            .filter(|_| old.is(Kind::List))
            .filter_map(Node::as_call);
        let listed = calls_around(old)
            .filter_map(|call| call.named("providers"))
            .flat_map(Node::children);
        let mut outer = calls_around(old)
            .chain(listed.filter_map(Node::as_call))
            .chain(siblings);
        when(
            outer.any(|call| {
                provided(call)
                    .first()
                    .is_some_and(|known| own.contains(known))
            }),
            || {
                reject(
                    new,
                    "this provider takes the place of the one that the test sets up",
                )
            },
        )
    }

    fn is_looked_for(&self, class: &str) -> bool {
        let assertions = self.old_root.calls().filter(|call| is_assertion(*call));
        let mut finders = assertions
            .flat_map(|call| call.node().calls())
            .filter(|call| call.name() == "byType");
        finders.any(|finder| {
            finder
                .positional(0)
                .is_some_and(|sought| sought.text() == class)
        })
    }
}

fn calls_around(widget: Node<'_>) -> impl Iterator<Item = Call<'_>> {
    widget
        .enclosing_calls()
        .filter(move |call| call.node() != widget)
}

/// The child of an app or a scaffold that is given nothing else.
fn framed<'a>(widget: &Node<'a>) -> Option<Node<'a>> {
    let frame = widget
        .as_call()
        .filter(|call| APPS.has(call.name()) || FRAMES.has(call.name()))?;
    Some(frame.arguments().exactly_one().ok()?.value)
}

/// The one widget that an argument holds: itself, the only item of a list, or all that a builder returns.
fn content(value: Node<'_>) -> Option<Node<'_>> {
    match value.as_function() {
        Some(builder) => {
            let only = statements(builder.body()).into_iter().exactly_one().ok()?;
            let is_unbound =
                |name: Node<'_>| builder.parameters().iter().all(|it| it.name != name.text());
            let widget = if only.is(Kind::Return) {
                only.children().next()?
            } else {
                only
            };
            widget
                .identifiers()
                .filter(|name| name.is_bare_name())
                .all(is_unbound)
                .then_some(widget)
        }
        None if value.is(Kind::List) => value
            .children()
            .filter(|it| !it.is(Kind::TypeArguments))
            .exactly_one()
            .ok(),
        None => Some(value),
    }
}

/// Whether `old` lies unchanged somewhere inside `new`.
fn holds(new: Node<'_>, old: Node<'_>) -> bool {
    words(new.tokens()).contains(&words(old.tokens()))
}

/// Whether `provider` stood somewhere inside `old`, and has only been moved up around it.
fn is_lifted_out_of<'a>(old: Node<'a>, provider: Call<'a>) -> bool {
    let shell = |call: Call<'a>| {
        let child = call
            .named("child")
            .filter(|_| call.class_name().is_some_and(|it| it.contains("Provider")))?;
        Some((
            call.node()
                .tokens()
                .filter(|token| !child.contains(*token))
                .collect_vec(),
            child,
        ))
    };
    let Some((new_shell, rest)) = shell(provider) else {
        return false;
    };
    old.calls().skip(1).filter_map(shell).any(|(old_shell, _)| {
        words(old_shell.iter().copied()) == words(new_shell.iter().copied())
            && words(old.tokens().filter(|token| !old_shell.contains(token)))
                == words(rest.tokens())
    })
}

fn words<'a>(tokens: impl Iterator<Item = Node<'a>>) -> String {
    tokens
        .map(Node::text)
        .filter(|word| !matches!(*word, "const" | ","))
        .join(" ")
}

fn is_left_to_right(call: Call<'_>) -> bool {
    call.name() == "Directionality"
        && call
            .named("textDirection")
            .is_some_and(|it| it.text().ends_with(".ltr"))
}

fn is_empty_list(value: Node<'_>) -> bool {
    value.is(Kind::List) && value.children().all(|part| part.is(Kind::TypeArguments))
}

/// A helper that names none could do anything to any value.
fn names_a_widget(helper: Node<'_>) -> bool {
    helper
        .identifiers()
        .any(|name| name.text().ends_with("Widget") || ANCESTORS.has(name.text()))
}
