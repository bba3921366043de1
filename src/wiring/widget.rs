//! Recognising widgets in code.

use crate::{
    project::Codebase,
    semantic::library::Role,
    syntax::{Call, Declaration, Kind, Node},
};

/// The class that `call` constructs. `Theme.of(context)` constructs nothing.
pub fn constructed(call: Call<'_>) -> Option<&str> {
    call.class_name()
        .filter(|_| !matches!(call.name(), "of" | "maybeOf"))
}

pub fn is_app(call: Call<'_>) -> bool {
    constructed(call).is_some_and(|class| Role::App.has(class))
}

/// Whether `call` shows a widget as a screen of its own, which inherits nothing from the screen before it.
pub fn is_route(call: Call<'_>) -> bool {
    call.class_name()
        .is_some_and(|class| Role::Route.has(class))
        || Role::Route.has(&call.names().join("."))
}

/// Whether `call` shows a dialog or a sheet. It is a route too, with the screen still there behind it.
pub fn is_popup(call: Call<'_>) -> bool {
    Role::Popup.has(call.name())
}

/// The project's widget class that `call` constructs.
pub fn class_of<'a>(code: &'a Codebase, call: Call<'a>) -> Option<Declaration<'a>> {
    code.definition(call.node().source(), constructed(call)?)
        .filter(|class| is_widget(code, *class))
}

pub fn is_widget(code: &Codebase, class: Declaration<'_>) -> bool {
    code.lineage(class)
        .into_iter()
        .filter_map(Declaration::superclass)
        .any(|written| Role::WidgetBase.has(written.type_name()))
}

/// The widget whose `State` is `class`, or else `class` itself.
pub fn owner<'a>(code: &'a Codebase, class: Declaration<'a>) -> Declaration<'a> {
    let state = class
        .superclass()
        .filter(|written| written.type_name().ends_with("State"));
    let widget = state.and_then(|state| {
        code.definition(state.source(), state.type_parameters().next()?.type_name())
    });
    widget.unwrap_or(class)
}

/// A widget's class, and that of its `State`.
pub fn parts<'a>(code: &'a Codebase, widget: Declaration<'a>) -> Vec<Node<'a>> {
    let files = code.library_files(widget.node().source());
    let classes = files
        .into_iter()
        .filter_map(|file| file.root())
        .flat_map(Node::declarations);
    classes
        .filter(|class| owner(code, *class) == widget)
        .map(Declaration::node)
        .collect()
}

/// The one widget that `call` is given to show.
pub fn child(call: Call<'_>) -> Option<Node<'_>> {
    let built = || call.named("builder")?.as_function()?.results().last();
    let only = || {
        let mut children = call
            .named("children")
            .filter(|list| list.is(Kind::List))?
            .children();
        children
            .next()
            .filter(|first| first.is(Kind::Call) && children.next().is_none())
    };
    ["home", "body", "child"]
        .iter()
        .find_map(|label| call.named(label))
        .or_else(built)
        .or_else(only)
}
