//! What testmend knows about Dart's and Flutter's libraries. A new library is one entry in [`LIBRARIES`].

mod table;

use std::sync::LazyLock;

pub use table::LIBRARIES;

use crate::semantic::{Ability, Effect, Names};

pub const MATERIAL: &str = "package:flutter/material.dart";
pub const CUPERTINO: &str = "package:flutter/cupertino.dart";
/// The files that make up Flutter, as `PACKAGE/PATH`.
pub const FLUTTER_FILES: Names = Names("flutter/* sky_engine/* material_ui/* cupertino_ui/*");
pub const FLUTTER_TEST: &str = "package:flutter_test/flutter_test.dart";
pub const MOCKITO: &str = "package:mockito/mockito.dart";
pub const MOCKTAIL: &str = "package:mocktail/mocktail.dart";

pub struct Library {
    pub name: &'static str,
    /// Empty if it is part of the SDK.
    pub packages: Names,
    /// Each role with the [`Names`] that have it.
    facts: &'static [(Role, &'static str)],
}

/// What reaches outside a test, and what two runs may agree on only by luck or until tomorrow.
pub static OUTSIDE: LazyLock<Vec<Ability>> = LazyLock::new(|| abilities(false));
pub static CHANCE: LazyLock<Vec<Ability>> = LazyLock::new(|| abilities(true));

/// What a library's name is, or does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A name that testmend writes, and the URI to import for it.
    From(&'static str),
    /// Shows that code uses a library for its state, wherever that is a dependency.
    Sign,
    /// The same for a name that others have too, in a file that imports the library.
    SharedSign,

    /// A name with an effect, and the URIs that it comes from. With no names, any use of those counts.
    Does(Effect, &'static str),
    /// A URI whose library reaches outside only through the names that are listed for it.
    FullyListed,
    /// A name of a library that can reach outside, which itself cannot.
    OnlyData,

    /// A type with the spellings of some values.
    Values(&'static [&'static str]),
    /// A class whose constructor needs nothing, and whose new objects hold no data.
    Blank,
    /// A type that only its framework can make.
    FrameworkMade,
    /// A `typedef`, with what it stands for.
    Alias(&'static str),
    Immutable,
    /// A member that only serves equality, and has no logic to test.
    Equality,
    /// A class whose arguments are no data of the test.
    NeutralValue,
    /// A named constructor that only builds a value.
    Factory,

    /// The base of classes that hold an app's state.
    Container(Container),
    /// A type, or a function that makes one, whose content is read as `.value`.
    Holder,
    /// A getter that wraps its receiver in such a holder.
    HolderGetter,
    /// The base of classes that only a Riverpod provider can make.
    Notifier,
    /// A provider whose value comes later.
    AsyncProvider,
    /// A class whose objects a Riverpod container reads.
    StateProvider,
    /// Such a provider that makes a [`Role::Notifier`].
    NotifierProvider,
    /// Marks a provider that takes an argument.
    Family,
    /// Marks a provider that forgets its value unless something listens.
    AutoDispose,
    /// A Redux store.
    Store,
    /// An argument that gives a store behaviour beyond its reducer.
    StoreEffect,
    /// A function that makes one reducer of several.
    ReducerCombiner,

    WidgetBase,
    /// The base of a stateful widget's state.
    WidgetState,
    /// The root widget of an app.
    App,
    /// Shows a widget as a screen of its own.
    Route,
    /// Shows a dialog or a sheet.
    Popup,
    /// A widget that only gives a page its frame.
    Frame,
    /// Puts a `Material` below itself.
    Surface,
    /// A widget that gives context to its child and shows nothing of its own.
    Ancestor,
    /// An ancestor that hides an outer one of its kind.
    Context,
    /// A widget that lifts the limits on its child's size, and so can hide an overflow.
    RoomyAncestor,
    Scrollable,
    /// A widget that a finder could take for the one under test.
    Display,
    /// A widget whose number a generated test states.
    Counted,
    TextField,
    Toggle,
    /// A widget whose `value` a generated test states.
    Valued,
    /// A widget that works only in this parent, under this label.
    ChildOf(&'static str, &'static str),
    /// A key that is made of one string.
    StringKey,
    /// An argument of the app widget that the widgets below it can tell.
    AppTrait,
    /// An argument that may be added to the app widget that a test already pumps.
    AppSetting,
    /// An argument that an app widget with a router does not take.
    NavigatorSetting,
    /// An argument whose list may grow.
    GrowingList,
    /// Where an ancestor takes its child.
    ChildLabel,
    /// What else an ancestor may be given.
    AncestorSetting,

    /// The URI of a library that provides `test` and `expect`.
    TestFramework,
    /// A name of a test library, which nothing in the project may stand in for.
    TestName,
    /// A base class that leaves every member to stubs.
    MockBase,
    /// A base class whose members all throw.
    FakeBase,
    /// The name of a class that does work for others, and that tests replace with a double.
    Collaborator,
    /// What a user does.
    Gesture,
    /// A method of the tester, other than a gesture, that must be awaited.
    TesterMethod,
    /// A call that lets frames or events pass.
    Pump,
    Scroll,
    /// A gesture that scrolls if it is made on a [`Role::Scrollable`].
    Drag,
    /// What the arguments of a pump or a scroll may call.
    FinderPart,
    /// A setting that changes how much room text and widgets have.
    ScreenSetting,
    /// A way to let a failure pass unseen.
    Swallowing,

    /// A call that fetches or makes a value and changes nothing.
    Lookup,
    /// A call that makes a library ready for use.
    Initialiser,
    /// The same, by the conventions for a project's own functions.
    OwnInitialiser,
    /// A call that takes a placeholder which never reaches the code under test.
    Placeholder,
    /// A call that stands in for a device's stored values.
    MockStore,
    MockChannel,
    /// A name in a statement with which `main` prepares dates and numbers for a locale.
    LocaleSetUp,
    /// Text without which a file declares no service locator, and no `of` that looks something up.
    LookupSign,
    /// A name that starts or ends a look-up which may have no type argument.
    UntypedLookup,
    /// A call that gives a service locator an object.
    Registration,
    Reset,
    /// The dotted name of a global through which a library is given its platform.
    PlatformSlot,
    /// A global of Flutter's that a test may set, and must reset before it ends.
    DebugVariable,
    /// Such a flag that is on when a test starts.
    TrueAtFirst,

    /// A class, or a call as `Class.name`, that expects something from its surroundings.
    LooksUp(Sought),
    /// An argument that hands such a widget its object, so that it looks nothing up.
    OwnObject,
    /// A widget that supplies it. The first is the one that testmend writes.
    Supplies(Sought),
    /// A type, with the widget and the argument through which an object of it sets up a scope.
    ScopeInput(&'static str, &'static str),
    /// What may stand between the app widget and a screen.
    Shell,
    /// A service locator's class, with its methods that register an object and fetch it.
    Locator(&'static str, &'static str),
    /// A list that builds its rows only when they come into view.
    LazyList,
    /// Another widget that holds a `Scrollable`.
    InnerScrollable,
    /// A matcher by which a test expects a widget to be there.
    Presence,
    /// What a probe cannot keep from reaching outside, as it can files and sockets.
    Unstoppable,

    /// What shows that build_runner needs this package: the end of an output's name, or an `@` annotation or an
    /// imported URI of its input.
    Builds,
    /// A part of the paths that this command writes.
    WrittenBy(&'static str),
    /// The end of a plugin's channel, with a name that marks its stand-in, and that stand-in's statements. In those,
    /// `#` goes before a name to import, and `VALUE` is the channel.
    NativeStandIn(&'static str, &'static [&'static str]),
}

/// What widgets expect from their surroundings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sought {
    GetApp,
    Material,
    Scaffold,
    Localizations,
    Provided,
    Scope,
    Store,
    Inherited,
    Service,
}

/// How one kind of state container is used. What it lacks is empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Container {
    /// The getter for its state.
    pub content: &'static str,
    /// The method that ends its life.
    pub ending: &'static str,
    /// The widget that provides it.
    pub provider: &'static str,
}

impl Library {
    pub fn names(&self, role: Role) -> Names {
        let fact = self.facts.iter().find(|(known, _)| *known == role);
        Names(fact.map_or("", |(_, names)| names))
    }
}

impl Role {
    /// Whether `name` has this role in any library.
    pub fn has(self, name: &str) -> bool {
        self.libraries_with(name).next().is_some()
    }

    /// The names that have this role, the preferred one first.
    pub fn all(self) -> impl Iterator<Item = &'static str> {
        self.lists().flat_map(Names::iter)
    }

    pub fn first(self) -> &'static str {
        self.all().next().unwrap_or_default()
    }

    /// The names that have this role, library by library.
    pub fn lists(self) -> impl Iterator<Item = Names> {
        let lists = LIBRARIES.iter().map(move |library| library.names(self));
        lists.filter(|names| !names.0.is_empty())
    }

    pub fn libraries_with(self, name: &str) -> impl Iterator<Item = &'static Library> {
        let libraries = LIBRARIES.iter();
        libraries.filter(move |library| library.names(self).has(name))
    }
}

/// Every role of every library, with the names that have it.
pub fn facts() -> impl Iterator<Item = (Role, Names)> {
    let facts = LIBRARIES.iter().flat_map(|library| library.facts);
    facts.map(|&(role, names)| (role, Names(names)))
}

/// What `detail` takes from each role that `name` has.
pub fn details<T>(name: &str, detail: impl Fn(Role) -> Option<T>) -> impl Iterator<Item = T> {
    facts().filter_map(move |(role, names)| detail(role).filter(|_| names.has(name)))
}

/// Whether `class` hands a value to the widgets below it, as `BlocProvider` and `ProxyProvider2` do.
pub fn is_provider(class: &str) -> bool {
    Role::Supplies(Sought::Provided).has(class.trim_end_matches(char::is_numeric))
}

fn abilities(of_chance: bool) -> Vec<Ability> {
    let ability = |(role, names): (Role, Names)| match role {
        Role::Does(effect, uris) => Some(Ability::named(effect, uris, names.0)),
        _ => None,
    };
    let is_wanted = |ability: &Ability| ability.effect.is_chance() == of_chance;
    facts().filter_map(ability).filter(is_wanted).collect()
}

pub fn container(name: &str) -> Option<Container> {
    let detail = |role| match role {
        Role::Container(container) => Some(container),
        _ => None,
    };
    details(name, detail).next()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::Type;

    #[test]
    fn no_library_has_a_role_twice_and_each_alias_is_a_type() {
        for library in LIBRARIES {
            for (role, names) in library.facts {
                assert_eq!(library.names(*role).0, *names, "{}", library.name);
                if let Role::Alias(type_) = role {
                    assert!(Type::parse(type_).is_some(), "{type_}");
                }
            }
        }
    }
}
