//! The providers of package:provider and flutter_bloc, which share one mechanism.

use super::widget::constructed;
use crate::{
    project::Codebase,
    semantic::library,
    syntax::{Call, Node, Type},
};

/// The list of a `MultiProvider`, `MultiBlocProvider` or `MultiRepositoryProvider`.
pub fn list(call: Call<'_>) -> Option<Node<'_>> {
    call.named("providers")
}

/// `call` if it is a provider, or those that it lists.
pub fn all_in(call: Call<'_>) -> impl Iterator<Item = Call<'_>> {
    let listed = list(call).into_iter().flat_map(Node::children);
    let calls = listed.filter_map(Node::as_call).chain([call]);
    calls.filter(|call| is_provider(*call))
}

pub fn is_provider(call: Call<'_>) -> bool {
    constructed(call).is_some_and(library::is_provider) && value(call).is_some()
}

/// The expression whose value a provider hands out.
pub fn value(call: Call<'_>) -> Option<Node<'_>> {
    let made = call.named("create").or_else(|| call.named("update"));
    call.named("value").or(made.map(Node::produced))
}

/// The type under which widgets find a provider's value.
pub fn provided_type(code: &Codebase, call: Call<'_>) -> Option<Type> {
    call.types().pop().or_else(|| code.type_of(value(call)?))
}
