//! The service locators: get_it, and GetX's `Get.put` and `Get.find`.

use super::{App, Need, lookup::lookups};
use crate::{
    project::Codebase,
    semantic::{
        library::Role,
        value::{AtHand, Maker, Writer},
    },
    syntax::{Binding, Call, Kind, Node, Type},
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
        Role::Registration
            .libraries_with(name)
            .find(|library| library.name == self.library())?;
        let given = call.positional(0)?;
        let made = given
            .as_function()
            .and_then(|factory| factory.results().last());
        Some(made.unwrap_or(given))
    }

    /// The type under which `call` registers something.
    pub fn registered_type(self, code: &Codebase, call: Call<'_>) -> Option<Type> {
        let value = self.registered_value(call)?;
        call.types()
            .into_iter()
            .next()
            .or_else(|| code.type_of(value))
    }

    /// Whether `node` calls the function that empties the locator, or passes it on.
    pub fn is_reset_in(self, node: Node<'_>) -> bool {
        let mut resets = node
            .identifiers()
            .filter(|name| matches!(name.text(), "reset" | "deleteAll"));
        resets.any(|name| name.dotted_name().starts_with("Get.") == (self == Self::GetX))
    }

    /// The statements that register `type_`, after those for what it looks up in turn, each with its type.
    /// They skip the types that are `registered`, and add to them.
    pub fn register(
        self,
        maker: &mut Maker<'_, '_>,
        type_: &Type,
        at_hand: &[AtHand],
        registered: &mut Vec<Type>,
    ) -> Option<Vec<(Type, String)>> {
        let mut statements = Vec::new();
        if registered.iter().any(|known| known.name() == type_.name()) {
            return Some(statements);
        }
        registered.push(type_.clone());
        let locator = self.spelled(maker.writer);
        let (put, find) = match self {
            Self::GetIt => ("registerSingleton", ""),
            Self::GetX => ("put", ".find"),
        };
        let value = if let Some(own) = maker.writer.find(type_, at_hand) {
            own.expression.clone()
        } else {
            let (code, class) = (maker.writer.code, maker.writer.class_named(type_.name()));
            for (need, _) in class
                .into_iter()
                .flat_map(|class| lookups(code, class.node()))
            {
                if let Need::Service(inner, wanted) = need {
                    statements.extend(inner.register(maker, &wanted, at_hand, registered)?);
                }
            }
            let mut at_hand = at_hand.to_vec();
            for known in registered.iter().filter(|known| *known != type_) {
                let expression = format!("{locator}{find}<{}>()", maker.writer.type_(known)?);
                at_hand.push(AtHand::new(expression, known.clone()));
            }
            maker.using(&at_hand).instance(type_)?.code
        };
        let statement = format!("{locator}.{put}<{}>({value});", maker.writer.type_(type_)?);
        statements.push((type_.clone(), statement));
        Some(statements)
    }

    /// The function that empties the locator, for a `tearDown`.
    pub fn reset(self, writer: &mut Writer<'_>) -> String {
        format!("{}.reset", self.spelled(writer))
    }

    /// The project's own variable comes before `GetIt.instance`, since it may hold another instance.
    fn spelled(self, writer: &mut Writer<'_>) -> String {
        if self == Self::GetX {
            return writer.library_name("Get");
        }
        let (code, near) = (writer.code, writer.near.path());
        let (app, imported) = (App::around(code, near), code.closure([near.clone()]).files);
        let helpers =
            code.sources_where(|file| code.is_test_code(file.path()) && file.mentions("GetIt"));
        let others = app
            .mentioning("GetIt")
            .chain(helpers)
            .filter(|file| imported.contains(file.path()));
        let files = [writer.file].into_iter().chain(others);
        let mut variables = files
            .filter_map(|file| file.root())
            .flat_map(Node::declarations);
        let own = variables.find(|variable| {
            variable.node().is(Kind::VariableDeclaration)
                && variable.value().is_some_and(|value| is_get_it(code, value))
        });
        own.and_then(|variable| writer.declared(variable))
            .unwrap_or_else(|| writer.library_name("GetIt") + ".instance")
    }
}

/// Whether an expression is a get_it instance, such as `GetIt.I` or a variable that holds one.
pub fn is_get_it(code: &Codebase, node: Node<'_>) -> bool {
    // The class may come after an import prefix.
    let names_class = |node: Node<'_>| {
        let start = node.tokens().take(3).map(Node::text);
        matches!(
            start.collect::<Vec<_>>()[..],
            ["GetIt", ..] | [_, ".", "GetIt"]
        )
    };
    let holds_one = |binding: Binding<'_>| {
        binding
            .type_()
            .or_else(|| binding.variable()?.value())
            .is_some_and(names_class)
    };
    names_class(node) || code.binding_of(node).is_some_and(holds_one)
}
