//! Following a change of what a use gives: a future for a value, a null, or a wrapper.

use super::{
    awaiting::{await_sections, await_value},
    conversion::COLLECTIONS,
    follower::{Follower, Moved, is_callable, title},
    usage::{is_receiver, taker},
};
use crate::{
    patch::Edit,
    repair::edit::wrap::deleting,
    semantic::{mocking::MockCall, value::Slot},
    syntax::{Call, Declaration, DeclarationKind, Kind, Node, Type},
};

const EXPECT: &[&str] = &["expect", "expectLater"];

/// What a declaration gave and gives, without any `Future` around it.
pub struct ResultChange<'a> {
    pub from: Type,
    pub to: Slot<'a>,
    pub was_future: bool,
    pub is_future: bool,
}

impl<'a> Follower<'a> {
    /// `None` if the result is as it was.
    pub fn result_change(
        &self,
        old: Declaration<'a>,
        new: Declaration<'a>,
    ) -> Option<ResultChange<'a>> {
        let given = |found: Declaration<'a>| {
            let made = found
                .owner()
                .filter(|_| found.is(DeclarationKind::Constructor))
                .or(found.is_type().then_some(found));
            let type_ = found
                .type_()
                .map(Node::as_type)
                .or(made.map(|class| Type::named(class.name())))?;
            let is_future = type_.name() == "Future";
            Some((
                if is_future {
                    type_
                        .arguments()
                        .first()
                        .cloned()
                        .unwrap_or(Type::named("void"))
                } else {
                    type_
                },
                is_future,
            ))
        };
        let ((from, was_future), (to, is_future)) = (given(old)?, given(new)?);
        let (from, to) = (
            self.api.renamed_type(&from),
            Slot::new(new.name(), to, new.node().source()),
        );
        let has_changed = from != self.api.renamed_type(&to.type_) || was_future != is_future;
        has_changed.then_some(ResultChange {
            from,
            to,
            was_future,
            is_future,
        })
    }

    /// Edits the use itself, so that it gives what it gave.
    pub fn follow_result(&mut self, moved: Moved<'a>) -> Option<()> {
        let Moved { usage, old, new } = moved;
        let change = self.result_change(old, new)?;
        let is_evaluated = usage.is_read()
            && !usage.name.is_label()
            && (usage.call.is_some() || !is_callable(old));
        if !is_evaluated || self.mock_call(usage.whole).is_some() || usage.is_cascaded() {
            return None;
        }
        let (name, wait) = (
            title(new),
            usage
                .whole
                .parent()
                .filter(|parent| parent.awaited().is_some()),
        );
        let node = wait.map_or(usage.whole, |wait| {
            wait.parent()
                .filter(|around| around.awaited().is_some() && around.range() == wait.range())
                .unwrap_or(wait)
        });
        let is_used =
            !node.is_child_of(Kind::ExpressionStatement) && (wait.is_some() || !change.was_future);
        let selector = (is_used && self.is_as_at_base(usage, node_depth(usage.whole, node) + 1))
            .then(|| self.result_selector(moved, &change, node))
            .flatten();
        if change.was_future && !change.is_future && wait.is_some() {
            let place = node
                .parent()
                .filter(|around| around.is(Kind::Parenthesized))
                .unwrap_or(node);
            self.editor.replace(
                place,
                self.editor.text(usage.whole) + selector.as_deref().unwrap_or_default(),
            );
            self.tell(
                format!("`{name}` is no longer asynchronous."),
                format!("Stop awaiting {name}"),
            );
        } else if change.is_future
            && !change.was_future
            && wait.is_none()
            && self.is_as_at_base(usage, 1)
        {
            self.async_helpers.extend(await_value(
                &mut self.editor,
                node,
                selector.as_deref().unwrap_or_default(),
            ));
            self.tell(
                format!("`{name}` is now asynchronous."),
                format!("Await {name}"),
            );
        } else {
            let selector = selector?;
            self.editor
                .replace(node, self.editor.operand(node) + &selector);
            self.tell(
                format!("`{name}` now gives a `{}`.", change.to.type_),
                format!("Add {selector} to the result of {name}"),
            );
        }
        Some(())
    }

    /// Edits the stub, the assignment or the expectation around the use, once all that they hold is up to date.
    pub fn follow_result_around(&mut self, Moved { usage, old, new }: Moved<'a>) -> Option<()> {
        let change = self.result_change(old, new)?;
        let name = title(new);
        if let Some(value) = usage.assigned().filter(|_| self.is_as_at_base(usage, 1)) {
            let converted = self.converted(value, &change.from, &change.to, old.name())?;
            self.editor.replace(value, converted);
        } else if let Some(stub) = self.mock_call(usage.whole).filter(|call| call.is_stub()) {
            self.follow_stub(stub.answer()?, &change, old.name())?;
        } else if change.is_future && !change.was_future && usage.is_cascaded() {
            let cascade = usage.whole.enclosing(Kind::Cascade)?;
            let is_slow = |other: &&Moved<'a>| {
                self.result_change(other.old, other.new)
                    .is_some_and(|change| change.is_future && !change.was_future)
            };
            let sections = self
                .moved
                .iter()
                .filter(|other| other.usage.is_cascaded() && cascade.contains(other.usage.whole));
            let slow = Vec::from_iter(sections.filter(is_slow).map(|other| other.usage.whole));
            if slow.last() != Some(&usage.whole) {
                return None;
            }
            self.async_helpers
                .extend(await_sections(&mut self.editor, cascade, &slow));
        } else if change.was_future && !change.is_future {
            self.expect_at_once(usage.whole)?;
        } else {
            return None;
        }
        self.tell(
            format!("`{name}` has another type now."),
            format!("Follow the new type of {name}"),
        );
        Some(())
    }

    fn mock_call(&self, expression: Node<'a>) -> Option<MockCall<'a>> {
        self.mock_calls
            .iter()
            .find(|call| call.expression == expression)
            .copied()
    }

    fn result_selector(
        &self,
        moved: Moved<'a>,
        change: &ResultChange<'a>,
        node: Node<'a>,
    ) -> Option<String> {
        let (from, to) = (&change.from, &change.to.type_);
        let is_newly_nullable = to.is_nullable && !from.is_nullable;
        if from.name() == to.name() && !from.name().is_empty() || from.shape == to.shape {
            return (is_newly_nullable && self.needs_value(node)).then(|| "!".to_owned());
        }
        if COLLECTIONS.has(from.name()) && COLLECTIONS.has(to.name()) {
            let is_needed = self.resolver.has_wrong_type(node)
                || node.is_child_of(Kind::Index) && is_receiver(node);
            return (is_needed && from.arguments() == to.arguments())
                .then(|| format!(".to{}()", from.name()));
        }
        let selector = self
            .selector_by_example(moved)
            .or_else(|| self.selector(&change.to, from, moved.old.name()))?;
        let access = if !to.is_nullable || selector.starts_with(['!', '?']) {
            ""
        } else if from.is_nullable {
            "?"
        } else {
            "!"
        };
        Some(format!("{access}{selector}"))
    }

    /// Whether the code around `node` would not compile with a null there.
    fn needs_value(&self, node: Node<'a>) -> bool {
        let outer = node
            .ancestors()
            .take_while(|around| *around == node || around.is(Kind::Parenthesized))
            .last()
            .unwrap_or(node);
        let is_dereferenced = |node: Node<'a>| {
            let is_checked = node.source().text()[node.range().end..]
                .trim_start()
                .starts_with(['!', '?']);
            let is_operand = node.parent().is_some_and(|parent| {
                parent.is(Kind::Binary) && !parent.is_equality_test() && parent.operator() != "??"
            });
            is_receiver(node) && !is_checked || is_operand || self.resolver.has_wrong_type(node)
        };
        let holder = outer
            .ancestors()
            .take(4)
            .flat_map(Node::declared)
            .find(|variable| variable.value() == Some(outer));
        let holds_no_null = |variable: Declaration<'a>| match variable.type_() {
            Some(written) => !written.as_type().is_nullable,
            None => variable.node().parent().is_some_and(|scope| {
                scope
                    .bare_names()
                    .filter(|name| name.text() == variable.name())
                    .any(is_dereferenced)
            }),
        };
        is_dereferenced(outer) || holder.is_some_and(holds_no_null)
    }

    /// `answer` is the `thenReturn` or `thenAnswer` of a stub.
    fn follow_stub(
        &mut self,
        answer: Call<'a>,
        change: &ResultChange<'a>,
        hint: &str,
    ) -> Option<()> {
        let (name, given) = (answer.name_node()?, answer.positional(0)?);
        let closure = given.as_function().filter(|_| name.text() == "thenAnswer");
        let result = match closure {
            Some(closure) => closure.result(),
            None => Some(given).filter(|_| name.text() == "thenReturn"),
        };
        let of_future = |result: Node<'a>| {
            result
                .as_call()
                .filter(|call| call.names() == ["Future", "value"])
                .map_or(Some(result), |call| call.positional(0))
        };
        let value = result.and_then(of_future);
        let before = self.editor.text(answer.node());
        if let Some((value, converted)) = value.and_then(|value| {
            Some((
                value,
                self.converted(value, &change.from, &change.to, hint)
                    .filter(|_| self.was_written(answer))?,
            ))
        }) {
            self.editor.replace(value, converted);
        }
        let text = value.map_or("null".to_owned(), |value| self.editor.text(value));
        match (change.was_future, change.is_future, closure) {
            (false, true, None) if result.is_some() => {
                let body = if change.to.type_.name() == "void" {
                    "{}".to_owned()
                } else {
                    format!("=> {text}")
                };
                self.editor.replace(name, "thenAnswer");
                self.editor.replace(given, format!("(_) async {body}"));
            }
            (false, true, Some(closure)) if !closure.is_async() => self
                .editor
                .add([Edit::insert(closure.body().range().start, "async ")]),
            (true, false, Some(closure))
                if closure.parameters().iter().all(|own| own.name == "_")
                    && closure.block().is_none_or(Node::is_leaf) =>
            {
                self.editor.replace(name, "thenReturn");
                self.editor.replace(given, text);
            }
            (true, false, Some(closure)) => {
                self.editor.add(closure.body().token("async").map(deleting))
            }
            _ => {}
        }
        (self.editor.text(answer.node()) != before).then_some(())
    }

    /// Whether the file had this call at the base.
    fn was_written(&self, call: Call<'a>) -> bool {
        let mut former = self
            .outdated
            .base
            .source(self.file.path())
            .into_iter()
            .flat_map(|file| file.calls());
        former.any(|other| {
            other.name() == call.name()
                && other
                    .argument_list()
                    .spelling()
                    .eq(call.argument_list().spelling())
        })
    }

    /// Matchers of futures do not take the value that `node` now is.
    fn expect_at_once(&mut self, node: Node<'a>) -> Option<()> {
        let expectation = taker(node)
            .filter(|call| EXPECT.contains(&call.name()) && call.positional(0) == Some(node))?;
        let matcher = expectation.positional(1)?;
        let name = matcher.used_name()?.text();
        match matcher.as_call().and_then(|call| call.positional(0)) {
            Some(expected) if name == "completion" => {
                self.editor.replace(matcher, self.editor.text(expected))
            }
            _ if name == "completes" || name.starts_with("throws") => {
                self.editor
                    .replace(node, format!("() => {}", self.editor.text(node)));
                self.editor.add(
                    (name == "completes")
                        .then(|| Edit::replace(matcher.range(), "returnsNormally")),
                );
            }
            _ => return None,
        }
        Some(())
    }
}

/// How many levels `outer` lies above `inner`.
fn node_depth(inner: Node<'_>, outer: Node<'_>) -> usize {
    inner
        .ancestors()
        .position(|around| around == outer)
        .unwrap_or_default()
}
