//! Reading from a widget's code what it looks up.

use itertools::Itertools;

use super::{Locator, Need, locator::is_get_it, widget};
use crate::{
    project::Codebase,
    semantic::library::{self, Role, Sought},
    syntax::{Call, Declaration, Node, Type},
};

/// How many of the project's widgets deep the look-ups are collected.
const MAX_DEPTH: usize = 6;

/// What `widget` and the project's widgets that it builds expect from above it, apart from an app.
pub fn needs_of<'a>(code: &'a Codebase, widget: Declaration<'a>) -> Vec<Need> {
    let mut needs = Vec::new();
    collect(code, widget, &mut Vec::new(), &mut Vec::new(), &mut needs);
    needs.into_iter().unique().collect()
}

/// `above` are the calls on the way down from the first widget.
fn collect<'a>(
    code: &'a Codebase,
    widget: Declaration<'a>,
    seen: &mut Vec<Declaration<'a>>,
    above: &mut Vec<Call<'a>>,
    needs: &mut Vec<Need>,
) {
    seen.push(widget);
    for part in widget::parts(code, widget) {
        for (need, place) in lookups(code, part) {
            let meets = |call| need.is_seen_in(code, call);
            let mut around = place.enclosing_calls().chain(above.iter().copied());
            let is_registered = matches!(need, Need::Service(..)) && part.calls().any(meets);
            if !is_registered && !around.any(meets) {
                needs.push(need);
            }
        }
        let own = |call: &Call<'a>| widget::class_of(code, *call);
        if above.iter().filter_map(own).count() >= MAX_DEPTH {
            continue;
        }
        for call in part.calls() {
            let Some(inner) = own(&call).filter(|inner| !seen.contains(inner)) else {
                continue;
            };
            // A library's reader is the project's own in the library's repository, and adds only its type variables.
            let need = looked_up_by(code, call);
            let is_reader = matches!(need, Some(Need::Store(_) | Need::Provided(_)));
            if !is_reader && !call.node().enclosing_calls().any(widget::is_route) {
                let outer = above.len();
                above.extend(call.node().enclosing_calls());
                collect(code, inner, seen, above, needs);
                above.truncate(outer);
            }
        }
    }
}

/// The look-ups that `node` itself spells, each with its place.
pub fn lookups<'a>(code: &'a Codebase, node: Node<'a>) -> Vec<(Need, Node<'a>)> {
    let by_supertype = |class| Some((inherited_need(class)?, class.superclass()?));
    let by_call = |call| Some((looked_up_by(code, call)?, call.node()));
    let inherited = node.declared().into_iter().filter_map(by_supertype);
    inherited.chain(node.calls().filter_map(by_call)).collect()
}

fn sought_by(name: &str) -> impl Iterator<Item = Sought> {
    library::details(name, |role| match role {
        Role::LooksUp(sought) => Some(sought),
        _ => None,
    })
}

/// What a class looks up by extending a library's widget.
pub fn inherited_need(class: Declaration<'_>) -> Option<Need> {
    let written = class.superclass()?;
    let argument = written.type_parameters().next();
    sought_by(written.type_name()).find_map(|sought| match (sought, argument) {
        (Sought::Service, Some(type_)) => Some(Need::Service(Locator::GetX, type_.as_type())),
        (Sought::Scope, None) => Some(Need::ProviderScope),
        _ => None,
    })
}

pub fn looked_up_by(code: &Codebase, call: Call<'_>) -> Option<Need> {
    let (class, name) = (call.class_name().unwrap_or_default(), call.name());
    let type_ = || sought_type(call);
    // Resolving a name reads other files, so only calls that are spelled like a locator's get that far.
    let locator = match call.receiver() {
        Some(object) => matches!(name, "get" | "I" | "instance").then_some(object),
        None => call.name_node().filter(|_| class.is_empty()),
    };
    if locator.is_some_and(|locator| is_get_it(code, locator)) {
        return Some(Need::Service(Locator::GetIt, type_()?));
    }
    let mut labels = call.arguments().filter_map(|argument| argument.label);
    let has_own = labels.any(|label| Role::OwnObject.has(label));
    let is_of_riverpod = || call.receiver().is_none_or(|object| object.text() == "ref");
    let need = |sought| match sought {
        Sought::Service | Sought::Provided if has_own => None,
        Sought::Provided if class.is_empty() && is_of_riverpod() => None,
        Sought::Provided => type_().map(Need::Provided),
        Sought::Service => Some(Need::Service(Locator::GetX, type_()?)),
        Sought::Scope => call.types().is_empty().then_some(Need::ProviderScope),
        Sought::Store => type_().map(Need::Store),
        Sought::Inherited => type_().map(Need::Inherited),
        Sought::Localizations => Some(Need::Localizations(type_()?.to_string())),
        Sought::GetApp => Some(Need::GetApp),
        Sought::Material => Some(Need::Material),
        Sought::Scaffold => Some(Need::Scaffold),
    };
    let dotted = format!("{class}.{name}");
    // Provider and Riverpod both have a `Consumer`. One without a type argument is Riverpod's, which comes later.
    let known = sought_by(class).chain(sought_by(&dotted)).filter_map(need);
    known.last().or_else(|| own_lookup(code, call, class))
}

/// `final Cart cart = locator();` and `context.select((Cart cart) => …)` name the type outside the `<…>`.
fn sought_type(call: Call<'_>) -> Option<Type> {
    let declared = || {
        let mut variables = call.node().ancestors().flat_map(Node::declared);
        variables
            .find(|variable| variable.value() == Some(call.node()))?
            .type_()
    };
    let selector = call.positional(0).and_then(Node::as_function);
    let selected = || selector?.parameters().first()?.type_;
    let written = call.types().into_iter().next();
    written.or_else(|| declared().or_else(selected).map(Node::as_type))
}

/// What the project's own `Strings.of(context)` looks up.
fn own_lookup(code: &Codebase, call: Call<'_>, class: &str) -> Option<Need> {
    let source = (call.name() == "of").then(|| call.node().source())?;
    let Some(own) = code.definition(source, class) else {
        // Flutter used to generate this class outside the project.
        return (class == "AppLocalizations").then(|| Need::Localizations(class.to_owned()));
    };
    let may_recur =
        |inner: Call<'_>| inner.name() == "of" && inner.class_name() != Some("Localizations");
    let calls = own.node().calls().filter(|inner| !may_recur(*inner));
    let mut needs = calls.filter_map(|inner| looked_up_by(code, inner));
    needs.find(|need| matches!(need, Need::Localizations(_) | Need::Inherited(_)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::codebase;

    #[test]
    fn collects_what_the_widget_does_not_provide_itself() {
        let code = codebase(&[(
            "lib/a.dart",
            "final sl = GetIt.instance;
             class Page extends StatelessWidget {
               Widget build(context) => BlocProvider(create: (_) => Tabs(), child: Scaffold(body: Body()));
             }
             class Body extends ConsumerStatefulWidget {}
             class _BodyState extends ConsumerState<Body> {
               final Clock clock = sl();
               Widget build(context) => BlocBuilder<Tabs, int>(builder: (_, __) => ListTile(
                 title: context.select((Cart cart) => cart.title), onTap: () => Get.find<Log>().add()));
             }",
        )]);
        assert_eq!(
            needs_of(&code, code.declarations_named("Page")[0]),
            [
                Need::ProviderScope,
                Need::Service(Locator::GetIt, "Clock".into()),
                Need::Provided("Cart".into()),
                Need::Service(Locator::GetX, "Log".into())
            ]
        );
    }

    #[test]
    fn a_reader_whose_source_is_in_the_project_needs_only_what_its_call_says() {
        let code = codebase(&[(
            "lib/a.dart",
            "class Page extends StatelessWidget { Widget build(context) => StoreConnector<int, String>(); }
             class StoreConnector<S, V> extends StatelessWidget { build(context) => StoreProvider.of<S>(context); }",
        )]);
        assert_eq!(
            needs_of(&code, code.declarations_named("Page")[0]),
            [Need::Store("int".into())]
        );
    }

    #[test]
    fn a_generic_inherited_widget_is_not_needed_by_the_widget_that_builds_it() {
        let code = codebase(&[(
            "lib/a.dart",
            "class Page extends StatelessWidget { Widget build(context) => Scope<int>(child: Text('')); }
             class Scope<T> extends InheritedWidget {
               static of<T>(context) => context.dependOnInheritedWidgetOfExactType<Scope<T>>();
             }",
        )]);
        assert_eq!(needs_of(&code, code.declarations_named("Page")[0]), []);
    }
}
