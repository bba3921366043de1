//! Recognising the service locators: get_it, and GetX's `Get.put` and `Get.find`.

use itertools::Itertools;

use crate::{
    project::Codebase,
    semantic::{Names, library::Role},
    syntax::{Call, Node, Type},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Locator {
    GetIt,
    GetX,
}

impl Locator {
    /// Its name in the table of libraries.
    pub fn library(self) -> &'static str {
        match self {
            Self::GetIt => "get_it",
            Self::GetX => "GetX",
        }
    }

    /// The expression whose value `call` registers, if it is one of this locator's registrations.
    pub fn registered_value(self, call: Call<'_>) -> Option<Node<'_>> {
        let name = match self {
            Self::GetIt => call.name(),
            Self::GetX => &call.names().join("."),
        };
        let mut libraries = Role::Registration.libraries_with(name);
        libraries.find(|library| library.name == self.library())?;
        Some(call.positional(0)?.produced())
    }

    /// The type under which `call` registers something.
    pub fn registered_type(self, code: &Codebase, call: Call<'_>) -> Option<Type> {
        let value = self.registered_value(call)?;
        let written = call.types().into_iter().next();
        written.or_else(|| code.type_of(value))
    }

    /// Whether one of `nodes` calls the function that empties the locator, or passes it on.
    pub fn is_reset_in(self, nodes: &[Node<'_>]) -> bool {
        let names = nodes.iter().flat_map(|node| node.identifiers());
        let mut resets = names.filter(|name| matches!(name.text(), "reset" | "deleteAll"));
        resets.any(|name| Names("Get.*").has(&name.dotted_name()) == (self == Self::GetX))
    }
}

/// Whether an expression is a get_it instance, such as `GetIt.I` or a variable that holds one.
pub fn is_get_it(code: &Codebase, node: Node<'_>) -> bool {
    // The class may come after an import prefix.
    let names_class = |node: Node<'_>| {
        let start = node.tokens().take(3).map(Node::text).collect_vec();
        matches!(start[..], ["GetIt", ..] | [_, ".", "GetIt"])
    };
    let written = || {
        let binding = code.binding_of(node)?;
        binding.type_().or_else(|| binding.variable()?.value())
    };
    names_class(node) || written().is_some_and(names_class)
}
