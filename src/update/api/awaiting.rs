//! Awaiting what has become a future, and the helpers that thereby become asynchronous themselves.

use itertools::Itertools;

use crate::{
    patch::Edit,
    path::RelPath,
    project::Codebase,
    repair::edit::wrap::gap,
    semantic::Names,
    syntax::{Declaration, DeclarationKind, Field, Kind, Node, Source},
    update::rewriting::{Edited, Editor, Usage, closure_of, is_receiver, taker},
};

/// Calls whose callback must run to its end at once.
const SYNCHRONOUS: Names = Names("group fakeAsync forEach map where generate");

/// A function of test code, by its file and name.
pub type Helper = (RelPath, String);

/// Awaits `node` and puts `selector` after it. Gives the helper that has become asynchronous for that.
pub fn await_value(editor: &mut Editor<'_>, node: Node<'_>, selector: &str) -> Option<Helper> {
    if let Some(closure) = closure_of(node) {
        let expectation = taker(closure).filter(|call| call.name() == "expect");
        let expects_error = |matcher: Node<'_>| {
            matcher
                .first_name()
                .is_some_and(|name| name.text().starts_with("throws"))
        };
        if let Some(call) = expectation.filter(|call| call.positional(1).is_some_and(expects_error))
        {
            // A block would drop the future, and with it the error.
            editor.replace(closure, format!("() => {}", editor.text(node)));
            if !call.node().is_child_of(Kind::ExpressionStatement) || !may_await(call.node()) {
                return None;
            }
            editor.replace(call.name_node()?, "await expectLater");
            return make_async(editor, call.node());
        }
        // Whoever runs the closure gets the future.
        if node.is_child_of(Kind::FunctionBody) && selector.is_empty() {
            return None;
        }
    }
    if !may_await(node) {
        return None;
    }
    let text = format!("await {}", editor.text(node));
    let needs_parentheses = is_receiver(node) || !selector.is_empty();
    editor.replace(
        node,
        if needs_parentheses {
            format!("({text}){selector}")
        } else {
            text
        },
    );
    make_async(editor, node)
}

/// Makes a statement of each section of `cascade`, so that those which hold one of `slow` can be awaited.
pub fn await_sections(
    editor: &mut Editor<'_>,
    cascade: Node<'_>,
    slow: &[Node<'_>],
) -> Option<Helper> {
    let (statement, target) = (cascade.statement()?, cascade.children().next()?);
    let variable = statement
        .declared()
        .into_iter()
        .exactly_one()
        .ok()
        .filter(|own| own.value() == Some(cascade));
    let assigned = statement
        .without_semicolon()
        .field(Field::Left)
        .filter(|_| statement.without_semicolon().field(Field::Right) == Some(cascade));
    let holder = variable.map(Declaration::name).or(assigned.map(Node::text));
    let is_alone = statement.without_semicolon() == cascade && target.is(Kind::Identifier);
    let name = holder
        .or(is_alone.then(|| target.text()))
        .filter(|_| may_await(cascade))?;
    let sections = cascade.children().skip(1).map(|section| {
        let keyword = if slow.iter().any(|call| section.contains(*call)) {
            "await "
        } else {
            ""
        };
        format!(
            "{keyword}{name}{}",
            editor.text(section).replacen("..", ".", 1)
        )
    });
    let mut statements = holder
        .map(|_| editor.text(target))
        .into_iter()
        .chain(sections);
    let text = statements.join(&format!(";{}", gap(statement)));
    editor.replace(cascade, text);
    make_async(editor, cascade)
}

/// Awaits the calls of `helpers` in `file`, and adds the helpers that make them to `next`.
pub fn await_helpers(
    code: &Codebase,
    file: &Source,
    helpers: &[Helper],
    next: &mut Vec<Helper>,
) -> Edited {
    let mut editor = Editor::new(file);
    let is_helper = |name: &Node<'_>| {
        let mut namesakes = helpers.iter().filter(|(_, helper)| helper == name.text());
        namesakes.any(|(path, _)| {
            !name.is_declared_here()
                && code
                    .declaration_of(*name)
                    .map_or(name.is_member_name(), |found| found.path() == path)
        })
    };
    let named = helpers
        .iter()
        .any(|(_, name)| file.mentions(name))
        .then(|| file.identifiers());
    let mut calls = Vec::from_iter(
        named
            .into_iter()
            .flatten()
            .filter(is_helper)
            .filter_map(|name| Usage::of(name).call),
    );
    calls.sort_by_key(|call| call.node().range().end);
    for call in calls
        .into_iter()
        .filter(|call| !call.node().is_child_of(Kind::Await))
    {
        next.extend(await_value(&mut editor, call.node(), ""));
    }
    (editor.finish(), Vec::new())
}

/// The declaration of the function around `node`, unless that is a closure.
fn declared_around(node: Node<'_>) -> Option<Declaration<'_>> {
    node.ancestors()
        .skip(1)
        .find(|around| around.as_function().is_some())?
        .declared()
        .pop()
}

fn may_await(node: Node<'_>) -> bool {
    let Some(function) = node.enclosing_function() else {
        return false;
    };
    let is_free =
        |helper: Declaration<'_>| helper.is(DeclarationKind::Function) && !helper.is_override();
    let caller = || function.body().parent().and_then(taker);
    function.is_async()
        || declared_around(node).map_or_else(
            || caller().is_none_or(|call| !SYNCHRONOUS.has(call.name())),
            is_free,
        )
}

fn make_async(editor: &mut Editor<'_>, node: Node<'_>) -> Option<Helper> {
    let function = node
        .enclosing_function()
        .filter(|function| !function.is_async())?;
    editor.add([Edit::insert(function.body().range().start, "async ")]);
    if let Some(written) = function
        .return_type()
        .filter(|written| !editor.text(*written).starts_with("Future"))
    {
        editor.replace(written, format!("Future<{}>", editor.text(written)));
    }
    let helper = declared_around(node)?;
    Some((helper.path().clone(), helper.name().to_owned()))
}
