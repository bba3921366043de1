//! The service locators: get_it, and GetX's `Get.put` and `Get.find`.

use super::{App, AtHand, GET, Need, Writer, lookup::lookups};
use crate::{
    project::{Codebase, base_name},
    syntax::{Binding, Call, Kind, Node},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Locator {
    GetIt,
    GetX,
}

impl Locator {
    /// The expression whose value `call` registers, if it is one of this locator's registrations.
    pub fn registered_value(self, call: Call<'_>) -> Option<Node<'_>> {
        let name = call.name();
        let registers = match self {
            Self::GetIt => [
                "registerSingleton",
                "registerLazySingleton",
                "registerFactory",
            ]
            .iter()
            .any(|it| name.starts_with(it)),
            Self::GetX => matches!(
                call.names()[..],
                ["Get", "put" | "lazyPut" | "putAsync" | "create"]
            ),
        };
        let given = call.positional(0).filter(|_| registers)?;
        Some(
            given
                .as_function()
                .and_then(|factory| factory.results().last())
                .unwrap_or(given),
        )
    }

    /// The type under which `call` registers something.
    pub fn registered_type(self, code: &Codebase, call: Call<'_>) -> Option<String> {
        let value = self.registered_value(call)?;
        match call.type_arguments() {
            Some(written) => Some(written.children().next()?.text().to_owned()),
            None => code.type_of(value),
        }
    }

    pub fn is_reset(self, call: Call<'_>) -> bool {
        let is_get = call.receiver().is_some_and(|it| it.text() == "Get");
        matches!(call.name(), "reset" | "deleteAll") && is_get == (self == Self::GetX)
    }
}

/// Whether an expression is a get_it instance, such as `GetIt.I` or a variable that holds one.
pub fn is_get_it(code: &Codebase, node: Node<'_>) -> bool {
    // The class may come after an import prefix.
    let names_class = |node: Node<'_>| {
        node.text()
            .splitn(2, '.')
            .any(|part| part.starts_with("GetIt"))
    };
    let holds_one = |binding: Binding<'_>| {
        binding
            .type_()
            .or_else(|| binding.variable()?.value())
            .is_some_and(names_class)
    };
    names_class(node) || code.binding_of(node).is_some_and(holds_one)
}

impl<'a> Writer<'a> {
    /// The statements that register `type_`, after those for what it looks up in turn.
    /// They skip the types that are `registered`, and add to them.
    pub fn register(
        &mut self,
        locator: Locator,
        type_: &str,
        at_hand: &[AtHand],
        registered: &mut Vec<String>,
    ) -> Option<Vec<String>> {
        if registered
            .iter()
            .any(|known| base_name(known) == base_name(type_))
        {
            return Some(Vec::new());
        }
        registered.push(type_.to_owned());
        let mut statements = Vec::new();
        let value = match self.find(type_, at_hand) {
            Some(own) => own.expression.clone(),
            None => {
                let class = self
                    .class_named(type_)
                    .map(|class| lookups(self.code, class.node()))
                    .unwrap_or_default();
                for (need, _) in class {
                    if let Need::Service(inner, wanted) = need {
                        statements.extend(self.register(inner, &wanted, at_hand, registered)?);
                    }
                }
                let mut at_hand = at_hand.to_vec();
                for known in registered.iter().filter(|known| *known != type_) {
                    let find = if locator == Locator::GetX {
                        ".find"
                    } else {
                        ""
                    };
                    let expression =
                        format!("{}{find}<{}>()", self.locator(locator), self.type_(known)?);
                    at_hand.push(AtHand {
                        expression,
                        type_: known.clone(),
                    });
                }
                self.instance(type_, &at_hand)?
            }
        };
        let method = if locator == Locator::GetX {
            "put"
        } else {
            "registerSingleton"
        };
        statements.push(format!(
            "{}.{method}<{}>({value});",
            self.locator(locator),
            self.type_(type_)?
        ));
        Some(statements)
    }

    /// The function that empties the locator, for a `tearDown`.
    pub fn reset(&mut self, locator: Locator) -> String {
        format!("{}.reset", self.locator(locator))
    }

    /// The project's own variable comes before `GetIt.instance`, since it may hold another instance.
    fn locator(&mut self, locator: Locator) -> String {
        if locator == Locator::GetX {
            return self.name("Get", GET);
        }
        let (code, app) = (self.code, App::around(self.code, self.near.path()));
        let imported = code.closure([self.near.path().clone()]).files;
        let helpers =
            code.sources_where(|file| code.is_test_code(file.path()) && file.mentions("GetIt"));
        let others = app
            .mentioning("GetIt")
            .chain(helpers)
            .filter(|file| imported.contains(file.path()));
        let files = [self.file].into_iter().chain(others);
        let mut variables = files
            .filter_map(|file| file.root())
            .flat_map(Node::declarations);
        let own = variables.find(|it| {
            it.node().is(Kind::VariableDeclaration)
                && it.value().is_some_and(|value| is_get_it(code, value))
        });
        own.and_then(|it| self.declared(it)).unwrap_or_else(|| {
            format!(
                "{}.instance",
                self.name("GetIt", "package:get_it/get_it.dart")
            )
        })
    }
}
