//! What part a member plays in its class.

use itertools::Itertools;

use crate::{
    project::Codebase,
    semantic::{LIFECYCLE, Names, library::Role},
    syntax::{Call, Declaration, DeclarationKind, Field, Kind, Node},
};

/// Those of `class` and of its supertypes in the project, nearest first.
pub fn all_of<'a>(code: &'a Codebase, class: Declaration<'a>) -> Vec<Declaration<'a>> {
    let lineage = code.lineage(class).into_iter();
    lineage.flat_map(Declaration::members).collect()
}

/// Whether a member is there for a framework to call.
pub fn is_hook(code: &Codebase, member: Declaration<'_>) -> bool {
    let name = member.name();
    let rest = name.strip_prefix("on").or(name.strip_prefix("did"));
    let is_notice = rest.is_some_and(|rest| rest.starts_with(char::is_uppercase));
    let above = member.owner().into_iter().flat_map(|own| code.lineage(own));
    let mut namesakes = above.filter_map(|class| class.member(name));
    (is_notice || Names(LIFECYCLE).has(name)) && namesakes.all(Declaration::is_override)
}

/// Fields, abstract members and constructors that only fill fields have nothing to get wrong.
pub fn has_logic(member: Declaration<'_>) -> bool {
    let (name, has_body) = (member.name(), member.function().is_some());
    if member.kind() != DeclarationKind::Constructor {
        return has_body && !Role::Equality.has(name);
    }
    let is_named = member.owner().is_some_and(|class| class.name() != name);
    is_named && (has_body || name.starts_with("from"))
        || has_body && member.has_modifier("factory") && !member.parameters().is_empty()
}

/// A method that stands for a getter, such as `getItems() => _items`.
pub fn is_query(member: Declaration<'_>) -> bool {
    let results = member.function().into_iter().flat_map(|own| own.results());
    let is_field = |name: Node<'_>| name.is(Kind::Identifier) && name.text().starts_with('_');
    let is_value = |written: Node<'_>| !matches!(written.type_name(), "void" | "Future" | "Stream");
    let is_inert = |node: Node<'_>| !node.is(Kind::Call) && node.assigned().is_none();
    member.kind() == DeclarationKind::Function
        && member.parameters().is_empty()
        && member.type_().is_some_and(is_value)
        && results.exactly_one().is_ok_and(is_field)
        && member.node().descendants().all(is_inert)
}

/// What follows a member's name to read it: `.value` for a holder, or else nothing.
pub fn content_of(member: Declaration<'_>) -> &'static str {
    let wraps = |access: Node<'_>| {
        let (object, getter) = (access.field(Field::Object)?, access.field(Field::Property)?);
        // GetX's observable collections are read as they are.
        let is_collection = matches!(object.kind(), Kind::List | Kind::SetOrMap);
        Some(Role::HolderGetter.has(getter.text()) && !is_collection)
    };
    let is_holder = match (member.type_(), member.value()) {
        (Some(written), _) => Role::Holder.has(written.type_name()),
        (_, Some(value)) if let Some(call) = value.as_call() => Role::Holder.has(call.name()),
        (_, Some(value)) if value.is(Kind::Unary) => {
            value.operands().last().and_then(wraps) == Some(true)
        }
        (_, value) => value.and_then(wraps) == Some(true),
    };
    if is_holder { ".value" } else { "" }
}

/// The events that a bloc handles, each with its handler.
pub fn events<'a>(code: &'a Codebase, class: Declaration<'a>) -> Vec<(Declaration<'a>, Node<'a>)> {
    let handled = |call: Call<'a>| {
        let event = code.definition(class.node().source(), call.types().first()?.name())?;
        let handler = call.positional(0)?;
        let method = class.member(handler.text()).map(Declaration::node);
        (!event.is_private()).then_some((event, method.unwrap_or(handler)))
    };
    class
        .members()
        .filter(|member| member.kind() == DeclarationKind::Constructor)
        .flat_map(|constructor| constructor.node().calls())
        .filter(|call| call.name() == "on")
        .filter_map(handled)
        .unique_by(|(event, _)| *event)
        .collect()
}
