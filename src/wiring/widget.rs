//! Recognising widgets in code.

use itertools::Itertools;

use crate::{
    project::Codebase,
    semantic::{Names, library::Role},
    syntax::{Call, Declaration, Kind, Node, Source},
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
    let class = call.class_name().unwrap_or_default();
    Role::Route.has(class) || Role::Route.has(&call.names().join("."))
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
    let lineage = code.lineage(class).into_iter();
    let mut above = lineage.filter_map(Declaration::superclass);
    above.any(|written| Role::WidgetBase.has(written.type_name()))
}

/// The widget whose `State` is `class`, or else `class` itself.
pub fn owner<'a>(code: &'a Codebase, class: Declaration<'a>) -> Declaration<'a> {
    let widget = |state: Node<'a>| {
        let written = state.type_parameters().next()?;
        let is_state = Names("*State").has(state.type_name());
        is_state.then(|| code.definition(state.source(), written.type_name()))?
    };
    class.superclass().and_then(widget).unwrap_or(class)
}

/// A widget's class, and that of its `State`.
pub fn parts<'a>(code: &'a Codebase, widget: Declaration<'a>) -> Vec<Node<'a>> {
    let files = code.library_files(widget.node().source());
    let classes = files.into_iter().flat_map(Source::top_level);
    let own = classes.filter(|class| owner(code, *class) == widget);
    own.map(Declaration::node).collect()
}

/// Every call in the [`parts`] of a widget.
pub fn calls<'a>(code: &'a Codebase, widget: Declaration<'a>) -> impl Iterator<Item = Call<'a>> {
    parts(code, widget).into_iter().flat_map(Node::calls)
}

/// The one widget that `call` is given to show.
pub fn child(call: Call<'_>) -> Option<Node<'_>> {
    let built = || call.named("builder")?.as_function()?.result();
    let only = || {
        let list = call.named("children").filter(|list| list.is(Kind::List))?;
        Some(list.children().exactly_one().ok()?.as_call()?.node())
    };
    let given = ["home", "body", "child"].map(|label| call.named(label));
    given
        .into_iter()
        .flatten()
        .next()
        .or_else(built)
        .or_else(only)
}

/// Whether `node` names `class`, or a class that is named after it, as its delegate is.
pub fn names_delegate(node: Node<'_>, class: &str) -> bool {
    node.identifiers().any(|name| name.text().contains(class))
}
