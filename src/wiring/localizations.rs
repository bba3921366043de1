//! What an app widget must be given for a class of localised strings.

use super::{App, Writer, widget};
use crate::{
    semantic::Design,
    syntax::{Kind, Node},
};

/// The values of `localizationsDelegates` and `supportedLocales`, without any `const`.
pub struct Delegates {
    pub list: String,
    pub locales: Option<String>,
    pub is_const: bool,
}

impl Delegates {
    /// The generated lists of `class` if it has them. Else all that the app passes if `in_full`, or the one delegate.
    pub fn of<'a>(writer: &mut Writer<'a>, class: &str, in_full: bool) -> Option<Self> {
        if class == "GlobalMaterialLocalizations" {
            let list = writer.library_name(class) + ".delegates";
            let is_available = writer.depends_on("flutter_localizations")
                || writer.code.design(writer.file, writer.near) == Design::Packages;
            return is_available.then(|| Self::new(list, None, true));
        }
        let own = writer.class_named(class);
        let generated = own.and_then(|own| own.member("localizationsDelegates"));
        // Of a class that is generated outside the project, only the shape is known.
        let Some(own) = own.filter(|_| generated.is_none()) else {
            let name = writer.type_name(class)?;
            let has_locales = own.is_none_or(|own| own.member("supportedLocales").is_some());
            let is_const = generated.is_none_or(|member| member.has_modifier("const"));
            let locales = has_locales.then(|| format!("{name}.supportedLocales"));
            return Some(Self::new(
                name + ".localizationsDelegates",
                locales,
                is_const,
            ));
        };
        let roots = App::around(writer.code, writer.near.path()).roots();
        let mut roots = roots.into_iter();
        let listed = roots.find_map(|root| Some((root, root.named("localizationsDelegates")?)));
        if in_full {
            let (root, list) = listed?;
            let locales = root.named("supportedLocales");
            let is_const = |list: Node<'_>| list.token("const").is_some();
            let is_const = is_const(list) && locales.is_none_or(is_const);
            let mut copy =
                |value| Some(writer.copy(value)?.trim_start_matches("const ").to_owned());
            return Some(Self::new(copy(list)?, locales.and_then(copy), is_const));
        }
        if let Some(member) = own.member("delegate") {
            let list = format!("[{}.delegate]", writer.declared(own)?);
            return Some(Self::new(list, None, member.has_modifier("const")));
        }
        let mut items = listed.filter(|(_, list)| list.is(Kind::List))?.1.children();
        let item = items.find(|item| widget::names_delegate(*item, class))?;
        Some(Self::new(format!("[{}]", writer.copy(item)?), None, false))
    }

    fn new(list: String, locales: Option<String>, is_const: bool) -> Self {
        Self {
            list,
            locales,
            is_const,
        }
    }
}
