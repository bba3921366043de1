//! What a widget expects from its surroundings.

use std::fmt;

use super::{Locator, provider, widget};
use crate::{
    project::Codebase,
    semantic::library::{Role, Sought},
    syntax::{Call, Kind, Node, Type},
};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Need {
    /// Text direction, media query, overlay and navigator.
    App,
    /// GetX's navigation without a context.
    GetApp,
    Material,
    Scaffold,
    /// A class of localised strings.
    Localizations(String),
    /// From package:provider or flutter_bloc.
    Provided(Type),
    /// Riverpod's root.
    ProviderScope,
    /// A Redux store with this state.
    Store(Type),
    /// One of the project's own inherited widgets.
    Inherited(Type),
    /// A registration, which is no widget.
    Service(Locator, Type),
}

impl Need {
    /// Whether `call` supplies this to the widgets inside it. `None` if its text does not tell.
    pub fn is_met_by(&self, code: &Codebase, call: Call<'_>) -> Option<bool> {
        let class = widget::constructed(call).unwrap_or(call.name());
        let supplies = |sought| Role::Supplies(sought).has(class);
        let is_own = || code.definition(call.node().source(), class).is_some();
        Some(match self {
            Self::App if widget::is_app(call) => true,
            // An app can be made of parts, or come from another design system.
            Self::App => {
                let may_be_one = class == "Directionality"
                    || (class.ends_with("App") && class != "runApp" && !is_own());
                return (!may_be_one).then_some(false);
            }
            Self::GetApp => {
                widget::is_app(call)
                    && (class.starts_with("Get") || call.named("navigatorKey").is_some())
            }
            Self::Material => {
                class == "Material"
                    || (Role::Surface.has(class)
                        && class != "showDialog"
                        && !class.contains("Cupertino")
                        && !is_own())
            }
            Self::Scaffold => class == "Scaffold",
            Self::ProviderScope => supplies(Sought::Scope),
            Self::Store(_) => supplies(Sought::Store),
            Self::Inherited(type_) => class == type_.name(),
            Self::Service(locator, wanted) => {
                locator.registered_value(call).is_some()
                    && locator.registered_type(code, call)?.is_like(wanted)
            }
            Self::Localizations(name) => {
                let list = call.named("localizationsDelegates");
                let Some(list) = list.or(call.named("delegates")) else {
                    return Some(false);
                };
                let is_plain =
                    list.is(Kind::List) && list.children().all(|item| item.is(Kind::Access));
                let is_listed = widget::names_delegate(list, name);
                return (is_listed || is_plain).then_some(is_listed);
            }
            Self::Provided(wanted) => match provider::list(call) {
                Some(list) => return self.is_met_by_one_of(code, list),
                None if provider::is_provider(call) => {
                    provider::provided_type(code, call)?.is_like(wanted)
                }
                None => false,
            },
        })
    }

    fn is_met_by_one_of(&self, code: &Codebase, list: Node<'_>) -> Option<bool> {
        let answer = |element: Node<'_>| {
            let call = element.as_call()?;
            provider::is_provider(call).then(|| self.is_met_by(code, call))?
        };
        let answers: Vec<_> = list.elements().map(answer).collect();
        let is_met = answers.contains(&Some(true));
        (is_met || list.is(Kind::List) && !answers.contains(&None)).then_some(is_met)
    }

    /// Whether the text of `call` shows that it supplies this.
    pub fn is_seen_in(&self, code: &Codebase, call: Call<'_>) -> bool {
        self.is_met_by(code, call) == Some(true)
    }

    /// Whether every screen must have its own.
    pub fn is_per_screen(&self) -> bool {
        matches!(self, Self::Material | Self::Scaffold)
    }
}

/// Completes "It needs …".
impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::App => write!(f, "an app widget"),
            Self::GetApp => write!(f, "a GetMaterialApp"),
            Self::Material => write!(f, "a Scaffold or Material"),
            Self::Scaffold => write!(f, "a Scaffold"),
            Self::Localizations(class) => write!(f, "the delegate of {class}"),
            Self::Provided(type_) => write!(f, "a provider of {type_}"),
            Self::Service(_, type_) => write!(f, "a registered {type_}"),
            Self::ProviderScope => write!(f, "a ProviderScope"),
            Self::Store(state) => write!(f, "a StoreProvider<{state}>"),
            Self::Inherited(class) => write!(f, "the inherited widget {class}"),
        }
    }
}
