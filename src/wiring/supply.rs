//! The widgets that meet a need with a value: providers, stores and scopes.

use super::{App, Need, Wrapper};
use crate::{
    semantic::{
        library::{self, Role, Sought},
        value::{AtHand, Constructor, Expression, Maker, Writer},
    },
    syntax::Type,
};

/// The value of a provider further up, as the `create` of another reads it.
pub fn provided_value(type_: &Type) -> AtHand {
    AtHand {
        is_provided: true,
        ..AtHand::new(format!("context.read<{type_}>()"), type_.clone())
    }
}

/// Whether making what `need` asks for takes what `other` asks for.
pub fn is_made_from(writer: &Writer<'_>, need: &Need, other: &Need) -> bool {
    let (Need::Provided(type_), Need::Provided(other)) = (need, other) else {
        return false;
    };
    let given = writer.dependencies(type_);
    given.iter().any(|given| given.name() == other.name())
}

/// The wrappers that meet `needs`, outermost first, or the need that cannot be met. Each comes after those that its
/// value is made from, and is given their values. A need that no such widget meets, as that for an app, is passed over.
pub fn supply<'n>(
    maker: &mut Maker<'_, '_>,
    needs: &'n [Need],
    at_hand: &[AtHand],
) -> Result<Vec<(&'n Need, Wrapper)>, &'n Need> {
    let (mut readable, mut wrappers) = (at_hand.to_vec(), Vec::new());
    // Only a provider's `create` has a context through which to read another provider.
    let mut variables = at_hand.to_vec();
    variables.retain(|own| !own.is_provided);
    let mut waiting: Vec<_> = needs.iter().collect();
    while !waiting.is_empty() {
        let is_ready = |need: &&Need| {
            let mut others = waiting.iter();
            !others.any(|other| is_made_from(maker.writer, need, other))
        };
        let need = waiting.remove(waiting.iter().position(is_ready).unwrap_or(0));
        let wrapper = match need {
            Need::ProviderScope => Some(provider_scope(maker.writer, &variables)),
            Need::Store(state) => store_provider(maker, state, &variables),
            Need::Inherited(type_) => inherited(&mut maker.using(&variables), type_),
            Need::Provided(type_) => {
                let own = maker.writer.find(type_, &variables);
                let wrapper = provider(&mut maker.using(&readable), type_, own);
                readable.push(provided_value(type_));
                wrapper
            }
            _ => continue,
        };
        wrappers.push((need, wrapper.ok_or(need)?));
    }
    Ok(wrappers)
}

fn provider(maker: &mut Maker<'_, '_>, type_: &Type, own: Option<&AtHand>) -> Option<Wrapper> {
    let class = provider_class(maker.writer, own.map_or(type_, |own| &own.type_), type_);
    let class = maker.writer.library_name(class);
    let mut constructor = format!("{class}<{}>", maker.writer.type_(type_)?);
    let argument = if let Some(own) = own {
        constructor += ".value";
        format!("value: {}", own.expression)
    } else {
        let made = maker.instance(type_)?;
        let context = if made.reads_context { "context" } else { "_" };
        format!("create: ({context}) => {}", made.code)
    };
    Some(Wrapper::with(constructor, vec![argument]))
}

/// The widget that hands out a `value` under `type_`.
fn provider_class(writer: &Writer<'_>, value: &Type, type_: &Type) -> &'static str {
    let own_provider = |type_: &Type| {
        let class = writer.class_named(type_.name());
        let own = class.and_then(|class| writer.code.container(class));
        let container = own.or_else(|| library::container(type_.name()))?;
        Some(container.provider).filter(|class| !class.is_empty())
    };
    let prefers_repositories = || {
        let app = App::around(writer.code, writer.near.path());
        !writer.depends_on("provider") || !app.calls("RepositoryProvider").is_empty()
    };
    // A plain `Provider` refuses what can be listened to.
    if let Some(class) = own_provider(type_) {
        class
    } else if own_provider(value) == Some("ChangeNotifierProvider")
        || writer.is_a(value, &Type::named("Listenable"))
    {
        "InheritedProvider"
    } else if writer.depends_on("flutter_bloc") && prefers_repositories() {
        "RepositoryProvider"
    } else {
        "Provider"
    }
}

fn store_provider(maker: &mut Maker<'_, '_>, state: &Type, at_hand: &[AtHand]) -> Option<Wrapper> {
    let type_ = Type::generic(Role::Store.first(), vec![state.clone()]);
    let own = maker.writer.find(&type_, at_hand).map(Expression::from);
    let store = own.or_else(|| maker.using(at_hand).instance(&type_))?;
    let class = Role::Supplies(Sought::Store).first();
    let class = maker.writer.library_name(class);
    let constructor = format!("{class}<{}>", maker.writer.type_(state)?);
    let arguments = vec![store.labelled("store").code];
    Some(Wrapper::with(constructor, arguments))
}

fn provider_scope(writer: &mut Writer<'_>, at_hand: &[AtHand]) -> Wrapper {
    let input = |role| match role {
        Role::ScopeInput(class, label) => Some((class, label)),
        _ => None,
    };
    let overrides = Type::generic("List", vec![Type::named("Override")]);
    for type_ in [Type::named("ProviderContainer"), overrides] {
        let way = library::details(&type_.to_string(), input).next();
        if let Some((own, (class, label))) = writer.find(&type_, at_hand).zip(way) {
            let argument = format!("{label}: {}", own.expression);
            return Wrapper::with(writer.library_name(class), vec![argument]);
        }
    }
    let class = Role::Supplies(Sought::Scope).first();
    Wrapper::constant(writer.library_name(class), "child")
}

fn inherited(maker: &mut Maker<'_, '_>, type_: &Type) -> Option<Wrapper> {
    let class = maker.writer.class_named(type_.name())?;
    let outer = maker.slot_for(type_);
    let constructors = Constructor::all_of(maker.writer, class, Some(&outer));
    let constructor = constructors.into_iter().next()?;
    let mut arguments = Vec::new();
    for slot in constructor.slots.iter().filter(|slot| slot.name != "child") {
        arguments.push(slot.argument(&maker.argument(slot)?).code);
    }
    arguments.retain(|argument| !argument.is_empty());
    Some(Wrapper::with(constructor.name, arguments))
}

#[cfg(test)]
mod tests {
    use crate::semantic::value::Data;
    use itertools::Itertools;

    use super::*;
    use crate::testing::{codebase, path};

    #[test]
    fn a_provider_comes_after_the_one_that_it_reads() {
        let code = codebase(&[
            (
                "lib/a.dart",
                "class Menu {} class Order extends Cubit<int> { Order(Menu menu) : super(0); }",
            ),
            ("test/a_test.dart", "import 'package:app/a.dart';"),
        ]);
        let mut writer = Writer::new(&code, code.source(&path("test/a_test.dart")).unwrap());
        let needs = [
            Need::Provided("Order".into()),
            Need::Provided("Menu".into()),
        ];
        let supplied = supply(&mut writer.maker(Data::Forbidden), &needs, &[]).unwrap();
        let wrappers = supplied
            .into_iter()
            .map(|(_, wrapper)| wrapper)
            .collect_vec();
        assert_eq!(
            wrappers.iter().map(Wrapper::without_child).collect_vec(),
            [
                "Provider<Menu>(create: (_) => Menu())",
                "BlocProvider<Order>(create: (context) => Order(context.read<Menu>()))"
            ]
        );
    }
}
