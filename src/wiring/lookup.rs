//! Reading from a widget's code what it looks up.

use itertools::Itertools;

use super::{Locator, Need, locator::is_get_it, widget};
use crate::{
    project::Codebase,
    syntax::{Call, Declaration, Kind, Node},
};

/// How many of the project's widgets deep the look-ups are collected.
const MAX_DEPTH: usize = 6;

const BLOC_READERS: &[&str] = &[
    "BlocBuilder",
    "BlocListener",
    "BlocConsumer",
    "BlocSelector",
];
const RIVERPOD_WIDGETS: &[&str] = &[
    "ConsumerWidget",
    "ConsumerStatefulWidget",
    "HookConsumerWidget",
    "StatefulHookConsumerWidget",
];
const MATERIAL_WIDGETS: &[&str] = &[
    "TextField",
    "TextFormField",
    "InkWell",
    "Switch",
    "Checkbox",
    "Radio",
    "Slider",
    "Chip",
    "DropdownButton",
    "TabBar",
];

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
            let mut around = place.enclosing_calls().chain(above.iter().copied());
            let puts_it = |call: Call<'_>| {
                matches!(need, Need::Service(..)) && need.is_met_by(code, call) == Some(true)
            };
            if !around.any(|call| need.is_met_by(code, call) == Some(true))
                && !part.calls().any(puts_it)
            {
                needs.push(need);
            }
        }
        // A library's reader is the project's own in the library's repository, and adds only its type variables.
        let is_reader = |call| {
            matches!(
                looked_up_by(code, call),
                Some(Need::Store(_) | Need::Provided(_))
            )
        };
        for call in part
            .calls()
            .filter(|call| !call.node().enclosing_calls().any(widget::is_route))
        {
            let depth = above
                .iter()
                .filter(|it| widget::class_of(code, **it).is_some())
                .count();
            if let Some(inner) = widget::class_of(code, call)
                .filter(|it| !seen.contains(it) && depth < MAX_DEPTH && !is_reader(call))
            {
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
    let by_supertype = node
        .declared()
        .into_iter()
        .filter_map(|it| Some((inherited_need(it)?, it.superclass()?)));
    by_supertype
        .chain(
            node.calls()
                .filter_map(|call| Some((looked_up_by(code, call)?, call.node()))),
        )
        .collect()
}

/// What a class looks up by extending a library's widget.
pub fn inherited_need(class: Declaration<'_>) -> Option<Need> {
    let written = class.superclass()?;
    match written.type_name() {
        "GetView" | "GetWidget" => Some(Need::Service(
            Locator::GetX,
            written.type_parameters().next()?.as_type(),
        )),
        name => RIVERPOD_WIDGETS
            .contains(&name)
            .then_some(Need::ProviderScope),
    }
}

pub fn looked_up_by(code: &Codebase, call: Call<'_>) -> Option<Need> {
    let written = call
        .type_arguments()
        .and_then(|list| list.children().next());
    // `final Cart cart = locator();` and `context.select((Cart cart) => …)` name the type elsewhere.
    let declared = || {
        call.node()
            .parent()?
            .enclosing(Kind::VariableDeclaration)
            .or(call.node().enclosing(Kind::Member))?
            .declared()
            .into_iter()
            .find(|it| it.value() == Some(call.node()))?
            .type_()
    };
    let selected = || {
        call.positional(0)?
            .as_function()?
            .parameters()
            .first()?
            .type_
    };
    let type_ = || Some(written.or_else(declared).or_else(selected)?.as_type());
    // Resolving a name reads other files, so only calls that are spelled like a locator's get that far.
    let is_locator = || match call.receiver() {
        Some(object) => matches!(call.name(), "get" | "I" | "instance") && is_get_it(code, object),
        None => {
            call.class_name().is_none() && call.name_node().is_some_and(|it| is_get_it(code, it))
        }
    };

    match (call.class_name().unwrap_or_default(), call.name()) {
        ("Get", "find") => Some(Need::Service(Locator::GetX, type_()?)),
        ("GetBuilder" | "GetX", _) if call.named("init").is_none() => {
            Some(Need::Service(Locator::GetX, type_()?))
        }
        (
            "Get",
            "to" | "toNamed" | "off" | "offNamed" | "offAll" | "offAllNamed" | "back" | "snackbar"
            | "dialog",
        ) => Some(Need::GetApp),
        _ if is_locator() => Some(Need::Service(Locator::GetIt, type_()?)),
        ("Consumer" | "HookConsumer", _) if written.is_none() => Some(Need::ProviderScope),
        ("Consumer" | "Selector", _)
        | ("Provider" | "BlocProvider" | "RepositoryProvider", "of") => {
            Some(Need::Provided(type_()?))
        }
        ("", "read" | "watch" | "select") if call.receiver()?.text() != "ref" => {
            Some(Need::Provided(type_()?))
        }
        (class, _) if BLOC_READERS.contains(&class) && call.named("bloc").is_none() => {
            Some(Need::Provided(type_()?))
        }
        ("StoreConnector" | "StoreBuilder", _) | ("StoreProvider", "of") => {
            Some(Need::Store(type_()?))
        }
        (class, _) if MATERIAL_WIDGETS.contains(&class) || class.ends_with("ListTile") => {
            Some(Need::Material)
        }
        ("Scaffold", "of") => Some(Need::Scaffold),
        ("Localizations", "of") => Some(Need::Localizations(type_()?.to_string())),
        (_, "dependOnInheritedWidgetOfExactType" | "getInheritedWidgetOfExactType") => {
            Some(Need::Inherited(type_()?))
        }
        (class, "of") => own_lookup(code, call, class),
        _ => None,
    }
}

/// What the project's own `Strings.of(context)` looks up.
fn own_lookup(code: &Codebase, call: Call<'_>, class: &str) -> Option<Need> {
    match code.definition(call.node().source(), class) {
        Some(own) => {
            let inner = own
                .node()
                .calls()
                .filter(|it| it.name() != "of" || it.class_name() == Some("Localizations"));
            inner
                .filter_map(|it| looked_up_by(code, it))
                .find(|it| matches!(it, Need::Localizations(_) | Need::Inherited(_)))
        }
        // Flutter used to generate this class outside the project.
        None => (class == "AppLocalizations").then(|| Need::Localizations(class.to_owned())),
    }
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
