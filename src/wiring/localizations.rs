//! What an app widget must be given for a class of localised strings.

use super::{App, Writer};
use crate::syntax::{Kind, Node};

const FLUTTERS: &str = "package:flutter_localizations/flutter_localizations.dart";

/// The values of `localizationsDelegates` and `supportedLocales`, without any `const`.
pub struct Delegates {
    pub list: String,
    pub locales: Option<String>,
    pub is_const: bool,
}

impl<'a> Writer<'a> {
    /// The generated lists of `class` if it has them. Else all that the app passes if `in_full`, or the one delegate.
    pub fn delegates(&mut self, class: &str, in_full: bool) -> Option<Delegates> {
        if class == "GlobalMaterialLocalizations" {
            let list = format!("{}.delegates", self.name(class, FLUTTERS));
            return self
                .depends_on("flutter_localizations")
                .then_some(Delegates {
                    list,
                    locales: None,
                    is_const: true,
                });
        }
        let own = self.class_named(class);
        // Of a class that is generated outside the project, only the shape is known.
        if own.is_none_or(|own| own.member("localizationsDelegates").is_some()) {
            let name = self.type_name(class)?;
            let has_locales = own.is_none_or(|own| own.member("supportedLocales").is_some());
            let is_const = own
                .and_then(|own| own.member("localizationsDelegates"))
                .is_none_or(|member| member.has_modifier("const"));
            let locales = has_locales.then(|| format!("{name}.supportedLocales"));
            return Some(Delegates {
                list: format!("{name}.localizationsDelegates"),
                locales,
                is_const,
            });
        }
        let roots = App::around(self.code, self.near.path()).roots();
        let root = roots
            .into_iter()
            .find(|root| root.named("localizationsDelegates").is_some());
        let listed = root.and_then(|root| root.named("localizationsDelegates"));
        let mut copy =
            |value: Node<'a>| Some(self.copy(value)?.trim_start_matches("const ").to_owned());
        if in_full {
            let locales = root?.named("supportedLocales");
            let is_const = listed
                .into_iter()
                .chain(locales)
                .all(|list| list.token("const").is_some());
            return Some(Delegates {
                list: copy(listed?)?,
                locales: locales.and_then(copy),
                is_const,
            });
        }
        let (delegate, is_const) = match own?.member("delegate") {
            Some(member) => (
                format!("{}.delegate", self.declared(own?)?),
                member.has_modifier("const"),
            ),
            None => {
                let item = listed
                    .filter(|list| list.is(Kind::List))?
                    .children()
                    .find(|item| item.identifiers().any(|name| name.text().contains(class)))?;
                (self.copy(item)?, false)
            }
        };
        Some(Delegates {
            list: format!("[{delegate}]"),
            locales: None,
            is_const,
        })
    }
}
