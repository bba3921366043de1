//! The widgets that meet a need with a value: providers, stores and scopes.

use super::{App, AtHand, Need, Wrapper, Writer, constructor::constructors, instance::Recipe};
use crate::project::base_name;

const PROVIDER: &str = "package:provider/provider.dart";
const BLOC: &str = "package:flutter_bloc/flutter_bloc.dart";
const REDUX: &str = "package:flutter_redux/flutter_redux.dart";

pub const BLOCS: &[&str] = &[
    "Bloc",
    "Cubit",
    "BlocBase",
    "HydratedBloc",
    "HydratedCubit",
    "ReplayBloc",
    "ReplayCubit",
];
const NOTIFIERS: &[&str] = &[
    "ChangeNotifier",
    "ValueNotifier",
    "TextEditingController",
    "ScrollController",
];

impl AtHand {
    /// The value of a provider further up, as the `create` of another reads it.
    pub fn provided(type_: &str) -> Self {
        Self {
            expression: format!("context.read<{type_}>()"),
            type_: type_.to_owned(),
        }
    }

    pub fn is_provided(&self) -> bool {
        self.expression.starts_with("context.read<")
    }
}

impl Writer<'_> {
    /// The wrappers that meet `needs`, outermost first. Each comes after those that its value is made from,
    /// and is given their values. A need that no such widget meets, as that for an app, is passed over.
    pub fn supply(&mut self, needs: &[Need], at_hand: &[AtHand]) -> Option<Vec<Wrapper>> {
        let (mut at_hand, mut wrappers) = (at_hand.to_vec(), Vec::new());
        for need in self.in_dependency_order(needs) {
            wrappers.push(match need {
                Need::ProviderScope => self.provider_scope(&at_hand),
                Need::Store(state) => self.store_provider(state, &at_hand)?,
                Need::Inherited(class) => self.inherited(class, &at_hand)?,
                Need::Provided(type_) => {
                    let wrapper = self.provider(type_, &at_hand)?;
                    at_hand.push(AtHand::provided(type_));
                    wrapper
                }
                _ => continue,
            });
        }
        Some(wrappers)
    }

    /// Whether making what `need` asks for takes what `other` asks for.
    pub fn is_made_from(&self, need: &Need, other: &Need) -> bool {
        let (Need::Provided(type_), Need::Provided(other)) = (need, other) else {
            return false;
        };
        self.dependencies(type_)
            .iter()
            .any(|dependency| base_name(dependency) == base_name(other))
    }

    fn in_dependency_order<'n>(&self, needs: &'n [Need]) -> Vec<&'n Need> {
        let (mut waiting, mut ordered): (Vec<_>, _) = (needs.iter().collect(), Vec::new());
        while !waiting.is_empty() {
            let is_ready =
                |need: &&Need| waiting.iter().all(|other| !self.is_made_from(need, other));
            ordered.push(waiting.remove(waiting.iter().position(is_ready).unwrap_or(0)));
        }
        ordered
    }

    fn provider(&mut self, type_: &str, at_hand: &[AtHand]) -> Option<Wrapper> {
        let own = self.find(type_, at_hand).filter(|it| !it.is_provided());
        let (class, library) = self.provider_class(own.map_or(type_, |it| &it.type_), type_);
        let constructor = format!("{}<{}>", self.name(class, library), self.type_(type_)?);
        if let Some(own) = own {
            return Some(Wrapper::with(
                format!("{constructor}.value"),
                vec![format!("value: {}", own.expression)],
            ));
        }
        let made = self.instance(type_, at_hand)?;
        let context = if made.contains("context.read<") {
            "context"
        } else {
            "_"
        };
        Some(Wrapper::with(
            constructor,
            vec![format!("create: ({context}) => {made}")],
        ))
    }

    fn provider_class(&self, value: &str, type_: &str) -> (&'static str, &'static str) {
        let is_one_of =
            |type_: &str, bases: &[&str]| bases.iter().any(|base| self.is_a(type_, base));
        let prefers_repositories = || {
            !App::around(self.code, self.near.path())
                .calls("RepositoryProvider")
                .is_empty()
        };
        match () {
            () if is_one_of(type_, BLOCS) => ("BlocProvider", BLOC),
            () if is_one_of(type_, NOTIFIERS) => ("ChangeNotifierProvider", PROVIDER),
            () if is_one_of(value, NOTIFIERS) || self.is_a(value, "Listenable") => {
                ("InheritedProvider", PROVIDER)
            }
            () if self.depends_on("flutter_bloc")
                && (!self.depends_on("provider") || prefers_repositories()) =>
            {
                ("RepositoryProvider", BLOC)
            }
            () => ("Provider", PROVIDER),
        }
    }

    fn store_provider(&mut self, state: &str, at_hand: &[AtHand]) -> Option<Wrapper> {
        let type_ = format!("Store<{state}>");
        let store = self
            .find(&type_, at_hand)
            .map(|it| it.expression.clone())
            .or_else(|| self.instance(&type_, at_hand))?;
        let library = if self.depends_on("async_redux") {
            "package:async_redux/async_redux.dart"
        } else {
            REDUX
        };
        let constructor = format!(
            "{}<{}>",
            self.name("StoreProvider", library),
            self.type_(state)?
        );
        Some(Wrapper::with(constructor, vec![format!("store: {store}")]))
    }

    fn provider_scope(&mut self, at_hand: &[AtHand]) -> Wrapper {
        let hooks_only = self.depends_on("hooks_riverpod") && !self.depends_on("flutter_riverpod");
        let package = if hooks_only {
            "hooks_riverpod"
        } else {
            "flutter_riverpod"
        };
        let (container, overrides) = (
            self.find("ProviderContainer", at_hand),
            self.find("List<Override>", at_hand),
        );
        let mut name = |class| self.name(class, &format!("package:{package}/{package}.dart"));
        match (container, overrides) {
            (Some(own), _) => Wrapper::with(
                name("UncontrolledProviderScope"),
                vec![format!("container: {}", own.expression)],
            ),
            (_, Some(own)) => Wrapper::with(
                name("ProviderScope"),
                vec![format!("overrides: {}", own.expression)],
            ),
            _ => Wrapper::constant(name("ProviderScope"), "child"),
        }
    }

    fn inherited(&mut self, name: &str, at_hand: &[AtHand]) -> Option<Wrapper> {
        let class = self.class_named(name)?;
        let constructor = constructors(class)
            .into_iter()
            .find(|it| it.name() == name)?;
        let variables: Vec<_> = at_hand
            .iter()
            .filter(|it| !it.is_provided())
            .cloned()
            .collect();
        let arguments = self.arguments(constructor, name, Recipe::new(&variables, false))?;
        Some(Wrapper::with(self.declared(class)?, arguments))
    }
}

#[cfg(test)]
mod tests {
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
        let wrappers = writer
            .supply(
                &[
                    Need::Provided("Order".into()),
                    Need::Provided("Menu".into()),
                ],
                &[],
            )
            .unwrap();
        assert_eq!(
            wrappers.iter().map(Wrapper::without_child).collect_vec(),
            [
                "Provider<Menu>(create: (_) => Menu())",
                "BlocProvider<Order>(create: (context) => Order(context.read<Menu>()))"
            ]
        );
    }
}
