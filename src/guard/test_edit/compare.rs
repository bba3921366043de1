//! Finding an old node again in a new one.

use itertools::Itertools;

use super::{Objections, Proof, addition::is_pump_loop, call_of, is_in_assertion, rejects, when};
use crate::{
    guard::{
        objection::{Objection, quote, reject},
        vocabulary::set_up::GROWING_LISTS,
    },
    semantic::uses_of,
    syntax::{Declaration, Kind, Node, TestBlockKind},
};

/// Words and marks that change nothing that a test checks.
const FREE_TOKENS: [&str; 5] = [",", "const", "new", "final", "var"];

impl<'a> Proof<'_, 'a> {
    pub(super) fn compare(&self, old: Node<'a>, new: Node<'a>) -> Objections {
        if old.text() == new.text() {
            return Vec::new();
        }
        self.step(new, || {
            if let Some(inner) = newly_awaited(old, new).or_else(|| self.extracted(old, new)) {
                return self.compare(old, inner);
            }
            let direct = self.compare_alike(old, new);
            match new.as_call() {
                Some(call) if !direct.is_empty() && !is_in_assertion(old) => {
                    let wrapped = self.folded(old, call).or_else(|| self.wrapped(old, call));
                    wrapped
                        .filter(|wrapped| rejects(&direct) || wrapped.is_empty())
                        .unwrap_or(direct)
                }
                _ => direct,
            }
        })
    }

    /// The value of a new, unchanging local that stands where an object was built.
    pub(super) fn extracted(&self, old: Node<'a>, new: Node<'a>) -> Option<Node<'a>> {
        old.as_call()?
            .class_name()
            .filter(|_| new.is(Kind::Identifier) && !is_in_assertion(old))?;
        let variable = self
            .meaning(new)
            .filter(|it| self.is_new(*it) && it.node().parent() == new.enclosing(Kind::Block))?;
        variable
            .value()
            .filter(|_| variable.has_modifier("final") || variable.has_modifier("const"))
    }

    fn compare_alike(&self, old: Node<'a>, new: Node<'a>) -> Objections {
        if let (Some(old), Some(new)) = (old.as_call(), new.as_call()) {
            return self.calls(old, new);
        }
        match (old.kind(), new.kind()) {
            (Kind::Identifier, Kind::Identifier) => {
                when(!self.is_renamed(old, new), || changed(old, new))
            }
            (Kind::String, Kind::String) => self.strings(old, new),
            (Kind::FunctionBody, Kind::FunctionBody) => self.bodies(old, new),
            (Kind::Block, Kind::Block) => {
                self.statements(old, old.children().collect(), new.children().collect())
            }
            (Kind::VariableDeclaration, Kind::VariableDeclaration) => self.variables(old, new),
            (Kind::Type, Kind::Type) if (old.text(), new.text()) == ("void", "Future<void>") => {
                Vec::new()
            }
            (Kind::List, Kind::List) if may_grow(old) => self.grown_list(old, new),
            _ if is_type_body(old) && is_type_body(new) => self.declarations(old, new),
            _ => self.parts(old, new),
        }
    }

    /// Two nodes of one construct, child by child.
    pub(super) fn parts(&self, old: Node<'a>, new: Node<'a>) -> Objections {
        let gains_type = matches!(old.kind(), Kind::List | Kind::SetOrMap)
            && old.child(Kind::TypeArguments).is_none();
        let parts = |node: Node<'a>| {
            let is_free = |part: &Node<'_>| match part.kind() {
                Kind::Token => FREE_TOKENS.contains(&part.text()),
                Kind::TypeArguments => gains_type,
                kind => kind == Kind::Comment,
            };
            node.all_children()
                .filter(|part| !is_free(part))
                .collect_vec()
        };
        let own_text = |node: Node<'a>| {
            node.own_text()
                .into_iter()
                .map(str::trim)
                .collect::<String>()
        };
        let (old_parts, new_parts) = (parts(old), parts(new));
        if !old.is_same_construct(new)
            || old_parts.len() != new_parts.len()
            || own_text(old) != own_text(new)
        {
            return vec![changed(old, new)];
        }
        old_parts
            .into_iter()
            .zip(new_parts)
            .flat_map(|(old, new)| self.compare(old, new))
            .collect()
    }

    fn strings(&self, old: Node<'a>, new: Node<'a>) -> Objections {
        let fixed = |text: Node<'a>| {
            text.text_around(text.interpolations())
                .join("$")
                .replace("\r\n", "\n")
        };
        if old
            .string_value()
            .is_some_and(|value| Some(value) == new.string_value())
        {
            Vec::new()
        } else if fixed(old) == fixed(new)
            && old.interpolations().count() == new.interpolations().count()
        {
            old.interpolations()
                .zip(new.interpolations())
                .flat_map(|(old, new)| self.compare(old, new))
                .collect()
        } else {
            vec![changed(old, new)]
        }
    }

    fn bodies(&self, old: Node<'a>, new: Node<'a>) -> Objections {
        let modifier = |body: Node<'a>| {
            body.child(Kind::Token)
                .map(Node::text)
                .filter(|word| word.contains("sync"))
        };
        if modifier(old) != modifier(new) {
            if (modifier(old), modifier(new)) != (None, Some("async")) {
                return vec![changed(old, new)];
            }
            if !self.is_awaited_by_its_callers(old, new) {
                return vec![reject(
                    new,
                    "nothing waits for this function once it is `async`, so it can fail unseen",
                )];
            }
        }
        let statements =
            |body: Node<'a>| body.child(Kind::Block).unwrap_or(body).children().collect();
        self.statements(
            old.child(Kind::Block).unwrap_or(old),
            statements(old),
            statements(new),
        )
    }

    /// One statement, or the expression after `=>`, however the two forms are exchanged.
    pub(super) fn statement(&self, old: Node<'a>, new: Node<'a>) -> Objections {
        if call_of(old).is_some_and(|call| call.name() == "pumpAndSettle") && is_pump_loop(new) {
            return new
                .calls()
                .filter(|call| call.name() == "pump")
                .flat_map(|call| self.pump(call))
                .collect();
        }
        let (old_result, new_result) = (result(old), result(new));
        let (old_core, new_core) = (
            old_result.unwrap_or(old.without_semicolon()),
            new_result.unwrap_or(new.without_semicolon()),
        );
        let block = old
            .enclosing_function()
            .and_then(|function| owning_block(function.body()));
        let is_pump = call_of(old_core).is_some_and(|call| call.name().starts_with("pump"));
        let keeps_meaning = match (old_result, new_result) {
            (Some(_), Some(_)) | (None, None) => true,
            // Only the runner reads the result of these, and only to wait for it.
            (None, Some(_)) => block.is_some() && !is_followed(new),
            (Some(_), None) if new_core.awaited().is_some() => is_pump || block.is_some(),
            (Some(_), None) => block.is_some_and(|kind| kind != TestBlockKind::Test),
        };
        if keeps_meaning {
            self.compare(old_core, new_core)
        } else {
            vec![changed(old, new)]
        }
    }

    /// A variable may gain or change its written type, and leave its first value to a `setUp`.
    fn variables(&self, old: Node<'a>, new: Node<'a>) -> Objections {
        let ([before], [after]) = (&old.declared()[..], &new.declared()[..]) else {
            return self.parts(old, new);
        };
        let type_of = |variable: &Declaration<'a>| variable.type_().map(Node::text);
        let is_class = |written: &str| {
            written
                .trim_start_matches('_')
                .starts_with(char::is_uppercase)
        };
        let is_lazy = |variable: &Declaration<'a>| {
            variable.has_modifier("late") && variable.value().is_some()
        };
        let keeps_meaning = before.name() == after.name()
            && (is_lazy(before) || !is_lazy(after))
            && after.node().child(Kind::Annotation).is_none()
                == old.child(Kind::Annotation).is_none();
        let keeps_type = type_of(before) == type_of(after) || type_of(after).is_some_and(is_class);
        match (before.value(), after.value()) {
            (Some(was), Some(is)) if keeps_meaning && keeps_type && was.text() == is.text() => was
                .calls()
                .zip(is.calls())
                .flat_map(|(old, new)| self.shared_constant(old, new))
                .collect(),
            (Some(was), Some(is)) if keeps_meaning && keeps_type => self.compare(was, is),
            (None, None) if keeps_meaning && keeps_type => Vec::new(),
            (Some(value), None) if keeps_meaning && is_assigned_by_set_up(*after, value) => {
                Vec::new()
            }
            _ => vec![changed(old, new)],
        }
    }

    fn grown_list(&self, old: Node<'a>, new: Node<'a>) -> Objections {
        let elements = |list: Node<'a>| {
            list.children()
                .filter(|element| !element.is(Kind::TypeArguments))
        };
        let mut missing = elements(old).peekable();
        let extra = elements(new).filter(|new| {
            missing
                .next_if(|old| self.compare(*old, *new).is_empty())
                .is_none()
        });
        let objections =
            extra.flat_map(|element| [self.value(element), self.provided_twice(old, element)]);
        let objections = objections.flatten().collect();
        if missing.peek().is_some() {
            self.parts(old, new)
        } else {
            objections
        }
    }

    fn is_awaited_by_its_callers(&self, old_body: Node<'a>, new_body: Node<'a>) -> bool {
        let declared = |body: Node<'a>| body.ancestors().take(3).flat_map(Node::declared).next();
        let Some(function) = declared(new_body) else {
            let caller = new_body.enclosing_calls().next();
            return caller
                .is_some_and(|call| call.as_test_block().is_some() || call.name() == "runAsync");
        };
        let was_future = declared(old_body)
            .and_then(Declaration::type_)
            .is_some_and(|it| it.type_name() == "Future");
        let is_waited_for = |name: Node<'a>| {
            let call = name
                .enclosing_calls()
                .next()
                .filter(|call| call.name_node() == Some(name));
            let around = call.and_then(|call| call.node().parent());
            around.is_some_and(|it| {
                matches!(it.kind(), Kind::Await | Kind::Return | Kind::FunctionBody)
            })
        };
        let code = self.scene.after;
        let uses = || uses_of(code, function.name(), |path| code.is_test_code(path));
        let is_fine = |name: Node<'a>| Some(name) == function.name_node() || is_waited_for(name);
        was_future || function.name() == "main" || uses().all(is_fine)
    }
}

pub(super) fn changed(old: Node<'_>, new: Node<'_>) -> Objection {
    let rule = if is_in_assertion(old) {
        "an assertion may not change"
    } else {
        "only set-up may change in a test"
    };
    reject(
        new,
        format!("{} becomes {}; {rule}", quote(old), quote(new)),
    )
}

/// The kind of test or hook whose callback has this body.
pub(super) fn owning_block(body: Node<'_>) -> Option<TestBlockKind> {
    let block = body.enclosing_calls().next()?.as_test_block()?;
    (block.callback()?.body() == body).then_some(block.kind)
}

/// What `new` waits for, if `old` did not wait.
fn newly_awaited<'a>(old: Node<'a>, new: Node<'a>) -> Option<Node<'a>> {
    let inner = new
        .children()
        .next()
        .filter(|_| new.is(Kind::Parenthesized) && !old.is(Kind::Parenthesized));
    inner
        .unwrap_or(new)
        .awaited()
        .filter(|_| old.awaited().is_none())
}

/// The expression that a `return` or a `=>` hands back.
fn result(statement: Node<'_>) -> Option<Node<'_>> {
    match statement.kind() {
        Kind::Return => statement.children().next(),
        _ => statement
            .parent()
            .filter(|parent| parent.is(Kind::FunctionBody))
            .map(|_| statement),
    }
}

/// Whether anything of its function comes after the statement.
fn is_followed(statement: Node<'_>) -> bool {
    let body = statement.enclosing(Kind::FunctionBody);
    body.and_then(|body| body.child(Kind::Block))
        .is_some_and(|block| block.children().last() != Some(statement))
}

fn is_type_body(node: Node<'_>) -> bool {
    node.parent().is_some_and(|parent| {
        parent
            .declared()
            .iter()
            .any(|owner| owner.type_body() == Some(node))
    })
}

fn may_grow(list: Node<'_>) -> bool {
    let argument = list
        .parent()
        .filter(|parent| parent.is(Kind::NamedArgument));
    argument
        .and_then(|it| it.identifiers().next())
        .is_some_and(|label| GROWING_LISTS.has(label.text()))
        && !is_in_assertion(list)
}

fn is_assigned_by_set_up(variable: Declaration<'_>, value: Node<'_>) -> bool {
    let scope = variable.node().parent().into_iter();
    let hooks = scope
        .flat_map(Node::test_blocks)
        .filter(|block| block.kind == TestBlockKind::SetUp);
    hooks
        .flat_map(|hook| hook.call.node().descendants())
        .any(|node| {
            node.assigned()
                .is_some_and(|target| target.text() == variable.name())
                && node
                    .children()
                    .last()
                    .is_some_and(|assigned| assigned.spelled_like(value))
        })
}
