//! Laying an old node beside a new one, down to the smallest parts that differ.

use std::iter;

use super::{
    Edit, TestDiff,
    flow::default_of,
    link::{Link, is_regex},
    wrapping::{spelled_out, wrapping},
};
use crate::{
    guard::prelude::*,
    syntax::{Function, Parameter},
};

/// Words and marks that change nothing that a test checks.
const FREE_TOKENS: Names = Names(", ; const new final var let");

impl<'a> TestDiff<'a> {
    pub(super) fn align(&mut self, old: Node<'a>, new: Node<'a>) {
        if old.text() == new.text() {
            return;
        }
        self.successors.insert(old, new);
        let (old, new) = (plain(old), plain(new));
        match (old.awaited(), new.awaited()) {
            (None, None) if old.text() == new.text() => {}
            (None, None) => self.align_plain(old, new),
            (was, is) => {
                if is.is_none() && !is_handed_back(new) {
                    self.edits.push(Edit::Unawaited { old, new });
                }
                self.align(was.unwrap_or(old), is.unwrap_or(new));
            }
        }
    }

    fn align_plain(&mut self, old: Node<'a>, new: Node<'a>) {
        if let Some((was, is)) = self.claims(old, new) {
            return self.align_claims(was, is);
        }
        if let Some(fresh) = spelled_out(old, new) {
            return self.edits.extend(fresh.into_iter().map(|new| Edit::Added {
                new,
                place: Some((old, 0)),
            }));
        }
        if let Some(edit) = wrapping(old, new) {
            let kept = edit.kept_part();
            self.edits.push(edit);
            return kept.into_iter().for_each(|(was, is)| self.align(was, is));
        }
        let is_collection = |node: Node<'_>| matches!(node.kind(), Kind::List | Kind::SetOrMap);
        match (old.kind(), new.kind()) {
            (Kind::String, Kind::String) => self.align_strings(old, new),
            (Kind::Closure, Kind::Closure)
                if let Some((was, is)) = old.as_function().zip(new.as_function()) =>
            {
                self.align_functions(was, is)
            }
            (Kind::Block | Kind::FunctionBody, Kind::Block | Kind::FunctionBody)
            | (Kind::File, Kind::File) => self.align_statements(old, new),
            (Kind::Arguments, Kind::Arguments) => self.align_arguments(
                (old, old.children().collect()),
                (new, new.children().collect()),
            ),
            (Kind::Identifier, Kind::Identifier) => self.replace(old, new),
            _ if let Some((was, is)) = plain_declaration(old).zip(plain_declaration(new)) => {
                self.align_declarations(was, is)
            }
            _ if let Some((was, is)) = link(old).zip(link(new)) => {
                self.align_links((old, was), (new, is))
            }
            _ if is_collection(old) && is_collection(new) => {
                if old.kind() != new.kind() {
                    self.edits.push(Edit::Reshaped { old, new });
                }
                self.align_elements(
                    (old, old.elements().collect()),
                    (new, new.elements().collect()),
                );
            }
            _ => self.align_parts(old, new),
        }
    }

    fn replace(&mut self, old: Node<'a>, new: Node<'a>) {
        self.edits.push(Edit::Replaced { old, new });
    }

    /// Two nodes of one construct, child by child.
    fn align_parts(&mut self, old: Node<'a>, new: Node<'a>) {
        let marks = |node: Node<'a>| {
            let tokens = node.all_children().filter(|part| part.is(Kind::Token));
            tokens.map(Node::text).filter(|mark| !FREE_TOKENS.has(mark))
        };
        let is_word = |node: Node<'a>| node.all_children().next().is_none() || is_regex(node);
        if !old.is_same_construct(new) || is_word(old) || is_word(new) || !marks(old).eq(marks(new))
        {
            return self.replace(old, new);
        }
        let (was, is) = (old.children().collect_vec(), new.children().collect_vec());
        if was.len() == is.len() && was.iter().all(|part| !part.is(Kind::Member)) {
            iter::zip(was, is).for_each(|(was, is)| self.align(was, is));
        } else {
            self.align_elements((old, was), (new, is));
        }
    }

    fn align_strings(&mut self, old: Node<'a>, new: Node<'a>) {
        let pieces = |text: Node<'a>| text.text_around(text.interpolations());
        if old.string_value().is_some() && old.string_value() == new.string_value() {
            return;
        }
        if pieces(old) != pieces(new) {
            return self.replace(old, new);
        }
        for (was, is) in old.interpolations().zip(new.interpolations()) {
            self.align(
                was.children().next().unwrap_or(was),
                is.children().next().unwrap_or(is),
            );
        }
    }

    /// Written types and modifiers are the compiler's concern, except one that puts off a value.
    fn align_declarations(&mut self, old: Declaration<'a>, new: Declaration<'a>) {
        let is_lazy = |own: Declaration<'a>| own.has_modifier("late") && own.value().is_some();
        let (was, is) = (old.node(), new.node());
        if let Some((was, is)) = old.name_node().zip(new.name_node()) {
            self.align(was, is);
        }
        let marks = |own: Declaration<'a>| {
            own.annotations()
                .filter(|mark| mark.text() != "@override")
                .collect()
        };
        self.align_elements((was, marks(old)), (is, marks(new)));
        let value = |own: Declaration<'a>| own.function().map_or(own.value(), sole_expression);
        match (old.function().zip(new.function()), value(old), value(new)) {
            (Some((was, is)), ..) => self.align_functions(was, is),
            (_, Some(was), Some(is)) if is_lazy(old) || !is_lazy(new) => self.align(was, is),
            (_, None, None) if old.function().or(new.function()).is_none() => {}
            _ => self.replace(was, is),
        }
    }

    fn align_functions(&mut self, old: Function<'a>, new: Function<'a>) {
        let (was, is) = (old.body(), new.body());
        let is_generator = |body: Node<'a>| {
            body.child(Kind::Token)
                .is_some_and(|word| word.text().ends_with('*'))
        };
        if is_generator(was) != is_generator(is) {
            return self.replace(was, is);
        }
        if new.is_async() && !old.is_async() {
            self.edits.push(Edit::MadeAsync { old: was, new: is });
        }
        self.align_parameters(old, new);
        self.align_statements(was, is);
    }

    pub(super) fn align_parameter(&mut self, old: Parameter<'a>, new: Parameter<'a>) {
        let name = |own: Parameter<'a>| {
            let word = own.node.identifiers().find(|word| word.text() == own.name);
            own.node.child(Kind::Pattern).or(word).unwrap_or(own.node)
        };
        self.align(name(old), name(new));
        match (default_of(&old), default_of(&new)) {
            (Some(was), Some(is)) => self.align(was, is),
            (None, None) => {}
            _ => self.replace(old.node, new.node),
        }
    }

    /// Two calls, or a call and a member. A receiver may have become an argument, and the other way round.
    fn align_links(&mut self, (old, was): (Node<'a>, Link<'a>), (new, is): (Node<'a>, Link<'a>)) {
        let own_receiver = |node: Node<'a>, link: Link<'a>| {
            link.receiver.filter(|receiver| node.contains(*receiver))
        };
        let receivers = (own_receiver(old, was), own_receiver(new, is));
        let names_type = |receiver: Node<'a>| {
            receiver.first_name().is_some_and(Node::is_capitalised) && !receiver.has(Kind::Call)
        };
        let is_paired = match receivers {
            (Some(was), Some(is)) => names_type(was) == names_type(is),
            (was, is) => was == is,
        };
        if is_paired && was.call.is_some() == is.call.is_some() {
            self.align(was.name, is.name);
        } else {
            self.edits.push(Edit::Reshaped { old, new });
        }
        if let (Some(was), Some(is), true) = (receivers.0, receivers.1, is_paired) {
            self.align(was, is);
        }
        if let Some((was, is)) = was.call.zip(is.call).filter(|_| is_paired) {
            let types = |call: Call<'a>| (call.node(), Vec::from_iter(call.type_arguments()));
            self.align_elements(types(was), types(is));
        }
        let given = |node: Node<'a>, link: Link<'a>, receiver: Option<Node<'a>>| {
            let object = receiver.filter(|receiver| !is_paired && !names_type(*receiver));
            let arguments = link.arguments().into_iter().map(|argument| argument.node);
            (
                link.call.map_or(node, Call::argument_list),
                object.into_iter().chain(arguments).collect(),
            )
        };
        self.align_arguments(given(old, was, receivers.0), given(new, is, receivers.1));
    }
}

/// The expression without its parentheses and its `!`.
fn plain(node: Node<'_>) -> Node<'_> {
    let inner = |node: &Node<'_>| matches!(node.kind(), Kind::Parenthesized | Kind::NullAssertion);
    let layers = iter::successors(Some(node), |node| {
        node.children().exactly_one().ok().filter(|_| inner(node))
    });
    layers.last().unwrap_or(node)
}

fn link(node: Node<'_>) -> Option<Link<'_>> {
    Link::of(node).filter(|link| link.call.is_none() || node.child(Kind::Arguments).is_some())
}

/// One function, getter or variable.
fn plain_declaration(node: Node<'_>) -> Option<Declaration<'_>> {
    use DeclarationKind::{Function, Getter, Setter, Variable};
    require(matches!(
        node.kind(),
        Kind::Member | Kind::FunctionDeclaration | Kind::VariableDeclaration
    ))?;
    let found = node.declared().into_iter().exactly_one().ok()?;
    let is_alone = !node.source().is_javascript()
        || !node.is(Kind::VariableDeclaration)
        || node.children().count() == 1;
    (is_alone && matches!(found.kind(), Function | Getter | Setter | Variable)).then_some(found)
}

/// All that a function does, if that is one expression.
pub(super) fn sole_expression(function: Function<'_>) -> Option<Node<'_>> {
    let only = function
        .body()
        .statements()
        .into_iter()
        .exactly_one()
        .ok()?;
    Some(only.returned_value().unwrap_or(only.without_semicolon()))
}

/// Whether whoever runs the code around an expression can wait for it.
pub(super) fn is_handed_back(node: Node<'_>) -> bool {
    let user = node.parent().map(Node::kind);
    matches!(
        user,
        Some(Kind::Await | Kind::Return | Kind::FunctionBody | Kind::Closure)
    )
}
