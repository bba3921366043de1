//! Spelling the registrations of a service locator.

use itertools::Itertools;

use super::{App, Locator, Need, is_get_it, lookups};
use crate::{
    semantic::{
        library::{self, Role},
        value::{AtHand, Maker, Writer},
    },
    syntax::{Source, Type},
};

/// The statements that register `type_`, after those for what it looks up in turn, each with its type.
/// They skip the types that are `registered`, and add to them.
pub fn register(
    locator: Locator,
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
    let (object, put, find) = spelled(locator, maker.writer);
    let value = if let Some(own) = maker.writer.find(type_, at_hand) {
        own.expression.clone()
    } else {
        let (code, class) = (maker.writer.code, maker.writer.class_named(type_.name()));
        for (need, _) in class.iter().flat_map(|class| lookups(code, class.node())) {
            if let Need::Service(inner, wanted) = need {
                statements.extend(register(inner, maker, &wanted, at_hand, registered)?);
            }
        }
        let mut at_hand = at_hand.to_vec();
        for known in registered.iter().filter(|known| *known != type_) {
            let expression = format!("{object}{find}<{}>()", maker.writer.type_(known)?);
            at_hand.push(AtHand::new(expression, known.clone()));
        }
        maker.using(&at_hand).instance(type_)?.code
    };
    let statement = format!("{object}{put}<{}>({value});", maker.writer.type_(type_)?);
    statements.push((type_.clone(), statement));
    Some(statements)
}

/// The function that empties the locator, for a `tearDown`.
pub fn reset_function(locator: Locator, writer: &mut Writer<'_>) -> String {
    spelled(locator, writer).0 + ".reset"
}

/// The locator, and what follows it to register and to fetch.
/// The project's own variable comes before `GetIt.instance`, since it may hold another instance.
fn spelled(locator: Locator, writer: &mut Writer<'_>) -> (String, &'static str, &'static str) {
    let class = match locator {
        Locator::GetIt => "GetIt",
        Locator::GetX => "Get",
    };
    let methods = |role| match role {
        Role::Locator(put, find) => Some((put, find)),
        _ => None,
    };
    let (put, find) = library::details(class, methods).next().unwrap_or_default();
    if locator == Locator::GetX {
        return (writer.library_name(class), put, find);
    }
    let (code, near) = (writer.code, writer.near.path());
    let (app, imported) = (App::around(code, near), code.closure([near.clone()]).files);
    let helpers = code.sources_where(|file| code.is_test_code(file.path()) && file.mentions(class));
    let mut files = app.mentioning(class).chain(helpers).collect_vec();
    files.retain(|file| imported.contains(file.path()));
    files.insert(0, writer.file);
    let own = files
        .into_iter()
        .flat_map(Source::top_level)
        .find(|found| found.value().is_some_and(|value| is_get_it(code, value)));
    let own = own.and_then(|variable| writer.declared(variable));
    let object = own.unwrap_or_else(|| writer.library_name(class) + ".instance");
    (object, put, find)
}
